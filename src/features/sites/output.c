// This rank's sites, with their fields, and its arcs, as tables of a snapshot. An arc is written once.
#include "features/sites/feature.h"
#include "features/sites/sites.h"

#include <string.h>

static const double *list_values(OutputTables *output_tables, FieldValues *values, bool of_payload,
                                 Row count) {
  double *listed = ARENA_NEW(&output_tables->arena, double, count);
  for (Row row = 0; row < count; row++) field_values_load(values, of_payload, &row, 1, listed + row);
  return listed;
}

static void add_sites(OutputTables *output_tables, Sites *sites, const Model *model) {
  const SiteGraph *graph = &sites->graph;
  OutputTable *output_table = output_tables_add(output_tables, "sites", graph->table.owned);
  size_t axes = (size_t)model->box.dimensions;
  double *points = ARENA_NEW(&output_tables->arena, double, output_table->rows *axes);
  for (Row row = 0; row < output_table->rows; row++)
    memcpy(points + row * axes, box_point_finely(&model->box, graph->position[row], 0).at,
           axes * sizeof *points);
  output_table_add_array(output_table, "id", HDF5_U64, 0, graph->table.id);
  output_table_add_array(output_table, "position", HDF5_F64, axes, points);
  for (size_t i = 0; i < site_settings(model)->field_count; i++) {
    const char *name = site_settings(model)->fields[i].name;
    output_table_add_array(output_table, name, HDF5_F64, 0,
                           list_values(output_tables, &sites->fields[i], false, graph->table.owned));
    if (site_settings(model)->fields[i].has_payload)
      output_table_add_array(output_table,
                             arena_adopt(&output_tables->arena, memory_printf("%s.payload", name)), HDF5_F64,
                             0, list_values(output_tables, &sites->fields[i], true, graph->table.owned));
  }
}

static void add_arcs(OutputTables *output_tables, const SiteGraph *graph) {
  OutputTable *output_table = output_tables_add(output_tables, "arcs", 0);
  const uint64_t *ids = graph->table.id;
  size_t most = 0;
  for (Row row = 0; row < graph->table.owned; row++)
    most += site_graph_arcs(graph, row).end - site_graph_arcs(graph, row).first;
  uint64_t *from = ARENA_NEW(&output_tables->arena, uint64_t, most),
           *to = ARENA_NEW(&output_tables->arena, uint64_t, most);
  double *lengths = ARENA_NEW(&output_tables->arena, double, most);
  for (Row row = 0; row < graph->table.owned; row++)
    FOR_ARCS (arc, graph, row) {
      uint64_t other = ids[site_graph_follow(graph, row, arc)];
      if (other < ids[row]) continue;
      from[output_table->rows] = ids[row];
      to[output_table->rows] = other;
      lengths[output_table->rows++] = site_graph_length(graph, arc);
    }
  output_table_add_array(output_table, "from", HDF5_U64, 0, from);
  output_table_add_array(output_table, "to", HDF5_U64, 0, to);
  output_table_add_array(output_table, "length", HDF5_F64, 0, lengths);
}

void sites_add_tables(OutputTables *output_tables, const Snapshot *snapshot) {
  Sites *sites = sites_of(snapshot->world);
  if (extract_takes(snapshot->extract, "sites", snapshot->extract->takes_space))
    add_sites(output_tables, sites, snapshot->model);
  if (extract_takes(snapshot->extract, "arcs", false)) add_arcs(output_tables, &sites->graph);
}
