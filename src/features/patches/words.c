// The rule language's words for patches: here, adjacent, within N patches, move_to() and jump().
#include "features/patches/load.h"
#include "features/patches/vacancies.h"

// No axis has more cells.
static const double widest_reach = 1e9;

static bool has_patches(const Parser *parser) {
  return parser->loader->model->patches != 0;
}

static bool lacks_patches(const Parser *parser) {
  return !has_patches(parser) && !model_is_discrete(parser->loader->model);
}

// The radius goes from a far corner of the asker's cell to one of the farthest cell.
static int add_search(Model *model, TypeSet types, int variant, double reach) {
  double size = patch_settings(model)->tiling.size, across = model->box.dimensions - 1;
  Shape shape = (Shape)(variant & SHAPE_BITS);
  reach = fmin(reach, widest_reach);
  double cells =
      sqrt((reach + 1) * (reach + 1) + across * (shape == SHAPE_SQUARE ? (reach + 1) * (reach + 1) : 1));
  return queries_search(model, (Search){.types = types,
                                        .radius = box_inclusive_reach(&model->box, cells * size),
                                        .type = &PATCH_SEARCH,
                                        .subject = (int)reach,
                                        .variant = variant});
}

static Value read_here(Parser *parser, const Word *word) {
  Loader *loader = parser->loader;
  Model *model = loader->model;
  parser_need_agent(parser, word->name);
  if (parser->scope.at_birth)
    parser_fail(parser, "an agent is on no patch while it is being made; read 'here' in a rule");
  patch_settings(model)->have_rows = true;
  parser->mentions.means_own = true;
  Node pick = {.op = OP_NEIGHBOUR_PICK,
               .index = add_search(model, model->patches, WITH_ASKER, 0),
               .reads = READS_SELF | READS_COSTLY,
               .argument = {node_constant(loader, 1), node_constant(loader, 0)}};
  return (Value){.kind = VALUE_AGENT, .at = {graph_add(&model->graph, pick)}, .types = model->patches};
}

// [in a square | in a diamond | in a cross]
static Shape read_shape(Parser *parser) {
  if (!token_is(parser->next, "in") || !token_is(parser->next + 1, "a")) return SHAPE_SQUARE;
  parser->next += 2;
  if (parser_accept(parser, "diamond")) return SHAPE_DIAMOND;
  if (parser_accept(parser, "cross")) return SHAPE_CROSS;
  if (!parser_accept(parser, "square")) parser_unexpected(parser, "'square', 'diamond' or 'cross'");
  return SHAPE_SQUARE;
}

// In count(here.grass > 0), the word begins a condition.
static bool names_own_cell(const Parser *parser) {
  return has_patches(parser) && !token_is(parser->next + 1, ".");
}

static void read_own_cell(Parser *parser, const Word *word, AgentSet *set) {
  (void)word;
  set->search = add_search(parser->loader->model, set->types, SHAPE_SQUARE, 0);
}

static void read_adjacent(Parser *parser, const Word *word, AgentSet *set) {
  (void)word;
  set->search = add_search(parser->loader->model, set->types, (int)read_shape(parser) | WITHOUT_OWN_CELL, 1);
}

// Whether the length that starts here is followed by its unit.
static bool is_in_patches(const Token *token) {
  for (int depth = 0; token->kind != TOKEN_END && depth >= 0; token++) {
    if (depth == 0 && (token_is(token, "patches") || token_is(token, "patch"))) return true;
    for (const char *const *end = KEYS("where", "do", "in", "for", ",", ";"); depth == 0 && *end; end++)
      if (token_is(token, *end)) return false;
    depth += token_is(token, "(") - token_is(token, ")");
  }
  return false;
}

static bool is_found_by_cell(const Parser *parser) {
  return has_patches(parser) && (is_in_patches(parser->next + 1) ||
                                 (token_is(parser->next - 1, "patch") && !token_is(parser->next - 2, "or")));
}

static void read_within(Parser *parser, const Word *word, AgentSet *set) {
  (void)word;
  Model *model = parser->loader->model;
  Value length = parser_need(parser, parser_sum(parser), VALUE_NUMBER, "what follows 'within'");
  if (!value_is_constant(length))
    parser_fail(parser, "the distance after 'within' must be fixed; give the largest there, and add 'where "
                        "other.distance <= ...'");
  double value = length.at[0]->value;
  if (parser_accept(parser, "patches") || parser_accept(parser, "patch")) {
    if (!(value >= 0 && value < 1e18) || value != floor(value))
      parser_fail(parser, "the number of patches after 'within' is %g; it must be whole, and 0 or more",
                  value);
    set->search = add_search(model, set->types, (int)read_shape(parser), value);
    return;
  }
  if (!(value > 0 && value < 1e18))
    parser_fail(parser, "the distance after 'within' is %g; it must be more than 0, and finite", value);
  double radius = box_inclusive_reach(&model->box, value),
         reach = fmin(floor(radius / patch_settings(model)->tiling.size + 0.501), widest_reach);
  set->search = queries_search(model, (Search){.types = set->types,
                                               .radius = radius,
                                               .type = &PATCH_SEARCH,
                                               .subject = (int)reach,
                                               .variant = SHAPE_DISC});
}

static void check_mover(Parser *parser, const Word *word) {
  if (parser->scope.self & parser->loader->model->patches)
    parser_fail(parser, "a patch cannot move; give %s() to a type of agent", word->name);
}

static bool is_in_box(const Parser *parser) {
  return !model_is_discrete(parser->loader->model);
}

static void read_move_to(Parser *parser, const Word *word, Action action, ActionList *actions) {
  Loader *loader = parser->loader;
  check_mover(parser, word);
  Value goal = parser_expression(parser);
  if (goal.kind == VALUE_VECTOR)
    parser_fail(parser, "move_to() takes an agent or a patch; for a point, write 'position = ...'");
  const Node *agent = parser_need(parser, goal, VALUE_AGENT, "what is in move_to()").at[0];
  Value position = value_field(loader, FIELD_POSITION, agent);
  action.field = actions_settable_field(parser, "position", parser->scope.self);
  loader->model->fields.items[action.field].changes = action.may_be_void = true;
  for (int axis = 0; axis < 3; axis++) action.value[axis] = position.at[axis];
  const Node *is_missing = node_binary(loader, OP_LESS, agent, node_constant(loader, 0));
  action.value[0] = node_select(loader, is_missing, node_constant(loader, NAN), position.at[0]);
  LIST_PUSH(*actions, action);
}

static void read_jump(Parser *parser, const Word *word, Action action, ActionList *actions) {
  Model *model = parser->loader->model;
  if (!model->patches) parser_fail(parser, "jump() goes to a vacant patch; give the model 'patches'");
  check_mover(parser, word);
  patch_settings(model)->jumps = model->fields.items[FIELD_POSITION].changes = true;
  action.kind = ACTION_FEATURE;
  action.type = &JUMP_ACTION;
  action.purpose = parser_purpose(parser);
  LIST_PUSH(*actions, action);
}

const Word PATCH_WORDS[] = {
    {WORD_NAME, "here", .read = read_here, .applies = has_patches, .is_unlisted = true},
    {WORD_SET, "here", .read_set = read_own_cell, .applies = names_own_cell},
    {WORD_SET, "adjacent", .read_set = read_adjacent, .applies = has_patches},
    {WORD_SET, "within", .read_set = read_within, .applies = is_found_by_cell},
    {WORD_ACTION, "move_to", .act = read_move_to, .applies = is_in_box, .yields = true},
    {WORD_ACTION, "jump", .act = read_jump, .draws = true, .yields = true},
    {WORD_NOT_A_VALUE, "here", .applies = lacks_patches,
     .text = "'here' is the patch or the site under an agent; give the model 'patches' or 'sites'"},
    {0},
};
