#include "space/agents.h"

#include <float.h>
#include <string.h>

static const Layout motion_layout[] = {
    LAYOUT("velocity", COLUMN_F32, Motion, at), LAYOUT("mass", COLUMN_F32, Motion, mass), {0}};
static const Layout course_layout[] = {LAYOUT("course_goal", COLUMN_U32, Course, goal),
                                       LAYOUT("course_trip", COLUMN_U32, Course, trip),
                                       LAYOUT("course_target", COLUMN_U32, Course, target),
                                       LAYOUT("course_state", COLUMN_U32, Course, state),
                                       LAYOUT("course_waypoint", COLUMN_U32, Course, waypoint),
                                       LAYOUT("course_stalled", COLUMN_F32, Course, stalled),
                                       LAYOUT("course_aim", COLUMN_F64, Course, aim),
                                       LAYOUT("course_beyond", COLUMN_F64, Course, beyond),
                                       {0}};
static const Layout trip_layout[] = {
    LAYOUT("trip_offset", COLUMN_F64, Trip, offset),   LAYOUT("trip_travelled", COLUMN_F64, Trip, travelled),
    LAYOUT("trip_speed", COLUMN_F32, Trip, speed),     LAYOUT("trip_length", COLUMN_F32, Trip, length),
    LAYOUT("trip_gap", COLUMN_F32, Trip, gap),         LAYOUT("trip_stride", COLUMN_F32, Trip, stride),
    LAYOUT("trip_bearing", COLUMN_U32, Trip, bearing), LAYOUT("trip_trail", COLUMN_U32, Trip, trail),
    LAYOUT("trip_bend", COLUMN_U32, Trip, bend),       LAYOUT("trip_began", COLUMN_U32, Trip, began),
    LAYOUT("trip_asked", COLUMN_U32, Trip, asked),     LAYOUT("trip_stuck", COLUMN_U32, Trip, stuck),
    LAYOUT("trip_state", COLUMN_U8, Trip, state),      LAYOUT("trip_permit", COLUMN_U8, Trip, permit),
    LAYOUT("trip_signals", COLUMN_U8, Trip, signals),  {0}};

static unsigned ghosting(bool read_by_others, bool changes) {
  return !read_by_others ? 0 : changes ? COLUMN_FRESH : COLUMN_SHARED;
}

static void add_variable(Agents *agents, const Field *field, void **pointer) {
  ColumnType type = field->kind == VALUE_TRUTH ? COLUMN_U8 : COLUMN_F64;
  table_add_column(&agents->table, field->name, type, variable_size(field),
                   COLUMN_VARIABLE | ghosting(field->read_by_others, field->changes), (void *)pointer);
}

static void add_situation(Agents *agents, const Situation *situation) {
  Table *table = &agents->table;
  if (situation->messages.count > 0)
    table_add_column(table, "inbox", COLUMN_U64, situation->inbox * sizeof(Letter), 0,
                     (void *)&agents->inbox);
  if (!situation->walkers) return;
  TABLE_ADD(table, "wish", COLUMN_F32, COLUMN_FRESH, agents->wish);
  TABLE_ADD(table, "course", COLUMN_U32, 0, agents->course);
  table_lay_out(table, course_layout);
}

static void add_bonds(Agents *agents, const Matter *matter) {
  for (size_t i = 0; i < matter->bond_kind_count; i++) {
    const BondKind *kind = &matter->bond_kinds[i];
    table_add_column(&agents->table, kind->partners_name, COLUMN_U64, kind->most * sizeof(uint64_t), 0,
                     (void *)&agents->partners[i]);
    TABLE_ADD(&agents->table, kind->anchor_name, COLUMN_U32, 0, agents->anchor[i]);
  }
}

static void add_groups(Agents *agents, const SharingSettings *sharing) {
  TABLE_ADD(&agents->table, "role", COLUMN_U8, COLUMN_FRESH, agents->role);
  TABLE_ADD(&agents->table, "slot", COLUMN_U32, COLUMN_DERIVED, agents->slot);
  agents->carried_role = ROLE_FOLLOWS | sharing->walking_level;
}

static void add_bodies(Agents *agents) {
  Table *table = &agents->table;
  TABLE_ADD(table, "body", COLUMN_U64, COLUMN_SHARED, agents->body);
  TABLE_ADD(table, "arm", COLUMN_F32, COLUMN_SHARED, agents->arm);
  TABLE_ADD(table, "held", COLUMN_U8, COLUMN_SHARED, agents->held);
  TABLE_ADD(table, "pending", COLUMN_U32, COLUMN_DERIVED, agents->pending);
  TABLE_ADD(table, "changed", COLUMN_U8, 0, agents->changed);
  TABLE_ADD(table, "engagement", COLUMN_U8, COLUMN_DERIVED, agents->engagement);
  if (agents->is_adaptive) {
    TABLE_ADD(table, "earlier", COLUMN_U32, 0, agents->earlier);
    TABLE_ADD(table, "released_at", COLUMN_U32, COLUMN_SHARED, agents->released_at);
    TABLE_ADD(table, "rest_load", COLUMN_F32, 0, agents->rest_load);
    TABLE_ADD(table, "yield_state", COLUMN_U8, 0, agents->yield_state);
  } else {
    TABLE_ADD(table, "trial_ends", COLUMN_U32, 0, agents->trial_ends);
    TABLE_ADD(table, "failed", COLUMN_U8, 0, agents->failed);
  }
}

void agents_init(Agents *agents, const Model *model, bool is_adaptive) {
  *agents = (Agents){.model = model, .box = &model->box, .is_adaptive = is_adaptive};
  Table *table = &agents->table;
  const Field *fields = model->fields.items;
  const Physics *physics = &model->physics;
  bool motion_is_read = physics->friction > 0 || physics->damping > 0 ||
                        fields[FIELD_VELOCITY].read_by_others || fields[FIELD_MASS].read_by_others;
  table_init(table, "agents");
  TABLE_ADD(table, "type", COLUMN_U8, COLUMN_SHARED, agents->type);
  TABLE_ADD(table, "place", COLUMN_U32, COLUMN_FRESH, agents->place);
  table_lay_out(table, PLACE_LAYOUT);
  TABLE_ADD(table, "motion", COLUMN_F32, ghosting(motion_is_read, true), agents->motion);
  table_lay_out(table, motion_layout);
  if (physics->cohesive)
    TABLE_ADD(table, "cohesion", COLUMN_F32, ghosting(true, fields[FIELD_COHESION].changes),
              agents->cohesion);
  for (size_t field = FIRST_VARIABLE; field < model->fields.count; field++)
    add_variable(agents, &fields[field], &agents->variable[field]);
  add_situation(agents, &model->situation);
  add_bonds(agents, &model->matter);
  if (model_has_roads(model)) {
    TABLE_ADD(table, "trip", COLUMN_U32, COLUMN_FRESH, agents->trip);
    table_lay_out(table, trip_layout);
    TABLE_ADD(table, "spot", COLUMN_U32, COLUMN_DERIVED, agents->spot);
  }
  if (model_has_sites(model)) {
    TABLE_ADD(table, "site", COLUMN_U64, COLUMN_SHARED, agents->site);
    TABLE_ADD(table, "site_row", COLUMN_U32, COLUMN_DERIVED, agents->site_row);
  }
  if (model->action_kinds & 1U << ACTION_INVITE)
    TABLE_ADD(table, "reaction", COLUMN_U32, COLUMN_DERIVED | COLUMN_SHARED, agents->reaction);
  // No type joins both groups and bodies.
  if (model_abstracts(model))
    TABLE_ADD(table, "parent", COLUMN_U64, model->sharing.on ? COLUMN_FRESH : 0, agents->parent);
  if (model->sharing.on) add_groups(agents, &model->sharing);
  if (model->sharing.on) estimate_columns_add(&agents->estimates, table, model);
  if (model->adhesion.on) add_bodies(agents);
}

// Around a periodic axis, arms say nothing; but such a body does not turn, and its places keep their
// distances.
bool agents_touch(const Agents *agents, Row a, Row b) {
  if (agents->held && agents->held[a] == HELD_MOVING && agents_held_together(agents, a, b)) {
    float reach = agents->place[a].radius + agents->place[b].radius, squared = 0;
    for (int axis = 0; axis < 3; axis++) {
      float apart = agents->arm[a].at[axis] - agents->arm[b].at[axis];
      squared += apart * apart;
    }
    if (squared < 2 * reach * reach) return squared < reach * reach;
  }
  return box_touching(agents->box, agents->place[a], agents->place[b]);
}

float agents_largest_radius(const Agents *agents, Row first, Row end) {
  float largest = 0;
  for (Row row = first; row < end; row++)
    largest = agents->place[row].radius > largest ? agents->place[row].radius : largest;
  return largest;
}

Row agents_count_held(const Agents *agents, Row first, uint8_t how) {
  Row count = 0, owned = agents->table.owned;
  if (!agents->held) return 0;
  for (Row row = first; row < owned; row++) count += agents->held[row] >= how;
  return count;
}

void agents_release(Agents *agents, Row row) {
  if (!agents->body) return;
  agents->parent[row] = agents->body[row] = agents->pending[row] = 0;
  agents->arm[row] = (Arm){0};
  agents->held[row] = agents->changed[row] = agents->engagement[row] = 0;
  if (agents->is_adaptive)
    agents->yield_state[row] &= YIELD_TO_TEST;
  else
    agents->trial_ends[row] = agents->failed[row] = 0;
}

#define LOAD_EACH(formula)                                                                                   \
  for (size_t i = 0; i < count; i++) {                                                                       \
    Row row = rows[i];                                                                                       \
    values[i] = (double)(formula);                                                                           \
  }                                                                                                          \
  return

void agents_load(const Agents *agents, const Model *model, int field, int part, const Row *rows, size_t count,
                 double *restrict values) {
  double origin = agents->box->origin.at[part], quantum = agents->box->quantum.at[part];
  switch (field) {
  case FIELD_ID: LOAD_EACH(agents->table.id[row]);
  case FIELD_TYPE: LOAD_EACH(agents->type[row]);
  case FIELD_POSITION: LOAD_EACH(origin + agents->place[row].at[part] * quantum);
  case FIELD_VELOCITY: LOAD_EACH(agents->motion[row].at[part]);
  case FIELD_RADIUS: LOAD_EACH(agents->place[row].radius);
  case FIELD_MASS: LOAD_EACH(agents->motion[row].mass);
  case FIELD_COHESION: LOAD_EACH(agents->cohesion ? agents->cohesion[row] : 0);
  default: break;
  }
  const void *column = agents->variable[field];
  switch (model->fields.items[field].kind) {
  case VALUE_TRUTH: LOAD_EACH(((const uint8_t *)column)[row]);
  case VALUE_VECTOR: LOAD_EACH(((const Vec *)column)[row].at[part]);
  default: LOAD_EACH(((const double *)column)[row]);
  }
}

Vec agents_get(const Agents *agents, const Model *model, int field, Row row) {
  Vec value = {0};
  int parts = model->fields.items[field].kind == VALUE_VECTOR ? 3 : 1;
  for (int part = 0; part < parts; part++) agents_load(agents, model, field, part, &row, 1, &value.at[part]);
  return value;
}

const char *agents_objection(int field, Vec value) {
  if (isnan(value.x) || isnan(value.y) || isnan(value.z))
    return "is not a number (0/0, or the root or log of a negative)";
  if (field >= FIRST_VARIABLE) return NULL;
  if (fabs(value.x) + fabs(value.y) + fabs(value.z) > FLT_MAX) return "is infinite";
  return field >= FIELD_RADIUS && value.x < 0 ? "is negative" : NULL;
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
    Place place = box_place(agents->box, value, 0);
    return store(agents->place[row].at, place.at, sizeof place.at);
  }
  case FIELD_VELOCITY: return store(agents->motion[row].at, narrow, sizeof narrow);
  case FIELD_RADIUS: return store(&agents->place[row].radius, narrow, sizeof(float));
  case FIELD_MASS: return store(&agents->motion[row].mass, narrow, sizeof(float));
  case FIELD_COHESION: return agents->cohesion && store(&agents->cohesion[row], narrow, sizeof(float));
  default: break;
  }
  void *column = agents->variable[field];
  switch (model->fields.items[field].kind) {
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
