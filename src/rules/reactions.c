// Finds the sets of agents that agree to react.
#include "rules/reactions.h"

#include "base/random.h"

#include <string.h>

enum { ACCEPTED = 1, REFUSED = 2, JOINS = 4 };
enum { FEW_INVITATIONS = 16 }; // for each of them, there are this many rows

static void lower(uint64_t *pledge, uint64_t priority) {
  *pledge = priority < *pledge ? priority : *pledge;
}

// Where few ask and none is a ghost, only their own items are reset, so that the cost follows their number.
static void reset(const Reactions *reactions, const World *world, void *items, size_t known, size_t size,
                  int byte) {
  size_t rows = world->agents.table.count;
  bool are_few = reactions->invitations.count < rows / FEW_INVITATIONS && world->comm->size == 1;
  size_t first = are_few && known < rows ? known : are_few ? rows : 0;
  memset((char *)items + first * size, byte, (rows - first) * size);
  for (size_t i = 0; are_few && i < reactions->invitations.count; i++) {
    memset((char *)items + reactions->invitations.items[i].host * size, byte, size);
    memset((char *)items + reactions->invitations.items[i].guest * size, byte, size);
  }
}

// An agent that has reacted in this step pledges nothing.
static void take_pledges(Reactions *reactions, World *world) {
  const Agents *agents = &world->agents;
  RandomKey key = random_key(world->model->seed, world->step, PURPOSE_REACTION);
  size_t known = reactions->pledge.count;
  LIST_RESIZE(reactions->pledge, agents->table.count);
  uint64_t *pledge = reactions->pledge.items;
  reset(reactions, world, pledge, known, sizeof *pledge, UINT8_MAX);
  for (size_t i = 0; i < reactions->invitations.count; i++) {
    Invitation *invitation = &reactions->invitations.items[i];
    invitation->priority =
        random_word(key, agents->table.id[invitation->host], (uint64_t)invitation->action->purpose) >> 1;
    if (agents->reaction[invitation->host]) continue;
    lower(&pledge[invitation->host], invitation->priority);
    if (!agents->reaction[invitation->guest]) lower(&pledge[invitation->guest], invitation->priority);
  }
  const uint64_t *remote = halo_reverse(&world->halo, pledge, sizeof *pledge, world->comm);
  for (size_t i = 0; i < world->halo.rows.count; i++) lower(&pledge[world->halo.rows.items[i]], remote[i]);
  halo_forward(&world->halo, pledge, sizeof *pledge, world->comm);
}

// Of a set, any who agree will do; partners that are named must all agree.
void reactions_resolve(Reactions *reactions, World *world) {
  Agents *agents = &world->agents;
  take_pledges(reactions, world);
  size_t known = reactions->answers.count;
  LIST_RESIZE(reactions->answers, agents->table.count);
  uint8_t *answers = reactions->answers.items;
  reset(reactions, world, answers, known, sizeof *answers, 0);
  const uint64_t *pledge = reactions->pledge.items;
  const Invitation *invitations = reactions->invitations.items;
  for (size_t i = 0; i < reactions->invitations.count; i++) {
    Invitation asked = invitations[i];
    if (pledge[asked.host] == asked.priority)
      answers[asked.host] |= pledge[asked.guest] == asked.priority ? ACCEPTED
                             : asked.action->search == NO_INDEX    ? REFUSED
                                                                   : 0;
  }
  for (size_t i = 0; i < reactions->invitations.count; i++) {
    Invitation asked = invitations[i];
    if (pledge[asked.host] != asked.priority || answers[asked.host] != ACCEPTED ||
        pledge[asked.guest] != asked.priority)
      continue;
    agents->reaction[asked.host] = (uint32_t)asked.action->subject;
    agents->reaction[asked.guest] = REACTION_JOINED;
    answers[asked.guest] = JOINS;
  }
  const uint8_t *remote = halo_reverse(&world->halo, answers, sizeof *answers, world->comm);
  for (size_t i = 0; i < world->halo.rows.count; i++)
    if (remote[i] == JOINS) agents->reaction[world->halo.rows.items[i]] = REACTION_JOINED;
  halo_forward(&world->halo, agents->reaction, sizeof *agents->reaction, world->comm);
  reactions->invitations.count = 0;
}

void reactions_free(Reactions *reactions) {
  free(reactions->invitations.items);
  free(reactions->pledge.items);
  free(reactions->answers.items);
}
