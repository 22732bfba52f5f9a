// Agents that come into the world during a step: from spawn(), divide() and sources.
#pragma once

#include "population/initialiser.h"

// Call once agents have moved, and those that divide have left their bodies. The newborn get their ids when
// the world is exchanged.
void births_deliver(Initialiser *initialiser, Error *error);
// Then the sources add theirs. Collective on sites. Returns whether any was due.
bool births_from_sources(Initialiser *initialiser, Error *error);

// The parts of one birth, into a row of zeros. A spawned agent gets its starting values between the first
// two.
void births_begin(World *world, Birth birth, Row child);
void births_set_down(World *world, Row parent, Row child);
void births_divide(World *world, Birth birth, Row child);
// What the child of this step's birth with this purpose has in place of an id, until it gets one.
uint64_t births_key(const World *world, int purpose, Row parent);
