// Delivers messages to agents and to audiences, on any rank.
#include "features/messages/delivery.h"

#include "features/messages/settings.h"
#include "partition/sparse_exchange.h"

#include <string.h>
#include <xxhash.h>

// By priority, then age, then sender. What is left only makes the order whole.
static int by_urgency(const MessageSettings *settings, const Message *a, const Message *b) {
  double first = settings->messages.items[a->kind - 1].priority,
         second = settings->messages.items[b->kind - 1].priority;
  if (first != second) return first > second ? -1 : 1;
  if (a->step != b->step) return a->step < b->step ? -1 : 1;
  if (a->sender != b->sender) return a->sender < b->sender ? -1 : 1;
  if (a->kind != b->kind) return a->kind < b->kind ? -1 : 1;
  for (int part = 0; part < 3; part++)
    if (a->value.at[part] != b->value.at[part]) return a->value.at[part] < b->value.at[part] ? -1 : 1;
  return 0;
}

// A full inbox drops its least urgent message, so it ends the same in whatever order messages come.
static bool file_message(const MessageSettings *settings, Message *inbox, const Message *message) {
  size_t at = 0;
  while (at < settings->inbox && inbox[at].kind && by_urgency(settings, &inbox[at], message) <= 0) at++;
  if (at == settings->inbox) return false;
  memmove(inbox + at + 1, inbox + at, (settings->inbox - at - 1) * sizeof *inbox);
  inbox[at] = *message;
  return true;
}

static Message *inbox_of(const World *world, Row row) {
  return message_columns(&world->agents)->inbox + (size_t)row * message_settings(world->model)->inbox;
}

// The address is a row, its remote index, or a channel.
typedef struct {
  uint64_t address;
  Message message;
} AddressedMessage;

// One for each audience and value; never 0.
static uint64_t channel_of(int audience, double value) {
  value += 0;
  return XXH3_64bits_withSeed(&value, sizeof value, (uint64_t)audience) | 1;
}

static void post(World *world, const Request *request, SparseExchange *direct, SparseExchange *to_groups,
                 Error *error) {
  const Action *action = request->action;
  const Table *table = &world->agents.table;
  Vec value = vec_add(request->value, vec(0, 0, 0)); // there is one zero
  AddressedMessage addressed = {
      .message = {(uint32_t)action->subject + 1, world->step, table->id[request->row], value}};
  if (isnan(value.x) || isnan(value.y) || isnan(value.z) || isnan(request->target)) {
    error_at(error, action->origin,
             "at step %u, the message's value or address is not a number; guard against that with 'when'",
             world->step);
  } else if (action->variant != NO_INDEX) {
    addressed.address = channel_of(action->variant, request->target);
    sparse_send(to_groups, sparse_home_rank(world->comm, addressed.address), &addressed);
  } else if (request->target >= table->owned) {
    Row remote_index;
    int owner = halo_owner(&world->halo, (Row)request->target, &remote_index);
    addressed.address = remote_index;
    sparse_send(direct, owner, &addressed);
  } else if (request->target >= 0) {
    file_message(message_settings(world->model), inbox_of(world, (Row)request->target), &addressed.message);
  }
}

static int by_channel(const void *first, const void *second, void *settings) {
  const AddressedMessage *a = first, *b = second;
  return a->address != b->address ? (a->address < b->address ? -1 : 1)
                                  : by_urgency(settings, &a->message, &b->message);
}

// Sorts the messages, and gives where each channel's begin.
static Map index_channels(const MessageSettings *settings, SparseExchange *inbox_slots) {
  Map first_of = {0};
  if (sparse_count(inbox_slots) > 1)
    qsort_r(inbox_slots->bytes.items, sparse_count(inbox_slots), sizeof(AddressedMessage), by_channel,
            (void *)settings);
  for (uint32_t i = 0; i < sparse_count(inbox_slots); i++)
    map_add(&first_of, ((const AddressedMessage *)sparse_record(inbox_slots, i))->address, i);
  return first_of;
}

static const AddressedMessage *message_on(const SparseExchange *inbox_slots, size_t index, uint64_t channel) {
  const AddressedMessage *addressed =
      index < sparse_count(inbox_slots) ? sparse_record(inbox_slots, index) : NULL;
  return addressed && addressed->address == channel ? addressed : NULL;
}

// 0 if the agent is not of the audience.
static uint64_t own_channel(const World *world, int index, Row row) {
  const Audience *audience = &message_settings(world->model)->audiences.items[index];
  if (!types_hold(audience->types, world->agents.type[row])) return 0;
  return channel_of(index, audience->field == NO_INDEX
                               ? 0
                               : agents_get(&world->agents, world->model, audience->field, row).x);
}

static SparseExchange subscribe(const World *world) {
  SparseExchange subscriptions = SPARSE_EXCHANGE_OF(uint64_t);
  Map known = {0};
  for (int audience = 0; (size_t)audience < message_settings(world->model)->audiences.count; audience++)
    for (Row row = 0; row < world->agents.table.owned; row++) {
      uint64_t channel = own_channel(world, audience, row);
      uint32_t count = (uint32_t)known.count;
      if (channel && map_add(&known, channel, count) == count)
        sparse_send(&subscriptions, sparse_home_rank(world->comm, channel), &channel);
    }
  map_free(&known);
  sparse_exchange(&subscriptions, world->comm);
  return subscriptions;
}

// Sends each rank the messages that its agents could keep: enough to fill the inbox of a sender, who skips
// its own.
static SparseExchange forward(const World *world, SparseExchange *inbox_slots) {
  const MessageSettings *settings = message_settings(world->model);
  SparseExchange subscriptions = subscribe(world), forwarded = SPARSE_EXCHANGE_OF(AddressedMessage);
  Map first_of = index_channels(settings, inbox_slots);
  for (size_t i = 0; i < sparse_count(&subscriptions); i++) {
    uint64_t channel = *(const uint64_t *)sparse_record(&subscriptions, i), first_sender = 0;
    size_t next = map_find(&first_of, channel), from_others = 0;
    for (const AddressedMessage *addressed;
         from_others < 2 * (size_t)settings->inbox && (addressed = message_on(inbox_slots, next, channel));
         next++) {
      sparse_send(&forwarded, subscriptions.ranks.items[i], addressed);
      if (!first_sender) first_sender = addressed->message.sender;
      from_others += addressed->message.sender != first_sender;
    }
  }
  map_free(&first_of);
  sparse_free(&subscriptions);
  sparse_exchange(&forwarded, world->comm);
  return forwarded;
}

// Messages and those who listen meet at a rank that the channel alone decides.
static void deliver_to_groups(World *world, SparseExchange *posted) {
  const MessageSettings *settings = message_settings(world->model);
  if (!sparse_exchange_with_flags(posted, sparse_count(posted) > 0, world->comm)) return;
  SparseExchange inbox_slots = forward(world, posted);
  Map first_of = index_channels(settings, &inbox_slots);
  for (int audience = 0; first_of.count > 0 && (size_t)audience < settings->audiences.count; audience++)
    for (Row row = 0; row < world->agents.table.owned; row++) {
      uint64_t channel = own_channel(world, audience, row);
      size_t next = channel ? map_find(&first_of, channel) : MAP_ABSENT;
      for (const AddressedMessage *addressed; (addressed = message_on(&inbox_slots, next, channel)); next++)
        if (addressed->message.sender != world->agents.table.id[row] &&
            !file_message(settings, inbox_of(world, row), &addressed->message))
          break;
    }
  map_free(&first_of);
  sparse_free(&inbox_slots);
}

static void read_messages(World *world) {
  const MessageSettings *settings = message_settings(world->model);
  Agents *agents = &world->agents;
  for (size_t i = 0; i < settings->messages.count; i++)
    memset(agents->variable[settings->messages.items[i].fields + MESSAGE_RECEIVED], 0, agents->table.owned);
  for (Row row = 0; row < agents->table.owned; row++) {
    Message *inbox = inbox_of(world, row);
    if (!inbox->kind) continue;
    const MessageKind *kind = &settings->messages.items[inbox->kind - 1];
    agents_set(agents, world->model, kind->fields + MESSAGE_RECEIVED, row, vec(1, 0, 0));
    agents_set(agents, world->model, kind->fields + MESSAGE_SENDER, row, vec((double)inbox->sender, 0, 0));
    if (kind->has_value) agents_set(agents, world->model, kind->fields + MESSAGE_VALUE, row, inbox->value);
    memmove(inbox, inbox + 1, (settings->inbox - 1) * sizeof *inbox);
    inbox[settings->inbox - 1] = (Message){0};
  }
}

void messages_deliver(World *world, const Requests *requests, Error *error) {
  const MessageSettings *settings = message_settings(world->model);
  SparseExchange direct = SPARSE_EXCHANGE_OF(AddressedMessage),
                 to_groups = SPARSE_EXCHANGE_OF(AddressedMessage);
  for (size_t i = 0; i < requests->count; i++)
    if (requests->items[i].action->type == &SEND_ACTION)
      post(world, &requests->items[i], &direct, &to_groups, error);
  sparse_exchange(&direct, world->comm);
  for (size_t i = 0; i < sparse_count(&direct); i++) {
    const AddressedMessage *addressed = sparse_record(&direct, i);
    file_message(
        settings,
        inbox_of(world, halo_owned_row(&world->halo, direct.ranks.items[i], (Row)addressed->address)),
        &addressed->message);
  }
  if (settings->audiences.count > 0) deliver_to_groups(world, &to_groups);
  sparse_free(&direct);
  sparse_free(&to_groups);
  read_messages(world);
}
