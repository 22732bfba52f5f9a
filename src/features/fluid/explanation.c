// What `holon check` says of the fluid.
#include "features/fluid/load.h"

#include "io/explanation_text.h"

void fluid_explain(const Model *model) {
  const FluidSettings *settings = fluid_settings(model);
  if (!settings->is_on) return;
  const Yaml *yaml = yaml_get(model->document, "fluid"), *openings = yaml_get(yaml, "openings");
  print_heading("Fluid", 1);
  printf("  viscosity %g, density %g, on cells of size %g; %s\n", settings->viscosity, settings->density,
         settings->spacing,
         settings->starts_at_rest ? "followed in time, from rest" : "steady until something changes");
  print_clause("  body force ", yaml_get(yaml, "force"));
  print_assignments("  moving: ", yaml_get(yaml, "moving"));
  for (size_t i = 0; i < settings->opening_count; i++) {
    printf("  opening %s", settings->openings[i].name);
    print_yaml(" in ", yaml_get(&openings->items[i], "in"));
    print_yaml(": pressure ", yaml_get(&openings->items[i], "pressure"));
    print_yaml(": flow rate ", yaml_get(&openings->items[i], "flow_rate"));
    putchar('\n');
  }
}
