// Works out what the routines that are about to run will ask about groups, and answers them.
#include "features/keys/state.h"

static const Routine *compile_value(Machine *machine, const Node *value) {
  return value ? routine_compile(&machine->library, &(Recipe){.results = {value}}) : NULL;
}

static KeyCandidates *candidates_for(KeyState *state, Machine *machine, const KeyQuery *query) {
  const KeyMembers *among = query->node->reads & READS_PARTIAL ? &state->members[query->node->index] : NULL;
  KeyCandidates *candidates = state->candidates;
  while (candidates->condition && (candidates->condition != query->condition || candidates->among != among))
    candidates++;
  if (candidates->condition) return candidates;
  *candidates = (KeyCandidates){.condition = query->condition, .among = among};
  key_candidates_compile(candidates, machine);
  return candidates;
}

void keys_create(Core *core) {
  const Model *model = core->world->model;
  const KeySettings *settings = key_settings(model);
  KeyState *state = key_state(core->world);
  *state = (KeyState){.core = core,
                      .indices = NEW(KeyIndex, settings->groupings.count),
                      .indexed_at = NEW(uint64_t, settings->groupings.count),
                      .answers = NEW(KeyAnswers, settings->queries.count),
                      .candidates = NEW(KeyCandidates, settings->queries.count),
                      .members = NEW(KeyMembers, model->searches.count),
                      .listed_at = NEW(uint64_t, model->searches.count),
                      .turn_plan = keys_plan_turns(model),
                      .rosters = NEW(KeyRoster, model->searches.count)};
  for (size_t i = 0; i < settings->groupings.count; i++)
    state->indices[i] = key_index_create(model, &settings->groupings.items[i]);
  for (size_t i = 0; i < settings->queries.count; i++) {
    const KeyQuery *query = &settings->queries.items[i];
    state->answers[i].inputs = (KeyInputs){.query = query,
                                           .index = &state->indices[query->grouping],
                                           .candidates = candidates_for(state, core->machine, query),
                                           .term = compile_value(core->machine, query->term),
                                           .level = compile_value(core->machine, query->level),
                                           .threshold = compile_value(core->machine, query->threshold)};
  }
  for (size_t i = 0; i < model->searches.count; i++) {
    const Search *search = &model->searches.items[i];
    if (search->type == &KEY_SEARCH)
      state->members[i] =
          (KeyMembers){.types = search->types,
                       .index = &state->indices[search->subject],
                       .most = state->turn_plan.needs_roster[i] ? MAX_LISTED_IN_TURNS : MAX_LISTED,
                       .is_wanted = state->turn_plan.needs_roster[i]};
  }
}

void keys_free(World *world) {
  const KeySettings *settings = key_settings(world->model);
  KeyState *state = key_state(world);
  for (size_t i = 0; i < settings->groupings.count; i++) key_index_free(&state->indices[i]);
  for (size_t i = 0; i < settings->queries.count; i++) {
    KeyAnswers *answers = &state->answers[i];
    free(answers->inputs.terms.items);
    free(answers->inputs.levels.items);
    key_totals_free(&answers->totals);
    key_picks_free(&answers->picks);
    key_candidates_free(&state->candidates[i]);
  }
  for (size_t i = 0; i < world->model->searches.count; i++) {
    key_members_free(&state->members[i]);
    key_roster_free(&state->rosters[i]);
  }
  transfers_free(&state->transfers);
  void *arrays[] = {state->indices,
                    state->indexed_at,
                    state->answers,
                    state->candidates,
                    state->members,
                    state->listed_at,

                    state->rosters,
                    state->turn_plan.is_foreseen,
                    state->turn_plan.needs_roster};
  for (size_t i = 0; i < LENGTH(arrays); i++) free(arrays[i]);
}

// True only the first time in a preparation.
static bool is_due(const KeyState *state, uint64_t *done_at) {
  bool due = *done_at != state->preparations;
  *done_at = state->preparations;
  return due;
}

static void update_index(KeyState *state, World *world, int grouping) {
  if (is_due(state, &state->indexed_at[grouping])) key_index_update(&state->indices[grouping], world, false);
}

static void prepare_query(KeyState *state, Machine *machine, KeyAnswers *answers) {
  KeyInputs *inputs = &answers->inputs;
  if (!is_due(state, &answers->prepared_at)) return;
  update_index(state, machine->world, inputs->query->grouping);
  if (is_due(state, &inputs->candidates->found_at)) key_candidates_find(inputs->candidates, machine);
  if (inputs->term) keys_evaluate(machine, inputs->term, &inputs->candidates->rows, &inputs->terms);
  if (inputs->level) keys_evaluate(machine, inputs->level, &inputs->candidates->rows, &inputs->levels);
  if (inputs->query->kind == KEY_QUERY_PICK)
    key_picks_prepare(&answers->picks, inputs, machine, state->core->error);
  else
    key_totals_take(&answers->totals, inputs, machine->world, state->core->error);
}

static void prepare_members(KeyState *state, World *world, size_t search) {
  if (!is_due(state, &state->listed_at[search])) return;
  update_index(state, world, world->model->searches.items[search].subject);
  state->wants_ghosts |= key_members_prepare(&state->members[search], world);
}

static void prepare_instruction(KeyState *state, Machine *machine, const Instruction *instruction) {
  World *world = machine->world;
  bool asks = instruction->code == CODE_COMPUTE;
  int index = asks ? instruction->node->index : instruction->action->search;
  const Search *search = &world->model->searches.items[index];
  if (search->type != &KEY_SEARCH) return;

  uint32_t query = asks ? key_query_of(world->model, instruction->node) : MAP_ABSENT;
  if (query == MAP_ABSENT)
    prepare_members(state, world, (size_t)index);
  else
    prepare_query(state, machine, &state->answers[query]);
}

// A query that another reads comes before it in the routine.
void keys_prepare(Machine *machine, const Routine *const *routines, size_t count) {
  KeyState *state = key_state(machine->world);
  state->preparations++;
  for (size_t i = 0; i < count; i++)
    for (size_t k = 0; k < routines[i]->instructions.count; k++)
      if (routines[i]->instructions.items[k].inner)
        prepare_instruction(state, machine, &routines[i]->instructions.items[k]);
}

void keys_prepare_turns(World *world) {
  KeyState *state = key_state(world);
  state->preparations++;
  for (size_t i = 0; i < key_settings(world->model)->queries.count; i++)
    if (state->turn_plan.is_foreseen[i]) prepare_query(state, state->core->machine, &state->answers[i]);
  for (size_t i = 0; i < world->model->searches.count; i++)
    if (state->turn_plan.needs_roster[i]) prepare_members(state, world, i);
  for (size_t i = 0; i < world->model->searches.count; i++)
    if (state->turn_plan.needs_roster[i]) key_roster_fill(&state->rosters[i], &state->members[i], world);
}

void keys_add_ghosts(World *world, SendList *copies) {
  KeyMembers *members = key_state(world)->members;
  for (size_t i = 0; i < world->model->searches.count; i++)
    if (members[i].is_wanted) key_members_add_ghosts(&members[i], world, copies);
}

// Only rules and measures are prepared for.
static bool is_prepared(const KeyState *state, uint64_t prepared_at, int search) {
  const Model *model = state->core->world->model;
  return (prepared_at > 0 && prepared_at == state->preparations) ||
         error_at(state->core->error,
                  key_settings(model)->groupings.items[model->searches.items[search].subject].origin,
                  "only rules and measures can ask about groups; keep the answer in a state variable");
}

// The asker's side of a comparison is worked out before the query, for the routine that would visit the
// pairs.
static const double *find_thresholds(const Instruction *instruction, const Node *threshold) {
  const Instruction *gather = instruction->inner->instructions.items;
  while (threshold && (gather->code != CODE_GATHER || gather->node != threshold)) gather++;
  return threshold ? gather->in[0] : NULL;
}

static bool answer(Machine *machine, const Instruction *instruction, const Frame *frame) {
  const World *world = machine->world;
  uint32_t index = key_query_of(world->model, instruction->node);
  if (index == MAP_ABSENT ||
      (key_state(world)->is_in_turns && !key_state(world)->turn_plan.is_foreseen[index]))
    return false;
  KeyAnswers *answers = &key_state(world)->answers[index];
  if (!is_prepared(key_state(world), answers->prepared_at, instruction->node->index)) return false;
  const KeyQuery *query = answers->inputs.query;
  const double *thresholds = find_thresholds(instruction, query->threshold);
  double *out = instruction->out[query->kind == KEY_QUERY_COUNT ? NEIGHBOUR_COUNT_PART : 0];
  if (query->kind == KEY_QUERY_PICK)
    key_picks_answer(&answers->picks, &answers->inputs, world, frame, thresholds, out);
  else
    key_totals_answer(&answers->totals, &answers->inputs, frame, thresholds, out);
  return true;
}

static void find(Neighbours *neighbours, int search, const Row *rows, size_t count, RowList *found,
                 size_t *ends) {
  KeyState *state = key_state(neighbours->world);
  const World *world = neighbours->world;
  bool may_find = is_prepared(state, state->listed_at[search], search);
  for (size_t i = 0; i < count; ends[i++] = found->count)
    if (may_find && state->is_in_turns)
      key_roster_find(&state->rosters[search], world, rows[i], found, state->core->machine->effects.error);
    else if (may_find)
      key_members_find(&state->members[search], world, rows[i], found, state->core->error);
}

static Row draw(Neighbours *neighbours, int search, Row asker, uint64_t random) {
  const KeyState *state = key_state(neighbours->world);
  return key_roster_draw(&state->rosters[search], neighbours->world, asker, random,
                         state->core->machine->effects.error);
}

const SearchType KEY_SEARCH = {.find = find, .answer = answer, .draw = draw};
