// Sums the forces on overloaded agents again, in more bits.
#include "motion/overload.h"

// An agent is small beside one that has this many times its radius.
enum { TIMES_LARGER = 4 };

typedef struct {
  int64_t force[3];
  uint64_t strain; // from all but small agents
} WideSum;

typedef struct {
  Map index_of;
  LIST(WideSum) sums;
} Overloaded;

static bool is_overloaded(const Forces *forces, const World *world, Row row) {
  return forces->contact.items[row].strain >= MAX_STRAIN && row < world->agents.table.owned;
}

// A term that is too large to be held is no small agent's.
static void add_term(Overloaded *overloaded, Row row, ContactForce term, bool is_small) {
  uint32_t index = map_add(&overloaded->index_of, (uint64_t)row + 1, (uint32_t)overloaded->sums.count);
  if (index == overloaded->sums.count) LIST_PUSH(overloaded->sums, (WideSum){0});
  WideSum *sum = &overloaded->sums.items[index];
  for (int axis = 0; axis < 3; axis++) sum->force[axis] += term.at[axis];
  if (!is_small || term.strain >= MAX_STRAIN) sum->strain += term.strain;
}

static void add_contacts(Overloaded *overloaded, const Forces *forces, const World *world) {
  Pairs borne = {0};
  for (size_t i = 0; i < world->contacts.first.count; i++) {
    Row a = world->contacts.first.items[i], b = world->contacts.second.items[i];
    if (is_overloaded(forces, world, a)) pairs_add(&borne, a, b);
    if (is_overloaded(forces, world, b)) pairs_add(&borne, b, a);
  }
  pairs_pad(&borne);
  ContactForce *terms = NEW(ContactForce, borne.first.count + MAX_LANES);
  KERNEL_CALL(forces_of_contacts, world, &borne, forces->force_quantum, terms);
  const Position *positions = world->agents.position;
  for (size_t i = 0; i < borne.first.count; i++) {
    Row row = borne.first.items[i];
    add_term(overloaded, row, terms[i],
             positions[borne.second.items[i]].radius * TIMES_LARGER < positions[row].radius);
  }
  free(terms);
  pairs_free(&borne);
}

bool overload_is_borne(const Forces *forces, const World *world) {
  Overloaded overloaded = {0};
  if (world->model->physics.stiffness > 0) add_contacts(&overloaded, forces, world);
  for (const Spring *spring = world->springs.list.items;
       spring < world->springs.list.items + world->springs.list.count; spring++)
    if (is_overloaded(forces, world, spring->row))
      add_term(&overloaded, spring->row, forces_of_spring(forces, spring), false);
  bool is_borne = true;
  for (size_t i = 0; i < overloaded.sums.count; i++) {
    const WideSum *sum = &overloaded.sums.items[i];
    is_borne &= sum->strain < MAX_STRAIN;
    for (int axis = 0; axis < 3; axis++) is_borne &= llabs(sum->force[axis]) <= INT32_MAX;
  }
  map_free(&overloaded.index_of);
  free(overloaded.sums.items);
  return is_borne;
}
