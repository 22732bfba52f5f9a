// What the parts of the feature for models without a space share.
#pragma once

#include "language/loader.h"
#include "world/world.h"

extern Feature spaceless_feature;
extern const Space NO_SPACE;

// load.c
void spaceless_declare(Loader *loader, Yaml *root);
void spaceless_check_type(Loader *loader, const Yaml *yaml, unsigned type);

// exchange.c: the operations of NO_SPACE.
void spaceless_distribute(World *world);
bool spaceless_exchange(World *world, Error *error);
bool spaceless_rebalance(World *world);
double spaceless_imbalance(const World *world);
