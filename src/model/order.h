// The order in which agents take turns.
#pragma once

#include "model/basics.h"

// The agents of some types act one after another, before those of the next pass.
typedef struct {
  TypeSet types;
  bool is_random; // their order is drawn for each step; otherwise it is that of their ids
} TurnPass;
