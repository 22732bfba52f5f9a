// Chooses the terms that groups share on the adaptive schedule: the parts of a process's expressions that its
// agents may estimate. Conditions, draws, bounds, scalings and actions are left to each agent, so that they
// keep their meaning.
#include "abstraction/groups/load.h"
#include "features/crowds/settings.h"
#include "features/minds/settings.h"
#include "language/value.h"

#include <string.h>
#include <xxhash.h>

enum { DEEPEST_PEEL = 6, USUAL_NEIGHBOURS = 20 };

static const double least_term_work = 2, search_work = 25, pair_work = 0.5;
// Of an agent's step: any agent's, and what contacts and walking add.
static const double moving_work = 4, contact_work = 30, walking_work = 400;

typedef enum {
  NODE_SMOOTH, // a continuous function of inputs and neighbours
  NODE_INPUT,  // cheap, and so computed by each agent in each step
  NODE_OWN     // no estimate may stand for it
} NodeKind;

typedef struct {
  NodeKind kind;
  bool varies, perceives, is_term;
  bool is_personal; // it reads the agent or the clock, other than in asking about neighbours
  double work;      // with that of its arguments, counted as often as they are used
  uint64_t hash;    // of what it computes
  uint32_t visit;   // the last walk that met it
} NodeFacts;

typedef struct {
  Loader *loader;
  Model *model;
  NodeFacts *facts; // by serial
  uint32_t visit;
  NodeList pending;
  ProcessTerms *shared;
  bool overflows;
} Chooser;

static double own_work(const Node *node) {
  if (node_is_uniform(node)) return 0;
  if (op_is_neighbour_query(node->op)) return search_work;
  switch (node->op) {
  case OP_PART:
  case OP_OTHER: return 0;
  case OP_LOAD:
  case OP_DIVIDE:
  case OP_DIVIDE_OR_ZERO:
  case OP_SQRT:
  case OP_LENGTH: return 0.4;
  case OP_EXP:
  case OP_LOG:
  case OP_SIN:
  case OP_COS:
  case OP_TANH:
  case OP_OFFSET:
  case OP_RANDOM: return 1.6;
  case OP_POWER: return 30;
  default: return op_vectorises(node->op) ? 0.12 : 10;
  }
}

static bool is_branch(Op op) {
  return op == OP_LESS || op == OP_AT_MOST || op == OP_EQUAL || op == OP_FLOOR || op == OP_CEIL ||
         op == OP_INSIDE;
}

static bool is_sum_or_product(Op op) {
  return op == OP_ADD || op == OP_SUBTRACT || op == OP_MULTIPLY || op == OP_DIVIDE;
}

static bool is_own_load(const Node *node) {
  return node->op == OP_LOAD && !node->argument[0];
}

static bool field_varies(const Model *model, int field) {
  return field == FIELD_POSITION || field == FIELD_VELOCITY || model->fields.items[field].changes;
}

// `argument_work` leaves out that of inputs.
static NodeKind kind_of(const Chooser *chooser, const Node *node, double argument_work) {
  Op op = node->op;
  if (op == OP_NEIGHBOUR_SUM) {
    const Search *search = &chooser->model->searches.items[node->index];
    return search->touching || search->type ? NODE_OWN : NODE_SMOOTH;
  }
  if (op == OP_PART) return chooser->facts[node->argument[0]->serial].kind;
  if (node->reads & READS_OTHER)
    return op_is_arithmetic(op) || op == OP_OTHER || op == OP_LOAD || op == OP_OFFSET || op == OP_CLEAR ||
                   op == OP_INSIDE || (op == OP_FEATURE && node->type->is_smooth)
               ? NODE_SMOOTH
               : NODE_OWN;
  if (is_own_load(node)) return NODE_INPUT;
  if (is_branch(op) || op == OP_MODULO || op == OP_SAMPLE || op == OP_DISTANCE)
    return argument_work < least_term_work ? NODE_INPUT : NODE_OWN;
  return op_is_arithmetic(op) ? NODE_SMOOTH : NODE_OWN;
}

static NodeFacts study(const Chooser *chooser, const Node *node) {
  NodeFacts facts = {.hash = XXH3_64bits(node, offsetof(Node, argument))};
  bool is_own = false;
  for (int i = 0; i < NODE_ARGUMENTS; i++) {
    if (!node->argument[i]) continue;
    const NodeFacts *argument = &chooser->facts[node->argument[i]->serial];
    is_own |= argument->kind == NODE_OWN;
    facts.varies |= argument->varies;
    facts.perceives |= argument->perceives;
    facts.is_personal |= argument->is_personal;
    facts.work = fmin(facts.work + (argument->kind == NODE_INPUT ? 0 : argument->work), 1e9);
    facts.hash = XXH3_64bits_withSeed(&argument->hash, sizeof facts.hash, facts.hash);
  }
  facts.kind = node_is_uniform(node) ? NODE_INPUT : is_own ? NODE_OWN : kind_of(chooser, node, facts.work);
  facts.work += own_work(node);
  facts.perceives |= node->op == OP_NEIGHBOUR_SUM;
  facts.varies |= is_own_load(node) ? field_varies(chooser->model, node->index)
                                    : !op_is_arithmetic(node->op) && node->op != OP_CONSTANT;
  facts.is_personal = node->op != OP_NEIGHBOUR_SUM &&
                      (facts.is_personal || (facts.kind == NODE_INPUT && node->op != OP_CONSTANT));
  return facts;
}

// A walk meets each node once, however many roots it is given. Expressions can be too deep to recurse
// through.
static void begin_walk(Chooser *chooser) {
  chooser->visit++;
  chooser->pending.count = 0;
}

static void add_node(Chooser *chooser, const Node *node) {
  if (node) LIST_PUSH(chooser->pending, node);
}

static void add_arguments(Chooser *chooser, const Node *node) {
  for (int i = NODE_ARGUMENTS; i-- > 0;) add_node(chooser, node->argument[i]);
}

static void add_rule(Chooser *chooser, const Rule *rule) {
  for (size_t i = 0; i < rule->conditions.count; i++) add_node(chooser, rule->conditions.items[i]);
  for (size_t i = 0; i < rule->actions.count; i++)
    for (int part = 0; part < 3; part++) add_node(chooser, rule->actions.items[i].value[part]);
}

// NULL at the end.
static const Node *next_node(Chooser *chooser) {
  while (chooser->pending.count > 0) {
    const Node *node = chooser->pending.items[--chooser->pending.count];
    NodeFacts *facts = &chooser->facts[node->serial];
    if (facts->visit == chooser->visit) continue;
    facts->visit = chooser->visit;
    return node;
  }
  return NULL;
}

typedef struct {
  double agent, pair;
  size_t queries;
} Work;

static Work finish_walk(Chooser *chooser, bool enters_terms) {
  Work work = {0};
  for (const Node *node; (node = next_node(chooser));) {
    if (chooser->facts[node->serial].is_term && !enters_terms) {
      chooser->facts[node->serial].visit = 0;
      continue;
    }
    *(node->reads & READS_OTHER ? &work.pair : &work.agent) += own_work(node);
    work.queries += op_is_neighbour_query(node->op);
    add_arguments(chooser, node);
  }
  work.pair += pair_work * (double)work.queries;
  return work;
}

static double usual_work(Work work) {
  return work.agent + USUAL_NEIGHBOURS * work.pair;
}

// Whether the field, or else a bound or a choice on something costly, is only added or multiplied on its way
// to the node.
static bool exposes(const Chooser *chooser, const Node *node, int field, bool or_bound, int depth) {
  if (is_own_load(node)) return node->index == field;
  bool bounds = node->op == OP_MIN || node->op == OP_MAX || node->op == OP_SELECT;
  if (bounds && or_bound && chooser->facts[node->serial].work >= least_term_work) return true;
  if (depth == DEEPEST_PEEL || !(bounds || is_sum_or_product(node->op))) return false;
  bool does = false;
  for (int i = 0; i < NODE_ARGUMENTS && node->argument[i]; i++)
    does = does || exposes(chooser, node->argument[i], field, or_bound, depth + 1);
  return does;
}

static bool reads_field(const Node *node, int field) {
  FieldUse use = {0};
  field_use_add_node(&use, node);
  return use.reads[field] || use.reads_of_others[field];
}

static bool can_be_term(const Chooser *chooser, const Node *node, int written, bool is_iterated) {
  const NodeFacts *facts = &chooser->facts[node->serial];
  if (facts->kind != NODE_SMOOTH || node->reads & READS_OTHER || node->op == OP_NEIGHBOUR_SUM) return false;
  if (chooser->shared->follows_leader) return node->op == OP_PART && facts->perceives;
  // A leader can tell how the neighbourhood changes, but not what a follower makes of that.
  if (facts->perceives && facts->is_personal) return false;
  return facts->work >= least_term_work && !exposes(chooser, node, written, true, 0) &&
         !(is_iterated && reads_field(node, written));
}

static void add_term(Chooser *chooser, const Node *node) {
  SharingSettings *sharing = sharing_settings(chooser->model);
  NodeFacts *facts = &chooser->facts[node->serial];
  if (facts->is_term || chooser->shared->first + chooser->shared->count == MAX_TERMS) return;
  facts->is_term = true;
  sharing->terms[chooser->shared->first + chooser->shared->count++] =
      (SharedTerm){.node = node, .perceives = facts->perceives};
}

// In `x = f(x)` an error in f would be taken for the state, and no later test could find it.
static void find_terms(Chooser *chooser, const Node *root, const Action *action) {
  int written = action && action_writes_field(action) && !action->target ? action->field : NO_INDEX;
  bool is_iterated =
      written != NO_INDEX && action->kind == ACTION_SET && !exposes(chooser, root, written, false, 0);
  begin_walk(chooser);
  add_node(chooser, root);
  for (const Node *node; (node = next_node(chooser));)
    if (can_be_term(chooser, node, written, is_iterated))
      add_term(chooser, node);
    else if (chooser->facts[node->serial].kind != NODE_INPUT && !op_is_neighbour_query(node->op))
      add_arguments(chooser, node);
}

static bool is_contested(const Rule *rule) {
  bool is = false;
  for (size_t i = 0; i < rule->conditions.count; i++) is |= node_is_contested(rule->conditions.items[i]);
  return is;
}

// Whether the condition compares a draw with something, as chance() does.
static bool is_chance(const Node *condition) {
  const Node *draw = condition->op == OP_LESS ? condition->argument[0] : NULL;
  return draw && draw->op == OP_PART && draw->argument[0]->op == OP_RANDOM;
}

// What few agents compute in a step is not worth estimating for all: a task's, or what follows a chance.
static void find_terms_of_rule(Chooser *chooser, const Rule *rule) {
  int task = mind_settings(chooser->model)->task_field;
  if (is_contested(rule) || (task != NO_INDEX && !rule->decides && rule->conditions.count > 0 &&
                             reads_field(rule->conditions.items[0], task)))
    return;
  bool is_rare = false;
  for (size_t i = 0; i < rule->conditions.count; i++) {
    const Node *condition = rule->conditions.items[i];
    is_rare |= is_chance(condition);
    if (is_chance(condition) && node_is_uniform(condition->argument[1])) return;
  }
  for (size_t i = 0; i < rule->conditions.count; i++) find_terms(chooser, rule->conditions.items[i], NULL);
  for (const Action *action = rule->actions.items;
       !is_rare && action < rule->actions.items + rule->actions.count; action++)
    for (int part = 0; part < 3 && action->value[part]; part++)
      find_terms(chooser, action->value[part], action);
}

static void add_input(Chooser *chooser, TermInput input) {
  ProcessTerms *shared = chooser->shared;
  TermInput *inputs = sharing_settings(chooser->model)->inputs + shared->first_input;
  for (size_t i = 0; i < shared->input_count; i++) {
    if (inputs[i].node != input.node) continue;
    inputs[i].is_of_neighbours |= input.is_of_neighbours;
    inputs[i].is_branch |= input.is_branch;
    return;
  }
  chooser->overflows |= shared->first_input + shared->input_count == MAX_TERM_INPUTS;
  if (!chooser->overflows) inputs[shared->input_count++] = input;
}

static void watch_neighbours(Chooser *chooser, int field, int part) {
  if (chooser->shared->follows_leader || !chooser->model->fields.items[field].changes) return;
  const Node *load = value_field(chooser->loader, field, NULL).at[part];
  add_input(chooser, (TermInput){.node = load, .is_of_neighbours = true});
}

static void add_variable(Chooser *chooser, SharedTerm *term, const Node *load) {
  const Field *field = &chooser->model->fields.items[load->index];
  if (load->index < FIRST_VARIABLE || !field->changes || kind_is_byte(field->kind)) return;
  chooser->overflows |= term->variable_count == MAX_TERM_VARIABLES;
  if (!chooser->overflows) term->variables[term->variable_count++] = load;
}

static void require_resolution(Chooser *chooser, const Node *query) {
  Loader *loader = chooser->loader;
  ProcessTerms *shared = chooser->shared;
  const Node *fewest = node_constant(loader, 1 / sharing_settings(chooser->model)->tolerance);
  const Node *holds = node_binary(loader, OP_AT_MOST, fewest, node_part(loader, query, NEIGHBOUR_COUNT_PART));
  // A sum of 0 is changed out of all proportion by the first neighbour that adds to it.
  if (query->argument[1])
    holds = node_binary(loader, OP_AND, holds,
                        node_binary(loader, OP_LESS, node_constant(loader, 0),
                                    node_unary(loader, OP_ABS, node_part(loader, query, 0))));
  shared->is_resolved = node_binary(loader, OP_AND, shared->is_resolved, holds);
  shared->radius = fmin(shared->radius, chooser->model->searches.items[query->index].radius);
}

// Which side of a cheap bound an agent is on.
static void add_side(Chooser *chooser, const Node *node) {
  const NodeFacts *facts = &chooser->facts[node->serial];
  if ((node->op == OP_MIN || node->op == OP_MAX) && facts->varies && facts->work < least_term_work &&
      !(node->reads & READS_OTHER))
    add_input(chooser,
              (TermInput){.node = node_binary(chooser->loader, OP_LESS, node->argument[0], node->argument[1]),
                          .is_branch = true});
}

static void find_inputs(Chooser *chooser, SharedTerm *term) {
  const Field *fields = chooser->model->fields.items;
  begin_walk(chooser);
  add_node(chooser, term->node);
  for (const Node *node; (node = next_node(chooser));) {
    const NodeFacts *facts = &chooser->facts[node->serial];
    if (node->op == OP_LOAD) add_variable(chooser, term, node);
    if (node->op == OP_LOAD && node->argument[0]) watch_neighbours(chooser, node->index, node->part);
    if (node->op == OP_NEIGHBOUR_SUM) require_resolution(chooser, node);
    for (int axis = 0; node->op == OP_NEIGHBOUR_SUM && axis < chooser->model->box.dimensions; axis++)
      watch_neighbours(chooser, FIELD_POSITION, axis);
    if (facts->kind == NODE_INPUT && facts->varies)
      add_input(chooser,
                (TermInput){.node = node,
                            .is_branch = is_branch(node->op) ||
                                         (node->op == OP_LOAD && kind_is_byte(fields[node->index].kind))});
    if (facts->kind == NODE_INPUT) continue;
    add_side(chooser, node);
    add_arguments(chooser, node);
  }
}

static bool is_shared_rule(const Model *model, unsigned type, const Rule *rule, size_t process) {
  return types_hold(sharing_settings(model)->types, type) && rule->process == (int)process;
}

// An estimate spares only what the rules would not compute anyway, and what no earlier term has spared.
static void weigh_terms(Chooser *chooser, size_t process) {
  const Model *model = chooser->model;
  ProcessTerms *shared = chooser->shared;
  SharedTerm *terms = sharing_settings(chooser->model)->terms + shared->first;
  begin_walk(chooser);
  for (unsigned type = 0; type < model->types.count; type++)
    for (size_t i = 0; i < model->types.items[type].rules.count; i++)
      if (is_shared_rule(model, type, &model->types.items[type].rules.items[i], process))
        add_rule(chooser, &model->types.items[type].rules.items[i]);
  finish_walk(chooser, false);
  for (size_t i = 0; i < shared->count; i++) {
    add_node(chooser, terms[i].node);
    terms[i].work = usual_work(finish_walk(chooser, true));
  }
  begin_walk(chooser);
  for (size_t i = 0; i < shared->count; i++) add_node(chooser, terms[i].node);
  Work all = finish_walk(chooser, true);
  for (size_t i = 0; i < shared->count; i++) terms[i].share = terms[i].work / usual_work(all);
  shared->work = all.agent;
  shared->pair_work = all.queries > 0 ? all.pair / (double)all.queries : 0;
  shared->upkeep = 2.5 + 1.5 * (double)shared->count + 0.8 * (double)shared->input_count;
  shared->recording = 8 + 4 * (double)shared->count;
}

// Even if every member's tests were as far apart as they can be. Neighbours may be any number.
static bool can_pay(const SharingSettings *sharing, const ProcessTerms *shared) {
  double spared = 0, computing = 1.0 / sharing->largest + 1.0 / LONGEST_TEST_PERIOD;
  for (size_t i = 0; i < shared->count; i++) spared += sharing->terms[shared->first + i].work;
  return shared->perceives || spared > computing * (shared->work + shared->recording) + shared->upkeep +
                                           sharing_group_work(sharing);
}

static const char *column_name(Model *model, const char *kind, size_t index) {
  return arena_adopt(&model->arena, memory_printf("sharing.%s.%zu", kind, index));
}

static void adopt_terms(Chooser *chooser, size_t process) {
  static const char *const clock_names[] = {"knows", "age", "period"};
  Model *model = chooser->model;
  SharingSettings *sharing = sharing_settings(model);
  ProcessTerms *shared = chooser->shared;
  for (size_t i = sharing->term_count; i < shared->first + shared->count; i = ++sharing->term_count) {
    sharing->term_nodes[i] = sharing->terms[i].node;
    sharing->terms[i].name = column_name(model, "value", i);
    sharing->terms[i].trend_name = column_name(model, "trend", i);
    sharing->signature = XXH3_64bits_withSeed(&chooser->facts[sharing->terms[i].node->serial].hash,
                                              sizeof sharing->signature, sharing->signature);
  }
  for (size_t i = sharing->input_count; i < shared->first_input + shared->input_count;
       i = ++sharing->input_count) {
    sharing->inputs[i].name = column_name(model, "input", i);
    sharing->inputs[i].change_name = column_name(model, "change", i);
  }
  shared->estimable = (Estimable){sharing->term_nodes, shared->first, shared->count};
  for (size_t i = 0; i < LENGTH(clock_names); i++)
    shared->names[i] = column_name(model, clock_names[i], process);
  for (unsigned type = 0; sharing->on && type < model->types.count; type++)
    for (size_t i = 0; i < model->types.items[type].rules.count; i++) {
      Rule *rule = &model->types.items[type].rules.items[i];
      if (!is_shared_rule(model, type, rule, process) || is_contested(rule)) continue;
      shared->types |= UINT64_C(1) << type;
      for (size_t k = 0; k < rule->actions.count; k++) rule->actions.items[k].estimable = &shared->estimable;
    }
}

static void find_terms_of_process(Chooser *chooser, size_t process) {
  const Model *model = chooser->model;
  for (unsigned type = 0; type < model->types.count; type++)
    for (size_t i = 0; i < model->types.items[type].rules.count; i++)
      if (is_shared_rule(model, type, &model->types.items[type].rules.items[i], process))
        find_terms_of_rule(chooser, &model->types.items[type].rules.items[i]);
}

static void choose_for_process(Chooser *chooser, size_t process) {
  SharingSettings *sharing = sharing_settings(chooser->model);
  ProcessTerms *shared = chooser->shared = &shared_process(chooser->model, process)->shared;
  *shared = (ProcessTerms){.first = sharing->term_count,
                           .first_input = sharing->input_count,
                           .level = shared_process(chooser->model, process)->level,
                           .follows_leader = sharing->walking_level != NEVER_SHARED,
                           .is_resolved = node_constant(chooser->loader, 1),
                           .radius = INFINITY};
  chooser->overflows = false;
  if (shared->follows_leader) find_terms_of_process(chooser, process);
  shared->follows_leader = shared->count > 0;
  if (!shared->follows_leader) find_terms_of_process(chooser, process);
  SharedTerm *terms = sharing->terms + shared->first;
  size_t found = shared->count;
  for (size_t i = 0; i < found; i++) {
    shared->perceives |= terms[i].perceives;
    if (!shared->follows_leader) find_inputs(chooser, &terms[i]);
  }
  weigh_terms(chooser, process);
  if (found > 0 && !chooser->overflows && can_pay(sharing, shared))
    adopt_terms(chooser, process);
  else
    *shared = (ProcessTerms){0};
  for (size_t i = 0; i < found; i++) chooser->facts[terms[i].node->serial].is_term = false;
}

// For the type that has the least to do, so that no cost is made to look small.
static double work_of_step(Chooser *chooser) {
  const Model *model = chooser->model;
  double least = INFINITY;
  for (unsigned type = 0; type < model->types.count; type++) {
    if (!types_hold(sharing_settings(model)->types, type)) continue;
    double work = types_hold(crowd_settings(model)->walkers, type) ? walking_work : 0;
    begin_walk(chooser);
    for (size_t i = 0; i < model->types.items[type].rules.count; i++) {
      const Rule *rule = &model->types.items[type].rules.items[i];
      add_rule(chooser, rule);
      work += 0.3 * (double)rule->actions.count;
    }
    least = fmin(least, work + usual_work(finish_walk(chooser, true)));
  }
  return moving_work + least + (model->physics.stiffness > 0 ? contact_work : 0);
}

void shared_terms_choose(Loader *loader) {
  Model *model = loader->model;
  SharingSettings *sharing = sharing_settings(model);
  Chooser chooser = {loader, model, ARENA_NEW(&loader->scratch, NodeFacts, model->graph.nodes.count), 0, {0},
                     NULL,   false};
  for (size_t serial = 0; serial < model->graph.nodes.count; serial++)
    chooser.facts[serial] = study(&chooser, model->graph.nodes.items[serial]);
  sharing->other_work = work_of_step(&chooser);
  for (size_t i = 0; i < model->processes.count; i++) {
    if (shared_process(model, i)->level != NEVER_SHARED) choose_for_process(&chooser, i);
    // No group runs it for its members.
    shared_process(model, i)->level = NEVER_SHARED;
  }
  for (size_t i = 0; i < sharing->term_count; i++) sharing->other_work -= sharing->terms[i].work;
  sharing->other_work = fmax(sharing->other_work, moving_work);
  sharing->steering_level = sharing->walking_level;
  free((void *)chooser.pending.items);
}
