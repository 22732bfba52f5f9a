// What `holon check` says of sites and their fields.
#include "features/sites/feature.h"
#include "formats/graph_files.h"
#include "io/explanation_text.h"

#include <inttypes.h>

static void print_field(const SiteField *field, const Yaml *yaml) {
  printf("  %s: ", field->name);
  if (isinf(field->range))
    fputs("any range", stdout);
  else
    printf("range %g", field->range);
  printf("; sources: %zu on sites%s", field->source_count, field->emission == NO_INDEX ? "" : ", and agents");
  print_yaml("\n    diffusion ", yaml_get(yaml, "diffusion"));
  print_yaml("\n    compose   ", yaml_get(yaml, "compose"));
  print_yaml("\n    compare   ", yaml_get(yaml, "compare"));
  putchar('\n');
}

static void print_files(const SiteFiles *files) {
  Error unheard = {0}; // they have been read before
  Csv *nodes = node_file_open(&files->nodes, &unheard).csv, *arcs = arc_file_open(&files->arcs, &unheard).csv;
  printf("\nSites\n  %" PRIu64 " in %s\n", files->count, files->nodes.path);
  print_skipped_columns(nodes);
  printf("  arcs in %s\n", files->arcs.path);
  print_skipped_columns(arcs);
  csv_close(nodes);
  csv_close(arcs);
}

static void print_turns(const Model *model) {
  static const char *const reaches[] = {[REACH_NONE] = "no turn affects another",
                                        [REACH_READS] = "a turn waits for the earlier ones on adjacent sites",
                                        [REACH_WRITES] = "a turn waits for the earlier ones within two arcs"};
  const SiteSettings *sites = site_settings(model);
  for (size_t i = 0; i < model->passes.count; i++) {
    const TurnPass *pass = &model->passes.items[i];
    const char *joint = " of type ";
    fputs(i == 0 ? "  agents" : "  then those", stdout);
    for (unsigned type = 0; pass->types != model_all_types(model) && type < model->types.count; type++) {
      if (!types_hold(pass->types, type)) continue;
      printf("%s%s", joint, model->types.items[type].name);
      joint = " or ";
    }
    printf(" act one by one, in %s; %s\n",
           pass->is_random ? "an order drawn for each step" : "the order of their ids",
           reaches[sites->plans[i].reach]);
  }
  if (sites->in_turns != model_all_types(model))
    printf("  %s act all at once\n", sites->in_turns ? "then the others" : "agents");
}

void sites_explain(const Model *model) {
  static const char *const layouts[] = {
      [SITES_SQUARE] = "square", [SITES_HEXAGONAL] = "hexagonal", [SITES_CUBIC] = "cubic"};
  const SiteSettings *sites = site_settings(model);
  if (sites->layout == SITES_NONE) return;
  if (sites->layout == SITES_FROM_FILES)
    print_files(&sites->files);
  else
    printf("\nSites\n  a %s lattice%s, %g apart, of %" PRIu64 " by %" PRIu64 " by %" PRIu64 " points\n",
           layouts[sites->layout], sites->lattice.diagonals ? " with diagonals" : "", sites->lattice.spacing,
           sites->lattice.counts[0], sites->lattice.counts[1], sites->lattice.counts[2]);
  print_turns(model);
  print_heading("Fields", sites->field_count);
  for (size_t i = 0; i < sites->field_count; i++)
    print_field(&sites->fields[i], &yaml_get(model->document, "fields")->items[i]);
}

void sites_explain_type(const Model *model, unsigned type) {
  print_assignments("    perceives ",
                    yaml_get(&yaml_get(model->document, "types")->items[type], "perceives"));
}
