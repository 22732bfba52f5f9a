// Floors, the stairs between them, and the obstacles on them. Lengths are in metres. A point belongs to the
// floor whose height is nearest, so each half of a flight of stairs is part of the floor at its end.
#pragma once

#include "geometry/bounds_grid.h"
#include "geometry/polygons.h"

// No body is wider than twice this, and no wall is felt from farther.
#define BUILDING_MARGIN 0.75
// Between floors.
#define LEAST_HEADROOM 2.0

typedef struct {
  const char *name;
  double height;
  Polygons *plan;  // with its stairs
  Outline outline; // of the plan and the obstacles
  Polygons *room;  // where a walker's centre may start or end
  Outline room_outline;
  LIST(uint32_t) flights; // the stairs that start or end on it
} Floor;

typedef struct {
  Vec low, high; // the middles of its ends
  double width;
  int lower_floor; // it leads to the next
} Stairs;

typedef struct {
  Polygons *shape;
  int floor;
} Obstacle;

typedef struct {
  LIST(Floor) floors; // from the lowest
  LIST(Stairs) stairs;
  LIST(Obstacle) obstacles;
  Bounds *obstacle_reach;   // by obstacle: its bounds, widened by the margin
  BoundsGrid obstacle_grid; // of those
  bool *fixed;              // by obstacle: it is always in the way
  double clearance;         // the radius of the largest walker
} Building;

// Walls the flight in on both its floors. False, with the end that meets no floor in `stray`, if there is
// one.
bool building_add_stairs(Building *building, Stairs stairs, Vec *stray);
// Call once the stairs and the obstacles are in.
void building_draw(Building *building);
// Call once the clearance and the fixed obstacles are known. Returns a floor on which no walker has room, or
// NULL.
const Floor *building_find_room(Building *building);
// The plan without its fixed obstacles. Release it with polygons_free().
Polygons *building_walkable(const Building *building, int floor);
// A floor's outline, in which each flight ends `overlap` beyond its middle. Release it with outline_free().
Outline building_outline_of_own_halves(const Building *building, int floor, double overlap);
void building_free(Building *building);

static inline Barriers building_fixed(const Building *building) {
  return (Barriers){building->fixed, NO_OWNER};
}
static inline int building_floor_at(const Building *building, double z) {
  const Floor *floors = building->floors.items;
  size_t floor = 0;
  for (size_t left = building->floors.count; left > 1; left -= left / 2) {
    size_t above = floor + left / 2;
    floor = 2 * z > floors[above - 1].height + floors[above].height ? above : floor;
  }
  return (int)floor;
}

// NULL if the point is on none.
const Stairs *building_stairs_at(const Building *building, int floor, Vec2 point);
// The point on that floor's ground, or on its stairs.
Vec building_ground(const Building *building, int floor, Vec2 point);
// Whether the point is on the plan of its floor, obstacles aside.
bool building_holds(const Building *building, Vec point);
// To the nearest wall or obstacle, up to the margin.
double building_room_at(const Building *building, int floor, Barriers barriers, Vec2 point);
// True only if no wall is near a move of this length. It is quick, and errs towards false.
bool building_is_open(const Building *building, int floor, Vec2 to, double length, double radius);
// Where a disc ends that heads straight for `to`, sliding along walls. It may leave an obstacle, but not
// enter.
Vec building_slide(const Building *building, Barriers barriers, Vec from, Vec2 to, double radius);
bool building_in_sight(const Building *building, Barriers barriers, Vec from, Vec to);
// On a straight line. A ceiling counts as one. It may stop counting once there are over `most`.
int building_count_walls(const Building *building, Barriers barriers, Vec from, Vec to, int most);
