// The walls of one floor of a plan and its solid objects, as obstacles to what diffuses.
#pragma once

#include "geometry/building.h"
#include "lattice/obstacles.h"

typedef struct {
  const Building *building;
  int floor;
  const Outline *outline; // with the floor's obstacles
  Barriers barriers;
  // The obstacles' point p lies at origin + unit * p on the floor.
  Vec2 origin;
  double unit;
} FloorFrame;

// Borrows the frame. They have two dimensions, and z is 0.
Obstacles floor_obstacles(FloorFrame *frame);

static inline Vec2 floor_frame_to_plan(const FloorFrame *frame, Vec point) {
  return vec2_add_scaled(frame->origin, vec2_of(point), frame->unit);
}
static inline Vec floor_frame_from_plan(const FloorFrame *frame, Vec2 point) {
  return vec((point.x - frame->origin.x) / frame->unit, (point.y - frame->origin.y) / frame->unit, 0);
}
