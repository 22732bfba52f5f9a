// Sites and arcs by their ids, as they are before a rank gives them rows.
#pragma once

#include "base/comm.h"
#include "features/sites/settings.h"

typedef struct {
  uint64_t id;
  Position position;
  uint32_t block, degree;
} ListedSite;

typedef struct {
  uint64_t to;
  double length;
  int64_t owner; // of the site that it leads to
} ListedArc;

// The sites that a rank is to own. Each has its arcs, after those of the site before it, in the order of
// `to`.
typedef struct {
  LIST(ListedSite) sites;
  LIST(ListedArc) arcs;
} SiteList;

// These two are collective, and give each rank a share of the graph.
bool site_list_lattice(SiteList *site_list, const Model *model, const Comm *comm, Error *error);
bool site_list_files(SiteList *site_list, const Model *model, Comm *comm, Error *error);
// The id that a site would have at the lattice's point nearest to this one.
uint64_t lattice_id_near(const Model *model, Vec point);

// Adds a site with these arcs, which it may reorder. Of several to one site the shortest is kept, and none to
// itself.
void site_list_add(SiteList *site_list, ListedSite site, ListedArc *arcs, size_t count);
// Whether a rank has the memory for so many. If not, says so.
bool site_list_fits(const Model *model, double sites, double arcs, Error *error);
void site_list_free(SiteList *site_list);
// For each site, and each direction of each arc, at the peak while the graph is made.
enum { BYTES_PER_SITE = 150, BYTES_PER_ARC = 40 };
