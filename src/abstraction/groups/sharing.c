// Runs the sharing observer before and after each process, and at the end of a step.
#include "abstraction/groups/sharing.h"

#include "abstraction/groups/grouping.h"
#include "abstraction/groups/join_radius.h"
#include "abstraction/groups/membership.h"
#include "abstraction/groups/pooling.h"

static bool is_adaptive(const Sharing *sharing) {
  return sharing_settings(sharing->world->model)->adaptive;
}

static bool has_groups(const Sharing *sharing) {
  return !is_adaptive(sharing) || sharing->cost.state.has_groups;
}

// On the adaptive schedule only groups need the wider halo. A change of it takes a rebuild.
static void set_reach(Sharing *sharing) {
  World *world = sharing->world;
  double reach = fmax(sharing->plain_reach, sharing->groups.reach);
  world->disturbed |= reach != world->sensing_reach;
  world->sensing_reach = reach;
}

static void set_radius(Sharing *sharing, double radius) {
  const SharingSettings *settings = sharing_settings(sharing->world->model);
  Groups *groups = &sharing->groups;
  groups->radius = sharing->cost.state.radius = radius;
  groups->distance = radius * sqrt(settings->thresholds[1]);
  groups->reach = radius * sqrt(settings->hysteresis);
}

void sharing_init(Sharing *sharing, Machine *machine, const Stimuli *stimuli, TableList *tables) {
  World *world = machine->world;
  *sharing =
      (Sharing){.machine = machine, .world = world, .stimuli = stimuli, .plain_reach = world->sensing_reach};
  groups_init(&sharing->groups, world->model);
  LIST_PUSH(*tables, &sharing->groups.table);
  sharing->split_tests = split_tests_compile(machine);
  if (!is_adaptive(sharing)) return;
  sharing_cost_init(&sharing->cost);
  LIST_PUSH(*tables, &sharing->cost.table);
  estimates_init(&sharing->estimates, machine, &sharing->cost);
}

void sharing_free(Sharing *sharing) {
  groups_free(&sharing->groups);
  free(sharing->split_tests.items);
  shared_rules_free(&sharing->rules);
  table_free(&sharing->cost.table);
  estimates_free(&sharing->estimates);
}

void sharing_expect_pooled(Sharing *sharing) {
  if (!is_adaptive(sharing)) return;
  sharing->has_old_groups = true;
  groups_add_pooled(&sharing->groups);
}

// Returns how many members this rank had.
static uint64_t end_groups(Sharing *sharing) {
  World *world = sharing->world;
  Agents *agents = &world->agents;
  uint64_t members = 0;
  for (Row row = 0; row < agents->table.owned; row++) {
    if (!agents->role[row]) continue;
    pooling_release(&sharing->groups, agents, row);
    members++;
  }
  groups_free(&sharing->groups);
  groups_init(&sharing->groups, world->model);
  set_radius(sharing, 0);
  return members;
}

static void follow_leaders(World *world) {
  groups_migrate(groups_of(world), &world->decomposition, world->comm);
  groups_make_ghosts(groups_of(world), &world->agents, &world->halo, world->comm);
}

void sharing_prepare(Sharing *sharing) {
  if (!is_adaptive(sharing)) return;
  sharing_cost_start(&sharing->cost, sharing->world);
  if (!sharing->has_old_groups) set_radius(sharing, sharing->cost.state.radius);
  set_reach(sharing);
}

void sharing_start(Sharing *sharing) {
  follow_leaders(sharing->world);
  groups_list_members(&sharing->groups, &sharing->world->agents);
  if (!sharing->has_old_groups) return;
  end_groups(sharing);
  halo_refresh(&sharing->world->halo, &sharing->world->agents.table, sharing->world->comm);
  groups_list_members(&sharing->groups, &sharing->world->agents);
}

static bool applies(Transfer transfer, const Groups *groups, Row group) {
  return groups->leader[group] && transfer.levels >> groups->level[group] & 1;
}

static void release_dissenters(Groups *groups, Agents *agents, Transfer transfer) {
  const Row *members = groups->members.items;
  const uint32_t *starts = groups->starts.items;
  const void *column = agents->variable[transfer.field];
  bool is_byte = kind_is_byte(groups->model->fields.items[transfer.field].kind);
  size_t parts = (size_t)groups_parts(groups, transfer.field);
  for (size_t part = 0; part < parts; part++)
    for (Row group = 0; group < groups->table.count; group++) {
      if (!applies(transfer, groups, group)) continue;
      double agreed = groups->pooled[transfer.field][group * parts + part].value;
      for (const Row *row = members + starts[group]; row < members + starts[group + 1]; row++) {
        bool agrees = is_byte ? ((const uint8_t *)column)[*row] == agreed
                              : ((const double *)column)[*row * parts + part] == agreed;
        if (!agrees && *row < agents->table.owned && agents->role[*row])
          pooling_release(groups, agents, *row);
      }
    }
}

static void seek_agreement(World *world, const Transfers *agreed) {
  Groups *groups = groups_of(world);
  for (size_t i = 0; i < agreed->count; i++)
    for (Row group = 0; group < groups->table.owned; group++)
      if (applies(agreed->items[i], groups, group))
        pooling_gather(groups, &world->agents, agreed->items[i].field, group,
                       &groups->leader_rows.items[group], 1);
  halo_refresh(&groups->halo, &groups->table, world->comm);
  for (size_t i = 0; i < agreed->count; i++) release_dissenters(groups, &world->agents, agreed->items[i]);
  halo_forward(&world->halo, world->agents.role, sizeof *world->agents.role, world->comm);
}

static void gather(World *world, const Transfers *gathered) {
  Groups *groups = groups_of(world);
  Agents *agents = &world->agents;
  for (size_t i = 0; i < gathered->count; i++) world_forward(world, gathered->items[i].field);
  for (Row group = 0; group < groups->table.owned; group++) {
    Row rows[LARGEST_GROUP];
    size_t count = groups_members(groups, agents, group, agents->table.count, rows);
    groups->size[group] = (uint32_t)count;
    for (size_t i = 0; i < gathered->count; i++)
      if (applies(gathered->items[i], groups, group))
        pooling_gather(groups, agents, gathered->items[i].field, group, rows, count);
  }
}

void sharing_before(Sharing *sharing, size_t index) {
  const SharedProcess *process = shared_process(sharing->world->model, index);
  if (process->shared.count > 0) estimates_begin(&sharing->estimates, index);
  if (process->agreed.count > 0) seek_agreement(sharing->world, &process->agreed);
  if (process->gathered.count > 0) gather(sharing->world, &process->gathered);
}

void sharing_after(Sharing *sharing, size_t index) {
  const SharedProcess *process = shared_process(sharing->world->model, index);
  Groups *groups = &sharing->groups;
  Agents *agents = &sharing->world->agents;
  if (process->shared.count > 0) estimates_end(&sharing->estimates);
  if (process->scattered.count == 0) return;
  halo_refresh(&groups->halo, &groups->table, sharing->world->comm);
  for (size_t i = 0; i < process->scattered.count; i++) {
    Transfer transfer = process->scattered.items[i];
    size_t parts = (size_t)groups_parts(groups, transfer.field);
    for (size_t at = 0; at < groups->table.count * parts; at++) {
      Pooled *all = groups->pooled[transfer.field];
      if (!pooled_has_changed(all[at])) continue;
      Row group = (Row)(at / parts), rows[LARGEST_GROUP];
      if (!applies(transfer, groups, group)) continue;
      pooling_scatter(groups, agents, transfer.field, group, rows,
                      groups_members(groups, agents, group, agents->table.owned, rows));
      for (size_t part = group * parts; part < (group + 1) * parts; part++) all[part].base = all[part].value;
    }
  }
}

static void end_lone_groups(Groups *groups, Agents *agents) {
  for (Row group = 0; group < groups->table.owned; group++) {
    if (groups->size[group] != 1) continue;
    pooling_release(groups, agents, groups->leader_rows.items[group]);
    groups->leader[group] = groups->size[group] = 0;
    groups->leader_rows.items[group] = ROW_NONE;
  }
}

static uint64_t count_ungrouped(const World *world) {
  const Agents *agents = &world->agents;
  uint64_t count = 0;
  for (Row row = 0; row < agents->table.owned; row++)
    count += !agents->role[row] && types_hold(sharing_settings(world->model)->types, agents->type[row]);
  return count;
}

// Members must leave that are beyond a new reach, while the halo still has the old one.
static void end_adaptive_step(Sharing *sharing) {
  World *world = sharing->world;
  SharingCost *cost = &sharing->cost;
  bool had_groups = has_groups(sharing);
  if (had_groups && sharing->is_due) set_radius(sharing, crowding_radius(world, cost->state.radius));
  MembershipCounts counts = had_groups ? membership_update(world) : (MembershipCounts){0};
  uint64_t parted = cost->state.causes[CAUSE_PARTED];
  cost->tally.causes[CAUSE_PARTED] = counts.left;
  cost->tally.followers = counts.carried;
  sharing->is_due |= sharing_cost_close_step(cost, world);
  sharing->has_lost_members = cost->state.causes[CAUSE_PARTED] != parted;
  if (had_groups && !has_groups(sharing)) sharing_cost_book_end(cost, world, end_groups(sharing));
  if (!had_groups && has_groups(sharing)) set_radius(sharing, crowding_radius(world, 0));
  sharing->is_due &= cost->state.radius > 0;
  if (sharing->is_due) sharing_cost_book_update(cost, world, count_ungrouped(world));
  sharing_cost_store(cost);
  set_reach(sharing);
}

void sharing_end_step(Sharing *sharing) {
  World *world = sharing->world;
  sharing->rebuilds = world->rebuilds;
  sharing->is_due = world->step % sharing_settings(world->model)->every == 0;
  sharing->has_lost_members = true;
  if (is_adaptive(sharing))
    end_adaptive_step(sharing);
  else
    membership_update(world);
}

bool sharing_observe(Sharing *sharing, Error *error) {
  World *world = sharing->world;
  if (!has_groups(sharing)) return true;
  if (world->rebuilds != sharing->rebuilds) follow_leaders(world);
  if (world->rebuilds != sharing->rebuilds || sharing->has_lost_members) {
    groups_list_members(&sharing->groups, &world->agents);
    end_lone_groups(&sharing->groups, &world->agents);
  }
  return !sharing->is_due || grouping_update(sharing, error);
}

MetaAgents sharing_meta_agents(const Sharing *sharing) {
  const Groups *groups = &sharing->groups;
  const Agents *agents = &sharing->world->agents;
  MetaAgents list = {0};
  for (Row group = 0; group < groups->table.owned; group++) {
    Row rows[LARGEST_GROUP];
    size_t count = groups_members(groups, agents, group, agents->table.count, rows);
    if (count == 0) continue;
    Span sum = {0};
    for (size_t i = 0; i < count; i++)
      sum = span_add(sum, position_span(groups->position[group], agents->position[rows[i]]));
    for (int axis = 0; axis < 3; axis++) sum.at[axis] /= (int64_t)count;
    LIST_PUSH(list,
              (MetaAgent){.id = groups->table.id[group],
                          .size = count,
                          .kind = META_AGENT_GROUP,
                          .confidence = groups->confidence[group],
                          .position = box_point(agents->box, position_shift(groups->position[group], sum))});
  }
  return list;
}

uint64_t sharing_spanning(const Sharing *sharing) {
  const Groups *groups = &sharing->groups;
  const Agents *agents = &sharing->world->agents;
  uint64_t spanning = 0;
  Row rows[LARGEST_GROUP];
  for (Row group = 0; group < groups->table.owned; group++)
    spanning += groups_members(groups, agents, group, agents->table.owned, rows) < groups->size[group];
  return spanning;
}

Evidence sharing_evidence(const Sharing *sharing) {
  if (!is_adaptive(sharing)) return (Evidence){0};
  Evidence evidence = sharing_cost_evidence(&sharing->cost, sharing->world->model);
  evidence.drift_unit = "";
  evidence.leaving = "split off";
  return evidence;
}
