// Packs what turns have done for the ranks that are near, and applies what they send.
#include "features/sites/turn_reports.h"

#include <string.h>

// The agent's shared columns follow, of which the first is its id.
typedef struct {
  uint64_t site; // its id
  uint64_t kind;
} TurnReport;

static void list_readers(TurnReports *reports, const SiteGraph *graph) {
  const Halo *halo = &graph->halo;
  free(reports->first_reader);
  free(reports->readers);
  uint32_t *first = reports->first_reader = NEW(uint32_t, (size_t)graph->table.owned + 1);
  reports->readers = NEW(int, halo->rows.count);
  for (size_t i = 0; i < halo->rows.count; i++) first[halo->rows.items[i]]++;
  for (Row site = 0; site < graph->table.owned; site++) first[site + 1] += first[site];
  for (size_t i = 0; i < halo->readers.count; i++) {
    Segment reader = halo->readers.items[i];
    for (size_t k = reader.first; k < reader.first + reader.count; k++)
      reports->readers[--first[halo->rows.items[k]]] = reader.rank;
  }
}

void turn_reports_begin(TurnReports *reports, const World *world) {
  const Sites *sites = sites_of(world);
  if (world->comm->size > 1 && reports->layout != sites->layouts) list_readers(reports, &sites->graph);
  reports->layout = sites->layouts;
  size_t words =
      (table_record_size(&world->agents.table, COLUMN_SHARED) + sizeof(uint64_t) - 1) / sizeof(uint64_t);
  reports->exchange.size = sizeof(TurnReport) + words * sizeof(uint64_t);
}

void turn_reports_add(TurnReports *reports, const World *world, Row turn, Row site, Row agent,
                      unsigned kind) {
  if (!turn_reports_are_wanted(reports, turn)) return;
  SparseExchange *exchange = &reports->exchange;
  size_t readers = reports->first_reader[turn + 1] - reports->first_reader[turn];
  char *records = memset(sparse_extend(exchange, reports->readers + reports->first_reader[turn], readers), 0,
                         exchange->size);
  if (kind & REPORT_AGENT && world->fate.items[agent] & FATE_REMOVED) kind |= REPORT_REMOVED;
  memcpy(records, &(TurnReport){sites_of(world)->graph.table.id[site], kind}, sizeof(TurnReport));
  if (kind & REPORT_AGENT)
    table_pack(&world->agents.table, COLUMN_SHARED, &agent, 1, records + sizeof(TurnReport));
  for (size_t i = 1; i < readers; i++) memcpy(records + i * exchange->size, records, exchange->size);
}

// A rank hears of every change on its own sites and those next to them. Farther off it may have lost track of
// who is where, which no turn of its own can tell.
static void apply(World *world, Waves *waves, Row site, const TurnReport *report) {
  Sites *sites = sites_of(world);
  Agents *agents = &world->agents;
  const uint64_t *record = (const uint64_t *)(report + 1);
  bool is_born = report->kind & REPORT_BORN;
  if (!is_born && !(sites->occupant_type[site] && agents->table.id[sites->occupant[site]] == *record)) return;
  Row row = is_born ? world_add_agents(world, 1) : sites->occupant[site];
  table_unpack(&agents->table, COLUMN_SHARED, row, 1, record);
  if (report->kind & REPORT_REMOVED) {
    world->fate.items[row] = FATE_REMOVED;
    world->disturbed = true;
    turns_vacate(waves, world, row);
    return;
  }
  uint64_t now_on = site_columns(agents)->site[row];
  Row to = now_on == report->site ? site : site_graph_row(&sites->graph, now_on);
  sites->occupant_type[site] = 0;
  if (to != ROW_NONE) sites_occupy(sites, agents, row, to);
}

bool turn_reports_exchange(TurnReports *reports, World *world, Waves *waves, bool has_acted, Comm *comm) {
  SparseExchange *exchange = &reports->exchange;
  has_acted = sparse_exchange_with_flags(exchange, has_acted, comm);
  reports->ended.count = 0;
  for (size_t i = 0; i < sparse_count(exchange); i++) {
    const TurnReport *report = sparse_record(exchange, i);
    Row site = site_graph_row(&sites_of(world)->graph, report->site);
    if (site != ROW_NONE && report->kind & REPORT_AGENT) apply(world, waves, site, report);
    if (report->kind & REPORT_TURN_OVER) LIST_PUSH(reports->ended, site);
  }
  sparse_truncate(exchange, 0);
  if (reports->ended.count > 0) waves_end_turns(waves, reports->ended.items, reports->ended.count);
  return has_acted;
}

void turn_reports_free(TurnReports *reports) {
  sparse_free(&reports->exchange);
  free(reports->ended.items);
  free(reports->first_reader);
  free(reports->readers);
}
