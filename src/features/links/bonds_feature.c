// Bonds: links between agents, and from agents to surfaces, which pull as springs and break under load.
#include "features/links/bonding.h"
#include "features/links/bonds.h"
#include "features/links/load_bonds.h"
#include "io/explanation_text.h"
#include "io/snapshot.h"
#include "rules/machine.h"

static const Word words[] = {
    {WORD_ACTION, "bond", .act = bonds_read_bond}, {WORD_ACTION, "unbond", .act = bonds_read_unbond}, {0}};

static bool is_used(const Model *model) {
  return bond_settings(model)->bond_kind_count > 0;
}

static void add_columns(Agents *agents) {
  const BondSettings *settings = bond_settings(agents->model);
  BondColumns *columns = bond_columns(agents);
  for (size_t i = 0; i < settings->bond_kind_count; i++) {
    const BondKind *kind = &settings->bond_kinds[i];
    table_add_column(&agents->table, kind->partners_name, COLUMN_U64, kind->most * sizeof(uint64_t), 0,
                     (void *)&columns->partners[i]);
    TABLE_ADD(&agents->table, kind->anchor_name, COLUMN_U32, 0, columns->anchor[i]);
  }
}

static void create(Core *core) {
  core->world->springs.ops = &BONDS_AS_SPRINGS;
}

// A file may say how many bonds its agents had, but not with whom.
static void prepare(Core *core) {
  World *world = core->world;
  for (Row row = 0; core->is_new && row < world->agents.table.owned; row++)
    bonds_forget(&world->agents, world->model, row);
}

static void make_and_release(Core *core) {
  bonding_carry_out(core->world, &core->machine->effects.requests);
}

static void note_birth(World *world, Row child, Row parent, bool divides) {
  (void)parent;
  if (divides) bonds_forget(&world->agents, world->model, child);
}

static void free_state(World *world) {
  map_free(&bonds_in(world)->row_of);
}

// Each bond once, from its lower id.
static void add_tables(OutputTables *output_tables, const Snapshot *snapshot) {
  const Model *model = snapshot->model;
  const Agents *agents = &snapshot->world->agents;
  if (!extract_takes(snapshot->extract, "bonds", snapshot->extract->takes_space)) return;
  RowList rows = snapshot_rows(snapshot);
  for (size_t k = 0; k < bond_settings(model)->bond_kind_count; k++) {
    const BondKind *kind = &bond_settings(model)->bond_kinds[k];
    LIST(uint64_t) firsts = {0}, seconds = {0};
    for (size_t i = 0; i < rows.count; i++) {
      Row row = rows.items[i];
      const uint64_t *partners = bonds_of(agents, model, k, row);
      for (uint32_t slot = 0; slot < kind->most && partners[slot]; slot++) {
        if (partners[slot] < agents->table.id[row]) continue;
        LIST_PUSH(firsts, agents->table.id[row]);
        LIST_PUSH(seconds, partners[slot]);
      }
    }
    OutputTable *output_table = output_tables_add(
        output_tables, arena_adopt(&output_tables->arena, memory_printf("bonds/%s", kind->name)),
        firsts.count);
    output_table_add_array(output_table, "first", HDF5_U64, 0,
                           arena_adopt(&output_tables->arena, firsts.items));
    output_table_add_array(output_table, "second", HDF5_U64, 0,
                           arena_adopt(&output_tables->arena, seconds.items));
  }
  free(rows.items);
}

static void print_bond_kind(const BondKind *kind) {
  printf("  %s: stiffness %g, at most %u to an agent\n", kind->name, kind->law.stiffness, kind->most);
  if (kind->law.length < 0)
    fputs("    at rest when the agents touch", stdout);
  else
    printf("    at rest at a length of %g", kind->law.length);
  printf("; breaks at a force of %g, when stretched by %g\n", kind->law.strength, spring_give(&kind->law));
}

static void explain(const Model *model) {
  const BondSettings *settings = bond_settings(model);
  print_heading("Bonds", settings->bond_kind_count);
  for (size_t i = 0; i < settings->bond_kind_count; i++) print_bond_kind(&settings->bond_kinds[i]);
}

Feature bonds_feature = {
    .settings_size = sizeof(BondSettings),
    .keys = {[KEYS_OF_MODEL] = KEYS("bonds"), [KEYS_OF_OUTPUT] = KEYS("bonds")},
    .words = words,
    .load = {[LOAD_VARIABLES] = bonds_load, [LOAD_CHECKS] = bonds_check_step},
    .is_used = is_used,
    .columns_size = sizeof(BondColumns),
    .state_size = sizeof(Bonds),
    .add_columns = add_columns,
    .hooks = {[HOOK_CREATE] = create, [HOOK_PREPARE] = prepare, [HOOK_POST_RULES] = make_and_release},
    .phase = PHASE_MOTION,
    .post_exchange = bonds_review,
    .note_birth = note_birth,
    .free_state = free_state,
    .add_tables = add_tables,
    .explain[EXPLAIN_PARTS] = explain,
};
