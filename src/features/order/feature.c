// Order: agents take turns, one after another, with the result of the serial loop on any number of ranks.
#include "features/order/load.h"

Feature order_feature = {
    .keys[KEYS_OF_MODEL] = KEYS("order"),
    .load[LOAD_PERCEPTS] = order_load,
};
