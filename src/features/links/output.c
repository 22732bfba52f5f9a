// Writes links as tables of edges, and explains and sizes their kinds.
#include "features/links/output.h"

#include "features/links/ends.h"
#include "io/explanation_text.h"
#include "io/snapshot.h"
#include "model/footprint.h"

// A column's source.
typedef struct {
  const void *values;
  const Row *rows;
} EdgeColumn;

static void fill_words(const Hdf5Column *column, size_t first, size_t count, void *values) {
  const EdgeColumn *source = column->source;
  rows_gather(values, sizeof(uint64_t), source->values, sizeof(uint64_t), source->rows + first, count);
}

static void fill_bytes(const Hdf5Column *column, size_t first, size_t count, void *values) {
  const EdgeColumn *source = column->source;
  for (size_t i = 0; i < count; i++)
    ((uint8_t *)values)[i] = (uint8_t)((const double *)source->values)[source->rows[first + i]];
}

static void add_column(OutputTables *output_tables, const char *name, Hdf5Type type, EdgeColumn source) {
  EdgeColumn *kept = ARENA_NEW(&output_tables->arena, EdgeColumn, 1);
  *kept = source;
  LIST_PUSH(
      output_tables->all.items[output_tables->all.count - 1].columns,
      (Hdf5Column){
          .name = name, .type = type, .fill = type == HDF5_U8 ? fill_bytes : fill_words, .source = kept});
}

static void add_table(OutputTables *output_tables, const LinkEnds *ends, const RowList *agents) {
  const LinkKind *kind = ends->side->kind;
  RowList rows = {0};
  LIST_RESERVE(rows, 1);
  for (size_t i = 0; i < agents->count; i++) {
    LinkSpan span = link_ends_span(ends, agents->items[i]);
    for (size_t slot = span.first; slot < span.first + span.count; slot++) {
      Row row = ends->rows.items[slot];
      if (link_side_leads(ends->side, ends->table.id[row], ends->partner[row])) LIST_PUSH(rows, row);
    }
  }
  arena_adopt(&output_tables->arena, rows.items);
  OutputTable *table = output_tables_add(
      output_tables, arena_adopt(&output_tables->arena, memory_printf("links/%s", kind->name)), rows.count);
  add_column(output_tables, "source", HDF5_U64, (EdgeColumn){ends->table.id, rows.items});
  add_column(output_tables, "target", HDF5_U64, (EdgeColumn){ends->partner, rows.items});
  for (size_t i = 0; i < kind->variable_count; i++) {
    const EdgeVariable *variable = &kind->variables[i];
    add_column(output_tables, variable->name, variable->is_truth || variable->labels ? HDF5_U8 : HDF5_F64,
               (EdgeColumn){ends->values[i], rows.items});
    if (variable->labels) LIST_PUSH(table->labelled, (LabelledColumn){variable->name, kind->categories[i]});
  }
}

void links_add_tables(OutputTables *output_tables, const Snapshot *snapshot) {
  const LinkSettings *settings = link_settings(snapshot->model);
  if (!extract_takes(snapshot->extract, "links", snapshot->extract->takes_space)) return;
  RowList agents = snapshot_rows(snapshot);
  for (size_t i = 0; i < settings->kind_count; i++)
    add_table(output_tables, link_ends_indexed(snapshot->world, settings->kinds[i].first_side), &agents);
  free(agents.items);
}

typedef struct {
  uint64_t rows, loops;
} EdgeCount;

static EdgeCount count_edges(const LinkKind *kind, const LinkStart *start, Error *error) {
  EdgeCount count = {0};
  EdgeList *list = edge_list_open(&start->file, kind->variables, kind->variable_count, error);
  uint64_t ids[2];
  double values[MAX_LINK_VARIABLES];
  for (long line = 0; list && edge_list_next(list, ids, values, &line, error); count.rows++)
    count.loops += ids[0] == ids[1];
  edge_list_close(list);
  return count;
}

// Its row of the table and its slot in the index, both with room to grow.
double link_bytes_per_end(const LinkKind *kind) {
  return 1.125 * (double)(2 * sizeof(uint64_t) + 4 * sizeof(Row) + kind->variable_count * sizeof(double));
}

void links_estimate_memory(const Model *model, Footprint *footprint, Error *error) {
  enum { ROW_INDEX_BYTES = 24, SORTING_BYTES_PER_END = 8 };
  const LinkSettings *settings = link_settings(model);
  footprint->bytes_per_agent += ROW_INDEX_BYTES + (double)(settings->side_count * sizeof(LinkSpan));
  for (const LinkKind *kind = settings->kinds; kind < settings->kinds + settings->kind_count; kind++)
    for (const LinkStart *start = kind->starts; start < kind->starts + kind->start_count; start++) {
      double ends = start->kind == LINKS_FILE
                        ? 2 * (double)count_edges(kind, start, error).rows
                        : footprint->agents * start->degree * (kind->is_directed ? 2 : 1);
      footprint->shared_bytes += ends * (link_bytes_per_end(kind) + SORTING_BYTES_PER_END);
    }
}

static void print_file(const LinkKind *kind, const LinkStart *start) {
  Error unheard = {0};
  EdgeCount count = count_edges(kind, start, &unheard);
  printf("    from %s: %.0f row%s", start->file.path, (double)count.rows, count.rows == 1 ? "" : "s");
  if (count.loops > 0)
    printf(", of which %.0f would link an agent to itself, and %s skipped", (double)count.loops,
           count.loops == 1 ? "is" : "are");
  putchar('\n');
  EdgeList *list = edge_list_open(&start->file, kind->variables, kind->variable_count, &unheard);
  if (list) print_skipped_columns(edge_list_table(list));
  edge_list_close(list);
}

static void print_generator(const Model *model, const LinkStart *start) {
  static const char *const names[] = {
      [LINKS_RANDOM] = "random", [LINKS_SMALL_WORLD] = "small-world", [LINKS_SCALE_FREE] = "scale-free"};
  printf("    a %s graph of mean degree %g", names[start->kind], start->degree);
  if (start->kind == LINKS_SMALL_WORLD) printf(", with a share of %g rewired", start->rewiring);
  const char *lead = ", among ";
  for (unsigned type = 0; type < model->types.count; type++) {
    if (!types_hold(start->among, type)) continue;
    printf("%s%s", lead, model->types.items[type].name);
    lead = " and ";
  }
  putchar('\n');
}

void links_explain(const Model *model) {
  const LinkSettings *settings = link_settings(model);
  print_heading("Links", settings->kind_count);
  for (const LinkKind *kind = settings->kinds; kind < settings->kinds + settings->kind_count; kind++) {
    printf("  %s: %s%s\n", kind->name, kind->is_directed ? "directed" : "undirected",
           kind->start_count == 0 ? ", and none at the start" : "");
    print_assignments("    ", kind->state);
    for (const LinkStart *start = kind->starts; start < kind->starts + kind->start_count; start++)
      if (start->kind == LINKS_FILE)
        print_file(kind, start);
      else
        print_generator(model, start);
  }
}
