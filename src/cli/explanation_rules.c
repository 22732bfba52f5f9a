// Prints the behaviours, processes and events of a model.
#include "cli/explanation_rules.h"

#include "io/explanation_text.h"

#include <inttypes.h>
#include <stdio.h>

static void print_clauses(const Yaml *rule) {
  const Yaml *actions = yaml_get(rule, "do");
  print_assignments("      let  ", yaml_get(rule, "let"));
  print_clause("      when ", yaml_get(rule, "when"));
  for (size_t i = 0; i < item_count(actions); i++) print_clause("      do   ", item_at(actions, i));
}

static void print_rule(const Model *model, const Yaml *rule) {
  printf("    rule on line %ld", rule->origin.line);
  print_occasion(model, rule);
  print_clauses(rule);
}

void explanation_print_behaviours(const Model *model) {
  const Yaml *behaviours = yaml_get(model->document, "behaviours");
  size_t count = behaviours ? behaviours->count : 0;
  print_heading("Behaviours", count);
  for (size_t i = 0; i < count; i++) {
    const Yaml *rules = &behaviours->items[i];
    printf("  %s\n", rules->key);
    for (size_t k = 0; k < item_count(rules); k++) print_rule(model, item_at(rules, k));
  }
}

void explanation_print_list(const Model *model, const Yaml *rules) {
  size_t count = item_count(rules), in_line = 0;
  for (size_t i = 0; i < count; i++) {
    const Yaml *rule = item_at(rules, i);
    if (rule->kind != YAML_TEXT) {
      print_rule(model, rule);
      continue;
    }
    print_yaml(in_line++ ? ", " : "    behaviours: ", rule);
    if (i + 1 < count && item_at(rules, i + 1)->kind == YAML_TEXT) continue;
    putchar('\n');
    in_line = 0;
  }
}

void explanation_print_rules(const Model *model, const Type *type) {
  const Yaml *yaml = &yaml_get(model->document, "types")->items[type - model->types.items];
  explanation_print_list(model, yaml_get(yaml, "rules"));
  if (item_count(yaml_get(yaml, "actions")) > 0) puts("    one a step, by lot, of these actions that apply:");
  explanation_print_list(model, yaml_get(yaml, "actions"));
}

void explanation_print_events(const Model *model) {
  const Yaml *events = yaml_get(model->document, "events");
  print_heading("Events", item_count(events));
  for (size_t i = 0; i < item_count(events); i++) {
    const Yaml *event = item_at(events, i);
    printf("  event on line %ld", event->origin.line);
    print_occasion(model, event);
    print_clause("      once ", yaml_get(event, "once"));
    print_clause("      delay ", yaml_get(event, "delay"));
    print_clause("      lasts ", yaml_get(event, "lasts"));
    print_assignments("      set  ", yaml_get(event, "set"));
    print_clause("      add  ", yaml_get(event, "add"));
    print_clause("      in   ", yaml_get(event, "in"));
    print_clause("      emit ", yaml_get(event, "emit"));
    print_clauses(event);
  }
}

void explanation_print_processes(const Model *model) {
  print_heading("Processes, in the order in which they run", model->processes.count);
  for (size_t i = 0; i < model->processes.count; i++) {
    const Process *process = &model->processes.items[i];
    const Yaml *yaml = yaml_get(yaml_get(model->document, "processes"), process->name);
    if (isinf(process->threshold))
      printf("  %s: never shared", process->name);
    else
      printf("  %s: shared from a utility of %g", process->name, process->threshold);
    print_yaml("; for ", yaml_get(yaml, "for"));
    print_yaml("; includes ", yaml_get(yaml, "includes"));
    putchar('\n');
    print_fields(model, "    reads:  ", process->use.reads);
    print_fields(model, "    reads of neighbours: ", process->use.reads_of_others);
    print_fields(model, "    writes: ", process->use.writes);
    FOR_FEATURES (feature, FEATURES, explain_process) feature->explain_process(model, i);
    explanation_print_list(model, yaml_get(yaml, "rules"));
  }
}
