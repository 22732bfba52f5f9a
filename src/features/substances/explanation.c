// What `holon check` says of substances.
#include "features/fluid/fluid.h"
#include "features/substances/chemistry.h"
#include "features/substances/feature.h"
#include "io/explanation_text.h"
#include "io/number_text.h"

#include <stdio.h>

static void print_level(const Node *level) {
  if (level->op == OP_CONSTANT)
    printf("%g", level->value);
  else
    fputs("a value that may change", stdout);
}

static void print_grid(const Model *model, const Substance *substance) {
  for (int axis = 0; axis < model->box.dimensions; axis++)
    printf("%s%s", axis ? " by " : "    ", number_grouped(substance->cells[axis]).text);
  fputs(" cells of size ", stdout);
  print_vector(model, substance->spacing);
  puts(!substances_meet_walls(model) ? ""
       : substance->through_walls    ? "; it passes through walls"
                                     : "; walls stop it");
}

static void print_patches(const Model *model, const char *lead, const Patch *patches, size_t count) {
  for (size_t i = 0; i < count; i++) {
    fputs(lead, stdout);
    print_level(patches[i].value);
    if (patches[i].region != NO_INDEX) print_region(model, " in ", patches[i].region);
    putchar('\n');
  }
}

static void print_faces(const Model *model, const Substance *substance) {
  size_t printed = 0;
  for (int axis = 0; axis < model->box.dimensions; axis++)
    for (int side = 0; side < 2 && !model->box.periodic[axis]; side++) {
      printf("%s%c_%s ", printed++ ? ", " : "    boundary: ", "xyz"[axis], side ? "max" : "min");
      if (substance->faces[axis][side])
        print_level(substance->faces[axis][side]);
      else
        fputs("closed", stdout);
    }
  if (printed) putchar('\n');
}

static void print_advection(const Model *model, const Substance *substance) {
  if (yaml_get(model->document, "flows") || fluid_is_computed(model))
    puts(substance->is_carried ? "    carried by the flow" : "    no flow carries it");
  for (size_t i = 0; i < fluid_opening_count(model); i++) {
    if (!substance->is_carried || !substance->openings[i]) continue;
    printf("    enters by %s at ", fluid_opening_name(model, i));
    print_level(substance->openings[i]);
    putchar('\n');
  }
}

static void print_substance(const Model *model, const Substance *substance) {
  printf("  %s: diffusion %g, decay %g", substance->name, substance->diffusion, substance->decay);
  if (substance->diffusion > 0 && substance->decay > 0)
    printf("; it spreads about %.3g before it decays", sqrt(substance->diffusion / substance->decay));
  putchar('\n');
  print_grid(model, substance);
  if (substance->start_count == 0) puts("    starts at 0");
  print_patches(model, "    starts at ", substance->start, substance->start_count);
  print_patches(model, "    held at ", substance->fixed, substance->fixed_count);
  print_faces(model, substance);
  print_advection(model, substance);
  DiffusionPlan plan = substance_plan(substance, &model->box, model->dt);
  fputs("    updated ", stdout);
  print_interval(substance->every);
  if (plan.uses_multigrid)
    fputs(", by multigrid", stdout);
  else
    printf(", in %s of the grid", number_of(plan.sweeps, "sweep").text);
  printf(", to a tolerance of %g\n", substance->tolerance);
}

static void print_invariant(const Model *model, const ReactionNetwork *network, const double *weights) {
  bool is_first = true;
  fputs("  they conserve ", stdout);
  for (int sign = 1; sign >= -1; sign -= 2)
    for (size_t i = 0; i < network->size; i++) {
      if (!(sign * weights[i] > 0)) continue;
      fputs(is_first ? "" : sign > 0 ? " + " : " - ", stdout);
      if (fabs(weights[i]) != 1) printf("%g ", fabs(weights[i]));
      fputs(substance_settings(model)->substances[network->substances[i]].name, stdout);
      is_first = false;
    }
  putchar('\n');
}

static void print_reactions(const Model *model) {
  const SubstanceSettings *settings = substance_settings(model);
  print_heading("Reactions", settings->reaction_count);
  for (size_t i = 0; i < settings->reaction_count; i++) {
    const ChemicalReaction *reaction = &settings->reactions[i];
    printf("  %s, ", reaction->equation);
    print_on_one_line(reaction->law);
    if (reaction->region != NO_INDEX) print_region(model, ", in ", reaction->region);
    putchar('\n');
  }
  for (size_t i = 0; i < settings->network_count; i++) {
    const ReactionNetwork *network = &settings->networks[i];
    for (size_t row = 0; row < network->invariant_count; row++)
      print_invariant(model, network, network->invariants + row * network->size);
  }
}

void substances_explain(const Model *model) {
  const SubstanceSettings *settings = substance_settings(model);
  print_heading("Substances", settings->substance_count);
  for (size_t i = 0; i < settings->substance_count; i++) print_substance(model, &settings->substances[i]);
  print_reactions(model);
}
