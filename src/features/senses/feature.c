// Senses: the stimuli that agents see, hear and smell, and what they remember of them.
#include "features/senses/load.h"
#include "features/senses/perception.h"
#include "features/senses/state.h"
#include "io/explanation_text.h"
#include "io/json_file.h"
#include "io/snapshot.h"
#include "rules/machine.h"

static const Word words[] = {{WORD_ACTION, "emit", .act = stimuli_read_emit},
                             {WORD_FUNCTION, "sees", .takes = "*", .build = senses_build_sees},
                             {WORD_FILTER, "sight", .range = senses_range, .narrow = senses_keep_in_sight},
                             {0}};

static void free_settings(Model *model) {
  for (size_t i = 0; i < sense_settings(model)->stimuli.count; i++) {
    Outline *outlines = sense_settings(model)->stimuli.items[i].outlines;
    for (size_t floor = 0; outlines && floor < model->building.floors.count; floor++)
      outline_free(&outlines[floor]);
  }
  free(sense_settings(model)->stimuli.items);
  free(sense_settings(model)->emissions.items);
  vision_free(model);
}

static bool is_used(const Model *model) {
  return sense_settings(model)->stimuli.count > 0;
}

static void create(Core *core) {
  SenseState *state = sense_state(core->world);
  stimuli_init(&state->stimuli);
  LIST_PUSH(*core->tables, &state->stimuli.table);
  smells_init(&state->smells, core->world, core->tables);
}

static void set_up(Core *core) {
  stimuli_start(&sense_state(core->world)->stimuli, core->world->comm);
  smells_start(&sense_state(core->world)->smells, core->world);
}

static void emit(Core *core) {
  world_update_members(core->world, ROW_NONE);
  stimuli_update(&sense_state(core->world)->stimuli, core->world, &core->machine->effects.requests,
                 core->machine->values, core->error);
}

static void perceive(Core *core) {
  SenseState *state = sense_state(core->world);
  smells_update(&state->smells, core->world, &state->stimuli, core->error);
  senses_perceive(core->world, &state->stimuli);
}

static void free_state(World *world) {
  stimuli_free(&sense_state(world)->stimuli);
  smells_free(&sense_state(world)->smells);
}

// Every rank has the stimuli, and rank 0 gives them.
static void add_tables(OutputTables *output_tables, const Snapshot *snapshot) {
  const SenseSettings *settings = sense_settings(snapshot->model);
  const Stimuli *stimuli = &sense_state(snapshot->world)->stimuli;
  const Stimulus *live = stimuli->live.items;
  const Hdf5Column columns[] = {
      {"kind", HDF5_U32, 0, NULL, live, offsetof(Stimulus, kind)},
      {"step", HDF5_U32, 0, NULL, live, offsetof(Stimulus, step)},
      {"position", HDF5_F64, (size_t)snapshot->model->box.dimensions, NULL, live, offsetof(Stimulus, at)}};
  OutputTable *output_table =
      output_tables_add(output_tables, "stimuli", snapshot->world->comm->rank == 0 ? stimuli->live.count : 0);
  for (size_t i = 0; i < LENGTH(columns); i++)
    output_tables_add_member(output_tables, columns[i], sizeof(Stimulus));
  output_table->coded = "kind";
  for (size_t i = 0; i < settings->stimuli.count; i++)
    LIST_PUSH(output_table->names, settings->stimuli.items[i].name);
}

static void explain(const Model *model) {
  const SenseSettings *settings = sense_settings(model);
  print_heading("Stimuli", settings->stimuli.count);
  for (size_t i = 0; i < settings->stimuli.count; i++) {
    const StimulusKind *kind = &settings->stimuli.items[i];
    printf("  %s%s\n", kind->name, kind->fields == NO_INDEX ? ", which no type has senses for" : "");
    if (kind->lasts[SENSE_VISION] > 0) printf("    seen for %g s\n", kind->lasts[SENSE_VISION]);
    if (kind->lasts[SENSE_HEARING] > 0)
      printf("    heard for %g s, at %g dB from 1 m, less %g dB a wall\n", kind->lasts[SENSE_HEARING],
             kind->loudness, kind->wall_loss);
    if (kind->lasts[SENSE_SMELL] > 0)
      printf("    gives off %g a second for %g s, which spreads at %g m2/s in cells of %g m\n", kind->rate,
             kind->lasts[SENSE_SMELL], kind->diffusion, kind->cell);
  }
}

static void explain_type(const Model *model, unsigned type) {
  const Senses *senses = &sense_settings(model)->senses[type];
  const Yaml *yaml = &yaml_get(model->document, "types")->items[type];
  if (senses->has[SENSE_VISION])
    printf("    sees %g m, across %.0f degrees\n", senses->range,
           acos(fmax(senses->cosine, -1)) * 360 / M_PI);
  if (senses->has[SENSE_HEARING]) printf("    hears from %g dB\n", senses->quietest);
  if (senses->has[SENSE_SMELL]) printf("    smells from %g a square metre\n", senses->faintest);
  if (yaml_get(yaml, "senses")) printf("    remembers for %g s\n", senses->memory);
}

static void describe(const Model *model, json_t *scene) {
  const SenseSettings *settings = sense_settings(model);
  for (size_t type = 0; type < model->types.count; type++) {
    const Senses *senses = &settings->senses[type];
    if (senses->has[SENSE_VISION])
      json_object_set_new(json_array_get(json_object_get(scene, "types"), type), "vision",
                          json_pack("{sfsf}", "range", fmin(senses->range, 1e15), "cosine", senses->cosine));
  }
  for (size_t i = 0; i < settings->stimuli.count; i++)
    json_array_append_new(json_object_get(scene, "stimuli"),
                          json_pack("{ss}", "name", settings->stimuli.items[i].name));
}

Feature senses_feature = {
    .settings_size = sizeof(SenseSettings),
    .keys =
        {[KEYS_OF_MODEL] = KEYS("stimuli"), [KEYS_OF_TYPE] = KEYS("senses"), [KEYS_OF_EFFECT] = KEYS("emit")},
    .words = words,
    .end_type = senses_declare,
    .load = {[LOAD_PERCEPTS] = stimuli_load, [LOAD_CHECKS] = senses_finish},
    .read_event = stimuli_add_emissions,
    .free_settings = free_settings,
    .is_used = is_used,
    .state_size = sizeof(SenseState),
    .hooks = {[HOOK_CREATE] = create,
              [HOOK_SET_UP] = set_up,
              [HOOK_RESPOND] = emit,
              [HOOK_PRE_EXCHANGE] = perceive},
    .phase = PHASE_RULES,
    .free_state = free_state,
    .add_tables = add_tables,
    .explain[EXPLAIN_SURROUNDINGS] = explain,
    .explain_type = explain_type,
    .describe = describe,
};
