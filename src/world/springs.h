// The springs that pull on this rank's agents. A feature makes and breaks them; the core adds their forces,
// and counts them as ties.
#pragma once

#include "model/model.h"
#include "neighbours/pairs.h"

// The end of a spring that an owned agent has.
typedef struct {
  Row row, partner; // the second is ROW_NONE if it is tied to a point
  uint32_t kind;    // among the model's laws
  float force[3];
} Spring;

// What the feature knows of an owned agent's springs, those within bodies included.
typedef struct {
  bool (*joins)(const struct World *world, size_t kind, Row row, uint64_t partner);
  const Position *(*anchor)(const struct World *world, size_t kind, Row row); // NULL if it has none
  void (*add_partners)(const struct World *world, Row row, RowList *found);
} SpringOps;

// All zeros is none. It is valid in an exchanged world.
typedef struct {
  const SpringOps *ops;
  LIST(Spring) list; // all but those between siblings
  Pairs ties;        // scratch
} Springs;

// Of a spring of this length between two agents. It is negative where the spring pushes.
static inline double spring_tension(const SpringLaw *law, double length, Position a, Position b) {
  return law->stiffness * (length - (law->length >= 0 ? law->length : (double)a.radius + b.radius));
}
// Finds the force of a spring. False if it breaks.
bool springs_stretch(const struct World *world, Spring *spring);
// The contacts, and after them the pairs that have a spring and do not touch.
const Pairs *springs_find_ties(struct World *world);
