// The stimuli that can still be sensed. They are few and reach far, so every rank has them all.
#pragma once

#include "features/senses/settings.h"
#include "world/world.h"

enum { MAX_STIMULI = 10000 };

// In metres a second.
#define SPEED_OF_SOUND 343.0

typedef struct {
  uint32_t kind, step;
  Vec at;
} Stimulus;

// Stimuli must not be moved.
typedef struct {
  LIST(Stimulus) live; // in no particular order
  Table table;         // the same as state; rank 0 owns the rows
  Stimulus *stored;
} Stimuli;

void stimuli_init(Stimuli *stimuli);
void stimuli_free(Stimuli *stimuli);
// Collective. Takes them from the table, wherever its rows are.
void stimuli_start(Stimuli *stimuli, Comm *comm);
// Collective. Drops those that have expired, and adds those of agents and events. `values` holds the nodes
// that are the same for all agents.
void stimuli_update(Stimuli *stimuli, const World *world, const Requests *requests, const double *values,
                    Error *error);

// At the end of the world's step, in seconds.
static inline double stimulus_age(const Stimulus *stimulus, const World *world) {
  return (world->step - stimulus->step + 0.5) * world->model->dt;
}
// Whether a part that sets out for so long is here now, after so long on its way. It is for one step at
// least.
static inline bool stimulus_passes(double age, double delay, double lasts, double dt) {
  return age >= delay && age < delay + greater_of(lasts, dt);
}
