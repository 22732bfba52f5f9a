// Reads the settings that all observers have in common.
#include "loader/sections.h"

#include <strings.h>

bool schedule_is_adaptive(Loader *loader, const Yaml *schedule) {
  const char *kind = schedule ? loader_text(loader, schedule) : "adaptive";
  bool adaptive = strcasecmp(kind, "adaptive") == 0;
  if (schedule && !adaptive && strcasecmp(kind, "fixed") != 0)
    loader_fail(loader, schedule->origin, "unknown schedule '%.80s'; use adaptive, or fixed for the paper's",
                kind);
  return adaptive;
}

bool observers_are_given(const Yaml *observers) {
  FOR_FEATURES (feature, FEATURES, observer)
    if (yaml_get(observers, feature->observer->key)) return true;
  return false;
}

void observers_check_keys(Loader *loader, const Yaml *observers) {
  const char *keys[MAX_FEATURES + 1] = {0}, **next = keys;
  FOR_FEATURES (feature, FEATURES, observer) *next++ = feature->observer->key;
  loader_check_keys(loader, observers, "'observers'", keys);
}
