#include "abstraction/bodies.h"

#include <assert.h>

static const Layout body_layout[] = {LAYOUT("turn", COLUMN_F64, Body, turn),
                                     LAYOUT("velocity", COLUMN_F64, Body, velocity),
                                     LAYOUT("angular_momentum", COLUMN_F64, Body, angular_momentum),
                                     LAYOUT("nudge", COLUMN_F64, Body, nudge),
                                     LAYOUT("weight", COLUMN_F64, Body, weight),
                                     LAYOUT("drag", COLUMN_F64, Body, drag),
                                     LAYOUT("inertia_root", COLUMN_F64, Body, inertia_root),
                                     LAYOUT("size", COLUMN_U64, Body, size),
                                     LAYOUT("trial_ends", COLUMN_U32, Body, standing.trial_ends),
                                     LAYOUT("pinned", COLUMN_U32, Body, standing.pinned),
                                     LAYOUT("wraps", COLUMN_U32, Body, standing.wraps),
                                     LAYOUT("suspect", COLUMN_U32, Body, standing.suspect),
                                     {0}};

void bodies_init(Bodies *bodies, World *world) {
  *bodies = (Bodies){.world = world, .reshaped = true};
  table_init(&bodies->table, "bodies");
  TABLE_ADD(&bodies->table, "centre", COLUMN_U32, COLUMN_SHARED, bodies->centre);
  table_lay_out(&bodies->table, PLACE_LAYOUT);
  TABLE_ADD(&bodies->table, "body", COLUMN_U64, COLUMN_SHARED, bodies->body);
  table_lay_out(&bodies->table, body_layout);
}

void bodies_free(Bodies *bodies) {
  table_free(&bodies->table);
  halo_free(&bodies->halo);
  free(bodies->members.items);
}

static void list_members(Bodies *bodies) {
  const Agents *agents = &bodies->world->agents;
  Map row_of = {0};
  map_index(&row_of, bodies->table.id, bodies->table.count);
  for (Row row = 0; row < agents->table.owned; row++) {
    if (!agents->body[row]) continue;
    Member member = {row, map_find(&row_of, agents->body[row])};
    assert(member.body != MAP_ABSENT);
    LIST_PUSH(bodies->members, member);
  }
  map_free(&row_of);
}

static void take_stock(Bodies *bodies) {
  enum { ANY, MOVES, NEGATED_VERDICT };
  double seen[] = {[ANY] = bodies->table.owned > 0, [MOVES] = 0, [NEGATED_VERDICT] = -(double)UINT32_MAX};
  for (const Body *body = bodies->body; body < bodies->body + bodies->table.owned; body++) {
    seen[MOVES] += body_moves(body);
    if (body->standing.trial_ends)
      seen[NEGATED_VERDICT] = greater_of(seen[NEGATED_VERDICT], -(double)body->standing.trial_ends);
  }
  comm_max(bodies->world->comm, seen, LENGTH(seen));
  bodies->any = seen[ANY] > 0;
  bodies->any_moves = seen[MOVES] > 0;
  bodies->next_verdict = (uint32_t)-seen[NEGATED_VERDICT];
}

static void redistribute(Bodies *bodies) {
  World *world = bodies->world;
  Table *table = &bodies->table;
  Shipment leaving =
      territory_emigrants(&world->territory, world->comm->rank, bodies->centre, NULL, table->owned);
  migrate_rows(table, &leaving, world->comm);
  Shipment copies = territory_overlaps(&world->territory, world->comm->rank, bodies->centre, table->owned);
  halo_build(&bodies->halo, table, &copies, world->comm);
}

// Members change ranks only in a rebuild, so until the next one a body's ghosts are where they are needed.
void bodies_settle(Bodies *bodies) {
  const World *world = bodies->world;
  if (bodies->rebuilds == world->rebuilds) return;
  if (bodies->reshaped) take_stock(bodies);
  if (bodies->reshaped || bodies->any_moves || (bodies->any && bodies->rebalances != world->rebalances))
    redistribute(bodies);
  bodies->reshaped = false;
  bodies->rebuilds = world->rebuilds;
  bodies->rebalances = world->rebalances;
  bodies->members.count = 0;
  if (bodies->any) list_members(bodies);
}

void bodies_combine(Bodies *bodies, void *values, size_t size, void (*merge)(void *into, const void *other)) {
  Halo *halo = &bodies->halo;
  const char *heard = halo_reverse(halo, values, size, bodies->world->comm);
  for (size_t i = 0; i < halo->rows.count; i++)
    merge((char *)values + halo->rows.items[i] * size, heard + i * size);
  halo_forward(halo, values, size, bodies->world->comm);
}

Span bodies_expected_offset(const Bodies *bodies, Member member) {
  Matrix orientation = turn_matrix(bodies->body[member.body].turn);
  const float *arm = bodies->world->agents.arm[member.row].at;
  return box_span(bodies->world->box, matrix_apply(&orientation, vec(arm[0], arm[1], arm[2])));
}

Span bodies_actual_offset(const Bodies *bodies, Member member) {
  Span expected = bodies_expected_offset(bodies, member);
  return span_add(expected, place_span(place_shift(bodies->centre[member.body], expected),
                                       bodies->world->agents.place[member.row]));
}
