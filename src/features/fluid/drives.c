// Evaluates and checks the fluid's pressures, flow rates, body force and moving faces.
#include "features/fluid/drives.h"

Drives drives_at(DriveSource *source, double step) {
  const FluidSettings *settings = fluid_settings(source->model);
  if (!source->values) source->values = NEW(double, source->model->graph.nodes.count);
  for (size_t i = 0; i < settings->drive_nodes.count; i++) {
    const Node *node = settings->drive_nodes.items[i];
    bool follows_step = node->op == OP_CONSTANT || node->op == OP_STEP || op_is_pure(node->op);
    source->values[node->serial] =
        follows_step ? node_evaluate(node, step, source->values) : source->present[node->serial];
  }
  Drives drives = {0};
  for (size_t i = 0; i < drives_count(source->model); i++)
    if (settings->drives[i]) drives.at[i] = source->values[settings->drives[i]->serial];
  return drives;
}

bool drives_are_constant(const Model *model) {
  const NodeList *nodes = &fluid_settings(model)->drive_nodes;
  bool are_constant = true;
  for (size_t i = 0; i < nodes->count; i++) are_constant &= nodes->items[i]->op == OP_CONSTANT;
  return are_constant;
}

bool drives_check(const Model *model, const Drives *drives, uint32_t step, Error *error) {
  const FluidSettings *settings = fluid_settings(model);
  double net = 0, gross = 0;
  bool has_pressure = false;
  for (size_t i = 0; i < drives_count(model); i++) {
    const FluidOpening *opening = i < DRIVE_OPENINGS ? NULL : &settings->openings[i - DRIVE_OPENINGS];
    if (!isfinite(drives->at[i]))
      return error_at(error, opening ? opening->origin : settings->origin,
                      "at step %u, what is given for '%s' is %g; keep it finite", step,
                      opening           ? opening->name
                      : i < DRIVE_FACES ? "force"
                                        : "moving",
                      drives->at[i]);
    if (!opening) continue;
    has_pressure |= opening->by_pressure;
    net += drives->at[i];
    gross += fabs(drives->at[i]);
  }
  if (has_pressure || fabs(net) <= 1e-9 * gross) return true;
  return error_at(
      error, settings->openings[settings->opening_count - 1].origin,
      "at step %u, the flow rates add up to %g, and the fluid cannot be compressed; give an outlet a "
      "'pressure' in place of its flow rate, or a negative flow rate for what leaves",
      step, net);
}

double drives_base_pressure(const Model *model, const Drives *drives) {
  double sum = 0, count = 0;
  for (size_t i = DRIVE_OPENINGS; i < drives_count(model); i++) {
    sum += drive_pushes(model, i) ? drives->at[i] : 0;
    count += drive_pushes(model, i);
  }
  return count > 0 ? sum / count : 0;
}

Drives drives_relative(const Model *model, Drives drives) {
  double base = drives_base_pressure(model, &drives);
  for (size_t i = DRIVE_OPENINGS; i < drives_count(model); i++)
    if (drive_pushes(model, i)) drives.at[i] -= base;
  return drives;
}

double drives_change(const Model *model, const Drives *before, const Drives *after) {
  Drives a = drives_relative(model, *before), b = drives_relative(model, *after);
  double change = 0;
  for (size_t i = 0; i < drives_count(model); i++)
    if (a.at[i] != b.at[i])
      change = fmax(change, fabs(b.at[i] - a.at[i]) / fmax(fabs(a.at[i]), fabs(b.at[i])));
  return change;
}
