// Builds the set of rows that a step visits.
#include "world/active_set.h"

#include <assert.h>
#include <string.h>

void active_set_free(ActiveSet *active) {
  free(active->stretches.items);
  free(active->engaged.items);
}

static void add_stretch(ActiveSet *active, Row first, Row end) {
  if (active->stretches.count > 0 && active->stretches.items[active->stretches.count - 1].end == first)
    active->stretches.items[active->stretches.count - 1].end = end;
  else
    LIST_PUSH(active->stretches, (RowRange){first, end});
}

void active_set_build(ActiveSet *active, const Agents *agents, Row first, float largest_radius) {
  assert(first <= agents->table.owned);
  Row owned = agents->table.owned;
  active->stretches.count = active->engaged.count = 0;
  active->held = active->at_rest = first;
  active->largest_held_radius = largest_radius;
  if (!agents->held) add_stretch(active, 0, owned);
  for (Row end; agents->held && first < owned; first = end) {
    end = owned - first > MAX_LANES ? first + MAX_LANES : owned;
    Row held = 0;
    for (Row row = first; row < end; row++) {
      held += agents->held[row] != HELD_NOT;
      active->at_rest += agents_are_at_rest(agents, row);
    }
    active->held += held;
    if (held < end - first)
      add_stretch(active, first, end);
    else
      active->largest_held_radius =
          fmaxf(active->largest_held_radius, agents_largest_radius(agents, first, end));
  }
}

void active_set_start_at(ActiveSet *active, Row first) {
  if (first > 0) active->stretches.items[0].first = first;
}

void active_set_engage(ActiveSet *active, Agents *agents, const Pairs *contacts) {
  const Row *const ends[] = {contacts->first.items, contacts->second.items};
  const uint8_t *held = agents->held;
  uint8_t *engagement = agents->engagement;
  for (int end = 0; end < 2; end++)
    for (size_t i = 0, count = contacts->first.count; i < count; i++)
      engagement[ends[end][i]] |= (uint8_t)((held[ends[end][i]] != HELD_NOT) * (ENGAGED | ENGAGED_TIED));
  KERNEL_CALL(active_set_list_engaged, agents, &active->engaged);
}
