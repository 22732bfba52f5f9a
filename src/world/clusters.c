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
  Pairs all_ties = {0};
  bool has_siblings = !bodies && world->active.held > 0;
  if (has_siblings) ties_among(world, NULL, &all_ties);
  const Pairs *ties = has_siblings ? &all_ties : springs_find_ties(world);
  for (size_t i = 0; i < ties->first.count; i++) {
    Row a = ties->first.items[i], b = ties->second.items[i];
    if (types_hold(question.types, agents->type[a]) && types_hold(question.types, agents->type[b]))
      components_link(&components, a, b, (Span){0});
  }
  pairs_free(&all_ties);
  for (size_t i = 0; bodies && i < bodies->members->count; i++) {
    BodyMember member = bodies->members->items[i];
    if (types_hold(question.types, agents->type[member.row]))
      components_link(&components, first_body + member.body, member.row, (Span){0});
  }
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
    for (Row row = 0; row < owned; row++) sizes[components_root(&components, row)]++;
    components_sum(&components, sizes, world->comm);
  }
  double *answers = NEW(double, owned);
  for (Row row = 0; row < owned; row++) {
    Row root = components_root(&components, row);
    answers[row] = sizes ? (double)sizes[root] : components.best[root].label == TOUCHES_REGION;
  }
  free(sizes);
  components_free(&components);
  return answers;
}
