// Models without a space, whose agents meet only in groups and over links.
#include "features/spaceless/spaceless.h"
#include "io/json_file.h"
#include "partition/validate.h"
#include "population/initialiser.h"

static const Pairs *find_contacts(World *world) {
  return &world->contacts;
}

// All agents act at once.
static bool begin_turn(World *world, uint32_t turn) {
  (void)world;
  return turn == 0;
}

static bool validate(const World *world, Error *error) {
  return halo_validate(&world->halo, &world->agents.table, COLUMN_FRESH, world->comm, error);
}

static Row add_share(Initialiser *initialiser, const Source *source, uint64_t total, uint64_t id_base,
                     Error *error) {
  Share share = comm_share(initialiser->machine->world->comm, total);
  return initialiser_add_share(initialiser, source, share, id_base, error);
}

// Every set is a feature's, so nothing asks this space for neighbours.
const Space NO_SPACE = {
    .is_placeless = true,
    .find_contacts = find_contacts,
    .begin_turn = begin_turn,
    .distribute = spaceless_distribute,
    .exchange = spaceless_exchange,
    .rebalance = spaceless_rebalance,
    .validate = validate,
    .imbalance = spaceless_imbalance,
    .place = add_share,
};

static bool is_used(const Model *model) {
  return model->space == &NO_SPACE;
}

static void summarise(World *world, json_t *summary) {
  json_put_count(summary, "ghosts", comm_total(world->comm, world->halo.ghost_count));
  json_put_real(summary, "cut_share", spaceless_state(world)->last_cut.share);
}

// The viewer lays the agents out in a plane, however many components their vectors have.
static void describe(const Model *model, json_t *scene) {
  json_object_set_new(scene, "placeless", json_boolean(is_used(model)));
  if (!is_used(model)) return;
  json_put_count(scene, "dimensions", 2);
  json_array_set_new(json_object_get(scene, "size"), 2, json_real(0));
}

Feature spaceless_feature = {
    .load[LOAD_DIMENSIONS] = spaceless_declare,
    .begin_type = spaceless_check_type,
    .is_used = is_used,
    .state_size = sizeof(SpacelessState),
    .phase = PHASE_NEIGHBOURS,
    .summarise = summarise,
    .describe = describe,
};
