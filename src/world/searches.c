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
  return (Neighbours){.world = world, .grids = NEW(SearchGrid, world->model->searches.count)};
}

void neighbours_free(Neighbours *neighbours) {
  for (size_t i = 0; i < neighbours->world->model->searches.count; i++) {
    grid_free(&neighbours->grids[i].grid);
    near_lists_free(&neighbours->grids[i].lists);
  }
  free(neighbours->grids);
  free(neighbours->rows.items);
  free(neighbours->seekers.items);
  free(neighbours->siblings.items);
  free(neighbours->sibling_ends.items);
  free(neighbours->sieve.marks.items);
  free(neighbours->first_link.items);
  free(neighbours->next_link.items);
}

static void link_contacts(Neighbours *neighbours) {
  const World *world = neighbours->world;
  const Row *firsts = world->contacts.first.items, *seconds = world->contacts.second.items;
  size_t count = world->contacts.first.count, rows = world->agents.table.count;
  LIST_RESIZE(neighbours->first_link, rows);
  LIST_RESIZE(neighbours->next_link, 2 * count + 1);
  Link *first = memset(neighbours->first_link.items, 0, rows * sizeof *first),
       *next = neighbours->next_link.items;
  for (Link i = 0; i < count; i++) {
    next[2 * i + 1] = first[firsts[i]];
    first[firsts[i]] = 2 * i + 1;
    next[2 * i + 2] = first[seconds[i]];
    first[seconds[i]] = 2 * i + 2;
  }
  neighbours->links_made_at = world->exchanges;
}

static const Link *first_links(Neighbours *neighbours) {
  if (neighbours->links_made_at != neighbours->world->exchanges) link_contacts(neighbours);
  return neighbours->first_link.items;
}

// Returns where each member's siblings begin, and so where the last one's end.
static const size_t *find_siblings(Neighbours *neighbours, const Row *rows, size_t count) {
  RowList *members = &neighbours->rows;
  LIST_RESERVE(*members, count + MAX_LANES);
  size_t held = 0;
  for (size_t i = 0; i < count; i++) {
    members->items[held] = rows[i];
    held += agents_attached(&neighbours->world->agents, rows[i]);
  }
  memset(members->items + held, 0, MAX_LANES * sizeof(Row));
  LIST_RESIZE(neighbours->sibling_ends, held + 1);
  neighbours->sibling_ends.items[0] = neighbours->siblings.count = 0;
  world_siblings(neighbours->world, members->items, held, &neighbours->siblings,
                 neighbours->sibling_ends.items + 1);
  return neighbours->sibling_ends.items;
}

// `siblings` is their range, or NULL for a free agent.
static void add_touching(const Neighbours *neighbours, TypeSet types, Row row, const size_t *siblings,
                         RowList *found) {
  const World *world = neighbours->world;
  const Row *const partners[] = {world->contacts.first.items, world->contacts.second.items};
  size_t kept = found->count;
  for (Link link = neighbours->first_link.items[row]; link; link = neighbours->next_link.items[link])
    LIST_PUSH(*found, partners[link % 2][(link - 1) / 2]);
  for (size_t i = siblings ? siblings[0] : 0; siblings && i < siblings[1]; i++)
    LIST_PUSH(*found, neighbours->siblings.items[i]);
  for (size_t i = kept; i < found->count; i++) {
    Row other = found->items[kept] = found->items[i];
    kept += types_hold(types, world->agents.type[other]);
  }
  found->count = kept;
}

static void find_touching(Neighbours *neighbours, TypeSet types, const Row *rows, size_t count,
                          RowList *found, size_t *ends) {
  const Link *first = first_links(neighbours);
  const Agents *agents = &neighbours->world->agents;
  // Which agents touch any cannot be foreseen, so they are picked out without a branch.
  LIST_RESERVE(neighbours->seekers, count);
  Row *touched = neighbours->seekers.items, *last = touched;
  for (Row i = 0; i < count; i++) {
    *last = i;
    last += (first[rows[i]] != 0) | agents_attached(agents, rows[i]);
    ends[i] = 0;
  }
  size_t end = found->count;
  const size_t *siblings = neighbours->world->active.held > 0 ? find_siblings(neighbours, rows, count) : NULL;
  for (; touched < last; touched++) {
    Row row = rows[*touched];
    add_touching(neighbours, types, row, agents_attached(agents, row) ? siblings++ : NULL, found);
    ends[*touched] = found->count;
  }
  for (size_t i = 0; i < count; i++) ends[i] = end = ends[i] > end ? ends[i] : end;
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

static void keep_flagged(RowList *rows, const uint8_t *flags, bool value) {
  Row *items = rows->items;
  size_t kept = 0;
  for (size_t i = 0, count = rows->count; i < count; i++) {
    Row row = items[kept] = items[i];
    kept += flags[row] == value;
  }
  rows->count = kept;
}

static void limit_to_seekers(Neighbours *neighbours, const Search *search, SearchGrid *made) {
  const Agents *agents = &neighbours->world->agents;
  if (neighbours->members)
    list_limited_seekers(neighbours, made->seekers);
  else
    KERNEL_CALL(rows_of_types, agents->type, agents->table.owned, made->seekers, &neighbours->seekers);
  if (neighbours->seekers.count * FEW_SEEKERS >= neighbours->rows.count) return;
  keep_near_seekers(neighbours, search->radius);
  made->is_limited = neighbours->members != NULL;
}

static NearRows near_rows(const World *world, const Search *search) {
  const Agents *agents = &world->agents;
  return (NearRows){world->box, agents->position, agents->type, agents->table.count, search->radius};
}

static void make_grid(Neighbours *neighbours, const Search *search, SearchGrid *made) {
  const World *world = neighbours->world;
  const Agents *agents = &world->agents;
  KERNEL_CALL(rows_of_types, agents->type, agents->table.count, search->types, &neighbours->rows);
  if (search->flag != NO_INDEX)
    keep_flagged(&neighbours->rows, agents->variable[search->flag], search->flag_value);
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
    find_touching(neighbours, about->types, rows, count, found, ends);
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

bool neighbours_check(const Neighbours *neighbours, Error *error) {
  return !neighbours->flooded ||
         error_at(error, (Origin){neighbours->world->model->path, 0},
                  "at step %u, agents find over %d others each within %g; shorten that distance, spread them "
                  "out, or use a measure for a total over all agents",
                  neighbours->world->step, MAX_NEIGHBOURS_EACH, neighbours->flooded->radius);
}

void neighbours_note_change(Neighbours *neighbours, int field) {
  const Model *model = neighbours->world->model;
  for (size_t i = 0; i < model->searches.count; i++)
    if (model->searches.items[i].flag == field) neighbours->grids[i].made_at = 0;
}

void neighbours_limit(Neighbours *neighbours, const RowList *members) {
  neighbours->members = members;
  for (size_t i = 0; i < neighbours->world->model->searches.count; i++)
    if (neighbours->grids[i].is_limited) neighbours->grids[i].made_at = 0;
}
