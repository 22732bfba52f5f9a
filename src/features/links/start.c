// Makes the starting links in rounds, so that those in transit are few. A link goes to the ranks that can
// look up each of its ends, and then to the ranks of its two agents.
#include "features/links/start.h"

#include "base/memory_limits.h"
#include "features/links/generators.h"
#include "features/links/output.h"
#include "features/links/roster.h"
#include "partition/sparse_exchange.h"
#include "population/initialiser.h"

#include <inttypes.h>

enum { LINKS_IN_ROUND = 1 << 14 };

typedef struct {
  uint64_t ids[2]; // until they have been looked up, what the roster knows them by
  Row rows[2];
  int ranks[2];
  long line;
  int delivered_end;
  double values[MAX_LINK_VARIABLES]; // only those that a file may give travel
} StartingLink;

typedef LIST(Origin) LinkOrigins;

typedef struct {
  World *world;
  const LinkKind *kind;
  uint64_t id_for_zero;
  LinkOrigins origins[2]; // by side and row, if a file may give values
  Error *error;
  // These are for the present entry of `start`.
  const LinkStart *start;
  Roster roster;
  SparseExchange round;
  long failed_line;
} LinkStarter;

static bool has_file(const LinkKind *kind) {
  bool found = false;
  for (size_t i = 0; i < kind->start_count; i++) found |= kind->starts[i].kind == LINKS_FILE;
  return found;
}

static void refuse_unknown(LinkStarter *starter, uint64_t id, long line) {
  if (starter->error->status != STATUS_OK && starter->failed_line <= line) return;
  *starter->error = (Error){0};
  starter->failed_line = line;
  error_at(starter->error, (Origin){starter->start->file.path, line},
           "no starting agent%s has the id %" PRIu64 "; add it under 'start', or remove the row",
           starter->start->among == model_all_types(starter->world->model) ? "" : " of the types in 'among'",
           id);
}

static void look_up(LinkStarter *starter, int end) {
  SparseExchange *round = &starter->round;
  bool by_id = starter->start->kind == LINKS_FILE;
  for (size_t i = 0; i < sparse_count(round); i++)
    round->ranks.items[i] =
        roster_holder(&starter->roster, ((const StartingLink *)sparse_record(round, i))->ids[end], by_id);
  sparse_exchange(round, starter->world->comm);
  for (size_t i = 0; i < sparse_count(round); i++) {
    StartingLink *link = sparse_record(round, i);
    const RosterEntry *entry = roster_find(&starter->roster, link->ids[end], by_id);
    link->ranks[end] = entry ? entry->rank : RANK_NOWHERE;
    link->rows[end] = entry ? entry->row : ROW_NONE;
    if (entry)
      link->ids[end] = entry->id;
    else
      refuse_unknown(starter, link->ids[end], link->line);
  }
}

static void keep_end(LinkStarter *starter, const StartingLink *link) {
  const LinkKind *kind = starter->kind;
  int end = link->delivered_end, side = kind->is_directed ? end : 0;
  LinkEnds *ends = &links_in(starter->world)->sides[kind->first_side + side];
  Row row = ends->table.owned++;
  ends->table.id[row] = link->ids[end];
  ends->table.parent_row[row] = link->rows[end];
  ends->partner[row] = link->ids[!end];
  for (size_t i = 0; i < kind->variable_count; i++)
    ends->values[i][row] = starter->start->kind == LINKS_FILE ? link->values[i] : NAN;
  if (kind->variable_count > 0 && has_file(kind))
    LIST_PUSH(starter->origins[side], (Origin){starter->start->file.path, link->line});
}

static void keep_ends(LinkStarter *starter, const SparseExchange *arrived) {
  LinkEnds *sides = &links_in(starter->world)->sides[starter->kind->first_side];
  for (int side = 0; side <= starter->kind->is_directed; side++) {
    migration_need_room(&sides[side].table, sparse_count(arrived));
    table_resize(&sides[side].table, sides[side].table.owned + sparse_count(arrived));
  }
  for (size_t i = 0; i < sparse_count(arrived); i++) keep_end(starter, sparse_record(arrived, i));
  for (int side = 0; side <= starter->kind->is_directed; side++)
    table_resize(&sides[side].table, sides[side].table.owned);
}

// Returns whether any rank has more.
static bool finish_round(LinkStarter *starter, bool has_more) {
  SparseExchange *round = &starter->round, ends = {.size = round->size};
  look_up(starter, 0);
  look_up(starter, 1);
  for (size_t i = 0; i < sparse_count(round); i++) {
    StartingLink *link = sparse_record(round, i);
    if (link->ranks[0] == RANK_NOWHERE || link->ranks[1] == RANK_NOWHERE || link->ids[0] == link->ids[1])
      continue;
    for (link->delivered_end = 0; link->delivered_end < 2; link->delivered_end++)
      sparse_send(&ends, link->ranks[link->delivered_end], link);
  }
  sparse_truncate(round, 0);
  has_more = sparse_exchange_with_flags(&ends, has_more, starter->world->comm);
  keep_ends(starter, &ends);
  sparse_free(&ends);
  return has_more;
}

static bool has_room(const LinkStarter *starter, double links) {
  MemoryLimits room = memory_limits_of_rank();
  double ends = 2 * links / starter->world->comm->size,
         fitting = fmin(room.left / link_bytes_per_end(starter->kind), MAX_ROWS);
  return ends <= fitting ||
         error_at(
             starter->error, starter->start->origin,
             "one rank would hold the ends of %.3g links, and has room for at most %.3g in its %.0f MB under "
             "%s; make fewer, or use more nodes",
             ends / 2, fitting / 2, room.total / 1e6, room.limit);
}

static void generate(LinkStarter *starter, RandomKey key) {
  const LinkStart *start = starter->start;
  const Comm *comm = starter->world->comm;
  GraphGenerator generator = {start, starter->kind->is_directed, key, starter->roster.total};
  double least = generator_least_nodes(start, generator.is_directed);
  if ((double)generator.nodes < least)
    error_at(starter->error, start->origin,
             "a degree of %g needs at least %.0f starting agents, and there are %" PRIu64
             "; lower it, or add more",
             start->degree, least, generator.nodes);
  has_room(starter, (double)generator.nodes * start->degree / (generator.is_directed ? 1 : 2));
  if (!comm_agree(comm, starter->error)) return;
  GraphNodes targets = {0};
  uint64_t node = starter->roster.first_places[comm->rank], end = node + starter->roster.entries.count;
  StartingLink link = {0};
  do {
    for (; node < end && sparse_count(&starter->round) < LINKS_IN_ROUND; node++) {
      generator_list_targets(&generator, node, &targets);
      for (size_t i = 0; i < targets.count; i++) {
        link.ids[0] = node;
        link.ids[1] = targets.items[i];
        sparse_send(&starter->round, comm->rank, &link);
      }
    }
  } while (finish_round(starter, node < end));
  free(targets.items);
}

// Agents that one entry makes are alike, and are numbered from 1. So any of them can stand for node 0.
static uint64_t last_of_like_agents(const LinkStarter *starter) {
  const Model *model = starter->world->model;
  bool are_alike = model->start.count == 1 && model->start.items[0].kind == SOURCE_RANDOM;
  return are_alike ? starter->roster.total : 0;
}

typedef struct {
  uint64_t id;
  bool is_borrowed; // from an agent that the file may also name by its own id
  long lines[2];    // the first that have 0, and that id
} NodeZero;

static bool replace_zero(NodeZero *zero, StartingLink *link, const char *path, Error *error) {
  for (int end = 0; end < 2; end++) {
    bool is_zero = link->ids[end] == 0;
    if ((is_zero || link->ids[end] == zero->id) && !zero->lines[!is_zero]) zero->lines[!is_zero] = link->line;
    if (is_zero) link->ids[end] = zero->id;
  }
  if (zero->lines[0] && !zero->id)
    return error_at(
        error, (Origin){path, link->line},
        "no starting agent has the id 0, since holon numbers them from 1; start them from a table "
        "with a column 'id' that counts from 0, or number this file's from 1");
  if (zero->lines[1] && (zero->lines[0] || !zero->is_borrowed))
    return error_at(error, (Origin){path, zero->lines[1]},
                    "the file counts from 0, so no starting agent has the id %" PRIu64
                    "; add one under 'start', or remove the row",
                    zero->id);
  return true;
}

// Every rank checks every row, so that all report the same one.
static void read_file(LinkStarter *starter) {
  const LinkKind *kind = starter->kind;
  const Comm *comm = starter->world->comm;
  const CsvFile *file = &starter->start->file;
  Error fault = {0};
  EdgeList *list = edge_list_open(file, kind->variables, kind->variable_count, &fault);
  NodeZero zero = {.id = starter->id_for_zero ? starter->id_for_zero : last_of_like_agents(starter),
                   .is_borrowed = !starter->id_for_zero};
  StartingLink link = {0};
  for (bool has_more = list != NULL, any_has_more = true; any_has_more;) {
    for (int turn = 0; has_more && turn < LINKS_IN_ROUND * (long)comm->size; turn++) {
      has_more = edge_list_next(list, link.ids, link.values, &link.line, &fault) &&
                 replace_zero(&zero, &link, file->path, &fault);
      if (has_more && turn % comm->size == comm->rank) sparse_send(&starter->round, comm->rank, &link);
    }
    any_has_more = finish_round(starter, has_more);
    any_has_more &= comm_agree_on_first(comm, starter->error, starter->failed_line);
  }
  edge_list_close(list);
  if (fault.status != STATUS_OK) error_set(starter->error, fault.status, "%s", fault.message);
}

static void add_entry(LinkStarter *starter, const LinkStart *start) {
  World *world = starter->world;
  RandomKey key = random_key(world->model->seed, 0, (uint64_t)start->purpose);
  size_t values = start->kind == LINKS_FILE ? starter->kind->variable_count : 0;
  starter->start = start;
  starter->round = (SparseExchange){.size = offsetof(StartingLink, values) + values * sizeof(double)};
  // Early nodes become the hubs, which is to have nothing to do with their ids or types.
  starter->roster = roster_make(world, start->among,
                                start->kind == LINKS_SCALE_FREE ? random_word(key, UINT64_MAX, 0) | 1 : 0);
  if (start->kind == LINKS_FILE)
    read_file(starter);
  else
    generate(starter, key);
  roster_free(&starter->roster);
  sparse_free(&starter->round);
}

// The repeat's values go to the end that is kept.
static void merge_repeat(LinkStarter *starter, LinkEnds *ends, Origin *origins, Row kept, Row repeat) {
  for (size_t i = 0; origins && i < starter->kind->variable_count; i++) {
    double *values = ends->values[i];
    if (isnan(values[repeat]) || values[repeat] == values[kept]) continue;
    if (isnan(values[kept])) {
      values[kept] = values[repeat];
      origins[kept] = origins[repeat];
      continue;
    }
    bool is_later = origins[repeat].line > origins[kept].line;
    Origin first = origins[is_later ? kept : repeat], second = origins[is_later ? repeat : kept];
    if (starter->error->status != STATUS_OK && starter->failed_line <= second.line) return;
    *starter->error = (Error){0};
    starter->failed_line = second.line;
    error_at(starter->error, second, "this link is also at %s:%ld, with another '%s'; keep one of the rows%s",
             first.file, first.line, starter->kind->variables[i].name,
             starter->kind->is_directed ? "" : ", or give the kind 'directed: true'");
  }
}

static void drop_repeats(LinkStarter *starter, LinkEnds *ends, Origin *origins) {
  World *world = starter->world;
  bool *is_repeat = NEW(bool, ends->table.owned);
  link_ends_make_index(ends, world->agents.table.owned);
  for (Row agent = 0; agent < world->agents.table.owned; agent++) {
    LinkSpan span = link_ends_span(ends, agent);
    const Row *rows = ends->rows.items + span.first;
    double count = span.count;
    for (uint32_t i = 1, kept = 0; i < span.count; i++) {
      if (!(is_repeat[rows[i]] = ends->partner[rows[i]] == ends->partner[rows[kept]])) kept = i;
      if (is_repeat[rows[i]]) merge_repeat(starter, ends, origins, rows[kept], rows[i]);
      count -= is_repeat[rows[i]];
    }
    // A starting file may have said how many links the agent had.
    agents_set(&world->agents, world->model, ends->side->count_field, agent, vec(count, 0, 0));
  }
  RowList repeats = {0};
  for (Row row = 0; row < ends->table.owned; row++)
    if (is_repeat[row]) LIST_PUSH(repeats, row);
  table_remove(&ends->table, repeats.items, repeats.count);
  free(repeats.items);
  free(is_repeat);
}

void link_start_add(Core *core) {
  World *world = core->world;
  const LinkSettings *settings = link_settings(world->model);
  for (const LinkKind *kind = settings->kinds; kind < settings->kinds + settings->kind_count; kind++) {
    LinkStarter starter = {
        .world = world, .kind = kind, .id_for_zero = core->initialiser->id_for_zero, .error = core->error};
    for (size_t i = 0; i < kind->start_count && comm_agree(world->comm, core->error); i++)
      add_entry(&starter, &kind->starts[i]);
    bool is_good = comm_agree(world->comm, core->error);
    for (int side = 0; side <= kind->is_directed; side++) {
      if (is_good)
        drop_repeats(&starter, &links_in(world)->sides[kind->first_side + side], starter.origins[side].items);
      free(starter.origins[side].items);
    }
    if (!comm_agree_on_first(world->comm, core->error, starter.failed_line)) return;
  }
}

// Both ends draw as the leading one would, and so get the same.
static void draw_defaults(Core *core, LinkEnds *ends, size_t variable, const Routine *routine, Row first) {
  Row count = ends->table.owned - first < BLOCK ? ends->table.owned - first : BLOCK, leaders[BLOCK],
      others[BLOCK];
  for (Row i = 0, row = first; i < count; i++, row++) {
    bool leads = link_side_leads(ends->side, ends->table.id[row], ends->partner[row]);
    leaders[i] = leads ? ends->table.parent_row[row] : ends->partner_row[row];
    others[i] = leads ? ends->partner_row[row] : ends->table.parent_row[row];
  }
  Frame frame;
  machine_begin_block(core->machine, leaders, count, &frame);
  memcpy(frame.others, others, count * sizeof *others);
  machine_run(core->machine, routine, &frame);
  double *values = ends->values[variable] + first;
  const Yaml *written = &ends->side->kind->state->items[variable];
  for (Row i = 0; i < count; i++) {
    if (isnan(values[i])) values[i] = routine_results(routine)[0][i];
    if (isnan(values[i]))
      error_at(core->error, written->origin, "the value for '%s' %s; guard against that with max() and min()",
               written->key, agents_refusal(FIRST_VARIABLE, vec(NAN, 0, 0)));
  }
}

void link_start_set_defaults(Core *core) {
  Machine *machine = core->machine;
  machine->effects.error = core->error;
  FOR_LINK_SIDES(ends, core->world)
  for (size_t i = 0; i < ends->side->kind->variable_count; i++) {
    size_t prepared = machine->library.uniforms.count;
    const Routine *routine =
        routine_compile(&machine->library, &(Recipe){.results = {ends->side->kind->defaults[i]}});
    machine_fill_uniforms(machine, prepared);
    for (Row first = 0; first < ends->table.owned; first += BLOCK)
      draw_defaults(core, ends, i, routine, first);
  }
}
