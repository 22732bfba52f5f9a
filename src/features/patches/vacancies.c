// Keeps the bits of the vacant patches, and settles which of the agents that jump at once gets which.
#include "features/patches/vacancies.h"

#include "base/contest.h"
#include "partition/sparse_exchange.h"
#include "world/walls.h"

#include <string.h>

const ActionType JUMP_ACTION = {.wakes = true, .unshareable = "each agent jumps to a patch of its own"};

typedef struct {
  Contender contender;
  Cell cell;
  uint32_t jumper; // its index on its rank
} JumpBid;

typedef struct {
  Row row; // ROW_NONE once it has landed
  RandomKey key;
} Jumper;

typedef LIST(Jumper) Jumpers;

const CellSet *vacancies_open_cells(World *world, int region) {
  const Model *model = world->model;
  const PatchTiling *tiling = vacancies_tiling(world);
  CellSet *open = &patch_state(world)->open[region == NO_INDEX ? model->regions.count : (size_t)region];
  if (open->words) return open;
  *open = cell_set_create(tiling->total);
  bool takes_all = region == NO_INDEX && model->walls.count == 0;
  Share share = comm_share(world->comm, tiling->total);
  for (Cell cell = (Cell)share.first; cell < share.first + share.count; cell++) {
    bool is_open = takes_all || (walls_allow(model, patch_centre(tiling, cell)) &&
                                 (region == NO_INDEX || region_contains(model->regions.items[region].shape,
                                                                        patch_centre(tiling, cell))));
    open->words[cell / 64] |= (uint64_t)is_open << cell % 64;
  }
  comm_or(world->comm, open->words, open->word_count);
  cell_set_recount(open);
  return open;
}

void vacancies_update(World *world) {
  const Agents *agents = &world->agents;
  const PatchTiling *tiling = vacancies_tiling(world);
  const CellSet *open = vacancies_open_cells(world, NO_INDEX);
  CellSet *vacant = &patch_state(world)->vacant;
  if (!vacant->words) *vacant = cell_set_create(tiling->total);
  uint64_t *taken = memset(vacant->words, 0, vacant->word_count * sizeof *taken);
  for (Row row = world->patches.count; row < agents->table.owned; row++) {
    Cell cell = patch_cell_at(tiling, agents->position[row]);
    bool takes =
        !types_hold(world->model->patches, agents->type[row]) && !(world->fate.items[row] & FATE_REMOVED);
    taken[cell / 64] |= (uint64_t)takes << cell % 64;
  }
  comm_or(world->comm, taken, vacant->word_count);
  for (size_t i = 0; i < vacant->word_count; i++) vacant->words[i] = open->words[i] & ~taken[i];
  cell_set_recount(vacant);
}

Cell vacancies_draw(const World *world, RandomKey key, uint64_t id, uint32_t round) {
  uint64_t first = (uint64_t)round << 32;
  if (vacancies_count(world) == 0) return CELL_NONE;
  for (uint64_t k = 0; k < JUMP_CANDIDATES; k++) {
    Cell cell = vacancies_candidate(world, key, id, first + k);
    if (vacancies_get(world, cell)) return cell;
  }
  return vacancies_nth(world, vacancies_lot(key, id, first + JUMP_CANDIDATES, vacancies_count(world)));
}

// An agent jumps once, by the first of its rules that asks.
static Jumpers list_jumpers(const World *world, const Requests *requests) {
  Jumpers jumpers = {0};
  LIST_RESERVE(jumpers, 1);
  bool *is_listed = NEW(bool, world->agents.table.owned);
  const Action *action = NULL;
  RandomKey key = {0};
  for (size_t i = 0; i < requests->count; i++) {
    const Request *request = &requests->items[i];
    if (request->action->type != &JUMP_ACTION || is_listed[request->row] ||
        world->fate.items[request->row] & FATE_REMOVED)
      continue;
    if (request->action != action) key = vacancies_key(world, action = request->action);
    is_listed[request->row] = true;
    LIST_PUSH(jumpers, (Jumper){request->row, key});
  }
  free(is_listed);
  return jumpers;
}

static SparseExchange make_bids(const World *world, const Jumpers *jumpers, uint32_t round) {
  SparseExchange bids = SPARSE_EXCHANGE_OF(JumpBid);
  uint64_t salt = random_word(contest_key(world->model->seed, world->step), 0, round);
  for (uint32_t i = 0; i < jumpers->count; i++) {
    uint64_t id = world->agents.table.id[jumpers->items[i].row];
    JumpBid bid = {
        {contest_unique_priority(salt, id), id}, vacancies_draw(world, jumpers->items[i].key, id, round), i};
    sparse_send(&bids, sparse_home_rank(world->comm, bid.cell), &bid);
  }
  return bids;
}

// Returns the best bid for each cell, addressed to its bidder.
static SparseExchange judge(const SparseExchange *bids) {
  SparseExchange winners = SPARSE_EXCHANGE_OF(JumpBid);
  Map winner_of = {0};
  map_reserve(&winner_of, sparse_count(bids));
  for (size_t i = 0; i < sparse_count(bids); i++) {
    const JumpBid *bid = sparse_record(bids, i);
    uint32_t at = map_add(&winner_of, bid->cell + UINT64_C(1), (uint32_t)sparse_count(&winners));
    if (at == sparse_count(&winners)) sparse_send(&winners, bids->ranks.items[i], bid);
    JumpBid *best = sparse_record(&winners, at);
    if (contest_order(bid->contender, best->contender) >= 0) continue;
    *best = *bid;
    winners.ranks.items[at] = bids->ranks.items[i];
  }
  map_free(&winner_of);
  return winners;
}

// Every rank takes the cells that were won out of its set.
static void land(World *world, const SparseExchange *winners, Jumpers *jumpers) {
  CellSet *vacant = &patch_state(world)->vacant;
  uint64_t *won = NEW(uint64_t, vacant->word_count);
  for (size_t i = 0; i < sparse_count(winners); i++) {
    const JumpBid *bid = sparse_record(winners, i);
    agents_place(&world->agents, jumpers->items[bid->jumper].row,
                 patch_centre(vacancies_tiling(world), bid->cell));
    jumpers->items[bid->jumper].row = ROW_NONE;
    won[bid->cell / 64] |= UINT64_C(1) << bid->cell % 64;
    world->disturbed = true;
  }
  comm_or(world->comm, won, vacant->word_count);
  for (size_t i = 0; i < vacant->word_count; i++) vacant->words[i] &= ~won[i];
  cell_set_recount(vacant);
  free(won);
  size_t kept = 0;
  for (size_t i = 0; i < jumpers->count; i++)
    if (jumpers->items[i].row != ROW_NONE) jumpers->items[kept++] = jumpers->items[i];
  jumpers->count = kept;
}

void vacancies_jump_all(World *world, const Requests *requests) {
  Jumpers jumpers = list_jumpers(world, requests);
  for (uint32_t round = 0; comm_any(world->comm, jumpers.count > 0); round++) {
    if (round == 0) vacancies_update(world);
    if (vacancies_count(world) == 0) break;
    SparseExchange bids = make_bids(world, &jumpers, round);
    sparse_exchange(&bids, world->comm);
    SparseExchange winners = judge(&bids);
    sparse_free(&bids);
    sparse_exchange(&winners, world->comm);
    land(world, &winners, &jumpers);
    sparse_free(&winners);
  }
  free(jumpers.items);
}
