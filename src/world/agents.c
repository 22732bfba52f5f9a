// Declares the core's columns of agents, and reads and writes fields by number.
#include "world/agents.h"

#include <float.h>
#include <string.h>

static const Layout motion_layout[] = {
    LAYOUT("velocity", COLUMN_F32, Vec4f, at), LAYOUT("mass", COLUMN_F32, Vec4f, mass), {0}};
static unsigned ghosting(bool read_by_others, bool changes) {
  return !read_by_others ? 0 : changes ? COLUMN_FRESH : COLUMN_SHARED;
}

static void add_variable(Agents *agents, const Field *field, void **pointer) {
  ColumnType type = kind_is_byte(field->kind) ? COLUMN_U8 : COLUMN_F64;
  table_add_column(&agents->table, field->name, type, variable_size(field),
                   COLUMN_VARIABLE | ghosting(field->read_by_others, field->changes), (void *)pointer);
}

static void add_body_columns(Agents *agents) {
  Table *table = &agents->table;
  const Field *fields = agents->model->fields.items;
  const Physics *physics = &agents->model->physics;
  bool motion_is_read = physics->friction > 0 || physics->damping > 0 ||
                        fields[FIELD_VELOCITY].read_by_others || fields[FIELD_MASS].read_by_others;
  TABLE_ADD(table, "place", COLUMN_U32, COLUMN_FRESH, agents->position);
  table_lay_out(table, POSITION_LAYOUT);
  TABLE_ADD(table, "remainder", COLUMN_U32, ghosting(fields[FIELD_POSITION].read_by_others, true),
            agents->remainder);
  TABLE_ADD(table, "motion", COLUMN_F32, ghosting(motion_is_read, true), agents->motion);
  table_lay_out(table, motion_layout);
  if (physics->cohesive)
    TABLE_ADD(table, "cohesion", COLUMN_F32, ghosting(true, fields[FIELD_COHESION].changes),
              agents->cohesion);
}

void agents_init(Agents *agents, const Model *model, bool is_adaptive) {
  *agents = (Agents){.model = model, .box = &model->box, .is_adaptive = is_adaptive};
  Table *table = &agents->table;
  const Field *fields = model->fields.items;
  table_init(table, "agents");
  TABLE_ADD(table, "type", COLUMN_U8, COLUMN_SHARED, agents->type);
  if (model_has_space(model)) add_body_columns(agents);
  for (size_t field = FIRST_VARIABLE; field < model->fields.count; field++)
    add_variable(agents, &fields[field], &agents->variable[field]);
  if (model->action_kinds & 1U << ACTION_INVITE)
    TABLE_ADD(table, "reaction", COLUMN_U32, COLUMN_DERIVED | COLUMN_SHARED, agents->reaction);
  FOR_FEATURES (feature, FEATURES, columns_size)
    agents->columns[feature->slot] = memory_allocate(1, feature->columns_size);
  FOR_FEATURES (feature, model->features, add_columns) feature->add_columns(agents);
}

void agents_free(Agents *agents) {
  table_free(&agents->table);
  for (size_t slot = 0; slot < MAX_FEATURES; slot++) free(agents->columns[slot]);
}

void agents_add_parent(Agents *agents, unsigned flags) {
  if (!agents->parent) TABLE_ADD(&agents->table, "parent", COLUMN_U64, 0, agents->parent);
  table_add_flags(&agents->table, (void *)&agents->parent, flags);
}

void agents_add_sleep_columns(Agents *agents) {
  Table *table = &agents->table;
  TABLE_ADD(table, "body", COLUMN_U64, COLUMN_SHARED, agents->body);
  TABLE_ADD(table, "arm", COLUMN_F32, COLUMN_SHARED, agents->arm);
  TABLE_ADD(table, "held", COLUMN_U8, COLUMN_SHARED, agents->held);
  TABLE_ADD(table, "pending", COLUMN_U32, COLUMN_DERIVED, agents->pending);
  TABLE_ADD(table, "changed", COLUMN_U8, 0, agents->changed);
  TABLE_ADD(table, "engagement", COLUMN_U8, COLUMN_DERIVED, agents->engagement);
}

// Around a periodic axis, arms say nothing; but such a body does not turn, and its places keep their
// distances.
bool agents_touch(const Agents *agents, Row a, Row b) {
  if (agents->held && agents->held[a] == HELD_MOVING && agents_held_together(agents, a, b)) {
    float reach = agents->position[a].radius + agents->position[b].radius, squared = 0;
    for (int axis = 0; axis < 3; axis++) {
      float apart = agents->arm[a].at[axis] - agents->arm[b].at[axis];
      squared += apart * apart;
    }
    if (squared < 2 * reach * reach) return squared < reach * reach;
  }
  return box_touching(agents->box, agents->position[a], agents->position[b]);
}

float agents_largest_radius(const Agents *agents, Row first, Row end) {
  float largest = 0;
  for (Row row = first; row < end; row++)
    largest = agents->position[row].radius > largest ? agents->position[row].radius : largest;
  return largest;
}

Row agents_count_held(const Agents *agents, Row first, uint8_t how) {
  Row count = 0, owned = agents->table.owned;
  if (!agents->held) return 0;
  for (Row row = first; row < owned; row++) count += agents->held[row] >= how;
  return count;
}

#define LOAD_EACH(formula)                                                                                   \
  for (size_t i = 0; i < count; i++) {                                                                       \
    Row row = rows[i];                                                                                       \
    values[i] = (double)(formula);                                                                           \
  }                                                                                                          \
  return

// A rule that reads most of a stretch of a column will want the next stretch for its next block.
static void fetch_next_stretch(const double *column, const Row *rows, size_t count, size_t end) {
  if (count < 32 || rows[count - 1] - rows[0] > 4 * count) return;
  size_t last = rows[count - 1], beyond = 2 * last - rows[0] + 32;
  for (size_t row = last + 8; row < beyond && row < end; row += 8) __builtin_prefetch(column + row, 0, 2);
}

void agents_load(const Agents *agents, const Model *model, int field, int part, const Row *rows, size_t count,
                 double *restrict values) {

  switch (field) {
  case FIELD_ID: LOAD_EACH(agents->table.id[row]);
  case FIELD_TYPE: LOAD_EACH(agents->type[row]);
  case FIELD_POSITION:
    LOAD_EACH(box_coordinate(agents->box, part, agents->position[row].at[part],
                             remainder_on(agents->remainder[row], part)));
  case FIELD_VELOCITY: LOAD_EACH(agents->motion[row].at[part]);
  case FIELD_RADIUS: LOAD_EACH(agents->position[row].radius);
  case FIELD_MASS: LOAD_EACH(agents->motion[row].mass);
  case FIELD_COHESION: LOAD_EACH(agents->cohesion ? agents->cohesion[row] : 0);
  default: break;
  }
  const void *column = agents->variable[field];
  switch (model->fields.items[field].kind) {
  case VALUE_CATEGORY:
  case VALUE_TRUTH: LOAD_EACH(((const uint8_t *)column)[row]);
  case VALUE_VECTOR: LOAD_EACH(((const Vec *)column)[row].at[part]);
  default:
    fetch_next_stretch(column, rows, count, agents->table.count);
    LOAD_EACH(((const double *)column)[row]);
  }
}

Vec agents_get(const Agents *agents, const Model *model, int field, Row row) {
  Vec value = {0};
  int parts = model->fields.items[field].kind == VALUE_VECTOR ? 3 : 1;
  for (int part = 0; part < parts; part++) agents_load(agents, model, field, part, &row, 1, &value.at[part]);
  return value;
}

const char *agents_refusal(int field, Vec value) {
  if (isnan(value.x) || isnan(value.y) || isnan(value.z))
    return "is not a number (0/0, or the root or log of a negative)";
  if (field >= FIRST_VARIABLE) return NULL;
  if (fabs(value.x) + fabs(value.y) + fabs(value.z) > FLT_MAX) return "is infinite";
  return field >= FIELD_RADIUS && value.x < 0 ? "is negative" : NULL;
}

Vec agents_dither(const Agents *agents, int field, Vec value, double threshold) {
  const Box *box = agents->box;
  for (int axis = 0; axis < box->dimensions; axis++)
    if (field != FIELD_POSITION)
      value.at[axis] = dither_narrow(value.at[axis], threshold);
    else if (!box_is_round(box, axis, value.at[axis]))
      value.at[axis] += (threshold - 0.5) * box->quantum.at[axis] / REMAINDER_STEPS;
  return value;
}

static bool store(void *target, const void *value, size_t size) {
  bool changed = memcmp(target, value, size) != 0;
  memcpy(target, value, size);
  return changed;
}

static bool store_field(Agents *agents, const Model *model, int field, Row row, Vec value) {
  float narrow[3] = {(float)value.x, (float)value.y, (float)value.z};
  switch (field) {
  case FIELD_POSITION: {
    Remainder remainder;
    Position position = box_position_finely(agents->box, value, 0, &remainder);
    bool moved = store(agents->position[row].at, position.at, sizeof position.at);
    return store(&agents->remainder[row], &remainder, sizeof remainder) || moved;
  }
  case FIELD_VELOCITY: return store(agents->motion[row].at, narrow, sizeof narrow);
  case FIELD_RADIUS: return store(&agents->position[row].radius, narrow, sizeof(float));
  case FIELD_MASS: return store(&agents->motion[row].mass, narrow, sizeof(float));
  case FIELD_COHESION: return agents->cohesion && store(&agents->cohesion[row], narrow, sizeof(float));
  default: break;
  }
  void *column = agents->variable[field];
  switch (model->fields.items[field].kind) {
  case VALUE_CATEGORY: return store((uint8_t *)column + row, &(uint8_t){(uint8_t)value.x}, 1);
  case VALUE_TRUTH: return store((uint8_t *)column + row, &(uint8_t){value.x != 0}, 1);
  case VALUE_VECTOR: return store((Vec *)column + row, &value, sizeof value);
  default: return store((double *)column + row, &value.x, sizeof value.x);
  }
}

bool agents_set(Agents *agents, const Model *model, int field, Row row, Vec value) {
  bool changed = store_field(agents, model, field, row, value);
  if (!changed || !agents_attached(agents, row)) return changed;
  agents->pending[row] |= agents_triggers(agents, row)->by_field[field];
  agents->changed[row] |= model->fields.items[field].is_watched;
  return true;
}
