#include "world/active_set.h"

#include <string.h>

void rota_free(Rota *rota) {
  free(rota->stretches.items);
  free(rota->engaged.items);
}

static void add_stretch(Rota *rota, Row first, Row end) {
  if (rota->stretches.count > 0 && rota->stretches.items[rota->stretches.count - 1].end == first)
    rota->stretches.items[rota->stretches.count - 1].end = end;
  else
    LIST_PUSH(rota->stretches, (Stretch){first, end});
}

void rota_draw_up(Rota *rota, const Agents *agents, Row first, float largest_radius) {
  Row owned = agents->table.owned;
  rota->stretches.count = rota->engaged.count = 0;
  rota->held = rota->at_rest = first;
  rota->largest_held_radius = largest_radius;
  if (!agents->held) add_stretch(rota, 0, owned);
  for (Row end; agents->held && first < owned; first = end) {
    end = owned - first > MOST_LANES ? first + MOST_LANES : owned;
    Row held = 0;
    for (Row row = first; row < end; row++) {
      held += agents->held[row] != HELD_NOT;
      rota->at_rest += agents_are_at_rest(agents, row);
    }
    rota->held += held;
    if (held < end - first)
      add_stretch(rota, first, end);
    else
      rota->largest_held_radius = fmaxf(rota->largest_held_radius, agents_largest_radius(agents, first, end));
  }
}

void rota_engage(Rota *rota, Agents *agents, const Pairs *contacts) {
  const Row *const ends[] = {contacts->first.items, contacts->second.items};
  const uint8_t *held = agents->held;
  uint8_t *engagement = agents->engagement;
  for (int end = 0; end < 2; end++)
    for (size_t i = 0, count = contacts->first.count; i < count; i++)
      engagement[ends[end][i]] |= held[ends[end][i]] ? ENGAGED | ENGAGED_TIED : 0;
  KERNEL_CALL(rota_list_engaged, agents, &rota->engaged);
}
