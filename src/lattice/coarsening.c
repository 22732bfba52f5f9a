// Makes a coarser level, by joining the nodes that are connected within each block of two a side.
//
// Adding up the conductances between two such aggregates would make them twice too strong in the open, and
// halving the sum would make a pore too weak. So each aggregate has a resistance of its own, in series.
#include "geometry/bounds.h"
#include "lattice/level.h"
#include "partition/sparse_exchange.h"

#include <string.h>

// A coarse node on its way to its rank: a heading, with its resistance as the value, and then its edges.
typedef struct {
  uint64_t key;
  double value;
  uint64_t edges; // that follow a heading
} DraftRecord;

typedef struct {
  uint64_t key;
  size_t record;
} DraftHeading;

typedef struct {
  Level *fine;
  const StencilRun **run_of;
  LIST(uint64_t) keys;              // of the aggregates, in rising order
  uint32_t *first_child, *children; // by aggregate
  double *resistance_above;         // by fine node, ghosts included: that of its aggregate
  LIST(DraftRecord) records;
  LIST(DraftHeading) headings;
  double *resistance; // by coarse node
} Coarsening;

static Row root_of(Row *above, Row node) {
  while (above[node] != node) node = above[node] = above[above[node]];
  return node;
}

// Leaves in each node's `parent` the node of its aggregate that has the least key, or one nearer to that.
static void join(Coarsening *coarsening) {
  Level *fine = coarsening->fine;
  const uint64_t *keys = fine->keys.items, mask = level_block_mask(fine->layout, fine->depth + 1);
  for (Row node = 0; node < fine->count; node++) fine->parent[node] = node;
  for (RunKind kind = 0; kind < RUN_KINDS; kind++) {
    RUNS_EACH(fine, kind, run) {
      for (Row i = 0, node = run->first; i < run->count; i++, node++) {
        coarsening->run_of[node] = run;
        for (uint32_t k = 0; k < run->degree; k++) {
          Row other = fine->terms.items[run->terms + k].first + i;
          if (other >= node || (keys[node] ^ keys[other]) & mask) continue;
          Row a = root_of(fine->parent, node), b = root_of(fine->parent, other);
          fine->parent[keys[a] < keys[b] ? b : a] = keys[a] < keys[b] ? a : b;
        }
      }
    }
  }
}

// Leaves in each node's `parent` the number of its aggregate, or ROW_NONE if it has no neighbours.
static void number_aggregates(Coarsening *coarsening) {
  Level *fine = coarsening->fine;
  const uint64_t *keys = fine->keys.items;
  Row *number = NEW(Row, fine->count);
  for (Row red = 0, black = fine->red_count; red < fine->red_count || black < fine->count;) {
    Row node = black == fine->count || (red < fine->red_count && keys[red] < keys[black]) ? red++ : black++,
        root = root_of(fine->parent, node);
    number[node] = coarsening->run_of[node]->degree == 0 ? ROW_NONE
                   : root == node                        ? (Row)coarsening->keys.count
                                                         : number[root];
    if (root == node && number[node] != ROW_NONE) LIST_PUSH(coarsening->keys, keys[node]);
  }
  free(fine->parent);
  fine->parent = number;
}

static void list_children(Coarsening *coarsening) {
  const Level *fine = coarsening->fine;
  uint32_t *first = coarsening->first_child = NEW(uint32_t, coarsening->keys.count + 2);
  coarsening->children = NEW(uint32_t, fine->count);
  for (Row node = 0; node < fine->count; node++)
    if (fine->parent[node] != ROW_NONE) first[fine->parent[node] + 2]++;
  for (size_t i = 0; i < coarsening->keys.count; i++) first[i + 2] += first[i + 1];
  for (Row node = 0; node < fine->count; node++)
    if (fine->parent[node] != ROW_NONE) coarsening->children[first[fine->parent[node] + 1]++] = node;
}

// Half that of one layer of its children, whose conductance is taken to be the greatest that any has.
static double resistance_of(const Coarsening *coarsening, size_t aggregate) {
  const Level *fine = coarsening->fine;
  uint32_t first = coarsening->first_child[aggregate], end = coarsening->first_child[aggregate + 1];
  double greatest = 0, full = 1 << fine->layout->lattice->box->dimensions;
  for (uint32_t i = first; i < end; i++) {
    const StencilRun *run = coarsening->run_of[coarsening->children[i]];
    for (uint32_t k = 0; k < run->degree; k++)
      greatest = greater_of(greatest, fine->terms.items[run->terms + k].conductance);
  }
  return 1 / (greatest * greater_of(2, lesser_of(end - first, full)));
}

// Collective. Keys travel to the ghosts as the bits of doubles.
static void describe_parents(Coarsening *coarsening, const Comm *comm) {
  Level *fine = coarsening->fine;
  for (size_t aggregate = 0; aggregate < coarsening->keys.count; aggregate++) {
    double resistance = resistance_of(coarsening, aggregate);
    for (uint32_t i = coarsening->first_child[aggregate]; i < coarsening->first_child[aggregate + 1]; i++) {
      coarsening->resistance_above[coarsening->children[i]] = resistance;
      memcpy(&fine->x[coarsening->children[i]], &coarsening->keys.items[aggregate], sizeof(uint64_t));
    }
  }
  gather_forward(&fine->ghosts, fine->x, fine->x, comm);
  gather_forward(&fine->ghosts, coarsening->resistance_above, coarsening->resistance_above, comm);
}

static uint64_t key_above(const Coarsening *coarsening, Row node) {
  uint64_t key;
  memcpy(&key, &coarsening->fine->x[node], sizeof key);
  return key;
}

// Appends its records. Until its edges are summed, each has a node at its other end in `edges`.
static void draft(Coarsening *coarsening, size_t aggregate) {
  const Level *fine = coarsening->fine;
  const uint32_t *child = coarsening->children + coarsening->first_child[aggregate],
                 *end = coarsening->children + coarsening->first_child[aggregate + 1];
  DraftRecord heading = {coarsening->keys.items[aggregate], coarsening->resistance_above[*child], 0};
  size_t first = coarsening->records.count + 1;
  LIST_PUSH(coarsening->records, heading);
  for (; child < end; child++) {
    const StencilRun *run = coarsening->run_of[*child];
    for (uint32_t k = 0; k < run->degree; k++) {
      RunTerm term = fine->terms.items[run->terms + k];
      Row other = term.first + (*child - run->first);
      uint64_t key = key_above(coarsening, other);
      if (key == heading.key) continue;
      size_t i = first;
      while (i < coarsening->records.count && coarsening->records.items[i].key != key) i++;
      if (i == coarsening->records.count) LIST_PUSH(coarsening->records, (DraftRecord){key, 0, other});
      coarsening->records.items[i].value += term.conductance;
    }
  }
  coarsening->records.items[first - 1].edges = coarsening->records.count - first;
  for (size_t i = first; i < coarsening->records.count; i++) {
    DraftRecord *edge = &coarsening->records.items[i];
    edge->value = 1 / (1 / edge->value + (heading.value + coarsening->resistance_above[edge->edges]));
  }
}

static int by_key(const void *first, const void *second) {
  uint64_t a = ((const DraftHeading *)first)->key, b = ((const DraftHeading *)second)->key;
  return (a > b) - (a < b);
}

// Collective. Leaves the drafts of the rank's own coarse nodes.
static void deliver_drafts(Coarsening *coarsening, Comm *comm) {
  const Level *fine = coarsening->fine;
  SparseExchange exchange = SPARSE_EXCHANGE_OF(DraftRecord);
  bool may_move = comm->size > 1 && fine->depth + 2 > TILE_SHIFT;
  for (size_t aggregate = 0; aggregate < coarsening->keys.count; aggregate++) {
    size_t first = coarsening->records.count;
    draft(coarsening, aggregate);
    int owner =
        may_move ? level_owner(fine->layout, fine->depth + 1, coarsening->keys.items[aggregate]) : comm->rank;
    if (owner == comm->rank) continue;
    for (size_t i = first; i < coarsening->records.count; i++)
      sparse_send(&exchange, owner, &coarsening->records.items[i]);
    coarsening->records.count = first;
  }
  sparse_exchange(&exchange, comm);
  for (size_t i = 0; i < sparse_count(&exchange); i++)
    LIST_PUSH(coarsening->records, *(const DraftRecord *)sparse_record(&exchange, i));
  for (size_t i = 0; i < coarsening->records.count; i += 1 + coarsening->records.items[i].edges)
    LIST_PUSH(coarsening->headings, (DraftHeading){coarsening->records.items[i].key, i});
  if (sparse_count(&exchange) > 0)
    qsort(coarsening->headings.items, coarsening->headings.count, sizeof(DraftHeading), by_key);
  sparse_free(&exchange);
}

// Also notes where the node is, in place of its heading's record.
static void add_drafted_edges(void *context, size_t place, uint32_t node, LevelEdges *edges) {
  Coarsening *coarsening = context;
  const DraftRecord *heading = &coarsening->records.items[coarsening->headings.items[place].record];
  coarsening->headings.items[place].record = node;
  coarsening->resistance[node] = heading->value;
  for (size_t i = 1; i <= heading->edges; i++)
    LIST_PUSH(*edges, (LevelEdge){heading[i].key, heading[i].value});
}

// Collective. Turns the numbers of aggregates into places in the coarse arrays.
static void link_parents(Coarsening *coarsening, Level *coarse, Comm *comm) {
  Level *fine = coarsening->fine;
  const DraftHeading *headings = coarsening->headings.items;
  LIST(GatherRequest) requests = {0};
  Row *place = NEW(Row, coarsening->keys.count);
  for (size_t aggregate = 0, next = 0; aggregate < coarsening->keys.count; aggregate++) {
    uint64_t key = coarsening->keys.items[aggregate];
    while (next < coarse->count && headings[next].key < key) next++;
    bool is_own = next < coarse->count && headings[next].key == key;
    place[aggregate] = is_own ? (Row)headings[next].record : coarse->size++;
    if (!is_own)
      LIST_PUSH(requests,
                (GatherRequest){key, level_owner(coarse->layout, coarse->depth, key), place[aggregate]});
  }
  gather_init(&coarse->parents, requests.items, requests.count, level_find, coarse, comm);
  for (Row node = 0; node < fine->count; node++)
    fine->parent[node] = fine->parent[node] == ROW_NONE ? coarse->size : place[fine->parent[node]];
  free(requests.items);
  free(place);
}

void level_coarsen(Level *fine, Level *coarse, Comm *comm) {
  Coarsening coarsening = {fine, NEW(const StencilRun *, fine->count), .resistance_above = fine->right};
  fine->parent = NEW(uint32_t, fine->count);
  join(&coarsening);
  number_aggregates(&coarsening);
  list_children(&coarsening);
  describe_parents(&coarsening, comm);
  deliver_drafts(&coarsening, comm);
  size_t count = coarsening.headings.count;
  uint64_t *keys = NEW(uint64_t, count);
  for (size_t i = 0; i < count; i++) keys[i] = coarsening.headings.items[i].key;
  coarsening.resistance = NEW(double, count);
  level_init(coarse, fine->layout, fine->depth + 1,
             (LevelSource){keys, count, add_drafted_edges, &coarsening}, comm);
  coarse->resistance = coarsening.resistance;
  link_parents(&coarsening, coarse, comm);
  level_allocate(coarse);
  memset(fine->x, 0, fine->size * sizeof(double));
  free(fine->keys.items);
  fine->keys.items = NULL;
  free(keys);
  free((void *)coarsening.run_of);
  free(coarsening.keys.items);
  free(coarsening.first_child);
  free(coarsening.children);
  free(coarsening.records.items);
  free(coarsening.headings.items);
}
