#include "cli/explanation_detail.h"

#include "cli/explanation_rules.h"
#include "cli/explanation_text.h"
#include "io/number_text.h"

#include <string.h>

// Hidden fields go by their group's name, such as "the plan".
static void print_fields(const Model *model, const char *lead, const bool *chosen) {
  const char *last = "";
  size_t printed = 0, last_length = 0;
  for (size_t i = 0; i < model->fields.count; i++) {
    const Field *field = &model->fields.items[i];
    size_t length = field->access == FIELD_HIDDEN ? strcspn(field->name, ".") : strlen(field->name);
    if (!chosen[i] || (length == last_length && strncmp(field->name, last, length) == 0)) continue;
    printf("%s%.*s", printed++ ? ", " : lead, (int)length, field->name);
    last = field->name;
    last_length = length;
  }
  if (printed) putchar('\n');
}

static void print_transfers(const Model *model, const char *lead, const Transfers *transfers) {
  bool chosen[MAX_FIELDS] = {0};
  for (size_t i = 0; i < transfers->count; i++) chosen[transfers->items[i].field] = true;
  print_fields(model, lead, chosen);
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
    print_transfers(model, "    members must agree on: ", &process->agreed);
    print_transfers(model, "    aggregated before it: ", &process->gathered);
    print_transfers(model, "    disaggregated after it: ", &process->scattered);
    explanation_print_list(yaml_get(yaml, "rules"));
  }
}

void explanation_print_sharing(const Model *model) {
  const SharingSettings *sharing = &model->sharing;
  const Yaml *yaml = yaml_get(yaml_get(model->document, "observers"), "sharing");
  printf("  sharing, %s\n    update: every %s\n", sharing->on ? "on" : "off",
         number_of(sharing->every, "step").text);
  printf("    groups: at most %u; like agents join within %g of the leader, and stay within %g\n",
         sharing->largest, sharing->distance / sqrt(sharing->thresholds[1]), sharing->reach);
  for (Pooling pooling = 0; pooling <= POOL_SAME; pooling++) {
    bool chosen[MAX_FIELDS] = {0};
    char lead[32];
    for (size_t field = 0; field < MAX_FIELDS; field++)
      chosen[field] = sharing->attributes[field].is_pooled && sharing->attributes[field].pooling == pooling;
    snprintf(lead, sizeof lead, "    by %s: ", pooling_name(pooling));
    print_fields(model, lead, chosen);
  }
  print_yaml("    full detail: ", yaml_get(yaml, "interest"));
  if (!yaml_is_empty(yaml_get(yaml, "interest"))) putchar('\n');
}
