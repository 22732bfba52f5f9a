// Order: agents take turns, one after another, with the result of the serial loop on any number of ranks.
#include "features/order/load.h"
#include "features/order/turns.h"
#include "io/explanation_text.h"
#include "model/footprint.h"

#include <string.h>

typedef struct {
  Turns turns;
  Vec4fList velocities; // that moves in turns have given, while the integrator works out those of forces
} OrderState;

static OrderState *order_state(const World *world) {
  return world->states[order_feature.slot];
}

static bool is_used(const Model *model) {
  return model->ordered != 0;
}

static void add_columns(Agents *agents) {
  if (order_settings(agents->model)->claims)
    TABLE_ADD(&agents->table, "claimed", COLUMN_U8, COLUMN_DERIVED | COLUMN_SHARED, *turns_claimed(agents));
}

static void create(Core *core) {
  turns_init(&order_state(core->world)->turns, core);
}

static void take_turns(Core *core) {
  core->has_failed = !passes_run(&order_state(core->world)->turns, core->error);
}

static bool integrator_resets_velocities(const Model *model) {
  return order_settings(model)->movers && !model->is_still;
}

static void keep_velocities(Core *core) {
  const Agents *agents = &core->world->agents;
  Vec4fList *velocities = &order_state(core->world)->velocities;
  if (!integrator_resets_velocities(agents->model)) return;
  LIST_RESIZE(*velocities, agents->table.owned);
  memcpy(velocities->items, agents->motion, velocities->count * sizeof(Vec4f));
}

static void add_velocities(Core *core) {
  Agents *agents = &core->world->agents;
  const Vec4fList *velocities = &order_state(core->world)->velocities;
  for (Row row = 0; row < velocities->count; row++)
    if (types_hold(order_settings(agents->model)->movers, agents->type[row]))
      motion_set(&agents->motion[row],
                 vec_add(motion_vector(agents->motion[row]), motion_vector(velocities->items[row])));
}

static void free_state(World *world) {
  turns_free(&order_state(world)->turns);
  free(order_state(world)->velocities.items);
}

// The queue and its sorting; and a list of cells, whose chunks are a quarter full at worst.
static void estimate_memory(const Model *model, Footprint *footprint, Error *error) {
  enum { QUEUE_BYTES = 40, CELL_BYTES = 4 * sizeof(CellChunk) / MAX_LANES + 8 };
  (void)error;
  footprint->bytes_per_agent += QUEUE_BYTES;
  for (size_t i = 0; i < model->searches.count; i++)
    if (!model->searches.items[i].type) footprint->bytes_per_agent += CELL_BYTES;
}

static void explain(const Model *model) {
  print_heading("Turns", model->passes.count);
  for (const TurnPass *pass = model->passes.items; pass < model->passes.items + model->passes.count; pass++) {
    const char *joint = "  ";
    for (unsigned type = 0; type < model->types.count; type++) {
      if (!types_hold(pass->types, type)) continue;
      printf("%s%s", joint, model->types.items[type].name);
      joint = " and ";
    }
    puts(pass->is_random ? ", in an order drawn for each step" : ", in the order of their ids");
  }
}

Feature order_feature = {
    .settings_size = sizeof(OrderSettings),
    .keys[KEYS_OF_MODEL] = KEYS("order"),
    .load = {[LOAD_PERCEPTS] = order_load, [LOAD_OBSERVERS] = order_plan},
    .is_used = is_used,
    .columns_size = sizeof(uint8_t *),
    .state_size = sizeof(OrderState),
    .add_columns = add_columns,
    .hooks = {[HOOK_CREATE] = create,
              [HOOK_BEGIN_STEP] = take_turns,
              [HOOK_POST_RULES] = keep_velocities,
              [HOOK_POST_MOVE] = add_velocities},
    .phase = PHASE_RULES,
    .free_state = free_state,
    .estimate_memory = estimate_memory,
    .explain[EXPLAIN_PARTS] = explain,
};
