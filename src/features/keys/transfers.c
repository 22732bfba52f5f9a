// Reads transfers, and carries them out: each payer's rank settles what it pays, and sends that on.
#include "features/keys/transfers.h"

#include "base/random.h"
#include "features/keys/state.h"

#include <string.h>

// An agent as a message names it: a row of the rank that gets the message, or a remote index there.
typedef struct {
  Row payer, receiver;
  int field;
  bool is_taken; // the receiver has asked for it, and the payer is its partner
  uint64_t lot;
  double amount;
} Payment;

static void record(World *world, const Action *action, const Row *rows, const double *const values[],
                   size_t count, Error *error) {
  const Field *field = &world->model->fields.items[action->field];
  for (size_t i = 0; i < count; i++) {
    double amount = values[0][i], partner = values[3][i];
    if (partner < 0 || amount == 0 || !types_hold(field->holders, world->agents.type[(Row)partner])) continue;
    if (isnan(amount))
      error_at(
          error, action->origin,
          "at step %u, the amount to transfer is not a number (0/0, or the root or log of a negative); guard "
          "against that with 'when'",
          world->step);
    else
      LIST_PUSH(key_state(world)->transfers, (PendingTransfer){action, rows[i], (Row)partner, amount});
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

static SparseExchange send_to_payers(const PendingTransfers *transfers, World *world) {
  const uint64_t *ids = world->agents.table.id;
  uint8_t *fates = find_fates(world);
  SparseExchange payments = SPARSE_EXCHANGE_OF(Payment);
  const Action *keyed = NULL;
  RandomKey key = {{0}};
  for (const PendingTransfer *asked = transfers->items; asked < transfers->items + transfers->count;
       asked++) {
    if (asked->action != keyed)
      key = random_key(world->model->seed, world->step, (uint64_t)asked->action->purpose);
    keyed = asked->action;
    bool is_taken = asked->amount < 0;
    Payment payment = {.payer = is_taken ? asked->partner : asked->actor,
                       .receiver = is_taken ? asked->actor : asked->partner,
                       .field = asked->action->field,
                       .is_taken = is_taken,
                       .lot = random_word(key, ids[asked->actor], ids[asked->partner]),
                       .amount = fabs(asked->amount)};
    if (fates && fates[payment.receiver] & FATE_REMOVED) continue;
    int rank = address(world, &payment.payer);
    sparse_send(&payments, rank, &payment);
  }
  free(fates);
  sparse_exchange(&payments, world->comm);
  return payments;
}

static void change(World *world, int field, Row row, double amount, Error *error) {
  double value = ((const double *)world->agents.variable[field])[row] + amount;
  if (isnan(value))
    error_at(error, (Origin){world->model->path, 0},
             "at step %u, an infinite amount of '%s' is transferred; give transfer() a finite one",
             world->step, world->model->fields.items[field].name);
  else
    agents_set(&world->agents, world->model, field, row, vec(value, 0, 0));
}

// Returns what was paid, addressed to the receivers.
static SparseExchange pay(const SparseExchange *payments, World *world, Error *error) {
  size_t count = sparse_count(payments);
  KeyEntry *order = NEW(KeyEntry, count);
  for (size_t i = 0; i < count; i++) {
    const Payment *payment = sparse_record(payments, i);
    order[i] = (KeyEntry){payment->lot, key_level(payment->amount),
                          addressee(world, payments->ranks.items[i], payment->payer), (uint32_t)i};
  }
  key_entries_sort(order, count);
  SparseExchange paid = SPARSE_EXCHANGE_OF(Payment);
  for (size_t i = 0; i < count; i++) {
    Payment payment = *(const Payment *)sparse_record(payments, order[i].item);
    payment.amount =
        lesser_of(payment.amount, ((const double *)world->agents.variable[payment.field])[order[i].group]);
    if (payment.amount <= 0) continue;
    change(world, payment.field, order[i].group, -payment.amount, error);
    int rank = payment.is_taken ? payments->ranks.items[order[i].item] : address(world, &payment.receiver);
    sparse_send(&paid, rank, &payment);
  }
  free(order);
  return paid;
}

// Amounts are added from the least up, so that their rounding is the same in any order of arrival.
static void receive(const SparseExchange *paid, World *world, Error *error) {
  size_t count = sparse_count(paid);
  KeyEntry *order = NEW(KeyEntry, count);
  for (size_t i = 0; i < count; i++) {
    const Payment *payment = sparse_record(paid, i);
    Row row =
        payment->is_taken ? payment->receiver : addressee(world, paid->ranks.items[i], payment->receiver);
    order[i] =
        (KeyEntry){.group = row, .level = maths_bits(payment->amount), .item = (uint32_t)payment->field};
  }
  key_entries_sort(order, count);
  for (size_t i = 0; i < count; i++) {
    double amount;
    memcpy(&amount, &order[i].level, sizeof amount);
    change(world, (int)order[i].item, order[i].group, amount, error);
  }
  free(order);
}

void transfers_commit(PendingTransfers *transfers, World *world, Error *error) {
  SparseExchange payments = send_to_payers(transfers, world);
  transfers->count = 0;
  SparseExchange paid = pay(&payments, world, error);
  sparse_free(&payments);
  sparse_exchange(&paid, world->comm);
  receive(&paid, world, error);
  sparse_free(&paid);
}
