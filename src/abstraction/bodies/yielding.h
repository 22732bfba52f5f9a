// Members yield under load. Each remembers the load that it came to rest under, and leaves its body when that
// has changed by more than its ties could take within the tolerance. It then moves, and so loads the next.
// Smaller changes add up across a body at rest, which yields as a whole once they would have moved it.
#pragma once

#include "abstraction/bodies/bodies.h"
#include "motion/forces.h"

// After the rules have run. A member whose pushes have jumped is to leave, and is added to `changing`.
void yielding_check_pushes(Bodies *bodies, const Forces *forces, RowList *changing);
// Gives a member that leaves the push that it remembers, unless its rules have just worked that out.
void yielding_recall_push(const Bodies *bodies, Forces *forces, Row member);
// In a step that ends with a look: has the free agents remember their pushes, in case they join a body.
// Returns whether any is pushed.
bool yielding_remember_pushes(World *world, const Forces *forces);
// Members that have just been released, or that have just become siblings, no longer load each other as
// outsiders do. The rest load of such a one's neighbour is then taken anew, with the same excess.
void yielding_note_releases(World *world);
void yielding_note_unions(World *world, const Pairs *ties);

// Collective, before the bodies move. Ends the members' engagement in this step, and has those yield that
// cannot wait. Returns the number of owned members that are tied to outsiders.
size_t yielding_check_ties(Bodies *bodies, const Forces *forces);
// Has the members of moving bodies yield that could wait, so that few steps need a new pair list. Returns
// whether this rank has any.
bool yielding_collect_overdue(World *world);
// Has all the members of these bodies yield, for a cause among the yield states.
void yielding_dissolve(Bodies *bodies, const bool *marks, uint8_t cause);
