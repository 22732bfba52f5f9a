// The ends of links that this rank's agents have. They are the rows of a child table for each side, and so go
// where their agents go. An index lists each agent's ends in the order of its partners' ids.
#pragma once

#include "features/links/row_index.h"
#include "features/links/settings.h"
#include "partition/sparse_exchange.h"
#include "world/world.h"

// An agent's slots in the index.
typedef struct {
  size_t first;
  uint32_t count, room;
} LinkSpan;

typedef struct {
  const LinkSide *side;
  Table table;
  uint64_t *partner;
  Row *partner_row; // in an exchanged world. At other times it is a hint, and may be anything
  double *values[MAX_LINK_VARIABLES];

  LIST(LinkSpan) spans;   // by agent
  RowList partners, rows; // by slot: the partner's row among the agents, and the end's in the table
  uint64_t indexed_at;    // the table's count of rearrangements, plus 1; or 0 if the index is stale
  Row indexed_rows;
} LinkEnds;

typedef struct {
  LinkEnds *sides;
  RowIndex agents;        // as the last exchange left them
  Row owned;              // likewise
  bool has_unplaced;      // some end does not know its partner's row
  bool has_unnamed;       // some end may be that of a newborn agent, or lead to one
  SparseExchange notices; // scratch
} Links;

static inline Links *links_in(const World *world) {
  return world->states[links_feature.slot];
}

// NOLINTBEGIN(bugprone-macro-parentheses): one argument is a declared name
#define FOR_LINK_SIDES(ends, world)                                                                          \
  for (LinkEnds *ends = links_in(world)->sides, *end_ = ends + link_settings((world)->model)->side_count;    \
       ends < end_; ends++)
// NOLINTEND(bugprone-macro-parentheses)

// Nothing here is collective.
void link_ends_init(LinkEnds *ends, const LinkSide *side, Table *agents);
void link_ends_free(LinkEnds *ends);

static inline bool link_ends_are_indexed(const LinkEnds *ends) {
  return ends->indexed_at == ends->table.rearrangements + 1 && ends->indexed_rows == ends->table.owned;
}
// Makes the index anew, and leaves the table as it is.
void link_ends_make_index(LinkEnds *ends, Row agents);
// A side's ends, with an index that is up to date. The table may be reordered.
LinkEnds *link_ends_indexed(const World *world, int side);

// The rest need the index.
static inline LinkSpan link_ends_span(const LinkEnds *ends, Row agent) {
  return agent < ends->spans.count ? ends->spans.items[agent] : (LinkSpan){0};
}
// The slot of the agent's end that leads to the partner, or SIZE_MAX.
size_t link_ends_find(const LinkEnds *ends, Row agent, uint64_t partner);

// Names an end that is there, or is to be.
typedef struct {
  Row agent, partner_row;
  uint64_t partner;
} LinkEnd;

typedef LIST(LinkEnd) LinkEndList;

// These take time in proportion to the ends of the agents concerned, and keep their counts. They pass over
// repeats, and ends that are as wanted already. New ends get the last rows of the table, and values of 0.
void link_ends_add(LinkEnds *ends, World *world, LinkEndList *added);
void link_ends_cut(LinkEnds *ends, World *world, LinkEndList *cut);

// Adds to the number of links that the agent's field shows.
void link_ends_count(const LinkEnds *ends, World *world, Row agent, double change);
