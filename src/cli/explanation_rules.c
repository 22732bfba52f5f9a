#include "cli/explanation_rules.h"

#include "cli/explanation_text.h"

#include <inttypes.h>
#include <stdio.h>

// Where a list is expected, one item may stand alone.
static size_t item_count(const Yaml *list) {
  return yaml_is_empty(list) ? 0 : list->kind == YAML_LIST ? list->count : 1;
}

static const Yaml *item_at(const Yaml *list, size_t index) {
  return list->kind == YAML_LIST ? &list->items[index] : list;
}

static void print_clause(const char *lead, const Yaml *yaml) {
  print_yaml(lead, yaml);
  if (!yaml_is_empty(yaml)) putchar('\n');
}

static void print_assignments(const char *lead, const Yaml *map) {
  for (size_t i = 0; map && i < map->count; i++) {
    printf("%s%s", lead, map->items[i].key);
    print_clause(" = ", &map->items[i]);
  }
}

// Ends the line that introduces a rule, a flow or an event.
static void print_occasion(const Yaml *entry) {
  print_yaml(", at step ", yaml_get(entry, "at"));
  print_yaml(", from step ", yaml_get(entry, "from"));
  print_yaml(", until step ", yaml_get(entry, "until"));
  print_yaml(", at steps that are multiples of ", yaml_get(entry, "every"));
  print_yaml(", for ", yaml_get(entry, "for"));
  print_yaml(", with weight ", yaml_get(entry, "weight"));
  print_yaml(", only if ", yaml_get(entry, "if"));
  putchar('\n');
}

static void print_clauses(const Yaml *rule) {
  const Yaml *actions = yaml_get(rule, "do");
  print_assignments("      let  ", yaml_get(rule, "let"));
  print_clause("      when ", yaml_get(rule, "when"));
  for (size_t i = 0; i < item_count(actions); i++) print_clause("      do   ", item_at(actions, i));
}

static void print_rule(const Yaml *rule) {
  printf("    rule on line %ld", rule->origin.line);
  print_occasion(rule);
  print_clauses(rule);
}

static void print_flow_file(const Model *model, const FlowFile *file) {
  const FlowGrid *grid = &file->grid;
  printf("    '%s' at", file->array);
  for (int axis = 0; axis < file->dimensions; axis++)
    printf("%s %" PRIu64, axis ? " x" : "", flow_grid_count(grid, axis));
  printf(" %s from ", grid->of_cells ? "cells" : "points");
  print_vector(model, grid->origin);
  fputs(" with spacing ", stdout);
  print_vector(model, grid->spacing);
  if (file->speed_scale != 1) printf(", times %g", file->speed_scale);
  if (file->frame_count == 1)
    puts("; steady");
  else
    printf("; %zu frames that repeat after %g\n", file->frame_count, file->period);
}

void explanation_print_flows(const Model *model) {
  const Yaml *flows = yaml_get(model->document, "flows");
  print_heading("Flows", item_count(flows));
  for (size_t i = 0; i < item_count(flows); i++) {
    const Yaml *flow = item_at(flows, i);
    print_yaml("  velocity ", yaml_get(flow, "velocity"));
    print_yaml("  from ", yaml_get(flow, "file"));
    print_yaml(" in ", yaml_get(flow, "in"));
    print_occasion(flow);
    for (size_t k = 0; k < model->flow_files.count; k++)
      if (model->flow_files.items[k].entry == flow) print_flow_file(model, &model->flow_files.items[k]);
  }
}

void explanation_print_behaviours(const Model *model) {
  const Yaml *behaviours = yaml_get(model->document, "behaviours");
  size_t count = behaviours ? behaviours->count : 0;
  print_heading("Behaviours", count);
  for (size_t i = 0; i < count; i++) {
    const Yaml *rules = &behaviours->items[i];
    printf("  %s\n", rules->key);
    for (size_t k = 0; k < item_count(rules); k++) print_rule(item_at(rules, k));
  }
}

void explanation_print_list(const Yaml *rules) {
  size_t count = item_count(rules), in_line = 0;
  for (size_t i = 0; i < count; i++) {
    const Yaml *rule = item_at(rules, i);
    if (rule->kind != YAML_TEXT) {
      print_rule(rule);
      continue;
    }
    print_yaml(in_line++ ? ", " : "    behaviours: ", rule);
    if (i + 1 < count && item_at(rules, i + 1)->kind == YAML_TEXT) continue;
    putchar('\n');
    in_line = 0;
  }
}

void explanation_print_rules(const Model *model, const Type *type) {
  const Yaml *yaml = yaml_get(yaml_get(model->document, "types"), type->name);
  print_assignments("    perceives ", yaml_get(yaml, "perceives"));
  explanation_print_list(yaml_get(yaml, "rules"));
  if (item_count(yaml_get(yaml, "actions")) > 0) puts("    one a step, by lot, of these actions that apply:");
  explanation_print_list(yaml_get(yaml, "actions"));
}

void explanation_print_events(const Model *model) {
  const Yaml *events = yaml_get(model->document, "events");
  print_heading("Events", item_count(events));
  for (size_t i = 0; i < item_count(events); i++) {
    const Yaml *event = item_at(events, i);
    printf("  event on line %ld", event->origin.line);
    print_occasion(event);
    print_assignments("      set  ", yaml_get(event, "set"));
    print_clause("      add  ", yaml_get(event, "add"));
    print_clause("      in   ", yaml_get(event, "in"));
    print_clause("      emit ", yaml_get(event, "emit"));
    print_clauses(event);
  }
}
