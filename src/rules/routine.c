// Compiles nodes of the expression graph into a routine: orders them as instructions, and allocates
// registers.
#include "rules/routine.h"

#include "base/kernel.h"
#include "rules/narrowing.h"

// A result, numbered instruction * MAX_RESULTS + part.
typedef uint32_t Result;
#define NO_RESULT UINT32_MAX

enum { PLAIN_DEPTH = 4 };

typedef struct Compiler Compiler;

// What an instruction reads, until registers are known.
typedef struct {
  Result in[NODE_ARGUMENTS];
  Compiler *inner;
} InstructionInputs;

struct Compiler {
  Library *library;
  Compiler *outer; // in a routine for pairs
  Routine *routine;
  const Estimable *recalled; // or NULL
  LIST(InstructionInputs) drafts;
  Map result_of; // by node
  uint32_t *last_use;
};

static Compiler *compiler_create(Library *library, Compiler *outer) {
  Compiler *compiler = NEW(Compiler, 1);
  *compiler = (Compiler){.library = library, .outer = outer, .routine = NEW(Routine, 1)};
  compiler->routine->has_pairs = outer != NULL;
  LIST_PUSH(library->routines, compiler->routine);
  return compiler;
}

double *register_create(void) {
  return memory_allocate_aligned((BLOCK + MAX_LANES) * sizeof(double), CACHE_LINE);
}

static const double *uniform_register(Library *library, const Node *node) {
  uint32_t index = map_add(&library->uniform_of, node->serial + 1, (uint32_t)library->uniforms.count);
  if (index == library->uniforms.count) LIST_PUSH(library->uniforms, (Uniform){node, register_create()});
  return library->uniforms.items[index].lanes;
}

static Result known(const Compiler *compiler, const Node *node) {
  return map_find(&compiler->result_of, node->serial + 1);
}

// The operands must have been computed. Returns the instruction's first result.
static Result emit(Compiler *compiler, Instruction instruction, const Node *const operands[NODE_ARGUMENTS],
                   Compiler *inner) {
  InstructionInputs draft = {.inner = inner};
  for (int i = 0; i < NODE_ARGUMENTS; i++) {
    bool uniform = operands[i] && node_is_uniform(operands[i]);
    draft.in[i] = operands[i] && !uniform ? known(compiler, operands[i]) : NO_RESULT;
    if (uniform) instruction.in[i] = uniform_register(compiler->library, operands[i]);
  }
  instruction.inner = inner ? inner->routine : NULL;
  LIST_PUSH(compiler->drafts, draft);
  LIST_PUSH(compiler->routine->instructions, instruction);
  return (Result)(compiler->drafts.count - 1) * MAX_RESULTS;
}

static const Node *const no_operands[NODE_ARGUMENTS] = {0};

static void compute(Compiler *compiler, const Node *node);

static void compute_and_emit(Compiler *compiler, Instruction instruction,
                             const Node *const operands[NODE_ARGUMENTS]) {
  for (int i = 0; i < NODE_ARGUMENTS; i++) compute(compiler, operands[i]);
  emit(compiler, instruction, operands, NULL);
}

static bool is_missing(const Compiler *compiler, const Node *node) {
  return node && !node_is_uniform(node) && known(compiler, node) == MAP_ABSENT;
}

// What does not depend on the neighbour is worked out once, outside the loop over pairs.
static bool is_hoisted(const Compiler *compiler, const Node *node) {
  return compiler->outer && !(node->reads & READS_OTHER);
}

// NO_INDEX unless the routine takes an estimate for the node.
static int term_of(const Compiler *compiler, const Node *node) {
  const Estimable *terms = compiler->recalled;
  for (size_t i = 0; terms && i < terms->count; i++)
    if (terms->nodes[terms->first + i] == node) return (int)(terms->first + i);
  return NO_INDEX;
}

// Whether the node is an `op` whose work is still to be done in this routine, so that its reader may do it.
static bool can_absorb(const Compiler *compiler, const Node *node, Op op) {
  return node->op == op && is_missing(compiler, node) && !is_hoisted(compiler, node) &&
         term_of(compiler, node) == NO_INDEX;
}

static bool is_line_of_sight(const Node *node) {
  return node->op == OP_CLEAR || (node->op == OP_FEATURE && node->reads & READS_COSTLY);
}

static bool loads_byte(const Compiler *compiler, const Node *node) {
  return node->op == OP_LOAD && (compiler->outer ? node_reads_neighbour(node) : !node->argument[0]) &&
         (node->index == FIELD_TYPE ||
          kind_is_byte(compiler->library->model->fields.items[node->index].kind));
}

static ByteTest byte_test_for(const Compiler *compiler, const Node *condition) {
  bool is_negated = condition->op == OP_NOT;
  if (compiler->recalled) return (ByteTest){0};
  if (is_negated) condition = condition->argument[0];
  if (loads_byte(compiler, condition)) return (ByteTest){condition, 0, is_negated};
  for (int side = 0; condition->op == OP_EQUAL && side < 2; side++) {
    const Node *load = condition->argument[side], *number = condition->argument[!side];
    if (loads_byte(compiler, load) && number->op == OP_CONSTANT && number->value >= 0 &&
        number->value <= UINT8_MAX && number->value == floor(number->value))
      return (ByteTest){load, (uint8_t)number->value, !is_negated};
  }
  return (ByteTest){0};
}

static void emit_filter(Compiler *compiler, const Node *condition) {
  const Node *const alone[NODE_ARGUMENTS] = {condition};
  ByteTest test = byte_test_for(compiler, condition);
  if (test.load) {
    emit(compiler, (Instruction){.code = CODE_FILTER, .node = condition, .byte_test = test}, no_operands,
         NULL);
    return;
  }
  // A line of sight is worth tracing only where all else holds, and a test of bytes is cheapest alone.
  if (condition->op == OP_AND &&
      (is_line_of_sight(condition->argument[1]) ||
       (!compiler->outer && (byte_test_for(compiler, condition->argument[0]).load ||
                             byte_test_for(compiler, condition->argument[1]).load)))) {
    emit_filter(compiler, condition->argument[0]);
    emit_filter(compiler, condition->argument[1]);
    return;
  }
  if (!node_is(condition, 1))
    compute_and_emit(compiler, (Instruction){.code = CODE_FILTER, .node = condition},
                     can_absorb(compiler, condition, OP_LESS) ? condition->argument : alone);
}

static void emit_result(Compiler *compiler, const Node *const results[3]) {
  compute_and_emit(compiler, (Instruction){.code = CODE_RESULT},
                   (const Node *[NODE_ARGUMENTS]){results[0], results[1], results[2]});
}

typedef struct {
  Op op;
  const Node *operands[NODE_ARGUMENTS];
  bool is_here;
} Operation;

static bool asks_about_own_position(const Node *node) {
  bool is_own =
      node->op == OP_INSIDE || node->op == OP_DISTANCE || node->op == OP_ROUTE || node->op == OP_SAMPLE;
  for (int axis = 0; is_own && axis < 3; axis++) {
    const Node *at = node->argument[axis];
    is_own = at->op == OP_LOAD && at->index == FIELD_POSITION && at->part == axis && !at->argument[0];
  }
  return is_own;
}

// Storing a product costs more than working it out, so a sum or a product takes one in. Of two, the newer is
// less likely to have other readers.
static Operation operation_for(const Compiler *compiler, const Node *node) {
  const Node *const *in = node->argument;
  if (node->op == OP_ADD || node->op == OP_MULTIPLY) {
    int newer = in[1]->serial > in[0]->serial,
        taken = can_absorb(compiler, in[newer], OP_MULTIPLY) ? newer : !newer;
    if (can_absorb(compiler, in[taken], OP_MULTIPLY))
      return (Operation){node->op == OP_ADD ? OP_MULTIPLY_ADD : OP_MULTIPLY_TWICE,
                         {in[taken]->argument[0], in[taken]->argument[1], in[!taken]},
                         false};
  }
  if (op_is_neighbour_query(node->op) || node_reads_neighbour(node)) return (Operation){.op = node->op};
  if (!compiler->outer && asks_about_own_position(node)) return (Operation){node->op, {[3] = in[3]}, true};
  return (Operation){node->op, {in[0], in[1], in[2], in[3]}, false};
}

// The first result of an instruction that has loaded another part of the same vector, if there is one.
static Result earlier_load(const Compiler *compiler, const Node *load) {
  for (size_t at = compiler->drafts.count; at-- > 0;) {
    const Instruction *earlier = &compiler->routine->instructions.items[at];
    if (earlier->code == CODE_COMPUTE && earlier->op == OP_LOAD && earlier->node->index == load->index &&
        earlier->node->argument[0] == load->argument[0])
      return (Result)at * MAX_RESULTS;
  }
  return NO_RESULT;
}

static Result emit_node(Compiler *compiler, const Node *node) {
  Operation operation = operation_for(compiler, node);
  Instruction instruction = {
      .code = CODE_COMPUTE, .op = operation.op, .node = node, .is_here = operation.is_here};
  if (is_hoisted(compiler, node)) {
    compute(compiler->outer, node);
    return emit(compiler, (Instruction){.code = CODE_GATHER, .node = node}, no_operands, NULL);
  }
  int term = term_of(compiler, node);
  if (term != NO_INDEX)
    return emit(compiler, (Instruction){.code = CODE_RECALL, .ordinal = (uint32_t)term}, no_operands, NULL);
  if (node->op == OP_PART) return known(compiler, node->argument[0]) + (Result)node->part;
  if (node_loads_whole_vector(node)) {
    Result first = earlier_load(compiler, node);
    return (first == NO_RESULT ? emit(compiler, instruction, operation.operands, NULL) : first) +
           (Result)node->part;
  }
  if (!op_is_neighbour_query(node->op)) return emit(compiler, instruction, operation.operands, NULL);
  Compiler *inner = compiler_create(compiler->library, compiler);
  emit_filter(inner, node->argument[0]);
  emit_result(inner, node->argument + 1);
  return emit(compiler, instruction, no_operands, inner);
}

// Expressions can be too deep to recurse through.
static void compute(Compiler *compiler, const Node *node) {
  NodeList pending = {0};
  LIST_PUSH(pending, node);
  while (pending.count > 0) {
    size_t waiting = pending.count;
    node = pending.items[waiting - 1];
    bool missing = is_missing(compiler, node);
    if (missing && !is_hoisted(compiler, node) && term_of(compiler, node) == NO_INDEX) {
      Operation operation = operation_for(compiler, node);
      for (int i = NODE_ARGUMENTS - 1; i >= 0; i--)
        if (is_missing(compiler, operation.operands[i])) LIST_PUSH(pending, operation.operands[i]);
    }
    if (pending.count > waiting) continue;
    pending.count--;
    if (missing) map_add(&compiler->result_of, node->serial + 1, emit_node(compiler, node));
  }
  free((void *)pending.items);
}

static void emit_action(Compiler *compiler, const Action *action) {
  Instruction instruction = {
      .code = CODE_ACT, .action = action, .ordinal = (uint32_t)compiler->library->actions.count};
  LIST_PUSH(compiler->library->actions, action);
  const Node *operands[] = {action->value[0], action->value[1], action->value[2], action->target};
  if (action->search == NO_INDEX) {
    compute_and_emit(compiler, instruction, operands);
    return;
  }
  Compiler *inner = compiler_create(compiler->library, compiler);
  emit_filter(inner, action->where);
  compute_and_emit(inner, instruction, operands);
  emit_result(inner, no_operands);
  emit(compiler, instruction, no_operands, inner);
}

static void find_last_uses(Compiler *compiler) {
  compiler->last_use = NEW(uint32_t, compiler->drafts.count * MAX_RESULTS);
  for (uint32_t at = 0; at < compiler->drafts.count; at++) {
    const InstructionInputs *draft = &compiler->drafts.items[at];
    for (int i = 0; i < NODE_ARGUMENTS; i++)
      if (draft->in[i] != NO_RESULT) compiler->last_use[draft->in[i]] = at;
    for (size_t i = 0; draft->inner && i < draft->inner->drafts.count; i++) {
      const Instruction *inside = &draft->inner->routine->instructions.items[i];
      if (inside->code == CODE_GATHER) compiler->last_use[known(compiler, inside->node)] = at;
    }
  }
}

static double *register_of(const Compiler *compiler, Result result) {
  return compiler->routine->instructions.items[result / MAX_RESULTS].out[result % MAX_RESULTS];
}

// Which temporaries hold a result that is still to be read.
typedef LIST(uint32_t) BusyUntil;

// A result never shares a register with an operand of its instruction.
static double *take_register(Registers *temporaries, BusyUntil *busy, uint32_t at, uint32_t last_use) {
  size_t index = 0;
  while (index < busy->count && busy->items[index] >= at) index++;
  if (index == busy->count) LIST_PUSH(*busy, 0);
  if (index == temporaries->count) LIST_PUSH(*temporaries, register_create());
  busy->items[index] = last_use;
  return temporaries->items[index];
}

// Frees the compiler.
static void assign_registers(Compiler *compiler) {
  Registers *temporaries = &compiler->library->temporaries[compiler->outer != NULL];
  BusyUntil busy = {0};
  find_last_uses(compiler);
  for (uint32_t at = 0; at < compiler->drafts.count; at++) {
    const InstructionInputs *draft = &compiler->drafts.items[at];
    Instruction *instruction = &compiler->routine->instructions.items[at];
    for (int i = 0; i < NODE_ARGUMENTS; i++)
      if (draft->in[i] != NO_RESULT) instruction->in[i] = register_of(compiler, draft->in[i]);
    if (compiler->outer && instruction->code == CODE_GATHER)
      instruction->in[0] = register_of(compiler->outer, known(compiler->outer, instruction->node));
    for (size_t i = 0; instruction->code == CODE_FILTER && i < busy.count; i++)
      if (busy.items[i] > at) LIST_PUSH(instruction->live, temporaries->items[i]);
    for (uint32_t part = 0; part < MAX_RESULTS; part++) {
      uint32_t last_use = compiler->last_use[at * MAX_RESULTS + part];
      instruction->out[part] =
          last_use ? take_register(temporaries, &busy, at, last_use) : compiler->library->discard;
    }
    if (draft->inner) assign_registers(draft->inner);
  }
  free(busy.items);
  free(compiler->last_use);
  free(compiler->drafts.items);
  map_free(&compiler->result_of);
  free(compiler);
}

// Whether it is a short formula in the agent's own fields, and so the same in every rule.
static bool is_plain(const Node *node, int depth) {
  if (!node || node_is_uniform(node)) return true;
  if (node->op == OP_LOAD) return !node->argument[0];
  bool plain = depth > 0 && op_is_arithmetic(node->op);
  for (int i = 0; plain && i < NODE_ARGUMENTS; i++) plain = is_plain(node->argument[i], depth - 1);
  return plain;
}

static Routine *compile_recipe(Library *library, const Recipe *recipe, const Estimable *recalled) {
  if (!library->discard) library->discard = register_create();
  Compiler *compiler = compiler_create(library, NULL);
  Routine *routine = compiler->routine;
  compiler->recalled = recalled;
  // Estimates that are taken get counted, so a routine that takes any is never passed over.
  for (size_t i = 0;
       !recalled && i < recipe->conditions.count && is_plain(recipe->conditions.items[i], PLAIN_DEPTH); i++)
    LIST_PUSH(routine->plain_conditions, recipe->conditions.items[i]);
  for (size_t i = 0; i < recipe->conditions.count; i++) emit_filter(compiler, recipe->conditions.items[i]);
  for (size_t i = 0; i < recipe->action_count; i++) emit_action(compiler, &recipe->actions[i]);
  emit_result(compiler, recipe->results);
  assign_registers(compiler);
  return routine;
}

const Routine *routine_compile(Library *library, const Recipe *recipe) {
  Routine *routine = compile_recipe(library, recipe, NULL);
  if (recipe->may_narrow) narrowing_mark(routine, recipe);
  if (recipe->action_count > 0 && recipe->actions->estimable && !recipe->results[0])
    routine->estimating = compile_recipe(library, recipe, recipe->actions->estimable);
  return routine;
}

const Routine *routine_compile_stores(Library *library, const NodeList *nodes) {
  if (!library->discard) library->discard = register_create();
  Compiler *compiler = compiler_create(library, NULL);
  const Routine *routine = compiler->routine;
  for (uint32_t i = 0; i < nodes->count; i++)
    compute_and_emit(compiler, (Instruction){.code = CODE_STORE, .ordinal = i},
                     (const Node *[NODE_ARGUMENTS]){nodes->items[i]});
  emit_result(compiler, (const Node *[3]){0});
  assign_registers(compiler);
  return routine;
}

void library_free(Library *library) {
  for (size_t i = 0; i < library->routines.count; i++) {
    Routine *routine = library->routines.items[i];
    for (size_t k = 0; k < routine->instructions.count; k++)
      free((void *)routine->instructions.items[k].live.items);
    free(routine->instructions.items);
    free((void *)routine->plain_conditions.items);
    free(routine);
  }
  for (size_t level = 0; level < LENGTH(library->temporaries); level++) {
    for (size_t i = 0; i < library->temporaries[level].count; i++) free(library->temporaries[level].items[i]);
    free((void *)library->temporaries[level].items);
  }
  for (size_t i = 0; i < library->uniforms.count; i++) free(library->uniforms.items[i].lanes);
  free(library->uniforms.items);
  free(library->discard);
  free((void *)library->routines.items);
  free((void *)library->actions.items);
  map_free(&library->uniform_of);
}
