// Lists the bonds that pull on this rank's agents, and breaks those that are overloaded.
#include "features/links/bonds.h"

#include <string.h>

static const BondKind *kind_of(const World *world, size_t kind) {
  return &bond_settings(world->model)->bond_kinds[kind];
}

uint32_t bonds_count(const Agents *agents, const Model *model, size_t kind, Row row) {
  const uint64_t *partners = bonds_of(agents, model, kind, row);
  uint32_t count = 0;
  while (count < bond_settings(model)->bond_kinds[kind].most && partners[count]) count++;
  return count;
}

bool bonds_include(const Agents *agents, const Model *model, size_t kind, Row row, uint64_t partner) {
  const uint64_t *partners = bonds_of(agents, model, kind, row);
  bool found = false;
  for (uint32_t i = 0; i < bond_settings(model)->bond_kinds[kind].most; i++) found |= partners[i] == partner;
  return found;
}

static void set_field(World *world, size_t kind, int field, Row row, double value) {
  agents_set(&world->agents, world->model, kind_of(world, kind)->first_field + field, row, vec(value, 0, 0));
}

void bonds_attach(World *world, size_t kind, Row row, Row partner) {
  Agents *agents = &world->agents;
  uint64_t *partners = bonds_of(agents, world->model, kind, row), id = agents->table.id[partner];
  uint32_t count = bonds_count(agents, world->model, kind, row), at = count;
  for (; at > 0 && partners[at - 1] > id; at--) partners[at] = partners[at - 1];
  partners[at] = id;
  set_field(world, kind, BOND_COUNT, row, count + 1);
  map_add(&bonds_in(world)->row_of, agents->table.id[row], row);
  if (!agents_held_together(agents, row, partner))
    LIST_PUSH(world->springs.list, (Spring){row, partner, (uint32_t)kind, {0}});
  else if (agents->is_adaptive)
    world->fate.items[row] |= FATE_YIELDS; // so that it feels the new spring
}

static void drop_partner(World *world, size_t kind, Row row, uint64_t partner) {
  uint64_t *partners = bonds_of(&world->agents, world->model, kind, row);
  uint32_t count = bonds_count(&world->agents, world->model, kind, row), kept = 0;
  for (uint32_t i = 0; i < count; i++)
    if (partners[i] != partner) partners[kept++] = partners[i];
  if (kept < count) partners[kept] = 0;
  set_field(world, kind, BOND_COUNT, row, kept);
}

void bonds_detach(World *world, size_t kind, Row row, uint64_t partner) {
  drop_partner(world, kind, row, partner);
  bonds_in(world)->listed_at = 0;
}

static void store_anchor(World *world, size_t kind, Row row, const Position *anchor) {
  bond_columns(&world->agents)->anchor[kind][row] = anchor ? *anchor : (Position){0};
  set_field(world, kind, BOND_ANCHORED, row, anchor != NULL);
}

void bonds_set_anchor(World *world, size_t kind, Row row, const Position *anchor) {
  store_anchor(world, kind, row, anchor);
  if (anchor)
    LIST_PUSH(world->springs.list, (Spring){row, ROW_NONE, (uint32_t)kind, {0}});
  else
    bonds_in(world)->listed_at = 0;
}

void bonds_forget(Agents *agents, const Model *model, Row row) {
  for (size_t kind = 0; kind < bond_settings(model)->bond_kind_count; kind++) {
    const BondKind *about = &bond_settings(model)->bond_kinds[kind];
    memset(bonds_of(agents, model, kind, row), 0, about->most * sizeof(uint64_t));
    bond_columns(agents)->anchor[kind][row] = (Position){0};
    for (int field = 0; field < BOND_FIELDS; field++)
      agents_set(agents, model, about->first_field + field, row, vec(0, 0, 0));
  }
}

static void count_break(World *world, size_t kind, Row row) {
  const double *broken = world->agents.variable[kind_of(world, kind)->first_field + BOND_BROKEN];
  set_field(world, kind, BOND_BROKEN, row, broken[row] + 1);
}

static void index_rows(World *world, RowList *bonded) {
  const Agents *agents = &world->agents;
  Map *row_of = &bonds_in(world)->row_of;
  for (Row row = 0; row < agents->table.owned; row++) {
    bool has_any = false;
    for (size_t kind = 0; kind < bond_settings(world->model)->bond_kind_count; kind++) {
      const double *counts = agents->variable[kind_of(world, kind)->first_field + BOND_COUNT];
      has_any |= counts[row] > 0 || bonds_anchored(agents, world->model, kind, row);
    }
    if (has_any) LIST_PUSH(*bonded, row);
  }
  map_free(row_of);
  map_reserve(row_of, 2 * (bonded->count + agents->table.count - agents->table.owned));
  for (size_t i = 0; i < bonded->count; i++)
    map_add(row_of, agents->table.id[bonded->items[i]], bonded->items[i]);
  for (Row row = agents->table.owned; row < agents->table.count; row++)
    map_add(row_of, agents->table.id[row], row);
}

// A partner that is neither here nor a ghost is gone, or too far away.
static void list_springs_of(World *world, uint32_t kind, Row row) {
  const Agents *agents = &world->agents;
  Bonds *bonds = bonds_in(world);
  const uint64_t *partners = bonds_of(agents, world->model, kind, row);
  if (bonds_anchored(agents, world->model, kind, row))
    LIST_PUSH(world->springs.list, (Spring){row, ROW_NONE, kind, {0}});
  for (uint32_t i = bonds_count(agents, world->model, kind, row); i-- > 0;) {
    Row partner = map_find(&bonds->row_of, partners[i]);
    if (partner == MAP_ABSENT) {
      drop_partner(world, kind, row, partners[i]);
      count_break(world, kind, row);
    } else if (!agents_held_together(agents, row, partner)) {
      LIST_PUSH(world->springs.list, (Spring){row, partner, kind, {0}});
    }
  }
}

static void list_springs(World *world) {
  RowList bonded = {0};
  index_rows(world, &bonded);
  world->springs.list.count = 0;
  for (size_t i = 0; i < bonded.count; i++)
    for (uint32_t kind = 0; kind < bond_settings(world->model)->bond_kind_count; kind++)
      list_springs_of(world, kind, bonded.items[i]);
  bonds_in(world)->listed_at = world->rebuilds;
  free(bonded.items);
}

static void snap(World *world, Spring spring) {
  if (spring.partner == ROW_NONE)
    store_anchor(world, spring.kind, spring.row, NULL);
  else
    drop_partner(world, spring.kind, spring.row, world->agents.table.id[spring.partner]);
  count_break(world, spring.kind, spring.row);
}

void bonds_review(World *world) {
  const Model *model = world->model;
  Bonds *bonds = bonds_in(world);
  if (world->is_from_snapshot) return;
  if (bonds->listed_at != world->rebuilds) list_springs(world);
  Spring *springs = world->springs.list.items;
  for (size_t i = 0; world->active.held > 0 && i < world->springs.list.count; i++)
    if (world->agents.held[springs[i].row] == HELD_MOVING) world_update_members(world, springs[i].row);
  size_t kept = 0;
  for (size_t i = 0; i < world->springs.list.count; i++)
    if (springs_stretch(world, &springs[i]))
      springs[kept++] = springs[i];
    else
      snap(world, springs[i]);
  world->springs.list.count = kept;
  for (size_t kind = 0; kind < bond_settings(model)->bond_kind_count; kind++)
    for (int field = kind_of(world, kind)->first_field, end = field + BOND_FIELDS; field < end; field++)
      if (model->fields.items[field].read_by_others) world_forward(world, field);
}

static bool joins(const World *world, size_t kind, Row row, uint64_t partner) {
  return bonds_include(&world->agents, world->model, kind, row, partner);
}

static const Position *anchor_of_kind(const World *world, size_t kind, Row row) {
  const Agents *agents = &world->agents;
  return bonds_anchored(agents, world->model, kind, row) ? &bond_columns(agents)->anchor[kind][row] : NULL;
}

void bonds_add_partners(const World *world, size_t kind, Row row, RowList *found) {
  const uint64_t *partners = bonds_of(&world->agents, world->model, kind, row);
  for (uint32_t i = bonds_count(&world->agents, world->model, kind, row); i-- > 0;) {
    Row partner = map_find(&bonds_in(world)->row_of, partners[i]);
    if (partner != MAP_ABSENT) LIST_PUSH(*found, partner);
  }
}

static void add_partners(const World *world, Row row, RowList *found) {
  for (size_t kind = 0; kind < bond_settings(world->model)->bond_kind_count; kind++)
    bonds_add_partners(world, kind, row, found);
}

const SpringOps BONDS_AS_SPRINGS = {joins, anchor_of_kind, add_partners};
