// Builds the Verlet list of pairs that may touch.
#include "world/pair_list.h"

#include "world/searches.h"

enum { SPARE_PAIRS = 1 << 24 };
// With fewer ghosts than this, it does not pay to pick out the far ones.
enum { OWNED_PER_GHOST = 4 };
// In the broad phase, a stationary sphere would cost as much as testing this many loose ones for being in
// their vicinity. One that is there costs as much as this many stationary ones would.
enum { TESTS_PER_SPHERE = 8, SPHERES_PER_VISITOR = 2 };

void pair_list_free(PairList *list) {
  packed_pairs_free(&list->near);
  pairs_free(&list->unpacked);
  sleeping_set_free(&list->sleeping);
  stationary_free(&list->stationary);
  broad_phase_free(&list->broad_phase);
  free(list->groups.items);
  free(list->solid.items);
  map_free(&list->sleeping_body_of);
}

// Bodies that have no resting members get the numbers after those that have.
static void number_groups(PairList *list, const Agents *agents, Row first, Row end, Map *fresh) {
  LIST_RESIZE(list->groups, end);
  uint32_t taken = (uint32_t)list->sleeping_body_of.count, group = 0;
  uint64_t body = 0;
  for (Row row = first; row < end; row++) {
    if (agents->held[row] && agents_sibling_key(agents, row) != body) {
      group = map_find(&list->sleeping_body_of, body = agents_sibling_key(agents, row));
      if (group == MAP_ABSENT) group = map_add(fresh, body, taken + (uint32_t)fresh->count + 1);
    }
    list->groups.items[row] = agents->held[row] ? group : 0;
  }
}

void pair_list_set_sleeping(PairList *list, const Agents *agents, Row count, double width) {
  Map group_of = {0};
  map_free(&list->sleeping_body_of);
  sleeping_set_free(&list->sleeping);
  if (count == 0) return;
  number_groups(list, agents, 0, count, &group_of);
  list->sleeping_body_of = group_of;
  sleeping_set_fill(&list->sleeping, agents, count, width);
}

static void set_back(PairList *list) {
  stationary_free(&list->stationary);
  list->at_rest = 0;
  list->is_set_back = true;
}

static void update_stationary(PairList *list, const Box *box, Spheres spheres, float ordinary_radius,
                              PairSearch search) {
  Stationary *stationary = &list->stationary;
  if (stationary->end > 0 && stationary_serves(stationary, ordinary_radius, search.skin)) {
    stationary_review(stationary, spheres, list->sleeping.count, search.owned);
  } else if (list->at_rest > 0) {
    spheres.count = list->at_rest < search.owned ? list->at_rest : search.owned;
    if (!stationary_fill(stationary, box, spheres, ordinary_radius, search)) set_back(list);
  }
}

static bool find_pairs(PairList *list, const Box *box, Spheres spheres, PairSearch search) {
  Stationary *stationary = &list->stationary;
  if (stationary->end == 0)
    return broad_phase_find(&list->broad_phase, box, spheres, search, &list->unpacked);
  bool fits = stationary_find_pairs(stationary, &list->broad_phase, spheres, search, &list->unpacked);
  if (stationary->others.count / TESTS_PER_SPHERE + stationary->visitors.count * SPHERES_PER_VISITOR >
      stationary_count(stationary))
    set_back(list);
  return fits;
}

static bool may_have_far_ghosts(const Agents *agents) {
  bool may = false;
  FOR_FEATURES (feature, agents->model->features, add_ghosts) may = true;
  return may && agents->table.count - agents->table.owned > agents->table.owned / OWNED_PER_GHOST;
}

// Features ask for ghosts from anywhere. Those that lie beyond all owned agents can be in no pair.
static void drop_far_ghosts(const Agents *agents, double reach, RowList *rows) {
  RowList owned = {0};
  KERNEL_CALL(rows_of_types, agents->type, agents->table.owned, model_all_types(agents->model), &owned);
  KERNEL_CALL(rows_keep_around, agents, &owned, reach, rows);
  free(owned.items);
}

bool pair_list_make(PairList *list, const Agents *agents, bool any_held, double contact_reach,
                    float ordinary_radius, double skin) {
  const Table *table = &agents->table;
  PackedPairs *near = &list->near;
  Pairs *found = &list->unpacked;
  packed_pairs_begin(near, table->owned);
  if (contact_reach == 0) return true;
  Map fresh = {0};
  if (any_held) number_groups(list, agents, list->sleeping.count, table->count, &fresh);
  map_free(&fresh);
  Spheres spheres = {
      .positions = agents->position, .groups = any_held ? list->groups.items : NULL, .count = table->count};
  double width = (contact_reach + skin) * PAIR_LIST_SLACK;
  bool sifts = list->stationary.end == 0 && list->at_rest == 0 && may_have_far_ghosts(agents);
  if (agents->model->patches || sifts) {
    KERNEL_CALL(rows_of_types, agents->type, table->count, model_all_types(agents->model), &list->solid);
    if (sifts) drop_far_ghosts(agents, width * PAIR_LIST_SLACK, &list->solid);
    spheres.rows = list->solid.items;
    spheres.count = (Row)list->solid.count;
  }

  PairSearch search = {.skin = (float)(width - contact_reach),
                       .owned = table->owned,
                       .most = (size_t)MAX_PAIRS_PER_AGENT * table->count + SPARE_PAIRS,
                       .packed = near};
  if (search.most > MAX_PAIRS_PER_RANK) search.most = MAX_PAIRS_PER_RANK;
  update_stationary(list, agents->box, spheres, ordinary_radius, search);
  bool fits =
      find_pairs(list, agents->box, spheres, search) && near->count + found->first.count <= search.most;
  if (!fits) {
    found->first.count = found->second.count = 0;
    packed_pairs_begin(near, table->owned);
  }
  KERNEL_CALL(packed_pairs_take, near, found);
  packed_pairs_finish(near);
  return fits;
}

void pair_list_anchor(PairList *list, const Agents *agents, Row first, bool may_last) {
  RebuildPositions *anchors = &list->anchors;
  anchors->first = first;
  anchors->end = agents->table.owned;
  size_t padded = (size_t)(anchors->end - anchors->first) + MAX_LANES;
  // The broad phase needs its entries only while a list is made, and the anchors are needed only afterwards.
  RowList *words = &list->broad_phase.entries;
  size_t parts = !may_last ? 0 : agents->model->fields.items[FIELD_RADIUS].changes ? 4 : 3;
  LIST_RESERVE(*words, parts * padded);
  for (size_t part = 0; part < 4; part++)
    anchors->word[part] = part < parts ? words->items + part * padded : NULL;
  if (may_last) KERNEL_CALL(anchors_set, anchors, agents->position);
}
