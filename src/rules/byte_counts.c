// Compiles and runs conditions whose every value is a byte. They take an eighth of the room of a routine's
// doubles, and need no list of rows.
#include "rules/byte_counts.h"

enum { DEEPEST = 80, MAX_NODES_TRIED = 1000 };

static bool loads_byte(const Model *model, const Node *node) {
  return node->op == OP_LOAD && !node->argument[0] &&
         (node->index == FIELD_TYPE || kind_is_byte(model->fields.items[node->index].kind));
}

static bool is_comparison(const Model *model, const Node *node, int side) {
  return node->op == OP_EQUAL && loads_byte(model, node->argument[side]) &&
         node_is_uniform(node->argument[!side]);
}

static bool is_logic(const Node *node) {
  return node->op == OP_NOT || node->op == OP_AND || node->op == OP_OR;
}

static bool fits(const Model *model, const Node *node, int depth, int *tried) {
  if (++*tried > MAX_NODES_TRIED || depth > DEEPEST) return false;
  if (node_is_uniform(node)) return depth > 0 || node_is(node, 1);
  if (loads_byte(model, node)) return model->fields.items[node->index].kind == VALUE_TRUTH;
  if (!is_logic(node)) return is_comparison(model, node, 0) || is_comparison(model, node, 1);
  return fits(model, node->argument[0], depth + 1, tried) &&
         (node->op == OP_NOT || fits(model, node->argument[1], depth + 1, tried));
}

static uint32_t emit(ByteProgram *program, ByteInstruction instruction) {
  LIST_PUSH(program->instructions, instruction);
  return (uint32_t)program->instructions.count - 1;
}

static uint32_t compile(ByteProgram *program, const Model *model, const Node *node) {
  uint32_t known = map_find(&program->result_of, node->serial + 1);
  if (known != MAP_ABSENT) return known;
  ByteInstruction instruction = {.op = BYTES_EQUAL, .field = node->index};
  if (node_is_uniform(node)) {
    instruction = (ByteInstruction){.op = BYTES_FILL, .value = node};
  } else if (is_logic(node)) {
    instruction.op = node->op == OP_NOT ? BYTES_NOT : node->op == OP_AND ? BYTES_AND : BYTES_OR;
    for (int i = 0; i < 2 && node->argument[i]; i++)
      instruction.operand[i] = compile(program, model, node->argument[i]);
  } else if (node->op == OP_EQUAL) {
    int side = is_comparison(model, node, 1);
    instruction.field = node->argument[side]->index;
    instruction.value = node->argument[!side];
  }
  return map_add(&program->result_of, node->serial + 1, emit(program, instruction));
}

int byte_counts_compile(ByteProgram *program, const Model *model, const Node *condition, const Node *also) {
  int tried = 0;
  if (!fits(model, condition, 1, &tried) || !fits(model, also, 0, &tried)) return NO_INDEX;
  if (node_is(condition, 1) || node_is(also, 1))
    return (int)compile(program, model, node_is(also, 1) ? condition : also);
  uint32_t first = compile(program, model, condition), second = compile(program, model, also);
  return (int)emit(program, (ByteInstruction){.op = BYTES_AND, .operand = {first, second}});
}

static uint8_t *register_of(const ByteProgram *program, size_t index) {
  return program->registers + index * BYTE_STRETCH;
}

void byte_counts_run(ByteProgram *program, const Machine *machine, Row first, size_t count) {
  const Agents *agents = &machine->world->agents;
  if (!program->registers && program->instructions.count > 0)
    program->registers = memory_allocate_aligned(program->instructions.count * BYTE_STRETCH, CACHE_LINE);
  for (size_t i = 0; i < program->instructions.count; i++) {
    ByteInstruction instruction = program->instructions.items[i];
    const uint8_t *a = register_of(program, instruction.operand[0]),
                  *b = register_of(program, instruction.operand[1]);
    double value = instruction.value ? machine->values[instruction.value->serial] : 1;
    bool is_byte = value >= 0 && value <= UINT8_MAX && value == floor(value);
    if (instruction.op == BYTES_EQUAL)
      a = (instruction.field == FIELD_TYPE ? agents->type
                                           : (const uint8_t *)agents->variable[instruction.field]) +
          first;
    KERNEL_CALL(tallies_calculate, is_byte ? instruction.op : BYTES_FILL, a, b, is_byte ? (uint8_t)value : 0,
                register_of(program, i), count);
  }
}

uint32_t byte_counts_result(const ByteProgram *program, int result, size_t count) {
  return KERNEL_CALL(tallies_count, register_of(program, (size_t)result), count);
}

void byte_counts_free(ByteProgram *program) {
  free(program->instructions.items);
  free(program->registers);
  map_free(&program->result_of);
}
