// Numbers the features, so that each finds its settings, columns and state at once.
#include "model/feature.h"

#include <assert.h>

void features_number(void) {
  for (size_t slot = 0; FEATURES[slot]; slot++) {
    assert(slot < MAX_FEATURES);
    FEATURES[slot]->slot = slot;
  }
}
