#include "rules/rules.h"

#include "rules/claims.h"
#include "rules/cohorts.h"

// Agents of one type, all free or all held, that wait for a block to fill.
typedef struct {
  size_t count;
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
};

Rules *rules_create(Machine *machine) {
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
  batch->count = 0;
}

static void enlist(Rules *rules, Caste *caste, Batch *batch, Row row, unsigned circumstances) {
  batch->rows[batch->count] = row;
  batch->circumstances[batch->count] = (uint8_t)circumstances;
  if (++batch->count == BLOCK) run_batch(rules, caste, batch);
}

static void enlist_member(Rules *rules, Caste *caste, Row row) {
  Cohort cohort = cohorts_find(&caste->cohorts, row);
  unsigned circumstances = cohorts_circumstances(&caste->cohorts, row);
  caste->held.first_rule[caste->held.count] = cohort.first_rule;
  if (cohort.busy_in >> circumstances & 1) enlist(rules, caste, &caste->held, row, circumstances);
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
  if (!begin_pass(rules)) return false;
  const Agents *agents = &rules->machine->world->agents;
  for (Row row = 0; row < agents->table.owned; row++) {
    Caste *caste = &rules->castes[agents->type[row]];
    if (!caste->busy) continue;
    if (agents_attached(agents, row))
      enlist_member(rules, caste, row);
    else
      enlist(rules, caste, &caste->free, row,
             agents->motion[row].mass > 0 || rules->may_unpin ? ALL_CIRCUMSTANCES
                                                              : ALL_CIRCUMSTANCES - CIRCUMSTANCE_MOBILE);
  }
  for (Caste *caste = rules->castes; caste < rules->castes + rules->type_count; caste++) {
    run_batch(rules, caste, &caste->free);
    run_batch(rules, caste, &caste->held);
  }
  return true;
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

void rules_apply(Rules *rules, Error *error) {
  Machine *machine = rules->machine;
  machine_prepare(machine);
  effects_begin(&machine->effects, error);
  settle_claims(rules);
  if (run_pass(rules)) effects_commit(&machine->effects, &machine->library);
}
