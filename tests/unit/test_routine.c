// The rule compiler and its machine, against plain loops over the agents.
#include "engine/parts.h"
#include "models.h"
#include "rules/compiled_rules.h"
#include "suites.h"
#include "terms.h"

enum { AGENTS = 400, SIDE = 16, STEP = 5 };

// Whole positions keep every distance exact, and clear of the edge of a search. Halves make ties common.
static const char MODEL_HEAD[] = "space: {size: [16, 16], periodic: true}\n"
                                 "time: {steps: 1}\n"
                                 "contacts: false\n"
                                 "start:\n"
                                 "  - add: {cell: 400}\n"
                                 "    set: {position: '[floor(uniform(0, 16)), floor(uniform(0, 16))]'}\n"
                                 "types:\n"
                                 "  cell:\n"
                                 "    state: {a: 'uniform(-3, 3)', b: 'floor(uniform(-8, 8)) / 2', c: "
                                 "'floor(uniform(1, 5))', ill: chance(0.5)}\n"
                                 "    rules:\n";

typedef struct {
  TermState state;
  Vec position;
  uint64_t id;
} Cell;

// What a test has made. A model's rules serve as lists of conditions and of values.
static Model *model;
static Simulation *simulation;
static Library own_library, *library;
static TermMaker maker;
static Cell cells[AGENTS]; // by row
static Frame frame;

static void set_up(void) {
  model = NULL;
  simulation = NULL;
  own_library = (Library){0};
  library = &own_library;
  maker = (TermMaker){.seed = 1};
}

static void tear_down(void) {
  if (simulation) simulation_free(simulation);
  library_free(&own_library);
  if (model) model_free(model);
  arena_free(&maker.arena);
}

static void load(const char *rules) {
  model = test_viewed_model(arena_adopt(&maker.arena, memory_printf("%s%s", MODEL_HEAD, rules)));
  own_library.model = model;
}

static void load_stream(TextStream *rules) {
  load(arena_adopt(&maker.arena, text_close(rules)));
}

// A rule's line, in the model above.
#define RULE(text) "      - " text "\n"

static Vec read_field(const char *name, Row row) {
  return agents_get(&simulation->world.agents, model, fields_find(model, name), row);
}

static TermState read_state(Row row) {
  return (TermState){read_field("a", row).x, read_field("b", row).x, read_field("c", row).x,
                     read_field("ill", row).x != 0};
}

static void populate(void) {
  static Error error; // the simulation keeps it
  error = (Error){0};
  simulation = simulation_create(model, test_comm(), &error);
  ck_assert_msg(simulation, "%s", error.message);
  ck_assert_uint_eq(simulation->world.agents.table.owned, AGENTS);
  library = &simulation->machine.library;
  simulation->world.step = STEP;
  for (Row row = 0; row < AGENTS; row++)
    cells[row] = (Cell){read_state(row), read_field("position", row), simulation->world.agents.table.id[row]};
}

static const Rule *rule_at(size_t index) {
  ck_assert_uint_lt(index, model->types.items[0].rules.count);
  return &model->types.items[0].rules.items[index];
}

// The rule's conditions, with the values of its actions as results.
static Recipe recipe_of(size_t index) {
  const Rule *rule = rule_at(index);
  Recipe recipe = {.conditions = rule->conditions};
  for (size_t i = 0; i < 3 && i < rule->actions.count; i++)
    recipe.results[i] = rule->actions.items[i].value[0];
  return recipe;
}

static const Routine *compile(size_t index) {
  Recipe recipe = recipe_of(index);
  return routine_compile(library, &recipe);
}

// Scattered, and different for each slot of a block.
static Row row_in_block(size_t block, size_t slot) {
  return (Row)((block * 31 + slot * 77) % AGENTS);
}

static void begin_block(size_t block, size_t count) {
  Row rows[BLOCK];
  for (size_t slot = 0; slot < count; slot++) rows[slot] = row_in_block(block, slot);
  machine_begin_block(&simulation->machine, rows, count, &frame);
}

// Successive blocks take the processor's instruction sets in turn.
static const double *const *run(const Routine *routine, size_t block, size_t count) {
  KernelSet widest = kernel_set;
  kernel_set = (KernelSet)(block % (widest + 1));
  machine_prepare(&simulation->machine);
  begin_block(block, count);
  machine_run(&simulation->machine, routine, &frame);
  kernel_set = widest;
  return routine_results(routine);
}

static const size_t BLOCK_SIZES[] = {1, 3, 15, 17, 37, BLOCK - 1, BLOCK};

static double value_for(const Term *term, Row row, Row other) {
  return term_value(term, &(TermInputs){simulation->world.step, &cells[row].state, &cells[other].state});
}

// Returns whether there was a value to compare with.
static bool expect_value(double ours, double plain, double tolerance, const char *what, const Term *term) {
  if (isnan(plain)) return false;
  if (ours != plain && !(fabs(ours - plain) <= tolerance))
    ck_abort_msg("%s is %.17g, not %.17g, for %.1500s", what, ours, plain, term_text(term));
  return true;
}

// Random rules

typedef struct {
  const Term *conditions[2], *values[3];
} RandomRule;

enum { RANDOM_RULES = 147 };

static void load_random_rules(RandomRule rules[RANDOM_RULES], bool has_conditions) {
  TextStream text;
  FILE *stream = text_open(&text);
  for (RandomRule *rule = rules; rule < rules + RANDOM_RULES; rule++) {
    for (int i = 0; i < 2; i++) rule->conditions[i] = term_truth(&maker, TERMS_OF_AGENT, 3);
    for (int i = 0; i < 3; i++) rule->values[i] = term_number(&maker, TERMS_OF_AGENT, 2 + i);
    fprintf(stream, "      - do: a = %s; b = %s; c = %s\n", term_text(rule->values[0]),
            term_text(rule->values[1]), term_text(rule->values[2]));
    if (has_conditions)
      fprintf(stream, "        when: (%s) and (%s)\n", term_text(rule->conditions[0]),
              term_text(rule->conditions[1]));
  }
  load_stream(&text);
}

// Returns how many values there were to compare with.
static size_t expect_results(const RandomRule *rule, const double *const *results) {
  size_t compared = 0;
  for (size_t lane = 0; lane < frame.count; lane++)
    for (int i = 0; i < 3; i++)
      compared += expect_value(results[i][lane], value_for(rule->values[i], frame.rows[lane], 0), 0,
                               "the result", rule->values[i]);
  return compared;
}

START_TEST(results_are_those_of_plain_evaluation) {
  RandomRule rules[RANDOM_RULES];
  load_random_rules(rules, false);
  populate();
  size_t compared = 0, values = 0;
  for (size_t i = 0; i < RANDOM_RULES; i++) {
    size_t count = BLOCK_SIZES[i % LENGTH(BLOCK_SIZES)];
    const double *const *results = run(compile(i), i, count);
    ck_assert_uint_eq(frame.count, count);
    compared += expect_results(&rules[i], results);
    values += 3 * count;
  }
  ck_assert_uint_gt(compared, values / 2);
}
END_TEST

// Results share parts with conditions, so they also show whether live registers keep up with the lanes.
START_TEST(conditions_keep_the_lanes_of_a_plain_loop) {
  RandomRule rules[RANDOM_RULES];
  load_random_rules(rules, true);
  populate();
  size_t kept = 0, dropped = 0;
  for (size_t i = 0; i < RANDOM_RULES; i++) {
    size_t count = BLOCK_SIZES[i % LENGTH(BLOCK_SIZES)], lane = 0;
    const double *const *results = run(compile(i), i, count);
    for (size_t slot = 0; slot < count; slot++) {
      Row row = row_in_block(i, slot);
      bool is_kept = lane < frame.count && frame.slots[lane] == slot && frame.rows[lane] == row;
      lane += is_kept;
      double holds = value_for(rules[i].conditions[0], row, 0) * value_for(rules[i].conditions[1], row, 0);
      if (expect_value(is_kept, holds, 0, "being kept", rules[i].conditions[0]))
        ++*(is_kept ? &kept : &dropped);
    }
    ck_assert_uint_eq(lane, frame.count);
    expect_results(&rules[i], results);
  }
  ck_assert_uint_gt(kept, 1000);
  ck_assert_uint_gt(dropped, 1000);
}
END_TEST

START_TEST(only_inequality_holds_for_what_is_not_a_number) {
  load(RULE("{when: sqrt(a) < 9, do: b = 0}") RULE("{when: sqrt(a) >= 0, do: b = 0}")
           RULE("{when: sqrt(a) == sqrt(a), do: b = 0}") RULE("{when: sqrt(a) != sqrt(a), do: b = 0}"));
  populate();
  for (size_t block = 0; block < 12; block++) {
    size_t rule = block % 4, lane = 0;
    run(compile(rule), block, 37);
    for (size_t slot = 0; slot < 37; slot++)
      if ((cells[row_in_block(block, slot)].state.a < 0) == (rule == 3))
        ck_assert_uint_eq(frame.slots[lane++], slot);
    ck_assert_uint_eq(frame.count, lane);
  }
}
END_TEST

// Neighbours

static Vec offset_between(Row from, Row to) {
  Vec offset = vec_sub(cells[to].position, cells[from].position);
  for (int axis = 0; axis < 2; axis++) offset.at[axis] -= SIDE * floor(offset.at[axis] / SIDE + 0.5);
  return offset;
}

static double distance_between(Row from, Row to) {
  Vec offset = offset_between(from, to);
  return sqrt(offset.x * offset.x + offset.y * offset.y);
}

static bool is_within(Row row, Row other, double reach) {
  return other != row && distance_between(row, other) < reach;
}

// With the first, many agents have no neighbours; with the last, each has more than a frame holds.
static const double REACHES[] = {0.5, 2.5, 8.4};

typedef struct {
  const Term *where, *value;
} RandomQuery;

enum { RANDOM_QUERIES = 24 };

static void load_random_queries(RandomQuery queries[RANDOM_QUERIES], double reach) {
  TextStream text;
  FILE *stream = text_open(&text);
  for (RandomQuery *query = queries; query < queries + RANDOM_QUERIES; query++) {
    query->where = term_truth(&maker, TERMS_OF_PAIR, 2);
    query->value = term_number(&maker, TERMS_OF_PAIR, 3);
    const char *value = term_text(query->value),
               *set = arena_adopt(&maker.arena,
                                  memory_printf("cell within %g where %s", reach, term_text(query->where)));
    fprintf(stream, "      - do: a = count(%s); b = sum(%s over %s); c = max(%s over %s)\n", set, value, set,
            value, set);
    fputs("        when: c != 2\n", stream);
  }
  load_stream(&text);
}

// Returns whether there was a sum to compare with.
static bool expect_totals(RandomQuery query, double reach, const double *const *results, size_t lane) {
  double count = 0, sum = 0, size = 0, most = -INFINITY;
  for (Row row = frame.rows[lane], other = 0; other < AGENTS; other++) {
    double holds = is_within(row, other, reach) ? value_for(query.where, row, other) : 0;
    if (holds == 0) continue;
    double value = holds * value_for(query.value, row, other);
    count += holds;
    sum += value;
    size += fabs(value);
    most = fmax(most, value);
  }
  expect_value(results[0][lane], count, 0, "the count", query.where);
  if (isnan(sum)) return false;
  expect_value(results[2][lane], most, 0, "the maximum", query.value);
  // The machine rounds the terms to a common last place, so that their order cannot matter.
  return expect_value(results[1][lane], sum, 1e-12 * size, "the sum", query.value);
}

START_TEST(totals_over_neighbours_are_those_of_brute_force) {
  RandomQuery queries[RANDOM_QUERIES];
  maker.seed += (uint64_t)_i;
  load_random_queries(queries, REACHES[_i]);
  populate();
  size_t compared = 0, asked = 0;
  for (size_t i = 0; i < RANDOM_QUERIES; i++) {
    const double *const *results = run(compile(i), i, REACHES[_i] > 8 ? 7 : 37);
    for (size_t lane = 0; lane < frame.count; lane++)
      compared += expect_totals(queries[i], REACHES[_i], results, lane);
    asked += frame.count;
  }
  ck_assert_uint_gt(compared, asked / 2);
}
END_TEST

// ROW_NONE if there is none.
static Row nearest_with_more_a(Row row, double reach) {
  Row best = ROW_NONE;
  double least = INFINITY;
  for (Row other = 0; other < AGENTS; other++) {
    if (!is_within(row, other, reach) || cells[other].state.a <= cells[row].state.a) continue;
    double distance = distance_between(row, other);
    if (distance > least || (best != ROW_NONE && distance == least && cells[other].id > cells[best].id))
      continue;
    best = other;
    least = distance;
  }
  return best;
}

START_TEST(the_nearest_has_the_lowest_id_among_equals) {
  load(arena_adopt(&maker.arena, memory_printf(RULE("{let: {it: nearest(cell within %g where other.a > a)}, "
                                                    "do: [a = it.id, b = it.distance, c = it.position.y]}"),
                                               REACHES[_i])));
  populate();
  const double *const *results = run(compile(0), (size_t)_i, 101);
  ck_assert_uint_eq(frame.count, 101);
  for (size_t lane = 0; lane < frame.count; lane++) {
    Row row = frame.rows[lane], best = nearest_with_more_a(row, REACHES[_i]);
    ck_assert_double_eq(results[0][lane], best == ROW_NONE ? 0 : (double)cells[best].id);
    ck_assert_double_eq(results[1][lane], best == ROW_NONE ? INFINITY : distance_between(row, best));
    ck_assert_double_eq(results[2][lane], best == ROW_NONE ? 0 : cells[best].position.y);
  }
}
END_TEST

// The first rule searches for some of the block, and the second must add the rest.
START_TEST(rules_of_one_block_share_a_search) {
  load(RULE("{when: ill, do: a = count(cell within 2.5)}")
           RULE("{let: {pull: sum(other.offset over cell within 2.5)}, do: [a = count(cell within 2.5), b = "
                "pull.x, c = pull.y]}"));
  populate();
  const Routine *first = compile(0), *second = compile(1);
  for (size_t block = 0; block < 3; block++) {
    machine_prepare(&simulation->machine);
    begin_block(block, 37);
    Frame copy = frame;
    machine_run(&simulation->machine, first, &copy);
    machine_run(&simulation->machine, second, &frame);
    ck_assert(copy.count > 0 && copy.count < 37 && frame.count == 37);
    for (size_t lane = 0; lane < frame.count; lane++) {
      Vec pull = {0};
      double count = 0;
      for (Row other = 0; other < AGENTS; other++) {
        if (!is_within(frame.rows[lane], other, 2.5)) continue;
        pull = vec_add(pull, offset_between(frame.rows[lane], other));
        count++;
      }
      const double *const *results = routine_results(second);
      ck_assert(results[0][lane] == count && results[1][lane] == pull.x && results[2][lane] == pull.y);
    }
  }
}
END_TEST

// A few cells lie around a corner of the box, among many others that they look for.
START_TEST(a_search_by_few_finds_all_around_them) {
  model = test_viewed_model(arena_adopt(
      &maker.arena,
      memory_printf("space: {size: [16, 16], periodic: %s}\ntime: {steps: 1}\ncontacts: false\n"
                    "start:\n"
                    "  - add: {cell: 12}\n"
                    "    set: {position: '[floor(uniform(%d, 18)) %% 16, floor(uniform(0, 3))]'}\n"
                    "  - add: {prey: 388}\n"
                    "    set: {position: '[floor(uniform(0, 16)), floor(uniform(0, 16))]'}\n"
                    "types:\n"
                    "  cell:\n"
                    "    state: {a: 0, b: 0, c: 1}\n"
                    "    rules: [{do: a = count(prey within 2.5 where other.ill)}]\n"
                    "  prey: {state: {ill: chance(0.7)}}\n",
                    _i ? "true" : "false", _i ? 14 : 16)));
  populate();
  Row rows[BLOCK];
  size_t count = 0;
  for (Row row = 0; row < AGENTS; row++)
    if (simulation->world.agents.type[row] == 0) rows[count++] = row;
  ck_assert_uint_eq(count, 12);
  const Routine *routine = compile(0);
  machine_prepare(&simulation->machine);
  machine_begin_block(&simulation->machine, rows, count, &frame);
  machine_run(&simulation->machine, routine, &frame);
  for (size_t lane = 0; lane < count; lane++) {
    double near = 0;
    for (Row other = 0; other < AGENTS; other++)
      near += simulation->world.agents.type[other] == 1 && cells[other].state.ill &&
              (_i ? distance_between(rows[lane], other)
                  : vec_length(vec_sub(cells[other].position, cells[rows[lane]].position))) < 2.5;
    ck_assert_double_gt(near, 0);
    ck_assert_double_eq(routine_results(routine)[0][lane], near);
  }
}
END_TEST

static const char POND_MODEL[] =
    "space: {size: [16, 16]}\ntime: {steps: 1}\ncontacts: false\n"
    "regions: {pond: {sphere: {at: [8, 8], radius: 2.5}}}\n"
    "start: [{add: {cell: 400}}]\n"
    "types:\n"
    "  cell:\n"
    "    state: {a: 0, b: 0, c: 'uniform(0.1, 3)', ill: position.x > 9 and chance(0.5)}\n"
    "    rules:\n"
    "      - {when: ill and inside(pond), do: a = 1}\n"
    "      - {when: inside(pond), do: a = 1}\n"
    "      - {when: 'near(pond, c)', do: a = 1}\n"
    "      - {when: 'c > 2 and ill and near(pond, c)', do: a = 1}\n"
    "      - {when: ill, do: a = 1}\n"
    "      - {when: distance_to(pond) < 4, do: a = 1}\n";
enum { POND_RULES = 6 };

static bool meets_pond_rule(size_t rule, const Cell *cell) {
  double distance = vec_length(vec_sub(cell->position, vec(8, 8, 0))) - 2.5;
  bool ill = cell->state.ill, is_near = distance < cell->state.c;
  return (bool[POND_RULES]){ill && distance < 0, distance<0, is_near, cell->state.c> 2 && ill && is_near, ill,
                            distance < 4}[rule];
}

// Each block is a strip of the box, and the strips pass over the region.
START_TEST(rules_of_one_block_meet_their_own_conditions) {
  model = test_viewed_model(POND_MODEL);
  populate();
  const Routine *routines[POND_RULES];
  for (size_t rule = 0; rule < POND_RULES; rule++) routines[rule] = compile(rule);
  size_t met[POND_RULES] = {0};
  KernelSet widest = kernel_set;
  for (size_t strip = 0; strip < 64; strip++) {
    kernel_set = (KernelSet)(strip % (widest + 1));
    Row rows[BLOCK];
    size_t count = 0;
    for (Row row = 0; row < AGENTS; row++)
      if (fabs(cells[row].position.at[strip / 32] - (double)(strip % 32) / 2) < 0.7) rows[count++] = row;
    machine_prepare(&simulation->machine);
    machine_begin_block(&simulation->machine, rows, count, &frame);
    for (size_t rule = 0; rule < POND_RULES; rule++) {
      Frame kept = frame;
      machine_run(&simulation->machine, routines[rule], &kept);
      size_t lane = 0;
      for (size_t slot = 0; slot < count; slot++)
        if (meets_pond_rule(rule, &cells[rows[slot]]))
          ck_assert(lane < kept.count && kept.rows[lane++] == rows[slot]);
      ck_assert_uint_eq(lane, kept.count);
      met[rule] += lane;
    }
  }
  kernel_set = widest;
  for (size_t rule = 0; rule < POND_RULES; rule++) ck_assert_uint_gt(met[rule], 0);
}
END_TEST

START_TEST(actions_read_the_state_before_the_step) {
  load(RULE("{when: ill, do: [a = b, b = a]}")
           RULE("{when: a > 0, do: for cell within 2.5 where other.b < b do other.c += c}"));
  populate();
  static Error error;
  ck_assert_msg(simulation_step(simulation, &error), "%s", error.message);
  Row row_after[AGENTS + 1]; // by id, since a step may reorder the rows
  for (Row row = 0; row < AGENTS; row++) row_after[simulation->world.agents.table.id[row]] = row;
  for (Row row = 0; row < AGENTS; row++) {
    TermState before = cells[row].state, after = read_state(row_after[cells[row].id]);
    double c = before.c;
    for (Row giver = 0; giver < AGENTS; giver++)
      if (cells[giver].state.a > 0 && before.b < cells[giver].state.b && is_within(giver, row, 2.5))
        c += cells[giver].state.c;
    ck_assert(after.a == (before.ill ? before.b : before.a) && after.b == (before.ill ? before.a : before.b));
    ck_assert_double_eq(after.c, c);
  }
}
END_TEST

// Registers

// What a register holds, as a routine is followed without being run.
typedef struct {
  const double *lanes;
  const Node *node;
  int part;
} Holding;

typedef LIST(Holding) Holdings;

static bool holds(const Holdings *holdings, const double *lanes, const Node *node) {
  if (!node) return !lanes;
  for (size_t i = 0; i < library->uniforms.count; i++)
    if (library->uniforms.items[i].lanes == lanes) return library->uniforms.items[i].node == node;
  for (size_t i = holdings->count; i-- > 0;) {
    Holding held = holdings->items[i];
    if (held.lanes != lanes) continue;
    bool is_part = node->op == OP_PART && held.node == node->argument[0] && held.part == node->part;
    return is_part || (held.node == node && held.part == 0);
  }
  return false;
}

static bool reads(const Holdings *holdings, const Instruction *instruction, const Node *a, const Node *b,
                  const Node *c) {
  return holds(holdings, instruction->in[0], a) && holds(holdings, instruction->in[1], b) &&
         holds(holdings, instruction->in[2], c);
}

static bool reads_arguments(const Holdings *holdings, const Instruction *instruction) {
  const Node *const *in = instruction->node->argument;
  if (instruction->op == instruction->node->op) return reads(holdings, instruction, in[0], in[1], in[2]);
  // It has taken in a product, from either side.
  for (int side = 0; side < 2; side++)
    if (in[side]->op == OP_MULTIPLY &&
        reads(holdings, instruction, in[side]->argument[0], in[side]->argument[1], in[!side]))
      return true;
  return false;
}

static bool reads_condition(const Holdings *holdings, const Instruction *filter, const Node *condition) {
  if (filter->byte_test.load) return filter->node == condition && !filter->in[0];
  return reads(holdings, filter, condition, NULL, NULL) ||
         (condition->op == OP_LESS &&
          reads(holdings, filter, condition->argument[0], condition->argument[1], NULL));
}

// A register that a filter does not compact no longer matches the lanes.
static void forget_uncompacted(Holdings *holdings, const Instruction *filter) {
  for (size_t i = 0; i < holdings->count; i++) {
    bool is_live = false;
    for (size_t k = 0; k < filter->live.count; k++)
      is_live |= filter->live.items[k] == holdings->items[i].lanes;
    if (!is_live) holdings->items[i].node = NULL;
  }
}

static void note_results(Holdings *holdings, const Instruction *instruction) {
  for (int part = 0; part < MAX_RESULTS; part++) {
    for (int i = 0; i < NODE_ARGUMENTS; i++)
      if (instruction->out[part] == instruction->in[i]) ck_abort_msg("a result overwrites its own operand");
    if (instruction->out[part] != library->discard)
      LIST_PUSH(*holdings, (Holding){instruction->out[part], instruction->node, part});
  }
}

// Fails unless each instruction finds its operands where it looks. `outer` is for a routine of pairs.
static void follow(const Routine *routine, const Node *const *conditions, const Node *const results[3],
                   const Holdings *outer) {
  Holdings holdings = {0};
  for (size_t at = 0; at < routine->instructions.count; at++) {
    const Instruction *instruction = &routine->instructions.items[at];
    const Node *node = instruction->node;
    bool finds = true;
    if (instruction->code == CODE_FILTER) {
      finds = reads_condition(&holdings, instruction, *conditions++);
      forget_uncompacted(&holdings, instruction);
    } else if (instruction->code == CODE_RESULT) {
      finds = reads(&holdings, instruction, results[0], results[1], results[2]);
    } else {
      // A query clears its answers before it visits any pair.
      if (instruction->inner) note_results(&holdings, instruction);
      if (instruction->inner)
        follow(instruction->inner, node->argument, node->argument + 1, &holdings);
      else if (instruction->code == CODE_GATHER)
        finds = outer && holds(outer, instruction->in[0], node);
      else if (op_is_arithmetic(node->op))
        finds = reads_arguments(&holdings, instruction);
      note_results(&holdings, instruction);
    }
    if (!finds) ck_abort_msg("instruction %zu reads a register that holds something else", at);
  }
  free(holdings.items);
}

START_TEST(no_register_is_overwritten_while_live) {
  RandomRule rules[RANDOM_RULES];
  RandomQuery queries[RANDOM_QUERIES];
  maker.seed = 100;
  if (_i == 0)
    load_random_rules(rules, true);
  else
    load_random_queries(queries, 2);
  for (size_t i = 0; i < (_i == 0 ? RANDOM_RULES : RANDOM_QUERIES); i++) {
    Recipe recipe = recipe_of(i);
    follow(compile(i), recipe.conditions.items, recipe.results, NULL);
  }
}
END_TEST

START_TEST(a_long_chain_takes_few_registers) {
  TextStream text;
  FILE *stream = text_open(&text);
  fputs("      - do: a = b", stream);
  for (int i = 1; i <= 500; i++) fprintf(stream, " - a / %d", i + 1);
  load_stream(&text);
  ck_assert_uint_gt(compile(0)->instructions.count, 1000);
  ck_assert_uint_eq(library->temporaries[0].count, 4); // a, the total, the next term and the next total
}
END_TEST

// Instructions

static size_t count_of(const Routine *routine, Op op) {
  size_t count = 0;
  for (size_t i = 0; i < routine->instructions.count; i++)
    count += routine->instructions.items[i].code == CODE_COMPUTE && routine->instructions.items[i].op == op;
  return count;
}

START_TEST(uniform_parts_take_no_instruction_and_follow_the_step) {
  load(RULE("do: [a = a - sqrt(step + 7) / 2, b = step * step]"));
  populate();
  const Routine *routine = compile(0);
  ck_assert_uint_eq(routine->instructions.count, 3); // the load, the difference and the result
  for (uint32_t step = 1; step <= 3; step++) {
    simulation->world.step = step;
    const double *const *results = run(routine, step, BLOCK);
    for (size_t lane = 0; lane < BLOCK; lane++)
      if (results[0][lane] != cells[frame.rows[lane]].state.a - sqrt(step + 7) / 2 ||
          results[1][lane] != step * step)
        ck_abort_msg("lane %zu is wrong in step %u", lane, step);
  }
}
END_TEST

static const struct {
  const char *rule;
  Op op;
  size_t count;
} WORK[] = {
    {RULE("{when: exp(a) > 1, do: [b = exp(a) - c, c = 1 / exp(a)]}"), OP_EXP, 1},
    {RULE("{when: a > b, do: [b = a - b, c = a / b]}"), OP_LOAD, 2},
    {RULE("do: a = position.x - position.y"), OP_LOAD, 1},
    {RULE("do: a = mean(other.a over cell within 2)"), OP_NEIGHBOUR_SUM, 1},
    {RULE("{when: a < b, do: c = 0}"), OP_LESS, 0},
    {RULE("do: a = a * b + c"), OP_MULTIPLY, 0},
    {RULE("do: a = c * (a * b)"), OP_MULTIPLY, 0},
    {RULE("do: [a = a * b, b = a * b + c]"), OP_MULTIPLY_ADD, 0},
};

START_TEST(no_work_is_done_twice_or_stored_needlessly) {
  load(WORK[_i].rule);
  ck_assert_uint_eq(count_of(compile(0), WORK[_i].op), WORK[_i].count);
}
END_TEST

START_TEST(what_all_pairs_of_an_agent_share_is_computed_outside) {
  load(RULE("do: a = sum(exp(a) - log(other.a) over cell within 2)"));
  const Routine *outer = compile(0), *inner = outer->instructions.items[outer->instructions.count - 2].inner;
  ck_assert_ptr_nonnull(inner);
  ck_assert(count_of(outer, OP_EXP) == 1 && count_of(inner, OP_EXP) == 0);
  ck_assert(count_of(outer, OP_LOG) == 0 && count_of(inner, OP_LOG) == 1);
}
END_TEST

START_TEST(stores_outlast_their_registers) {
  load(RULE("do: [a = a - b, b = b / c, c = step]"));
  populate();
  Recipe recipe = recipe_of(0);
  double stores[3][BLOCK] = {0};
  simulation->machine.stores = stores;
  run(routine_compile_stores(library, &(NodeList){recipe.results, 3, 3}), 0, 37);
  simulation->machine.stores = NULL;
  for (size_t slot = 0; slot < 37; slot++) {
    TermState state = cells[row_in_block(0, slot)].state;
    ck_assert(stores[0][slot] == state.a - state.b && stores[1][slot] == state.b / state.c &&
              stores[2][slot] == STEP);
  }
}
END_TEST

// A type's rules

static CompiledRules compile_type(uint32_t first_number) {
  CompiledRules compiled = compiled_rules_compile(&model->types.items[0], NO_INDEX, first_number, library);
  arena_adopt(&maker.arena, compiled.rules.items);
  return compiled;
}

// A letter for each filter, query, action and claim, in order.
static const char *outline(const Routine *routine) {
  char *text = ARENA_NEW(&maker.arena, char, routine->instructions.count), *end = text;
  for (size_t i = 0; i < routine->instructions.count; i++) {
    const Instruction *instruction = &routine->instructions.items[i];
    if (instruction->code == CODE_FILTER) *end++ = 'F';
    if (instruction->code == CODE_ACT) *end++ = 'A';
    if (instruction->code == CODE_COMPUTE && instruction->inner) *end++ = 'Q';
    if (instruction->code == CODE_COMPUTE && instruction->op == OP_CLAIM) *end++ = 'C';
  }
  return text;
}

START_TEST(cheap_conditions_go_first_and_uniform_ones_are_left_out) {
  load(RULE("{when: any(cell within 2) and step > 3 and ill and a > 0, do: [a = 0, b = 0]}"));
  CompiledRules compiled = compile_type(0);
  ck_assert_str_eq(outline(compiled.rules.items[0].routine), "FFQFAA");
  ck_assert_ptr_null(compiled.rules.items[0].bid);
}
END_TEST

START_TEST(a_bid_gives_the_target_and_takes_no_action) {
  load(RULE("{when: claim(nearest(cell within 2.5 where other.a > a)) and ill, do: a = 0}"));
  populate();
  CompiledRule rule = compile_type(0).rules.items[0];
  ck_assert_str_eq(outline(rule.routine), "FQCFA");
  ck_assert_str_eq(outline(rule.bid), "FQ");
  const double *targets = run(rule.bid, 0, 37)[0];
  ck_assert_uint_gt(frame.count, 0);
  for (size_t lane = 0; lane < frame.count; lane++) {
    Row best = nearest_with_more_a(frame.rows[lane], 2.5);
    ck_assert_double_eq(targets[lane], best == ROW_NONE ? NO_INDEX : (double)best);
  }
}
END_TEST

static const struct {
  const char *conditions[7]; // they end with NULL
  const char *key;
  int values[6];
} KEYED[] = {
    {{"c == 0", "1 == c", "c == 7 and ill", "c == 1023", "b == 1", "ill and c == 2"},
     "c",
     {0, 1, 7, 1023, -1, -1}},
    {{"c == 0", "c == 1", "c == 2", "c == 3", "c == 0.5", "c == 1024"}, "c", {0, 1, 2, 3, -1, -1}},
    {{"c == 0", "c == 1", "c == 2", "c == -1", "c == 3"}, NULL, {-1, -1, -1, -1, -1}},
    {{"mass == 0", "mass == 1", "mass == 2", "mass == 3"}, NULL, {-1, -1, -1, -1}},
};

START_TEST(four_rules_in_a_row_that_test_one_variable_are_keyed) {
  TextStream text;
  FILE *stream = text_open(&text);
  size_t count = 0;
  for (; KEYED[_i].conditions[count]; count++)
    fprintf(stream, RULE("{when: %s, do: a = 0}"), KEYED[_i].conditions[count]);
  load_stream(&text);
  CompiledRules compiled = compile_type(10);
  ck_assert_pstr_eq(compiled.key ? model->fields.items[compiled.key->index].name : NULL, KEYED[_i].key);
  ck_assert_uint_eq(compiled.rules.count, count);
  for (size_t i = 0; i < count; i++) {
    ck_assert_int_eq(compiled.rules.items[i].key, KEYED[_i].values[i]);
    ck_assert_uint_eq(compiled.rules.items[i].number, 10 + i);
  }
}
END_TEST

Suite *routine_suite(void) {
  Suite *suite = suite_create("routine");
  TCase *tests = tcase_create("routine");
  tcase_add_checked_fixture(tests, set_up, tear_down);
  tcase_add_test(tests, results_are_those_of_plain_evaluation);
  tcase_add_test(tests, conditions_keep_the_lanes_of_a_plain_loop);
  tcase_add_test(tests, only_inequality_holds_for_what_is_not_a_number);
  tcase_add_loop_test(tests, totals_over_neighbours_are_those_of_brute_force, 0, (int)LENGTH(REACHES));
  tcase_add_loop_test(tests, the_nearest_has_the_lowest_id_among_equals, 0, (int)LENGTH(REACHES));
  tcase_add_test(tests, rules_of_one_block_share_a_search);
  tcase_add_loop_test(tests, a_search_by_few_finds_all_around_them, 0, 2);
  tcase_add_test(tests, rules_of_one_block_meet_their_own_conditions);
  tcase_add_test(tests, actions_read_the_state_before_the_step);
  tcase_add_loop_test(tests, no_register_is_overwritten_while_live, 0, 2);
  tcase_add_test(tests, a_long_chain_takes_few_registers);
  tcase_add_test(tests, uniform_parts_take_no_instruction_and_follow_the_step);
  tcase_add_loop_test(tests, no_work_is_done_twice_or_stored_needlessly, 0, (int)LENGTH(WORK));
  tcase_add_test(tests, what_all_pairs_of_an_agent_share_is_computed_outside);
  tcase_add_test(tests, stores_outlast_their_registers);
  tcase_add_test(tests, cheap_conditions_go_first_and_uniform_ones_are_left_out);
  tcase_add_test(tests, a_bid_gives_the_target_and_takes_no_action);
  tcase_add_loop_test(tests, four_rules_in_a_row_that_test_one_variable_are_keyed, 0, (int)LENGTH(KEYED));
  suite_add_tcase(suite, tests);
  return suite;
}
