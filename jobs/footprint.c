#include "jobs/footprint.h"

#include "formats/csv.h"
#include "formats/hdf5_reader.h"
#include "io/number_text.h"
#include "space/agents.h"

// Fitted to the peak resident size of the examples. Columns have room to spare and are copied to be sorted
// and written; the rest is anchors, grids, pairs and forces. A rank starts with MPI and HDF5.
static const double COPIES_OF_COLUMNS = 3, OTHER_BYTES_PER_AGENT = 50, BYTES_PER_RANK = 24e6;

// The run says what is wrong with a file that is no snapshot.
static double count_agents(const char *snapshot) {
  Hdf5Reader reader = hdf5_reader_open(snapshot);
  uint64_t rows = hdf5_reader_shape(&reader, "agents/id").rows;
  hdf5_reader_close(&reader);
  return (double)rows;
}

static double count_rows(const char *path, Error *error) {
  static const char *const required[] = {"x", "y"};
  Csv *csv = csv_open(path, required, LENGTH(required), error);
  double rows = 0;
  while (csv && csv_next(csv, error)) rows++;
  csv_close(csv);
  return rows;
}

static double count_lattice(const Model *model, const Supply *supply) {
  double volume = box_volume(&model->box);
  if (supply->region != NO_INDEX)
    volume = fmin(volume, region_volume(model->regions.items[supply->region].shape));
  for (size_t i = 0; i < model->walls.count; i++) {
    const Wall *wall = &model->walls.items[i];
    if (wall->keeps_inside) volume = fmin(volume, region_volume(model->regions.items[wall->region].shape));
  }
  return round(volume / pow(supply->spacing, model->box.dimensions));
}

bool footprint_of(Footprint *footprint, const Model *model, Error *error) {
  Agents agents;
  agents_init(&agents, model);
  *footprint =
      (Footprint){.bytes_per_agent =
                      COPIES_OF_COLUMNS * (double)table_record_size(&agents.table, 0) + OTHER_BYTES_PER_AGENT,
                  .grows = model->sources.count > 0 || model->adhesion.on ||
                           model->action_kinds & (1U << ACTION_SPAWN | 1U << ACTION_DIVIDE)};
  table_free(&agents.table);
  for (size_t i = 0; i < model->start.count; i++) {
    const Supply *supply = &model->start.items[i];
    footprint->agents += supply->kind == SUPPLY_SNAPSHOT  ? count_agents(supply->path)
                         : supply->kind == SUPPLY_FILE    ? count_rows(supply->path, error)
                         : supply->kind == SUPPLY_LATTICE ? count_lattice(model, supply)
                                                          : floor(supply->count);
  }
  return error->status == STATUS_OK;
}

double footprint_bytes(const Footprint *footprint, uint32_t ranks) {
  return footprint->agents * footprint->bytes_per_agent + ranks * BYTES_PER_RANK;
}

static void print_bytes(FILE *stream, double bytes) {
  bool is_large = bytes >= 999.5e6;
  fprintf(stream, "%s %s", number_rough(round(bytes / 1e6) / (is_large ? 1000 : 1)).text,
          is_large ? "GB" : "MB");
}

void footprint_print(FILE *stream, const Footprint *footprint, uint32_t ranks) {
  double bytes = footprint_bytes(footprint, ranks);
  fputs("Memory: about ", stream);
  print_bytes(stream, bytes / ranks);
  if (ranks > 1) {
    fputs(" a rank and ", stream);
    print_bytes(stream, bytes);
    fputs(" in all", stream);
  }
  fprintf(stream, ", for %s starting agents%s\n", number_rough(footprint->agents).text,
          footprint->grows ? "; new agents and adhesion edges add to that" : "");
}
