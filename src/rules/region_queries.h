// The instructions that ask where points lie among regions and routes, or draw points in a region.
#pragma once

#include "base/random.h"
#include "rules/block.h"
#include "world/world.h"

// OP_INSIDE, OP_DISTANCE or OP_ROUTE.
void region_query(const Model *model, AgentBlock *block, const Instruction *instruction, Frame *frame);
// The points that such an instruction, or an OP_SAMPLE, is about.
Points points_asked_about(AgentBlock *block, const Instruction *instruction, Frame *frame);
// OP_CLEAR.
void region_query_clear(const World *world, const Instruction *instruction, const Row *rows, size_t count);
// OP_RANDOM_POINT: a point for each of `rows` or, within a neighbour query, for each pair with `others`.
void region_query_random_point(const World *world, const Instruction *instruction, const Row *rows,
                               const Row *others, size_t count, RandomKey key);
