// Sites and arcs by their ids, as they are before a rank gives them rows.
#pragma once

#include "base/comm.h"
#include "features/sites/settings.h"

typedef struct {
  uint64_t id;
  Place place;
  uint32_t block, degree;
} DraftSite;

typedef struct {
  uint64_t to;
  double length;
  int64_t owner; // of the site that it leads to
} DraftArc;

// The sites that a rank is to own. Each has its arcs, after those of the site before it, in the order of
// `to`.
typedef struct {
  LIST(DraftSite) sites;
  LIST(DraftArc) arcs;
} Draft;

// These two are collective, and give each rank a share of the graph.
bool draft_lattice(Draft *draft, const Model *model, const Comm *comm, Error *error);
bool draft_files(Draft *draft, const Model *model, Comm *comm, Error *error);
// The id that a site would have at the lattice's point nearest to this one.
uint64_t lattice_id_near(const Model *model, Vec point);

// Adds a site with these arcs, which it may reorder. Of several to one site the shortest is kept, and none to
// itself.
void draft_add(Draft *draft, DraftSite site, DraftArc *arcs, size_t count);
// Whether a rank has the memory for so many. If not, says so.
bool draft_fits(const Model *model, double sites, double arcs, Error *error);
void draft_free(Draft *draft);
// For each site, and each direction of each arc, at the peak while the graph is made.
enum { BYTES_PER_SITE = 150, BYTES_PER_ARC = 40 };
