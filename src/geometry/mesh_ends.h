// Finds the ends of the vessel that a mesh bounds.
#pragma once

#include "geometry/mesh.h"

// Its capped holes; with fewer than two, also its flat faces and rounded tips. They are found at the first
// call, in no particular order, and belong to the mesh.
const VesselEnds *mesh_ends(Mesh *mesh);
