// Finds bodies that are no longer connected, and splits them.
#include "abstraction/bodies/splitting.h"

#include "abstraction/bodies/merging.h"
#include "abstraction/bodies/regrouping.h"
#include "world/ties.h"

static Pairs find_inner_ties(const Bodies *bodies, const bool *examined) {
  const World *world = bodies->world;
  const Agents *agents = &world->agents;
  RowList rows = {0};
  for (size_t i = 0; i < bodies->members.count; i++) LIST_PUSH(rows, bodies->members.items[i].row);
  for (Row row = agents->table.owned; row < agents->table.count; row++) {
    Row body = agents->body[row] ? map_find(&bodies->row_of, agents->body[row]) : MAP_ABSENT;
    if (body != MAP_ABSENT && examined[body]) LIST_PUSH(rows, row);
  }
  Pairs ties = {0};
  ties_among(world, &rows, &ties);
  free(rows.items);
  size_t kept = 0;
  for (size_t i = 0; i < ties.first.count; i++) {
    Row a = ties.first.items[kept] = ties.first.items[i], b = ties.second.items[kept] = ties.second.items[i];
    kept += agents->body[a] == agents->body[b];
  }
  ties.first.count = ties.second.count = kept;
  return ties;
}

// Narrows `examined` to the bodies that have several pieces, and the merger to their members.
static bool keep_split(Merger *merger, bool *examined) {
  Bodies *bodies = merger->bodies;
  uint32_t *pieces = NEW(uint32_t, bodies->table.count);
  BodyMembers *members = &merger->agents;
  for (size_t i = 0; i < members->count; i++)
    pieces[members->items[i].body] += merger_is_led_by(merger, members->items[i].row);
  bodies_combine_counts(bodies, pieces);
  for (Row body = 0; body < bodies->table.count; body++) examined[body] = pieces[body] > 1;
  free(pieces);
  size_t kept = 0;
  for (size_t i = 0; i < members->count; i++)
    if (examined[members->items[i].body]) members->items[kept++] = members->items[i];
  members->count = kept;
  return comm_any(bodies->world->comm, kept > 0);
}

// A tree that is tallied with no members is dropped.
static void drop_trees(Merger *merger, Hierarchy *hierarchy) {
  World *world = hierarchy->world;
  Tallies tallies = tallies_open();
  for (size_t i = 0; i < merger->agents.count; i++) {
    tallies_for(&tallies, world, merger->agents.items[i].row);
    world->agents.parent[merger->agents.items[i].row] = 0;
  }
  Reassignments reassignments = hierarchy_review(hierarchy, &tallies);
  reassignments_free(&reassignments);
}

static void found_pieces(Merger *merger, Hierarchy *hierarchy, Error *error) {
  const BodyMembers *members = &merger->agents;
  uint64_t *sizes = NEW(uint64_t, merger->components.count);
  for (size_t i = 0; i < members->count; i++) sizes[merger_root(merger, members->items[i].row)]++;
  components_sum(&merger->components, sizes, hierarchy->world->comm);
  Founders founders = {0};
  for (size_t i = 0; i < members->count; i++) {
    BodyMember member = members->items[i];
    if (sizes[merger_root(merger, member.row)] == 1)
      regrouping_release(hierarchy->world, member.row);
    else if (merger_is_led_by(merger, member.row))
      LIST_PUSH(founders, (Founder){member.row, UNBIASED_CONFIDENCE});
  }
  free(sizes);
  merger_found(merger, hierarchy, &founders, error);
  hierarchy_send_home(hierarchy);
}

Splits splitting_carry_out(Bodies *bodies, Hierarchy *hierarchy, uint32_t suspicions, Error *error) {
  bool *examined = NEW(bool, bodies->table.count);
  uint64_t members = 0;
  for (Row row = 0; row < bodies->table.count; row++) {
    examined[row] = bodies->body[row].status.suspect & suspicions;
    if (examined[row]) bodies->body[row].status.suspect = 0;
    if (examined[row] && row < bodies->table.owned) members += bodies->body[row].size;
  }
  Splits splits = {.examined = comm_total(bodies->world->comm, members)};
  if (splits.examined > 0) {
    bodies_list_members_of(bodies, examined);
    Pairs ties = find_inner_ties(bodies, examined);
    Merger merger = merger_of_members(bodies, &ties);
    pairs_free(&ties);
    if ((splits.any_split = keep_split(&merger, examined))) {
      drop_trees(&merger, hierarchy);
      found_pieces(&merger, hierarchy, error);
      Joiners joiners = merger_enrol(&merger);
      fitting_replace(bodies, examined, &joiners);
    }
    merger_free(&merger);
  }
  free(examined);
  return splits;
}
