// Builds the expressions for what an agent sees: sees(), and `in sight`.
#include "features/senses/load.h"
#include "features/senses/sight.h"
#include "language/facts.h"

void vision_list_edges(Model *model) {
  const Building *building = &model->building;
  for (size_t type = 0; model_has_floors(model) && type < model->types.count; type++) {
    Senses *senses = &sense_settings(model)->senses[type];
    if (!senses->has[SENSE_VISION]) continue;
    senses->edges_in_range = NEW(Outline, building->floors.count);
    for (size_t floor = 0; floor < building->floors.count; floor++) {
      const Edges2 *edges = &building->floors.items[floor].outline.edges;
      Edges2 copy = {0};
      LIST_RESIZE(copy, edges->count);
      memcpy(copy.items, edges->items, edges->count * sizeof(Edge2));
      senses->edges_in_range[floor] = outline_create(copy, fmin(senses->range, vec_length(model->box.size)));
    }
  }
}

void vision_free(Model *model) {
  for (Senses *senses = sense_settings(model)->senses; senses < sense_settings(model)->senses + MAX_TYPES;
       senses++) {
    for (size_t floor = 0; senses->edges_in_range && floor < model->building.floors.count; floor++)
      outline_free(&senses->edges_in_range[floor]);
    free(senses->edges_in_range);
  }
}

double senses_range(Parser *parser) {
  const Model *model = parser->loader->model;
  double range = 0;
  parser_need_agent(parser, "sight");
  for (unsigned type = 0; type < model->types.count; type++)
    if (types_hold(parser->scope.self, type)) range = fmax(range, sense_settings(model)->senses[type].range);
  if (range == 0)
    parser_fail(parser, "type '%s' cannot see; give it 'senses: {vision: {}}'",
                model->types.items[__builtin_ctzll(parser->scope.self)].name);
  return range;
}

// The agent's own range, or else its cosine.
static const Node *own_vision(Parser *parser, bool range) {
  Loader *loader = parser->loader;
  const Node *value = NULL;
  for (unsigned type = 0; type < loader->model->types.count; type++) {
    const Senses *senses = &sense_settings(loader->model)->senses[type];
    const Node *its = node_constant(loader, range ? senses->range : senses->cosine);
    if (types_hold(parser->scope.self, type))
      value = value ? node_select(loader, node_has_type(loader, NULL, UINT64_C(1) << type), its, value) : its;
  }
  return value;
}

// Of a region, the point of its surface that is nearest.
static Value point_seen(Parser *parser, Value seen, Value own) {
  Loader *loader = parser->loader;
  if (seen.kind == VALUE_AGENT) return value_field(loader, FIELD_POSITION, seen.at[0]);
  if (seen.kind != VALUE_REGION)
    return parser_need(parser, seen, VALUE_VECTOR, "what is seen, unless it is an agent or an object,");
  const Node *distance =
      graph_add(&loader->model->graph,
                (Node){.op = OP_DISTANCE,
                       .index = seen.region,
                       .reads = READS_SELF | READS_COSTLY,
                       .argument = {own.at[0], own.at[1], own.at[2], node_constant(loader, INFINITY)}});
  const Node *outside = node_binary(loader, OP_MAX, node_part(loader, distance, 0), node_constant(loader, 0));
  return value_combine(
      loader, OP_SUBTRACT, own,
      value_combine(loader, OP_MULTIPLY, value_results(loader, distance, 1), value_number(outside)));
}

static Value way_to(Loader *loader, Value own, Value point) {
  const Box *box = &loader->model->box;
  Value way = value_combine(loader, OP_SUBTRACT, point, own);
  for (int axis = 0; axis < box->dimensions; axis++) {
    if (!box->periodic[axis]) continue;
    const Node *half = node_constant(loader, box->size.at[axis] / 2),
               *wrapped = node_binary(loader, OP_MODULO, node_binary(loader, OP_ADD, way.at[axis], half),
                                      node_constant(loader, box->size.at[axis]));
    way.at[axis] = node_binary(loader, OP_SUBTRACT, wrapped, half);
  }
  return way;
}

static void test_pairs(const World *world, const Node *node, const Frame *frame, double *values) {
  (void)node;
  KERNEL_CALL(sight_test_pairs, world, frame, values);
}

// The kernel reads the heading from its column. It is an argument for the sake of those who ask what a rule
// depends on.
static const Node *sees_neighbour_on_floors(Loader *loader) {
  static const NodeType type = {.compute = test_pairs, .is_smooth = true};
  Value heading = value_field(loader, loader->model->heading, NULL);
  return graph_add(&loader->model->graph,
                   (Node){.op = OP_FEATURE,
                          .type = &type,
                          .reads = READS_SELF | READS_COSTLY,
                          .argument = {node_other(loader), heading.at[0], heading.at[1], heading.at[2]}});
}

static const Node *senses_sees(Parser *parser, Value seen, const Node *condition) {
  Loader *loader = parser->loader;
  senses_range(parser);
  if (seen.kind == VALUE_AGENT && seen.at[0]->op == OP_OTHER && model_has_floors(loader->model))
    return node_binary(loader, OP_AND, condition, sees_neighbour_on_floors(loader));
  Value own = value_field(loader, FIELD_POSITION, NULL), point = point_seen(parser, seen, own);
  Value way = seen.kind == VALUE_AGENT ? value_offset(loader, seen.at[0]) : way_to(loader, own, point);
  const Node *distance = node_length(loader, way),
             *ahead =
                 node_dot(loader, value_unit(loader, value_field(loader, loader->model->heading, NULL)), way);
  const Node *in_view =
      node_binary(loader, OP_AND, node_binary(loader, OP_LESS, distance, own_vision(parser, true)),
                  node_binary(loader, OP_AT_MOST,
                              node_binary(loader, OP_MULTIPLY, own_vision(parser, false), distance), ahead));
  int object = seen.kind == VALUE_REGION ? objects_find(loader->model, seen.region) : NO_INDEX;
  if (seen.kind == VALUE_AGENT && seen.at[0]->op != OP_OTHER)
    in_view = node_binary(loader, OP_AND, in_view,
                          node_binary(loader, OP_AT_MOST, node_constant(loader, 0), seen.at[0]));
  if (object != NO_INDEX)
    in_view =
        node_binary(loader, OP_AND, in_view, node_fact(loader, loader->model->objects.items[object].present));
  Node clear = {.op = OP_CLEAR,
                .index = object,
                .reads = READS_SELF | READS_COSTLY,
                .argument = {point.at[0], point.at[1], point.at[2]}};
  return node_binary(loader, OP_AND, node_binary(loader, OP_AND, condition, in_view),
                     graph_add(&loader->model->graph, clear));
}

Value senses_build_sees(const Call *call) {
  return value_truth(senses_sees(call->parser, call->in[0], node_constant(call->loader, 1)));
}

const Node *senses_keep_in_sight(Parser *parser, const Node *condition) {
  return senses_sees(parser, (Value){.kind = VALUE_AGENT, .at = {node_other(parser->loader)}}, condition);
}
