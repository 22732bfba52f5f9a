// Estimates a run's peak memory from its model.
#include "jobs/run/memory_estimate.h"

#include "formats/hdf5_reader.h"
#include "io/number_text.h"
#include "population/agent_table.h"
#include "world/agents.h"

#include <unistd.h>

// Bytes for an agent, beside its columns: for its fate and a column of a file, for its place at the last
// rebuild, for a load, for the first of its contacts, and for clusters.
enum { BOOKKEEPING = 9, ANCHOR = 12, LOAD = 16, FIRST_LINK = 4, MARK = 4, CLUSTERING = 92 };
// Bytes for a pair in the list, most of which are narrow, and more for one in contact.
static const double pair_bytes = 4.5;
enum { CONTACT = 8, CONTACT_LINKS = 8 };
// MPI and HDF5; and, with several ranks, the rows in transit and MPI's buffers for them.
static const double bytes_per_rank = 31e6, bytes_in_transit = 21e6;
// For ghosts, and for arrays that end within a huge page. Both matter less as a rank's share grows.
static const double slack_share = 0.12, most_slack = 30e6;
// Lists of pairs leave as much again behind as they grow, until they are large enough to be given back. They
// grow less after a start on a lattice.
static const double most_outgrown = 12e6;
// Of a pair list, in mean diameters.
static const double skin = 0.55;
// The share of the volume around an agent that others fill: in a clump, and at the most.
static const double clumped_filling = 0.6, most_filling = 2;

typedef struct {
  double agents, sticky; // the second are cohesive from the start
  double scattered;      // those that do not start on a lattice
  double unsized;        // those whose radius depends on more than chance
  double radii;          // the sum over the others
} AgentCounts;

// The run says what is wrong with a file that is no snapshot.
static double count_agents(const char *snapshot) {
  Hdf5Reader reader = hdf5_reader_open(snapshot);
  uint64_t rows = hdf5_reader_shape(&reader, "agents/id").rows;
  hdf5_reader_close(&reader);
  return (double)rows;
}

static double count_source(const Model *model, const Source *source, Error *error) {
  if (source->path && access(source->path, F_OK) != 0) return 0; // a run that is resumed does without it
  switch (source->kind) {
  case SOURCE_SNAPSHOT: return count_agents(source->path);
  case SOURCE_FILE: return agent_table_count(model, source, error);
  case SOURCE_LATTICE:
    return round(model_open_volume(model, source->region) / pow(source->spacing, model->box.dimensions));
  default: return floor(source->count);
  }
}

static const Node *starting_value(const Model *model, const Source *source, int field) {
  const ActionList *lists[] = {&model->types.items[source->type == NO_INDEX ? 0 : source->type].defaults,
                               &source->settings};
  const Node *value = NULL;
  for (size_t k = 0; k < LENGTH(lists); k++)
    for (size_t i = 0; i < lists[k]->count; i++)
      if (lists[k]->items[i].field == field) value = lists[k]->items[i].value[0];
  return value;
}

// Its value if every draw gave this fraction, or NAN if it needs more than draws.
static double value_at(const Model *model, const Node *root, double fraction) {
  if (!root) return 0;
  double *values = NEW(double, (size_t)root->serial + 1);
  for (size_t i = 0; i <= root->serial; i++) {
    const Node *node = model->graph.nodes.items[i];
    bool is_draw = node->op == OP_PART && node->argument[0]->op == OP_RANDOM;
    values[i] = is_draw                                           ? fraction
                : op_is_pure(node->op) || node->op == OP_CONSTANT ? node_evaluate(node, 0, values)
                                                                  : NAN;
  }
  double value = values[root->serial];
  free(values);
  return value;
}

static double ball_volume(const Model *model, double radius) {
  return model->box.dimensions == 2 ? M_PI * radius * radius : 4 * M_PI / 3 * pow(radius, 3);
}

static void add_to_census(AgentCounts *census, const Model *model, const Source *source, double count) {
  enum { SAMPLES = 8 };
  for (int i = 0; i < SAMPLES; i++) {
    double fraction = (i + 0.5) / SAMPLES, share = count / SAMPLES;
    double radius = value_at(model, starting_value(model, source, FIELD_RADIUS), fraction);
    census->sticky +=
        value_at(model, starting_value(model, source, FIELD_COHESION), fraction) != 0 ? share : 0;
    census->unsized += isnan(radius) ? share : 0;
    census->radii += isnan(radius) ? 0 : share * radius;
  }
  census->agents += count;
}

static AgentCounts take_census(const Model *model, double *volume, Error *error) {
  AgentCounts census = {0};
  for (size_t i = 0; i < model->start.count; i++) {
    const Source *source = &model->start.items[i];
    double count = count_source(model, source, error);
    if (count == 0) continue;
    add_to_census(&census, model, source, count);
    census.scattered += source->kind == SOURCE_LATTICE ? 0 : count;
    *volume = fmax(*volume, model_open_volume(model, source->region));
  }
  return census;
}

static void add_contacts(Footprint *footprint, const Model *model, const AgentCounts *census, double volume) {
  int dimensions = model->box.dimensions;
  bool is_sized = census->unsized == 0;
  if (census->agents == 0 || (is_sized && census->radii == 0)) return;
  double radius = census->radii / census->agents, clumped = census->sticky / census->agents;
  double filling =
      is_sized ? fmin(most_filling, census->agents * ball_volume(model, radius) / volume) : clumped_filling;
  footprint->clumped_share = filling > clumped_filling ? 1 : clumped;
  filling += clumped * fmax(0, clumped_filling - filling);
  // Agents on a lattice have half of the contacts that chance would make.
  double pairs = filling * pow(2 + 2 * skin, dimensions) / 2,
         contacts =
             filling * pow(2, dimensions) / 4 * (1 + fmax(census->scattered / census->agents, 2 * clumped));
  footprint->contacts = contacts;
  // The list makes way for the grid that sorts the rows.
  footprint->contact_bytes = fmax(pair_bytes * pairs, SORTING_BYTES - ANCHOR) + CONTACT * contacts +
                             model_asks_who_touches(model) * (FIRST_LINK + CONTACT_LINKS * contacts) +
                             model_picks_who_touches(model) * MARK;
}

// Quantiles of one value share a sample. Only one Gini coefficient is sorted at a time.
static double sample_bytes(const Model *model) {
  enum { SAMPLE = 12, SORT = 56 };
  Map samples = {0};
  bool sorts = false;
  for (size_t i = 0; i < model->graph.nodes.count; i++) {
    const Node *node = model->graph.nodes.items[i];
    if (node->op != OP_WORLD_QUANTILE && node->op != OP_WORLD_GAPS) continue;
    map_add(&samples,
            (uint64_t)(node->index + 1) << 48 | (uint64_t)node->argument[0]->serial << 24 |
                node->argument[1]->serial,
            0);
    sorts |= node->op == OP_WORLD_GAPS;
  }
  double bytes = SAMPLE * (double)samples.count + SORT * sorts;
  map_free(&samples);
  return bytes;
}

static double working_bytes(const Model *model) {
  int searches = 0;
  for (size_t i = 0; i < model->searches.count; i++)
    searches += !model->searches.items[i].touching && !model->searches.items[i].type;
  unsigned kinds = model->action_kinds;
  int loads = (model->physics.stiffness > 0) + !!(kinds & 1U << ACTION_PUSH) + !!(kinds & 1U << ACTION_MOVE);
  int order = model_has_contacts(model) ? ANCHOR : searches > 0 ? SORTING_BYTES : 0;
  return sample_bytes(model) + BOOKKEEPING + order + SEARCHING_BYTES * searches + LOAD * loads +
         CLUSTERING * (model->cluster_questions.count > 0);
}

bool footprint_of(Footprint *footprint, const Model *model, Error *error) {
  double volume = 0;
  AgentCounts census = take_census(model, &volume, error);
  Agents agents;
  agents_init(&agents, model, model->sleeping.is_adaptive);
  *footprint = (Footprint){
      .agents = census.agents,
      .bytes_per_agent = (double)table_record_size(&agents.table, 0) + working_bytes(model),
      .bytes_on_each_rank = bytes_per_rank,
      .grows = model->sources.count > 0 || model->action_kinds & (1U << ACTION_SPAWN | 1U << ACTION_DIVIDE)};
  agents_free(&agents);
  if (model_has_contacts(model)) add_contacts(footprint, model, &census, volume);
  FOR_FEATURES (feature, model->features, estimate_memory) feature->estimate_memory(model, footprint, error);
  footprint->bytes_per_agent += footprint->contact_bytes;
  footprint->bytes_on_each_rank +=
      fmin(footprint->contact_bytes * census.agents, most_outgrown * (census.scattered > 0 ? 1 : 0.2));
  return error->status == STATUS_OK;
}

double footprint_bytes(const Footprint *footprint, uint32_t ranks) {
  double bytes = footprint->agents * footprint->bytes_per_agent + footprint->shared_bytes;
  return bytes + fmin(slack_share * bytes, ranks * most_slack) +
         ranks * (footprint->bytes_on_each_rank + (ranks > 1 ? bytes_in_transit : 0));
}

// The reserve is for the launcher, MPI's buffers and files on their way out. How far a model grows cannot be
// told, so it gets at least what nearly any cluster has for a core.
double footprint_megabytes_to_ask(const Footprint *footprint, uint32_t ranks) {
  static const double margin = 1.25, margin_to_grow = 2, reserve = 250, least_to_grow = 1500, unit = 100;
  double megabytes = footprint_bytes(footprint, ranks) / ranks / (1 << 20);
  megabytes = footprint->grows ? fmax(margin_to_grow * megabytes + reserve, least_to_grow)
                               : margin * megabytes + reserve;
  return unit * ceil(megabytes / unit);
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
  fprintf(stream, ", for %s starting agents", number_rough(footprint->agents).text);
  if (footprint->cells > 0) fprintf(stream, " and %s cells of grids", number_rough(footprint->cells).text);
  fputs(footprint->grows ? "; new agents add to that\n" : "\n", stream);
  if (footprint->written_cell_bytes < 1e6) return;
  fputs("Disk: substances take ", stream);
  print_bytes(stream, footprint->written_cell_bytes);
  fputs(" each time they are written\n", stream);
}
