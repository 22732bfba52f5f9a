// Converts between points in model units and positions in fixed point.
#include "state/position.h"

#include <assert.h>

const Layout POSITION_LAYOUT[] = {
    LAYOUT("position", COLUMN_U32, Position, at), LAYOUT("radius", COLUMN_F32, Position, radius), {0}};

Box box_create(int dimensions, Vec origin, Vec size, const bool periodic[3]) {
  Box box = {.dimensions = dimensions};
  for (int axis = 0; axis < dimensions; axis++) {
    box.periodic[axis] = periodic[axis];
    box.origin.at[axis] = origin.at[axis];
    box.size.at[axis] = size.at[axis];
    box.quantum.at[axis] = size.at[axis] * (periodic[axis] ? 0x1p-32 : 0x1p-31);
    box.per_length.at[axis] = 1 / box.quantum.at[axis];
    box.narrow_quantum[axis] = (float)box.quantum.at[axis];
  }
  return box;
}

double box_volume(const Box *box) {
  return box->size.x * box->size.y * (box->dimensions == 3 ? box->size.z : 1);
}

bool box_contains(const Box *box, Vec point) {
  for (int axis = 0; axis < box->dimensions; axis++) {
    double along = point.at[axis] - box->origin.at[axis];
    if (!box->periodic[axis] && !(along >= 0 && along <= box->size.at[axis])) return false;
  }
  return true;
}

Position box_position(const Box *box, Vec point, float radius) {
  assert(isfinite(point.x) && isfinite(point.y));
  Position position = {.radius = radius};
  for (int axis = 0; axis < box->dimensions; axis++) {
    double along = point.at[axis] - box->origin.at[axis], size = box->size.at[axis];
    if (box->periodic[axis] && (along < 0 || along > size)) along = fmod(along, size);
    double quanta = along * box->per_length.at[axis];
    if (!box->periodic[axis]) quanta = quanta < 0 ? 0 : quanta > WALLED_LIMIT ? WALLED_LIMIT : quanta;
    position.at[axis] = (uint32_t)llrint(quanta);
  }
  return position;
}
