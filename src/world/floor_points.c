// Draws points on the walkable parts of floors.
#include "world/floor_points.h"

bool floor_points_allow(const Model *model, Vec point, double room) {
  if (!building_holds(&model->building, point)) return false;
  for (BoundsRun run = bounds_grid_near(&model->building.obstacle_grid, vec2_of(point)); run.next < run.end;
       run.next++) {
    const Object *object = &model->objects.items[*run.next];
    if (object->solid && model->facts.items[object->present].start != 0 &&
        model->facts.items[object->open].start == 0 &&
        region_distance(model->regions.items[object->region].shape, point, room + 1e-3, NULL) < room)
      return false;
  }
  return true;
}

bool floor_points_settle(const Model *model, int floor, Vec *point) {
  const Building *building = &model->building;
  point->z = building->floors.items[floor].height;
  return building->clearance > 0
             ? outline_contains(&building->floors.items[floor].room_outline, vec2_of(*point))
             : !building_stairs_at(building, floor, vec2_of(*point));
}

bool floor_points_draw(const Model *model, Bounds bounds, RandomBits bits, Vec *point) {
  Vec size = bounds_size(bounds);
  point->x = bounds.low.x + size.x * random_fraction(bits.v[0]);
  point->y = bounds.low.y + size.y * random_fraction(bits.v[1]);
  return floor_points_settle(model, (int)(random_fraction(bits.v[2]) * (double)model->building.floors.count),
                             point);
}
