// Turns the meetings that features list into the edges of a graph.
#include "features/spaceless/meetings.h"

#include "base/random.h"

// A rank's share of a graph is made whole up to this many meetings, and a sample has about a quarter of that.
enum { MANY_MEETINGS = 1 << 19, SAMPLED_MEETINGS = 1 << 17, RUNS_PER_RANK = 512, NEARBY_ROWS = 64 };
// Meetings are sent in parts, so that those in transit take little memory.
enum { MAX_BATCHES = 8, BUCKETS = 1 << 14 };

// With this share of the edges between nearby rows, the ids are taken to tell who belongs together.
static const double telling_share = 0.15;

void meetings_list(World *world, Meetings *meetings) {
  meetings->count = 0;
  FOR_FEATURES (feature, world->model->features, list_meetings) feature->list_meetings(world, meetings);
}

uint32_t *meetings_count_work(const World *world, const Meetings *meetings) {
  const Agents *agents = &world->agents;
  uint32_t *work = NEW(uint32_t, agents->table.owned);
  for (Row row = 0; row < agents->table.owned; row++)
    work[row] = 1 + (uint32_t)world->model->types.items[agents->type[row]].rules.count;
  for (size_t i = 0; i < meetings->count; i++) work[meetings->items[i].row]++;
  return work;
}

// A key's hash says, by its low half, which of the samples or batches it is in.
static uint32_t part_of(uint64_t hash, uint32_t parts) {
  return (uint32_t)((hash & UINT32_MAX) * parts >> 32);
}

static uint32_t bucket_of(uint64_t hash) {
  return (uint32_t)(hash >> 32) % BUCKETS;
}

// No cut can keep together a group that is larger than a rank's share, and its members would all be sent to
// one rank. Such groups are found by the counts of their keys' buckets. Release the result with free().
static bool *find_giants(const World *world, const Meetings *meetings) {
  uint64_t *counts = NEW(uint64_t, BUCKETS), total = 0;
  for (size_t i = 0; i < meetings->count; i++) counts[bucket_of(random_scramble(meetings->items[i].key))]++;
  comm_sum(world->comm, counts, BUCKETS);
  for (size_t i = 0; i < BUCKETS; i++) total += counts[i];
  uint64_t share = comm_total(world->comm, world->agents.table.owned) / (uint64_t)world->comm->size;
  bool *is_giant = NEW(bool, BUCKETS);
  for (size_t i = 0; i < BUCKETS; i++) is_giant[i] = counts[i] > share + share / 8 + 2 * total / BUCKETS + 2;
  free(counts);
  return is_giant;
}

typedef struct {
  uint64_t key; // its hash, and never 0
  VertexName member;
} Attendance;

// Those of one key come to one rank.
static SparseExchange gather(const World *world, const Meetings *meetings, const bool *is_giant,
                             GraphDetail detail, uint32_t sample) {
  SparseExchange exchange = SPARSE_EXCHANGE_OF(Attendance);
  for (const Meeting *meeting = meetings->items;
       meetings->count > 0 && meeting < meetings->items + meetings->count; meeting++) {
    uint64_t hash = random_scramble(meeting->key);
    if (part_of(hash, detail.samples) != sample || is_giant[bucket_of(hash)]) continue;
    sparse_send(&exchange, sparse_home_rank(world->comm, hash),
                &(Attendance){hash | 1, vertex_name(world->comm->rank, meeting->row >> detail.run_bits)});
  }
  sparse_exchange(&exchange, world->comm);
  return exchange;
}

// Replaces each key by the name of its star's centre, which is drawn by lot.
static void choose_centres(SparseExchange *exchange) {
  Attendance *all = (Attendance *)exchange->bytes.items;
  Map centre_of = {0};
  map_reserve(&centre_of, sparse_count(exchange) / 2);
  for (uint32_t i = 0; i < sparse_count(exchange); i++) {
    uint32_t known = map_add(&centre_of, all[i].key, i);
    if (random_scramble(all[i].key + all[i].member) < random_scramble(all[i].key + all[known].member))
      map_slot(&centre_of, all[i].key)->value = i;
  }
  for (size_t i = 0; i < sparse_count(exchange); i++)
    all[i].key = all[map_find(&centre_of, all[i].key)].member;
  map_free(&centre_of);
}

static double share_of_nearby(const World *world, const Meetings *meetings, GraphDetail detail) {
  enum { NEARBY, ALL };
  bool *is_giant = find_giants(world, meetings);
  SparseExchange exchange = gather(world, meetings, is_giant, detail, 0);
  choose_centres(&exchange);
  uint64_t counts[2] = {0};
  for (size_t i = 0; i < sparse_count(&exchange); i++) {
    const Attendance *edge = sparse_record(&exchange, i);
    counts[ALL] += edge->key != edge->member;
    counts[NEARBY] +=
        edge->key != edge->member && edge->key - edge->member + NEARBY_ROWS <= 2 * (uint64_t)NEARBY_ROWS;
  }
  sparse_free(&exchange);
  free(is_giant);
  comm_sum(world->comm, counts, LENGTH(counts));
  return counts[ALL] ? (double)counts[NEARBY] / (double)counts[ALL] : 1;
}

static uint64_t mean_of(uint64_t value, const Comm *comm) {
  return comm_total(comm, value) / (uint64_t)comm->size;
}

GraphDetail meetings_choose_detail(const World *world, const Meetings *meetings) {
  uint64_t count = mean_of(meetings->count, world->comm),
           rows = mean_of(world->agents.table.owned, world->comm);
  GraphDetail detail = {.samples = (uint32_t)(count / SAMPLED_MEETINGS)};
  if (count <= MANY_MEETINGS || share_of_nearby(world, meetings, detail) < telling_share)
    return (GraphDetail){.samples = 1};
  while (rows >> detail.run_bits > 2 * (uint64_t)RUNS_PER_RANK) detail.run_bits++;
  return detail;
}

DistGraphBuilder meetings_gather_edges(const World *world, const Meetings *meetings, GraphDetail detail,
                                       uint32_t sample) {
  Row owned = world->agents.table.owned;
  DistGraphBuilder builder = dist_graph_begin(owned ? ((owned - 1) >> detail.run_bits) + 1 : 0, world->comm);
  bool *is_giant = find_giants(world, meetings);
  uint64_t batches = 1 + mean_of(meetings->count, world->comm) / detail.samples / MANY_MEETINGS;
  batches = batches < MAX_BATCHES ? batches : MAX_BATCHES;
  detail.samples *= (uint32_t)batches;
  for (uint32_t batch = 0; batch < batches; batch++) {
    SparseExchange exchange = gather(world, meetings, is_giant, detail, sample * (uint32_t)batches + batch);
    choose_centres(&exchange);
    for (size_t i = 0; i < sparse_count(&exchange); i++) {
      const Attendance *edge = sparse_record(&exchange, i);
      dist_graph_add(&builder, edge->key, edge->member, 1);
      dist_graph_add(&builder, edge->member, edge->key, 1);
    }
    sparse_free(&exchange);
    dist_graph_deliver(&builder, false);
  }
  free(is_giant);
  return builder;
}
