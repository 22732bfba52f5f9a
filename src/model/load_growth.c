// How cells grow, and the record of whom they came from.
#include "model/living.h"

void lineage_load(Loader *loader, const Yaml *lineage) {
  static const FieldPlan plans[] = {[LINEAGE_MOTHER] = {"mother", VALUE_NUMBER, FIELD_GIVEN},
                                    [LINEAGE_BORN] = {"born", VALUE_NUMBER, FIELD_GIVEN},
                                    [LINEAGE_GENERATION] = {"generation", VALUE_NUMBER, FIELD_GIVEN}};
  if (!loader_truth(loader, lineage, false)) return;
  fields_check_prefix(loader, lineage, "the record of descent");
  loader->model->matter.lineage_field = fields_add_group(loader, lineage->key, plans, LENGTH(plans),
                                                         model_all_types(loader->model), lineage->key_origin);
}

static void scale(Loader *loader, Action action, int field, const Node *exponent, ActionList *actions) {
  action.kind = ACTION_SCALE_UP;
  action.field = field;
  action.value[0] = node_unary(loader, OP_EXP, exponent);
  loader->model->fields.items[field].changes = true;
  LIST_PUSH(*actions, action);
}

void growth_read_grow(Parser *parser, Action action, ActionList *actions) {
  Loader *loader = parser->loader;
  const Node *rate = parser_expression_as(parser, VALUE_NUMBER, "the rate in grow()").at[0],
             *of_volume = node_binary(loader, OP_MULTIPLY, rate, node_constant(loader, loader->model->dt)),
             *dimensions = node_constant(loader, loader->model->box.dimensions);
  scale(loader, action, FIELD_RADIUS, node_binary(loader, OP_DIVIDE, of_volume, dimensions), actions);
  scale(loader, action, FIELD_MASS, of_volume, actions);
}
