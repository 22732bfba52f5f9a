// Finds the gaps and the thin walls near a box, and scans those walls for holes.
#include "lattice/pores.h"

#include "lattice/chords.h"

// In sides of the box. A hole in a thicker wall is a channel, which apertures alone describe well.
static const double thickest_wall = 6, scan_radius = 0.9;
// A hole is resolved by boxes of which this many fit across it.
static const double least_width = 1.5;
// Of the angle within which two surfaces count as the same wall.
static const double least_cosine = 0.9;
enum { FEWEST_LINES = 96, MOST_LINES = 8192, LINES_IN_DETAIL = 2, MAX_PROBES = 9 };

// What lies along the normal through a point of a surface.
typedef struct {
  double gap;   // the width of the open space that ends there, or INFINITY if it is wide
  bool is_met;  // unless the surface is hidden there, as in a hole
  bool is_thin; // there is open space on both sides of the wall
  Vec from, to; // in those two spaces
} WallProfile;

static WallProfile profile_of(const Obstacles *obstacles, Vec point, Vec normal, double side) {
  double length = 2 * (thickest_wall + 0.5) * side, margin = CHORD_MARGIN * side / length;
  Vec start = vec_add_scaled(point, normal, -length / 2), way = vec_scale(normal, length);
  WallProfile profile = {.gap = INFINITY};
  Cuts cuts = {0};
  obstacles->add_cuts(obstacles->context, start, way, &cuts);
  cuts_arrange(&cuts, margin);
  const double *shares = cuts.items;
  size_t nearest = 0;
  for (size_t i = 1; i < cuts.count; i++)
    if (fabs(shares[i] - 0.5) < fabs(shares[nearest] - 0.5)) nearest = i;
  profile.is_met = fabs(shares[nearest] - 0.5) * length < 0.01 * side;
  int open_sides = 0;
  for (int step = -1; step <= 1 && profile.is_met; step += 2)
    for (size_t i = nearest; i > 0 && i + 1 < cuts.count; i += (size_t)step) {
      size_t next = i + (size_t)step;
      double half = (shares[next] - shares[i]) / 2;
      if (!obstacles->is_open(obstacles->context, vec_add_scaled(start, way, shares[i] + half))) continue;
      if (i == nearest) profile.gap = lesser_of(profile.gap, 2 * fabs(half) * length);
      double beyond = step * lesser_of(fabs(half), side / 2 / length);
      *(step < 0 ? &profile.from : &profile.to) = vec_add_scaled(start, way, shares[i] + beyond);
      open_sides++;
      break;
    }
  profile.is_thin = open_sides == 2;
  free(cuts.items);
  return profile;
}

static bool passes(const Obstacles *obstacles, const WallProfile *wall, Vec offset) {
  return obstacles->is_clear(obstacles->context, vec_add(wall->from, offset), vec_add(wall->to, offset));
}

// The lines form a Fibonacci lattice, so that no two share a coordinate and a slit is found as well as a
// hole.
static bool scan_finds_pore(const Obstacles *obstacles, const WallProfile *wall, Vec centre, double side,
                            double finest) {
  const double golden = 0.6180339887498949;
  bool is_flat = obstacles->dimensions == 2;
  Vec normal = vec_unit(vec_sub(wall->to, wall->from)), first = perpendicular_to(normal);
  const Vec across[] = {first, is_flat ? vec(0, 0, 0) : vec_cross(normal, first)};
  Vec middle = vec_sub(centre, wall->from);
  middle = vec_add_scaled(middle, normal, -vec_dot(middle, normal));
  double width = 2 * scan_radius * side, along = LINES_IN_DETAIL * width / finest;
  int lines = (int)lesser_of(greater_of(is_flat ? along : along * along, FEWEST_LINES), MOST_LINES);
  for (int line = 0; line < lines; line++) {
    Vec offset = vec_add_scaled(middle, across[0], ((line + 0.5) / lines - 0.5) * width);
    offset = vec_add_scaled(offset, across[1], (line * golden - floor(line * golden) - 0.5) * width);
    if (!passes(obstacles, wall, offset)) continue;
    for (int i = 0; i < obstacles->dimensions - 1; i++)
      if (!passes(obstacles, wall, vec_add_scaled(offset, across[i], least_width * side)) &&
          !passes(obstacles, wall, vec_add_scaled(offset, across[i], -least_width * side)))
        return true;
  }
  return false;
}

// The corners, and then the centre.
static Vec probe_of(Bounds box, int dimensions, unsigned number) {
  Vec probe = bounds_centre(box);
  for (int axis = 0; axis < dimensions && number < 1U << dimensions; axis++)
    probe.at[axis] += (number >> axis & 1 ? 0.47 : -0.47) * (box.high.at[axis] - box.low.at[axis]);
  return probe;
}

BoxSurvey pores_survey(const Obstacles *obstacles, Bounds box, bool seeks_pores) {
  Vec centre = bounds_centre(box), size = bounds_size(box), normals[MAX_PROBES];
  double side = size.at[dominant_axis(size)], diagonal = bounds_diagonal(box);
  double shape =
      obstacles->finest_width ? obstacles->finest_width(obstacles->context, centre, diagonal) : INFINITY;
  BoxSurvey survey = {.finest = shape};
  size_t walls = 0;
  double least_gap = INFINITY;
  for (unsigned number = 0; number <= 1U << obstacles->dimensions; number++) {
    Vec probe = probe_of(box, obstacles->dimensions, number), normal = {0};
    double distance = obstacles->distance(obstacles->context, probe, diagonal, &normal);
    bool is_new = distance < diagonal && !vec_is_zero(normal);
    // Beside a fine detail, the nearest point may be its corner, through which a profile misses the wall.
    for (size_t i = 0; i < walls && (shape >= side / 2 || survey.has_pore); i++)
      is_new &= fabs(vec_dot(normal, normals[i])) < least_cosine;
    if (!is_new) continue;
    WallProfile wall = profile_of(obstacles, vec_add_scaled(probe, normal, distance), normal, side);
    if (wall.is_met) normals[walls++] = normal;
    // In three dimensions, a gap that is narrow in only one direction is a slit, which any chord finds.
    survey.finest =
        lesser_of(survey.finest, obstacles->dimensions == 2 ? wall.gap : greater_of(wall.gap, least_gap));
    least_gap = lesser_of(least_gap, wall.gap);
    survey.has_pore = survey.has_pore ||
                      (seeks_pores && wall.is_thin && scan_finds_pore(obstacles, &wall, centre, side, shape));
  }
  return survey;
}
