// Draws points on the walkable parts of floors.
#include "world/floor_points.h"

bool floor_points_allow(const Model *model, Vec point, double room) {
  if (!building_holds(&model->building, point)) return false;
  for (size_t i = 0; i < model->objects.count; i++) {
    const Object *object = &model->objects.items[i];
    if (object->solid && model->facts.items[object->present].start != 0 &&
        model->facts.items[object->open].start == 0 &&
        region_distance(model->regions.items[object->region].shape, point, room + 1e-3, NULL) < room)
      return false;
  }
  return true;
}

bool floor_points_draw(const Model *model, Bounds bounds, RandomBits bits, Vec *point) {
  const Building *building = &model->building;
  int index = (int)(random_fraction(bits.v[2]) * (double)building->floors.count);
  Vec size = bounds_size(bounds);
  Vec2 at = {bounds.low.x + size.x * random_fraction(bits.v[0]),
             bounds.low.y + size.y * random_fraction(bits.v[1])};
  *point = vec(at.x, at.y, building->floors.items[index].height);
  return building->clearance > 0 ? outline_contains(&building->floors.items[index].room_outline, at)
                                 : !building_stairs_at(building, index, at);
}
