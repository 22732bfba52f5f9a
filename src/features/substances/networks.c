// Compiles reactions into networks: programs for their species' rates of change and for the Jacobian of
// those.
#include "features/substances/calculus.h"
#include "features/substances/chemistry.h"
#include "features/substances/invariants.h"

#include <string.h>

// Of a substance's `tolerance`, since the errors of steps add up.
static const double tolerance_share = 0.1, least_tolerance = 1e-12;

typedef struct {
  Model *model;
  ReactionNetwork *network;
  uint32_t *register_of; // by serial, + 1
  LIST(int) factors;
  LIST(RateSetting) settings;
  LIST(RateOperation) operations;
} NetworkCompiler;

static SubstanceSet joined_with(const SubstanceSettings *settings, SubstanceSet set) {
  for (SubstanceSet before = 0; set != before;) {
    before = set;
    for (size_t i = 0; i < settings->reaction_count; i++)
      if (settings->reactions[i].involved & set) set |= settings->reactions[i].involved;
  }
  return set;
}

static const Node *change_of(Model *model, int substance) {
  const SubstanceSettings *settings = substance_settings(model);
  Graph *graph = &model->graph;
  const Node *sum = graph_constant(graph, 0);
  for (size_t i = 0; i < settings->reaction_count; i++) {
    double change = settings->reactions[i].change[substance];
    if (change == 0) continue;
    const Node *term = graph_apply(graph, OP_MULTIPLY, graph_constant(graph, fabs(change)),
                                   settings->reactions[i].rate, NULL);
    sum = graph_apply(graph, change < 0 ? OP_SUBTRACT : OP_ADD, sum, term, NULL);
  }
  if (settings->substances[substance].fixed_count == 0) return sum;
  return graph_apply(graph, OP_MULTIPLY, sum, rate_input(graph, RATE_INPUT_FREE + substance), NULL);
}

static uint32_t add_register(NetworkCompiler *compiler, const Node *node) {
  return (compiler->register_of[node->serial] = (uint32_t)++compiler->network->register_count) - 1;
}

static uint32_t register_of(const NetworkCompiler *compiler, const Node *node) {
  return node ? compiler->register_of[node->serial] - 1 : 0;
}

// `variables` are the concentrations and the time.
static void add_inputs(NetworkCompiler *compiler, const Node *const *variables, const NodeList *roots) {
  ReactionNetwork *network = compiler->network;
  for (size_t i = 0; i <= network->size; i++) add_register(compiler, variables[i]);
  NodeList parts = calculus_parts(&compiler->model->graph, roots->items, roots->count);
  for (size_t i = 0; i < parts.count; i++) {
    const Node *node = parts.items[i];
    network->reads_time |= node == variables[network->size];
    if (node->op != OP_INPUT || compiler->register_of[node->serial]) continue;
    add_register(compiler, node);
    LIST_PUSH(compiler->factors, node->index);
  }
  free((void *)parts.items);
}

static void add_operations(NetworkCompiler *compiler, const Node *const *roots, size_t count) {
  NodeList parts = calculus_parts(&compiler->model->graph, roots, count);
  for (size_t i = 0; i < parts.count; i++) {
    const Node *node = parts.items[i];
    if (compiler->register_of[node->serial]) continue;
    RateOperation operation = {.op = node->op, .out = add_register(compiler, node)};
    if (node_is_uniform(node)) {
      LIST_PUSH(compiler->settings, (RateSetting){operation.out, node});
      continue;
    }
    for (int k = 0; k < 3; k++) operation.in[k] = register_of(compiler, node->argument[k]);
    LIST_PUSH(compiler->operations, operation);
  }
  free((void *)parts.items);
}

// `derivatives` are by variable, and then by species. Elimination takes its pivots from the diagonal.
static void note_derivatives(NetworkCompiler *compiler, const Node *const *derivatives) {
  ReactionNetwork *network = compiler->network;
  size_t size = network->size;
  network->jacobian = ARENA_NEW(&compiler->model->arena, uint32_t, size * size);
  for (size_t row = 0; row < size; row++) {
    SubstanceSet *pattern = &network->pattern[row];
    network->change_by_time[row] = register_of(compiler, derivatives[size * size + row]);
    for (size_t column = 0; column < size; column++) {
      const Node *entry = derivatives[column * size + row];
      network->jacobian[row * size + column] = register_of(compiler, entry);
      *pattern |= (SubstanceSet)(row == column || !node_is(entry, 0)) << column;
    }
    for (size_t pivot = 0; pivot < row; pivot++)
      if (*pattern >> pivot & 1) *pattern |= network->pattern[pivot] >> pivot << pivot;
  }
}

static void keep_program(NetworkCompiler *compiler) {
  ReactionNetwork *network = compiler->network;
  Arena *arena = &compiler->model->arena;
  network->factors = arena_adopt(arena, compiler->factors.items);
  network->factor_count = compiler->factors.count;
  network->settings = arena_adopt(arena, compiler->settings.items);
  network->setting_count = compiler->settings.count;
  network->operations = arena_adopt(arena, compiler->operations.items);
  network->operation_count = compiler->operations.count;
  free(compiler->register_of);
}

static void compile(Model *model, SubstanceSet species, ReactionNetwork *network) {
  const SubstanceSettings *settings = substance_settings(model);
  size_t size = network->size;
  const Node *variables[MAX_SUBSTANCES + 1], **derivatives = NEW(const Node *, (size + 1) * size);
  NodeList roots = {0}; // the changes, and then the rates
  for (size_t i = 0; i < size; i++) LIST_PUSH(roots, change_of(model, network->substances[i]));
  for (size_t i = 0; i < settings->reaction_count; i++)
    if (settings->reactions[i].involved & species) LIST_PUSH(roots, settings->reactions[i].rate);
  for (size_t i = 0; i <= size; i++) {
    variables[i] = rate_input(&model->graph, i < size ? network->substances[i] : RATE_INPUT_TIME);
    calculus_differentiate(&model->graph, roots.items, size, variables[i], derivatives + i * size);
  }
  NetworkCompiler compiler = {model, network, .register_of = NEW(uint32_t, model->graph.nodes.count)};
  add_inputs(&compiler, variables, &roots);
  add_operations(&compiler, roots.items, roots.count);
  network->change_operations = compiler.operations.count;
  add_operations(&compiler, derivatives, (size + 1) * size);
  for (size_t i = 0; i < size; i++) network->change[i] = register_of(&compiler, roots.items[i]);
  network->rates = ARENA_NEW(&model->arena, uint32_t, settings->reaction_count);
  for (size_t i = 0; i < settings->reaction_count; i++)
    if (settings->reactions[i].involved & species)
      network->rates[i] = register_of(&compiler, settings->reactions[i].rate);
  note_derivatives(&compiler, derivatives);
  keep_program(&compiler);
  free((void *)derivatives);
  free((void *)roots.items);
}

void networks_compile(Model *model) {
  SubstanceSettings *settings = substance_settings(model);
  SubstanceSet left = 0;
  for (size_t i = 0; i < settings->reaction_count; i++) left |= settings->reactions[i].involved;
  settings->networks = ARENA_NEW(&model->arena, ReactionNetwork, (size_t)__builtin_popcountll(left));
  while (left) {
    SubstanceSet species = joined_with(settings, left & -left);
    ReactionNetwork *network = &settings->networks[settings->network_count++];
    network->tolerance = INFINITY;
    for (int i = 0; i < MAX_SUBSTANCES; i++) {
      if (!(species >> i & 1)) continue;
      network->substances[network->size++] = i;
      network->tolerance = fmin(network->tolerance,
                                fmax(tolerance_share * settings->substances[i].tolerance, least_tolerance));
    }
    compile(model, species, network);
    invariants_find(model, network);
    left &= ~species;
  }
}
