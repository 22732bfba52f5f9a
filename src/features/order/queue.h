// The queue of a pass: this rank's agents, in the order of their turns.
#pragma once

#include "base/key_sort.h"
#include "world/world.h"

// Turns come in the order of their keys, on all ranks together. No two of a pass have the same.
typedef KeyedRow Turn;

typedef struct {
  LIST(Turn) turns, unsorted;
  RowList rows;
} TurnQueue;

// With the living agents of the pass whose keys are `from` or more. The newborn wait for the next step.
void turn_queue_fill(TurnQueue *queue, const World *world, const TurnPass *pass, uint64_t from);
void turn_queue_free(TurnQueue *queue);
