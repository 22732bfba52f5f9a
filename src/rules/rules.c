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
  uint8_t circumstances[BLOCK];
  size_t first_rule[BLOCK]; // of a member's cohort
} Batch;

typedef struct {
  Repertoire repertoire;
  Cohorts cohorts;
  bool *due; // by rule
  bool busy; // some rule is to be run in this pass
  Batch free, held;
} Caste;

struct Rules {
  Machine *machine;
  size_t type_count, rule_count;
  Caste *castes;  // by type
  Map *won;       // by rule
  Mail *bids;     // while they are being gathered
  bool may_unpin; // in this step, so that pinned agents must decide how they would move
  uint64_t tried;
  uint64_t vigil; // a hash of all that the sleep of members rests on
};

Rules *rules_create(Machine *machine, bool adaptive) {
  const Model *model = machine->world->model;
  Rules *rules = NEW(Rules, 1);
  *rules =
      (Rules){.machine = machine, .type_count = model->types.count, .castes = NEW(Caste, model->types.count)};
  for (size_t type = 0; type < rules->type_count; type++) {
    Caste *caste = &rules->castes[type];
    caste->repertoire =
        repertoire_compile(model, &model->types.items[type], (uint32_t)rules->rule_count, &machine->library);
    caste->cohorts = (Cohorts){.machine = machine, .repertoire = &caste->repertoire};
    caste->due = NEW(bool, caste->repertoire.rules.count);
    if (adaptive) machine->world->rota.ignored[type] = ~caste->repertoire.touching;
    rules->rule_count += caste->repertoire.rules.count;
  }
  rules->won = NEW(Map, rules->rule_count);
  return rules;
}

void rules_free(Rules *rules) {
  for (size_t type = 0; type < rules->type_count; type++) {
    repertoire_free(&rules->castes[type].repertoire);
    cohorts_free(&rules->castes[type].cohorts);
    free(rules->castes[type].due);
  }
  for (size_t i = 0; i < rules->rule_count; i++) map_free(&rules->won[i]);
  free(rules->won);
  free(rules->castes);
  free(rules);
}

uint64_t rules_tried(const Rules *rules) {
  uint64_t tried = rules->tried;
  for (size_t type = 0; type < rules->type_count; type++) tried += rules->castes[type].cohorts.guards_run;
  return tried;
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

static void gather_bids(Rules *rules, const CompiledRule *rule, Frame *frame) {
  machine_run(rules->machine, rule->bid, frame);
  const double *targets = routine_results(rule->bid)[0];
  for (size_t i = 0; i < frame->count; i++)
    if (targets[i] >= 0)
      claims_bid(rules->bids, rules->machine->world, rule->number, frame->rows[i], (Row)targets[i]);
}

static void run_batch(Rules *rules, Caste *caste, Batch *batch) {
  Frame frame;
  machine_begin_block(rules->machine, batch->rows, batch->count, &frame);
  for (size_t index = 0; index < caste->repertoire.rules.count && batch->count > 0; index++) {
    const CompiledRule *rule = &caste->repertoire.rules.items[index];
    if (!caste->due[index]) continue;
    choose_agents(caste, batch, index, &frame);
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
  batch->circumstances[batch->count] = (uint8_t)circumstances;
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

static void enlist_free(Rules *rules, Stretch stretch) {
  const Agents *agents = &rules->machine->world->agents;
  const uint8_t *types = agents->type, *held = agents->held;
  const Motion *motions = agents->motion;
  unsigned if_pinned = rules->may_unpin ? ALL_CIRCUMSTANCES : ALL_CIRCUMSTANCES - CIRCUMSTANCE_MOBILE;
  for (Row row = stretch.first; row < stretch.end; row++) {
    Caste *caste = &rules->castes[types[row]];
    if (caste->busy && !(held && held[row]))
      enlist(rules, caste, &caste->free, row, if_pinned | (motions[row].mass > 0 ? CIRCUMSTANCE_MOBILE : 0U));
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
  bool any = rules->may_unpin = false;
  for (Caste *caste = rules->castes; caste < rules->castes + rules->type_count; caste++) {
    caste->busy = false;
    for (size_t i = 0; i < caste->repertoire.rules.count; i++) {
      const CompiledRule *rule = &caste->repertoire.rules.items[i];
      bool due = is_due(rules->machine, rule->rule);
      caste->busy |= caste->due[i] = due && (rule->bid || !rules->bids);
      rules->may_unpin |= due && rule->may_unpin;
    }
    if (caste->busy && rules->machine->world->agents.held) cohorts_begin(&caste->cohorts, caste->due);
    any |= caste->busy;
  }
  return any;
}

static bool run_pass(Rules *rules) {
  const Rota *rota = &rules->machine->world->rota;
  bool any = begin_pass(rules);
  if (!any && rules->bids) return false;
  for (size_t i = 0; any && i < rota->stretches.count; i++) enlist_free(rules, rota->stretches.items[i]);
  for (size_t i = 0; i < rota->awake.count; i++) enlist_member(rules, rota->awake.items[i]);
  for (Caste *caste = rules->castes; caste < rules->castes + rules->type_count; caste++) {
    run_batch(rules, caste, &caste->free);
    run_batch(rules, caste, &caste->held);
  }
  return any;
}

static void settle_claims(Rules *rules) {
  Mail bids = claims_open();
  rules->bids = &bids;
  if (run_pass(rules)) {
    for (size_t i = 0; i < rules->rule_count; i++) map_free(&rules->won[i]);
    claims_settle(&bids, rules->machine->world, rules->won);
  }
  rules->bids = NULL;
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
  for (size_t type = 0; agents->held && type < rules->type_count; type++) {
    const Repertoire *repertoire = &rules->castes[type].repertoire;
    bool joins = !machine->world->model->types.items[type].opts_out;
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

void rules_apply(Rules *rules, Error *error) {
  Machine *machine = rules->machine;
  effects_begin(&machine->effects, error);
  settle_claims(rules);
  if (run_pass(rules)) effects_commit(&machine->effects, &machine->library);
}
