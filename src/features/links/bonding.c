// Resolves the requests of rules to make and release bonds.
#include "features/links/bonding.h"

#include "base/contest.h"
#include "base/random.h"
#include "features/links/bonds.h"
#include "partition/sparse_exchange.h"

// A notice to an agent about its bond with another.
typedef struct {
  Row row; // on its way to another rank, a remote index
  uint32_t kind;
  Contender partner; // both ends of a bond draw the same priority
  Row partner_row;   // this is filled in where the notice arrives
  uint32_t releases;
} BondNotice;

static void tell(const World *world, SparseExchange *exchange, Row listener, BondNotice notice) {
  notice.row = listener;
  int rank = listener < world->agents.table.owned ? world->comm->rank
                                                  : halo_owner(&world->halo, listener, &notice.row);
  sparse_send(exchange, rank, &notice);
}

static int in_order_of_priority(const void *first, const void *second) {
  const BondNotice *a = first, *b = second;
  if (a->releases != b->releases) return a->releases ? -1 : 1;
  if (a->row != b->row) return a->row < b->row ? -1 : 1;
  if (a->kind != b->kind) return a->kind < b->kind ? -1 : 1;
  return contest_order(a->partner, b->partner);
}

// Collective. Returns whether any rank had something to say.
static bool deliver(World *world, SparseExchange *exchange) {
  bool any = sparse_exchange_with_flags(exchange, sparse_count(exchange) > 0, world->comm);
  for (size_t i = 0; i < sparse_count(exchange); i++) {
    BondNotice *notice = sparse_record(exchange, i);
    if (exchange->ranks.items[i] == world->comm->rank) continue;
    notice->row = halo_owned_row(&world->halo, exchange->ranks.items[i], notice->row);
    notice->partner_row = map_find(&bonds_in(world)->row_of, notice->partner.id);
  }
  if (sparse_count(exchange) > 1)
    qsort(exchange->bytes.items, sparse_count(exchange), exchange->size, in_order_of_priority);
  return any;
}

static void tell_both(const World *world, SparseExchange *exchange, Row row, Row partner, BondNotice notice) {
  const uint64_t *ids = world->agents.table.id;
  notice.partner.id = ids[notice.partner_row = partner];
  tell(world, exchange, row, notice);
  notice.partner.id = ids[notice.partner_row = row];
  tell(world, exchange, partner, notice);
}

static void propose(const World *world, const Request *request, SparseExchange *exchange) {
  const Agents *agents = &world->agents;
  if (request->target < 0 || request->value.x == 0) return;
  Row row = request->row, partner = (Row)request->target;
  uint32_t kind = (uint32_t)request->action->subject;
  uint64_t a = agents->table.id[row], b = agents->table.id[partner];
  if (a == b || bonds_include(agents, world->model, kind, row, b) ||
      bonds_count(agents, world->model, kind, row) == bond_settings(world->model)->bond_kinds[kind].most)
    return;
  RandomKey key = contest_key(world->model->seed, world->step);
  tell_both(world, exchange, row, partner,
            (BondNotice){.kind = kind, .partner = contest_enter(key, a < b ? a : b, a < b ? b : a)});
}

// Its body would go on holding it to those that it has let go.
static void leave_body(World *world, Row row) {
  if (!world->agents.body || !world->agents.body[row]) return;
  world->fate.items[row] |= FATE_LEAVES;
  world->disturbed = true;
}

static void release_one(World *world, const Request *request, SparseExchange *exchange) {
  uint32_t kind = (uint32_t)request->action->subject;
  if (request->target < 0 || !bonds_include(&world->agents, world->model, kind, request->row,
                                            world->agents.table.id[(Row)request->target]))
    return;
  leave_body(world, request->row);
  tell_both(world, exchange, request->row, (Row)request->target,
            (BondNotice){.kind = kind, .releases = true});
}

static void release_all(World *world, const Request *request, SparseExchange *exchange) {
  const Agents *agents = &world->agents;
  uint32_t kind = (uint32_t)request->action->subject;
  const uint64_t *partners = bonds_of(agents, world->model, kind, request->row);
  if (partners[0]) leave_body(world, request->row);
  if (bonds_anchored(agents, world->model, kind, request->row))
    bonds_set_anchor(world, kind, request->row, NULL);
  for (uint32_t i = bonds_count(agents, world->model, kind, request->row); i-- > 0;)
    tell_both(world, exchange, request->row, map_find(&bonds_in(world)->row_of, partners[i]),
              (BondNotice){.kind = kind, .releases = true});
}

static void anchor(World *world, const Request *request) {
  const Model *model = world->model;
  size_t kind = (size_t)request->action->subject;
  if (bonds_anchored(&world->agents, model, kind, request->row)) return;
  const BondKind *about = &bond_settings(model)->bond_kinds[kind];
  Position position = world->agents.position[request->row];
  Vec point = box_point(world->box, position), outward = {0};
  double reach = (about->law.length >= 0 ? about->law.length : position.radius) + spring_give(&about->law),
         distance =
             region_distance(model->regions.items[(int)request->value.x].shape, point, reach, &outward);
  if (!(fabs(distance) < reach)) return;
  Position spot = box_position(world->box, vec_sub(point, vec_scale(outward, distance)), 0);
  bonds_set_anchor(world, kind, request->row, &spot);
}

// Each agent agrees to as many as it has room for, and tells both ends.
static void answer(World *world, const SparseExchange *heard, SparseExchange *answers) {
  const BondNotice *notices = (const BondNotice *)heard->bytes.items, *last = NULL;
  uint32_t room = 0;
  for (const BondNotice *notice = notices; notice < notices + sparse_count(heard); notice++) {
    if (notice->releases) {
      bonds_detach(world, notice->kind, notice->row, notice->partner.id);
      continue;
    }
    bool is_next_agent = !last || last->row != notice->row || last->kind != notice->kind;
    if (is_next_agent)
      room = bond_settings(world->model)->bond_kinds[notice->kind].most -
             bonds_count(&world->agents, world->model, notice->kind, notice->row);
    if (room > 0 && (is_next_agent || last->partner.id != notice->partner.id)) {
      tell_both(world, answers, notice->row, notice->partner_row, *notice);
      room--;
    }
    last = notice;
  }
}

void bonding_carry_out(World *world, const Requests *requests) {
  SparseExchange heard = SPARSE_EXCHANGE_OF(BondNotice), answers = SPARSE_EXCHANGE_OF(BondNotice);
  const Request *end = requests->items + requests->count;
  for (const Request *request = requests->items; request < end; request++)
    if (request->action->type == &UNBOND_ACTION)
      (request->action->target ? release_one : release_all)(world, request, &heard);
  for (const Request *request = requests->items; request < end; request++) {
    if (request->action->type == &BOND_ACTION) propose(world, request, &heard);
    if (request->action->type == &ANCHOR_ACTION) anchor(world, request);
  }
  if (bond_settings(world->model)->agents_bond && deliver(world, &heard)) {
    answer(world, &heard, &answers);
    deliver(world, &answers);
  }
  const BondNotice *notices = (const BondNotice *)answers.bytes.items;
  for (size_t i = 1; i < sparse_count(&answers); i++)
    if (in_order_of_priority(&notices[i - 1], &notices[i]) == 0)
      bonds_attach(world, notices[i].kind, notices[i].row, notices[i].partner_row);
  sparse_free(&heard);
  sparse_free(&answers);
}
