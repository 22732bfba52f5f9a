// Reads transfers, and carries them out: each payer's rank settles what it pays, and sends that on.
#include "features/keys/transfers.h"

#include "base/random.h"
#include "features/keys/state.h"

#include <string.h>

enum { PAYMENTS_AHEAD = 16 };

// On its way to another rank, an agent that is not the actor is named by its remote index.
typedef struct {
  Row payer, receiver;
  int field;
  bool is_taken; // the receiver is the actor
  uint64_t lot;
  double amount;
} Payment;

static void record(World *world, const Action *action, const Row *rows, const double *const values[],
                   size_t count, Error *error) {
  const uint64_t *ids = world->agents.table.id;
  TypeSet holders = world->model->fields.items[action->field].holders;
  bool all_hold = holders == (model_all_types(world->model) | world->model->patches);
  RandomKey key = random_key(world->model->seed, world->step, (uint64_t)action->purpose);
  SparseExchange *payments = &key_state(world)->transfers.payments;
  payments->size = sizeof(Payment);
  for (size_t i = 0; i < count; i++) {
    double amount = values[0][i];
    if (values[3][i] < 0 || amount == 0) continue;
    Row partner = (Row)values[3][i];
    if (!all_hold && !types_hold(holders, world->agents.type[partner])) continue;
    if (isnan(amount)) {
      error_at(
          error, action->origin,
          "at step %u, the amount to transfer is not a number (0/0, or the root or log of a negative); guard "
          "against that with 'when'",
          world->step);
      return;
    }
    *(Payment *)sparse_extend(payments, &(int){0}, 1) =
        (Payment){.payer = amount < 0 ? partner : rows[i],
                  .receiver = amount < 0 ? rows[i] : partner,
                  .field = action->field,
                  .is_taken = amount < 0,
                  .lot = random_word(key, ids[rows[i]], action->search == NO_INDEX ? 0 : ids[partner]),
                  .amount = fabs(amount)};
  }
}

const ActionType TRANSFER_ACTION = {.record = record, .unshareable = "each agent pays from what it has"};

void transfers_read(Parser *parser, const Word *word, Action action, ActionList *actions) {
  (void)word;
  Loader *loader = parser->loader;
  const Node *amount = parser_expression_as(parser, VALUE_NUMBER, "the amount in transfer()").at[0];
  if (!parser_accept(parser, "of")) parser_unexpected(parser, "'of', as in transfer(1 of wealth to partner)");
  const char *name = names_dotted(parser, parser_name(parser));
  action.field = actions_settable_field(parser, name, parser->scope.self);
  Field *field = &loader->model->fields.items[action.field];
  if (action.field < FIRST_VARIABLE || field->kind != VALUE_NUMBER)
    parser_fail(parser, "'%s' cannot be transferred; use a state variable that is a number", name);
  bool takes = parser_accept(parser, "from");
  if (!takes && !parser_accept(parser, "to")) parser_unexpected(parser, "'to' or 'from'");
  Value partner = parser_expression_as(parser, VALUE_AGENT, "the partner in transfer()");
  names_field(parser, name, partner.types);
  field->changes = key_settings(loader->model)->transfers = true;
  action.kind = ACTION_FEATURE;
  action.type = &TRANSFER_ACTION;
  action.target = partner.at[0];
  action.value[0] = takes ? node_binary(loader, OP_SUBTRACT, node_constant(loader, 0), amount) : amount;
  action.purpose = parser_purpose(parser);
  LIST_PUSH(*actions, action);
}

// By row, ghosts too. NULL if no rule removes any.
static uint8_t *find_fates(World *world) {
  if (!(world->model->action_kinds & 1U << ACTION_REMOVE)) return NULL;
  uint8_t *fates = NEW(uint8_t, world->agents.table.count);
  memcpy(fates, world->fate.items, world->agents.table.owned);
  halo_forward(&world->halo, fates, sizeof *fates, world->comm);
  return fates;
}

static int address(const World *world, Row *row) {
  return *row < world->agents.table.owned ? world->comm->rank : halo_owner(&world->halo, *row, row);
}

static Row addressee(const World *world, int sender, Row row) {
  return sender == world->comm->rank ? row : halo_owned_row(&world->halo, sender, row);
}

static Payment *payment_at(const SparseExchange *payments, size_t index) {
  return sparse_record(payments, index);
}

static void send_to_payers(SparseExchange *payments, World *world) {
  uint8_t *fates = find_fates(world);
  size_t kept = 0;
  for (size_t i = 0; i < sparse_count(payments); i++) {
    Payment *payment = payment_at(payments, kept);
    *payment = *payment_at(payments, i);
    payments->ranks.items[kept] = address(world, &payment->payer);
    kept += !(fates && fates[payment->receiver] & FATE_REMOVED);
  }
  free(fates);
  sparse_truncate(payments, kept);
  sparse_exchange(payments, world->comm);
}

static double *balance_of(const World *world, int field, Row row) {
  return (double *)world->agents.variable[field] + row;
}

static void change(World *world, int field, Row row, double amount, Error *error) {
  double *balance = balance_of(world, field, row), value = *balance + amount;
  if (isnan(value))
    error_at(error, (Origin){world->model->path, 0},
             "at step %u, an infinite amount of '%s' is transferred; give transfer() a finite one",
             world->step, world->model->fields.items[field].name);
  else if (agents_attached(&world->agents, row))
    agents_set(&world->agents, world->model, field, row, vec(value, 0, 0));
  else
    *balance = value;
}

// Cuts each amount to what its payer has left.
static void pay(SparseExchange *payments, KeyEntries *order, World *world, Error *error) {
  LIST_RESIZE(*order, sparse_count(payments));
  for (uint32_t i = 0; i < order->count; i++) {
    const Payment *payment = payment_at(payments, i);
    order->items[i] = (KeyEntry){payment->lot, maths_bits(payment->amount),
                                 addressee(world, payments->ranks.items[i], payment->payer), i};
  }
  key_entries_sort(order->items, order->count);
  for (const KeyEntry *entry = order->items; entry < order->items + order->count; entry++) {
    if (order->items + order->count - entry > PAYMENTS_AHEAD)
      __builtin_prefetch(payment_at(payments, entry[PAYMENTS_AHEAD].item));
    Payment *payment = payment_at(payments, entry->item);
    payment->amount = lesser_of(payment->amount, *balance_of(world, payment->field, entry->group));
    if (payment->amount > 0) change(world, payment->field, entry->group, -payment->amount, error);
  }
}

static void send_to_receivers(SparseExchange *payments, World *world) {
  size_t kept = 0;
  for (size_t i = 0; i < sparse_count(payments); i++) {
    Payment *payment = payment_at(payments, kept);
    *payment = *payment_at(payments, i);
    payments->ranks.items[kept] =
        payment->is_taken ? payments->ranks.items[i] : address(world, &payment->receiver);
    kept += payment->amount > 0;
  }
  sparse_truncate(payments, kept);
  sparse_exchange(payments, world->comm);
}

// Amounts are added from the least up, so that their rounding is the same in any order of arrival.
static void receive(const SparseExchange *payments, KeyEntries *order, World *world, Error *error) {
  LIST_RESIZE(*order, sparse_count(payments));
  bool are_equal = true;
  for (size_t i = 0; i < order->count; i++) {
    const Payment *payment = payment_at(payments, i);
    Row row =
        payment->is_taken ? payment->receiver : addressee(world, payments->ranks.items[i], payment->receiver);
    order->items[i] =
        (KeyEntry){.group = row, .level = maths_bits(payment->amount), .item = (uint32_t)payment->field};
    are_equal &= order->items[i].level == order->items[0].level;
  }
  if (!are_equal) key_entries_sort(order->items, order->count);
  for (const KeyEntry *entry = order->items; entry < order->items + order->count; entry++) {
    if (order->items + order->count - entry > PAYMENTS_AHEAD)
      __builtin_prefetch(balance_of(world, (int)entry[PAYMENTS_AHEAD].item, entry[PAYMENTS_AHEAD].group));
    double amount;
    memcpy(&amount, &entry->level, sizeof amount);
    change(world, (int)entry->item, entry->group, amount, error);
  }
}

void transfers_commit(PendingTransfers *transfers, World *world, Error *error) {
  SparseExchange *payments = &transfers->payments;
  payments->size = sizeof(Payment);
  send_to_payers(payments, world);
  pay(payments, &transfers->order, world, error);
  send_to_receivers(payments, world);
  receive(payments, &transfers->order, world, error);
  sparse_truncate(payments, 0);
}

void transfers_free(PendingTransfers *transfers) {
  sparse_free(&transfers->payments);
  free(transfers->order.items);
}
