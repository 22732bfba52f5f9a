// Agents pass through openings: sources feed them in with the flow, and they leave where it does.
#include "features/fluid/state.h"

#include "io/explanation_text.h"
#include "language/loader.h"
#include "population/initialiser.h"
#include "world/walls.h"

enum { MOST_TRIES = 200000 };

static const double most_at_once = 1e9;
// In the last cells before an outlet's rim the velocity may point either way, and agents would collect there.
// So those that have under this share of the peak speed leave so many spacings early.
static const double stalled_share = 0.03, rim_depth = 1.5;

static double distance_to_outlet(const World *world, FluidBoundary *boundary, const OpeningFace *face,
                                 Vec point, double reach) {
  const FluidState *state = fluid_state(world);
  const Boltzmann *solver = &state->stepper.solver;
  if (bounds_gap_squared(&face->bounds, point) > reach * reach ||
      (face->is_end && vec_dot(vec_sub(face->centre, point), face->outward) > reach + face->behind))
    return INFINITY;
  Vec velocity = field_velocity(&state->field, point),
      way = face->is_end ? face->outward : vec_unit(velocity);
  BoundaryHit hit;

  double drained =
      -solver->amplitudes[face - solver->openings.faces.items] * face->peak * state->field.units.speed;
  bool is_stalled = fabs(vec_dot(velocity, way)) < stalled_share * drained;
  if ((!is_stalled && vec_dot(velocity, way) <= 0) ||
      !boundary_hit(boundary, point, vec_scale(way, reach), &hit))
    return INFINITY;
  double allowance = is_stalled ? rim_depth * solver->domain.spacing : 0;
  if (openings_face_at(&solver->openings, hit.point, hit.outward) == face)
    return vec_dot(vec_sub(hit.point, point), hit.outward) - allowance;
  // Where an end is cut aslant, the wall overhangs part of it.
  bool is_overhung = face->is_end && vec_dot(hit.outward, way) < face->least_alignment &&
                     bounds_gap_squared(&face->bounds, hit.point) == 0;
  return is_overhung ? vec_dot(vec_sub(face->centre, point), way) + face->ahead - allowance : INFINITY;
}

void passage_distances_to_outlets(const World *world, const Points *points, double *distances) {
  const FluidOpenings *openings = &fluid_state(world)->stepper.solver.openings;
  FluidBoundary boundary = {.model = world->model};
  double reach = 2 * world->largest_radius + (rim_depth + 0.5) * openings->domain->spacing;
  for (size_t i = 0; i < points->count; i++) {
    distances[i] = INFINITY;
    for (size_t face = 0; face < openings->faces.count; face++)
      distances[i] =
          lesser_of(distances[i], distance_to_outlet(world, &boundary, &openings->faces.items[face],
                                                     points_get(points, i), reach));
  }
  boundary_free(&boundary);
}

static const Feed *feed_of(const Source *source) {
  return source->placement == &FEED_PLACEMENT ? source->placement_details : NULL;
}

static double radius_of(const Model *model, const Source *source) {
  return fmax(types_constant(&model->types.items[source->type], FIELD_RADIUS), 0);
}

void passage_want_inlets(FluidState *state) {
  const Model *model = state->stepper.model;
  const FluidOpenings *openings = &state->stepper.solver.openings;
  for (const Source *source = model->sources.items; source < model->sources.items + model->sources.count;
       source++)
    for (size_t i = 0; feed_of(source) && i < openings->faces.count; i++) {
      const OpeningFace *face = &openings->faces.items[i];
      double margin = radius_of(model, source) + openings->domain->spacing;
      if (face->opening == feed_of(source)->opening)
        field_want(&state->field, bounds_widen(face->bounds, vec(margin, margin, margin)));
    }
}

// A fraction of an agent is drawn for, so the mean is exact whatever the flow does.
static uint64_t count_due(const World *world, const Source *source, const double *values, Error *error) {
  const Feed *feed = feed_of(source);
  double concentration = values[feed->concentration->serial],
         mean =
             concentration * fmax(fluid_opening_inflow(world, (size_t)feed->opening), 0) * world->model->dt;
  if (!(concentration >= 0 && mean <= most_at_once))
    return error_at(error, source->origin,
                    "at step %u, a concentration of %g would add %g agents; keep that from 0 to %g",
                    world->step, concentration, mean, most_at_once);
  if (concentration > 0 && fluid_opening_inflow(world, (size_t)feed->opening) < 0 && world->step == 1 &&
      drives_are_constant(world->model))
    return error_at(error, source->origin, "the fluid leaves by '%s', so nothing enters there; feed an inlet",
                    fluid_opening_name(world->model, (size_t)feed->opening));
  RandomKey key = random_key(world->model->seed, world->step, (uint64_t)source->purpose);
  return (uint64_t)(mean + random_fraction(random_bits(key, UINT64_MAX, 0).v[0]));
}

static double plane_area(const OpeningFace *face, int opening) {
  double height = face->high.y - face->low.y;
  return face->opening == opening && face->is_end ? (face->high.x - face->low.x) * (height > 0 ? height : 1)
                                                  : 0;
}

// In proportion to the rectangles around them. NULL if the opening has no end face.
static const OpeningFace *pick_face(const FluidOpenings *openings, int opening, double share) {
  const OpeningFace *faces = openings->faces.items, *picked = NULL;
  double total = 0;
  for (size_t i = 0; i < openings->faces.count; i++) total += plane_area(&faces[i], opening);
  double left = share * total;
  for (size_t i = 0; i < openings->faces.count && left > 0; i++)
    if (plane_area(&faces[i], opening) > 0) left -= plane_area(picked = &faces[i], opening);
  return picked;
}

// More than any speed at the opening. One far below the fluid's peak would waste most tries.
static double speed_bound(const FluidState *state, int opening) {
  const Boltzmann *solver = &state->stepper.solver;
  double bound = 0;
  for (size_t i = 0; i < solver->openings.faces.count; i++)
    if (solver->openings.faces.items[i].opening == opening)
      bound = fmax(bound, fabs(solver->amplitudes[i]) * solver->openings.faces.items[i].peak);
  return fmin(2 * bound * state->field.units.speed, 1.1 * state->readings[READING_PEAK_SPEED]);
}

// By rejection, against the very velocity that will carry the agent, so that its concentration is even. It
// has entered at some time in the step.
static bool place_one(World *world, FluidBoundary *boundary, const Source *source, uint64_t index, Row row) {
  const FluidState *state = fluid_state(world);
  const FluidOpenings *openings = &state->stepper.solver.openings;
  int opening = feed_of(source)->opening;
  double radius = radius_of(world->model, source), bound = speed_bound(state, opening),
         clearance = fmax(radius, 1e-3 * openings->domain->spacing);
  RandomKey key = random_key(world->model->seed, world->step, (uint64_t)source->purpose);
  for (uint64_t try = 0; try < MOST_TRIES; try++) {
    RandomBits bits = random_bits(key, index, 2 * try);
    const OpeningFace *face = pick_face(openings, opening, random_fraction(bits.v[0]));
    if (!face) return false;
    Vec2 in_plane = vec2(face->low.x + (face->high.x - face->low.x) * random_fraction(bits.v[1]),
                         face->low.y + (face->high.y - face->low.y) * random_fraction(bits.v[2]));
    BoundaryHit hit;
    if (!face_point_over(openings->domain, boundary, face, in_plane, &hit)) continue;
    Vec point = vec_add_scaled(hit.point, hit.outward, -clearance);
    if (bounds_gap_squared(&face->bounds, point) > clearance * clearance) continue;
    Vec velocity = field_velocity(&state->field, point);
    if (-vec_dot(velocity, hit.outward) / vec_dot(hit.outward, face->outward) <=
            bound * random_fraction(bits.v[3]) ||
        boundary_clearance(world->model, point, clearance) < 0.9 * clearance)
      continue;
    double time = world->model->dt * random_fraction(random_bits(key, index, 2 * try + 1).v[0]);
    point = walls_stop(world->model, point,
                       walls_clamp(world->box, vec_add_scaled(point, velocity, time), radius), radius)
                .reached;
    world->agents.position[row] = box_position(world->box, point, 0);
    motion_set(&world->agents.motion[row], velocity);
    return true;
  }
  return false;
}

static Row place(Initialiser *initialiser, const Source *source, uint64_t total, uint64_t id_base,
                 Error *error) {
  World *world = initialiser->machine->world;
  Share share = comm_share(world->comm, total);
  Row first = initialiser_add_share(initialiser, source, share, id_base, error);
  FluidBoundary boundary = {.model = world->model};
  for (Row row = first; row < world->agents.table.owned && error->status == STATUS_OK; row++)
    if (!place_one(world, &boundary, source, share.first + (row - first), row))
      error_at(
          error, source->origin,
          "a '%s' finds no room to enter by '%s'; that must be the end of a vessel, and wider than the agent",
          world->model->types.items[source->type].name,
          fluid_opening_name(world->model, (size_t)feed_of(source)->opening));
  boundary_free(&boundary);
  return first;
}

static void explain(const Model *model, const Source *source) {
  const Feed *feed = feed_of(source);
  printf(" with the flow through '%s'", fluid_opening_name(model, (size_t)feed->opening));
  if (feed->concentration->op == OP_CONSTANT)
    printf(", at a concentration of %g", feed->concentration->value);
}

const Placement FEED_PLACEMENT = {.place = place, .explain = explain, .count_due = count_due};
