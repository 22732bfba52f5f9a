// Finds the components of linked agents and bodies, and gives each new meta-agent an id.
#include "abstraction/bodies/merging.h"

static void label(Merger *merger, Row row) {
  merger->components.best[row].label = merger->bodies->world->agents.table.id[row];
}

// Agents that do not take part need no label, unless another rank knows of them.
static void begin(Merger *merger) {
  const Bodies *bodies = merger->bodies;
  const World *world = bodies->world;
  Row first_body = world->agents.table.count;
  merger->components = components_create(first_body + bodies->table.count);
  merger->ids = NEW(uint64_t, merger->components.count);
  for (size_t i = 0; i < merger->agents.count; i++) label(merger, merger->agents.items[i].row);
  for (size_t i = 0; i < world->halo.rows.count; i++) label(merger, world->halo.rows.items[i]);
  for (Row row = world->agents.table.owned; row < first_body; row++) label(merger, row);
  for (Row row = 0; row < bodies->table.count; row++)
    merger->components.best[first_body + row] =
        (Membership){.label = BODY_LABEL | bodies->table.id[row], .wraps = bodies->body[row].status.wraps};
}

static void resolve(Merger *merger, const Pairs *links) {
  World *world = merger->bodies->world;
  const Agents *agents = &world->agents;
  for (size_t i = 0; i < links->first.count; i++) {
    Row a = links->first.items[i], b = links->second.items[i];
    components_link(&merger->components, a, b, position_span(agents->position[a], agents->position[b]));
  }
  NodeRange ranges[] = {{&world->halo, 0}, {&merger->bodies->halo, agents->table.count}};
  components_resolve(&merger->components, ranges, LENGTH(ranges), world->comm);
}

// By row. Release it with free().
static bool *find_ends(World *world, const Pairs *links) {
  bool *is_end = NEW(bool, world->agents.table.count);
  for (size_t i = 0; i < links->first.count; i++)
    is_end[links->first.items[i]] = is_end[links->second.items[i]] = true;
  const bool *heard = halo_reverse(&world->halo, is_end, sizeof *is_end, world->comm);
  for (size_t i = 0; i < world->halo.rows.count; i++) is_end[world->halo.rows.items[i]] |= heard[i];
  return is_end;
}

Merger merger_of_bodies(Bodies *bodies, const Pairs *links) {
  const Agents *agents = &bodies->world->agents;
  Merger merger = {.bodies = bodies};
  bool *is_end = find_ends(bodies->world, links), *is_linked = NEW(bool, bodies->table.count);
  for (Row row = 0; row < agents->table.owned; row++) {
    if (is_end[row] && agents->body[row]) is_linked[bodies_row_of(bodies, row)] = true;
    if (is_end[row] && !agents->body[row]) LIST_PUSH(merger.agents, (BodyMember){row, ROW_NONE});
  }
  bodies_combine_flags(bodies, is_linked);
  bodies_list_members_of(bodies, is_linked);
  for (size_t i = 0; i < bodies->members.count; i++) LIST_PUSH(merger.agents, bodies->members.items[i]);
  begin(&merger);
  for (size_t i = 0; i < bodies->members.count; i++) {
    BodyMember member = bodies->members.items[i];
    components_link(&merger.components, agents->table.count + member.body, member.row,
                    bodies_actual_offset(bodies, member));
  }
  resolve(&merger, links);
  free(is_linked);
  free(is_end);
  return merger;
}

Merger merger_of_members(Bodies *bodies, const Pairs *links) {
  Merger merger = {.bodies = bodies};
  for (size_t i = 0; i < bodies->members.count; i++) LIST_PUSH(merger.agents, bodies->members.items[i]);
  begin(&merger);
  resolve(&merger, links);
  return merger;
}

void merger_free(Merger *merger) {
  components_free(&merger->components);
  free(merger->agents.items);
  free(merger->ids);
}

// A founder asks for the id in the cell where it is.
void merger_found(Merger *merger, Hierarchy *hierarchy, Founders *founders, Error *error) {
  World *world = hierarchy->world;
  IdRequest *id_requests = NEW(IdRequest, founders->count);
  for (uint32_t i = 0; i < founders->count; i++) {
    Row row = founders->items[i].row;
    id_requests[i] =
        (IdRequest){.seniority = world->agents.table.id[row],
                    .cell = decomposition_cell(&world->decomposition, world->agents.position[row]),
                    .index = i};
  }
  ids_issue(&world->ids, ID_META_AGENT, id_requests, founders->count, error);
  for (size_t i = 0; i < founders->count; i++) {
    Founder founder = founders->items[id_requests[i].index];
    hierarchy_add(hierarchy, id_requests[i].id, founder.confidence);
    merger->ids[merger_root(merger, founder.row)] = id_requests[i].id;
  }
  components_sum(&merger->components, merger->ids, world->comm);
  free(id_requests);
  free(founders->items);
}

bool *merger_adopt(Merger *merger, Hierarchy *hierarchy) {
  const Bodies *bodies = merger->bodies;
  SparseExchange adoptions = SPARSE_EXCHANGE_OF(Adoption);
  bool *replaced = NEW(bool, bodies->table.count);
  for (Row row = 0; row < bodies->table.owned; row++) {
    Adoption adoption = {bodies->table.id[row], merger->ids[merger_root_of_body(merger, row)]};
    replaced[row] = adoption.parent != 0;
    if (replaced[row] && adoption.parent != adoption.id)
      sparse_send(&adoptions, sparse_home_rank(bodies->world->comm, adoption.id), &adoption);
  }
  hierarchy_adopt(hierarchy, &adoptions);
  return replaced;
}

Joiners merger_enrol(Merger *merger) {
  const Bodies *bodies = merger->bodies;
  Agents *agents = &bodies->world->agents;
  Joiners joiners = {0};
  LIST_RESERVE(joiners, merger->agents.count);
  for (size_t i = 0; i < merger->agents.count; i++) {
    BodyMember member = merger->agents.items[i];
    Row row = member.row;
    uint64_t id = merger->ids[merger_root(merger, row)];
    if (!id) continue;
    Membership membership = components_membership(&merger->components, row);
    Position leader = position_shift(agents->position[row], span_sub((Span){0}, membership.offset));
    Joiner joiner = {.member = member,
                     .reference = leader,
                     .offset =
                         membership.wraps ? position_span(leader, agents->position[row]) : membership.offset,
                     .test_at = NEVER_TESTED};
    if (member.body != ROW_NONE) joiner.status = bodies->body[member.body].status;
    joiner.status.wraps = membership.wraps;
    LIST_PUSH(joiners, joiner);
    if (!agents->parent[row]) agents->parent[row] = id;
    agents->body[row] = id;
  }
  return joiners;
}
