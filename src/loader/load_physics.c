// Contacts, and the checks that a model's scales suit its time step and its box.
#include "loader/sections.h"
#include <strings.h>

// A radius must span this many steps of the position grid.
static const double least_radius_in_quanta = 256;

// The least inertia among the types that can be hit and moved: mass, or drag where that is what resists.
// Infinite if there are none, and NaN if a mass varies.
static double least_inertia(const Model *model) {
  double least = INFINITY;
  for (size_t i = 0; i < model->types.count; i++) {
    const Type *type = &model->types.items[i];
    double mass = types_constant(type, FIELD_MASS), inertia = model->physics.inertial ? mass : type->drag;
    if (isnan(inertia)) return NAN;
    if (mass != 0) least = fmin(least, inertia);
  }
  return least;
}

static bool sets_field(const ActionList *actions, int field) {
  for (size_t i = 0; i < actions->count; i++)
    if (actions->items[i].field == field && !node_is(actions->items[i].value[0], 0)) return true;
  return false;
}

static bool has_solid_agents(const Model *model) {
  bool solid = model->fields.items[FIELD_RADIUS].changes;
  for (size_t i = 0; i < model->types.count; i++) {
    const Type *type = &model->types.items[i];
    solid |= sets_field(&type->defaults, FIELD_RADIUS);
    for (size_t k = 0; k < type->rules.count; k++)
      solid |= sets_field(&type->rules.items[k].actions, FIELD_RADIUS);
  }
  for (size_t i = 0; i < model->start.count; i++)
    solid |= model->start.items[i].path != NULL || sets_field(&model->start.items[i].settings, FIELD_RADIUS);
  for (size_t i = 0; i < model->sources.count; i++)
    solid |= sets_field(&model->sources.items[i].settings, FIELD_RADIUS);
  return solid;
}

static void check_resolution(Loader *loader, const Yaml *types) {
  const Model *model = loader->model;
  double quantum = fmax(model->box.quantum.x, fmax(model->box.quantum.y, model->box.quantum.z));
  for (size_t i = 0; i < model->types.count; i++) {
    double radius = types_constant(&model->types.items[i], FIELD_RADIUS);
    const Yaml *written = yaml_get(&types->items[i], "radius");
    if (radius > 0 && radius < least_radius_in_quanta * quantum)
      loader_fail(loader, written ? written->origin : types->items[i].key_origin,
                  "a radius of %g is too small for a space in which "
                  "positions are %g apart; check the units, or shrink the space",
                  radius, quantum);
  }
}

double physics_longest_step(const Model *model, double stiffness) {
  double inertia = least_inertia(model);
  return model->physics.inertial ? sqrt(2 * inertia / stiffness) : inertia / stiffness;
}

void physics_load(Loader *loader, const Yaml *root) {
  Model *model = loader->model;
  Physics *physics = &model->physics;
  const Yaml *contacts = yaml_get(root, "contacts");
  if (model_is_discrete(model) || !model_has_space(model)) return;
  check_resolution(loader, yaml_get(root, "types"));

  if (!yaml_is_empty(contacts) && contacts->kind == YAML_TEXT) {
    if (!loader_truth(loader, contacts, true)) return;
    contacts = NULL;
  }
  loader_check_keys(loader, contacts, "'contacts'", KEYS("stiffness", "friction", "damping"));
  if (!has_solid_agents(model)) return;
  // Above this stiffness, one step more than undoes the overlap of two agents, and the error grows.
  double inertia = least_inertia(model), dt = model->dt;
  double unstable = physics->inertial ? 2 * inertia / (dt * dt) : inertia / dt;
  const Yaml *stiffness = yaml_get(contacts, "stiffness"), *damping = yaml_get(contacts, "damping");
  if (!stiffness && isnan(inertia))
    loader_fail(loader, yaml_get(root, "types")->key_origin,
                "masses vary, so no stiffness can be chosen for you; add 'contacts: {stiffness: ...}'");
  physics->stiffness = loader_number(loader, stiffness, NOT_NEGATIVE,
                                     isinf(inertia) ? 1 : unstable * (physics->inertial ? 0.01 : 0.2));
  physics->friction = loader_number(loader, yaml_get(contacts, "friction"), NOT_NEGATIVE, 0);
  physics->damping = loader_number(loader, damping, NOT_NEGATIVE, 0);
  if (physics->damping > 0 && !physics->inertial)
    loader_fail(loader, damping->key_origin,
                "'damping' needs 'dynamics: inertial' under 'motion'; remove one");
  double longest = physics_longest_step(model, physics->stiffness);
  if (physics->damping > 0) longest = fmin(longest, inertia / physics->damping);
  if (dt >= longest)
    loader_fail(loader, model->dt_origin,
                "with a time step of %g, contacts of stiffness %g would blow up; use a step of "
                "about %.2g or less, or softer contacts",
                dt, physics->stiffness, longest / 5);
}

void motion_load(Loader *loader, const Yaml *motion) {
  loader_check_keys(loader, motion, "'motion'", KEYS("dynamics", "temperature"));
  const Yaml *dynamics = yaml_get(motion, "dynamics");
  const char *kind = dynamics ? loader_text(loader, dynamics) : "overdamped";
  Physics *physics = &loader->model->physics;
  physics->inertial = strcasecmp(kind, "inertial") == 0;
  if (dynamics && !physics->inertial && strcasecmp(kind, "overdamped") != 0)
    loader_fail(loader, dynamics->origin, "unknown dynamics '%.80s'; use inertial or overdamped", kind);
  physics->temperature = loader_number(loader, yaml_get(motion, "temperature"), NOT_NEGATIVE, 0);
}

void motion_check_heat(Loader *loader, const Yaml *motion) {
  const Model *model = loader->model;
  double drag = 0, temperature = model->physics.temperature;
  for (size_t i = 0; i < model->types.count; i++) drag = fmax(drag, model->types.items[i].drag);
  double least = box_least_random_step(&model->box);
  if (drag > 0 && temperature > 0 && !model->physics.inertial &&
      2 * temperature * model->dt / drag < least * least)
    loader_refuse(loader, yaml_get(motion, "temperature")->origin,
                  "a step of this heat, %.2g, would drown in the rounding of positions, which allows %.2g; "
                  "check the units, "
                  "or shrink the space",
                  sqrt(2 * temperature * model->dt / drag), least);
  if (drag > 0) return;
  if (model->physics.temperature > 0)
    loader_fail(loader, yaml_get(motion, "temperature")->origin,
                "a heat bath acts through drag, and no type has any; give them a 'drag'");
}
