// Answers a model's searches. What a search needs is made when it is first asked after the world has settled.
#pragma once

#include "space/world.h"

typedef struct {
  Grid grid;
  uint64_t made_at;
} SearchGrid;

typedef struct {
  const World *world;
  SearchGrid *grids; // by search
  RowList rows;      // scratch
  // The contacts of owned row r are partners[first_partner[r]] up to that of the next row.
  LIST(size_t) first_partner;
  RowList partners;
  uint64_t partners_made_at;
} Neighbours;

Neighbours neighbours_create(const World *world);
void neighbours_free(Neighbours *neighbours);
// Adds an owned agent's neighbours, in no particular order.
void neighbours_find(Neighbours *neighbours, int search, Row row, RowList *found);
// Whether an owned agent touches any that its body does not hold.
bool neighbours_is_touched(Neighbours *neighbours, Row row);
