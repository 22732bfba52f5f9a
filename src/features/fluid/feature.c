// The fluid: a flow that holon computes.
#include "features/fluid/fluid.h"

bool fluid_is_computed(const Model *model) { return (void)model, false; }
size_t fluid_opening_count(const Model *model) { return (void)model, 0; }
const char *fluid_opening_name(const Model *model, size_t opening) { return (void)model, (void)opening, NULL; }
const Node *fluid_node(struct Loader *loader, int part) { return (void)loader, (void)part, NULL; }
bool fluid_read_value(Parser *parser, const char *name, Value *value) { return (void)parser, (void)name, (void)value, false; }
uint64_t fluid_revision(const World *world) { return (void)world, 0; }
void fluid_sample_anywhere(World *world, const Points *points, double *const out[FLUID_PARTS]) { (void)world, (void)points, (void)out; }
int fluid_opening_at(const World *world, Vec point, Vec outward) { return (void)world, (void)point, (void)outward, NO_INDEX; }
double fluid_opening_inflow(const World *world, size_t opening) { return (void)world, (void)opening, 0; }
const FluidGrid *fluid_grid(const Model *model) { return (void)model, NULL; }
const uint64_t *fluid_own_tiles(const World *world, size_t *count) { return (void)world, *count = 0, NULL; }
void fluid_tile_values(const World *world, size_t index, int part, float *values) { (void)world, (void)index, (void)part, (void)values; }

Feature fluid_feature = {0};
