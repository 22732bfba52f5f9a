// Estimates the memory that a graph of sites takes.
#include "features/sites/feature.h"
#include "features/sites/site_list.h"
#include "formats/graph_files.h"

// Bytes for a site, for each field on it, for working fields out, and for each direction of an arc.
enum { SITE = 80, FIELD = 16, TALLY = 60, ARC = 12 };
// Likewise for a site's turn, and more for it and for each arc where turns may write the adjacent sites.
enum { TURN = 24, CHAINED_TURN = 48, CHAINED_ARC = 4 };
static double count_lattice(const Model *model) {
  const SiteLattice *lattice = &site_settings(model)->lattice;
  const Building *building = &model->building;
  double points = (double)(lattice->counts[0] * lattice->counts[1] * lattice->counts[2]), area = 0;
  for (size_t i = 0; i < building->floors.count; i++) area += polygons_area(building->floors.items[i].plan);
  if (area > 0) return area / (lattice->pitch[0] * lattice->pitch[1]);
  return points * model_open_volume(model, lattice->region) / box_volume(&model->box);
}

// The more of what making the graph takes, and what it takes with its fields.
void sites_estimate_memory(const Model *model, Footprint *footprint, Error *error) {
  const SiteSettings *sites = site_settings(model);
  double count = (double)sites->files.count, arcs = 0, kept = SITE;
  if (sites->layout == SITES_FROM_FILES) {
    arcs = 2 * csv_count_rows(arc_file_open(&sites->files.arcs, error).csv, error);
  } else {
    count = count_lattice(model);
    bool is_square = sites->layout == SITES_SQUARE;
    arcs = count * (sites->lattice.diagonals ? (is_square ? 8 : 26) : (is_square ? 4 : 6));
  }
  for (size_t i = 0; i < sites->field_count; i++)
    kept += FIELD + (i == 0 ? TALLY : 0) + (sites->fields[i].has_payload ? (int)sizeof(double) : 0);
  bool chains = false;
  for (size_t i = 0; i < model->passes.count; i++) chains |= sites->plans[i].reach == REACH_WRITES;
  if (model->passes.count > 0)
    kept += TURN + (chains ? CHAINED_TURN + CHAINED_ARC * arcs / fmax(count, 1) : 0);
  footprint->shared_bytes += fmax(count * BYTES_PER_SITE + arcs * BYTES_PER_ARC, count * kept + arcs * ARC);
}
