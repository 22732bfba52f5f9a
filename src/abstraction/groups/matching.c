// Matches agents to groups, or to one another, by rounds of proposals.
#include "abstraction/groups/matching.h"

#include "base/maths.h"
#include "base/random.h"
#include "neighbours/near.h"
#include "partition/sparse_exchange.h"

#include <string.h>

enum { ROUNDS = 3, BATCH = 256 };

typedef struct {
  Row host; // on its way to another rank, a remote index
  Row proposer, host_for_proposer;
  int rank;
  uint64_t id;
  double strain;
} Proposal;

typedef struct {
  World *world;
  Neighbours *neighbours;
  const Affinities *affinities;
  Row *hosts;
  uint32_t *sizes;
  bool *asks;      // by owned row, in this round
  RowList seekers; // those who have not yet failed to find anyone
  Grid grid;       // on the adaptive schedule, whose radius is not that of any search of the model
} Matching;

static void count_sizes(const Matching *matching) {
  World *world = matching->world;
  uint32_t *sizes = memset(matching->sizes, 0, world->agents.table.count * sizeof *sizes);
  for (Row row = 0; row < world->agents.table.owned; row++) sizes[matching->hosts[row]]++;
  const uint32_t *remote = halo_reverse(&world->halo, sizes, sizeof *sizes, world->comm);
  for (size_t i = 0; i < world->halo.rows.count; i++) sizes[world->halo.rows.items[i]] += remote[i];
  halo_forward(&world->halo, sizes, sizeof *sizes, world->comm);
}

// Members of a small group may move to a larger one, so that scraps do not last. Its leader stays while it
// has any.
static bool may_seek(const Matching *matching, Row row) {
  Row host = matching->hosts[row];
  uint32_t size = matching->sizes[host];
  return matching->affinities->grouping_traits[row].calm > 0 &&
         (host == row ? size == 1 : 2 * size <= sharing_settings(matching->world->model)->largest);
}

// Between 0 and 1. Of two who are alone, the one with the higher priority leads.
static double priority_of(const World *world, Row row) {
  return random_fraction(map_hash(world->agents.table.id[row] * UINT64_C(0xd6e8feb86659fd93) + world->step));
}

static bool outranks(const World *world, double score, Row row, double other_score, Row other) {
  return score != other_score ? score > other_score
                              : world->agents.table.id[row] < world->agents.table.id[other];
}

// Returns how many of the others could take the agent in, which it moves to the front.
static size_t keep_open_kin(const Matching *matching, Row row, Row *others, size_t count) {
  const GroupingTraits *grouping_traits = matching->affinities->grouping_traits;
  uint32_t own_size = matching->sizes[matching->hosts[row]], least = own_size == 1 ? 1 : own_size + 1;
  size_t kept = 0;
  for (size_t i = 0; i < count; i++) {
    Row other = others[kept] = others[i];
    uint32_t size = matching->sizes[other];
    kept += size >= least && size < sharing_settings(matching->world->model)->largest &&
            grouping_traits[other].group_key == grouping_traits[row].group_key;
  }
  return kept;
}

// All in one neighbourhood would ask the same host, so it is narrowed until it holds about two groups' worth.
static double neighbourhood_squared(const World *world, size_t count) {
  const SharingSettings *settings = sharing_settings(world->model);
  double share = 2.0 * settings->largest / (double)count, radius = groups_of(world)->radius;
  return share >= 1
             ? INFINITY
             : radius * radius * (world->box->dimensions == 2 ? share : maths_exp(maths_log(share) * 2 / 3));
}

// Returns ROW_NONE if there is none. `has_kin` says whether a later round could find one.
static Row choose_host(const Matching *matching, Row row, Row *others, size_t count, bool *has_kin) {
  const World *world = matching->world;
  const SharingSettings *settings = sharing_settings(world->model);
  const GroupingTraits *grouping_traits = matching->affinities->grouping_traits, own = grouping_traits[row];
  count = keep_open_kin(matching, row, others, count);
  Row best = row;
  double best_score = priority_of(world, row), farthest = neighbourhood_squared(world, count);
  for (const Row *other = others; other < others + count; other++) {
    uint32_t size = matching->sizes[*other];
    Vec way = box_offset(world->box, world->agents.position[row], world->agents.position[*other]);
    if (vec_dot(way, way) > farthest) continue;
    double calm = lesser_of(own.calm, grouping_traits[*other].calm),
           strain = affinities_strain(matching->affinities, row, *other);
    if (calm == 0 || calm < settings->thresholds[1] * strain) continue;
    double score = size == 1 ? priority_of(world, *other) : size / (1 + settings->thresholds[1] * strain);
    *has_kin = true;
    if (!outranks(world, score, *other, best_score, best) ||
        affinities_are_walled_apart(matching->affinities, row, *other))
      continue;
    best = *other;
    best_score = score;
  }
  return best == row ? ROW_NONE : best;
}

static void post_proposal(const Matching *matching, SparseExchange *proposals, Row row, Row host) {
  const World *world = matching->world;
  const Table *table = &world->agents.table;
  Proposal proposal = {
      host, row, host, world->comm->rank, table->id[row], affinities_strain(matching->affinities, row, host)};
  int rank = host < table->owned ? world->comm->rank : halo_owner(&world->halo, host, &proposal.host);
  sparse_send(proposals, rank, &proposal);
  matching->asks[row] = true;
}

static void make_grid(Matching *matching) {
  const World *world = matching->world;
  const Agents *agents = &world->agents;
  RowList rows = {0};
  KERNEL_CALL(rows_of_types, agents->type, agents->table.count, sharing_settings(world->model)->types, &rows);
  Spheres input = {.positions = agents->position, .rows = rows.items, .count = (Row)rows.count};
  grid_build(&matching->grid, world->box, input, groups_of(world)->radius);
  free(rows.items);
}

static void find_near(const Matching *matching, const Row *rows, size_t count, RowList *found, size_t *ends) {
  const World *world = matching->world;
  if (sharing_settings(world->model)->adaptive)
    KERNEL_CALL(grid_near_each, &matching->grid, world->agents.position, rows, count,
                (float)groups_of(world)->radius, found, ends);
  else
    neighbours_find(matching->neighbours, sharing_settings(world->model)->search, rows, count, found, ends);
}

static SparseExchange make_proposals(Matching *matching) {
  SparseExchange proposals = SPARSE_EXCHANGE_OF(Proposal);
  RowList *seekers = &matching->seekers, found = {0};
  size_t kept = 0;
  for (size_t next = 0; next < seekers->count;) {
    Row rows[BATCH + MAX_LANES] = {0};
    size_t count = 0, ends[BATCH];
    for (; count < BATCH && next < seekers->count; next++)
      if (may_seek(matching, seekers->items[next])) rows[count++] = seekers->items[next];
    if (count == 0) break;
    found.count = 0;
    find_near(matching, rows, count, &found, ends);
    LIST_RESERVE(found, found.count + 1);
    for (size_t i = 0, first = 0; i < count; first = ends[i++]) {
      bool has_kin = false;
      Row host = choose_host(matching, rows[i], found.items + first, ends[i] - first, &has_kin);
      if (host != ROW_NONE) post_proposal(matching, &proposals, rows[i], host);
      if (has_kin) seekers->items[kept++] = rows[i];
    }
  }
  seekers->count = kept;
  free(found.items);
  return proposals;
}

static int closest_first(const void *first, const void *second) {
  const Proposal *a = first, *b = second;
  if (a->host != b->host) return a->host < b->host ? -1 : 1;
  if (a->strain != b->strain) return a->strain < b->strain ? -1 : 1;
  return (a->id > b->id) - (a->id < b->id);
}

// One who has itself asked to join another takes no one.
static void answer_proposals(const Matching *matching, SparseExchange *exchange) {
  World *world = matching->world;
  sparse_exchange(exchange, world->comm);
  Proposal *proposals = (Proposal *)exchange->bytes.items;
  size_t count = sparse_count(exchange);
  for (size_t i = 0; i < count; i++)
    if (proposals[i].rank != world->comm->rank)
      proposals[i].host = halo_owned_row(&world->halo, proposals[i].rank, proposals[i].host);
  if (count > 1) qsort(proposals, count, sizeof *proposals, closest_first);
  SparseExchange accepted = SPARSE_EXCHANGE_OF(Proposal);
  for (const Proposal *proposal = proposals; count-- > 0; proposal++)
    if (!matching->asks[proposal->host] &&
        matching->sizes[proposal->host]++ < sharing_settings(world->model)->largest)
      sparse_send(&accepted, proposal->rank, proposal);
  sparse_exchange(&accepted, world->comm);
  for (size_t i = 0; i < sparse_count(&accepted); i++) {
    const Proposal *proposal = sparse_record(&accepted, i);
    matching->hosts[proposal->proposer] = proposal->host_for_proposer;
  }
  sparse_free(&accepted);
}

void matching_run(World *world, Neighbours *neighbours, const Affinities *affinities, Row *hosts,
                  uint32_t *sizes) {
  Row owned = world->agents.table.owned;
  Matching matching = {world, neighbours, affinities, hosts, sizes, NEW(bool, owned), {0}, {0}};
  if (sharing_settings(world->model)->adaptive) make_grid(&matching);
  LIST_RESIZE(matching.seekers, owned);
  for (Row row = 0; row < owned; row++) matching.seekers.items[row] = row;
  count_sizes(&matching);
  for (int round = 0; round < ROUNDS; round++) {
    memset(matching.asks, 0, owned);
    SparseExchange proposals = make_proposals(&matching);
    answer_proposals(&matching, &proposals);
    sparse_free(&proposals);
    count_sizes(&matching);
  }
  grid_free(&matching.grid);
  free(matching.asks);
  free(matching.seekers.items);
}
