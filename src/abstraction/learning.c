#include "abstraction/learning.h"

#include "abstraction/fitting.h"
#include "partition/components.h"

// Above every agent's id, so that the label of a component is that of an agent.
#define BODY_LABEL (UINT64_C(1) << 62)

static Pairs find_strong_links(Adhesion *adhesion, const Bodies *bodies) {
  World *world = bodies->world;
  bool *waiting = NEW(bool, world->agents.table.count);
  for (size_t i = 0; i < bodies->members.count; i++) {
    Member member = bodies->members.items[i];
    waiting[member.row] = bodies->body[member.body].standing.trial_ends != 0;
  }
  halo_forward(&world->halo, waiting, sizeof *waiting, world->comm);
  Pairs strong = {0};
  adhesion_take_strong(adhesion, waiting, &strong);
  free(waiting);
  return strong;
}

static void merge_marks(void *into, const void *other) {
  *(bool *)into |= *(const bool *)other;
}

// By body: whether a strong link has an end among its members.
static bool *find_linked_bodies(Bodies *bodies, const Pairs *strong) {
  World *world = bodies->world;
  bool *linked = NEW(bool, world->agents.table.count), *reached = NEW(bool, bodies->table.count);
  for (size_t i = 0; i < strong->first.count; i++)
    linked[strong->first.items[i]] = linked[strong->second.items[i]] = true;
  const bool *heard = halo_reverse(&world->halo, linked, sizeof *linked, world->comm);
  for (size_t i = 0; i < world->halo.rows.count; i++) linked[world->halo.rows.items[i]] |= heard[i];
  for (size_t i = 0; i < bodies->members.count; i++)
    if (linked[bodies->members.items[i].row]) reached[bodies->members.items[i].body] = true;
  bodies_combine(bodies, reached, sizeof *reached, merge_marks);
  free(linked);
  return reached;
}

// The nodes are the agents, and then the bodies.
static Components find_components(Bodies *bodies, const Pairs *strong) {
  World *world = bodies->world;
  const Agents *agents = &world->agents;
  Row first_body = agents->table.count;
  Components components = components_create(first_body + bodies->table.count);
  for (Row row = 0; row < first_body; row++) components.best[row].label = agents->table.id[row];
  for (Row row = 0; row < bodies->table.count; row++)
    components.best[first_body + row] =
        (Membership){.label = BODY_LABEL | bodies->table.id[row], .wraps = bodies->body[row].standing.wraps};
  bool *linked = find_linked_bodies(bodies, strong);
  for (size_t i = 0; i < bodies->members.count; i++) {
    Member member = bodies->members.items[i];
    if (linked[member.body])
      components_link(&components, first_body + member.body, member.row,
                      bodies_actual_offset(bodies, member));
  }
  free(linked);
  for (size_t i = 0; i < strong->first.count; i++) {
    Row a = strong->first.items[i], b = strong->second.items[i];
    components_link(&components, a, b, place_span(agents->place[a], agents->place[b]));
  }
  components_resolve(&components, (NodeRange[]){{&world->halo, 0}, {&bodies->halo, first_body}}, 2,
                     world->comm);
  return components;
}

// Returns, by root, the id of the meta-agent that each component becomes, or 0. The agent with the lowest id
// asks for it, in the cell where it is.
static uint64_t *name_components(Components *components, const Pairs *strong, Hierarchy *hierarchy,
                                 Error *error) {
  World *world = hierarchy->world;
  const Agents *agents = &world->agents;
  uint64_t *links = NEW(uint64_t, components->count), *ids = NEW(uint64_t, components->count);
  for (size_t i = 0; i < strong->first.count; i++)
    links[components_root(components, strong->first.items[i])]++;
  components_sum(components, links, world->comm);
  LIST(Applicant) leaders = {0};
  for (Row row = 0; row < agents->table.owned; row++) {
    Row root = components_root(components, row);
    if (links[root] > 0 && components->best[root].label == agents->table.id[row])
      LIST_PUSH(leaders, (Applicant){.seniority = agents->table.id[row],
                                     .cell = territory_cell(&world->territory, agents->place[row]),
                                     .index = root});
  }
  ids_issue(&world->ids, ID_META_AGENT, leaders.items, leaders.count, error);
  for (size_t i = 0; i < leaders.count; i++)
    hierarchy_add(hierarchy, ids[leaders.items[i].index] = leaders.items[i].id);
  components_sum(components, ids, world->comm);
  free(leaders.items);
  free(links);
  return ids;
}

static Joiners enrol(const Bodies *bodies, Components *components, const uint64_t *ids) {
  Agents *agents = &bodies->world->agents;
  static const Body no_body;
  Joiners joiners = {0};
  const Member *next = bodies->members.items;
  for (Row row = 0; row < agents->table.owned; row++) {
    uint32_t restraint = agents->body[row] ? bodies_restraint(bodies, next->body) : 0;
    const Body *old = agents->body[row] ? &bodies->body[next++->body] : &no_body;
    uint64_t id = ids[components_root(components, row)];
    if (!id) continue;
    Membership membership = components_membership(components, row);
    Place leader = place_shift(agents->place[row], span_sub((Span){0}, membership.offset));
    Standing standing = old->standing;
    standing.wraps = membership.wraps;
    LIST_PUSH(joiners, (Joiner){row, standing, leader,
                                membership.wraps ? place_span(leader, agents->place[row]) : membership.offset,
                                old->nudge, 0, restraint});
    if (!agents->parent[row]) agents->parent[row] = id;
    agents->body[row] = id;
  }
  return joiners;
}

static void subsume(Bodies *bodies, Hierarchy *hierarchy, Components *components, const uint64_t *ids) {
  const World *world = bodies->world;
  Mail adoptions = MAIL_OF(Adoption);
  bool *replaced = NEW(bool, bodies->table.count);
  for (Row row = 0; row < bodies->table.owned; row++) {
    Adoption adoption = {bodies->table.id[row],
                         ids[components_root(components, world->agents.table.count + row)]};
    replaced[row] = adoption.parent != 0;
    if (replaced[row]) mail_post(&adoptions, mail_home(world->comm, adoption.id), &adoption);
  }
  hierarchy_adopt(hierarchy, &adoptions);
  Joiners joiners = enrol(bodies, components, ids);
  fitting_replace(bodies, replaced, &joiners);
  free(replaced);
}

bool learning_abstract(Adhesion *adhesion, Bodies *bodies, Hierarchy *hierarchy, Error *error) {
  bodies_list_members(bodies);
  Pairs strong = find_strong_links(adhesion, bodies);
  bool learnt = comm_any(bodies->world->comm, strong.first.count > 0);
  if (learnt) {
    Components components = find_components(bodies, &strong);
    uint64_t *ids = name_components(&components, &strong, hierarchy, error);
    subsume(bodies, hierarchy, &components, ids);
    free(ids);
    components_free(&components);
  }
  pairs_free(&strong);
  return learnt;
}
