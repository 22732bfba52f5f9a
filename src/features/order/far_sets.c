// Draws and transfers in a turn, among agents that may be anywhere.
#include "features/keys/entries.h"
#include "features/order/turns.h"

// A draw is repeated this often, before all the members are tested.
enum { MAX_DRAWS = 32 };

// The first to be drawn that meets the condition is as likely to be any of those that do.
bool far_sets_draw(Turns *turns, const Instruction *instruction) {
  Machine *machine = turns->core->machine;
  const World *world = turns->world;
  const Node *pick = instruction->node;
  const SearchType *type = world->model->searches.items[pick->index].type;
  Row asker = turns->frame.rows[0], drawn[1 + MAX_LANES] = {0};
  RandomKey key =
      random_key(world->model->seed, world->step, (uint64_t)pick->argument[1]->argument[0]->index);
  for (uint64_t attempt = 0; attempt < MAX_DRAWS; attempt++) {
    drawn[0] = type->draw(&machine->neighbours, pick->index, asker,
                          random_word(key, world->agents.table.id[asker], attempt));
    *instruction->out[0] = drawn[0] == ROW_NONE ? NO_INDEX : (double)drawn[0];
    if (drawn[0] == ROW_NONE) return true;
    if (turns->speculation) speculation_note_reads(turns, drawn, 1);
    if (!node_is(pick->argument[0], 1)) machine_visit_listed(machine, instruction, &turns->frame, drawn, 1);
    if (*instruction->out[0] >= 0) return true;
  }
  return false;
}

static void transfer(Turns *turns, const Deed *deed) {
  const Agents *agents = &turns->world->agents;
  Action change = {.kind = ACTION_ADD, .origin = deed->action->origin, .field = deed->action->field};
  Row actor = turns->frame.rows[0], payer = deed->value.x < 0 ? deed->target : actor,
      receiver = deed->value.x < 0 ? actor : deed->target;
  if (!types_hold(agents->model->fields.items[change.field].holders, agents->type[deed->target]) ||
      turns_is_removed(turns, receiver))
    return;
  double has = ((const double *)agents->variable[change.field])[payer],
         amount = has < fabs(deed->value.x) ? has : fabs(deed->value.x);
  if (amount <= 0) return;
  deeds_write_variable(turns, &(Deed){&change, payer, vec(-amount, 0, 0)});
  deeds_write_variable(turns, &(Deed){&change, receiver, vec(amount, 0, 0)});
}

// Under `for`, the partners come by lot, since the payer may not have enough for all.
size_t far_sets_transfer(Turns *turns, const Deed *deeds, const Deed *end) {
  const World *world = turns->world;
  const uint64_t *ids = world->agents.table.id;
  size_t count = 1;
  while (deeds + count < end && deeds[count].action == deeds->action) count++;
  if (count == 1) {
    transfer(turns, deeds);
    return count;
  }
  RandomKey key = random_key(world->model->seed, world->step, (uint64_t)deeds->action->purpose);
  KeyEntry *order = NEW(KeyEntry, count);
  for (uint32_t i = 0; i < count; i++)
    order[i] = (KeyEntry){random_word(key, ids[turns->frame.rows[0]], ids[deeds[i].target]),
                          ids[deeds[i].target], .item = i};
  key_entries_sort(order, count);
  for (size_t i = 0; i < count; i++) transfer(turns, &deeds[order[i].item]);
  free(order);
  return count;
}
