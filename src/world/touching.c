// Chains each agent's contacts, and notes which searches they could answer, since most answer none.
#include "world/touching.h"

#include <string.h>

Touching touching_create(const World *world) {
  const Model *model = world->model;
  Touching touching = {.world = world, .bit_of = NEW(uint32_t, model->searches.count)};
  for (size_t i = 0, used = 0; i < model->searches.count; i++)
    if (model->searches.items[i].touching && model->searches.items[i].uses > 0)
      touching.bit_of[i] = 1U << used++ % MARKED_SEARCHES;
  return touching;
}

void touching_free(Touching *touching) {
  void *lists[] = {touching->bit_of,
                   touching->marks.items,
                   touching->first_link.items,
                   touching->next_link.items,
                   touching->members.items,
                   touching->siblings.items,
                   touching->sibling_ends.items};
  for (size_t i = 0; i < LENGTH(lists); i++) free(lists[i]);
}

static void mark_contacts(Touching *touching) {
  const World *world = touching->world;
  const Row *firsts = world->contacts.first.items, *seconds = world->contacts.second.items;
  LIST_RESERVE(touching->marks, (size_t)world->agents.table.count + MAX_LANES);
  uint32_t *restrict marks = touching->marks.items;
  KERNEL_CALL(touching_mark, &world->agents, touching->bit_of, marks);
  for (size_t i = 0, count = world->contacts.first.count; i < count; i++) {
    uint32_t of_first = marks[firsts[i]], of_second = marks[seconds[i]];
    marks[firsts[i]] = of_first | of_second << MARKED_SEARCHES;
    marks[seconds[i]] = of_second | of_first << MARKED_SEARCHES;
  }
}

static void link_contacts(Touching *touching) {
  const World *world = touching->world;
  if (touching->made_at == world->exchanges) return;
  const Row *firsts = world->contacts.first.items, *seconds = world->contacts.second.items;
  size_t count = world->contacts.first.count, rows = world->agents.table.count;
  if (model_picks_who_touches(world->model)) mark_contacts(touching);
  LIST_RESERVE(touching->first_link, rows + 1);
  LIST_RESIZE(touching->next_link, 2 * count + 1);
  Link *restrict first = memset(touching->first_link.items, 0, rows * sizeof *first);
  Link *restrict next = touching->next_link.items;
  for (Link i = 0; i < count; i++) {
    Row a = firsts[i], b = seconds[i];
    next[2 * i + 1] = first[a];
    first[a] = 2 * i + 1;
    next[2 * i + 2] = first[b];
    first[b] = 2 * i + 2;
  }
  touching->made_at = world->exchanges;
}

size_t touching_sift(Touching *touching, int search, const Row *rows, size_t count, uint32_t *chosen) {
  link_contacts(touching);
  const uint32_t *marks = touching->marks.items, bit = touching->bit_of[search] << MARKED_SEARCHES;
  size_t kept = 0;
  for (uint32_t i = 0; i < count; i++) {
    chosen[kept] = i;
    kept += marks ? (marks[rows[i]] & bit) != 0
                  : (touching->first_link.items[rows[i]] != 0) |
                        agents_attached(&touching->world->agents, rows[i]);
  }
  return kept;
}

// Returns where each member's siblings begin, and so where the last one's end.
static const size_t *find_siblings(Touching *touching, const Row *rows, size_t count) {
  RowList *members = &touching->members;
  LIST_RESERVE(*members, count + MAX_LANES);
  size_t held = 0;
  for (size_t i = 0; i < count; i++) {
    members->items[held] = rows[i];
    held += agents_attached(&touching->world->agents, rows[i]);
  }
  memset(members->items + held, 0, MAX_LANES * sizeof(Row));
  LIST_RESIZE(touching->sibling_ends, held + 1);
  touching->sibling_ends.items[0] = touching->siblings.count = 0;
  world_siblings(touching->world, members->items, held, &touching->siblings,
                 touching->sibling_ends.items + 1);
  return touching->sibling_ends.items;
}

// `siblings` is their range, or NULL for a free agent.
static void add_touching(const Touching *touching, int search, Row row, const size_t *siblings,
                         RowList *found) {
  const World *world = touching->world;
  const Row *const partners[] = {world->contacts.first.items, world->contacts.second.items};
  size_t kept = found->count;
  for (Link link = touching->first_link.items[row]; link; link = touching->next_link.items[link])
    LIST_PUSH(*found, partners[link % 2][(link - 1) / 2]);
  for (size_t i = siblings ? siblings[0] : 0; siblings && i < siblings[1]; i++)
    LIST_PUSH(*found, touching->siblings.items[i]);
  TypeSet types = world->model->searches.items[search].types;
  if (!touching->marks.items) return;
  for (size_t i = kept; i < found->count; i++) {
    Row other = found->items[kept] = found->items[i];
    kept += types_hold(types, world->agents.type[other]) &
            ((touching->marks.items[other] & touching->bit_of[search]) != 0);
  }
  found->count = kept;
}

void touching_find(Touching *touching, int search, const Row *rows, size_t count, RowList *found,
                   size_t *ends) {
  link_contacts(touching);
  const World *world = touching->world;
  const size_t *siblings = world->active.held > 0 ? find_siblings(touching, rows, count) : NULL;
  for (size_t i = 0; i < count; i++) {
    add_touching(touching, search, rows[i], agents_attached(&world->agents, rows[i]) ? siblings++ : NULL,
                 found);
    ends[i] = found->count;
  }
}
