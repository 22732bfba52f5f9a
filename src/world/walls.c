// Keeps a moving agent on its side of the walls.
#include "world/walls.h"

#include "world/floor_points.h"
#include "world/moves.h"

enum { MAX_PUSHES = 8, CORNER_PUSHES = 3, MAX_HALVINGS = 5, MAX_TURNS = 4, MAX_STRIDES = 32 };

// Vector loops over this many walls are as quick as the index.
enum { MAX_UNINDEXED_WALLS = 4 };

enum { STRIDES_IN_CLEARANCE = 4 }; // in the search for a gap

// As a share of the clearance: more room than a collision leaves, whatever the rounding.
static const double SAFE_ROOM = 0.51;
// Likewise: the room in which a body fits; and that below which it is wedged already, and so may go on.
static const double FITTING_ROOM = 0.995, WEDGED_ROOM = 0.9;

static const Region *shape(const Model *model, int region) {
  return model->regions.items[region].shape;
}

static bool in_opening(const Model *model, const Wall *wall, Vec point) {
  return wall->except != NO_INDEX && region_contains(shape(model, wall->except), point);
}

bool walls_allow(const Model *model, Vec point) {
  SolidCursor nearby = walls_within(model, point, 0);
  for (const Wall *wall; (wall = walls_next(model, &nearby));)
    if (region_contains(shape(model, wall->region), point) != wall->keeps_inside &&
        !in_opening(model, wall, point))
      return false;
  return box_contains(&model->box, point) &&
         (!model_has_floors(model) || floor_points_allow(model, point, 0));
}

bool walls_could_hold(const Model *model, Vec point) {
  SolidCursor nearby = walls_within(model, point, 0);
  for (const Wall *wall; (wall = walls_next(model, &nearby));)
    if (wall->except == NO_INDEX && region_contains(shape(model, wall->region), point) != wall->keeps_inside)
      return false;
  return box_contains(&model->box, point) &&
         (!model_has_floors(model) || building_holds(&model->building, point));
}

// An agent without size must still stay clear of the rounding of positions.
static double clearance_for(const Box *box, double radius) {
  return greater_of(radius, 8 * (box->quantum.x + box->quantum.y + box->quantum.z));
}

static Vec as_stored(const Box *box, Vec point) {
  return box_point(box, box_position(box, point, 0));
}

// How a point lies to a wall.
typedef struct {
  double side; // 1 where the agent belongs inside the wall's region, and otherwise -1
  double room; // to the wall, negative beyond it; exact up to the limit that was asked for
  Vec normal;  // towards the agent's side
  bool open;   // it is near the wall, but in its opening
} WallDistance;

// With a `side` of 0, an agent belongs where it is if the wall has an opening.
static WallDistance wall_distance_of(const Model *model, const Wall *wall, Vec point, double side,
                                     double limit) {
  Vec outward = {0};
  double distance = region_distance(shape(model, wall->region), point, limit, &outward);
  bool open = fabs(distance) < limit && in_opening(model, wall, point);
  if (side == 0 || open) side = (wall->except == NO_INDEX ? wall->keeps_inside : distance < 0) ? 1 : -1;
  return (WallDistance){side, -side * distance, vec_scale(outward, -side), open};
}

// The last point on a way before it runs into a wall.
typedef struct {
  double share; // of the way
  WallDistance wall_distance;
} Collision;

// Whether the room is sure to stay above half the clearance all the way. For an agent that runs along a wall,
// this takes a few strides where the search for a collision takes all of its own.
static bool stays_clear(const Region *region, WallDistance start, Vec from, Vec way, double clearance,
                        double limit) {
  double length = vec_length(way), room = start.room;
  for (double share = 0;;) {
    double free_share = (lesser_of(room, limit) - SAFE_ROOM * clearance) / length;
    share += free_share;
    if (share >= 1) return true;
    if (!(free_share >= 2.0 / MAX_STRIDES)) return false;
    room = -start.side * region_distance(region, vec_add_scaled(from, way, share), limit, NULL);
  }
}

// How many of the shortest strides can be taken without looking, since the room changes by no more than the
// distance gone: it stays too large for a collision, and too small for a longer stride.
static int sure_strides(double room, double clearance, double stride) {
  double leeway = lesser_of(room - SAFE_ROOM * clearance, clearance - room + 1.9 * stride);
  return (int)lesser_of(greater_of(leeway / stride, 1), MAX_STRIDES);
}

// The share of the way at which it first passes through the wall, or 1.
static double first_crossing(const Model *model, const Wall *wall, Vec from, Vec way) {
  Cuts cuts = {0};
  bool is_inside = region_crossings(shape(model, wall->region), from, way, &cuts);
  double share = 1;
  for (size_t i = 0; i < cuts.count && share == 1; i++, is_inside = !is_inside)
    if (wall->except == NO_INDEX ? is_inside == wall->keeps_inside
                                 : !in_opening(model, wall, vec_add_scaled(from, way, cuts.items[i])))
      share = cuts.items[i];
  free(cuts.items);
  return share;
}

// Strides along the way, each time as far as the wall is distant. Where even the shortest stride could skip a
// thin wall, the way's exact crossing ends the search.
static void find_collision(const Model *model, const Wall *wall, Vec from, Vec to, double clearance,
                           Collision *first) {
  Vec way = vec_sub(to, from);
  double length = vec_length(way), limit = length + 2 * clearance;
  WallDistance here = wall_distance_of(model, wall, from, 0, limit);
  if (stays_clear(shape(model, wall->region), here, from, way, clearance, limit)) return;
  double crossing = length / MAX_STRIDES > clearance / 2 ? first_crossing(model, wall, from, way) : 1;
  for (double share = 0; share < first->share;) {
    double free_share = (lesser_of(here.room, limit) - clearance) / length;
    double next_share = lesser_of(share + greater_of(free_share, 1.0 / MAX_STRIDES), 1);
    for (int more = sure_strides(here.room, clearance, length / MAX_STRIDES) - 1; more > 0; more--)
      next_share = lesser_of(next_share + 1.0 / MAX_STRIDES, 1);
    WallDistance next =
        wall_distance_of(model, wall, vec_add_scaled(from, way, next_share), here.side, limit);
    bool crosses = crossing < 1 && next_share >= crossing;
    if (crosses || (!next.open && next.room < clearance / 2 && next.room < here.room)) {
      *first = (Collision){share, here};
      return;
    }
    share = next_share;
    here = next;
  }
}

// Returns whether the agent had to move.
static bool push_clear(WallDistance wall, double clearance, WallPassage *passage) {
  if (wall.open || wall.room >= clearance) return false;
  passage->reached = vec_add_scaled(passage->reached, wall.normal, clearance - wall.room);
  passage->normal = vec_add(passage->normal, wall.normal);
  return true;
}

// In a corner, each push may undo another. `limit` is at least as far as the agent can be on the wrong side.
// Returns whether the body then fits.
static bool push_clear_of_all(const Model *model, double clearance, double limit, int rounds,
                              WallPassage *passage) {
  bool fits = false;
  for (int round = 0; round < rounds && !fits; round++) {
    fits = true;
    SolidCursor nearby = walls_within(model, passage->reached, 2 * clearance);
    for (const Wall *wall; (wall = walls_next(model, &nearby));) {
      WallDistance here = wall_distance_of(model, wall, passage->reached, 0, limit);
      fits &= !push_clear(here, clearance, passage) || here.room >= FITTING_ROOM * clearance;
    }
  }
  return fits;
}

// One push clears a single wall. Where two meet, clearing one may press the agent into the other.
static int pushes_for_corners(const Model *model) {
  return model->walls.count > 1 ? CORNER_PUSHES : 1;
}

static Collision first_collision(const Model *model, Vec from, Vec to, double clearance) {
  Collision collision = {.share = 1};
  Vec way = vec_sub(to, from);
  SolidCursor nearby = walls_within(model, vec_add_scaled(from, way, 0.5), vec_length(way) / 2 + clearance);
  for (const Wall *wall; (wall = walls_next(model, &nearby));)
    find_collision(model, wall, from, to, clearance, &collision);
  return collision;
}

static WallDistance nearest_wall(const Model *model, Vec point, double limit) {
  WallDistance nearest = {.room = limit};
  SolidCursor nearby = walls_within(model, point, limit);
  for (const Wall *wall; (wall = walls_next(model, &nearby));) {
    WallDistance here = wall_distance_of(model, wall, point, 0, limit);
    if (!here.open && here.room < nearest.room) nearest = here;
  }
  return nearest;
}

// Whether a body that is pushed clear of one side would then overlap another, which lies across from it.
static bool is_in_gap(const Model *model, Vec point, double clearance) {
  WallDistance one = nearest_wall(model, point, clearance);
  if (one.room >= FITTING_ROOM * clearance) return false;
  Vec pushed = vec_add_scaled(point, one.normal, clearance - one.room);
  WallDistance other = nearest_wall(model, pushed, clearance);
  Vec from_other = vec_unit(vec_sub(point, vec_add_scaled(pushed, other.normal, -other.room)));
  return other.room < FITTING_ROOM * clearance && vec_dot(one.normal, from_other) < -0.1;
}

// The share of a way that comes before a gap in which the body does not fit, or 1. Pushing alone would work
// the body through.
static double share_before_gap(const Model *model, Vec from, Vec way, double clearance) {
  double strides = ceil(vec_length(way) / clearance * STRIDES_IN_CLEARANCE);
  for (int stride = 1; strides > 1 && stride <= strides && strides <= 4 * MAX_STRIDES; stride++)
    if (is_in_gap(model, vec_add_scaled(from, way, stride / strides), clearance))
      return (stride - 1) / strides;
  return 1;
}

// Such a body is let go on, or it could never leave a channel that it has outgrown.
static bool is_wedged(const Model *model, Vec point, double clearance) {
  return nearest_wall(model, point, clearance).room < WEDGED_ROOM * clearance;
}

// As far along the way as the body fits, when pushed clear. The walls' normal is then against the way.
static WallPassage stop_before_gap(const Model *model, Vec from, Vec way, double clearance) {
  WallPassage best = {.reached = from};
  for (int halving = 0; halving < MAX_HALVINGS; halving++) {
    way = vec_scale(way, 0.5);
    WallPassage next = {.reached = vec_add(best.reached, way)};
    if (push_clear_of_all(model, clearance, clearance * TOUCHING_MARGIN, MAX_PUSHES, &next)) best = next;
  }
  return (WallPassage){best.reached, vec_scale(way, -1)};
}

// A tangent runs straight into a hollow wall, which would stop an agent that is small beside its step. The
// chord to where the wall has curved does not.
static Vec follow_curve(const Model *model, Vec from, Vec to, double clearance) {
  double length = vec_length(vec_sub(to, from));
  WallPassage chord = {.reached = to};
  push_clear_of_all(model, clearance, length + clearance, pushes_for_corners(model), &chord);
  double chord_length = vec_length(vec_sub(chord.reached, from));
  return chord_length > 0 && chord_length <= length &&
                 first_collision(model, from, chord.reached, clearance).share == 1
             ? chord.reached
             : from;
}

// Follows the way and, at each wall, turns what is left of it to run along that. An agent that is cornered
// stops.
static WallPassage slide(const Model *model, Vec from, Vec to, double clearance, bool heeds_gaps) {
  Vec normals = {0}, start = from;
  for (int turn = 0; turn < MAX_TURNS && vec_length(vec_sub(to, from)) > 0; turn++) {
    Collision collision = first_collision(model, from, to, clearance);
    Vec way = vec_scale(vec_sub(to, from), collision.share);
    double share = heeds_gaps ? share_before_gap(model, from, way, clearance) : 1;
    if (share < 1 && !is_wedged(model, start, clearance))
      return (WallPassage){vec_add_scaled(from, way, share), vec_scale(way, -1)};
    if (collision.share == 1) return (WallPassage){to, normals};
    WallDistance wall = collision.wall_distance;
    from = vec_add(from, way);
    double depth = clearance - wall.room - vec_dot(vec_sub(to, from), wall.normal);
    to = vec_add_scaled(to, wall.normal, greater_of(depth, 0));
    normals = vec_add(normals, wall.normal);
  }
  to = follow_curve(model, from, to, clearance);
  bool is_barred = heeds_gaps && share_before_gap(model, from, vec_sub(to, from), clearance) < 1 &&
                   !is_wedged(model, start, clearance);
  return (WallPassage){is_barred ? from : to, normals};
}

// Whether the agent would be beyond a wall, once its position is rounded. `beside` is on its own side of
// each.
static bool is_astray(const Model *model, Vec beside, Vec point) {
  point = as_stored(&model->box, point);
  double reach = vec_length(vec_sub(point, beside)) + clearance_for(&model->box, 0);
  SolidCursor nearby = walls_within(model, point, reach);
  for (const Wall *wall; (wall = walls_next(model, &nearby));) {
    const Region *region = shape(model, wall->region);
    bool belongs_inside = wall->except == NO_INDEX ? wall->keeps_inside
                                                   : region_contains(region, as_stored(&model->box, beside));
    if (region_contains(region, point) != belongs_inside && !in_opening(model, wall, point)) return true;
  }
  return false;
}

// The passage has been pushed clear once, from `beside`.
static void keep_out_of_gaps(const Model *model, Vec from, Vec beside, double clearance,
                             WallPassage *passage) {
  WallPassage pushed = *passage;
  if (push_clear_of_all(model, clearance, clearance * TOUCHING_MARGIN, MAX_PUSHES, &pushed))
    *passage = pushed;
  else if (!is_wedged(model, from, clearance))
    *passage = stop_before_gap(model, from, vec_sub(beside, from), clearance);
}

// Whether the body fits at strides along a way whose end has this much room.
static bool fits_along(const Model *model, Vec from, Vec to, double room, double clearance) {
  Vec way = vec_sub(to, from);
  double length = vec_length(way), strides = ceil(length / clearance * STRIDES_IN_CLEARANCE),
         fitting = FITTING_ROOM * clearance;
  for (int stride = 1; stride < strides && room - length * (1 - stride / strides) < fitting; stride++)
    if (nearest_wall(model, vec_add_scaled(from, way, stride / strides), clearance).room < fitting)
      return false;
  return true;
}

// The usual contact: a step too short to collide, after which one push leaves the body fitting, as it does
// all the way there. False if this is not such a one.
static bool graze(const Model *model, Vec from, WallDistance nearest, double clearance,
                  WallPassage *passage) {
  if (push_clear(nearest, clearance, passage) &&
      nearest_wall(model, passage->reached, clearance).room < FITTING_ROOM * clearance)
    return false;
  return fits_along(model, from, passage->reached, nearest.room, clearance);
}

static WallPassage follow_walls(const Model *model, Vec from, Vec to, double clearance, bool has_body,
                                bool may_cross) {
  WallPassage passage =
      may_cross ? slide(model, from, to, clearance, has_body) : (WallPassage){.reached = to};
  Vec beside = passage.reached;
  push_clear_of_all(model, clearance, clearance * TOUCHING_MARGIN, pushes_for_corners(model), &passage);
  if (has_body && !vec_is_zero(vec_sub(passage.reached, beside)))
    keep_out_of_gaps(model, from, beside, clearance, &passage);
  if (is_astray(model, beside, passage.reached))
    passage.reached = is_astray(model, beside, beside) ? from : beside;
  passage.normal = vec_unit(passage.normal);
  return passage;
}

WallPassage walls_stop(const Model *model, Vec from, Vec to, double radius) {
  const Building *building = &model->building;
  if (building->floors.count > 0)
    return (WallPassage){.reached =
                             building_slide(building, building_fixed(building), from, vec2_of(to), radius)};
  double clearance = clearance_for(&model->box, radius), length = vec_length(vec_sub(to, from)),
         reach = sqrt(length * length + clearance * clearance);
  bool has_opening = false, has_body = radius >= clearance;
  WallDistance nearest = {.room = reach};
  SolidCursor nearby = walls_within(model, to, reach);
  for (const Wall *wall; (wall = walls_next(model, &nearby));) {
    WallDistance here = wall_distance_of(model, wall, to, 0, reach * TOUCHING_MARGIN);
    has_opening |= wall->except != NO_INDEX;
    if (here.room < nearest.room) nearest = here;
  }
  // With more room than that, the move has met no wall and passed no gap.
  WallPassage passage = {.reached = to};
  if (nearest.room >= reach || (!has_opening && nearest.room - length > SAFE_ROOM * clearance &&
                                graze(model, from, nearest, clearance, &passage)))
    return passage;
  return follow_walls(model, from, to, clearance, has_body,
                      nearest.room < length || (has_body && length > clearance / STRIDES_IN_CLEARANCE));
}

// As in a WallDistance, or 0 for a wall that has agents on both sides.
static double kept_side(const Wall *wall) {
  return wall->except != NO_INDEX ? 0 : wall->keeps_inside ? 1 : -1;
}

// By estimates alone.
static bool has_room(const Model *model, Vec point, double room) {
  SolidCursor nearby = walls_within(model, point, room);
  for (const Wall *wall; (wall = walls_next(model, &nearby));)
    if (!(moves_room(region_estimate(shape(model, wall->region), point), kept_side(wall)) > room))
      return false;
  return true;
}

// This and the next return a bit for each move that may end with no more room than its reach.
static uint64_t screen_by_each_wall(const Model *model, const Moves *moves, const Points *ends) {
  double estimates[POINTS_BATCH];
  uint64_t near = 0;
  for (size_t i = 0; i < model->walls.count; i++) {
    const Wall *wall = &model->walls.items[i];
    region_estimate_batch(shape(model, wall->region), ends, moves->reaches, estimates);
    near |= KERNEL_CALL(moves_within_reach, moves, estimates, kept_side(wall), ends->count);
  }
  return near;
}

static uint64_t screen_by_index(const Model *model, const Moves *moves, const Points *ends) {
  double gaps[POINTS_BATCH];
  uint64_t near = 0;
  solid_index_gaps(model->wall_index, ends, moves->reaches, gaps);
  for (uint64_t doubts = KERNEL_CALL(moves_within_reach, moves, gaps, -1, ends->count); doubts;
       doubts &= doubts - 1) {
    size_t i = (size_t)__builtin_ctzll(doubts);
    near |= (uint64_t)!has_room(model, points_get(ends, i), moves->reaches[i]) << i;
  }
  return near;
}

size_t walls_find_near(const Model *model, const Position *before, const Position *after, size_t count,
                       uint32_t *found) {
  size_t found_count = 0;
  double least_reach = clearance_for(&model->box, 0);
  Moves moves;
  for (size_t first = 0; first < count; first += POINTS_BATCH) {
    Points ends = {{moves.ends[0], moves.ends[1], moves.ends[2]},
                   count - first < POINTS_BATCH ? count - first : POINTS_BATCH};
    KERNEL_CALL(moves_measure, &model->box, before + first, after + first, ends.count, least_reach, &moves);
    uint64_t near = model->walls.count > MAX_UNINDEXED_WALLS ? screen_by_index(model, &moves, &ends)
                                                             : screen_by_each_wall(model, &moves, &ends);
    for (; near; near &= near - 1) found[found_count++] = (uint32_t)first + (uint32_t)__builtin_ctzll(near);
  }
  return found_count;
}

bool walls_are_clear(const Model *model, Vec point, double distance) {
  const Box *box = &model->box;
  distance = clearance_for(box, distance);
  for (int axis = 0; axis < box->dimensions; axis++) {
    double along = point.at[axis] - box->origin.at[axis];
    if (!box->periodic[axis] && !(lesser_of(along, box->size.at[axis] - along) > distance)) return false;
  }
  return has_room(model, point, distance);
}

Vec walls_clamp(const Box *box, Vec point, double radius) {
  for (int axis = 0; axis < box->dimensions; axis++) {
    double margin = lesser_of(radius, box->size.at[axis] / 2), low = box->origin.at[axis];
    if (!box->periodic[axis])
      point.at[axis] = greater_of(low + margin, lesser_of(point.at[axis], low + box->size.at[axis] - margin));
  }
  return point;
}

Vec walls_land(const Model *model, Vec from, Vec to, double radius) {
  const Building *building = &model->building;
  if (building->floors.count > 0)
    return walls_allow(model, to) ? building_ground(building, building_floor_at(building, to.z), vec2_of(to))
                                  : from;
  double clearance = clearance_for(&model->box, radius);
  WallPassage passage = {.reached = to};
  push_clear_of_all(model, clearance, walls_allow(model, to) ? clearance * TOUCHING_MARGIN : INFINITY,
                    pushes_for_corners(model), &passage);
  return is_astray(model, to, passage.reached) ? from : passage.reached;
}
