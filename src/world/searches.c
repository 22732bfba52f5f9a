// Finds the neighbours that rules ask for, by contact or within a radius.
#include "world/searches.h"

#include <string.h>

// Seekers are few if each has this many agents to itself.
enum { FEW_SEEKERS = 16 };
// Lists are worth keeping if at least one row in this many asks.
enum { ROWS_PER_LIST = 4 };
// A search's budget for one step. The spare is for a few agents that see all, or all pairs of some thousands.
enum { MAX_NEIGHBOURS_EACH = 10000, SPARE_NEIGHBOURS = 1 << 30 };

Neighbours neighbours_create(const World *world) {
  return (Neighbours){.world = world,
                      .grids = NEW(SearchGrid, world->model->searches.count),
                      .touching = touching_create(world)};
}

void neighbours_free(Neighbours *neighbours) {
  for (size_t i = 0; i < neighbours->world->model->searches.count; i++) {
    grid_free(&neighbours->grids[i].grid);
    near_lists_free(&neighbours->grids[i].lists);
  }
  free(neighbours->grids);
  free(neighbours->rows.items);
  free(neighbours->seekers.items);
  free(neighbours->sieve.marks.items);
  touching_free(&neighbours->touching);
}

// Drops most of the rows that are out of every seeker's reach, for much less than a grid of them would cost.
static void keep_near_seekers(Neighbours *neighbours, double radius) {
  const Position *positions = neighbours->world->agents.position;
  sieve_fill(&neighbours->sieve, neighbours->world->box, positions, &neighbours->seekers, radius);
  const Sieve sieve = neighbours->sieve;
  Row *rows = neighbours->rows.items;
  size_t kept = 0;
  for (size_t i = 0, count = neighbours->rows.count; i < count; i++) {
    Row row = rows[kept] = rows[i];
    kept += sieve_passes(&sieve, &positions[row]);
  }
  neighbours->rows.count = kept;
}

static void list_limited_seekers(Neighbours *neighbours, TypeSet types) {
  const Agents *agents = &neighbours->world->agents;
  const ActiveSet *active = &neighbours->world->active;
  LIST_RESERVE(neighbours->seekers, (size_t)agents->table.owned + 1);
  Row *seekers = neighbours->seekers.items, *next = seekers;
  for (size_t i = 0; i < active->stretches.count; i++)
    for (Row row = active->stretches.items[i].first, end = active->stretches.items[i].end; row < end; row++) {
      *next = row;
      next += types_hold(types, agents->type[row]) & !agents->held[row];
    }
  for (size_t i = 0; i < neighbours->members->count; i++) {
    Row row = *next = neighbours->members->items[i];
    next += types_hold(types, agents->type[row]);
  }
  neighbours->seekers.count = (size_t)(next - seekers);
}

static void limit_to_seekers(Neighbours *neighbours, const Search *search, SearchGrid *made) {
  const Agents *agents = &neighbours->world->agents;
  if (neighbours->members)
    list_limited_seekers(neighbours, made->seekers);
  else
    KERNEL_CALL(rows_of_types, agents->type, agents->table.owned, made->seekers, &neighbours->seekers);
  if (neighbours->seekers.count >= neighbours->rows.count) return;
  made->is_limited = neighbours->members != NULL;
  KERNEL_CALL(rows_keep_around, agents, &neighbours->seekers, search->radius, &neighbours->rows);
  if (neighbours->seekers.count * FEW_SEEKERS < neighbours->rows.count)
    keep_near_seekers(neighbours, search->radius);
}

static NearRows near_rows(const World *world, const Search *search) {
  const Agents *agents = &world->agents;
  return (NearRows){world->box, agents->position, agents->type, agents->table.count, search->radius};
}

static void make_grid(Neighbours *neighbours, const Search *search, SearchGrid *made) {
  const World *world = neighbours->world;
  const Agents *agents = &world->agents;
  KERNEL_CALL(rows_sought, agents, search, &neighbours->rows);
  made->is_limited = false;
  if (!made->lists.are_kept) limit_to_seekers(neighbours, search, made);
  NearRows all = near_rows(world, search);
  Spheres input = {
      .positions = agents->position, .rows = neighbours->rows.items, .count = (Row)neighbours->rows.count};
  grid_build(&made->grid, world->box, input, near_lists_reach(&made->lists, &all));
}

static void update_grid(Neighbours *neighbours, const Search *search, SearchGrid *made) {
  const World *world = neighbours->world;
  world_update_members(world, ROW_NONE);
  made->made_at = world->exchanges;
  bool serves = made->lists.are_kept;
  if (made->reviewed_at != world->exchanges && search->flag == NO_INDEX) {
    NearRows all = near_rows(world, search);
    bool are_wanted =
        made->asked * ROWS_PER_LIST >= all.count && all.count + made->answers < MAX_KEPT_CANDIDATES;
    serves = near_lists_review(&made->lists, &all, are_wanted);
  }
  made->reviewed_at = world->exchanges;
  if (!serves) make_grid(neighbours, search, made);
}

static void find_near(Neighbours *neighbours, const Search *search, SearchGrid *made, const Row *rows,
                      size_t count, RowList *found, size_t *ends) {
  NearRows all = near_rows(neighbours->world, search);
  if (made->lists.are_kept) {
    if (near_lists_find(&made->lists, &made->grid, &all, rows, count, found, ends)) return;
    make_grid(neighbours, search, made);
  }
  KERNEL_CALL(grid_near_each, &made->grid, all.positions, rows, count, (float)search->radius, found, ends);
}

static bool is_within_budget(SearchGrid *made, uint64_t exchanges, size_t asked, size_t answers) {
  if (made->counted_at != exchanges) made->asked = made->answers = 0;
  made->counted_at = exchanges;
  made->asked += asked;
  made->answers += answers;
  return made->answers <= MAX_NEIGHBOURS_EACH * made->asked + SPARE_NEIGHBOURS;
}

void neighbours_find_in_box(Neighbours *neighbours, int search, const Row *rows, size_t count, RowList *found,
                            size_t *ends) {
  const World *world = neighbours->world;
  const Search *about = &world->model->searches.items[search];
  if (about->touching) {
    touching_find(&neighbours->touching, search, rows, count, found, ends);
    return;
  }
  SearchGrid *made = &neighbours->grids[search];
  TypeSet known = made->seekers, seekers = known;
  for (size_t i = 0; i < count; i++) seekers |= UINT64_C(1) << world->agents.type[rows[i]];
  made->seekers = seekers;
  if (made->made_at != world->exchanges || seekers != known) update_grid(neighbours, about, made);
  size_t before = found->count;
  if (!neighbours->flooded) {
    find_near(neighbours, about, made, rows, count, found, ends);
    if (found->count <= MAX_FOUND_AT_ONCE &&
        is_within_budget(made, world->exchanges, count, found->count - before))
      return;
    neighbours->flooded = about;
  }
  LIST_RESIZE(*found, before);
  for (size_t i = 0; i < count; i++) ends[i] = before;
}

size_t neighbours_sift(Neighbours *neighbours, int search, const Row *rows, size_t count, uint32_t *chosen) {
  const Model *model = neighbours->world->model;
  if (model->searches.items[search].touching && !model_is_discrete(model))
    return touching_sift(&neighbours->touching, search, rows, count, chosen);
  for (uint32_t i = 0; i < count; i++) chosen[i] = i;
  return count;
}

bool neighbours_check(const Neighbours *neighbours, Error *error) {
  return !neighbours->flooded ||
         error_at(error, (Origin){neighbours->world->model->path, 0},
                  "at step %u, agents find over %d others each within %g; shorten that distance, spread them "
                  "out, or use a measure for a total over all agents",
                  neighbours->world->step, MAX_NEIGHBOURS_EACH, neighbours->flooded->radius);
}

void neighbours_note_changes(Neighbours *neighbours) {
  const Model *model = neighbours->world->model;
  for (size_t i = 0; i < model->searches.count; i++) {
    const Search *search = &model->searches.items[i];
    if (search->flag != NO_INDEX)
      *(search->touching ? &neighbours->touching.made_at : &neighbours->grids[i].made_at) = 0;
  }
}

void neighbours_limit(Neighbours *neighbours, const RowList *members) {
  neighbours->members = members;
  for (size_t i = 0; i < neighbours->world->model->searches.count; i++)
    if (neighbours->grids[i].is_limited) neighbours->grids[i].made_at = 0;
}
