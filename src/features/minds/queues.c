#include "features/minds/queues.h"

#include "base/random.h"
#include "features/minds/settings.h"
#include "partition/mail.h"

typedef struct {
  uint32_t object, ticket;
  uint64_t lot, id;
  int rank;
  Row row;
  double place;
} Turn;

static int in_order_of_service(const void *first, const void *second) {
  const Turn *a = first, *b = second;
  if (a->object != b->object) return a->object < b->object ? -1 : 1;
  if (a->ticket != b->ticket) return a->ticket < b->ticket ? -1 : 1;
  if (a->lot != b->lot) return a->lot < b->lot ? -1 : 1;
  return (a->id > b->id) - (a->id < b->id);
}

void queues_settle(World *world) {
  const MindSettings *settings = mind_settings(world->model);
  const Agents *agents = &world->agents;

  const double *objects = agents->variable[settings->queue_fields + QUEUE_OBJECT],
               *tickets = agents->variable[settings->queue_fields + QUEUE_TICKET];
  double *places = agents->variable[settings->queue_fields + QUEUE_PLACE];
  Mail mail = MAIL_OF(Turn);
  for (Row row = 0; row < agents->table.owned; row++) {
    places[row] = 0;
    if (objects[row] == 0 || world->fate.items[row] & FATE_REMOVED) continue;
    Turn turn = {
        (uint32_t)objects[row], (uint32_t)tickets[row], 0, agents->table.id[row], world->comm->rank, row, 0};
    turn.lot =
        random_word(random_key(world->model->seed, turn.ticket, PURPOSE_RIVALRY), turn.id, turn.object);
    mail_post(&mail, mail_home(world->comm, turn.object), &turn);
  }
  mail_deliver(&mail, world->comm);
  Turn *turns = (Turn *)mail.bytes.items;
  if (mail_count(&mail) > 1) qsort(turns, mail_count(&mail), sizeof *turns, in_order_of_service);
  for (size_t i = 0; i < mail_count(&mail); i++) {
    turns[i].place = i > 0 && turns[i - 1].object == turns[i].object ? turns[i - 1].place + 1 : 1;
    mail.ranks.items[i] = turns[i].rank;
  }
  mail_deliver(&mail, world->comm);
  for (size_t i = 0; i < mail_count(&mail); i++) {
    const Turn *turn = mail_record(&mail, i);
    places[turn->row] = turn->place;
  }
  mail_free(&mail);
}
