// Lets a viewer watch and command a run, between its steps. Every call is collective.
#pragma once

#include "jobs/run/run.h"

typedef struct Steering Steering;

// Rank 0 starts the server. NULL on failure.
Steering *steering_start(const Model *model, const char *folder, uint16_t port, bool paused, Comm *comm,
                         Error *error);
RunControl steering_control(Steering *steering);
void steering_end(Steering *steering);
