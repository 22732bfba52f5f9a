#include "rules/rules.h"

#include "rules/claims.h"
#include "rules/cohorts.h"

#include <string.h>
#include <xxhash.h>

// Agents of one type, all free or all held, that wait for a block to fill.
typedef struct {
  size_t count;
  unsigned lacking; // the circumstances that any of them is without
  Row rows[BLOCK];
  uint16_t circumstances[BLOCK]; // storing a byte would make the compiler read everything anew
  size_t first_rule[BLOCK];      // of a member's cohort
} Batch;

typedef struct {
  Repertoire repertoire;
  Cohorts cohorts;
  bool *due; // by rule
  bool busy; // some rule is to be run in this pass
  Batch free, held;
} Caste;

// The agents of a batch, chained by their values of a repertoire's key. A link is a slot + 1.
typedef struct {
  uint16_t first[KEY_VALUES], next[BLOCK];
} Sorting;

// A stage is a process or, last of all, the rules outside any.
struct Rules {
  Machine *machine;
  size_t type_count, caste_count, rule_count;
  Caste *all_castes, *castes; // by stage and then by type; and those of the present stage
  Map *won;                   // by rule
  Mail *bids;                 // while they are being gathered
  LIST(uint8_t) options;      // by row: the one of its type's actions that an agent takes in this step
  bool may_unpin;             // in this step, so that pinned agents must decide how they would move
  bool acted;                 // likewise
  uint64_t tried;
  uint64_t vigil; // a hash of all that the sleep of members rests on
};

Rules *rules_create(Machine *machine, bool adaptive) {
  const Model *model = machine->world->model;
  size_t processes = model->processes.count, types = model->types.count;
  Rules *rules = NEW(Rules, 1);
  *rules = (Rules){.machine = machine, .type_count = types, .caste_count = (processes + 1) * types};
  rules->all_castes = NEW(Caste, rules->caste_count);
  for (size_t type = 0; type < types; type++) {
    for (size_t stage = 0; stage <= processes; stage++) {
      Caste *caste = &rules->all_castes[stage * types + type];
      caste->repertoire =
          repertoire_compile(model, &model->types.items[type], stage < processes ? (int)stage : NO_INDEX,
                             (uint32_t)rules->rule_count, &machine->library);
      caste->cohorts = (Cohorts){.machine = machine, .repertoire = &caste->repertoire};
      caste->due = NEW(bool, caste->repertoire.rules.count);
      if (adaptive && stage == processes) machine->world->rota.ignored[type] = ~caste->repertoire.touching;
    }
    rules->rule_count += model->types.items[type].rules.count;
  }
  rules->won = NEW(Map, rules->rule_count);
  return rules;
}

void rules_free(Rules *rules) {
  for (Caste *caste = rules->all_castes; caste < rules->all_castes + rules->caste_count; caste++) {
    repertoire_free(&caste->repertoire);
    cohorts_free(&caste->cohorts);
    free(caste->due);
  }
  for (size_t i = 0; i < rules->rule_count; i++) map_free(&rules->won[i]);
  free(rules->won);
  free(rules->options.items);
  free(rules->all_castes);
  free(rules);
}

uint64_t rules_tried(const Rules *rules) {
  uint64_t tried = rules->tried;
  for (size_t i = 0; i < rules->caste_count; i++) tried += rules->all_castes[i].cohorts.guards_run;
  return tried;
}

static void sort_by_key(const Machine *machine, const Node *key, Frame *frame, Sorting *sorting) {
  _Alignas(CACHE_LINE) double values[BLOCK + MOST_LANES];
  machine_load(machine, key, rows_padded(frame->rows, frame->count), frame->count, values);
  memset(sorting->first, 0, sizeof sorting->first);
  for (size_t slot = frame->count; slot-- > 0;) {
    if (!(values[slot] >= 0 && values[slot] < KEY_VALUES)) continue;
    uint16_t *first = &sorting->first[(size_t)values[slot]];
    sorting->next[slot] = *first;
    *first = (uint16_t)(slot + 1);
  }
}

static void choose_by_key(const Batch *batch, const Sorting *sorting, int key, Frame *frame) {
  size_t count = 0;
  for (uint32_t link = sorting->first[key]; link; link = sorting->next[link - 1]) {
    frame->rows[count] = batch->rows[link - 1];
    frame->slots[count++] = link - 1;
  }
  frame->count = count;
}

static void choose_agents(const Caste *caste, const Batch *batch, size_t index, Frame *frame) {
  unsigned needs = caste->repertoire.rules.items[index].needs;
  const bool *passed = batch == &caste->held ? caste->cohorts.passed.items + index : NULL;
  if (!passed && !(needs & batch->lacking)) {
    memcpy(frame->rows, batch->rows, batch->count * sizeof(Row));
    for (uint32_t slot = 0; slot < BLOCK; slot++) frame->slots[slot] = slot;
    frame->count = batch->count;
    return;
  }
  size_t count = 0;
  for (uint32_t slot = 0; slot < batch->count; slot++) {
    frame->rows[count] = batch->rows[slot];
    frame->slots[count] = slot;
    count +=
        (needs & ~(unsigned)batch->circumstances[slot]) == 0 && (!passed || passed[batch->first_rule[slot]]);
  }
  frame->count = count;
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
}

static void gather_bids(Rules *rules, const CompiledRule *rule, Frame *frame) {
  machine_run(rules->machine, rule->bid, frame);
  const double *targets = routine_results(rule->bid)[0];
  for (size_t i = 0; targets && i < frame->count; i++)
    if (targets[i] >= 0)
      claims_bid(rules->bids, rules->machine->world, rule->number, frame->rows[i], (Row)targets[i]);
}

static void run_batch(Rules *rules, Caste *caste, Batch *batch) {
  Frame frame;
  Sorting sorting;
  if (batch->count == 0) return;
  machine_begin_block(rules->machine, batch->rows, batch->count, &frame);
  bool is_sorted = caste->repertoire.key && batch != &caste->held;
  if (is_sorted) sort_by_key(rules->machine, caste->repertoire.key, &frame, &sorting);
  for (size_t index = 0; index < caste->repertoire.rules.count; index++) {
    const CompiledRule *rule = &caste->repertoire.rules.items[index];
    if (!caste->due[index]) continue;
    if (is_sorted && rule->key != NO_INDEX && !(rule->needs & batch->lacking))
      choose_by_key(batch, &sorting, rule->key, &frame);
    else
      choose_agents(caste, batch, index, &frame);
    if (rule->rule->option) keep_takers(rules, rule->rule, &frame);
    if (frame.count == 0) continue;
    rules->tried += frame.count;
    rules->machine->claims_won = &rules->won[rule->number];
    if (rules->bids)
      gather_bids(rules, rule, &frame);
    else
      machine_run(rules->machine, batch == &caste->held ? rule->for_members : rule->for_free, &frame);
  }
  batch->count = batch->lacking = 0;
}

static inline void enlist(Rules *rules, Caste *caste, Batch *batch, Row row, unsigned circumstances) {
  batch->rows[batch->count] = row;
  batch->circumstances[batch->count] = (uint16_t)circumstances;
  batch->lacking |= ~circumstances;
  if (++batch->count == BLOCK) run_batch(rules, caste, batch);
}

static void enlist_member(Rules *rules, Row row) {
  World *world = rules->machine->world;
  Caste *caste = &rules->castes[world->agents.type[row]];
  uint32_t waking = WAKES_NEVER;
  if (caste->busy) {
    Cohort cohort = cohorts_find(&caste->cohorts, row);
    unsigned circumstances = cohorts_circumstances(&caste->cohorts, row);
    waking = cohorts_next_waking(&caste->cohorts, cohort, row);
    caste->held.first_rule[caste->held.count] = cohort.first_rule;
    if (cohort.busy_in >> circumstances & 1) {
      if (!(circumstances & CIRCUMSTANCE_MOBILE)) world_catch_up(world, row);
      enlist(rules, caste, &caste->held, row, circumstances);
    }
  }
  if (!rules->bids) world->agents.wakes[row] = waking;
}

static unsigned circumstances_of(const Rules *rules, Row row) {
  bool is_mobile = rules->may_unpin || rules->machine->world->agents.motion[row].mass > 0;
  return is_mobile ? ALL_CIRCUMSTANCES : ALL_CIRCUMSTANCES - CIRCUMSTANCE_MOBILE;
}

// Whether eight agents in a row are all in groups of this level or more.
static bool all_share(const uint8_t *roles, unsigned level) {
  const uint64_t ones = UINT64_MAX / 255, tops = ROLE_FOLLOWS * ones;
  uint64_t eight;
  memcpy(&eight, roles, sizeof eight);
  return (((eight | tops) - level * ones) & tops) == tops;
}

// Leaves out the members of groups of this level or more.
static void enlist_free(Rules *rules, Stretch stretch, unsigned level) {
  const Agents *agents = &rules->machine->world->agents;
  const uint8_t *types = agents->type, *held = agents->held,
                *roles = level == NEVER_SHARED ? NULL : agents->role;
  for (Row row = stretch.first; row < stretch.end; row++) {
    while (roles && row + 8 < stretch.end && all_share(roles + row, level)) row += 8;
    if (roles && roles[row] % ROLE_FOLLOWS >= level) continue;
    Caste *caste = &rules->castes[types[row]];
    if (!caste->busy || (held && held[row])) continue;
    bool mass_matters = caste->repertoire.needs & CIRCUMSTANCE_MOBILE;
    enlist(rules, caste, &caste->free, row, mass_matters ? circumstances_of(rules, row) : ALL_CIRCUMSTANCES);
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
  for (Caste *caste = rules->castes; caste < rules->castes + rules->type_count; caste++) {
    caste->busy = false;
    for (size_t i = 0; i < caste->repertoire.rules.count; i++) {
      const CompiledRule *rule = &caste->repertoire.rules.items[i];
      caste->busy |= caste->due[i] = (rule->bid || !rules->bids) && is_due(rules->machine, rule->rule);
    }
    if (caste->busy && rules->machine->world->agents.held) cohorts_begin(&caste->cohorts, caste->due);
    any |= caste->busy;
  }
  return any;
}

static void flush(Rules *rules) {
  for (Caste *caste = rules->castes; caste < rules->castes + rules->type_count; caste++) {
    run_batch(rules, caste, &caste->free);
    run_batch(rules, caste, &caste->held);
  }
}

// `process` is NULL for the last stage, which alone has rules for the members of bodies.
static bool run_pass(Rules *rules, const Process *process) {
  const Rota *rota = &rules->machine->world->rota;
  bool any = begin_pass(rules);
  if (!any && rules->bids) return false;
  for (size_t i = 0; any && i < rota->stretches.count; i++)
    enlist_free(rules, rota->stretches.items[i], process ? process->level : NEVER_SHARED);
  for (size_t i = 0; !process && i < rota->awake.count; i++) enlist_member(rules, rota->awake.items[i]);
  flush(rules);
  return any;
}

static void settle_claims(Rules *rules, const Process *process) {
  Mail bids = claims_open();
  rules->bids = &bids;
  if (run_pass(rules, process)) {
    for (size_t i = 0; i < rules->rule_count; i++) map_free(&rules->won[i]);
    claims_settle(&bids, rules->machine->world, rules->won);
    if (rules->machine->world->agents.reaction)
      reactions_settle(&rules->machine->effects.reactions, rules->machine->world);
  }
  rules->bids = NULL;
}

static void run_for_groups(Rules *rules, const Process *process) {
  Effects *effects = &rules->machine->effects;
  const World *world = rules->machine->world;
  const Groups *groups = world->groups;
  orders_begin(&effects->orders, process, groups);
  effects->for_groups = true;
  for (Row group = 0; group < groups->table.owned; group++) {
    if (!groups->leader[group] || groups->level[group] < process->level) continue;
    Row row = groups->leader_rows.items[group];
    Caste *caste = &rules->castes[world->agents.type[row]];
    // Members may move though their leader is pinned.
    if (caste->busy) enlist(rules, caste, &caste->free, row, ALL_CIRCUMSTANCES);
  }
  flush(rules);
  effects->for_groups = false;
  orders_pass_on(&effects->orders, effects);
}

static uint64_t hash_number(uint32_t number, uint64_t hash) {
  return XXH3_64bits_withSeed(&number, sizeof number, hash);
}

Drive rules_plan(Rules *rules) {
  Machine *machine = rules->machine;
  Agents *agents = &machine->world->agents;
  Drive drive = {.by_place = true};
  uint64_t vigil = 0, regime = 0;
  machine_prepare(machine);
  if (agents->reaction) memset(agents->reaction, 0, agents->table.count * sizeof *agents->reaction);
  for (size_t caste = 0; agents->held && caste < rules->caste_count; caste++) {
    const Repertoire *repertoire = &rules->all_castes[caste].repertoire;
    bool joins = !machine->world->model->types.items[caste % rules->type_count].opts_out;
    if (joins) vigil = dependence_hash(&repertoire->guarding, machine->values, vigil);
    for (size_t i = 0; i < repertoire->rules.count; i++) {
      const CompiledRule *rule = &repertoire->rules.items[i];
      if (!is_due(machine, rule->rule)) continue;
      if (joins) vigil = hash_number(rule->number, vigil);
      if (!rule->drives) continue;
      regime = dependence_hash(&rule->driving, machine->values, hash_number(rule->number, regime));
      drive.by_place &= !rule->driving.fickle;
    }
  }
  for (Row row = 0; vigil != rules->vigil && row < agents->table.owned; row++) agents_wake(agents, row);
  rules->vigil = vigil;
  drive.regime = (uint32_t)regime | 1;
  return drive;
}

void rules_begin(Rules *rules, Error *error) {
  effects_begin(&rules->machine->effects, error);
  rules->acted = rules->may_unpin = false;
  for (const Caste *caste = rules->all_castes; caste < rules->all_castes + rules->caste_count; caste++)
    for (size_t i = 0; i < caste->repertoire.rules.count; i++) {
      const CompiledRule *rule = &caste->repertoire.rules.items[i];
      rules->may_unpin |= rule->may_unpin && is_due(rules->machine, rule->rule);
    }
}

static void note_options(Rules *rules, const Routine *choice, const Row *rows, size_t count) {
  Frame frame;
  machine_begin_block(rules->machine, rows, count, &frame);
  machine_run(rules->machine, choice, &frame);
  for (size_t i = 0; i < count; i++) rules->options.items[rows[i]] = (uint8_t)routine_results(choice)[0][i];
}

static void choose_options(Rules *rules, size_t type) {
  const World *world = rules->machine->world;
  const Routine *choice = rules->castes[type].repertoire.choice;
  if (!choice) return;
  LIST_RESIZE(rules->options, world->agents.table.owned);
  Row rows[BLOCK] = {0};
  size_t count = 0;
  for (size_t i = 0; i < world->rota.stretches.count; i++)
    for (Row row = world->rota.stretches.items[i].first, end = world->rota.stretches.items[i].end; row < end;
         row++) {
      rows[count] = row;
      count += world->agents.type[row] == type;
      if (count < BLOCK) continue;
      note_options(rules, choice, rows, count);
      count = 0;
    }
  note_options(rules, choice, rows, count);
}

static void run_stage(Rules *rules, size_t stage, const Process *process) {
  rules->castes = rules->all_castes + stage * rules->type_count;
  for (size_t type = 0; type < rules->type_count; type++) choose_options(rules, type);
  settle_claims(rules, process);
  if (!run_pass(rules, process)) return;
  if (process && process->level != NEVER_SHARED && rules->machine->world->groups)
    run_for_groups(rules, process);
  effects_commit_state(&rules->machine->effects);
  rules->acted = true;
}

void rules_run(Rules *rules, size_t process) {
  run_stage(rules, process, &rules->machine->world->model->processes.items[process]);
}

void rules_publish(Rules *rules, size_t process) {
  World *world = rules->machine->world;
  const Model *model = world->model;
  for (int field = FIRST_VARIABLE; (size_t)field < model->fields.count; field++) {
    if (!model->processes.items[process].use.writes[field] || !model->fields.items[field].read_by_others)
      continue;
    world_forward(world, field);
    neighbours_note_change(&rules->machine->neighbours, field);
  }
}

void rules_finish(Rules *rules) {
  Machine *machine = rules->machine;
  run_stage(rules, machine->world->model->processes.count, NULL);
  if (rules->acted) effects_commit(&machine->effects, &machine->library);
}
