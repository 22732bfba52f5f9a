#include "abstraction/bodies/hierarchy.h"

#include "abstraction/bodies/settings.h"

void hierarchy_init(Hierarchy *hierarchy, World *world) {
  *hierarchy = (Hierarchy){.world = world};
  Table *table = &hierarchy->table;
  table_init(table, "meta_agents");
  TABLE_ADD(table, "parent", COLUMN_U64, 0, hierarchy->parent);
  TABLE_ADD(table, "top", COLUMN_U64, 0, hierarchy->top);
  TABLE_ADD(table, "confidence", COLUMN_F64, 0, hierarchy->confidence);
  TABLE_ADD(table, "formed", COLUMN_U32, 0, hierarchy->formed);
}

void hierarchy_free(Hierarchy *hierarchy) {
  table_free(&hierarchy->table);
}

void hierarchy_add(Hierarchy *hierarchy, uint64_t id, double confidence) {
  Row row = table_append(&hierarchy->table, 1);
  hierarchy->table.id[row] = hierarchy->top[row] = id;
  hierarchy->confidence[row] = confidence;
  hierarchy->formed[row] = hierarchy->world->step;
}

// Rows without a top are dropped.
void hierarchy_send_home(Hierarchy *hierarchy) {
  Comm *comm = hierarchy->world->comm;
  Shipment leaving = {0};
  for (Row row = 0; row < hierarchy->table.owned; row++) {
    int home = hierarchy->top[row] ? mail_home(comm, hierarchy->top[row]) : RANK_NOWHERE;
    if (home != comm->rank) shipment_add(&leaving, row, home);
  }
  migrate_rows(&hierarchy->table, &leaving, comm);
}

void hierarchy_adopt(Hierarchy *hierarchy, Mail *adoptions) {
  mail_deliver(adoptions, hierarchy->world->comm);
  const Adoption *adoption = (const Adoption *)adoptions->bytes.items;
  Map index_of = {0};
  for (uint32_t i = 0; i < mail_count(adoptions); i++) map_add(&index_of, adoption[i].id, i);
  for (Row row = 0; row < hierarchy->table.owned; row++) {
    uint32_t index = map_find(&index_of, hierarchy->top[row]);
    if (index == MAP_ABSENT) continue;
    hierarchy->top[row] = adoption[index].parent;
    if (!hierarchy->parent[row]) hierarchy->parent[row] = adoption[index].parent;
  }
  map_free(&index_of);
  mail_free(adoptions);
  hierarchy_send_home(hierarchy);
}

Tallies tallies_open(void) {
  return (Tallies){.mail = MAIL_OF(Tally)};
}

Tally *tallies_for(Tallies *tallies, const World *world, Row member) {
  uint64_t id = world->agents.parent[member], top = world->agents.body[member];
  // Members of one meta-agent tend to follow each other.
  if (mail_count(&tallies->mail) > 0 && ((Tally *)mail_record(&tallies->mail, tallies->last))->id == id)
    return mail_record(&tallies->mail, tallies->last);
  uint32_t index = tallies->last = map_add(&tallies->index_of, id, (uint32_t)mail_count(&tallies->mail));
  if (index == mail_count(&tallies->mail))
    mail_post(&tallies->mail, mail_home(world->comm, top), &(Tally){.id = id, .top = top});
  return mail_record(&tallies->mail, index);
}

// A meta-agent of a tallied tree.
typedef struct Branch {
  Row row;
  uint32_t formed;
  struct Branch *parent;
  Tally tally;       // of all the individuals under it
  uint64_t children; // that stay, counting a dissolved child's own one
  Ruling ruling;
} Branch;

// The tallied trees, with children before their parents.
typedef struct {
  LIST(Branch) branches;
  Map index_of;
} Forest;

static int oldest_first(const void *first, const void *second) {
  const Branch *a = first, *b = second;
  return (a->formed > b->formed) - (a->formed < b->formed);
}

static void add_tally(Tally *into, const Tally *other) {
  into->staying += other->staying;
  into->tested += other->tested;
  into->passed += other->passed;
  into->reference = other->reference;
  into->offsets = span_add(into->offsets, other->offsets);
}

static Branch *branch_of(const Forest *forest, uint64_t id) {
  return id ? &forest->branches.items[map_find(&forest->index_of, id)] : NULL;
}

static Forest gather(const Hierarchy *hierarchy, Mail *tallies) {
  mail_deliver(tallies, hierarchy->world->comm);
  const Tally *tally = (const Tally *)tallies->bytes.items;
  Forest forest = {0};
  Map tallied = {0};
  for (size_t i = 0; i < mail_count(tallies); i++) map_add(&tallied, tally[i].top, 0);
  LIST_RESERVE(forest.branches, mail_count(tallies));
  for (Row row = 0; row < hierarchy->table.owned; row++)
    if (map_find(&tallied, hierarchy->top[row]) != MAP_ABSENT)
      LIST_PUSH(forest.branches, (Branch){.row = row, .formed = hierarchy->formed[row]});
  map_free(&tallied);
  Branch *branches = forest.branches.items;
  qsort(branches, forest.branches.count, sizeof *branches, oldest_first);
  for (uint32_t i = 0; i < forest.branches.count; i++)
    map_add(&forest.index_of, hierarchy->table.id[branches[i].row], i);
  for (size_t i = 0; i < mail_count(tallies); i++) {
    Branch *branch = &branches[map_find(&forest.index_of, tally[i].id)];
    add_tally(&branch->tally, &tally[i]);
    branch->children += tally[i].staying;
  }
  for (Branch *branch = branches; branch < branches + forest.branches.count; branch++) {
    branch->parent = branch_of(&forest, hierarchy->parent[branch->row]);
    if (!branch->parent) continue;
    add_tally(&branch->parent->tally, &branch->tally);
    branch->parent->children += branch->children > 0;
  }
  return forest;
}

static void release(Forest *forest, Tallies *tallies) {
  free(forest->branches.items);
  map_free(&forest->index_of);
  mail_free(&tallies->mail);
  map_free(&tallies->index_of);
}

// Its parent has been ruled on.
static void rule_on(Hierarchy *hierarchy, Branch *branch) {
  Row row = branch->row;
  uint64_t id = hierarchy->table.id[row];
  const Tally *tally = &branch->tally;
  if (tally->tested > 0)
    hierarchy->confidence[row] =
        (hierarchy->confidence[row] + (double)tally->passed / (double)tally->tested) / 2;
  bool breaks = !branch->parent && tally->tested > 0 &&
                hierarchy->confidence[row] < adhesion_settings(hierarchy->world->model)->min_confidence;
  Ruling above = branch->parent ? branch->parent->ruling : (Ruling){.suspect = breaks};
  bool lasts = branch->children >= 2 && !breaks;
  branch->ruling =
      (Ruling){id, lasts ? id : above.parent, above.top || !lasts ? above.top : id, above.suspect};
  hierarchy->parent[row] = above.parent;
  hierarchy->top[row] = lasts ? branch->ruling.top : 0;
}

Rulings hierarchy_review(Hierarchy *hierarchy, Tallies *tallies) {
  Forest forest = gather(hierarchy, &tallies->mail);
  for (size_t i = forest.branches.count; i-- > 0;) rule_on(hierarchy, &forest.branches.items[i]);
  Rulings rulings = {.mail = MAIL_OF(Ruling)};
  for (size_t i = 0; i < mail_count(&tallies->mail); i++) {
    const Tally *tally = mail_record(&tallies->mail, i);
    mail_post(&rulings.mail, tallies->mail.ranks.items[i], &branch_of(&forest, tally->id)->ruling);
  }
  release(&forest, tallies);
  hierarchy_send_home(hierarchy);
  mail_deliver(&rulings.mail, hierarchy->world->comm);
  for (uint32_t i = 0; i < mail_count(&rulings.mail); i++)
    map_add(&rulings.index_of, ((Ruling *)mail_record(&rulings.mail, i))->id, i);
  return rulings;
}

const Ruling *rulings_for(const Rulings *rulings, uint64_t parent) {
  return mail_record(&rulings->mail, map_find(&rulings->index_of, parent));
}

void rulings_free(Rulings *rulings) {
  mail_free(&rulings->mail);
  map_free(&rulings->index_of);
}

MetaAgents hierarchy_list(const Hierarchy *hierarchy, Tallies *tallies) {
  const Box *box = hierarchy->world->box;
  Forest forest = gather(hierarchy, &tallies->mail);
  MetaAgents listed = {0};
  for (size_t i = 0; i < forest.branches.count; i++) {
    Row row = forest.branches.items[i].row;
    const Tally *tally = &forest.branches.items[i].tally;
    Vec mean = vec_scale(box_span_length(box, tally->offsets), 1 / (double)tally->staying);
    LIST_PUSH(listed, (MetaAgent){hierarchy->table.id[row], hierarchy->parent[row], tally->staying,
                                  META_AGENT_BODY, hierarchy->confidence[row],
                                  box_point(box, place_shift(tally->reference, box_span(box, mean)))});
  }
  release(&forest, tallies);
  return listed;
}
