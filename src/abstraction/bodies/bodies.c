// The table of rigid bodies, with its migration and its ghosts.
#include "abstraction/bodies/bodies.h"

#include "abstraction/bodies/member_positions.h"

#include <assert.h>
#include <string.h>

static const Layout body_layout[] = {LAYOUT("turn", COLUMN_F64, Body, turn),
                                     LAYOUT("velocity", COLUMN_F64, Body, velocity),
                                     LAYOUT("angular_momentum", COLUMN_F64, Body, angular_momentum),
                                     LAYOUT("nudge", COLUMN_F64, Body, nudge),
                                     LAYOUT("weight", COLUMN_F64, Body, weight),
                                     LAYOUT("drag", COLUMN_F64, Body, drag),
                                     LAYOUT("inertia_root", COLUMN_F64, Body, inertia_root),
                                     LAYOUT("size", COLUMN_U64, Body, size),
                                     LAYOUT("trial_ends", COLUMN_U32, Body, status.trial_ends),
                                     LAYOUT("pinned", COLUMN_U32, Body, status.pinned),
                                     LAYOUT("wraps", COLUMN_U32, Body, status.wraps),
                                     LAYOUT("suspect", COLUMN_U32, Body, status.suspect),
                                     {0}};

static const Layout history_layout[] = {LAYOUT("test_at", COLUMN_U32, BodyHistory, test_at),
                                        LAYOUT("least_radius", COLUMN_F32, BodyHistory, least_radius),
                                        LAYOUT("drift", COLUMN_F32, BodyHistory, drift),
                                        LAYOUT("creep", COLUMN_F32, BodyHistory, creep),
                                        LAYOUT("depth", COLUMN_F32, BodyHistory, depth),
                                        LAYOUT("pace", COLUMN_F32, BodyHistory, pace),
                                        LAYOUT("has_pace", COLUMN_U32, BodyHistory, has_pace),
                                        LAYOUT("kept_force", COLUMN_F32, BodyHistory, force),
                                        LAYOUT("kept_torque", COLUMN_F32, BodyHistory, torque),
                                        LAYOUT("summed_at", COLUMN_U32, BodyHistory, summed_at),
                                        LAYOUT("coasted", COLUMN_F32, BodyHistory, coasted),
                                        LAYOUT("regime", COLUMN_U32, BodyHistory, regime),
                                        LAYOUT("restraint", COLUMN_U32, BodyHistory, restraint),
                                        {0}};

void bodies_init(Bodies *bodies, World *world) {
  *bodies = (Bodies){.world = world, .reshaped = true};
  table_init(&bodies->table, "bodies");
  TABLE_ADD(&bodies->table, "centre", COLUMN_U32, COLUMN_SHARED, bodies->centre);
  table_lay_out(&bodies->table, POSITION_LAYOUT);
  TABLE_ADD(&bodies->table, "body", COLUMN_U64, COLUMN_SHARED, bodies->body);
  table_lay_out(&bodies->table, body_layout);
  world->member_updater = (MemberUpdater){bodies, member_positions_on_request};
  if (!world->agents.is_adaptive) return;
  TABLE_ADD(&bodies->table, "habit", COLUMN_U32, COLUMN_SHARED, bodies->history);
  table_lay_out(&bodies->table, history_layout);
}

void bodies_free(Bodies *bodies) {
  table_free(&bodies->table);
  halo_free(&bodies->halo);
  map_free(&bodies->row_of);
  void *lists[] = {bodies->members.items,        bodies->out.items,           bodies->exposed.items,
                   bodies->carried.items,        bodies->first_carried.items, bodies->carrier_of.items,
                   bodies->poses.items,          bodies->drift_anchors.items, bodies->body_forces.items,
                   bodies->member_reports.items, bodies->behind.items,        bodies->excesses.items};
  for (size_t i = 0; i < LENGTH(lists); i++) free(lists[i]);
}

Row bodies_row_of(const Bodies *bodies, Row member) {
  Row row = map_find(&bodies->row_of, bodies->world->agents.body[member]);
  assert(row != MAP_ABSENT);
  return row;
}

// Members of one body tend to follow each other.
static inline BodyMember member_after(const Bodies *bodies, BodyMember last, Row row) {
  const uint64_t *ids = bodies->world->agents.body;
  return (BodyMember){row, last.row != ROW_NONE && ids[last.row] == ids[row] ? last.body
                                                                             : bodies_row_of(bodies, row)};
}

void bodies_list_members_of(Bodies *bodies, const bool *marks) {
  const uint64_t *ids = bodies->world->agents.body;
  member_positions_on_request(bodies, ROW_NONE);
  bodies->members.count = 0;
  for (Row row = 0, end, owned = bodies->world->agents.table.owned; bodies->any && row < owned; row = end) {
    for (end = row + 1; end < owned && ids[end] == ids[row];) end++;
    Row body = ids[row] ? bodies_row_of(bodies, row) : ROW_NONE;
    if (body == ROW_NONE || (marks && !marks[body])) continue;
    LIST_RESERVE(bodies->members, bodies->members.count + (end - row));
    for (; row < end; row++) bodies->members.items[bodies->members.count++] = (BodyMember){row, body};
  }
}

void bodies_list_members(Bodies *bodies) {
  bodies_list_members_of(bodies, NULL);
}

static void list_carried_and_out(Bodies *bodies) {
  const Agents *agents = &bodies->world->agents;
  Row owned = agents->table.owned, first = bodies->world->pair_list.sleeping.count;
  LIST_RESIZE(bodies->carrier_of, owned);
  LIST_RESIZE(bodies->first_carried, (size_t)bodies->table.count + 2);
  // One place late at first, for the second pass to advance.
  Row *start = memset(bodies->first_carried.items, 0, bodies->first_carried.count * sizeof(Row));
  Row *carrier_of = bodies->carrier_of.items;
  BodyMember member = {ROW_NONE, 0};
  for (Row row = first; row < owned; row++) {
    if (!agents->body[row] || agents_are_at_rest(agents, row)) continue;
    member = member_after(bodies, member, row);
    if (agents->held[row] == HELD_MOVING)
      start[(carrier_of[row] = member.body) + 2]++;
    else
      LIST_PUSH(bodies->out, member);
  }
  for (size_t i = 2; i < bodies->first_carried.count; i++) start[i] += start[i - 1];
  LIST_RESIZE(bodies->carried, start[bodies->first_carried.count - 1]);
  for (Row row = first; bodies->carried.count > 0 && row < owned; row++)
    if (agents->held[row] == HELD_MOVING) bodies->carried.items[start[carrier_of[row] + 1]++] = row;
}

static void list_exposed(Bodies *bodies) {
  const World *world = bodies->world;
  if (bodies->carried.count == 0) return;
  const PackedPairs near = world->pair_list.near;
  bool *exposed = NEW(bool, world->agents.table.count);
  for (size_t page = 0; page < near.pages.count; page++)
    for (size_t i = 0; i < near.pages.items[page].count; i++) {
      RowPair pair = packed_pair(&near, page, i);
      exposed[pair.first] = exposed[pair.second] = true;
    }
  for (size_t i = 0; i < world->halo.rows.count; i++) exposed[world->halo.rows.items[i]] = true;
  LIST_RESERVE(bodies->exposed, bodies->carried.count + 1);
  size_t count = 0;
  for (size_t i = 0; i < bodies->carried.count; i++) {
    Row row = bodies->carried.items[i];
    bodies->exposed.items[count] = row;
    count += exposed[row];
  }
  bodies->exposed.count = count;
  free(exposed);
}

#define CLEAR_FOR_BODIES(bodies, list)                                                                       \
  (LIST_RESIZE((bodies)->list, (bodies)->table.count),                                                       \
   memset((bodies)->list.items, 0, (bodies)->table.count * sizeof *(bodies)->list.items))

void bodies_anchor(Bodies *bodies, Row body, float drift) {
  Quaternion turn = bodies->body[body].turn;
  DriftAnchor *drift_anchor = &bodies->drift_anchors.items[body];
  *drift_anchor =
      (DriftAnchor){bodies->centre[body], {(float)turn.w, (float)turn.v.x, (float)turn.v.y, (float)turn.v.z}};
  drift_anchor->centre.radius = drift;
}

static void prepare_to_move(Bodies *bodies) {
  CLEAR_FOR_BODIES(bodies, body_forces);
  CLEAR_FOR_BODIES(bodies, member_reports);
  CLEAR_FOR_BODIES(bodies, excesses);
  CLEAR_FOR_BODIES(bodies, behind);
  LIST_RESIZE(bodies->poses, bodies->table.count);
  LIST_RESIZE(bodies->drift_anchors, bodies->table.count);
  for (Row row = 0; row < bodies->table.count; row++) {
    Matrix axes = turn_axes(bodies->body[row].turn);
    bodies->poses.items[row] = (Pose){{triple(axes.row[0]), triple(axes.row[1]), triple(axes.row[2])}};
    bodies_anchor(bodies, row, 0);
  }
}

static void summarise(Bodies *bodies) {
  enum { ANY, MOVES, RESTS, NEGATED_VERDICT };
  double seen[] = {[ANY] = bodies->table.owned > 0, [MOVES] = 0, [NEGATED_VERDICT] = -(double)UINT32_MAX};
  for (const Body *body = bodies->body; body < bodies->body + bodies->table.owned; body++) {
    seen[MOVES] += body_moves(body);
    seen[RESTS] +=
        bodies->history && !body_moves(body) && bodies->history[body - bodies->body].test_at != NEVER_TESTED;
    if (body->status.trial_ends)
      seen[NEGATED_VERDICT] = greater_of(seen[NEGATED_VERDICT], -(double)body->status.trial_ends);
  }
  comm_max(bodies->world->comm, seen, LENGTH(seen));
  bodies->any = bodies->world->has_bodies = seen[ANY] > 0;
  bodies->any_rests = seen[RESTS] > 0;
  bodies->any_moves = seen[MOVES] > 0;
  bodies->next_verdict = (uint32_t)-seen[NEGATED_VERDICT];
}

// Puts the bodies in the order of their members, so that a pass over either goes straight through both.
static void follow_members(Bodies *bodies) {
  const Agents *agents = &bodies->world->agents;
  Table *table = &bodies->table;
  Row *order = NEW(Row, (size_t)table->owned + 1), listed = 0;
  bool *is_listed = NEW(bool, table->owned);
  map_index(&bodies->row_of, table->id, table->owned);
  for (Row row = bodies->world->pair_list.sleeping.count; row < agents->table.owned; row++) {
    if (!agents->body[row] || (row > 0 && agents->body[row] == agents->body[row - 1])) continue;
    Row body = map_find(&bodies->row_of, agents->body[row]);
    if (body == MAP_ABSENT || is_listed[body]) continue;
    is_listed[order[listed++] = body] = true;
  }
  for (Row body = 0; body < table->owned; body++)
    if (!is_listed[body]) order[listed++] = body;
  table_reorder(table, order);
  bodies->sorts = bodies->world->sorts;
  free(is_listed);
  free(order);
}

// Members may lie `margin` outside their rank's blocks.
static void redistribute(Bodies *bodies, double margin) {
  World *world = bodies->world;
  Table *table = &bodies->table;
  SendList leaving =
      decomposition_emigrants(&world->decomposition, world->comm->rank, bodies->centre, NULL, table->owned);
  migrate_rows(table, &leaving, world->comm);
  if (bodies->any_moves && bodies->sorts != world->sorts) follow_members(bodies);
  SendList copies =
      decomposition_overlaps(&world->decomposition, world->comm->rank, bodies->centre, table->owned, margin);
  halo_build(&bodies->halo, table, &copies, world->comm);
  map_index(&bodies->row_of, table->id, table->count);
}

// Members change ranks only in a rebuild, so until the next one a body's ghosts are where they are needed.
void bodies_exchange(Bodies *bodies) {
  const World *world = bodies->world;
  if (bodies->rebuilds == world->rebuilds) return;
  if (bodies->reshaped) summarise(bodies);
  if (bodies->reshaped || bodies->any_moves || (bodies->any && bodies->rebalances != world->rebalances))
    redistribute(bodies, 0);
  bodies->reshaped = false;
  bodies->rebuilds = world->rebuilds;
  bodies->rebalances = world->rebalances;

  bodies->out.count = bodies->carried.count = bodies->exposed.count = 0;
  if (!bodies->any) return;
  list_carried_and_out(bodies);
  list_exposed(bodies);
  prepare_to_move(bodies);
}

void bodies_update_in_place(Bodies *bodies) {
  world_regroup(bodies->world);
  summarise(bodies);
  redistribute(bodies, bodies->world->skin);
}

void bodies_combine(Bodies *bodies, void *values, size_t size, void (*merge)(void *into, const void *other)) {
  Halo *halo = &bodies->halo;
  const char *heard = halo_reverse(halo, values, size, bodies->world->comm);
  for (size_t i = 0; i < halo->rows.count; i++)
    merge((char *)values + halo->rows.items[i] * size, heard + i * size);
  halo_forward(halo, values, size, bodies->world->comm);
}

static void merge_flags(void *into, const void *other) {
  *(bool *)into |= *(const bool *)other;
}

void bodies_combine_flags(Bodies *bodies, bool *flags) {
  bodies_combine(bodies, flags, sizeof *flags, merge_flags);
}

static void add_counts(void *into, const void *other) {
  *(uint32_t *)into += *(const uint32_t *)other;
}

void bodies_combine_counts(Bodies *bodies, uint32_t *counts) {
  bodies_combine(bodies, counts, sizeof *counts, add_counts);
}

Span bodies_expected_offset(const Bodies *bodies, BodyMember member) {
  Matrix orientation = quaternion_matrix(bodies->body[member.body].turn);
  const float *arm = bodies->world->agents.arm[member.row].at;
  return box_span(bodies->world->box, matrix_apply(&orientation, vec(arm[0], arm[1], arm[2])));
}

Span bodies_actual_offset(const Bodies *bodies, BodyMember member) {
  Span expected = bodies_expected_offset(bodies, member);
  return span_add(expected, position_span(position_shift(bodies->centre[member.body], expected),
                                          bodies->world->agents.position[member.row]));
}
