// Prints a model's explanation, section by section.
#include "cli/explanation.h"

#include "cli/explanation_floors.h"
#include "cli/explanation_rules.h"
#include "geometry/ends.h"
#include "io/explanation_text.h"
#include "io/number_text.h"
#include "language/natives.h"
#include "model/group_table.h"
#include "population/agent_table.h"

#include <inttypes.h>
#include <stdio.h>

static void print_parameters(const Model *model) {
  print_heading("Parameters", model->parameters.count);
  for (size_t i = 0; i < model->parameters.count; i++) {
    const Parameter *parameter = &model->parameters.items[i];
    printf("  %s = ", parameter->name);
    print_on_one_line(parameter->text[0] ? parameter->text : "\"\"");
    puts(parameter->overridden ? " (from --set)" : "");
  }
}

static void print_space(const Model *model) {
  const Box *box = &model->box;
  if (!model_has_space(model)) {
    puts("\nSpace\n  none: agents have no places, and meet only in groups and over links");
    return;
  }
  printf("\nSpace\n  %d-D, of size ", box->dimensions);
  print_vector(model, box->size);
  fputs(", from ", stdout);
  print_vector(model, box->origin);
  for (int axis = 0; axis < box->dimensions; axis++)
    printf("%s%c %s", axis ? ", " : "\n  ", "xyz"[axis], box -> periodic[axis] ? "periodic" : "walled");
  putchar('\n');
}

static void print_time(const Model *model) {
  printf("\nTime\n  %s of %g, to time %g; seed %" PRIu64 "\n", number_of(model->steps, "step").text,
         model->dt, model->steps * model->dt, model->seed);
}

static void print_physics(const Physics *physics) {
  printf("\nPhysics\n  %s motion, at temperature %g\n", physics->inertial ? "inertial" : "overdamped",
         physics->temperature);
  if (physics->stiffness == 0)
    puts("  no contacts: agents pass through each other");
  else
    printf("  contacts with stiffness %g, damping %g and friction %g%s\n", physics->stiffness,
           physics->damping, physics->friction, physics->cohesive ? "; cohesive" : "");
}

static void print_ends(const Region *region) {
  VesselEnds ends = region_ends(region);
  for (size_t i = 0; i < ends.count && ends.count <= MAX_VESSEL_ENDS; i++) {
    const VesselEnd *end = &ends.items[i];
    if (region_dimensions(region) == 2)
      printf("    end %zu: width %.4g at (%.5g, %.5g)\n", i + 1, end->area, end->centre.x, end->centre.y);
    else
      printf("    end %zu: area %.4g at (%.5g, %.5g, %.5g)\n", i + 1, end->area, end->centre.x, end->centre.y,
             end->centre.z);
  }
  free(ends.items);
}

static void print_regions(const Model *model) {
  size_t printed = 0;
  if (model->map.is_known)
    printf("\nMap\n  x and y are metres east and north of longitude %.10g, latitude %.10g\n",
           model->map.origin.x, model->map.origin.y);
  for (size_t i = 0; i < model->regions.count; i++) {
    const NamedRegion *region = &model->regions.items[i];
    if (!region->name) continue;
    if (printed++ == 0) puts("\nRegions");
    char description[512];
    region_describe(region->shape, description, sizeof description);
    printf("  %s: %s; %s %.4g\n", region->name, description, model->box.dimensions == 2 ? "area" : "volume",
           region_volume(region->shape));
    if (region->lists_ends || region_is_mesh(region->shape)) print_ends(region->shape);
  }
}

static void print_walls(const Model *model) {
  print_heading("Walls", model->walls.count);
  for (size_t i = 0; i < model->walls.count; i++) {
    const Wall *wall = &model->walls.items[i];
    print_region(model, wall->keeps_inside ? "  agents stay inside " : "  agents stay outside ",
                 wall->region);
    if (wall->except != NO_INDEX) print_region(model, ", except in ", wall->except);
    putchar('\n');
  }
}

static void print_ports(const Native *native, const char *lead, bool outputs) {
  size_t printed = 0;
  for (size_t i = 0; i < native->ports.count; i++)
    if (native->ports.items[i].is_output == outputs)
      printf("%s%s", printed++ ? ", " : lead, native->ports.items[i].name);
  if (printed) putchar('\n');
}

static void print_natives(const Model *model) {
  print_heading("Behaviours in C", model->native_calls.count);
  for (size_t i = 0; i < model->native_calls.count; i++) {
    const Native *native = model->native_calls.items[i].native;
    size_t first = 0;
    while (model->native_calls.items[first].native != native) first++;
    if (first < i) continue;
    printf("  %s, version %u\n", native->name, native->version);
    print_ports(native, "    reads ", false);
    print_ports(native, "    sets  ", true);
  }
}

static void print_as_written(const Model *model, const Field *field, Origin origin) {
  const Yaml *map = written_map(model->document, field->name, origin.line);
  if (map)
    print_yaml("= ", yaml_get(map, field->name));
  else
    fputs("varies", stdout);
}

static void print_setting(const Model *model, const Action *action) {
  const Field *field = &model->fields.items[action->field];
  Vec value = {0};
  bool is_constant = true;
  for (int part = 0; part < (field->kind == VALUE_VECTOR ? model->box.dimensions : 1); part++) {
    is_constant = is_constant && action->value[part]->op == OP_CONSTANT;
    value.at[part] = action->value[part]->value;
  }
  printf("%s ", field->name);
  if (!is_constant)
    print_as_written(model, field, action->origin);
  else if (field->kind == VALUE_VECTOR)
    print_vector(model, value);
  else if (field->kind == VALUE_CATEGORY)
    fputs(field->category->labels[(size_t)value.x], stdout);
  else if (field->kind == VALUE_TRUTH)
    fputs(value.x != 0 ? "true" : "false", stdout);
  else
    printf("%g", value.x);
}

// Those of fields `first` to `last`, on a line that starts with `lead` if there are any.
static void print_settings(const Model *model, const char *lead, const ActionList *actions, int first,
                           int last) {
  size_t printed = 0;
  for (size_t i = 0; i < actions->count; i++) {
    const Action *action = &actions->items[i];
    if (action->kind != ACTION_SET || action->field < first || action->field > last ||
        (model->fields.items[action->field].kind == VALUE_NUMBER &&
         model->fields.items[action->field].category))
      continue;
    fputs(printed++ ? ", " : lead, stdout);
    print_setting(model, action);
  }
  if (printed) putchar('\n');
}

static void print_types(const Model *model) {
  print_heading("Types", model->types.count);
  for (size_t i = 0; i < model->types.count; i++) {
    const Type *type = &model->types.items[i];
    printf("  %s", type->name);
    if (model_has_space(model) && !types_hold(model->patches, (unsigned)i)) printf(": drag %g", type->drag);
    putchar('\n');
    print_settings(model, "    body: ", &type->defaults, 0, FIRST_VARIABLE - 1);
    print_settings(model, "    state: ", &type->defaults, FIRST_VARIABLE, MAX_FIELDS);
    FOR_FEATURES (feature, FEATURES, explain_type) feature->explain_type(model, (unsigned)i);
    explanation_print_rules(model, type);
  }
}

static void print_schedule(Schedule schedule) {
  if (schedule.from == schedule.until) {
    printf(", at step %s", number_grouped(schedule.from).text);
    return;
  }
  fputs(", ", stdout);
  if (schedule.every == floor(schedule.every))
    print_interval((uint32_t)schedule.every);
  else
    printf("every %g steps on average", schedule.every);
  if (schedule.from > 1) printf(" from step %s", number_grouped(schedule.from).text);
  if (schedule.until < MAX_STEPS) printf(" until step %s", number_grouped(schedule.until).text);
}

// A file that has gone, as it may have for a run that is resumed, has nothing to show.
static void print_table(const Model *model, const Source *source) {
  AgentTable table;
  if (agent_table_open(&table, model, source, &(Error){0})) {
    const LammpsFrame *frame = csv_frame(table.csv);
    if (frame) printf("    the frame of step %" PRIu64 "\n", frame->step);
    print_skipped_columns(table.csv);
  }
  agent_table_close(&table);
}

static void print_source(const Model *model, const Source *source, bool is_scheduled) {
  const char *type = source->type == NO_INDEX ? "agents" : model->types.items[source->type].name;
  bool is_placed = source->placement && source->placement->explain;
  switch (source->kind) {
  case SOURCE_RANDOM:
    if (source->due || (source->placement && source->placement->count_due)) {
      printf("  %s", type);
      if (source->due) printf(", as many as line %ld gives", source->origin.line);
      break;
    }
    printf("  %.12g %s%s",
           source->count * (is_scheduled && source->profile ? source->share_until - source->share_from : 1),
           type, is_placed || !model_has_space(model) ? "" : " at random");
    break;
  case SOURCE_LATTICE: printf("  %s on a lattice of spacing %g", type, source->spacing); break;
  case SOURCE_SNAPSHOT:
  case SOURCE_FILE: printf("  %s from %s", type, source->path); break;
  }
  if (source->region != NO_INDEX) print_region(model, " in ", source->region);
  if (is_placed) source->placement->explain(model, source);
  if (source->groups) printf(", in groups from %s", source->groups->name);
  if (source->is_poisson) fputs(", as the mean of a Poisson draw", stdout);
  if (source->profile) printf(", as %s", source->profile);
  if (is_scheduled) print_schedule(source->schedule);
  if (source->schedule.guard) fputs(", if its event's 'when' holds", stdout);
  putchar('\n');
  if (source->kind == SOURCE_FILE) print_table(model, source);
  print_settings(model, "    with ", &source->settings, 0, MAX_FIELDS);
}

static void print_sources(const Model *model) {
  puts(model->start.count ? "\nStart" : "\nStart\n  no agents");
  for (size_t i = 0; i < model->start.count; i++) print_source(model, &model->start.items[i], false);
  if (agent_tables_survey_ids(model).has_zero)
    puts("  id 0 means no agent, so the agent that has it in a file gets the id after the highest");
  print_heading("Sources", model->sources.count);
  for (size_t i = 0; i < model->sources.count; i++) print_source(model, &model->sources.items[i], true);
}

static void print_globals(const Model *model) {
  const Yaml *globals = yaml_get(model->document, "globals");
  print_heading("Globals, as they start", globals ? globals->count : 0);
  for (const Fact *fact = model->facts.items; fact && fact < model->facts.items + model->facts.count; fact++)
    if (fact->role == FACT_GLOBAL)
      printf("  %s = %s\n", fact->name,
             fact->kind == VALUE_NUMBER ? number_exact(fact->start).text
             : fact->category           ? fact->category->labels[(size_t)fact->start]
             : fact->start != 0         ? "true"
                                        : "false");
}

static void print_measure_table(const MeasureTable *table) {
  printf("  %s", table->measure.name);
  print_line(" = ", table->measure.text);
  printf("    in measures/%s.csv, by", table->measure.name);
  for (const Factor *factor = table->factors; factor < table->factors + table->factor_count; factor++)
    printf("%s %s (%s)", factor > table->factors ? "," : "", factor->name,
           factor->kind == FACTOR_WHOLE
               ? "each whole number"
               : number_of(factor->levels, factor->kind == FACTOR_BINS ? "bin" : "value").text);
  putchar('\n');
}

static void print_measures(const Model *model) {
  print_heading("Measures", model->measures.count + model->measure_tables.count);
  for (size_t i = 0; i < model->measures.count; i++) {
    printf("  %s", model->measures.items[i].name);
    print_line(" = ", model->measures.items[i].text);
    if (model->measures.items[i].is_read) puts("    taken in every step, for the next to read");
  }
  for (size_t i = 0; i < model->measure_tables.count; i++)
    print_measure_table(&model->measure_tables.items[i]);
  if (model->stop.value) print_line("\nStop\n  when ", model->stop.text);
}

static void print_output(const Output *output) {
  fputs("\nOutput\n  a row of the series ", stdout);
  print_interval(output->series_every);
  fputs(output->snapshot_every == 0 ? "\n  no snapshots" : "\n  a snapshot ", stdout);
  if (output->snapshot_every == UINT32_MAX)
    fputs("at the last step", stdout);
  else if (output->snapshot_every != 0)
    printf("every %s, and at the last", number_of(output->snapshot_every, "step").text);
  fputs(output->checkpoint_every == 0 ? "\n  no checkpoints" : "\n  a checkpoint ", stdout);
  if (output->checkpoint_every == UINT32_MAX)
    fputs("every 15 minutes, and at the last step", stdout);
  else if (output->checkpoint_every != 0)
    printf("every %s, and at the last", number_of(output->checkpoint_every, "step").text);
  if (output->frame_every)
    printf("\n  a frame every %s, %u to a file", number_of(output->frame_every, "step").text,
           output->frames_per_file);
  if (output->logs) fputs("\n  a log of births and removals", stdout);
  putchar('\n');
}

static void print_features(const Model *model, Section section) {
  FOR_FEATURES (feature, FEATURES, explain[section]) feature->explain[section](model);
}

void explanation_print(const Model *model) {
  printf("%s (%s)\n", model->name, model->path);
  if (model->description && model->description[0]) print_line("  ", model->description);
  print_parameters(model);
  print_space(model);
  print_time(model);
  if (!model_is_discrete(model) && model_has_space(model)) print_physics(&model->physics);
  print_features(model, EXPLAIN_SPACE);
  print_regions(model);
  print_walls(model);
  explanation_print_floors(model);
  print_features(model, EXPLAIN_SURROUNDINGS);
  print_features(model, EXPLAIN_PARTS);
  print_globals(model);
  print_natives(model);
  explanation_print_behaviours(model);
  print_types(model);
  explanation_print_processes(model);
  print_sources(model);
  explanation_print_events(model);
  puts(model->has_observer ? "\nObservers" : "\nObservers\n  none: nothing is abstracted");
  print_features(model, EXPLAIN_OBSERVERS);
  print_measures(model);
  print_output(&model->output);
}
