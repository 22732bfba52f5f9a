// Solves for a duct's developed profile by successive over-relaxation, with the rim between nodes as in
// Gibou, Fedkiw, Cheng and Kang (2002).
#include "features/fluid/profile.h"

#include "base/memory.h"
#include "geometry/bounds.h"

#include <assert.h>

enum { MOST_NODES_ACROSS = 160, SIDES = 4, BISECTIONS = 10 };

static const double finest_step = 0.5;
static const int side_steps[SIDES][2] = {{1, 0}, {-1, 0}, {0, 1}, {0, -1}};

typedef struct {
  bool is_inside;
  size_t beside[SIDES]; // itself at the rectangle's edge
  double to_rim[SIDES]; // as a share of the step; 0 if the rim is not that way
} ProfileNode;

static Vec2 node_point(const DuctProfile *profile, size_t node) {
  size_t line = node / profile->count[0];
  return vec2(profile->low.x + (double)(node % profile->count[0]) * profile->step,
              profile->low.y + (double)line * profile->step);
}

static double share_to_rim(DuctSection section, Vec2 inside, Vec2 outside) {
  double low = 0, high = 1;
  for (int i = 0; i < BISECTIONS; i++) {
    double middle = (low + high) / 2;
    Vec2 point = vec2(inside.x + middle * (outside.x - inside.x), inside.y + middle * (outside.y - inside.y));
    *(section.holds(section.context, point) ? &low : &high) = middle;
  }
  return (low + high) / 2;
}

// Returns whether the node is at the rim.
static bool join_node(const DuctProfile *profile, DuctSection section, ProfileNode *nodes, size_t node) {
  bool is_at_rim = false;
  for (int side = 0; side < SIDES; side++) {
    size_t x = node % profile->count[0] + (size_t)side_steps[side][0],
           y = node / profile->count[0] + (size_t)side_steps[side][1],
           other = x < profile->count[0] && y < profile->count[1] ? x + y * profile->count[0] : node;
    nodes[node].beside[side] = other;
    if (nodes[other].is_inside) continue;
    nodes[node].to_rim[side] = share_to_rim(section, node_point(profile, node), node_point(profile, other));
    is_at_rim = true;
  }
  return is_at_rim;
}

static void relax(DuctProfile *profile, const ProfileNode *nodes, size_t count) {
  size_t across = profile->count[0] > profile->count[1] ? profile->count[0] : profile->count[1];
  double factor = 2 / (1 + 2.0 / (double)(across + 2)), *values = profile->values;
  for (size_t sweep = 0; sweep < 8 * across; sweep++)
    for (size_t node = 0; node < count; node++) {
      if (!nodes[node].is_inside) continue;
      double sum = profile->step * profile->step, diagonal = 0;
      for (int side = 0; side < SIDES; side++) {
        if (nodes[node].beside[side] == node) continue;
        diagonal += nodes[node].to_rim[side] > 0 ? 1 / nodes[node].to_rim[side] : 1;
        sum += values[nodes[node].beside[side]];
      }
      values[node] += factor * (sum / diagonal - values[node]);
    }
}

static void continue_beyond_rim(DuctProfile *profile, const ProfileNode *nodes, size_t count) {
  double *terms = NEW(double, count);
  for (size_t node = 0; node < count; node++)
    for (int side = 0; side < SIDES; side++) {
      if (nodes[node].to_rim[side] == 0) continue;
      size_t outside = nodes[node].beside[side];
      double value = profile->values[node] * (1 - 1 / nodes[node].to_rim[side]);
      profile->values[outside] += (value - profile->values[outside]) / ++terms[outside];
    }
  free(terms);
}

DuctProfile profile_solve(DuctSection section, Vec2 low, Vec2 high) {
  double width = high.x - low.x, height = high.y - low.y;
  DuctProfile profile = {low, .step = fmax(finest_step, fmax(width, height) / MOST_NODES_ACROSS)};
  profile.count[0] = (size_t)ceil(width / profile.step) + 1;
  profile.count[1] = (size_t)ceil(height / profile.step) + 1;
  assert(profile.count[0] > 0);
  size_t count = profile.count[0] * profile.count[1];
  ProfileNode *nodes = NEW(ProfileNode, count);
  for (size_t node = 0; node < count; node++)
    nodes[node].is_inside = section.holds(section.context, node_point(&profile, node));
  bool has_rim = false;
  for (size_t node = 0; node < count; node++)
    has_rim |= nodes[node].is_inside && join_node(&profile, section, nodes, node);
  if (has_rim) {
    profile.values = NEW(double, count);
    relax(&profile, nodes, count);
    continue_beyond_rim(&profile, nodes, count);
  }
  free(nodes);
  return profile;
}

double profile_at(const DuctProfile *profile, Vec2 point) {
  if (!profile->values) return 1;
  double along[2] = {point.x - profile->low.x, point.y - profile->low.y}, fraction[2];
  size_t lower[2], upper[2];
  for (int axis = 0; axis < 2; axis++) {
    double place = lesser_of(greater_of(along[axis] / profile->step, 0), (double)profile->count[axis] - 1);
    lower[axis] = (size_t)place;
    upper[axis] = lower[axis] + (lower[axis] + 1 < profile->count[axis]);
    fraction[axis] = place - (double)lower[axis];
  }
  const double *below = profile->values + lower[1] * profile->count[0],
               *above = profile->values + upper[1] * profile->count[0];
  return (1 - fraction[1]) * ((1 - fraction[0]) * below[lower[0]] + fraction[0] * below[upper[0]]) +
         fraction[1] * ((1 - fraction[0]) * above[lower[0]] + fraction[0] * above[upper[0]]);
}
