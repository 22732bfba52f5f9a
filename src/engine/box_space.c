// Implements the Space interface for the continuous box.
#include "motion/integrator.h"
#include "population/initialiser.h"
#include "world/box.h"

// All agents act at once.
static bool begin_turn(World *world, uint32_t turn) {
  (void)world;
  return turn == 0;
}

static void find_forces(Core *core) {
  core->world->interior_work = (InteriorWork){core->forces, forces_work_ahead};
  forces_begin(core->forces, core->world, core->error);
}

static void move(Core *core) {
  World *world = core->world;
  if (world->model->is_still) return;
  world->drift = (Drift){0};
  if (world->model->guided != model_all_types(world->model))
    integrator_advance(world, core->forces, core->error);
}

const Space BOX_SPACE = {
    .find_neighbours = neighbours_find_in_box,
    .find_contacts = world_find_contacts,
    .begin_turn = begin_turn,
    .find_forces = find_forces,
    .move = move,
    .distribute = box_distribute,
    .exchange = box_exchange,
    .rebalance = box_rebalance,
    .validate = box_validate,
    .imbalance = box_imbalance,
    .place = initialiser_scatter_in_box,
};
