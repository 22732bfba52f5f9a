// Labels the connected components of a graph that spans ranks.
#include "partition/components.h"

#include "partition/sparse_exchange.h"

#include <string.h>

// Most components have converged by then.
enum { ROUNDS_WITHOUT_SHORTCUTS = 3 };

Components components_create(Row count) {
  Components components = {count, NEW(Row, count), NEW(Span, count), NEW(Membership, count)};
  for (Row node = 0; node < count; node++) components.parent[node] = node;
  return components;
}

void components_free(Components *components) {
  free(components->parent);
  free(components->from_parent);
  free(components->best);
}

// Afterwards from_parent[node] is the offset from the root.
Row components_root(Components *components, Row node) {
  Row root = node;
  Span offset = {0};
  for (; components->parent[root] != root; root = components->parent[root])
    offset = span_add(offset, components->from_parent[root]);
  while (node != root) {
    Row next = components->parent[node];
    Span rest = span_sub(offset, components->from_parent[node]);
    components->parent[node] = root;
    components->from_parent[node] = offset;
    node = next;
    offset = rest;
  }
  return root;
}

Membership components_membership(Components *components, Row node) {
  Membership membership = components->best[components_root(components, node)];
  membership.offset = span_add(membership.offset, components->from_parent[node]);
  return membership;
}

// Takes in what is known of a node from elsewhere. True if that was news.
static bool learn(Components *components, Row node, Membership news) {
  Membership *best = &components->best[components_root(components, node)];
  Span offset = span_sub(news.offset, components->from_parent[node]);
  bool lower = news.label < best->label;
  bool wraps =
      news.wraps || (news.label == best->label && memcmp(&offset, &best->offset, sizeof offset) != 0);
  bool relabelled = lower || (news.label == best->label && news.label != 0 && news.home < best->home);
  bool changed = relabelled || (wraps && !best->wraps);
  if (relabelled) best->home = news.home;
  if (lower) {
    best->label = news.label;
    best->offset = offset;
  }
  best->wraps |= wraps;
  best->shared |= news.shared;
  return changed;
}

void components_link(Components *components, Row a, Row b, Span span) {
  Row root_a = components_root(components, a), root_b = components_root(components, b);
  Span between = span_sub(span_add(components->from_parent[a], span), components->from_parent[b]);
  if (root_a == root_b) {
    components->best[root_a].wraps |= between.at[0] || between.at[1] || between.at[2];
    return;
  }
  bool a_stays = root_a < root_b;
  Row joining = a_stays ? root_b : root_a;
  components->parent[joining] = a_stays ? root_a : root_b;
  components->from_parent[joining] = a_stays ? between : span_sub((Span){0}, between);
  learn(components, joining, components->best[joining]);
}

// Rem's algorithm with splicing. No node's parent is higher than the node.
void components_join(Components *components, Row a, Row b) {
  Row *parent = components->parent;
  while (parent[a] != parent[b]) {
    Row higher = parent[a] > parent[b] ? a : b, next = parent[higher];
    b = a ^ b ^ higher;
    parent[higher] = parent[b];
    if (next == higher) return;
    a = next;
  }
}

void components_flatten(Components *components) {
  Row *parent = components->parent;
  for (Row node = 0; node < components->count; node++) {
    Row root = parent[node] = parent[parent[node]];
    uint64_t label = components->best[node].label;
    if (label < components->best[root].label) components->best[root].label = label;
  }
}

static Membership shared_membership(Components *components, Row node) {
  Membership membership = components_membership(components, node);
  membership.shared = true;
  return membership;
}

static bool exchange_round(Components *components, NodeRange range, Membership *told, const Comm *comm) {
  Halo *halo = range.halo;
  Row end = halo->first_ghost + halo->ghost_count;
  bool changed = false;
  for (Row row = halo->first_ghost; row < end; row++)
    told[row] = shared_membership(components, range.first + row);
  const Membership *heard = halo_reverse(halo, told, sizeof *told, comm);
  for (size_t i = 0; i < halo->rows.count; i++)
    changed |= learn(components, range.first + halo->rows.items[i], heard[i]);
  for (size_t i = 0; i < halo->rows.count; i++)
    told[halo->rows.items[i]] = shared_membership(components, range.first + halo->rows.items[i]);
  halo_forward(halo, told, sizeof *told, comm);
  for (Row row = halo->first_ghost; row < end; row++)
    changed |= learn(components, range.first + row, told[row]);
  return changed;
}

// The part of a component that local links hold together, if other ranks know of it.
typedef struct {
  Row root;
  Span from_own_label; // from the node whose label it had at the start
  Membership last;     // after the last round
  bool restless;       // its label has changed since shortcuts began
} Piece;

typedef struct {
  LIST(Piece) all;
  Map of_label; // by the label at the start, plus one
} Pieces;

static void add_piece(Pieces *pieces, Components *components, Map *seen, Row node) {
  Row root = components_root(components, node);
  uint32_t index = (uint32_t)pieces->all.count;
  if (map_add(seen, (uint64_t)root + 1, index) != index) return;
  Membership best = components->best[root];
  map_add(&pieces->of_label, best.label + 1, index);
  LIST_PUSH(pieces->all, (Piece){.root = root, .from_own_label = best.offset});
}

static Pieces list_pieces(Components *components, const NodeRange *ranges, size_t range_count) {
  Pieces pieces = {0};
  Map seen = {0};
  for (const NodeRange *range = ranges; range < ranges + range_count; range++) {
    const Halo *halo = range->halo;
    for (size_t i = 0; i < halo->rows.count; i++)
      add_piece(&pieces, components, &seen, range->first + halo->rows.items[i]);
    for (Row i = 0; i < halo->ghost_count; i++)
      add_piece(&pieces, components, &seen, range->first + halo->first_ghost + i);
  }
  map_free(&seen);
  return pieces;
}

// What a piece knows of the node that had a label. It goes to the label's home, and returns with what is
// known there.
typedef struct {
  uint64_t label;
  Membership membership; // of that node
  Span to_piece;         // from that node
  uint64_t root;         // of the piece
} LabelQuery;

static void query_labels(SparseExchange *queries, Row root, Membership about, Membership now) {
  now.offset = span_sub(now.offset, about.offset);
  if (about.label != 0) sparse_send(queries, about.home, &(LabelQuery){about.label, now, about.offset, root});
}

static void answer(Components *components, const Pieces *pieces, SparseExchange *queries) {
  for (int replying = 0; replying < 2; replying++)
    for (size_t i = 0; i < sparse_count(queries); i++) {
      LabelQuery *query = sparse_record(queries, i);
      const Piece *piece = &pieces->all.items[map_find(&pieces->of_label, query->label + 1)];
      Membership *membership = &query->membership;
      if (replying) {
        *membership = shared_membership(components, piece->root);
        membership->offset = span_sub(membership->offset, piece->from_own_label);
      } else {
        membership->offset = span_add(membership->offset, piece->from_own_label);
        learn(components, piece->root, *membership);
      }
    }
}

// Hooking and pointer jumping, after Shiloach and Vishkin: a piece tells the home of the label that it has
// lost about the new one, and asks the home of the new one whether that has been beaten too.
static void take_shortcuts(Components *components, Pieces *pieces, Comm *comm) {
  SparseExchange queries = SPARSE_EXCHANGE_OF(LabelQuery);
  for (size_t i = 0; i < pieces->all.count; i++) {
    Piece *piece = &pieces->all.items[i];
    Membership now = components->best[piece->root];
    piece->restless |= now.label != piece->last.label;
    if (now.label != piece->last.label) query_labels(&queries, piece->root, piece->last, now);
    if (piece->restless) query_labels(&queries, piece->root, now, now);
  }
  sparse_exchange(&queries, comm);
  answer(components, pieces, &queries);
  sparse_exchange(&queries, comm);
  for (size_t i = 0; i < sparse_count(&queries); i++) {
    LabelQuery *reply = sparse_record(&queries, i);
    reply->membership.offset = span_add(reply->membership.offset, reply->to_piece);
    learn(components, (Row)reply->root, reply->membership);
  }
  sparse_free(&queries);
}

// It ends with a round through the halos that changes nothing, so shortcuts can only bring the end nearer.
void components_resolve(Components *components, const NodeRange *ranges, size_t range_count, Comm *comm) {
  if (comm->size == 1) return;
  Pieces pieces = list_pieces(components, ranges, range_count);
  for (size_t i = 0; i < pieces.all.count; i++) components->best[pieces.all.items[i].root].home = comm->rank;
  Membership *told = memory_resize(NULL, components->count, sizeof *told);
  for (int round = 1;; round++) {
    bool changed = false;
    for (size_t i = 0; i < range_count; i++) changed |= exchange_round(components, ranges[i], told, comm);
    if (!comm_any(comm, changed)) break;
    if (round > ROUNDS_WITHOUT_SHORTCUTS) take_shortcuts(components, &pieces, comm);
    for (size_t i = 0; round >= ROUNDS_WITHOUT_SHORTCUTS && i < pieces.all.count; i++)
      pieces.all.items[i].last = components->best[pieces.all.items[i].root];
  }
  free(told);
  free(pieces.all.items);
  map_free(&pieces.of_label);
}

typedef struct {
  uint64_t label, value, root;
} Summand;

void components_sum(Components *components, uint64_t *values, Comm *comm) {
  if (comm->size == 1) return;
  SparseExchange summands = SPARSE_EXCHANGE_OF(Summand);
  for (Row node = 0; node < components->count; node++) {
    const Membership *best = &components->best[node];
    if (components->parent[node] == node && best->shared)
      sparse_send(&summands, best->home, &(Summand){best->label, values[node], node});
  }
  sparse_exchange(&summands, comm);
  Map first_of = {0};
  Summand *summand = (Summand *)summands.bytes.items;
  for (size_t i = 0; i < sparse_count(&summands); i++) {
    uint32_t first = map_add(&first_of, summand[i].label + 1, (uint32_t)i);
    if (first != i) summand[first].value += summand[i].value;
  }
  for (size_t i = 0; i < sparse_count(&summands); i++)
    summand[i].value = summand[map_find(&first_of, summand[i].label + 1)].value;
  sparse_exchange(&summands, comm); // back to where each came from
  summand = (Summand *)summands.bytes.items;
  for (size_t i = 0; i < sparse_count(&summands); i++) values[summand[i].root] = summand[i].value;
  map_free(&first_of);
  sparse_free(&summands);
}
