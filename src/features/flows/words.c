// The words by which rules and measures read the flow where an agent is, whatever gives that flow.
#include "features/flows/derivatives.h"
#include "features/flows/load.h"
#include "features/fluid/fluid.h"

#include <string.h>

// Twice the symmetric part of a velocity's gradient: xx, yy, zz, and then yz, zx, xy.
typedef struct {
  const Node *at[6];
} StrainRate;

// A flow's own expressions read only the flows that are not expressions, so that none depends on itself.
static bool is_read(const Loader *loader, const Flow *flow) {
  return flow->file != NO_INDEX || !flow_settings(loader->model)->is_reading_flow;
}

static void need_flow(Parser *parser, const char *name) {
  const Loader *loader = parser->loader;
  const FlowSettings *settings = flow_settings(loader->model);
  parser_need_agent(parser, name);
  bool has_one = fluid_is_computed(loader->model);
  if (has_one) fluid_need_solved(parser);
  for (size_t i = 0; i < settings->flows.count; i++) has_one |= is_read(loader, &settings->flows.items[i]);
  if (has_one) return;
  if (settings->is_reading_flow)
    parser_fail(parser, "a flow cannot depend on its own '%s'; write it in terms of 'position'", name);
  // Those that parameters switch off leave the fluid at rest.
  size_t written = 0;
  loader_items(yaml_get(loader->model->document, "flows"), &written);
  if (written == 0)
    parser_fail(parser, "'%s' is that of a flow, and there is none; add 'flows' or 'fluid'", name);
}

static Scope scope_in_flow(const Parser *parser, const Flow *flow) {
  Scope scope = parser->scope;
  return (Scope){.self = flow_types(parser->loader, flow),
                 .at_birth = scope.at_birth,
                 .unnumbered = scope.unnumbered,
                 .unset = scope.unset};
}

static const Node *applies(Loader *loader, const Flow *flow) {
  TypeSet patches = yaml_get(flow->entry, "for") ? 0 : loader->model->patches;
  const Node *is_meant = node_has_type(loader, NULL, flow_types(loader, flow) | patches);
  return node_binary(loader, OP_AND, node_binary(loader, OP_AND, flow_in_force(loader, flow), is_meant),
                     flow_reaches(loader, flow));
}

static const Node *added(Loader *loader, const Node *sum, const Flow *flow, const Node *term) {
  return node_binary(loader, OP_ADD, sum,
                     node_select(loader, applies(loader, flow), term, node_constant(loader, 0)));
}

static const Node *computed(Loader *loader, int part) {
  return fluid_is_computed(loader->model) ? fluid_node(loader, part) : node_constant(loader, 0);
}

static Value read_velocity(Parser *parser) {
  Loader *loader = parser->loader;
  const FlowSettings *settings = flow_settings(loader->model);
  need_flow(parser, "fluid.velocity");
  const Node *sum[3];
  for (int axis = 0; axis < 3; axis++) sum[axis] = computed(loader, FLUID_VELOCITY + axis);
  for (size_t i = 0; i < settings->flows.count; i++) {
    const Flow *flow = &settings->flows.items[i];
    if (!is_read(loader, flow)) continue;
    Value velocity = flow_velocity(loader, flow, scope_in_flow(parser, flow));
    for (int axis = 0; axis < 3; axis++) sum[axis] = added(loader, sum[axis], flow, velocity.at[axis]);
  }
  return value_vector(loader, sum[0], sum[1], sum[2]);
}

static bool may_have_pressure(const Loader *loader) {
  size_t count = 0;
  bool has_one = fluid_is_computed(loader->model);
  for (const Yaml *entry = loader_items(yaml_get(loader->model->document, "flows"), &count); count-- > 0;
       entry++)
    has_one |= yaml_get(entry, "pressure") != NULL;
  return has_one;
}

static Value read_pressure(Parser *parser) {
  Loader *loader = parser->loader;
  const FlowSettings *settings = flow_settings(loader->model);
  need_flow(parser, "fluid.pressure");
  if (!may_have_pressure(loader))
    parser_fail(parser, "a velocity alone gives no 'fluid.pressure'; give a flow a 'pressure', which is an "
                        "expression or an array in its file, or compute the flow with 'fluid'");
  const Node *sum = computed(loader, FLUID_PRESSURE);
  for (size_t i = 0; i < settings->flows.count; i++) {
    const Flow *flow = &settings->flows.items[i];
    if (is_read(loader, flow) && yaml_get(flow->entry, "pressure"))
      sum = added(loader, sum, flow, flow_pressure(loader, flow, scope_in_flow(parser, flow)));
  }
  return value_number(sum);
}

static StrainRate strain_rate_of(Parser *parser, const Flow *flow) {
  Loader *loader = parser->loader;
  StrainRate strain;
  if (flow->file != NO_INDEX) {
    for (int i = 0; i < 6; i++)
      strain.at[i] = node_part(
          loader, flow_sample(loader, i < 3 ? &FLOW_STRETCHING : &FLOW_SHEARING, flow->file), i % 3);
    return strain;
  }
  Value velocity = flow_velocity(loader, flow, scope_in_flow(parser, flow)), along[3];
  for (int axis = 0; axis < 3; axis++) along[axis] = derivative_along(loader, velocity, axis);
  for (int i = 0; i < 3; i++) {
    int j = (i + 1) % 3, k = (i + 2) % 3;
    strain.at[i] = node_binary(loader, OP_ADD, along[i].at[i], along[i].at[i]);
    strain.at[3 + i] = node_binary(loader, OP_ADD, along[j].at[k], along[k].at[j]);
  }
  return strain;
}

static bool is_rigid(StrainRate strain) {
  bool is_zero = true;
  for (int i = 0; i < 6; i++) is_zero &= node_is(strain.at[i], 0);
  return is_zero;
}

// sqrt(2 D:D)
static const Node *size_of(Loader *loader, StrainRate strain) {
  const Node *sum = node_constant(loader, 0);
  for (int i = 0; i < 6; i++) {
    const Node *square = node_binary(loader, OP_MULTIPLY, strain.at[i], strain.at[i]);
    sum = node_binary(loader, OP_ADD, sum,
                      node_binary(loader, OP_MULTIPLY, square, node_constant(loader, i < 3 ? 0.5 : 1)));
  }
  return node_unary(loader, OP_SQRT, sum);
}

static const Node *shear_rate_of_flows(Parser *parser) {
  Loader *loader = parser->loader;
  const FlowSettings *settings = flow_settings(loader->model);
  const Node *zero = node_constant(loader, 0);
  StrainRate sum = {{zero, zero, zero, zero, zero, zero}};
  const Flow *last = NULL;
  size_t sheared = 0;
  for (size_t i = 0; i < settings->flows.count; i++) {
    const Flow *flow = &settings->flows.items[i];
    if (!is_read(loader, flow)) continue;
    StrainRate strain = strain_rate_of(parser, flow);
    if (is_rigid(strain)) continue;
    for (int k = 0; k < 6; k++) sum.at[k] = added(loader, sum.at[k], flow, strain.at[k]);
    last = flow;
    sheared++;
  }
  if (sheared != 1 || last->file == NO_INDEX) return size_of(loader, sum);
  // A lone file gives its rate in one sample, which the drag shares.
  return added(loader, zero, last,
               node_part(loader, flow_sample(loader, &FLOW_SAMPLE, last->file), SHEAR_RATE_PART));
}

static Value shear_rate(Parser *parser, const char *name) {
  need_flow(parser, name);
  const Node *of_flows = shear_rate_of_flows(parser);
  return value_number(
      node_binary(parser->loader, OP_ADD, computed(parser->loader, FLUID_SHEAR_RATE), of_flows));
}

static Value read_shear_rate(Parser *parser, const Word *word) {
  return shear_rate(parser, word->name);
}

static bool names_field_of_agents(const Parser *parser) {
  Loader *loader = parser->loader;
  const Token *name = parser->next + 1;
  return name->kind == TOKEN_NAME &&
         fields_find(loader->model, arena_adopt(&loader->scratch, memory_printf("fluid.%s", name->text))) !=
             NO_INDEX;
}

static Value read_fluid(Parser *parser, const Word *word) {
  if (names_field_of_agents(parser)) return names_attribute(parser, NULL, word->name);
  parser_expect(parser, ".");
  const char *name = parser_name(parser);
  if (strcmp(name, "velocity") == 0) return read_velocity(parser);
  if (strcmp(name, "pressure") == 0) return read_pressure(parser);
  if (strcmp(name, "shear_rate") == 0) return shear_rate(parser, "fluid.shear_rate");
  Value value;
  if (fluid_read_value(parser, name, &value)) return value;
  Spelling spelling = {.word = name};
  for (const char *const *known = KEYS("velocity", "pressure", "shear_rate"); *known; known++)
    spelling_offer(&spelling, *known);
  parser_fail(parser, "the fluid has no '%s'%s", name, spelling_hint(&spelling));
}

// A model's own vector of that name keeps its parts.
static bool is_free(const Parser *parser) {
  return fields_find(parser->loader->model, "fluid") == NO_INDEX &&
         !definitions_find(parser->loader, "fluid", DEFINES_PARAMETER);
}

const Word FLOW_WORDS[] = {{WORD_NAME, "shear_rate", .read = read_shear_rate, .is_unlisted = true},
                           {WORD_THING, "fluid", .read = read_fluid, .applies = is_free},
                           {0}};
