// A request: an action of a rule that is carried out later in the step, such as sending a message or setting
// a fact. One agent's requests are in the order of its rules.
#pragma once

#include "model/model.h"
#include "state/table.h"

typedef struct {
  const Action *action;
  Row row;
  double target; // of a message: a row, -1 for none, or the value that its audience has
  Vec value;
} Request;

typedef LIST(Request) Requests;
