#include "space/floor_points.h"

bool floor_points_allow(const Model *model, Vec point, double room) {
  const Situation *situation = &model->situation;
  if (!building_holds(&situation->building, point)) return false;
  for (size_t i = 0; i < situation->objects.count; i++) {
    const Object *object = &situation->objects.items[i];
    if (object->solid && situation->facts.items[object->present].start != 0 &&
        situation->facts.items[object->open].start == 0 &&
        region_distance(model->regions.items[object->region].shape, point, room + 1e-3, NULL) < room)
      return false;
  }
  return true;
}

bool floor_points_draw(const Model *model, Bounds bounds, RandomBits bits, Vec *point) {
  const Building *building = &model->situation.building;
  int index = (int)(random_fraction(bits.v[2]) * (double)building->floors.count);
  Vec size = bounds_size(bounds);
  Flat at = {bounds.low.x + size.x * random_fraction(bits.v[0]),
             bounds.low.y + size.y * random_fraction(bits.v[1])};
  *point = vec(at.x, at.y, building->floors.items[index].height);
  return model->situation.walkers ? outline_contains(&building->floors.items[index].room_outline, at)
                                  : !building_stairs_at(building, index, at);
}
