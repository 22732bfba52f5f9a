#include "features/links/bonding.h"

#include "base/random.h"
#include "features/links/bonds.h"
#include "partition/mail.h"

// Word to an agent about its bond with another.
typedef struct {
  Row row; // on its way to another rank, a ticket
  uint32_t kind;
  uint64_t partner, lot;
  Row partner_row; // this is filled in where the word arrives
  uint32_t releases;
} Word;

static void tell(const World *world, Mail *mail, Row listener, Word word) {
  word.row = listener;
  int rank = listener < world->agents.table.owned ? world->comm->rank
                                                  : halo_owner(&world->halo, listener, &word.row);
  mail_post(mail, rank, &word);
}

static int in_order_of_lot(const void *first, const void *second) {
  const Word *a = first, *b = second;
  if (a->releases != b->releases) return a->releases ? -1 : 1;
  if (a->row != b->row) return a->row < b->row ? -1 : 1;
  if (a->kind != b->kind) return a->kind < b->kind ? -1 : 1;
  if (a->lot != b->lot) return a->lot < b->lot ? -1 : 1;
  return (a->partner > b->partner) - (a->partner < b->partner);
}

// Collective. Returns whether any rank had something to say.
static bool deliver(World *world, Mail *mail) {
  bool any = mail_deliver_with_flags(mail, mail_count(mail) > 0, world->comm);
  for (size_t i = 0; i < mail_count(mail); i++) {
    Word *word = mail_record(mail, i);
    if (mail->ranks.items[i] == world->comm->rank) continue;
    word->row = halo_redeem(&world->halo, mail->ranks.items[i], word->row);
    word->partner_row = map_find(&bonds_in(world)->row_of, word->partner);
  }
  if (mail_count(mail) > 1) qsort(mail->bytes.items, mail_count(mail), mail->size, in_order_of_lot);
  return any;
}

static void tell_both(const World *world, Mail *mail, Row row, Row partner, Word word) {
  const uint64_t *ids = world->agents.table.id;
  word.partner = ids[word.partner_row = partner];
  tell(world, mail, row, word);
  word.partner = ids[word.partner_row = row];
  tell(world, mail, partner, word);
}

static void propose(const World *world, const Request *request, Mail *mail) {
  const Agents *agents = &world->agents;
  if (request->target < 0 || request->value.x == 0) return;
  Row row = request->row, partner = (Row)request->target;
  uint32_t kind = (uint32_t)request->action->subject;
  uint64_t a = agents->table.id[row], b = agents->table.id[partner];
  if (a == b || bonds_include(agents, world->model, kind, row, b) ||
      bonds_count(agents, world->model, kind, row) == link_settings(world->model)->bond_kinds[kind].most)
    return;
  RandomKey key = random_key(world->model->seed, world->step, PURPOSE_RIVALRY);
  tell_both(world, mail, row, partner,
            (Word){.kind = kind, .lot = random_word(key, a < b ? a : b, a < b ? b : a)});
}

static void release(World *world, const Request *request, Mail *mail) {
  const Agents *agents = &world->agents;
  uint32_t kind = (uint32_t)request->action->subject;
  const uint64_t *partners = bonds_of(agents, world->model, kind, request->row);
  // Its body would go on holding it to those that it has let go.
  if (partners[0] && agents->body && agents->body[request->row]) {
    world->fate.items[request->row] |= FATE_LEAVES;
    world->disturbed = true;
  }
  if (bonds_anchored(agents, world->model, kind, request->row))
    bonds_set_anchor(world, kind, request->row, NULL);
  for (uint32_t i = bonds_count(agents, world->model, kind, request->row); i-- > 0;)
    tell_both(world, mail, request->row, map_find(&bonds_in(world)->row_of, partners[i]),
              (Word){.kind = kind, .releases = true});
}

static void anchor(World *world, const Request *request) {
  const Model *model = world->model;
  size_t kind = (size_t)request->action->subject;
  if (bonds_anchored(&world->agents, model, kind, request->row)) return;
  const BondKind *about = &link_settings(model)->bond_kinds[kind];
  Place place = world->agents.place[request->row];
  Vec point = box_point(world->box, place), outward = {0};
  double reach = (about->law.length >= 0 ? about->law.length : place.radius) + spring_give(&about->law),
         distance =
             region_distance(model->regions.items[(int)request->value.x].shape, point, reach, &outward);
  if (!(fabs(distance) < reach)) return;
  Place spot = box_place(world->box, vec_sub(point, vec_scale(outward, distance)), 0);
  bonds_set_anchor(world, kind, request->row, &spot);
}

// Each agent agrees to as many as it has room for, and tells both ends.
static void answer(World *world, const Mail *heard, Mail *answers) {
  const Word *words = (const Word *)heard->bytes.items, *last = NULL;
  uint32_t room = 0;
  for (const Word *word = words; word < words + mail_count(heard); word++) {
    if (word->releases) {
      bonds_detach(world, word->kind, word->row, word->partner);
      continue;
    }
    bool is_next_agent = !last || last->row != word->row || last->kind != word->kind;
    if (is_next_agent)
      room = link_settings(world->model)->bond_kinds[word->kind].most -
             bonds_count(&world->agents, world->model, word->kind, word->row);
    if (room > 0 && (is_next_agent || last->partner != word->partner)) {
      tell_both(world, answers, word->row, word->partner_row, *word);
      room--;
    }
    last = word;
  }
}

void bonding_carry_out(World *world, const Requests *requests) {
  Mail heard = MAIL_OF(Word), answers = MAIL_OF(Word);
  const Request *end = requests->items + requests->count;
  for (const Request *request = requests->items; request < end; request++)
    if (request->action->type == &UNBOND_ACTION) release(world, request, &heard);
  for (const Request *request = requests->items; request < end; request++) {
    if (request->action->type == &BOND_ACTION) propose(world, request, &heard);
    if (request->action->type == &ANCHOR_ACTION) anchor(world, request);
  }
  if (link_settings(world->model)->agents_bond && deliver(world, &heard)) {
    answer(world, &heard, &answers);
    deliver(world, &answers);
  }
  const Word *words = (const Word *)answers.bytes.items;
  for (size_t i = 1; i < mail_count(&answers); i++)
    if (in_order_of_lot(&words[i - 1], &words[i]) == 0)
      bonds_attach(world, words[i].kind, words[i].row, words[i].partner_row);
  mail_free(&heard);
  mail_free(&answers);
}
