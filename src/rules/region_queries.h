// The instructions that ask where points lie among regions and routes, or draw points in a region.
#pragma once

#include "base/random.h"
#include "rules/routine.h"
#include "world/world.h"

// OP_INSIDE, OP_DISTANCE or OP_ROUTE.
void whereabouts_ask(const Model *model, const Instruction *instruction, size_t count);
// OP_CLEAR.
void whereabouts_look(const World *world, const Instruction *instruction, const Row *rows, size_t count);
// OP_RANDOM_POINT: a point for each of `rows` or, within a neighbour query, for each pair with `others`.
void whereabouts_draw(const World *world, const Instruction *instruction, const Row *rows, const Row *others,
                      size_t count, RandomKey key);
