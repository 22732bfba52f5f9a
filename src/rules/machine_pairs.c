// The part of the machine that runs an inner routine for each neighbour of each agent, and combines the
// results.
#include "rules/lanes.h"
#include "rules/machine.h"

#include <string.h>

// Searches for the agents in these lanes, unless an earlier rule has.
static const NeighbourCache *acquaint(Machine *machine, int search, const Frame *frame, const uint32_t *lanes,
                                      size_t asking) {
  NeighbourCache *known = &machine->neighbour_cache[search];
  if (known->block != machine->block.number) {
    known->block = machine->block.number;
    known->found.count = 0;
    memset(known->sought, 0, sizeof known->sought);
  }
  Row rows[BLOCK + MAX_LANES];
  uint32_t slots[BLOCK] = {0};
  size_t count = 0, bounds[1 + BLOCK];
  for (size_t i = 0; i < asking; i++) {
    uint32_t slot = slots[count] = frame->slots[lanes[i]];
    rows[count] = frame->rows[lanes[i]];
    count += !known->sought[slot];
  }
  if (count == 0) return known;
  bounds[0] = known->found.count;
  neighbours_find(&machine->neighbours, search, rows_padded(rows, count), count, &known->found, bounds + 1);
  LIST_RESERVE(known->found, known->found.count + MAX_LANES);
  rows_padded(known->found.items, known->found.count);
  for (size_t i = 0; i < count; i++) {
    known->ranges[slots[i]] = (Range){bounds[i], bounds[i + 1] - bounds[i]};
    known->sought[slots[i]] = true;
  }
  return known;
}

static double least(const double *values, size_t count) {
  double found = INFINITY;
  for (size_t i = 0; i < count; i++) found = lesser_of(values[i], found);
  return found + 0; // of 0 and -0, neither is less
}

static Row least_neighbour(const double *values, const Row *others, size_t count, const uint64_t *ids) {
  size_t best = 0;
  for (size_t i = 1; i < count; i++)
    if (values[i] < values[best] || (values[i] == values[best] && ids[others[i]] < ids[others[best]]))
      best = i;
  return others[best];
}

static void combine(const Machine *machine, const Instruction *instruction, const TermRuns *runs,
                    const Frame *askers, const Row *others) {
  const World *world = machine->world;
  Op op = instruction->node->op;
  double *out[MAX_RESULTS];
  wanted_results(&machine->library, instruction, out);
  if (op == OP_NEIGHBOUR_SUM) KERNEL_CALL(lanes_sum, runs, out);
  double *answers = instruction->out[op == OP_NEIGHBOUR_SUM ? NEIGHBOUR_COUNT_PART : 0];
  if (op == OP_NEIGHBOUR_PICK && world->model->searches.items[instruction->node->index].sites != NO_SITES) {
    world->model->space->sites->pick(
        world, &(SiteScores){askers->rows, others, runs->values[0], runs->lanes, runs->starts, runs->count},
        answers);
    return;
  }
  for (size_t run = 0; run < runs->count; run++) {
    size_t begin = runs->starts[run], count = runs->starts[run + 1] - begin;
    answers[runs->lanes[run]] =
        op == OP_NEIGHBOUR_SUM ? (double)count
        : op == OP_NEIGHBOUR_MIN
            ? least(runs->values[0] + begin, count)
            : least_neighbour(runs->values[0] + begin, others + begin, count, world->agents.table.id);
  }
}

// For a frame that holds all the pairs of its agents, in the runs given.
static void visit_pairs(Machine *machine, const Instruction *instruction, const Frame *askers, Frame *pairs,
                        TermRuns *runs) {
  size_t before = pairs->count;
  machine_run(machine, instruction->inner, pairs);
  if (instruction->code == CODE_COMPUTE && pairs->count > 0) {
    if (pairs->count < before) KERNEL_CALL(lanes_find_runs, pairs, runs);
    combine(machine, instruction, runs, askers, pairs->others);
  }
}

#define APPEND(list, at, source, added)                                                                      \
  (LIST_RESERVE(list, (at) + (added) + MAX_LANES),                                                           \
   memcpy((list).items + (at), source, (added) * sizeof *(list).items))

// For an agent with more neighbours than a frame holds, whose terms must be kept until all are known.
static void visit_crowd(Machine *machine, const Instruction *instruction, const Frame *askers, uint32_t lane,
                        const Row *others, size_t count) {
  const double *const *results = routine_results(instruction->inner);
  Terms *terms = &machine->terms;
  size_t kept = 0;
  for (size_t first = 0; first < count; first += BLOCK) {
    Frame pairs;
    pairs.count = 0;
    KERNEL_CALL(lanes_add_pairs, &pairs, askers->rows[lane], lane, others + first,
                count - first < BLOCK ? count - first : BLOCK);
    machine_run(machine, instruction->inner, &pairs);
    APPEND(terms->others, kept, pairs.others, pairs.count);
    for (int part = 0; part < 3 && results[part]; part++)
      APPEND(terms->values[part], kept, results[part], pairs.count);
    kept += pairs.count;
  }
  if (instruction->code != CODE_COMPUTE || kept == 0) return;
  TermRuns runs = {.count = 1, .lanes = {lane}, .starts = {0, (uint32_t)kept}};
  for (int part = 0; part < 3; part++) runs.values[part] = terms->values[part].items;
  combine(machine, instruction, &runs, askers, terms->others.items);
}

static double answer_for_none(Op op) {
  return op == OP_NEIGHBOUR_SUM ? 0 : op == OP_NEIGHBOUR_MIN ? INFINITY : NO_INDEX;
}

// The answers of an agent that has no neighbours.
static void clear_answers(const Library *library, const Instruction *instruction, size_t count) {
  Op op = instruction->node->op;
  for (int part = 0; op == OP_NEIGHBOUR_SUM && part < MAX_RESULTS; part++)
    if (instruction->out[part] != library->discard) memset(instruction->out[part], 0, count * sizeof(double));
  double none = answer_for_none(op);
  for (size_t lane = 0; op != OP_NEIGHBOUR_SUM && lane < count; lane++) instruction->out[0][lane] = none;
}

static bool counts_all(const Node *query) {
  return query->op == OP_NEIGHBOUR_SUM && node_is(query->argument[0], 1) && !query->argument[1];
}

// Runs the inner routine for these lanes, which all have neighbours.
static void visit_lanes(Machine *machine, const Instruction *instruction, const Frame *frame,
                        const NeighbourCache *known, const uint32_t *lanes, size_t count) {
  _Alignas(CACHE_LINE) Frame pairs;
  TermRuns runs;
  for (int part = 0; part < 3; part++) runs.values[part] = routine_results(instruction->inner)[part];
  for (size_t done = 0; done < count;) {
    Range range = known->ranges[frame->slots[lanes[done]]];
    if (range.count > BLOCK) {
      visit_crowd(machine, instruction, frame, lanes[done++], known->found.items + range.begin, range.count);
      continue;
    }
    done += KERNEL_CALL(lanes_fill_pairs, frame, lanes + done, count - done, known->found.items,
                        known->ranges, &pairs, &runs);
    visit_pairs(machine, instruction, frame, &pairs, &runs);
  }
}

void machine_visit_neighbours(Machine *machine, const Instruction *instruction, const Frame *frame) {
  bool asks = instruction->code == CODE_COMPUTE;
  const Space *space = machine->world->model->space;
  int search = asks ? instruction->node->index : instruction->action->search;
  const SearchType *type = machine->world->model->searches.items[search].type;
  if (asks && type && type->answer && type->answer(machine, instruction, frame)) return;
  if (asks && !type && counts_all(instruction->node) && space->count_neighbours &&
      space->count_neighbours(machine, instruction->node->index, frame,
                              instruction->out[NEIGHBOUR_COUNT_PART]))
    return;

  uint32_t lanes[BLOCK];
  size_t asking = neighbours_sift(&machine->neighbours, search, frame->rows, frame->count, lanes), count = 0;
  if (asks) clear_answers(&machine->library, instruction, frame->count);
  if (asking == 0) return;
  const NeighbourCache *known = acquaint(machine, search, frame, lanes, asking);
  for (size_t i = 0; machine->stores && i < asking; i++)
    machine->pairs_visited += known->ranges[frame->slots[lanes[i]]].count;
  if (asks && counts_all(instruction->node)) {
    for (size_t i = 0; i < asking; i++)
      instruction->out[NEIGHBOUR_COUNT_PART][lanes[i]] = (Row)known->ranges[frame->slots[lanes[i]]].count;
    return;
  }
  // Which agents have neighbours cannot be foreseen, so they are picked out without a branch.
  for (size_t i = 0; i < asking; i++) {
    uint32_t lane = lanes[count] = lanes[i];
    count += known->ranges[frame->slots[lane]].count > 0;
  }
  const RadialLaw *law = instruction->may_narrow && !type
                             ? radial_law_of(&machine->radial_laws, machine->world->model, instruction->node)
                             : NULL;
  if (law)
    count = KERNEL_CALL(radial_sum, law, &machine->world->agents, frame, known->found.items, known->ranges,
                        lanes, count, instruction->out);
  visit_lanes(machine, instruction, frame, known, lanes, count);
}

void machine_visit_listed(Machine *machine, const Instruction *instruction, const Frame *frame,
                          const Row *others, size_t count) {
  if (instruction->code == CODE_COMPUTE && counts_all(instruction->node)) {
    instruction->out[NEIGHBOUR_COUNT_PART][0] = (double)count;
    return;
  }
  for (int part = 0; instruction->code == CODE_COMPUTE && part < MAX_RESULTS; part++)
    instruction->out[part][0] = answer_for_none(instruction->node->op);
  if (count > BLOCK) {
    visit_crowd(machine, instruction, frame, 0, others, count);
  } else if (count > 0) {
    _Alignas(CACHE_LINE) Frame pairs;
    TermRuns runs;
    for (int part = 0; part < 3; part++) runs.values[part] = routine_results(instruction->inner)[part];
    pairs.count = runs.lanes[0] = runs.starts[0] = 0;
    runs.starts[runs.count = 1] = (uint32_t)count;
    KERNEL_CALL(lanes_add_pairs, &pairs, frame->rows[0], 0, others, count);
    visit_pairs(machine, instruction, frame, &pairs, &runs);
  }
}
