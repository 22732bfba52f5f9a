// Interprets the instructions of a routine, for a block of agents at a time.
#include "rules/machine.h"

#include "rules/lanes.h"
#include "rules/region_queries.h"

#include <assert.h>
#include <string.h>

void machine_init(Machine *machine, World *world, Forces *forces) {
  const Model *model = world->model;
  *machine = (Machine){.world = world,

                       .library = {.model = model},
                       .neighbours = neighbours_create(world),
                       .effects = {.world = world, .forces = forces},
                       .values = NEW(double, model->graph.nodes.count),
                       .neighbour_cache = NEW(NeighbourCache, model->searches.count),
                       .native_columns = native_columns_create(model)};
  block_init(&machine->block, &world->agents);
  for (size_t serial = 0; serial < model->graph.nodes.count; serial++) {
    const Node *node = model->graph.nodes.items[serial];
    if (node->op == OP_CONSTANT)
      machine->values[serial] = node->value;
    else if (node_is_uniform(node) && (node->op == OP_STEP || node->op == OP_FACT || node->op == OP_GLOBAL ||
                                       op_is_pure(node->op) || node_is_world_draw(node)))
      LIST_PUSH(machine->scheduled, node);
  }
}

void machine_free(Machine *machine) {
  for (size_t i = 0; i < machine->world->model->searches.count; i++)
    free(machine->neighbour_cache[i].found.items);
  free(machine->neighbour_cache);
  block_free(&machine->block);
  for (int i = 0; i < 3; i++) free(machine->terms.values[i].items);
  free(machine->terms.others.items);
  radial_laws_free(&machine->radial_laws);
  free(machine->native_columns);
  free(machine->values);
  free((void *)machine->scheduled.items);
  effects_free(&machine->effects);
  neighbours_free(&machine->neighbours);
  library_free(&machine->library);
}

void machine_prepare(Machine *machine) {
  neighbours_note_changes(&machine->neighbours);
  for (size_t i = 0; i < machine->scheduled.count; i++) {
    const Node *node = machine->scheduled.items[i];
    machine->values[node->serial] = node->op == OP_FACT ? machine->world->scene.facts[node->index]
                                    : node->op == OP_GLOBAL
                                        ? node->type->evaluate(machine->world, node)
                                        : node_evaluate(node, machine->world->step, machine->values);
  }
  machine_fill_uniforms(machine, 0);
}

static void refuse_function(const Machine *machine, const Node *function, const double in[3], Error *error) {
  char when[32];
  snprintf(when, sizeof when, "at step %u, ", machine->world->step);
  function->type->refuse(function, in, when, error);
}

static void check(const Machine *machine, const Requirement *requirement, Error *error) {
  const Node *function = requirement->function;
  double in[3] = {0};
  if (machine->values[requirement->fails->serial] == 0) return;
  for (int i = 0; i < 3 && function->argument[i]; i++) in[i] = machine->values[function->argument[i]->serial];
  refuse_function(machine, function, in, error);
}

// No measure has been taken before the starting agents are made.
void machine_check_uniforms(const Machine *machine, const bool *needed, Error *error) {
  const Model *model = machine->world->model;
  unsigned unknown = READS_WORLD | (machine->world->step == 0 ? READS_MEASURE : 0);
  for (size_t i = 0; i < model->requirements.count; i++) {
    const Requirement *requirement = &model->requirements.items[i];
    if (!requirement->event &&
        (needed ? needed[requirement->function->serial] : !(requirement->fails->reads & unknown)))
      check(machine, requirement, error);
  }
}

void machine_check_event(const Machine *machine, const FactEvent *event, Error *error) {
  const Model *model = machine->world->model;
  for (size_t i = 0; event->value->reads & READS_PARTIAL && i < model->requirements.count; i++)
    if (model->requirements.items[i].event == event) check(machine, &model->requirements.items[i], error);
}

void machine_fill_uniforms(Machine *machine, size_t first_uniform) {
  for (size_t i = first_uniform; i < machine->library.uniforms.count; i++) {
    Uniform uniform = machine->library.uniforms.items[i];
    double value = machine->values[uniform.node->serial];
    if (maths_bits(uniform.lanes[0]) == maths_bits(value)) continue;
    for (size_t lane = 0; lane < BLOCK; lane++) uniform.lanes[lane] = value;
  }
}

void machine_prepare_queries(Machine *machine, const Routine *const *routines, size_t count) {
  FOR_FEATURES (feature, machine->world->model->features, prepare_queries)
    feature->prepare_queries(machine, routines, count);
}

void machine_begin_block(Machine *machine, const Row *rows, size_t count, Frame *frame) {
  assert(count <= BLOCK);
  block_begin(&machine->block, rows, count);
  block_fill_frame(&machine->block, frame);
}

// The agents that an instruction's first operand names. Where there is none, the agent itself stands in.
static Row *named_rows(const Instruction *instruction, Frame *frame, Row *scratch) {
  if (!instruction->node->argument[0]) return frame->rows;
  if (!instruction->in[0]) return frame->others;
  for (size_t i = 0; i < frame->count; i++)
    scratch[i] = instruction->in[0][i] < 0 ? frame->rows[i] : (Row)instruction->in[0][i];
  return scratch;
}

void machine_load(const Machine *machine, const Node *load, const Row *rows, size_t count, double *values) {
  const World *world = machine->world;
  const Proxy *proxy = machine->effects.proxy;
  if (proxy && proxy->load(proxy->context, load, rows, count, values)) return;
  KERNEL_CALL(lanes_load, &world->agents, world->model, load->index, load->part, rows, values, count);
  if (machine->measures) world_reveal(world, load->index, load->part, rows, count, values);
}

static void load(const Machine *machine, const Instruction *instruction, Frame *frame) {
  const World *world = machine->world;
  const Node *node = instruction->node;
  Row scratch[BLOCK + MAX_LANES], *rows = rows_padded(named_rows(instruction, frame, scratch), frame->count);
  double *out[MAX_RESULTS];
  wanted_results(&machine->library, instruction, out);
  if (node_loads_whole_vector(node))
    KERNEL_CALL(lanes_load_vector, &world->agents, node->index, rows, out, frame->count);
  else if (!node->argument[0])
    machine_load(machine, node, rows, frame->count, instruction->out[0]);
  else
    KERNEL_CALL(lanes_load, &world->agents, world->model, node->index, node->part, rows, instruction->out[0],
                frame->count);
  double none = node->index == FIELD_TYPE ? NO_INDEX : 0;
  for (int part = 0; instruction->in[0] && part < 3; part++)
    for (size_t i = 0; out[part] && i < frame->count; i++)
      out[part][i] = instruction->in[0][i] < 0 ? none : out[part][i];
}

static void draw(const Machine *machine, const Instruction *instruction, Frame *frame) {
  const World *world = machine->world;
  double *out[MAX_RESULTS];
  wanted_results(&machine->library, instruction, out);
  const Node *node = instruction->node;
  RandomKey key = random_key(world->model->seed, world->step, (uint64_t)node->index);
  if (node->op == OP_RANDOM_POINT)
    region_query_random_point(world, instruction, frame->rows, frame->others, frame->count, key);
  else
    KERNEL_CALL(lanes_random, key, world->agents.table.id, rows_padded(frame->rows, frame->count),
                node->part == SITE_MARK ? world->model->space->sites->ids(world) : world->agents.table.id,
                node->argument[0] ? rows_padded(frame->others, frame->count) : NULL, out, frame->count);
}

static void find_offsets(Machine *machine, const Instruction *instruction, Frame *frame) {
  Row scratch[BLOCK + MAX_LANES];
  double *out[MAX_RESULTS];
  wanted_results(&machine->library, instruction, out);
  KERNEL_CALL(lanes_offset, &machine->world->agents, rows_padded(frame->rows, frame->count),
              rows_padded(named_rows(instruction, frame, scratch), frame->count),
              block_any_placed(&machine->block), instruction->out, out[OFFSET_LENGTH_PART], frame->count);
}

static void call_native(const Machine *machine, const Instruction *instruction, size_t count) {
  NativeBlock block = {.call = &machine->world->model->native_calls.items[instruction->node->index],
                       .columns = machine->native_columns,
                       .count = count,
                       .step = machine->world->step,
                       .error = machine->effects.error};
  native_block_perform(&block, instruction);
}

static void sample_field(Machine *machine, const Instruction *instruction, Frame *frame) {
  const World *world = machine->world;
  const Node *node = instruction->node;
  Points points = points_asked_about(&machine->block, instruction, frame);
  double *out[MAX_RESULTS];
  wanted_results(&machine->library, instruction, out);
  node->type->sample(world, node->index, &points, out, machine->effects.error);
}

static void apply_function(const Machine *machine, const Instruction *instruction, size_t count) {
  const Node *node = instruction->node;
  const double *const *in = instruction->in;
  double *out = instruction->out[0];
  node->type->apply(node, in, out, count);
  for (size_t i = 0; node->type->refuse && i < count; i++) {
    if (!isnan(out[i]) || in[3][i] == 0) continue;
    refuse_function(machine, node, (double[]){in[0][i], in[1] ? in[1][i] : 0, in[2] ? in[2][i] : 0},
                    machine->effects.error);
    return;
  }
}

static void compute(Machine *machine, const Instruction *instruction, Frame *frame) {
  const World *world = machine->world;
  const Node *node = instruction->node;
  size_t count = frame->count;
  const uint64_t *pledge = machine->effects.reactions.pledge.items;
  double *out = instruction->out[0];
  switch (node->op) {
  case OP_LOAD: load(machine, instruction, frame); break;
  case OP_SIN:
  case OP_COS: KERNEL_CALL(lanes_sine, instruction->in[0], node->op == OP_COS, out, count); break;
  case OP_OFFSET: find_offsets(machine, instruction, frame); break;
  case OP_RANDOM:
  case OP_RANDOM_POINT: draw(machine, instruction, frame); break;
  case OP_INSIDE:
  case OP_DISTANCE:
  case OP_ROUTE: region_query(world->model, &machine->block, instruction, frame); break;
  case OP_SAMPLE: sample_field(machine, instruction, frame); break;
  case OP_CLEAR: region_query_clear(world, instruction, frame->rows, count); break;
  case OP_OTHER:
    for (size_t i = 0; i < count; i++) out[i] = frame->others[i];
    break;
  case OP_CLAIM:
    for (size_t i = 0; i < count; i++)
      out[i] = map_find(machine->claims_won, (uint64_t)frame->rows[i] + 1) != MAP_ABSENT;
    break;
  case OP_REACT:
    for (size_t i = 0; i < count; i++)
      out[i] = world->agents.reaction[frame->rows[i]] == (uint32_t)node->index;
    break;
  case OP_PARTNER:
    for (size_t i = 0; i < count; i++) out[i] = pledge[frame->others[i]] == pledge[frame->rows[i]];
    break;
  case OP_FEATURE:
    rows_padded(frame->others, count);
    node->type->compute(world, node, frame, out);
    break;
  case OP_FUNCTION: apply_function(machine, instruction, count); break;
  case OP_INPUT: memcpy(out, machine->inputs[node->index], count * sizeof *out); break;
  case OP_CLUSTER:
    for (size_t i = 0; i < count; i++) out[i] = machine->cluster_answers[node->index][frame->rows[i]];
    break;
  case OP_GROUP_TOTAL:
    for (size_t i = 0; i < count; i++)
      out[i] = machine->group_totals[node->argument[0]->serial][machine->groups[frame->slots[i]]];
    break;
  case OP_PASS:
  case OP_CALL:
  case OP_FETCH: call_native(machine, instruction, count); break;
  default: KERNEL_CALL(lanes_calculate, instruction->op, instruction->in, out, count);
  }
}

static void recall(Machine *machine, const Instruction *instruction, const Frame *frame) {
  const double *estimates = machine->estimates[instruction->ordinal];
  double *restrict out = instruction->out[0];
  for (size_t i = 0, count = frame->count; i < count; i++) out[i] = estimates[frame->rows[i]];
  if (machine->recalled) machine->recalled[instruction->ordinal] += frame->count;
}

// A member of a group may have another value than its column holds.
static void filter_loaded_bytes(const Machine *machine, const Instruction *instruction, Frame *frame) {
  _Alignas(CACHE_LINE) double values[BLOCK + MAX_LANES];
  uint8_t bytes[BLOCK + MAX_LANES] = {0};
  Row lanes[BLOCK + MAX_LANES] = {0};
  machine_load(machine, instruction->byte_test.load, frame->rows, frame->count, values);
  for (Row lane = 0; lane < frame->count; lane++) bytes[lanes[lane] = lane] = (uint8_t)values[lane];
  KERNEL_CALL(lanes_filter_bytes, instruction, bytes, lanes, false, frame);
}

static void filter_bytes(const Machine *machine, const Instruction *instruction, bool has_pairs,
                         Frame *frame) {
  const Agents *agents = &machine->world->agents;
  int field = instruction->byte_test.load->index;
  const Row *rows = rows_padded(has_pairs ? frame->others : frame->rows, frame->count);
  if (!has_pairs && (machine->effects.proxy || (machine->measures && agents->role)))
    filter_loaded_bytes(machine, instruction, frame);
  else
    KERNEL_CALL(lanes_filter_bytes, instruction, field == FIELD_TYPE ? agents->type : agents->variable[field],
                rows, has_pairs, frame);
}

static void filter(Machine *machine, const Instruction *instruction, bool has_pairs, Frame *frame) {
  bool had_all = !has_pairs && frame->count == machine->block.count;
  if (instruction->byte_test.load)
    filter_bytes(machine, instruction, has_pairs, frame);
  else
    KERNEL_CALL(lanes_filter, instruction, has_pairs, frame);
  // A proxy answers for whole groups, and may take note of what it is asked.
  if (had_all && frame->count == 0 && !machine->effects.proxy)
    block_note_unmet(&machine->block, instruction->node);
}

static inline void execute(Machine *machine, const Instruction *instruction, bool has_pairs, Frame *frame) {
  switch (instruction->code) {
  case CODE_COMPUTE: compute(machine, instruction, frame); break;
  case CODE_GATHER: KERNEL_CALL(lanes_spread, instruction->in[0], frame, instruction->out[0]); break;
  case CODE_FILTER: filter(machine, instruction, has_pairs, frame); break;
  case CODE_ACT: effects_record(&machine->effects, instruction, frame->rows, frame->count); break;
  case CODE_RECALL: recall(machine, instruction, frame); break;
  case CODE_STORE:
    memcpy(machine->stores[instruction->ordinal], instruction->in[0], frame->count * sizeof(double));
    break;
  case CODE_RESULT: break;
  }
}

void machine_execute(Machine *machine, const Instruction *instruction, bool has_pairs, Frame *frame) {
  execute(machine, instruction, has_pairs, frame);
}

void machine_run(Machine *machine, const Routine *routine, Frame *frame) {
  if (machine->recalled && routine->estimating) routine = routine->estimating;
  if (block_rules_out(&machine->block, routine)) frame->count = 0;
  machine_run_from(machine, routine, 0, frame);
}

void machine_run_from(Machine *machine, const Routine *routine, size_t skipped, Frame *frame) {
  for (const Instruction *instruction = routine->instructions.items + skipped;
       frame->count > 0 && instruction->code != CODE_RESULT; instruction++)
    if (instruction->inner)
      machine_visit_neighbours(machine, instruction, frame);
    else
      execute(machine, instruction, routine->has_pairs, frame);
}
