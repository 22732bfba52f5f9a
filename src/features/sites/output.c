// This rank's sites, with their fields, and its arcs, as tables of a snapshot. An arc is written once.
#include "features/sites/feature.h"
#include "features/sites/sites.h"

#include <string.h>

static void add_sites(Sheets *sheets, const Sites *sites, const Model *model) {
  const SiteGraph *graph = &sites->graph;
  Sheet *sheet = sheets_add(sheets, "sites", graph->table.owned);
  size_t axes = (size_t)model->box.dimensions;
  double *points = ARENA_NEW(&sheets->arena, double, sheet->rows *axes);
  for (Row row = 0; row < sheet->rows; row++)
    memcpy(points + row * axes, box_point(&model->box, graph->place[row]).at, axes * sizeof *points);
  sheet_add_array(sheet, "id", HDF5_U64, 0, graph->table.id);
  sheet_add_array(sheet, "position", HDF5_F64, axes, points);
  for (size_t i = 0; i < site_settings(model)->field_count; i++) {
    const char *name = site_settings(model)->fields[i].name;
    sheet_add_array(sheet, name, HDF5_F64, 0, sites->fields[i].intensity);
    if (sites->fields[i].payload)
      sheet_add_array(sheet, arena_adopt(&sheets->arena, memory_printf("%s.payload", name)), HDF5_F64, 0,
                      sites->fields[i].payload);
  }
}

static void add_arcs(Sheets *sheets, const SiteGraph *graph) {
  Sheet *sheet = sheets_add(sheets, "arcs", 0);
  const uint64_t *ids = graph->table.id;
  size_t most = graph->first_arc[graph->table.owned];
  uint64_t *from = ARENA_NEW(&sheets->arena, uint64_t, most), *to = ARENA_NEW(&sheets->arena, uint64_t, most);
  double *lengths = ARENA_NEW(&sheets->arena, double, most);
  for (Row row = 0; row < graph->table.owned; row++)
    for (uint32_t arc = graph->first_arc[row]; arc < graph->first_arc[row + 1]; arc++) {
      if (ids[graph->arc_to[arc]] < ids[row]) continue;
      from[sheet->rows] = ids[row];
      to[sheet->rows] = ids[graph->arc_to[arc]];
      lengths[sheet->rows++] = site_graph_length(graph, arc);
    }
  sheet_add_array(sheet, "from", HDF5_U64, 0, from);
  sheet_add_array(sheet, "to", HDF5_U64, 0, to);
  sheet_add_array(sheet, "length", HDF5_F64, 0, lengths);
}

void sites_add_tables(Sheets *sheets, const Snapshot *snapshot) {
  const Sites *sites = sites_of(snapshot->world);
  if (extract_takes(snapshot->extract, "sites", snapshot->extract->takes_space))
    add_sites(sheets, sites, snapshot->model);
  if (extract_takes(snapshot->extract, "arcs", false)) add_arcs(sheets, &sites->graph);
}
