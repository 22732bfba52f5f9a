// The forces of springs, and the pairs that they tie.
#include "world/springs.h"

#include "world/world.h"

bool springs_stretch(const World *world, Spring *spring) {
  const SpringLaw *kind = &world->model->physics.springs.items[spring->kind];
  const Agents *agents = &world->agents;
  Position own = agents->position[spring->row],
           other = spring->partner == ROW_NONE ? *world->springs.ops->anchor(world, spring->kind, spring->row)
                                               : agents->position[spring->partner];
  Vec way = box_offset(world->box, own, other);
  double length = vec_length(way), tension = spring_tension(kind, length, own, other),
         per_length = length > 0 ? tension / length : 0;
  for (int axis = 0; axis < 3; axis++) spring->force[axis] = (float)(way.at[axis] * per_length);
  return tension <= kind->strength;
}

// Whether the spring is the one that stands for its two agents.
static bool is_first_between(const World *world, Spring spring) {
  bool is_first = spring.partner != ROW_NONE && spring.row < spring.partner;
  for (size_t kind = 0; is_first && kind < spring.kind; kind++)
    is_first = !world->springs.ops->joins(world, kind, spring.row, world->agents.table.id[spring.partner]);
  return is_first;
}

const Pairs *springs_find_ties(World *world) {
  const Pairs *contacts = world_find_contacts(world);
  Springs *springs = &world->springs;
  const Position *positions = world->agents.position;
  if (springs->list.count == 0) return contacts;
  springs->ties.first.count = springs->ties.second.count = 0;
  for (size_t i = 0; i < contacts->first.count; i++)
    pairs_add(&springs->ties, contacts->first.items[i], contacts->second.items[i]);
  for (size_t i = 0; i < springs->list.count; i++) {
    Spring spring = springs->list.items[i];
    if (is_first_between(world, spring) &&
        !box_touching(world->box, positions[spring.row], positions[spring.partner]))
      pairs_add(&springs->ties, spring.row, spring.partner);
  }
  return &springs->ties;
}
