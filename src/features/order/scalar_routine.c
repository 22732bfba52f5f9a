// Translates a routine for one agent at a time, and interprets it.
#include "features/order/turns.h"

enum {
  SCALAR_UNLESS = OP_CONSTANT,
  SCALAR_UNLESS_LESS,
  SCALAR_UNLESS_BYTE,
  SCALAR_POSITION,
  SCALAR_NUMBER,
  SCALAR_BYTE,
  SCALAR_OTHERS_NUMBER,
  SCALAR_OTHERS_BYTE,
  SCALAR_DRAW,
  SCALAR_CLAIM,
  SCALAR_LOOK,
  SCALAR_VISIT,
  SCALAR_ACT,
  SCALAR_MACHINE,
  SCALAR_END
};

static ScalarInstruction translate_load(const Machine *machine, ScalarInstruction scalar) {
  const Node *node = scalar.instruction->node;
  const Agents *agents = &machine->world->agents;
  if (node->index == FIELD_TYPE && !node->argument[0]) {
    scalar.code = SCALAR_BYTE;
    scalar.column = (void *const *)&agents->type;
  } else if (node->index == FIELD_POSITION) {
    scalar.code = SCALAR_POSITION;
  } else if (node->index >= FIRST_VARIABLE) {
    size_t size = variable_size(&agents->model->fields.items[node->index]);
    scalar.code = (node->argument[0] ? SCALAR_OTHERS_NUMBER : SCALAR_NUMBER) + (size == 1);
    scalar.column = &agents->variable[node->index];
    scalar.stride = (uint8_t)(size / sizeof(double));
    scalar.part = (uint8_t)node->part;
  }
  return scalar;
}

static ScalarInstruction translate_byte_test(const Machine *machine, ScalarInstruction scalar) {
  const Agents *agents = &machine->world->agents;
  int field = scalar.instruction->byte_test.load->index;
  scalar.code = SCALAR_UNLESS_BYTE;
  scalar.column = field == FIELD_TYPE ? (void *const *)&agents->type : &agents->variable[field];
  return scalar;
}

static ScalarInstruction translate(const Machine *machine, const Instruction *instruction) {
  const double *const *in = instruction->in;
  ScalarInstruction scalar = {.code = SCALAR_MACHINE,
                              .in = {in[0], in[1] ? in[1] : in[0], in[2] ? in[2] : in[0]},
                              .out = instruction->out[0],
                              .instruction = instruction};
  if (instruction->inner)
    scalar.code = SCALAR_VISIT;
  else if (instruction->byte_test.load)
    return translate_byte_test(machine, scalar);
  else if (instruction->code == CODE_FILTER)
    scalar.code = in[1] ? SCALAR_UNLESS_LESS : SCALAR_UNLESS;
  else if (instruction->code == CODE_ACT || instruction->code == CODE_RESULT)
    scalar.code = instruction->code == CODE_ACT ? SCALAR_ACT : SCALAR_END;
  else if (instruction->code == CODE_COMPUTE && op_is_arithmetic(instruction->op))
    scalar.code = (int)instruction->op;
  else if (instruction->code == CODE_COMPUTE && instruction->op == OP_LOAD)
    return translate_load(machine, scalar);
  else if (instruction->code == CODE_COMPUTE && (instruction->op == OP_RANDOM || instruction->op == OP_CLAIM))
    scalar.code = instruction->op == OP_RANDOM ? SCALAR_DRAW : SCALAR_CLAIM;
  return scalar;
}

ScalarRoutine scalar_routine_compile(const Machine *machine, const Routine *routine,
                                     const NodeList *conditions, bool notes_looks) {
  ScalarRoutine scalar = {.results = routine_results(routine)};
  for (size_t i = 0; conditions && i < conditions->count; i++)
    if (node_is_uniform(conditions->items[i]))
      LIST_PUSH(
          scalar.instructions,
          (ScalarInstruction){.code = SCALAR_UNLESS, .in = {&machine->values[conditions->items[i]->serial]}});
  for (size_t i = 0; i < routine->instructions.count; i++) {
    const Instruction *instruction = &routine->instructions.items[i];
    if (notes_looks && instruction->inner) {
      LIST_PUSH(scalar.instructions, (ScalarInstruction){.code = SCALAR_LOOK});
      notes_looks = false;
    }
    ScalarInstruction translated = translate(machine, instruction);
    scalar.needs_block |= translated.code == SCALAR_MACHINE || translated.code == SCALAR_VISIT;
    LIST_PUSH(scalar.instructions, translated);
  }
  return scalar;
}

void scalar_routine_free(ScalarRoutine *routine) {
  free(routine->instructions.items);
}

void scalar_routine_prepare(ScalarRoutine *routine, const World *world) {
  for (size_t i = 0; i < routine->instructions.count; i++) {
    ScalarInstruction *scalar = &routine->instructions.items[i];
    if (scalar->code == SCALAR_DRAW)
      scalar->key = random_key(world->model->seed, world->step, (uint64_t)scalar->instruction->node->index);
  }
}

// As lanes_random().
static inline void draw(const ScalarInstruction *scalar, uint64_t id) {
  double *const *out = scalar->instruction->out;
  RandomBits bits = random_bits(scalar->key, id, 0);
  *out[0] = (bits.v[0] + 0x1p-21) * 0x1p-32 + (bits.v[3] & 0xfffff) * 0x1p-52;
  for (int part = 1; part < MAX_RESULTS; part++) *out[part] = random_fraction(bits.v[part]);
}

static inline double number_at(const ScalarInstruction *scalar, Row row) {
  return ((const double *)*scalar->column)[(size_t)row * scalar->stride + scalar->part];
}

static inline uint8_t byte_at(const ScalarInstruction *scalar, Row row) {
  return ((const uint8_t *)*scalar->column)[row];
}

static void load_position(const Agents *agents, const Instruction *instruction, Row row) {
  const double *other = instruction->in[0];
  Vec point = other && *other < 0 ? (Vec){0} : agents_point(agents, other ? (Row)*other : row);
  for (int axis = 0; axis < 3; axis++) *instruction->out[axis] = point.at[axis];
}

// The first to come wins.
static bool claim(Turns *turns, double target) {
  if (target < 0 || (*turns_claimed(&turns->world->agents))[(Row)target]) return false;
  LIST_PUSH(turns->deeds, (Deed){.target = (Row)target});
  return true;
}

static inline void decide(Turns *turns, const Instruction *instruction, Row row) {
  const double *target = instruction->in[3];
  if (target && *target < 0) return;
  LIST_PUSH(turns->deeds,
            (Deed){instruction->action, target ? (Row)*target : row, operand_vector(instruction->in, 0)});
}

bool scalar_routine_run(const ScalarRoutine *routine, Turns *turns) {
  Machine *machine = turns->core->machine;
  Frame *frame = &turns->frame;
  const Row row = frame->rows[0];
  if (routine->needs_block) block_begin_alone(&machine->block, row);
  for (const ScalarInstruction *scalar = routine->instructions.items;; scalar++) {
    const double *const *in = scalar->in;
    switch (scalar->code) {
#define CALCULATE(name, formula)                                                                             \
  case OP_##name: {                                                                                          \
    __attribute__((unused)) double a = *in[0], b = *in[1], c = *in[2];                                       \
    *scalar->out = (formula);                                                                                \
    break;                                                                                                   \
  }
      ARITHMETIC(CALCULATE)
    case SCALAR_UNLESS:
      if (*in[0] == 0) return false;
      break;
    case SCALAR_UNLESS_LESS:
      if (!(*in[0] < *in[1])) return false;
      break;
    case SCALAR_UNLESS_BYTE: {
      const ByteTest *test = &scalar->instruction->byte_test;
      if ((((const uint8_t *)*scalar->column)[row] == test->value) != test->is_equal) return false;
      break;
    }
    case SCALAR_POSITION: load_position(&turns->world->agents, scalar->instruction, row); break;
    case SCALAR_NUMBER: *scalar->out = number_at(scalar, row); break;
    case SCALAR_BYTE: *scalar->out = byte_at(scalar, row); break;
    case SCALAR_OTHERS_NUMBER: *scalar->out = *in[0] < 0 ? 0 : number_at(scalar, (Row)*in[0]); break;
    case SCALAR_OTHERS_BYTE: *scalar->out = *in[0] < 0 ? 0 : byte_at(scalar, (Row)*in[0]); break;
    case SCALAR_DRAW: draw(scalar, turns->world->agents.table.id[row]); break;
    case SCALAR_CLAIM: *scalar->out = claim(turns, *in[0]); break;
    case SCALAR_LOOK:
      if (!speculation_note_look(turns, turns_position(turns, row), turns_looking_reach(turns))) return false;
      break;
    case SCALAR_VISIT: lookups_visit(turns, scalar->instruction); break;
    case SCALAR_ACT: decide(turns, scalar->instruction, row); break;
    case SCALAR_MACHINE:
      machine_execute(machine, scalar->instruction, false, frame);
      if (frame->count > 0) break;
      frame->count = 1;
      return false;
    default: return true;
    }
  }
}
