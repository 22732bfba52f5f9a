#include "abstraction/clusters.h"

#include "partition/components.h"

// The lowest of all labels, so it spreads to the whole cluster.
enum { TOUCHES_REGION = 0 };

static bool touches(const World *world, int region, Row row) {
  Place place = world->agents.place[row];
  double reach = greater_of(place.radius * TOUCHING_MARGIN, DBL_MIN);
  return region_distance(world->model->regions.items[region].shape, box_point(world->box, place), reach,
                         NULL) < reach;
}

static Components find_clusters(World *world, Bodies *bodies, ClusterQuestion question) {
  const Agents *agents = &world->agents;
  if (bodies) bodies_list_members(bodies);
  Row first_body = agents->table.count;
  Components components = components_create(first_body + (bodies ? bodies->table.count : 0));
  for (Row row = 0; row < first_body; row++) {
    bool asked = question.region != NO_INDEX && row < agents->table.owned &&
                 types_hold(question.types, agents->type[row]);
    components.best[row].label =
        asked && touches(world, question.region, row) ? TOUCHES_REGION : agents->table.id[row];
  }
  for (Row row = 0; bodies && row < bodies->table.count; row++)
    components.best[first_body + row].label = bodies->table.id[row];
  for (size_t i = 0; i < world->contacts.first.count; i++) {
    Row a = world->contacts.first.items[i], b = world->contacts.second.items[i];
    if (types_hold(question.types, agents->type[a]) && types_hold(question.types, agents->type[b]))
      components_link(&components, a, b, (Span){0});
  }
  for (size_t i = 0; bodies && i < bodies->members.count; i++) {
    Member member = bodies->members.items[i];
    if (types_hold(question.types, agents->type[member.row]))
      components_link(&components, first_body + member.body, member.row, (Span){0});
  }
  NodeRange ranges[] = {{&world->halo, 0}, {bodies ? &bodies->halo : NULL, first_body}};
  components_resolve(&components, ranges, bodies ? 2 : 1, world->comm);
  return components;
}

double *clusters_answer(World *world, Bodies *bodies, ClusterQuestion question) {
  Row owned = world->agents.table.owned;
  Components components = find_clusters(world, bodies, question);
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
