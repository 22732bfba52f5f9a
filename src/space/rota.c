#include "space/rota.h"

#include <string.h>

void rota_free(Rota *rota) {
  free(rota->stretches.items);
  free(rota->awake.items);
}

static void add_stretch(Rota *rota, Row first, Row end) {
  if (rota->stretches.count > 0 && rota->stretches.items[rota->stretches.count - 1].end == first)
    rota->stretches.items[rota->stretches.count - 1].end = end;
  else
    LIST_PUSH(rota->stretches, (Stretch){first, end});
}

void rota_draw_up(Rota *rota, const Agents *agents, Row first, float largest_radius) {
  Row owned = agents->table.owned;
  rota->stretches.count = rota->awake.count = 0;
  rota->held = first;
  rota->largest_held_radius = largest_radius;
  if (!agents->held) add_stretch(rota, 0, owned);
  for (Row end; agents->held && first < owned; first = end) {
    end = owned - first > MOST_LANES ? first + MOST_LANES : owned;
    Row held = 0;
    for (Row row = first; row < end; row++) held += agents->held[row] != HELD_NOT;
    rota->held += held;
    if (held < end - first)
      add_stretch(rota, first, end);
    else
      rota->largest_held_radius = fmaxf(rota->largest_held_radius, agents_largest_radius(agents, first, end));
  }
}

static inline void touch(const Rota *rota, Agents *agents, Row row, Row other) {
  bool ignores =
      (agents->held[row] == HELD_PINNED) & types_hold(rota->ignored[agents->type[row]], agents->type[other]);
  uint32_t latest = ignores ? WAKES_NEVER : WAKES_NOW;
  agents->wakes[row] = agents->wakes[row] < latest ? agents->wakes[row] : latest;
}

void rota_wake(Rota *rota, Agents *agents, const Pairs *contacts, uint32_t step) {
  if (rota->held == 0) return;
  for (size_t i = 0; i < contacts->first.count; i++) {
    touch(rota, agents, contacts->first.items[i], contacts->second.items[i]);
    touch(rota, agents, contacts->second.items[i], contacts->first.items[i]);
  }
  KERNEL_CALL(rota_list_awake, agents, step, &rota->awake);
}
