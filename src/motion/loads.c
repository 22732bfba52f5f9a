#include "motion/loads.h"

#include <string.h>

// The force between the two largest agents at one point is this many quanta, so a thousand such fit in a sum.
static const double quanta_in_full_overlap = 0x1p21;

static void clear_if_used(MotionList *list, const World *world, ActionKind kind) {
  if (!(world->model->action_kinds >> kind & 1)) return;
  size_t padded = (size_t)world->agents.table.owned + MOST_LANES;
  LIST_RESERVE(*list, padded);
  memset(list->items, 0, padded * sizeof(Motion));
}

void loads_begin(Loads *loads, const World *world, Error *error) {
  const Model *model = world->model;
  clear_if_used(&loads->push, world, ACTION_PUSH);
  clear_if_used(&loads->shift, world, ACTION_MOVE);
  if (model->physics.stiffness == 0) return;
  size_t padded = (size_t)world->agents.table.count + MOST_LANES;
  LIST_RESERVE(loads->contact, padded);
  memset(loads->contact.items, 0, padded * sizeof(ContactForce));
  loads->force_quantum =
      (float)(model->physics.stiffness * 2 * world->largest_radius / quanta_in_full_overlap);
  if (KERNEL_CALL(loads_add_contacts, world, loads->force_quantum, loads->contact.items) >= MOST_STRAIN)
    error_at(error, model->dt_origin,
             "at step %u, the forces on one agent are those of a thousand full overlaps; use a "
             "shorter time step, spread the agents out, or lower 'cohesion' and 'damping'",
             world->step);
}

void loads_free(Loads *loads) {
  free(loads->contact.items);
  free(loads->push.items);
  free(loads->shift.items);
}
