// Lists sites and arcs by their ids, and sends them to their ranks.
#include "features/sites/site_list.h"

#include "base/memory_limits.h"

static const double most_on_a_rank = 1e9;

static int by_end_then_length(const void *first, const void *second) {
  const ListedArc *a = first, *b = second;
  return a->to != b->to ? (a->to > b->to) - (a->to < b->to)
                        : (a->length > b->length) - (a->length < b->length);
}

void site_list_add(SiteList *site_list, ListedSite site, ListedArc *arcs, size_t count) {
  bool is_sorted = true;
  for (size_t i = 1; i < count; i++) is_sorted &= arcs[i - 1].to < arcs[i].to;
  if (!is_sorted) qsort(arcs, count, sizeof *arcs, by_end_then_length);
  for (size_t i = 0; i < count; i++) {
    if (arcs[i].to == site.id || (i > 0 && arcs[i].to == arcs[i - 1].to)) continue;
    LIST_PUSH(site_list->arcs, arcs[i]);
    site.degree++;
  }
  LIST_PUSH(site_list->sites, site);
}

bool site_list_fits(const Model *model, double sites, double arcs, Error *error) {
  double memory = memory_limits_of_rank().total;
  return (sites * BYTES_PER_SITE + arcs * BYTES_PER_ARC < memory && sites + arcs < most_on_a_rank) ||
         error_at(error, site_settings(model)->origin,
                  "one rank would hold %.3g sites or more, which with their arcs is more than it has room "
                  "for; make "
                  "fewer, or use more nodes",
                  sites);
}

void site_list_free(SiteList *site_list) {
  free(site_list->sites.items);
  free(site_list->arcs.items);
  *site_list = (SiteList){0};
}
