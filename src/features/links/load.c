// Kinds of link, with their state and their starting graphs.
#include "features/links/load.h"

#include "language/vocabulary.h"
#include "loader/load_tables.h"

#include <string.h>

enum { MAX_BUILT_DEGREE = 2000 };

static const char *const start_keys[] = {[LINKS_RANDOM] = "random",
                                         [LINKS_SMALL_WORLD] = "small_world",
                                         [LINKS_SCALE_FREE] = "scale_free",
                                         [LINKS_FILE] = "file"};

static bool reads_agents(const Model *model, const Node *value) {
  bool *needed = NEW(bool, model->graph.nodes.count), reads = false;
  needed[value->serial] = true;
  graph_mark_needed(&model->graph, needed);
  for (size_t serial = 0; serial <= value->serial; serial++) {
    Op op = model->graph.nodes.items[serial]->op;
    reads |= needed[serial] && (op == OP_LOAD || op == OP_OFFSET || op_is_neighbour_query(op));
  }
  free(needed);
  return reads;
}

const Node *links_read_default(Loader *loader, const LinkKind *kind, size_t variable, Scope scope) {
  return expression_read(loader, &kind->state->items[variable],
                         (Scope){.self = scope.self, .other = scope.other, .search = scope.search})
      .at[0];
}

static void read_variable(Loader *loader, LinkKind *kind, const Yaml *entry) {
  TypeSet all = model_all_types(loader->model);
  loader_check_name(loader, entry, "a link's variable");
  if (kind->variable_count == MAX_LINK_VARIABLES)
    loader_fail(loader, entry->key_origin, "a link can have at most %d variables", MAX_LINK_VARIABLES);
  for (const char *const *name = KEYS("source", "target", "from", "to"); *name; name++)
    if (strcmp(entry->key, *name) == 0)
      loader_fail(loader, entry->key_origin,
                  "in files, '%s' is an end of the link; give the variable another name", *name);
  Value value = expression_read(loader, entry, (Scope){.self = all, .other = all, .search = NO_INDEX});
  if (value.kind != VALUE_NUMBER && value.kind != VALUE_TRUTH && value.kind != VALUE_CATEGORY)
    loader_fail(loader, entry->origin,
                "'%s' would hold %s; a link's state is a number, true or false, or a label", entry->key,
                value_kind_name(value.kind));
  if (reads_agents(loader->model, value.at[0]))
    loader_fail(loader, entry->origin,
                "a link's starting value cannot read agents; set 'link.%s' in a rule, or give it in link()",
                entry->key);
  kind->defaults[kind->variable_count] = value.at[0];
  const Category *category = kind->categories[kind->variable_count] =
      value.kind == VALUE_CATEGORY ? value.category : NULL;
  kind->variables[kind->variable_count++] =
      (EdgeVariable){entry->key, value.kind == VALUE_TRUTH, category ? category->labels : NULL,
                     category ? category->count : 0};
}

static void read_generator(Loader *loader, const LinkKind *kind, LinkStart *start, const Yaml *yaml) {
  const char *what = arena_adopt(&loader->scratch, memory_printf("'%s'", yaml->key));
  bool rewires = start->kind == LINKS_SMALL_WORLD;
  loader_check_keys(loader, yaml, what, rewires ? KEYS("degree", "rewiring") : KEYS("degree"));
  const Yaml *degree = loader_require(loader, yaml, "degree", what);
  start->degree = start->kind == LINKS_RANDOM ? loader_number(loader, degree, NOT_NEGATIVE, 0)
                                              : loader_whole(loader, degree, 1, 0);
  if (start->kind != LINKS_RANDOM && start->degree > MAX_BUILT_DEGREE)
    loader_fail(loader, degree->origin, "'degree' is %g, and can be at most %d", start->degree,
                MAX_BUILT_DEGREE);
  if (start->kind != LINKS_RANDOM && !kind->is_directed && fmod(start->degree, 2) != 0)
    loader_fail(
        loader, degree->origin,
        "'degree' is %g; make it even, since each agent makes half as many links and a link has two ends",
        start->degree);
  if (rewires)
    start->rewiring = loader_number(loader, loader_require(loader, yaml, "rewiring", what), FRACTION, 0);
  start->purpose = draws_purpose(loader, draws_hash_name(draws_hash_name(0, kind->name), yaml->key));
}

static LinkStart read_start(Loader *loader, const LinkKind *kind, Yaml *entry) {
  const char *what = "a start of links";
  loader_check_keys(
      loader, entry, what,
      KEYS("random", "small_world", "scale_free", "file", "header", "decimal", "encoding", "among", "if"));
  LinkStart start = {.origin = entry->origin, .among = types_read(loader, yaml_get(entry, "among"))};
  int given = 0;
  for (size_t i = 0; i < LENGTH(start_keys); i++) {
    if (!yaml_get(entry, start_keys[i])) continue;
    start.kind = (LinkStartKind)i;
    given++;
  }
  if (given != 1)
    loader_fail(loader, entry->origin,
                "%s has one of 'random', 'small_world', 'scale_free' and 'file'; for several, write a list",
                what);
  if (start.kind == LINKS_FILE) {
    start.file = tables_read_start(loader, entry)->file;
    return start;
  }
  loader_check_keys(loader, entry, what, KEYS(start_keys[start.kind], "among", "if"));
  read_generator(loader, kind, &start, yaml_get(entry, start_keys[start.kind]));
  return start;
}

static void add_sides(Loader *loader, LinkKind *kind, Origin origin) {
  static const char *const fields[] = {"count", "out_count", "in_count"}, *const suffixes[] = {"", ".out",
                                                                                               ".in"};
  LinkSettings *settings = link_settings(loader->model);
  kind->first_side = (int)settings->side_count;
  for (int side = 0; side <= kind->is_directed; side++) {
    int form = kind->is_directed + side;
    FieldPlan plan = {fields[form], VALUE_NUMBER, FIELD_READ_ONLY};
    int field = fields_add_prefixed(loader, kind->name, &plan, 1, model_all_types(loader->model), origin);
    loader->model->fields.items[field].is_history = true;
    settings->sides[settings->side_count++] = (LinkSide){
        .kind = kind,
        .opposite = kind->first_side + (kind->is_directed && side == 0),
        .is_inward = side == 1,
        .count_field = field,
        .table_name = loader_keep(loader, memory_printf("links.%s%s", kind->name, suffixes[form])),
        .count_name = loader_keep(loader, memory_printf("links.%s%s.ends", kind->name, suffixes[form]))};
  }
}

static void read_kind(Loader *loader, Yaml *yaml, LinkKind *kind) {
  fields_check_prefix(loader, yaml, "a kind of link");
  loader_check_keys(loader, yaml, "a kind of link", KEYS("directed", "state", "start"));
  *kind = (LinkKind){.name = yaml->key,
                     .is_directed = loader_truth(loader, yaml_get(yaml, "directed"), false),
                     .state = yaml_get(yaml, "state")};
  add_sides(loader, kind, yaml->key_origin);
  loader_expect_map(loader, kind->state, "'state'");
  // Two kinds that draw alike are not to draw the same.
  loader->drawer = draws_purpose(loader, draws_hash_name(0, kind->name));
  for (size_t i = 0; kind->state && i < kind->state->count; i++)
    read_variable(loader, kind, &kind->state->items[i]);
  loader->drawer = 0;
  size_t count = 0;
  Yaml *entries = loader_items(yaml_get(yaml, "start"), &count);
  kind->starts = ARENA_NEW(&loader->model->arena, LinkStart, count);
  for (size_t i = 0; i < count; i++) {
    if (!loader_enabled(loader, &entries[i])) continue;
    kind->starts[kind->start_count] = read_start(loader, kind, &entries[i]);
    kind->types |= kind->starts[kind->start_count++].among;
  }
}

#define NO_LINKS_YET                                                                                         \
  "an agent has no links while it is being made; read them in a rule, or in an event with 'at: 1'"

static bool is_read_at_birth(const Parser *parser) {
  return parser->scope.at_birth && token_is(parser->next, ".");
}

void links_declare(Loader *loader, Yaml *root) {
  for (const char *const *key = KEYS("links", "bonds"); *key; key++) {
    const Yaml *kinds = yaml_get(root, *key);
    for (size_t i = 0; kinds && kinds->kind == YAML_MAP && i < kinds->count; i++)
      vocabulary_add(loader, (Word){WORD_NOT_A_VALUE, kinds->items[i].key, .text = NO_LINKS_YET,
                                    .applies = is_read_at_birth});
  }
}

static bool is_starting_degree(const LinkSettings *settings, const Node *node) {
  bool is = false;
  for (const LinkSide *side = settings->sides; side < settings->sides + settings->side_count; side++)
    is |= node->op == OP_LOAD && node->index == side->count_field && side->kind->start_count > 0;
  return is;
}

static void check_setting(Loader *loader, const Action *setting) {
  const Model *model = loader->model;
  bool *needed = NEW(bool, model->graph.nodes.count), reads = false;
  for (int part = 0; part < 3; part++)
    if (setting->value[part]) needed[setting->value[part]->serial] = true;
  graph_mark_needed(&model->graph, needed);
  for (size_t serial = 0; serial < model->graph.nodes.count; serial++)
    reads |= needed[serial] && is_starting_degree(link_settings(model), model->graph.nodes.items[serial]);
  free(needed);
  if (reads)
    loader_fail(loader, setting->origin, "'%s' cannot start from a number of links, since " NO_LINKS_YET,
                model->fields.items[setting->field].name);
}

void links_check_start(Loader *loader, Yaml *root) {
  (void)root;
  const Model *model = loader->model;
  for (size_t i = 0; link_settings(model)->kind_count > 0 && i < model->start.count; i++)
    for (size_t k = 0; k < model->start.items[i].settings.count; k++)
      check_setting(loader, &model->start.items[i].settings.items[k]);
}

void links_load(Loader *loader, Yaml *root) {
  Yaml *yaml = yaml_get(root, "links");
  LinkSettings *settings = link_settings(loader->model);
  loader_expect_map(loader, yaml, "'links'");
  for (size_t i = 0; yaml && i < yaml->count; i++) {
    if (i == MAX_LINK_KINDS)
      loader_fail(loader, yaml->items[i].key_origin, "more than %d kinds of link", MAX_LINK_KINDS);
    read_kind(loader, &yaml->items[i], &settings->kinds[settings->kind_count++]);
  }
}
