#include "features/messages/delivery.h"

#include "features/messages/settings.h"
#include "partition/mail.h"

#include <string.h>
#include <xxhash.h>

// By priority, then age, then sender. What is left only makes the order whole.
static int by_urgency(const MessageSettings *settings, const Letter *a, const Letter *b) {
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

// A full inbox drops its least urgent letter, so it ends the same in whatever order letters come.
static bool file_letter(const MessageSettings *settings, Letter *inbox, const Letter *letter) {
  size_t at = 0;
  while (at < settings->inbox && inbox[at].kind && by_urgency(settings, &inbox[at], letter) <= 0) at++;
  if (at == settings->inbox) return false;
  memmove(inbox + at + 1, inbox + at, (settings->inbox - at - 1) * sizeof *inbox);
  inbox[at] = *letter;
  return true;
}

static Letter *inbox_of(const World *world, Row row) {
  return message_columns(&world->agents)->inbox + (size_t)row * message_settings(world->model)->inbox;
}

// The address is a row, a ticket for one, or a channel.
typedef struct {
  uint64_t address;
  Letter letter;
} Envelope;

// One for each audience and value; never 0.
static uint64_t channel_of(int audience, double value) {
  value += 0;
  return XXH3_64bits_withSeed(&value, sizeof value, (uint64_t)audience) | 1;
}

static void post(World *world, const Request *request, Mail *direct, Mail *to_groups, Error *error) {
  const Action *action = request->action;
  const Table *table = &world->agents.table;
  Vec value = vec_add(request->value, vec(0, 0, 0)); // there is one zero
  Envelope envelope = {
      .letter = {(uint32_t)action->subject + 1, world->step, table->id[request->row], value}};
  if (isnan(value.x) || isnan(value.y) || isnan(value.z) || isnan(request->target)) {
    error_at(error, action->origin,
             "at step %u, the message's value or address is not a number; guard against that with 'when'",
             world->step);
  } else if (action->variant != NO_INDEX) {
    envelope.address = channel_of(action->variant, request->target);
    mail_post(to_groups, mail_home(world->comm, envelope.address), &envelope);
  } else if (request->target >= table->owned) {
    Row ticket;
    int owner = halo_owner(&world->halo, (Row)request->target, &ticket);
    envelope.address = ticket;
    mail_post(direct, owner, &envelope);
  } else if (request->target >= 0) {
    file_letter(message_settings(world->model), inbox_of(world, (Row)request->target), &envelope.letter);
  }
}

static int by_channel(const void *first, const void *second, void *settings) {
  const Envelope *a = first, *b = second;
  return a->address != b->address ? (a->address < b->address ? -1 : 1)
                                  : by_urgency(settings, &a->letter, &b->letter);
}

// Sorts the letters, and gives where each channel's begin.
static Map index_channels(const MessageSettings *settings, Mail *letters) {
  Map first_of = {0};
  if (mail_count(letters) > 1)
    qsort_r(letters->bytes.items, mail_count(letters), sizeof(Envelope), by_channel, (void *)settings);
  for (uint32_t i = 0; i < mail_count(letters); i++)
    map_add(&first_of, ((const Envelope *)mail_record(letters, i))->address, i);
  return first_of;
}

static const Envelope *letter_on(const Mail *letters, size_t index, uint64_t channel) {
  const Envelope *envelope = index < mail_count(letters) ? mail_record(letters, index) : NULL;
  return envelope && envelope->address == channel ? envelope : NULL;
}

// 0 if the agent is not of the audience.
static uint64_t own_channel(const World *world, int index, Row row) {
  const Audience *audience = &message_settings(world->model)->audiences.items[index];
  if (!types_hold(audience->types, world->agents.type[row])) return 0;
  return channel_of(index, audience->field == NO_INDEX
                               ? 0
                               : agents_get(&world->agents, world->model, audience->field, row).x);
}

static Mail subscribe(const World *world) {
  Mail subscriptions = MAIL_OF(uint64_t);
  Map known = {0};
  for (int audience = 0; (size_t)audience < message_settings(world->model)->audiences.count; audience++)
    for (Row row = 0; row < world->agents.table.owned; row++) {
      uint64_t channel = own_channel(world, audience, row);
      uint32_t count = (uint32_t)known.count;
      if (channel && map_add(&known, channel, count) == count)
        mail_post(&subscriptions, mail_home(world->comm, channel), &channel);
    }
  map_free(&known);
  mail_deliver(&subscriptions, world->comm);
  return subscriptions;
}

// Sends each rank the letters that its agents could keep: enough to fill the inbox of a sender, who skips its
// own.
static Mail forward(const World *world, Mail *letters) {
  const MessageSettings *settings = message_settings(world->model);
  Mail subscriptions = subscribe(world), forwarded = MAIL_OF(Envelope);
  Map first_of = index_channels(settings, letters);
  for (size_t i = 0; i < mail_count(&subscriptions); i++) {
    uint64_t channel = *(const uint64_t *)mail_record(&subscriptions, i), first_sender = 0;
    size_t next = map_find(&first_of, channel), from_others = 0;
    for (const Envelope *envelope;
         from_others < 2 * (size_t)settings->inbox && (envelope = letter_on(letters, next, channel));
         next++) {
      mail_post(&forwarded, subscriptions.ranks.items[i], envelope);
      if (!first_sender) first_sender = envelope->letter.sender;
      from_others += envelope->letter.sender != first_sender;
    }
  }
  map_free(&first_of);
  mail_free(&subscriptions);
  mail_deliver(&forwarded, world->comm);
  return forwarded;
}

// Letters and those who listen meet at a rank that the channel alone decides.
static void deliver_to_groups(World *world, Mail *posted) {
  const MessageSettings *settings = message_settings(world->model);
  if (!mail_deliver_with_flags(posted, mail_count(posted) > 0, world->comm)) return;
  Mail letters = forward(world, posted);
  Map first_of = index_channels(settings, &letters);
  for (int audience = 0; first_of.count > 0 && (size_t)audience < settings->audiences.count; audience++)
    for (Row row = 0; row < world->agents.table.owned; row++) {
      uint64_t channel = own_channel(world, audience, row);
      size_t next = channel ? map_find(&first_of, channel) : MAP_ABSENT;
      for (const Envelope *envelope; (envelope = letter_on(&letters, next, channel)); next++)
        if (envelope->letter.sender != world->agents.table.id[row] &&
            !file_letter(settings, inbox_of(world, row), &envelope->letter))
          break;
    }
  map_free(&first_of);
  mail_free(&letters);
}

static void read_letters(World *world) {
  const MessageSettings *settings = message_settings(world->model);
  Agents *agents = &world->agents;
  for (size_t i = 0; i < settings->messages.count; i++)
    memset(agents->variable[settings->messages.items[i].fields + MESSAGE_RECEIVED], 0, agents->table.owned);
  for (Row row = 0; row < agents->table.owned; row++) {
    Letter *inbox = inbox_of(world, row);
    if (!inbox->kind) continue;
    const MessageKind *kind = &settings->messages.items[inbox->kind - 1];
    agents_set(agents, world->model, kind->fields + MESSAGE_RECEIVED, row, vec(1, 0, 0));
    agents_set(agents, world->model, kind->fields + MESSAGE_SENDER, row, vec((double)inbox->sender, 0, 0));
    if (kind->has_value) agents_set(agents, world->model, kind->fields + MESSAGE_VALUE, row, inbox->value);
    memmove(inbox, inbox + 1, (settings->inbox - 1) * sizeof *inbox);
    inbox[settings->inbox - 1] = (Letter){0};
  }
}

void messages_deliver(World *world, const Requests *requests, Error *error) {
  const MessageSettings *settings = message_settings(world->model);
  Mail direct = MAIL_OF(Envelope), to_groups = MAIL_OF(Envelope);
  for (size_t i = 0; i < requests->count; i++)
    if (requests->items[i].action->type == &SEND_ACTION)
      post(world, &requests->items[i], &direct, &to_groups, error);
  mail_deliver(&direct, world->comm);
  for (size_t i = 0; i < mail_count(&direct); i++) {
    const Envelope *envelope = mail_record(&direct, i);
    file_letter(settings,
                inbox_of(world, halo_redeem(&world->halo, direct.ranks.items[i], (Row)envelope->address)),
                &envelope->letter);
  }
  if (settings->audiences.count > 0) deliver_to_groups(world, &to_groups);
  mail_free(&direct);
  mail_free(&to_groups);
  read_letters(world);
}
