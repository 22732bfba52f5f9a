// Tracks which rules each member of a body must run again.
#include "rules/pending.h"

#include <string.h>

// Looking for the neighbours of a changed agent costs about as much as running the rules of this many.
enum { MEMBERS_PER_SEARCH = 4, BATCH = 256 };

Pending pending_create(World *world) {
  const Model *model = world->model;
  Pending pending = {.world = world};
  for (size_t type = 0; type < model->types.count; type++) {
    const TypeTriggers *triggers = &model->types.items[type].triggers;
    pending.heeds_contacts |= triggers->by_any_contact != 0;
    pending.heeds_proximity |= triggers->by_proximity != 0;
    pending.near |= triggers->near;
  }
  for (size_t i = 0; i < model->searches.count; i++)
    if (!model->searches.items[i].touching)
      pending.reach = fmax(pending.reach, model->searches.items[i].radius);
  return pending;
}

void pending_free(Pending *pending) {
  void *lists[] = {pending->reminders.items, pending->changed.items, pending->sources.items,
                   pending->siblings.items, pending->sieve.marks.items};
  for (size_t i = 0; i < LENGTH(lists); i++) free(lists[i]);
}

void pending_add_to_all(World *world, const uint32_t rules[MAX_TYPES]) {
  Agents *agents = &world->agents;
  for (Row row = 0, owned = agents->table.owned; row < owned; row++)
    agents->pending[row] |= agents->held[row] ? rules[agents->type[row]] : 0;
}

static void add_neighbourly_to_all(World *world, bool contacts, bool proximity) {
  uint32_t rules[MAX_TYPES] = {0};
  for (size_t type = 0; type < world->model->types.count; type++) {
    const TypeTriggers *triggers = &world->model->types.items[type].triggers;
    rules[type] = (contacts ? triggers->by_any_contact : 0) | (proximity ? triggers->by_proximity : 0);
  }
  pending_add_to_all(world, rules);
}

static void remind(Pending *pending, Row row, uint32_t rules) {
  pending->world->agents.pending[row] |= rules;
  LIST_PUSH(pending->reminders, (Reminder){row, rules});
}

// Which contacts matter cannot be foreseen, so a batch of them is looked at without a branch.
static void heed_contacts(Pending *pending) {
  enum { AT_ONCE = 64 };
  const World *world = pending->world;
  const Row *const ends[] = {world->contacts.first.items, world->contacts.second.items};
  const uint8_t *held = world->agents.held, *type = world->agents.type;
  const Type *types = world->model->types.items;
  for (size_t first = 0, count = world->contacts.first.count; first < count; first += AT_ONCE)
    for (size_t end = 0; end < 2; end++) {
      const Row *rows = ends[end] + first, *others = ends[!end] + first;
      uint64_t members = 0, heeding = 0;
      uint32_t rules[AT_ONCE];
      for (size_t i = 0; i < AT_ONCE && first + i < count; i++)
        members |= (uint64_t)(held[rows[i]] != HELD_NOT) << i;
      for (; members; members &= members - 1) {
        int i = __builtin_ctzll(members);
        rules[i] = types[type[rows[i]]].triggers.by_contact[type[others[i]]];
        heeding |= (uint64_t)((rules[i] != 0) & (rows[i] < world->agents.table.owned)) << i;
      }
      for (; heeding; heeding &= heeding - 1)
        remind(pending, rows[__builtin_ctzll(heeding)], rules[__builtin_ctzll(heeding)]);
    }
}

// Lists them, ghosts too, and forgets their changes.
static void take_changed(Pending *pending) {
  World *world = pending->world;
  uint8_t *flags = world->agents.changed, *end = flags + world->agents.table.count;
  halo_forward(&world->halo, flags, sizeof *flags, world->comm);
  pending->changed.count = 0;
  for (uint8_t *at = flags; (at = memchr(at, true, (size_t)(end - at))); *at++ = false) {
    LIST_PUSH(pending->changed, (Row)(at - flags));
    world->searches_for_members += at - flags < world->agents.table.owned;
  }
}

static void tell_siblings(Pending *pending) {
  World *world = pending->world;
  Agents *agents = &world->agents;
  const RowList *changed = &pending->changed;
  if (changed->count * MEMBERS_PER_SEARCH > world->active.held) {
    add_neighbourly_to_all(world, true, false);
    return;
  }
  for (size_t first = 0; first < changed->count; first += BATCH) {
    Row rows[BATCH + MAX_LANES] = {0};
    size_t count = 0, ends[1 + BATCH] = {0};
    for (size_t i = first; i < changed->count && i < first + BATCH; i++) {
      Row row = rows[count] = changed->items[i];
      count += agents->held[row] != HELD_NOT;
      if (agents->held[row] == HELD_MOVING)
        world_update_members(world, row < agents->table.owned ? row : ROW_NONE);
    }
    pending->siblings.count = 0;
    world_siblings(world, rows, count, &pending->siblings, ends + 1);
    for (size_t i = 0; i < count; i++)
      for (size_t k = ends[i]; k < ends[i + 1]; k++)
        agents_note_contact(agents, pending->siblings.items[k], rows[i]);
  }
}

// The members of moving bodies run such rules in every step anyway.
static void tell_those_near(Pending *pending, bool of_movers) {
  World *world = pending->world;
  const Agents *agents = &world->agents;
  RowList *sources = &pending->sources;
  sources->count = 0;
  for (size_t i = 0; i < pending->changed.count; i++) LIST_PUSH(*sources, pending->changed.items[i]);
  for (Row row = world->pair_list.sleeping.count; of_movers && row < agents->table.count; row++)
    if (!agents_are_at_rest(agents, row) && types_hold(pending->near, agents->type[row]))
      LIST_PUSH(*sources, row);
  if (sources->count == 0) return;
  world_update_members(world, ROW_NONE);
  bool is_sifted = sources->count * MEMBERS_PER_SEARCH <= world->active.held;
  if (is_sifted) sieve_fill(&pending->sieve, world->box, agents->position, sources, pending->reach);
  for (Row row = 0, owned = agents->table.owned; row < owned; row++)
    if (agents_are_at_rest(agents, row) &&
        (!is_sifted || sieve_passes(&pending->sieve, &agents->position[row])))
      remind(pending, row, agents_triggers(agents, row)->by_proximity);
}

static void heed_changes(Pending *pending, bool of_movers) {
  if (!pending->heeds_contacts && !pending->heeds_proximity) return;
  take_changed(pending);
  if (pending->world->active.held == 0) return;
  if (pending->heeds_contacts && pending->changed.count > 0) tell_siblings(pending);
  if (pending->heeds_proximity && pending->world->active.at_rest > 0) tell_those_near(pending, of_movers);
}

// On the adaptive schedule, those who touched a departed member have been told already.
void pending_begin_step(Pending *pending) {
  World *world = pending->world;
  bool of_contacts = pending->heeds_contacts && !world->agents.is_adaptive;
  if (pending->departures != world->departures && (of_contacts || pending->heeds_proximity))
    add_neighbourly_to_all(world, of_contacts, true);
  pending->departures = world->departures;
  if (pending->heeds_contacts && world->active.held > 0) heed_contacts(pending);
  heed_changes(pending, true);
}

void pending_heed_changes(Pending *pending) {
  heed_changes(pending, false);
}

void pending_end_step(Pending *pending) {
  for (size_t i = 0; i < pending->reminders.count; i++)
    pending->world->agents.pending[pending->reminders.items[i].row] |= pending->reminders.items[i].rules;
  pending->reminders.count = 0;
}
