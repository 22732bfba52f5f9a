// Finds the clusters of agents that touch or are bonded, and their sizes.
#include "world/clusters.h"

#include "geometry/batch.h"
#include "partition/components.h"
#include "world/ties.h"

// The lowest of all labels, so it spreads to the whole cluster.
enum { TOUCHES_REGION = 0 };

// Labels those of a batch of owned rows that are of the types asked about, and touch the region.
static void label_touching(const World *world, ClusterQuestion question, Row first, Row count,
                           Components *components) {
  const Agents *agents = &world->agents;
  double at[3][POINTS_BATCH] = {0}, reaches[POINTS_BATCH] = {0}, distances[POINTS_BATCH];
  for (Row i = 0; i < count; i++) {
    Vec point = box_point(world->box, agents->position[first + i]);
    for (int axis = 0; axis < 3; axis++) at[axis][i] = point.at[axis];
    reaches[i] = greater_of(agents->position[first + i].radius * TOUCHING_MARGIN, DBL_MIN);
  }
  batch_distances(world->model->regions.items[question.region].shape, &(Points){{at[0], at[1], at[2]}, count},
                  reaches, distances);
  for (Row i = 0; i < count; i++)
    if (distances[i] < reaches[i] && types_hold(question.types, agents->type[first + i]))
      components->best[first + i].label = TOUCHES_REGION;
}

static void label_anchored(const World *world, ClusterQuestion question, Components *components) {
  const Agents *agents = &world->agents;
  const Region *region = world->model->regions.items[question.region].shape;
  for (size_t i = 0; i < world->springs.list.count; i++) {
    Spring spring = world->springs.list.items[i];
    if (spring.partner != ROW_NONE || !types_hold(question.types, agents->type[spring.row])) continue;
    double margin =
        agents->position[spring.row].radius * (TOUCHING_MARGIN - 1) + 2 * vec_length(world->box->quantum);
    if (region_distance(region,
                        box_point(world->box, *world->springs.ops->anchor(world, spring.kind, spring.row)),
                        margin, NULL) < margin)
      components->best[spring.row].label = TOUCHES_REGION;
  }
}

// NULL if no observer has any.
static const Composites *list_composites(World *world, Composites *found) {
  FOR_FEATURES (feature, world->model->features, observer)
    if (feature->observer->list_composites && feature->observer->list_composites(world, found)) return found;
  return NULL;
}

static void join_ties(const Agents *agents, TypeSet types, const Pairs *ties, Components *components) {
  for (size_t i = 0; i < ties->first.count; i++) {
    Row a = ties->first.items[i], b = ties->second.items[i];
    if (types_hold(types, agents->type[a]) && types_hold(types, agents->type[b]))
      components_join(components, a, b);
  }
}

// The world's contacts leave out those between members, and its springs leave out those that members have.
static void join_members(const World *world, TypeSet types, bool with_free, Components *components) {
  const Agents *agents = &world->agents;
  RowList members = {0};
  for (Row row = 0; !with_free && row < agents->table.count; row++)
    if (agents->held[row] && types_hold(types, agents->type[row])) LIST_PUSH(members, row);
  Pairs ties = {0};
  ties_among(world, with_free ? NULL : &members, &ties);
  join_ties(agents, types, &ties, components);
  pairs_free(&ties);
  free(members.items);
}

static Components find_clusters(World *world, ClusterQuestion question) {
  const Agents *agents = &world->agents;
  const Composites *bodies = list_composites(world, &(Composites){0});
  Row first_body = agents->table.count;
  Components components = components_create(first_body + (bodies ? bodies->table->count : 0));
  for (Row row = 0; row < first_body; row++) components.best[row].label = agents->table.id[row];
  for (Row row = 0, owned = agents->table.owned; question.region != NO_INDEX && row < owned;
       row += POINTS_BATCH)
    label_touching(world, question, row, owned - row < POINTS_BATCH ? owned - row : POINTS_BATCH,
                   &components);
  for (Row row = 0; bodies && row < bodies->table->count; row++)
    components.best[first_body + row].label = bodies->table->id[row];
  if (question.region != NO_INDEX) label_anchored(world, question, &components);
  bool has_siblings = !bodies && world->active.held > 0,
       has_springs = world->model->physics.springs.count > 0;
  if (!has_siblings || !has_springs) join_ties(agents, question.types, springs_find_ties(world), &components);
  if (has_siblings) join_members(world, question.types, has_springs, &components);
  for (size_t i = 0; bodies && i < bodies->members->count; i++) {
    BodyMember member = bodies->members->items[i];
    if (types_hold(question.types, agents->type[member.row]))
      components_join(&components, first_body + member.body, member.row);
  }
  components_flatten(&components);
  NodeRange ranges[] = {{&world->halo, 0}, {bodies ? bodies->halo : NULL, first_body}};
  components_resolve(&components, ranges, bodies ? 2 : 1, world->comm);
  return components;
}

double *clusters_answer(World *world, ClusterQuestion question) {
  Row owned = world->agents.table.owned;
  Components components = find_clusters(world, question);
  uint64_t *sizes = NULL;
  if (question.region == NO_INDEX) {
    sizes = NEW(uint64_t, components.count);
    for (Row row = 0; row < owned; row++) sizes[components.parent[row]]++;
    components_sum(&components, sizes, world->comm);
  }
  double *answers = NEW(double, owned);
  for (Row row = 0; row < owned; row++) {
    Row root = components.parent[row];
    answers[row] = sizes ? (double)sizes[root] : components.best[root].label == TOUCHES_REGION;
  }
  free(sizes);
  components_free(&components);
  return answers;
}
