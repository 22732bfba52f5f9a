// Works out the levels of a measure's factors, and the group of each agent.
#include "rules/grouping.h"

#include "partition/sparse_exchange.h"
#include "rules/tallies.h"

Grouping grouping_compile(Machine *machine, const MeasureTable *table) {
  const Node *values[MAX_FACTORS];
  for (size_t i = 0; i < table->factor_count; i++) values[i] = table->factors[i].value;
  return (Grouping){.table = table,
                    .routine = routine_compile_stores(&machine->library,
                                                      &(NodeList){values, table->factor_count, MAX_FACTORS})};
}

static void forget_numbers(WholeLevels *whole) {
  free(whole->numbers.items);
  map_free(&whole->level_of);
  *whole = (WholeLevels){0};
}

void grouping_free(Grouping *grouping) {
  for (size_t i = 0; i < MAX_FACTORS; i++) forget_numbers(&grouping->wholes[i]);
  free(grouping->values.items);
}

static void find_values(const Grouping *grouping, Machine *machine, Frame *frame,
                        double values[MAX_FACTORS][BLOCK]) {
  double(*stores)[BLOCK] = machine->stores;
  machine->stores = values;
  machine_run(machine, grouping->routine, frame);
  machine->stores = stores;
}

// No number but a NaN has the key 0.
static uint64_t key_of(double number) {
  return ~maths_bits(number + 0);
}

static bool is_small(double number) {
  return number >= 0 && number < SMALL_NUMBERS && number == (int)number;
}

// MAP_ABSENT if it has none.
static uint32_t level_of(const WholeLevels *whole, double number) {
  return is_small(number) ? whole->small[(int)number] - 1 : map_find(&whole->level_of, key_of(number));
}

// One more than the limit is enough to refuse the measure.
static void note_number(WholeLevels *whole, double number) {
  uint32_t next = (uint32_t)whole->numbers.count;
  if (next > MAX_GROUPS || level_of(whole, number) != MAP_ABSENT) return;
  if (is_small(number))
    whole->small[(int)number] = next + 1;
  else
    map_add(&whole->level_of, key_of(number), next);
  LIST_PUSH(whole->numbers, number + 0);
}

static int rising(const void *first, const void *second) {
  double a = *(const double *)first, b = *(const double *)second;
  return (a > b) - (a < b);
}

static void take_numbers(WholeLevels *whole, SparseExchange *numbers) {
  forget_numbers(whole);
  for (size_t i = 0; i < sparse_count(numbers); i++)
    note_number(whole, *(const double *)sparse_record(numbers, i));
  sparse_truncate(numbers, 0);
}

static void send_numbers(const WholeLevels *whole, SparseExchange *numbers) {
  for (size_t i = 0; i < whole->numbers.count; i++) sparse_send(numbers, 0, &whole->numbers.items[i]);
}

static void agree_on_numbers(WholeLevels *whole, Comm *comm) {
  SparseExchange numbers = SPARSE_EXCHANGE_OF(double);
  send_numbers(whole, &numbers);
  sparse_exchange(&numbers, comm);
  take_numbers(whole, &numbers);
  if (whole->numbers.count > 1) qsort(whole->numbers.items, whole->numbers.count, sizeof(double), rising);
  send_numbers(whole, &numbers);
  sparse_broadcast(&numbers, comm);
  take_numbers(whole, &numbers);
  sparse_free(&numbers);
}

static void find_whole_levels(Grouping *grouping, Machine *machine) {
  const MeasureTable *table = grouping->table;
  double values[MAX_FACTORS][BLOCK];
  for (size_t i = 0; i < table->factor_count; i++) forget_numbers(&grouping->wholes[i]);
  machine_prepare_queries(machine, &grouping->routine, 1);
  for (Row first = 0; first < machine->world->agents.table.owned; first += BLOCK) {
    block_begin_stretch(&machine->block, first);
    Frame frame;
    block_fill_frame(&machine->block, &frame);
    find_values(grouping, machine, &frame, values);
    for (size_t i = 0; i < table->factor_count; i++)
      for (size_t slot = 0; table->factors[i].kind == FACTOR_WHOLE && slot < machine->block.count; slot++)
        if (level_of(&grouping->wholes[i], values[i][slot]) == MAP_ABSENT && !isnan(values[i][slot]))
          note_number(&grouping->wholes[i], values[i][slot]);
  }
  world_retract_ghosts(machine->world);
  for (size_t i = 0; i < table->factor_count; i++)
    if (table->factors[i].kind == FACTOR_WHOLE) agree_on_numbers(&grouping->wholes[i], machine->world->comm);
}

static bool are_whole(const WholeLevels *whole) {
  bool all = true;
  for (size_t i = 0; i < whole->numbers.count; i++)
    all &= whole->numbers.items[i] == floor(whole->numbers.items[i]);
  return all;
}

void grouping_survey(Grouping *grouping, Machine *machine, Error *error) {
  const MeasureTable *table = grouping->table;
  bool varies = false;
  for (size_t i = 0; i < table->factor_count; i++) varies |= table->factors[i].kind == FACTOR_WHOLE;
  if (varies) find_whole_levels(grouping, machine);
  double groups = 1;
  for (size_t i = 0; i < table->factor_count; i++) {
    const Factor *factor = &table->factors[i];
    grouping->levels[i] = factor->kind == FACTOR_WHOLE ? grouping->wholes[i].numbers.count : factor->levels;
    groups *= (double)grouping->levels[i];
    if (grouping->levels[i] > MAX_GROUPS || are_whole(&grouping->wholes[i])) continue;
    groups = 0;
    error_at(
        error, factor->origin,
        "at step %u, some agent's '%.80s' is no whole number; give it bins, as in 'by: {%.80s: [0, 1, 10]}'",
        machine->world->step, factor->name, factor->name);
  }
  if (groups > MAX_GROUPS)
    error_at(error, table->origin, "at step %u, measure '%s' has more than %d groups; give its numbers bins",
             machine->world->step, table->measure.name, MAX_GROUPS);
  grouping->groups = groups > MAX_GROUPS ? 0 : (size_t)groups;
}

void grouping_sort(const Grouping *grouping, Machine *machine, Frame *frame, uint32_t groups[BLOCK]) {
  size_t count = frame->count;
  double values[MAX_FACTORS][BLOCK], levels[BLOCK];
  int32_t found[BLOCK] = {0};
  find_values(grouping, machine, frame, values);
  for (size_t i = 0; grouping->groups > 0 && i < grouping->table->factor_count; i++) {
    const Factor *factor = &grouping->table->factors[i];
    if (factor->kind == FACTOR_BINS)
      KERNEL_CALL(tallies_find_bins, values[i], factor->edges, factor->levels, levels, count);
    for (size_t slot = 0; factor->kind == FACTOR_WHOLE && slot < count; slot++)
      levels[slot] = level_of(&grouping->wholes[i], values[i][slot]);
    KERNEL_CALL(tallies_subdivide, factor->kind == FACTOR_NAMED ? values[i] : levels,
                (uint32_t)grouping->levels[i], found, count);
  }
  uint32_t none = (uint32_t)grouping->groups;
  for (size_t slot = 0; slot < count; slot++) groups[slot] = found[slot] < 0 ? none : (uint32_t)found[slot];
}
