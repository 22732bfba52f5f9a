// Makes the rules by which flows carry agents, and the expression for shear_rate.
#include "features/flows/load.h"
#include "language/as_written.h"
#include "loader/sections.h"

static const FlowFile *flow_files_find(const Loader *loader, const Yaml *entry) {
  for (size_t i = 0; i < flow_settings(loader->model)->flow_files.count; i++)
    if (flow_settings(loader->model)->flow_files.items[i].entry == entry)
      return &flow_settings(loader->model)->flow_files.items[i];
  return NULL;
}

static const Node *ask_at_own_position(Loader *loader, Op op, int index) {
  Value at = value_field(loader, FIELD_POSITION, NULL);
  return graph_add(&loader->model->graph, (Node){.op = op,
                                                 .index = index,
                                                 .type = op == OP_SAMPLE ? &FLOW_SAMPLE : NULL,
                                                 .reads = READS_SELF | READS_COSTLY,
                                                 .argument = {at.at[0], at.at[1], at.at[2]}});
}

static const Node *flows_reach(Loader *loader, int region) {
  return region == NO_INDEX ? node_constant(loader, 1) : ask_at_own_position(loader, OP_INSIDE, region);
}

static const Node *sample(Loader *loader, const FlowFile *flow) {
  return ask_at_own_position(loader, OP_SAMPLE,
                             (int)(flow - flow_settings(loader->model)->flow_files.items));
}

static Value flow_files_velocity(Loader *loader, const FlowFile *flow) {
  return value_results(loader, sample(loader, flow), 0);
}

static const Node *applies(Loader *loader, const FlowFile *flow) {
  const Node *in_force = schedule_condition(loader, schedule_read(loader, flow->entry)),
             *is_meant = node_has_type(loader, NULL, types_read(loader, yaml_get(flow->entry, "for")));
  return node_binary(loader, OP_AND, node_binary(loader, OP_AND, in_force, is_meant),
                     flows_reach(loader, flow->region));
}

Value flow_files_shear_rate(Parser *parser, const Word *word) {
  Loader *loader = parser->loader;
  parser_need_agent(parser, word->name);
  if (flow_settings(loader->model)->flow_files.count == 0)
    parser_fail(parser,
                "'shear_rate' is that of an imported flow, and there is none; add {file: ...} to 'flows'");
  const Node *zero = node_constant(loader, 0), *sum = NULL;
  for (size_t i = 0; i < flow_settings(loader->model)->flow_files.count; i++) {
    const FlowFile *flow = &flow_settings(loader->model)->flow_files.items[i];
    const Node *its = node_part(loader, sample(loader, flow), SHEAR_RATE_PART),
               *felt = node_select(loader, applies(loader, flow), its, zero);
    sum = sum ? node_binary(loader, OP_ADD, sum, felt) : felt;
  }
  return value_number(sum);
}

// A fluid moving at u adds drag * u to the force, beside the -drag * v that the integrator applies
// everywhere.
static void add_flow(Loader *loader, unsigned type, const Yaml *flow, int region) {
  const FlowFile *file = flow_files_find(loader, flow);
  const Yaml *velocity = loader_require(loader, flow, file ? "file" : "velocity", "a flow");
  Rule *rule = rules_add(loader, type, "flow", flow);
  rule_add_conditions(rule, schedule_condition(loader, schedule_read(loader, flow)));
  if (region != NO_INDEX) {
    rule_add_conditions(rule, flows_reach(loader, region));
    rule->when =
        arena_adopt(&loader->model->arena,
                    memory_printf("inside(%s)", yaml_summary(yaml_get(flow, "in"), &loader->scratch)));
  }
  Value fluid =
      file ? flow_files_velocity(loader, file)
           : expression_read_as(loader, velocity, (Scope){.self = UINT64_C(1) << type}, VALUE_VECTOR);
  if (loader->claims > 0)
    loader_fail(loader, velocity->origin, "claim() goes in a rule's 'when'; move it there");
  Value force = value_combine(loader, OP_MULTIPLY, fluid,
                              value_number(node_constant(loader, loader->model->types.items[type].drag)));
  LIST_PUSH(rule->actions, (Action){.kind = ACTION_PUSH,
                                    .origin = velocity->origin,
                                    .search = NO_INDEX,
                                    .value = {force.at[0], force.at[1], force.at[2]}});
  rule->does = arena_adopt(&loader->model->arena, memory_printf("carried %s %s", file ? "by" : "at",
                                                                yaml_summary(velocity, &loader->scratch)));
}

// A file's flow still gives such a type its shear rate.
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

void flows_add_rules(Loader *loader, Yaml *root) {
  size_t count = 0;
  for (const Yaml *flow = loader_items(yaml_get(root, "flows"), &count); count-- > 0; flow++) {
    if (!loader_enabled(loader, flow)) continue;
    const FlowFile *file = flow_files_find(loader, flow);
    Yaml *in = yaml_get(flow, "in");
    int region = file ? file->region : in ? regions_read(loader, in) : NO_INDEX;
    TypeSet types = types_read(loader, yaml_get(flow, "for"));
    bool felt = false;
    for (unsigned type = 0; type < loader->model->types.count; type++) {
      if (!types_hold(types, type) || loader->model->types.items[type].drag == 0) continue;
      add_flow(loader, type, flow, region);
      felt = true;
    }
    if (!felt)
      loader_fail(loader, flow->origin,
                  "a flow acts through drag, and these types have none; give them a 'drag'");
    if (!file) check_named_types(loader, root, flow);
  }
}
