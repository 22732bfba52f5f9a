// Sorts agents into batches by type, and runs the rules that are due on them.
#include "rules/rules.h"

#include "rules/batches.h"
#include "rules/claims.h"
#include "rules/compiled_rules.h"
#include "rules/pending.h"
#include "rules/sweeps.h"

#include <string.h>

typedef struct {
  CompiledRules compiled_rules;
  bool *due;        // by rule
  size_t due_count; // in this pass
  // These are sets of rules, as members have them.
  uint32_t due_rules, only_driving, companions[32];
  uint64_t *settings;  // by rule: a hash of their values, when the rule was last due
  SweepRecord *sweeps; // by rule
  AgentBatch free, held[GUARD_KINDS];
} TypeBatch;

// The agents of a batch, chained by their values of the key of their CompiledRules. A link is a slot + 1.
typedef struct {
  uint16_t first[KEY_VALUES], next[BLOCK];
} Sorting;

// A stage is a process or, last of all, the rules outside any.
struct Rules {
  Machine *machine;
  size_t type_count, type_batch_count, rule_count;
  TypeBatch *all_type_batches, *type_batches; // by stage and then by type; and those of the present stage
  Map *won;                                   // by rule
  SparseExchange *bids;                       // while they are being gathered
  LIST(uint8_t) options; // by row: the one of its type's actions that an agent takes in this step
  bool may_unpin;        // in this step, so that pinned agents must decide how they would move
  bool acted;            // likewise
  uint64_t tried;
  Drive drive;
  Delegate delegate; // of the present stage; all zeros if it has none
  Pending pending;
  LookAhead look_ahead;
  const RowList *wave; // the agents that act in place of the active set, or NULL
  LIST(const Routine *) due_routines;
  RowList members;       // those that have rules to run in this stage
  LIST(uint32_t) wanted; // those rules, for each
  uint64_t regime;       // a hash of the rules that drive in this step, and of their settings
};

static void note_triggers(TypeBatch *type_batch, const Type *type) {
  for (const Rule *rule = type->rules.items; rule < type->rules.items + type->rules.count; rule++) {
    const RuleTriggers *triggers = &rule->triggers;
    if (!triggers->bit) continue;
    type_batch->companions[__builtin_ctz(triggers->bit)] |= triggers->companions;
    if (triggers->drives) type_batch->companions[__builtin_ctz(RULES_PUSHES_WANTED)] |= triggers->companions;
    if (triggers->only_drives) type_batch->only_driving |= triggers->bit & ~RULES_OVERFLOW;
  }
}

Rules *rules_create(Machine *machine) {
  const Model *model = machine->world->model;
  size_t processes = model->processes.count, types = model->types.count;
  Rules *rules = NEW(Rules, 1);
  *rules = (Rules){.machine = machine, .type_count = types, .type_batch_count = (processes + 1) * types};
  rules->pending = pending_create(machine->world);
  rules->all_type_batches = NEW(TypeBatch, rules->type_batch_count);
  for (size_t type = 0; type < types; type++) {
    for (size_t stage = 0; stage <= processes; stage++) {
      TypeBatch *type_batch = &rules->all_type_batches[stage * types + type];
      type_batch->compiled_rules =
          compiled_rules_compile(&model->types.items[type], stage < processes ? (int)stage : NO_INDEX,
                                 (uint32_t)rules->rule_count, &machine->library);
      type_batch->due = NEW(bool, type_batch->compiled_rules.rules.count);
      type_batch->sweeps = NEW(SweepRecord, type_batch->compiled_rules.rules.count);
      type_batch->settings = NEW(uint64_t, type_batch->compiled_rules.rules.count);
      note_triggers(type_batch, &model->types.items[type]);
    }
    rules->rule_count += model->types.items[type].rules.count;
  }
  rules->won = NEW(Map, rules->rule_count);
  return rules;
}

void rules_free(Rules *rules) {
  for (TypeBatch *type_batch = rules->all_type_batches;
       type_batch < rules->all_type_batches + rules->type_batch_count; type_batch++) {
    compiled_rules_free(&type_batch->compiled_rules);
    free(type_batch->sweeps);
    free(type_batch->settings);
    free(type_batch->due);
  }
  for (size_t i = 0; i < rules->rule_count; i++) map_free(&rules->won[i]);
  pending_free(&rules->pending);
  free(rules->members.items);
  free(rules->wanted.items);
  free((void *)rules->due_routines.items);
  free(rules->won);
  free(rules->options.items);
  free(rules->all_type_batches);
  free(rules);
}

uint64_t rules_tried(const Rules *rules) {
  return rules->tried;
}

static void sort_by_key(const Machine *machine, const Node *key, Frame *frame, Sorting *sorting) {
  _Alignas(CACHE_LINE) double values[BLOCK + MAX_LANES];
  machine_load(machine, key, rows_padded(frame->rows, frame->count), frame->count, values);
  memset(sorting->first, 0, sizeof sorting->first);
  for (size_t slot = frame->count; slot-- > 0;) {
    if (!(values[slot] >= 0 && values[slot] < KEY_VALUES)) continue;
    uint16_t *first = &sorting->first[(size_t)values[slot]];
    sorting->next[slot] = *first;
    *first = (uint16_t)(slot + 1);
  }
}

static void choose_by_key(const AgentBatch *batch, const Sorting *sorting, int key, Frame *frame) {
  size_t count = 0;
  for (uint32_t link = sorting->first[key]; link; link = sorting->next[link - 1]) {
    frame->rows[count] = batch->rows[link - 1];
    frame->slots[count++] = link - 1;
  }
  frame->count = count;
  frame->is_rearranged = true;
}

static void choose_agents(const AgentBlock *block, const AgentBatch *batch, uint32_t wish, Frame *frame) {
  if (wish & batch->lacking)
    KERNEL_CALL(batches_choose, batch, wish, frame);
  else if (frame->is_rearranged)
    block_fill_frame(block, frame);
  else
    frame->count = batch->count;
}

// Keeps the members for which the rule may fire, and leaves it pending for them. A moving body asks for its
// members' pushes itself.
static void pass_guard(Rules *rules, const CompiledRule *rule, GuardKind kind, Frame *frame) {
  const RuleTriggers *triggers = &rule->rule->triggers;
  World *world = rules->machine->world;
  if (!triggers->guards[kind].repeats || (triggers->only_drives && kind == GUARD_IN_MOTION)) return;
  if (rule->guards[kind]) machine_run(rules->machine, rule->guards[kind], frame);
  for (size_t i = 0; i < frame->count; i++) {
    Row row = frame->rows[i];
    if (triggers->only_drives && world->agents.held[row] == HELD_PINNED) continue;
    world->agents.pending[row] |= triggers->bit;
    world->searches_for_members += triggers->asks_who_touches;
    world->driven_members +=
        triggers->drives && kind == GUARD_AT_REST && world->agents.held[row] != HELD_PINNED;
  }
}

// One that is in a reaction takes no other action.
static void keep_takers(const Rules *rules, const Rule *rule, Frame *frame) {
  const uint32_t *reactions = rule->invitations.count > 0 ? NULL : rules->machine->world->agents.reaction;
  size_t kept = 0;
  for (size_t i = 0; i < frame->count; i++) {
    Row row = frame->rows[kept] = frame->rows[i];
    frame->slots[kept] = frame->slots[i];
    kept += (rules->options.items[row] == rule->option) & !(reactions && reactions[row]);
  }
  frame->count = kept;
  frame->is_rearranged = true;
}

static void gather_bids(Rules *rules, const CompiledRule *rule, Frame *frame) {
  machine_run(rules->machine, rule->bid, frame);
  const double *targets = routine_results(rule->bid)[0];
  for (size_t i = 0; targets && i < frame->count; i++)
    if (targets[i] >= 0)
      claims_bid(rules->bids, rules->machine->world, rule->number, frame->rows[i], (Row)targets[i]);
}

static void run_batch(Rules *rules, TypeBatch *type_batch, AgentBatch *batch) {
  Frame frame;
  Sorting sorting;
  if (batch->count == 0) return;
  machine_begin_block(rules->machine, batch->rows, batch->count, &frame);
  bool is_free = batch == &type_batch->free, is_sorted = type_batch->compiled_rules.key && is_free;
  rules->machine->effects.for_members = !is_free;
  if (is_sorted) sort_by_key(rules->machine, type_batch->compiled_rules.key, &frame, &sorting);
  for (size_t index = 0; index < type_batch->compiled_rules.rules.count; index++) {
    const CompiledRule *rule = &type_batch->compiled_rules.rules.items[index];
    const RuleTriggers *triggers = &rule->rule->triggers;
    if (!type_batch->due[index]) continue;
    look_ahead_advance(&rules->look_ahead, (Row)(BLOCK / type_batch->due_count + MAX_LANES));
    uint32_t wish = !is_free ? triggers->bit : triggers->only_drives ? WANTS_DRIVING : WANTS_OTHERS;
    if (is_sorted && rule->key != NO_INDEX && !(wish & batch->lacking))
      choose_by_key(batch, &sorting, rule->key, &frame);
    else
      choose_agents(&rules->machine->block, batch, wish, &frame);
    if (is_free && rule->rule->option) keep_takers(rules, rule->rule, &frame);
    rules->tried += frame.count;
    if (!is_free && !rules->bids) pass_guard(rules, rule, (GuardKind)(batch - type_batch->held), &frame);
    if (!is_free && rule->rule->option) keep_takers(rules, rule->rule, &frame);
    if (frame.count == 0) continue;
    rules->machine->claims_won = &rules->won[rule->number];
    if (rules->bids)
      gather_bids(rules, rule, &frame);
    else
      machine_run(rules->machine, rule->routine, &frame);
  }
  batch->count = batch->lacking = 0;
}

static inline void enlist(Rules *rules, TypeBatch *type_batch, AgentBatch *batch, Row row, uint32_t wanted) {
  batch->rows[batch->count] = row;
  batch->wanted[batch->count] = wanted;
  batch->lacking |= ~wanted;
  if (++batch->count == BLOCK) run_batch(rules, type_batch, batch);
}

static void enlist_members(Rules *rules) {
  const Agents *agents = &rules->machine->world->agents;
  for (size_t i = 0; i < rules->members.count; i++) {
    Row row = rules->members.items[i];
    TypeBatch *type_batch = &rules->type_batches[agents->type[row]];
    AgentBatch *batch = &type_batch->held[agents_are_at_rest(agents, row) ? GUARD_AT_REST : GUARD_IN_MOTION];
    if (type_batch->due_count > 0) enlist(rules, type_batch, batch, row, rules->wanted.items[i]);
  }
}

static Batching plan_batches(Rules *rules) {
  Batching batching = {.level = rules->delegate.run ? rules->delegate.level : NEVER_SHARED};
  bool is_used[COLUMN_USES] = {0};
  for (size_t type = 0; type < rules->type_count; type++) {
    TypeBatch *type_batch = &rules->type_batches[type];
    const CompiledRules *compiled = &type_batch->compiled_rules;
    if (type_batch->due_count == 0) continue;
    batching.of_type[type] = &type_batch->free;
    if (compiled->any_only_drives && !rules->may_unpin) batching.spared_if_pinned |= UINT64_C(1) << type;
    for (size_t i = 0; i < compiled->rules.count; i++)
      if (type_batch->due[i]) look_ahead_survey(compiled->rules.items[i].routine, is_used);
  }
  is_used[FIELD_MASS] |= batching.spared_if_pinned != 0;
  look_ahead_start(&rules->look_ahead, is_used, &rules->machine->world->agents,
                   rules->machine->effects.forces);
  return batching;
}

static void enlist_free(Rules *rules, const Batching *batching, RowRange stretch) {
  const Agents *agents = &rules->machine->world->agents;
  LookAhead *look_ahead = &rules->look_ahead;
  for (int type;
       (type = KERNEL_CALL(batches_fill, batching, agents, &stretch.first, stretch.end)) != NO_INDEX;) {
    look_ahead->end = stretch.end - stretch.first < 2 * BLOCK ? stretch.end : stretch.first + 2 * BLOCK;
    look_ahead->next = look_ahead->next > stretch.first ? look_ahead->next : stretch.first;
    run_batch(rules, &rules->type_batches[type], batching->of_type[type]);
  }
}

static bool is_due(const Machine *machine, const Rule *rule) {
  for (size_t i = 0; i < rule->conditions.count; i++) {
    const Node *condition = rule->conditions.items[i];
    if (node_is_uniform(condition) && machine->values[condition->serial] == 0) return false;
  }
  return true;
}

// Returns whether any rule is due, which is the same on every rank.
static bool begin_pass(Rules *rules) {
  bool any = false;
  for (TypeBatch *type_batch = rules->type_batches; type_batch < rules->type_batches + rules->type_count;
       type_batch++) {
    type_batch->due_count = 0;
    for (size_t i = 0; i < type_batch->compiled_rules.rules.count; i++) {
      const CompiledRule *rule = &type_batch->compiled_rules.rules.items[i];
      type_batch->due_count += type_batch->due[i] =
          (rule->bid || !rules->bids) && is_due(rules->machine, rule->rule);
    }
    any |= type_batch->due_count > 0;
  }
  return any;
}

static void flush(Rules *rules) {
  for (TypeBatch *type_batch = rules->type_batches; type_batch < rules->type_batches + rules->type_count;
       type_batch++) {
    run_batch(rules, type_batch, &type_batch->free);
    for (GuardKind kind = 0; kind < GUARD_KINDS; kind++)
      run_batch(rules, type_batch, &type_batch->held[kind]);
  }
}

// Runs the due rules of a type, if all can be swept, and leaves none due. Returns whether it has any left.
static bool sweep(Rules *rules, size_t type) {
  TypeBatch *type_batch = &rules->type_batches[type];
  const CompiledRules *compiled = &type_batch->compiled_rules;
  for (size_t i = 0; i < compiled->rules.count; i++)
    if (type_batch->due[i] && !compiled->rules.items[i].test) return true;
  for (size_t i = 0; i < compiled->rules.count; i++)
    if (type_batch->due[i])
      rules->tried +=
          sweeps_run(rules->machine, &compiled->rules.items[i], (uint8_t)type, &type_batch->sweeps[i]);
  type_batch->due_count = 0;
  return false;
}

static bool run_pass(Rules *rules) {
  const ActiveSet *active = &rules->machine->world->active;
  bool any = begin_pass(rules);
  if (!any) return false;
  if (rules->wave) {
    rules_run_on(rules, rules->wave);
    return true;
  }
  bool are_left = false;
  for (size_t type = 0; type < rules->type_count; type++) are_left |= sweep(rules, type);
  if (!are_left) return true;
  Batching batching = plan_batches(rules);
  const World *world = rules->machine->world;
  if (world->patches.count > 0 && batching.of_type[rules->type_count - 1])
    enlist_free(rules, &batching, (RowRange){0, world->patches.count});
  for (size_t i = 0; i < active->stretches.count; i++)
    enlist_free(rules, &batching, active->stretches.items[i]);
  enlist_members(rules);
  flush(rules);
  return true;
}

static void resolve_claims(Rules *rules) {
  SparseExchange bids = claims_open();
  rules->bids = &bids;
  if (run_pass(rules)) {
    for (size_t i = 0; i < rules->rule_count; i++) map_free(&rules->won[i]);
    claims_resolve(&bids, rules->machine->world, rules->won);
    if (rules->machine->world->agents.reaction)
      reactions_resolve(&rules->machine->effects.reactions, rules->machine->world);
  }
  rules->bids = NULL;
}

void rules_delegate(Rules *rules, Delegate delegate) {
  rules->delegate = delegate;
}

void rules_run_on(Rules *rules, const RowList *rows) {
  for (size_t i = 0; i < rows->count; i++) {
    TypeBatch *type_batch = &rules->type_batches[rules->machine->world->agents.type[rows->items[i]]];
    if (type_batch->due_count > 0) enlist(rules, type_batch, &type_batch->free, rows->items[i], RULES_ALL);
  }
  flush(rules);
}

// What the rules that are due in a step mean for members.
typedef struct {
  uint32_t stale[MAX_TYPES]; // the rules whose settings have changed
  uint64_t regime;
  bool by_position;
  bool may_unpin_unannounced; // a member's pushes may be wanted after their turn has passed
} DueRules;

static void plan_type_batch(Rules *rules, size_t index, DueRules *due_now) {
  const Model *model = rules->machine->world->model;
  TypeBatch *type_batch = &rules->all_type_batches[index];
  type_batch->due_rules = index / rules->type_count == model->processes.count ? RULES_PUSHES_WANTED : 0;
  for (size_t i = 0; i < type_batch->compiled_rules.rules.count; i++) {
    const CompiledRule *rule = &type_batch->compiled_rules.rules.items[i];
    const RuleTriggers *triggers = &rule->rule->triggers;
    if (!is_due(rules->machine, rule->rule)) continue;
    rules->may_unpin |= triggers->may_unpin_self || triggers->may_unpin_others;
    due_now->may_unpin_unannounced |=
        triggers->may_unpin_others || (triggers->may_unpin_self && model->processes.count > 0);
    if (!triggers->bit || !rules->machine->world->has_bodies) continue;
    uint64_t settings =
        nodes_hash(&triggers->settings, rules->machine->values, random_scramble(rule->number + 1));
    if (settings != type_batch->settings[i]) due_now->stale[index % rules->type_count] |= triggers->bit;
    type_batch->settings[i] = settings;
    type_batch->due_rules |= triggers->bit;
    due_now->regime += triggers->drives ? settings : 0;
    due_now->by_position &= !triggers->drives || triggers->pushes_by_position;
  }
}

void rules_plan(Rules *rules) {
  World *world = rules->machine->world;
  Agents *agents = &world->agents;
  DueRules due_now = {.by_position = true};
  machine_prepare(rules->machine);
  if (agents->reaction) memset(agents->reaction, 0, agents->table.count * sizeof *agents->reaction);
  rules->may_unpin = false;
  for (size_t type_batch = 0; type_batch < rules->type_batch_count; type_batch++)
    plan_type_batch(rules, type_batch, &due_now);
  uint32_t any_stale = 0;
  for (size_t type = 0; world->active.held > 0 && type < rules->type_count; type++) {
    if (due_now.regime != rules->regime || due_now.may_unpin_unannounced)
      due_now.stale[type] |= world->model->types.items[type].triggers.driving;
    any_stale |= due_now.stale[type];
  }
  if (any_stale) pending_add_to_all(world, due_now.stale);
  rules->regime = due_now.regime;
  rules->drive = (Drive){
      .any = due_now.regime != 0, .by_position = due_now.by_position, .regime = (uint32_t)due_now.regime | 1};
}

Drive rules_drive(const Rules *rules) {
  return rules->drive;
}

void rules_begin(Rules *rules, Error *error) {
  effects_begin(&rules->machine->effects, error);
  rules->acted = false;
  if (rules->machine->world->has_bodies) pending_begin_step(&rules->pending);
}

// Returns the rules that the member is to run now, which then cease to be pending.
static uint32_t take_pending(Rules *rules, Row row) {
  World *world = rules->machine->world;
  Agents *agents = &world->agents;
  const TypeBatch *type_batch = &rules->type_batches[agents->type[row]];
  uint32_t pending = agents->pending[row];
  for (uint32_t left = pending & type_batch->due_rules; left; left &= left - 1)
    pending |= type_batch->companions[__builtin_ctz(left)];
  uint32_t wanted = pending & type_batch->due_rules;
  agents->pending[row] = pending & ~(wanted & ~RULES_OVERFLOW);
  if (agents->held[row] == HELD_PINNED && !rules->may_unpin) wanted &= ~type_batch->only_driving;
  if (agents->held[row] == HELD_MOVING) world_update_members(world, row);
  if (wanted & agents_triggers(agents, row)->driving) {
    forces_engage(rules->machine->effects.forces, world, row);
    agents->engagement[row] |= wanted & RULES_PUSHES_WANTED ? ENGAGED_DRIVEN : 0;
  }
  return wanted & ~RULES_PUSHES_WANTED;
}

static void list_members(Rules *rules) {
  World *world = rules->machine->world;
  RowList *members = &rules->members;
  members->count = 0;
  if (world->active.held == 0) return;
  uint32_t due[MAX_TYPES] = {0};
  for (size_t type = 0; type < rules->type_count; type++) due[type] = rules->type_batches[type].due_rules;
  KERNEL_CALL(pending_list, &world->agents, due, members);
  LIST_RESERVE(rules->wanted, members->count + 1);
  size_t kept = 0;
  for (size_t i = 0; i < members->count; i++) {
    Row row = members->items[kept] = members->items[i];
    kept += (rules->wanted.items[kept] = take_pending(rules, row)) != 0;
  }
  members->count = kept;
  neighbours_limit(&rules->machine->neighbours, members);
}

static void note_options(Rules *rules, const Routine *choice, const Row *rows, size_t count) {
  Frame frame;
  machine_begin_block(rules->machine, rows, count, &frame);
  machine_run(rules->machine, choice, &frame);
  for (size_t i = 0; i < count; i++) rules->options.items[rows[i]] = (uint8_t)routine_results(choice)[0][i];
}

static void choose_options(Rules *rules, size_t type) {
  const World *world = rules->machine->world;
  const Routine *choice = rules->type_batches[type].compiled_rules.choice;
  if (!choice) return;
  LIST_RESIZE(rules->options, world->agents.table.owned);
  RowList rows = {0};
  for (size_t i = 0; rules->wave && i < rules->wave->count; i++)
    if (world->agents.type[rules->wave->items[i]] == type) LIST_PUSH(rows, rules->wave->items[i]);
  for (Row row = 0; types_hold(world->model->patches, (unsigned)type) && row < world->patches.count; row++)
    LIST_PUSH(rows, row);
  for (size_t i = 0; !rules->wave && i < world->active.stretches.count; i++)
    for (Row row = world->active.stretches.items[i].first, end = world->active.stretches.items[i].end;
         row < end; row++)
      if (world->agents.type[row] == type && !agents_attached(&world->agents, row)) LIST_PUSH(rows, row);
  for (size_t i = 0; i < rules->members.count; i++)
    if (world->agents.type[rules->members.items[i]] == type) LIST_PUSH(rows, rules->members.items[i]);
  for (size_t first = 0; first < rows.count; first += BLOCK)
    note_options(rules, choice, rows.items + first, rows.count - first < BLOCK ? rows.count - first : BLOCK);
  free(rows.items);
}

static void prepare_queries(Rules *rules) {
  rules->due_routines.count = 0;
  for (size_t type = 0; type < rules->type_count; type++) {
    const CompiledRules *compiled = &rules->type_batches[type].compiled_rules;
    if (compiled->choice) LIST_PUSH(rules->due_routines, compiled->choice);
    for (size_t i = 0; i < compiled->rules.count; i++) {
      const CompiledRule *rule = &compiled->rules.items[i];
      if (!is_due(rules->machine, rule->rule)) continue;
      if (rule->bid) LIST_PUSH(rules->due_routines, rule->bid);
      LIST_PUSH(rules->due_routines, rule->routine);
    }
  }
  machine_prepare_queries(rules->machine, rules->due_routines.items, rules->due_routines.count);
}

static void run_stage(Rules *rules, size_t stage) {
  rules->type_batches = rules->all_type_batches + stage * rules->type_count;
  neighbours_note_changes(&rules->machine->neighbours);
  prepare_queries(rules);
  list_members(rules);
  for (size_t type = 0; type < rules->type_count; type++) choose_options(rules, type);
  resolve_claims(rules);
  bool acted = run_pass(rules);
  if (rules->machine->neighbours.members) neighbours_limit(&rules->machine->neighbours, NULL);
  if (acted && rules->delegate.run) rules->delegate.run(rules->delegate.context);
  rules->delegate = (Delegate){0};
  if (!acted) return;
  effects_commit_state(&rules->machine->effects);
  rules->acted = true;
}

void rules_run(Rules *rules, size_t process) {
  run_stage(rules, process);
}

void rules_publish(Rules *rules, size_t process) {
  World *world = rules->machine->world;
  const Model *model = world->model;
  for (int field = FIRST_VARIABLE; (size_t)field < model->fields.count; field++) {
    if (!model->processes.items[process].use.writes[field] || !model->fields.items[field].read_by_others)
      continue;
    world_forward(world, field);
  }
  neighbours_note_changes(&rules->machine->neighbours);
  if (world->has_bodies) pending_heed_changes(&rules->pending);
}

void rules_finish(Rules *rules) {
  Machine *machine = rules->machine;
  run_stage(rules, machine->world->model->processes.count);
  pending_end_step(&rules->pending);
  if (rules->acted) effects_deliver(&machine->effects, &machine->library);
}

void rules_run_wave(Rules *rules, const RowList *rows, Error *error) {
  Machine *machine = rules->machine;
  effects_begin(&machine->effects, error);
  rules->wave = rows;
  rules->look_ahead.count = 0;
  for (size_t first = 0; first < rules->type_batch_count; first += rules->type_count) {
    rules->type_batches = rules->all_type_batches + first;
    for (size_t type = 0; type < rules->type_count; type++) choose_options(rules, type);
    resolve_claims(rules);
    if (run_pass(rules)) effects_commit_state(&machine->effects);
  }
  rules->wave = NULL;
}

void rules_commit(Rules *rules) {
  effects_commit(&rules->machine->effects, &rules->machine->library);
}
