// What the turns of a pass do to objects and globals.
#pragma once

#include "world/world.h"

// Collective. As scene_commit(), but the last turn that sets a fact undoes all that earlier ones did to it.
void turn_facts_commit(Requests *requests, World *world, const TurnPass *pass, Comm *comm, Error *error);
