// Binds the columns of a table of agents to a model's fields, and reads its rows.
#include "population/agent_table.h"

#include "base/spelling.h"
#include "formats/graph_files.h"
#include "model/start_table.h"
#include "partition/ids.h"
#include "world/agents.h"
#include "world/walls.h"

#include <string.h>
#include <strings.h>

static const char *const axis_names[] = {"x", "y", "z"};

// Where there are no coordinates to know the header by, any column that the model can use will do.
static Csv *open_without_places(const Model *model, const CsvFile *file, Error *error) {
  Arena arena = {0};
  StringList names = {0};
  for (const Field *field = model->fields.items; field < model->fields.items + model->fields.count; field++)
    if (field->access != FIELD_HIDDEN)
      LIST_PUSH(names, field->kind == VALUE_VECTOR ? arena_adopt(&arena, memory_printf("%s_x", field->name))
                                                   : field->name);
  Csv *csv = csv_open(file, (CsvNames){CSV_ANY_OF, names.items, names.count}, error);
  free((void *)names.items);
  arena_free(&arena);
  return csv;
}

// On a lattice, coordinates may stand in for a site.
static Csv *open_csv(const Model *model, const CsvFile *file, Error *error) {
  if (!model_has_space(model)) return open_without_places(model, file, error);
  const SiteOps *sites = model->space->sites;
  Error unheard = {0};
  bool needs_site = sites && !sites->are_located(model);
  Csv *csv =
      sites ? csv_open(file, (CsvNames){CSV_ALL_OF, &sites->column, 1}, needs_site ? error : &unheard) : NULL;
  if (csv || needs_site) return csv;
  return csv_open(file, (CsvNames){CSV_COORDINATES, axis_names, (size_t)model->box.dimensions}, error);
}

// Other columns are skipped, so a misspelt one would leave its values out without a word.
static bool check_spelling(const Csv *csv, const Model *model, Error *error) {
  for (size_t column = 0; column < csv_column_count(csv); column++) {
    const char *name = csv_column_name(csv, column), *meant = NULL;
    bool known = false;
    for (const Field *field = model->fields.items; field < model->fields.items + model->fields.count;
         field++) {
      known |= spelling_stands_for(name, field->name);
      if (field->kind != VALUE_VECTOR && spelling_resembles(name, field->name) &&
          csv_find_column(csv, field->name) < 0)
        meant = field->name;
    }
    if (meant && !known)
      return error_at(error, csv_origin(csv),
                      "unknown column '%.80s'; name it '%s', or something unlike that to have it skipped",
                      name, meant);
  }
  return true;
}

// Vectors are NAME_x, NAME_y and NAME_z; a velocity may also be vx, vy and vz.
static void bind_field(AgentTable *table, int field, int part) {
  const Field *about = &table->model->fields.items[field];
  char *name = about->kind == VALUE_VECTOR ? memory_printf("%s_%s", about->name, axis_names[part]) : NULL;
  int column = csv_use_column(table->csv, name ? name : about->name);
  free(name);
  if (column < 0 && field == FIELD_VELOCITY)
    column = csv_use_column(table->csv, (const char[]){'v', axis_names[part][0], 0});
  bool is_diameter = column < 0 && field == FIELD_RADIUS && csv_frame(table->csv);
  if (is_diameter) column = csv_use_column(table->csv, "diameter");
  if (column >= 0)
    LIST_PUSH(table->bindings, (ColumnBinding){(size_t)column, field, part, is_diameter ? 0.5 : 1});
}

// Whether there is a column for each axis, with this ending.
static bool bind_axes(AgentTable *table, const char *ending) {
  char names[3][4];
  for (int axis = 0; axis < table->model->box.dimensions; axis++) {
    snprintf(names[axis], sizeof names[axis], "%c%s", 'x' + axis, ending);
    if (csv_find_column(table->csv, names[axis]) < 0) return false;
  }
  for (int axis = 0; axis < table->model->box.dimensions; axis++)
    table->position[axis] = csv_use_column(table->csv, names[axis]);
  return true;
}

// With another period, atoms that were apart would be wrapped onto one another.
static bool check_periods(const AgentTable *table, bool is_unwrapped, Error *error) {
  const Box *box = &table->model->box;
  for (int axis = 0; axis < box->dimensions; axis++) {
    double length = csv_frame(table->csv)->edges[axis].at[axis], excess = length / box->size.at[axis] - 1;
    if (box->periodic[axis] && (is_unwrapped ? fabs(excess) : excess) > 1e-5)
      return error_at(error, csv_origin(table->csv),
                      "the dump's box is %.9g long along %c, and the periodic space %.9g; make them alike",
                      length, 'x' + axis, box->size.at[axis]);
  }
  return true;
}

// In LAMMPS, s stands for scaled and u for unwrapped.
static bool bind_position(AgentTable *table, Error *error) {
  static const char *const endings[] = {"", "s", "u", "su"};
  if (!csv_frame(table->csv)) return bind_axes(table, "");
  for (size_t i = 0; i < LENGTH(endings); i++) {
    table->is_scaled = strchr(endings[i], 's');
    if (bind_axes(table, endings[i])) return check_periods(table, strchr(endings[i], 'u'), error);
  }
  return error_at(error, csv_origin(table->csv),
                  "the dump lacks a coordinate; write each axis of the space, as x, xs, xu or xsu");
}

static bool bind_type(AgentTable *table, Error *error) {
  Csv *csv = table->csv;
  bool has_labels = table->source->table->label_count > 0;
  table->type = csv_use_column(csv, "type");
  if (csv_frame(csv) && (table->type < 0 || !has_labels)) {
    table->element = csv_use_column(csv, csv_find_column(csv, "typelabel") >= 0 ? "typelabel" : "element");
    if (table->type < 0) table->type = table->element;
  }
  if (table->type < 0 && has_labels)
    return error_at(error, csv_origin(csv), "there is no column 'type' for 'types' to apply to; name it so");
  return table->type >= 0 || table->source->type != NO_INDEX ||
         error_at(error, csv_origin(csv),
                  "the model has several types; add a column 'type', or 'type' beside 'file' in the model");
}

bool agent_table_open(AgentTable *table, const Model *model, const Source *source, Error *error) {
  Csv *csv = open_csv(model, &source->table->file, error);
  *table = (AgentTable){.model = model, .source = source, .csv = csv, .element = -1, .only_number = NAN};
  if (!csv || !check_spelling(csv, model, error)) return false;
  table->id = csv_use_column(csv, "id");
  table->site = model->space->sites ? csv_use_column(csv, model->space->sites->column) : -1;
  bool is_placed = model_has_space(model);
  for (int field = is_placed ? FIELD_VELOCITY : FIRST_VARIABLE; field < (int)model->fields.count; field++)
    for (int part = 0; part < (model->fields.items[field].kind == VALUE_VECTOR ? model->box.dimensions : 1);
         part++)
      bind_field(table, field, part);
  if (!is_placed) return bind_type(table, error);
  if (csv_find_column(csv, "cohesion") >= 0 && !model->physics.cohesive)
    return error_at(error, csv_origin(csv),
                    "the file gives 'cohesion', but no type has any; add 'cohesion: 0' to one");
  return (table->site >= 0 || bind_position(table, error)) && bind_type(table, error);
}

void agent_table_close(AgentTable *table) {
  csv_close(table->csv);
  free(table->bindings.items);
}

static int type_called(const AgentTable *table, int column) {
  const char *text = csv_text(table->csv, (size_t)column);
  const StartTable *start = table->source->table;
  for (size_t i = 0; i < start->label_count; i++)
    if (strcmp(text, start->labels[i].text) == 0) return start->labels[i].type;
  int found = types_find(table->model, text);
  for (size_t type = 0; found == NO_INDEX && type < table->model->types.count; type++)
    if (spelling_stands_for(text, table->model->types.items[type].name)) found = (int)type;
  return (size_t)found < model_agent_type_count(table->model) ? found : NO_INDEX;
}

// A file that has just one number needs no map, if the entry has a type.
static int type_numbered(AgentTable *table, Error *error) {
  const StartTable *start = table->source->table;
  double number = NAN;
  if (!csv_number(table->csv, (size_t)table->type, &number, error)) return NO_INDEX;
  for (size_t i = 0; i < start->label_count; i++)
    if (start->labels[i].number == number) return start->labels[i].type;
  if (isnan(table->only_number)) table->only_number = number;
  if (start->label_count == 0 && table->source->type != NO_INDEX && number == table->only_number)
    return table->source->type;
  error_at(error, csv_origin(table->csv),
           "the type is the number %g; say which type each number is, as in {file: ..., types: {%g: %s}}",
           number, number, table->model->types.items[0].name);
  return NO_INDEX;
}

static bool refuse_type(const AgentTable *table, Error *error) {
  const char *name = csv_text(table->csv, (size_t)table->type);
  if (!*name || *name == '#') return csv_reject(table->csv, (size_t)table->type, error, "which is no type");
  int first_line = (int)strcspn(name, "\r\n");
  Spelling spelling = {.word = name};
  for (size_t i = 0; i < model_agent_type_count(table->model); i++)
    spelling_offer(&spelling, table->model->types.items[i].name);
  return error_at(error, csv_origin(table->csv),
                  "unknown type '%.*s', which 'types' beside 'file' could map%s",
                  first_line < 80 ? first_line : 80, name, spelling_hint(&spelling));
}

static bool read_type(AgentTable *table, uint8_t *type, Error *error) {
  int found = table->type < 0 ? table->source->type : NO_INDEX;
  if (table->element >= 0) found = type_called(table, table->element);
  if (found == NO_INDEX) found = type_called(table, table->type);
  if (found == NO_INDEX && csv_is_numeral(table->csv, (size_t)table->type))
    found = type_numbered(table, error);
  *type = (uint8_t)found;
  return found != NO_INDEX || refuse_type(table, error);
}

// What holon exports has the larger ids of agents that were born in a run.
static bool read_id(const AgentTable *table, uint64_t *id, Error *error) {
  double value = 0;
  if (table->id >= 0 && !csv_number(table->csv, (size_t)table->id, &value, error)) return false;
  if (value < 0 || value >= 0x1p53 || value != floor(value) ||
      (value > 0 && !id_is_of_agent((uint64_t)value)))
    return error_at(error, csv_origin(table->csv), "the id is %.17g; make it a whole number from 0 to 2^50",
                    value);
  *id = (uint64_t)value;
  return true;
}

static bool read_position(const AgentTable *table, Position *position, Error *error) {
  const Box *box = &table->model->box;
  Vec point = {0};
  if (!model_has_space(table->model)) return true;
  for (int axis = 0; axis < box->dimensions; axis++)
    if (!csv_number(table->csv, (size_t)table->position[axis], &point.at[axis], error)) return false;
  if (table->is_scaled) {
    const LammpsFrame *frame = csv_frame(table->csv);
    Vec shares = point;
    for (int axis = 0; axis < box->dimensions; axis++) {
      point.at[axis] = frame->origin.at[axis];
      for (int edge = 0; edge < 3; edge++) point.at[axis] += shares.at[edge] * frame->edges[edge].at[axis];
    }
  }
  if (!isfinite(point.x) || !isfinite(point.y) || !isfinite(point.z) || !box_contains(box, point))
    return error_at(error, csv_origin(table->csv),
                    "the agent lies outside the space; check the units, or the space's 'size' and 'origin'");
  *position = box_position(box, point, 0);
  return table->model->space->sites || walls_allow(table->model, box_point(box, *position)) ||
         error_at(error, csv_origin(table->csv),
                  "the agent lies on the wrong side of a wall; move it, or check the units");
}

static bool read_label(const Csv *csv, size_t column, const Category *category, double *value, Error *error) {
  *value = category_find(category, csv_text(csv, column));
  if (*value != NO_LABEL) return true;
  char *objection = category_objection(category, csv_text(csv, column));
  csv_reject(csv, column, error, "%s", objection);
  free(objection);
  return false;
}

// PhysiCell's tables say "skip" where a cell keeps its type's value.
static bool read_value(const AgentTable *table, ColumnBinding binding, uint8_t type, double *value,
                       Error *error) {
  const Field *field = &table->model->fields.items[binding.field];
  *value = NAN;
  if (!types_hold(field->holders, type) || strcasecmp(csv_text(table->csv, binding.column), "skip") == 0)
    return true;
  if (field->kind == VALUE_CATEGORY)
    return read_label(table->csv, binding.column, field->category, value, error);
  bool truth = false;
  if (field->kind == VALUE_TRUTH ? !csv_truth(table->csv, binding.column, &truth, error)
                                 : !csv_number(table->csv, binding.column, value, error))
    return false;
  *value = field->kind == VALUE_TRUTH ? truth : *value * binding.scale;
  const char *objection = agents_refusal(binding.field, vec(*value, 0, 0));
  return !objection || error_at(error, csv_origin(table->csv), "'%s' %s; correct it", field->name, objection);
}

// `holon export --pad` fills a dump's frames with agents that are nowhere.
static bool is_padding(const AgentTable *table) {
  if (!csv_frame(table->csv)) return false;
  int column = csv_find_column(table->csv, "element") < 0 ? -1 : csv_find_column(table->csv, "x");
  return column >= 0 && strcmp(csv_text(table->csv, (size_t)column), "nan") == 0;
}

bool agent_table_next(AgentTable *table, AgentRow *row, double *values, Error *error) {
  *row = (AgentRow){0};
  do {
    if (!csv_next(table->csv, error)) return false;
  } while (is_padding(table));
  bool good = read_id(table, &row->id, error) && read_type(table, &row->type, error) &&
              (table->site < 0 ? read_position(table, &row->position, error)
                               : csv_site_id(table->csv, table->site, &row->site, error));
  for (size_t i = 0; good && i < table->bindings.count; i++)
    good = read_value(table, table->bindings.items[i], row->type, &values[i], error);
  return good;
}

double agent_table_count(const Model *model, const Source *source, Error *error) {
  AgentTable table;
  double rows = 0;
  for (bool good = agent_table_open(&table, model, source, error); good && csv_next(table.csv, error);)
    rows++;
  agent_table_close(&table);
  return rows;
}

TableIds agent_tables_survey_ids(const Model *model) {
  TableIds ids = {0};
  for (const Source *source = model->start.items; source < model->start.items + model->start.count;
       source++) {
    if (source->kind != SOURCE_FILE) continue;
    AgentTable table;
    Error unheard = {0};
    bool has_ids = agent_table_open(&table, model, source, &unheard) && table.id >= 0;
    for (uint64_t id = 0; has_ids && csv_next(table.csv, &unheard) && read_id(&table, &id, &unheard);) {
      ids.has_zero |= id == 0;
      if (id > ids.highest && id <= LAST_STARTING_ID) ids.highest = id;
    }
    agent_table_close(&table);
  }
  return ids;
}
