// Runs a model on one rank with no output, and prints the set of kernels and the checksum.
// usage: driver MODEL [--steps COUNT] [--set NAME=VALUE]...
#include "base/kernel.h"
#include "engine/simulation.h"
#include "loader/load.h"

#include <inttypes.h>
#include <string.h>

static bool run(const Model *model, Error *error) {
  Comm comm = {.size = 1};
  Simulation *simulation = simulation_create(model, &comm, error);
  if (!simulation) return false;
  while (simulation_steps_taken(simulation) < model->steps && !simulation_should_stop(simulation, error))
    if (!simulation_step(simulation, error)) return false;
  printf("%s %016" PRIx64 "\n", kernel_set_names[kernel_set], simulation_checksum(simulation));
  return true;
}

int main(int argc, char **argv) {
  const char **assignments = NEW(const char *, (size_t)argc);
  Overrides overrides = {.assignments = assignments};
  for (int i = 2; i + 1 < argc; i += 2) {
    if (strcmp(argv[i], "--set") == 0) {
      assignments[overrides.assignment_count++] = argv[i + 1];
    } else {
      overrides.has_steps = true;
      overrides.steps = (uint32_t)strtoul(argv[i + 1], NULL, 10);
    }
  }
  Error error = {0};
  const Model *model = model_load(argv[1], &overrides, &error);
  if (model && run(model, &error)) return 0;
  fprintf(stderr, "%s\n", error.message);
  return 1;
}
