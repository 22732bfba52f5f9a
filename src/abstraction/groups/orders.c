// Passes the actions that a group has decided on to its members.
#include "abstraction/groups/orders.h"

#include "rules/effects.h"
#include "rules/frame.h"

_Static_assert((int)LARGEST_GROUP <= (int)BLOCK, "a group's members fit in one block");

void orders_begin(Orders *orders, const SharedProcess *process, const Groups *groups) {
  size_t count = groups->table.count * process->orders.count;
  orders->process = process;
  LIST_RESIZE(orders->given, count);
  LIST_RESIZE(orders->values, count);
  memset(orders->given.items, 0, count);
}

void orders_free(Orders *orders) {
  free(orders->given.items);
  free(orders->values.items);
}

void orders_give(Orders *orders, size_t order, Row group, Vec value) {
  size_t at = group * orders->process->orders.count + order;
  orders->given.items[at] = true;
  orders->values.items[at] = value;
}

static void carry_out(Effects *effects, const Action *action, Vec value, const Row *rows, size_t count) {
  _Alignas(CACHE_LINE) double operands[3][BLOCK + MAX_LANES];
  Instruction instruction = {.code = CODE_ACT, .action = action};
  for (int part = 0; part < 3 && action->value[part]; part++) {
    for (size_t i = 0; i < count + MAX_LANES; i++) operands[part][i] = value.at[part];
    instruction.in[part] = operands[part];
  }
  effects_record(effects, &instruction, rows, count);
}

void orders_pass_on(Orders *orders, Effects *effects) {
  World *world = effects->world;
  Groups *groups = groups_of(world);
  size_t kinds = orders->process->orders.count;
  if (kinds == 0) return;
  halo_forward(&groups->halo, orders->given.items, kinds, world->comm);
  halo_forward(&groups->halo, orders->values.items, kinds * sizeof(Vec), world->comm);
  const bool *first = orders->given.items, *end = first + orders->given.count;
  for (const bool *at = first; (at = memchr(at, true, (size_t)(end - at))); at++) {
    size_t index = (size_t)(at - first);
    Row rows[BLOCK + MAX_LANES];
    size_t count =
        groups_members(groups, &world->agents, (Row)(index / kinds), world->agents.table.owned, rows);
    if (count > 0)
      carry_out(effects, orders->process->orders.items[index % kinds], orders->values.items[index],
                rows_padded(rows, count), count);
  }
}
