#include "partition/components.h"

#include "partition/mail.h"

#include <string.h>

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
  bool changed = lower || (wraps && !best->wraps);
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

void components_resolve(Components *components, const NodeRange *ranges, size_t range_count,
                        const Comm *comm) {
  if (comm->size == 1) return;
  Membership *told = memory_resize(NULL, components->count, sizeof *told);
  for (bool changed = true; changed;) {
    changed = false;
    for (size_t i = 0; i < range_count; i++) changed |= exchange_round(components, ranges[i], told, comm);
    changed = comm_any(comm, changed);
  }
  free(told);
}

typedef struct {
  uint64_t label, value, root;
} Summand;

void components_sum(Components *components, uint64_t *values, Comm *comm) {
  Mail summands = MAIL_OF(Summand);
  for (Row node = 0; node < components->count; node++) {
    const Membership *best = &components->best[node];
    if (components->parent[node] == node && best->shared)
      mail_post(&summands, mail_home(comm, best->label), &(Summand){best->label, values[node], node});
  }
  mail_deliver(&summands, comm);
  Map first_of = {0};
  Summand *summand = (Summand *)summands.bytes.items;
  for (size_t i = 0; i < mail_count(&summands); i++) {
    uint32_t first = map_add(&first_of, summand[i].label + 1, (uint32_t)i);
    if (first != i) summand[first].value += summand[i].value;
  }
  for (size_t i = 0; i < mail_count(&summands); i++)
    summand[i].value = summand[map_find(&first_of, summand[i].label + 1)].value;
  mail_deliver(&summands, comm); // back to where each came from
  summand = (Summand *)summands.bytes.items;
  for (size_t i = 0; i < mail_count(&summands); i++) values[summand[i].root] = summand[i].value;
  map_free(&first_of);
  mail_free(&summands);
}
