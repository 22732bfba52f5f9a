// Evaluates the medium's velocity at points where there is no agent.
#include "features/flows/medium.h"

void medium_init(Medium *medium, Machine *machine) {
  const MediumSettings *settings = &flow_settings(machine->world->model)->medium;
  *medium = (Medium){.machine = machine};
  size_t first_uniform = machine->library.uniforms.count;
  for (int part = 0; part < MEDIUM_PARTS; part++)
    for (int axis = 0; settings->has[part] && axis < 3; axis++) {
      const Node *velocity = settings->velocity[part][axis];
      medium->routines[part][axis] = routine_compile(&machine->library, &(Recipe){.results = {velocity}});
      node_list_settings(velocity, &medium->settings);
    }
  machine_fill_uniforms(machine, first_uniform);
}

void medium_free(Medium *medium) {
  free((void *)medium->settings.items);
}

uint64_t medium_signature(const Medium *medium) {
  const World *world = medium->machine->world;
  return nodes_hash(&medium->settings, medium->machine->values,
                    flow_settings(world->model)->medium.has_frames ? world->step : 0);
}

void medium_sample(Medium *medium, MediumPart part, int axis, const Points *points, double *velocities,
                   Error *error) {
  Machine *machine = medium->machine;
  const Routine *routine = medium->routines[part][axis];
  machine->effects.error = error;
  for (size_t first = 0; first < points->count; first += BLOCK) {
    Frame frame;
    frame.count = points->count - first < BLOCK ? points->count - first : BLOCK;
    for (int i = 0; i < 3; i++) machine->inputs[i] = points->at[i] + first;
    machine_run(machine, routine, &frame);
    memcpy(velocities + first, routine_results(routine)[0], frame.count * sizeof(double));
  }
}
