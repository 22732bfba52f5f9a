// The computed fluid, as other features and the output see it. All is in the model's units.
#pragma once

#include "geometry/points.h"
#include "language/parser.h"
#include "lattice/tiling.h"
#include "world/world.h"

// What is known of the fluid at a point.
enum { FLUID_VELOCITY, FLUID_PRESSURE = 3, FLUID_SHEAR_RATE, FLUID_PARTS };

// Whether the model has a `fluid`. Known from LOAD_SURROUNDINGS on, as are its openings.
bool fluid_is_computed(const Model *model);
size_t fluid_opening_count(const Model *model);
const char *fluid_opening_name(const Model *model, size_t opening);
// A node for one of the parts, at the agent's own position.
const Node *fluid_node(struct Loader *loader, int part);
// Reads `fluid.NAME` for a name that the flows do not know. False if the fluid does not know it either.
bool fluid_read_value(Parser *parser, const char *name, Value *value);
// Fails where an expression comes before the fluid is solved.
void fluid_need_solved(Parser *parser);

// The rest needs a computed fluid, and a world that the fluid's HOOK_PREPARE has seen. The flow changes only
// there and in HOOK_PRE_FORCE.

// The same on all ranks. It grows whenever the flow changes, and starts anew at a restart.
uint64_t fluid_revision(const World *world);
// Collective. The parts at any points, which may differ from rank to rank; any of `out` may be NULL. The
// velocity falls to 0 at a wall and continues through an opening. Deep in a wall all parts are 0.
void fluid_sample_anywhere(World *world, const Points *points, double *const out[FLUID_PARTS]);
// The opening to which a point on the fluid's boundary belongs, or NO_INDEX for a wall. `outward` is the
// boundary's unit normal there. The boundary is made of the walls and of the space's faces.
int fluid_opening_at(const World *world, Vec point, Vec outward);
// The volume that enters in a unit of time; negative where it leaves. Over the openings it adds up to 0,
// as nearly as the flow is solved.
double fluid_opening_inflow(const World *world, size_t opening);

// The lattice. Cell (i, j, k) has its centre at origin + spacing * (i + 0.5, j + 0.5, k + 0.5). It may reach
// a few cells beyond the space's faces. Only the tiles in or beside the fluid exist.
typedef struct {
  Vec origin, spacing;
  uint32_t cells[3];
  Tiling tiling;
} FluidGrid;

const FluidGrid *fluid_grid(const Model *model);
// The ids of this rank's tiles, in rising order. METIS shares them out, so they form no block.
const uint64_t *fluid_own_tiles(const World *world, size_t *count);
// One part in each cell of one of those, in the order of tiling_offset(). NaN where there is no fluid.
void fluid_tile_values(const World *world, size_t index, int part, float *values);
