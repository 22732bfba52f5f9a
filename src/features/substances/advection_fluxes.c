// Samples the flows on the faces of a substance's grid.
#include "features/substances/advection_fluxes.h"

#include "base/exact.h"
#include "features/fluid/fluid.h"

// A face of the space is sampled this share of a cell within it, since a flow's region may end there.
static const double inset = 1e-7;
// A jump in the velocity runs along an edge if its share across it is less than this.
static const double tangent_share = 0.05;

// Up to this share of what crosses an opening may seem to go the wrong way, at its rim. That is left out, or
// an outlet would let in fluid that carries nothing.
static const double stray_share = 0.1;

// In place of a part of the medium.
enum { COMPUTED = MEDIUM_PARTS };

typedef struct {
  Fluxes *fluxes;
  Medium *medium;
  World *world;
  Error *error;
  PointList asked;
  LIST(double) velocities;
} Sampler;

static void add_space_element(Fluxes *fluxes, const World *world, uint32_t fragment, int face,
                              double aperture, Vec point) {
  int axis = face / 2;
  Vec outward = {0};
  outward.at[axis] = face % 2 ? 1 : -1;
  int opening = fluid_is_computed(world->model) ? fluid_opening_at(world, point, outward) : NO_INDEX;
  point.at[axis] -= outward.at[axis] * inset * fluxes->grid->lattice->spacing.at[axis];
  LIST_PUSH(fluxes->boundary,
            (BoundaryElement){fragment, face, opening, axis, outward.at[axis] * aperture, point});
}

static void add_space_face(Fluxes *fluxes, const World *world, int axis, int side) {
  const CutGrid *grid = fluxes->grid;
  const Lattice *lattice = grid->lattice;
  if (lattice->size == 0 || lattice->beside[axis][side] != NO_RANK) return;
  CellBlock layer = lattice->own;
  layer.first[axis] += side ? layer.count[axis] - 1 : 0;
  layer.count[axis] = 1;
  BLOCK_EACH(layer) {
    uint32_t cell = (uint32_t)lattice_index(lattice, x, y, z),
             index = cell + (side ? (uint32_t)lattice->stride[axis] : 0);
    if (grid->aperture[axis][index] > 0)
      add_space_element(fluxes, world, cell, 2 * axis + side, grid->aperture[axis][index],
                        cut_grid_centroid(grid, axis, index));
  }
}

static void add_openings_in_walls(Fluxes *fluxes, const World *world) {
  WallElements walls = {0};
  cut_grid_add_walls(fluxes->grid, &walls);
  for (size_t i = 0; i < walls.count; i++) {
    const WallElement *wall = &walls.items[i];
    int opening = fluid_opening_at(world, wall->point, wall->outward);
    if (opening != NO_INDEX)
      LIST_PUSH(fluxes->boundary, (BoundaryElement){wall->fragment, NO_INDEX, opening, wall->axis,
                                                    wall->aperture, wall->point});
  }
  free(walls.items);
}

void fluxes_init(Fluxes *fluxes, CutGrid *grid, const World *world) {
  *fluxes = (Fluxes){.grid = grid, .of_faces = NEW(double, grid->faces.count)};
  for (int axis = 0; axis < world->box->dimensions; axis++) {
    fluxes->across[axis] = lattice_array(grid->lattice);
    for (int side = 0; side < 2; side++) add_space_face(fluxes, world, axis, side);
  }
  for (size_t i = 0; i < grid->faces.count; i++) {
    const CutFace *face = &grid->faces.items[i];
    bool is_upper = face->upper == NO_FRAGMENT;
    if (!face_is_inner(face))
      add_space_element(fluxes, world, is_upper ? face->lower : face->upper, 2 * face->axis + is_upper,
                        face->aperture, face->centroid);
  }
  if (grid->obstacles && fluid_opening_count(world->model) > 0) add_openings_in_walls(fluxes, world);
}

static void free_points(PointList *points) {
  for (int axis = 0; axis < 3; axis++) free(points->at[axis].items);
}

static void release_tools(Fluxes *fluxes) {
  for (int axis = 0; axis < 3; axis++) {
    InnerFaces *open = &fluxes->open[axis];
    free(open->plain.items);
    free(open->others.items);
    free_points(&open->centroids);
    *open = (InnerFaces){0};
  }
  multigrid_free(fluxes->solver);
  fluxes->solver = NULL;
}

void fluxes_free(Fluxes *fluxes) {
  for (int axis = 0; axis < 3; axis++) free(fluxes->across[axis]);
  free(fluxes->of_faces);
  free(fluxes->ports.items);
  free(fluxes->boundary.items);
  release_tools(fluxes);
}

static void add_point(PointList *points, Vec point) {
  for (int axis = 0; axis < 3; axis++) LIST_PUSH(points->at[axis], point.at[axis]);
}

static void fail_at(const Sampler *sampler, double velocity, Vec point) {
  error_at(
      sampler->error, flow_settings(sampler->world->model)->medium.origin,
      "at step %u, the flows have a velocity of %g at [%g, %g, %g], where they carry a substance; keep it "
      "finite there, or confine the flow with 'in'",
      sampler->world->step, isnan(velocity) ? NAN : velocity, point.x, point.y, point.z);
}

// Collective. One component of the velocity at the points. The result lasts until the next call.
static const double *sample(Sampler *sampler, PointList *list, int source, int axis) {
  size_t count = list->at[0].count, room = points_padded(count + 1);
  for (int i = 0; i < 3; i++) {
    while (list->at[i].count < room) LIST_PUSH(list->at[i], 0);
    list->at[i].count = count;
  }
  LIST_RESERVE(sampler->velocities, room);
  Points points = {{list->at[0].items, list->at[1].items, list->at[2].items}, count};
  double *velocities = sampler->velocities.items, *out[FLUID_PARTS] = {0};
  out[FLUID_VELOCITY + axis] = velocities;
  if (source == COMPUTED)
    fluid_sample_anywhere(sampler->world, &points, out);
  else
    medium_sample(sampler->medium, (MediumPart)source, axis, &points, velocities, sampler->error);
  for (size_t i = 0; i < count; i++) {
    if (isfinite(velocities[i])) continue;
    fail_at(sampler, velocities[i], points_get(&points, i));
    velocities[i] = 0;
  }
  return velocities;
}

static void ask(Sampler *sampler, Vec point) {
  add_point(&sampler->asked, point);
}

// Collective. Likewise, at the points that were asked for, which are then forgotten.
static const double *answer(Sampler *sampler, int source, int axis) {
  const double *velocities = sample(sampler, &sampler->asked, source, axis);
  for (int i = 0; i < 3; i++) sampler->asked.at[i].count = 0;
  return velocities;
}

// The cells whose lower faces are those of the rank's cells, without the faces of the space.
static CellBlock inner_faces(const Lattice *lattice, int axis) {
  CellBlock block = lattice->own;
  if (lattice->size == 0) return block;
  bool has_lower = lattice->beside[axis][0] != NO_RANK, has_upper = lattice->beside[axis][1] != NO_RANK;
  block.first[axis] += !has_lower;
  block.count[axis] += (uint32_t)(has_lower + has_upper) - 1;
  return block;
}

static void list_open_faces(const CutGrid *grid, int axis, InnerFaces *open) {
  CellBlock block = inner_faces(grid->lattice, axis);
  BLOCK_EACH(block) {
    Row index = (Row)lattice_index(grid->lattice, x, y, z);
    if (grid->aperture[axis][index] == 0) continue;
    LIST_PUSH(open->plain, index);
    add_point(&open->centroids, cut_grid_centroid(grid, axis, index));
  }
  for (Row i = 0; i < grid->faces.count; i++) {
    const CutFace *face = &grid->faces.items[i];
    if (face->axis != axis || !face_is_inner(face)) continue;
    LIST_PUSH(open->others, i);
    add_point(&open->centroids, face->centroid);
  }
}

static void add_inner_fluxes(Sampler *sampler, int source, int axis) {
  Fluxes *fluxes = sampler->fluxes;
  const CutGrid *grid = fluxes->grid;
  InnerFaces *open = &fluxes->open[axis];
  if (!open->centroids.at[0].items) list_open_faces(grid, axis, open);
  const double *velocity = sample(sampler, &open->centroids, source, axis),
               per_length = 1 / grid->lattice->spacing.at[axis];
  for (size_t i = 0; i < open->plain.count; i++) {
    Row index = open->plain.items[i];
    fluxes->across[axis][index] += *velocity++ * per_length * grid->aperture[axis][index];
  }
  for (size_t i = 0; i < open->others.count; i++) {
    Row index = open->others.items[i];
    fluxes->of_faces[index] += *velocity++ * per_length * grid->faces.items[index].aperture;
  }
}

static bool lets_through(const BoundaryElement *element, int source) {
  return (source == COMPUTED ? element->opening : element->face) != NO_INDEX;
}

// The elements of one fragment see a tilted opening along each axis, and only their sum is its flux.
static void add_port(Fluxes *fluxes, Map *port_of, const BoundaryElement *element, int source,
                     double inflow) {
  FluxPort port = {element->fragment, element->face, source == COMPUTED ? element->opening : NO_INDEX, 0};
  uint64_t key = ((uint64_t)(port.opening + 1) << 3 | (uint64_t)(port.face + 1)) << 32 | port.fragment;
  uint32_t index = map_add(port_of, key, (uint32_t)fluxes->ports.count);
  if (index == fluxes->ports.count) LIST_PUSH(fluxes->ports, port);
  fluxes->ports.items[index].inflow += inflow;
}

static void add_ports(Sampler *sampler, int source) {
  Fluxes *fluxes = sampler->fluxes;
  const BoundaryElement *elements = fluxes->boundary.items;
  Map port_of = {0};
  for (int axis = 0; axis < sampler->world->box->dimensions; axis++) {
    double per_length = 1 / fluxes->grid->lattice->spacing.at[axis];
    for (size_t i = 0; i < fluxes->boundary.count; i++)
      if (elements[i].axis == axis && lets_through(&elements[i], source)) ask(sampler, elements[i].point);
    const double *velocity = answer(sampler, source, axis);
    for (size_t i = 0; i < fluxes->boundary.count; i++) {
      if (elements[i].axis != axis || !lets_through(&elements[i], source)) continue;
      double outflow = *velocity++ * per_length * elements[i].aperture;
      if (outflow != 0) add_port(fluxes, &port_of, &elements[i], source, -outflow);
    }
  }
  map_free(&port_of);
}

static void add_source(Sampler *sampler, int source) {
  for (int axis = 0; axis < sampler->world->box->dimensions; axis++) add_inner_fluxes(sampler, source, axis);
  add_ports(sampler, source);
}

// Collective. Gives each opening the fluid's own flow rate, which the samples only approach.
static void match_openings(Fluxes *fluxes, const World *world) {
  Vec spacing = fluxes->grid->lattice->spacing;
  size_t count = fluid_opening_count(world->model);
  ExactSum *sums = NEW(ExactSum, 2 * count); // what enters, and what leaves
  double *factors = NEW(double, 2 * count);
  FluxPort *ports = fluxes->ports.items;
  for (size_t i = 0; i < fluxes->ports.count; i++)
    if (ports[i].opening != NO_INDEX)
      exact_add(&sums[2 * ports[i].opening + (ports[i].inflow < 0)], fabs(ports[i].inflow));
  for (size_t i = 0; i < count; i++) {
    double wanted = fluid_opening_inflow(world, i) / (spacing.x * spacing.y * spacing.z);
    size_t along = 2 * i + (wanted < 0), against = along ^ 1;
    double with = exact_total(&sums[along], world->comm), back = exact_total(&sums[against], world->comm);
    factors[against] = back > stray_share * with;
    factors[along] = with > 0 ? (fabs(wanted) + factors[against] * back) / with : 1;
  }
  for (size_t i = 0; i < fluxes->ports.count; i++)
    if (ports[i].opening != NO_INDEX)
      ports[i].inflow *= factors[2 * ports[i].opening + (ports[i].inflow < 0)];
  free(factors);
  free(sums);
}

typedef struct {
  uint32_t index;
  Vec edge, outward;
  double across, squares; // of the jump in the velocity there
} EdgeCell;

// The edge of a flow's region is a staircase of faces, which has sources and sinks even if the flow runs
// along it. Those are left out of the target.
static void clear_tangent_edge(Sampler *sampler, const Region *region, double *target) {
  const Lattice *lattice = sampler->fluxes->grid->lattice;
  int dimensions = lattice->box->dimensions;
  double reach = 0;
  for (int axis = 0; axis < dimensions; axis++) reach = fmax(reach, 0.51 * lattice->spacing.at[axis]);
  LIST(EdgeCell) cells = {0};
  BLOCK_EACH(lattice->own) {
    EdgeCell cell = {.index = (uint32_t)lattice_index(lattice, x, y, z)};
    Vec centre = lattice_centre(lattice, x, y, z);
    double distance = target[cell.index] == 0 ? reach : region_distance(region, centre, reach, &cell.outward);
    cell.edge = vec_sub(centre, vec_scale(cell.outward, distance));
    if (fabs(distance) < reach) LIST_PUSH(cells, cell);
  }
  for (int axis = 0; axis < dimensions; axis++) {
    for (size_t i = 0; i < 2 * cells.count; i++) {
      const EdgeCell *cell = &cells.items[i / 2];
      ask(sampler, vec_add(cell->edge, vec_scale(cell->outward, (i % 2 ? 1e-3 : -1e-3) * reach)));
    }
    const double *velocities = answer(sampler, MEDIUM_AS_WRITTEN, axis);
    for (size_t i = 0; i < cells.count; i++) {
      double jump = velocities[2 * i + 1] - velocities[2 * i];
      cells.items[i].across += jump * cells.items[i].outward.at[axis];
      cells.items[i].squares += jump * jump;
    }
  }
  for (size_t i = 0; i < cells.count; i++)
    if (fabs(cells.items[i].across) < tangent_share * sqrt(cells.items[i].squares))
      target[cells.items[i].index] = 0;
  free(cells.items);
}

// A flow keeps the divergence that it was written with, but gets none from walls.
static void find_target(Sampler *sampler, double *target) {
  const CutGrid *grid = sampler->fluxes->grid;
  const Model *model = sampler->world->model;
  fluxes_sum_outflows(sampler->fluxes, true, target);
  for (size_t i = 0; grid->is_cut && i < grid->own.count; i++) {
    uint32_t index = grid->own.items[i];
    if (index >= grid->lattice->size || grid->is_cut[index]) target[index] = 0;
  }
  for (size_t i = 0; i < flow_settings(model)->flows.count; i++) {
    const Flow *flow = &flow_settings(model)->flows.items[i];
    if (!flow->why_not_medium && flow->region != NO_INDEX)
      clear_tangent_edge(sampler, model->regions.items[flow->region].shape, target);
  }
}

static void clear(Fluxes *fluxes) {
  const CutGrid *grid = fluxes->grid;
  for (int axis = 0; axis < grid->lattice->box->dimensions; axis++)
    memset(fluxes->across[axis], 0, grid->lattice->size * sizeof(double));
  memset(fluxes->of_faces, 0, grid->faces.count * sizeof(double));
  fluxes->ports.count = 0;
}

void fluxes_find(Fluxes *fluxes, Medium *medium, World *world, Error *error) {
  const MediumSettings *settings = &flow_settings(world->model)->medium;
  bool is_computed = fluid_is_computed(world->model);
  Sampler sampler = {.fluxes = fluxes, .medium = medium, .world = world, .error = error};
  double *target = cut_grid_array(fluxes->grid);
  clear(fluxes);
  if (settings->has[MEDIUM_AS_WRITTEN]) {
    add_source(&sampler, MEDIUM_AS_WRITTEN);
    find_target(&sampler, target);
  }
  if (settings->has[MEDIUM_INCOMPRESSIBLE]) add_source(&sampler, MEDIUM_INCOMPRESSIBLE);
  if (is_computed) {
    add_source(&sampler, COMPUTED);
    match_openings(fluxes, world);
  }
  free_points(&sampler.asked);
  free(sampler.velocities.items);
  if (!fluxes_project(fluxes, target, is_computed, world->comm))
    error_at(
        error, (Origin){world->model->path, 0},
        "at step %u, the flow cannot be made free of divergence on a substance's grid; change its 'spacing'",
        world->step);
  free(target);
  if (fluxes->finds++ == 0) release_tools(fluxes);
}

// The index of the cell that holds one of the rank's fragments.
static uint32_t cell_of(const CutGrid *grid, uint32_t index) {
  if (index < grid->lattice->size) return index;
  LatticeIndex cell = fragment_cell(grid->lattice, cut_grid_id(grid, index));
  return (uint32_t)lattice_index(grid->lattice, cell.at[0], cell.at[1], cell.at[2]);
}

static bool is_within_cell(const CutGrid *grid, const CutFace *face) {
  return cut_grid_id(grid, face->lower) >> FRAGMENT_BITS == cut_grid_id(grid, face->upper) >> FRAGMENT_BITS;
}

void fluxes_merge_fragments(Fluxes *whole, const Fluxes *cut) {
  const CutGrid *grid = cut->grid;
  const Lattice *lattice = grid->lattice;
  for (int axis = 0; axis < lattice->box->dimensions; axis++)
    memcpy(whole->across[axis], cut->across[axis], lattice->size * sizeof(double));
  for (size_t i = 0; i < grid->faces.count; i++) {
    const CutFace *face = &grid->faces.items[i];
    if (!face_is_inner(face) || is_within_cell(grid, face)) continue;
    size_t above = cut_grid_is_own(grid, face->upper) ? cell_of(grid, face->upper) : 0,
           below = cut_grid_is_own(grid, face->lower)
                       ? cell_of(grid, face->lower) + lattice->stride[face->axis]
                       : 0;
    if (above) whole->across[face->axis][above] += cut->of_faces[i];
    if (below && below != above) whole->across[face->axis][below] += cut->of_faces[i];
  }
  whole->ports.count = 0;
  for (size_t i = 0; i < cut->ports.count; i++) {
    FluxPort port = cut->ports.items[i];
    port.fragment = cell_of(grid, port.fragment);
    LIST_PUSH(whole->ports, port);
  }
}

static double counted(double outflow, bool is_net) {
  return is_net || outflow > 0 ? outflow : 0;
}

void fluxes_sum_outflows(const Fluxes *fluxes, bool is_net, double *outflows) {
  const CutGrid *grid = fluxes->grid;
  const Lattice *lattice = grid->lattice;
  for (size_t i = 0; i < grid->own.count; i++) {
    uint32_t index = grid->own.items[i];
    double sum = 0;
    for (int axis = 0; index < lattice->size && axis < lattice->box->dimensions; axis++)
      sum += counted(fluxes->across[axis][index + lattice->stride[axis]], is_net) +
             counted(-fluxes->across[axis][index], is_net);
    outflows[index] = sum;
  }
  for (size_t i = 0; i < grid->faces.count; i++) {
    const CutFace *face = &grid->faces.items[i];
    if (!face_is_inner(face)) continue;
    outflows[face->lower] += counted(fluxes->of_faces[i], is_net);
    outflows[face->upper] += counted(-fluxes->of_faces[i], is_net);
  }
  for (size_t i = 0; i < fluxes->ports.count; i++)
    outflows[fluxes->ports.items[i].fragment] += counted(-fluxes->ports.items[i].inflow, is_net);
}
