// Makes the rules by which the fluid drags agents and takes them out through its openings.
#include "features/fluid/load.h"

#include "base/random.h"
#include "loader/sections.h"

enum { RADIUS_DRAWS = 256 };

// Over its random draws. 0 if it depends on anything else.
static double mean_radius(Loader *loader, const Type *type) {
  const Node *radius = NULL;
  for (size_t i = 0; i < type->defaults.count; i++)
    if (type->defaults.items[i].field == FIELD_RADIUS) radius = type->defaults.items[i].value[0];
  if (!radius || radius->op == OP_CONSTANT) return radius ? radius->value : 0;
  const Graph *graph = &loader->model->graph;
  bool *needed = ARENA_NEW(&loader->scratch, bool, graph->nodes.count);
  double *values = ARENA_NEW(&loader->scratch, double, graph->nodes.count), sum = 0;
  needed[radius->serial] = true;
  graph_mark_needed(graph, needed);
  for (uint64_t draw = 0; draw < RADIUS_DRAWS; draw++) {
    for (size_t serial = 0; serial <= radius->serial; serial++) {
      const Node *node = graph->nodes.items[serial];
      if (!needed[serial] || node->op == OP_RANDOM) continue;
      if (node->op == OP_PART && node->argument[0]->op == OP_RANDOM)
        values[serial] = random_fraction(
            random_bits((RandomKey){{(uint32_t)node->part}}, draw, (uint64_t)node->argument[0]->index).v[0]);
      else if (node->op == OP_CONSTANT || node->op == OP_STEP || op_is_pure(node->op))
        values[serial] = node_evaluate(node, 0, values);
      else
        return 0;
    }
    sum += values[radius->serial];
  }
  return sum / RADIUS_DRAWS;
}

// Stokes's law, as the porous solid has it.
void fluid_choose_drag(Loader *loader, const Yaml *yaml, unsigned type) {
  const FluidSettings *settings = fluid_settings(loader->model);
  if (!settings->is_on || yaml_get(yaml, "drag")) return;
  Type *about = &loader->model->types.items[type];
  double radius = mean_radius(loader, about);
  if (!(radius > 0 && isfinite(radius))) radius = settings->spacing / 2;
  about->drag =
      (loader->dimensions == 3 ? 6 * radius : 4) * MATHS_PI * settings->viscosity * settings->density;
}

void fluid_add_fields(Loader *loader, Yaml *root) {
  static const FieldPlan plans[] = {{"blocks", VALUE_TRUTH, FIELD_READ_ONLY},
                                    {"held force", VALUE_VECTOR, FIELD_HIDDEN}};
  FluidSettings *settings = fluid_settings(loader->model);
  if (!settings->is_on) return;
  fields_check_prefix(loader, yaml_get(root, "fluid"), "the fluid");
  settings->blocks_field = fields_add_prefixed(loader, "fluid", plans, LENGTH(plans),
                                               model_all_types(loader->model), settings->origin);
  settings->force_field = settings->blocks_field + 1;
}

const Node *fluid_sample_node(Loader *loader, int sample, int part) {
  Value at = value_field(loader, FIELD_POSITION, NULL);
  Node shape = {.op = OP_SAMPLE,
                .index = sample,
                .type = &FLUID_SAMPLE,
                .reads = READS_SELF | READS_COSTLY,
                .argument = {at.at[0], at.at[1], at.at[2]}};
  return node_part(loader, graph_add(&loader->model->graph, shape), part);
}

const Node *fluid_node(Loader *loader, int part) {
  if (part == FLUID_PRESSURE) return fluid_sample_node(loader, SAMPLE_PRESSURE, 0);
  return fluid_sample_node(loader, SAMPLE_MOTION, part == FLUID_SHEAR_RATE ? 3 : part);
}

static const Node *own_blocks(Loader *loader) {
  return value_field(loader, fluid_settings(loader->model)->blocks_field, NULL).at[0];
}

// The force of the porous solid if the agent is part of that, and otherwise its drag times `slip`.
static Value force_with_slip(Loader *loader, const Node *drag, Value slip) {
  return value_select(loader, own_blocks(loader),
                      value_field(loader, fluid_settings(loader->model)->force_field, NULL),
                      value_combine(loader, OP_MULTIPLY, slip, value_number(drag)));
}

static Value sampled_velocity(Loader *loader, int sample) {
  const Node *parts[3];
  for (int axis = 0; axis < 3; axis++) parts[axis] = fluid_sample_node(loader, sample, axis);
  return value_vector(loader, parts[0], parts[1], parts[2]);
}

Value fluid_force(Loader *loader, TypeSet types) {
  const Node *drag = NULL;
  for (unsigned type = 0; type < loader->model->types.count; type++) {
    if (!types_hold(types, type)) continue;
    const Node *its = node_constant(loader, loader->model->types.items[type].drag);
    drag = drag ? node_select(loader, node_has_type(loader, NULL, UINT64_C(1) << type), its, drag) : its;
  }
  return force_with_slip(loader, drag,
                         value_combine(loader, OP_SUBTRACT, sampled_velocity(loader, SAMPLE_MOTION),
                                       value_field(loader, FIELD_VELOCITY, NULL)));
}

static Rule *add_rule_for_free(Loader *loader, unsigned type, const char *name, const Yaml *yaml) {
  Rule *rule = rules_add(loader, type, name, yaml);
  rule_add_conditions(rule, node_binary(loader, OP_LESS, node_constant(loader, 0),
                                        value_field(loader, FIELD_MASS, NULL).at[0]));
  rule->when = "mass > 0";
  return rule;
}

// The integrator adds the drag on the agent's own velocity.
static void add_drag(Loader *loader, unsigned type, const Yaml *yaml) {
  Value force = force_with_slip(
      loader, node_constant(loader, loader->model->types.items[type].drag),
      sampled_velocity(loader, loader->model->physics.inertial ? SAMPLE_MOTION : SAMPLE_DRIFT));
  Rule *rule = add_rule_for_free(loader, type, "fluid", yaml);
  LIST_PUSH(rule->actions, (Action){.kind = ACTION_PUSH,
                                    .origin = rule->origin,
                                    .search = NO_INDEX,
                                    .value = {force.at[0], force.at[1], force.at[2]}});
  rule->does = "carried by the fluid";
}

// The walls hold an agent a radius from an opening, as from any other face.
static void add_leaving(Loader *loader, unsigned type, const Yaml *yaml) {
  const Node *radius = value_field(loader, FIELD_RADIUS, NULL).at[0],
             *reach =
                 node_binary(loader, OP_ADD,
                             node_binary(loader, OP_MULTIPLY, radius, node_constant(loader, TOUCHING_MARGIN)),
                             node_constant(loader, 0.01 * fluid_settings(loader->model)->spacing));
  Rule *rule = add_rule_for_free(loader, type, "outflow", yaml);
  rule_add_conditions(rule,
                      node_binary(loader, OP_AT_MOST, fluid_sample_node(loader, SAMPLE_WAY_OUT, 0), reach));
  rule_add_conditions(rule, node_unary(loader, OP_NOT, own_blocks(loader)));
  LIST_PUSH(rule->actions, (Action){.kind = ACTION_REMOVE, .origin = rule->origin, .search = NO_INDEX});
  rule->when = "free, and touching an opening where the fluid leaves";
  rule->does = "remove()";
}

void fluid_add_rules(Loader *loader, Yaml *root) {
  const FluidSettings *settings = fluid_settings(loader->model);
  for (unsigned type = 0; settings->is_on && type < model_agent_type_count(loader->model); type++) {
    if (loader->model->types.items[type].drag > 0) add_drag(loader, type, yaml_get(root, "fluid"));
    if (settings->opening_count > 0) add_leaving(loader, type, yaml_get(root, "fluid"));
  }
}
