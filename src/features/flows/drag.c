// Makes the rules by which flows carry agents.
#include "features/flows/load.h"
#include "language/as_written.h"
#include "loader/sections.h"

// A fluid moving at u adds drag * u to the force, beside the -drag * v that the integrator applies
// everywhere.
static void add_flow(Loader *loader, unsigned type, const Flow *flow) {
  bool file = flow->file != NO_INDEX;
  const Yaml *velocity = loader_require(loader, flow->entry, file ? "file" : "velocity", "a flow");
  Rule *rule = rules_add(loader, type, "flow", flow->entry);
  rule_add_conditions(rule, flow_in_force(loader, flow));
  if (flow->region != NO_INDEX) {
    rule_add_conditions(rule, flow_reaches(loader, flow));
    rule->when =
        arena_adopt(&loader->model->arena,
                    memory_printf("inside(%s)", yaml_summary(yaml_get(flow->entry, "in"), &loader->scratch)));
  }
  Value fluid = flow_velocity(loader, flow, (Scope){.self = UINT64_C(1) << type});
  Value force = value_combine(loader, OP_MULTIPLY, fluid,
                              value_number(node_constant(loader, loader->model->types.items[type].drag)));
  LIST_PUSH(rule->actions, (Action){.kind = ACTION_PUSH,
                                    .origin = velocity->origin,
                                    .search = NO_INDEX,
                                    .value = {force.at[0], force.at[1], force.at[2]}});
  rule->does = arena_adopt(&loader->model->arena, memory_printf("carried %s %s", file ? "by" : "at",
                                                                yaml_summary(velocity, &loader->scratch)));
}

static void check_named_types(Loader *loader, const Yaml *root, const Yaml *flow) {
  size_t count = 0;
  for (const Yaml *name = loader_items(yaml_get(flow, "for"), &count); count-- > 0; name++) {
    const Yaml *drag = yaml_get(yaml_get(yaml_get(root, "types"), name->text), "drag");
    if (loader->model->types.items[types_require(loader, name->text, name->origin)].drag == 0 &&
        (!drag || written_is_literal(loader, drag)))
      loader_refuse(loader, name->origin,
                    "a flow acts through drag, and '%s' has none; give it a 'drag', or leave it out",
                    name->text);
  }
}

// A type that has no drag can still read a flow.
static bool may_be_read(const Yaml *root) {
  return written_mentions(root, "shear_rate") || written_mentions(root, "fluid.velocity") ||
         written_mentions(root, "fluid.pressure");
}

void flows_add_rules(Loader *loader, Yaml *root) {
  const FlowSettings *settings = flow_settings(loader->model);
  for (size_t i = 0; i < settings->flows.count; i++) {
    const Flow *flow = &settings->flows.items[i];
    TypeSet types = flow_types(loader, flow);
    bool felt = false;
    for (unsigned type = 0; type < loader->model->types.count; type++) {
      if (!types_hold(types, type) || loader->model->types.items[type].drag == 0) continue;
      add_flow(loader, type, flow);
      felt = true;
    }
    if (yaml_get(flow->entry, "pressure")) flow_pressure(loader, flow, (Scope){.self = types});
    if (may_be_read(root)) continue;
    if (!felt && (yaml_get(flow->entry, "for") || !yaml_get(root, "substances")))
      loader_fail(loader, flow->entry->origin,
                  "a flow acts through drag, and these types have none; give them a 'drag'");
    if (flow->file == NO_INDEX) check_named_types(loader, root, flow->entry);
  }
}
