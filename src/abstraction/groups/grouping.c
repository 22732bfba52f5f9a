// Updates the groups: who leaves, who joins, and how much each shares.
#include "abstraction/groups/grouping.h"

#include "abstraction/groups/matching.h"
#include "abstraction/groups/pooling.h"

static void bring_members_in_step(Groups *groups, Agents *agents) {
  for (Row group = 0; group < groups->table.count; group++) {
    Row rows[LARGEST_GROUP];
    size_t count = groups_members(groups, agents, group, agents->table.owned, rows);
    for (int field = FIRST_VARIABLE; count > 0 && (size_t)field < groups->model->fields.count; field++)
      if (groups->pooled[field]) pooling_scatter(groups, agents, field, group, rows, count);
  }
}

// A member stays down to a lower utility than it needed to join, so that it does not flicker.
static void review_members(const World *world, const Affinities *affinities, Row *hosts) {
  const SharingSettings *settings = sharing_settings(world->model);
  const Agents *agents = &world->agents;
  const GroupingTraits *grouping_traits = affinities->grouping_traits;
  for (Row row = 0; row < agents->table.owned; row++) {
    hosts[row] = row;
    if (!(agents->role[row] & ROLE_FOLLOWS)) continue;
    Row leader = groups_of(world)->leader_rows.items[group_columns(agents)->slot[row]];
    double calm = lesser_of(grouping_traits[row].calm, grouping_traits[leader].calm);
    if (calm > 0 && grouping_traits[row].group_key == grouping_traits[leader].group_key &&
        calm * settings->hysteresis >= settings->thresholds[1] * affinities_strain(affinities, row, leader) &&
        !affinities_are_walled_apart(affinities, row, leader))
      hosts[row] = leader;
  }
}

// A group keeps its id and its level for as long as it keeps its leader.
static void name_groups(World *world, const Row *hosts, const uint32_t *sizes, Error *error) {
  Agents *agents = &world->agents;
  LIST(IdRequest) founders = {0};
  for (Row row = 0; row < agents->table.owned; row++) {
    if ((sizes[row] > 1 && agents_leads(agents, row)) || (agents->body && agents->body[row])) continue;
    agents->parent[row] = 0;
    agents->role[row] = sizes[row] > 1 ? 1 : hosts[row] != row ? ROLE_FOLLOWS | 1 : 0;
    if (sizes[row] > 1)
      LIST_PUSH(founders,
                (IdRequest){.seniority = agents->table.id[row],
                            .cell = decomposition_cell(&world->decomposition, agents->position[row]),
                            .index = row});
  }
  ids_issue(&world->ids, ID_META_AGENT, founders.items, founders.count, error);
  for (size_t i = 0; i < founders.count; i++) agents->parent[founders.items[i].index] = founders.items[i].id;
  free(founders.items);
}

// Gives followers, and then their ghosts, what their leaders have in a column. `added` marks them.
#define TELL_FOLLOWERS(world, hosts, column, added)                                                          \
  do {                                                                                                       \
    halo_forward(&(world)->halo, column, sizeof *(column), (world)->comm);                                   \
    for (Row row = 0; row < (world)->agents.table.owned; row++)                                              \
      if ((hosts)[row] != row) (column)[row] = (column)[(hosts)[row]] | (added);                             \
    halo_forward(&(world)->halo, column, sizeof *(column), (world)->comm);                                   \
  } while (false)

static void make_groups(World *world) {
  Groups *groups = groups_of(world);
  Agents *agents = &world->agents;
  Row count = 0;
  for (Row row = 0; row < agents->table.owned; row++) count += agents_leads(agents, row);
  groups->table.owned = 0;
  table_append(&groups->table, count);
  for (Row row = 0, group = 0; group < count; row++) {
    if (!agents_leads(agents, row)) continue;
    groups->table.id[group] = agents->parent[row];
    groups->leader[group] = agents->table.id[row];
    groups->position[group++] = agents->position[row];
  }
  groups_list_members(groups, agents);
}

// The representation-change utility is the least calm over the mean strain of the followers.
static void choose_level(World *world, const Affinities *affinities, Row group, const Row *rows,
                         size_t count) {
  const SharingSettings *settings = sharing_settings(world->model);
  Groups *groups = groups_of(world);
  Row leader = groups->leader_rows.items[group];
  double strains[LARGEST_GROUP], calm = 1;
  for (size_t i = 0; i < count; i++) {
    strains[i] = affinities_strain(affinities, rows[i], leader);
    calm = lesser_of(affinities->grouping_traits[rows[i]].calm, calm);
  }
  double strain = pooling_aggregate(POOL_SUM, strains, count) / (double)(count - 1);
  unsigned level = 1, before = world->agents.role[leader];
  while (level < settings->levels &&
         calm * (level < before ? settings->hysteresis : 1) >= settings->thresholds[level + 1] * strain)
    level++;
  world->agents.role[leader] = groups->level[group] = (uint8_t)level;
  groups->confidence[group] = (float)(calm / (calm + settings->thresholds[1] * strain));
}

static void fill_groups(World *world, const Affinities *affinities) {
  Groups *groups = groups_of(world);
  const Agents *agents = &world->agents;
  for (Row group = 0; group < groups->table.owned; group++) {
    Row rows[LARGEST_GROUP];
    size_t count = groups_members(groups, agents, group, agents->table.count, rows);
    choose_level(world, affinities, group, rows, count);
    for (int field = FIRST_VARIABLE; (size_t)field < world->model->fields.count; field++)
      if (groups->pooled[field]) pooling_gather(groups, agents, field, group, rows, count);
  }
}

static void regroup(World *world, const Affinities *affinities, const Row *hosts) {
  Agents *agents = &world->agents;
  TELL_FOLLOWERS(world, hosts, agents->parent, 0);
  halo_forward(&world->halo, agents->role, sizeof *agents->role, world->comm);
  make_groups(world);
  fill_groups(world, affinities);
  TELL_FOLLOWERS(world, hosts, agents->role, ROLE_FOLLOWS);
  if (world->comm->size == 1) return;
  groups_make_ghosts(groups_of(world), agents, &world->halo, world->comm);
  groups_list_members(groups_of(world), agents);
}

bool grouping_update(const Sharing *sharing, Error *error) {
  Machine *machine = sharing->machine;
  World *world = machine->world;
  Agents *agents = &world->agents;
  machine_prepare(machine);
  if (!sharing_settings(world->model)->adaptive) bring_members_in_step(groups_of(world), agents);
  Affinities affinities = affinities_survey(sharing);
  Row *hosts = NEW(Row, agents->table.owned);
  uint32_t *sizes = NEW(uint32_t, agents->table.count);
  review_members(world, &affinities, hosts);
  matching_run(world, &machine->neighbours, &affinities, hosts, sizes);
  name_groups(world, hosts, sizes, error);
  bool named = comm_agree(world->comm, error);
  if (named) regroup(world, &affinities, hosts);
  free(sizes);
  free(hosts);
  affinities_free(&affinities);
  return named;
}
