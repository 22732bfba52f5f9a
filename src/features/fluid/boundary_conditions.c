// What comes back along the links that the boundary cuts: from walls, moving faces and openings.
#include "features/fluid/boltzmann.h"

// Fluxes are added up in fixed point, which no order changes.
static const double flux_quantum = 0x1p-44;

// Of a cell at an opening. At twice this its own shear is no longer used, since that would feed on itself.
static const double trusted_reynolds = 2.5;

static const FluidOpening *opening_of(const Boltzmann *solver, const OpeningFace *face) {
  return &fluid_settings(solver->domain.model)->openings[face->opening];
}

// Between two walls that are under two cells apart there is nothing to interpolate with.
static void plan_bounces(Boltzmann *solver) {
  const FluidLinks *links = &solver->links;
  size_t padded = points_padded(links->cut.count);
  Bounces *bounces = &solver->bounces;
  *bounces = (Bounces){NEW(uint32_t, padded), NEW(uint32_t, padded), NEW(uint32_t, padded),
                       NEW(float, padded), NEW(float, padded)};
  for (size_t i = 0; i < links->cut.count; i++) {
    CutLink link = links->cut.items[i];
    uint32_t leaving = population_slot(links->directions, link.cell, link.direction),
             following = links->sources[leaving];
    bool is_cut = links_slot_is_cut(links, following);
    bounces->leaving[i] = leaving;
    bounces->following[i] = is_cut ? leaving : following;
    bounces->returning[i] = population_slot(links->directions, link.cell, direction_opposite(link.direction));
    bounces->weights[i] = is_cut ? 0 : (1 - 2 * link.share) / (1 + 2 * link.share);
  }
}

static void drive_link(Boltzmann *solver, uint32_t link, int drive, double flux, bool lets_in) {
  if (flux != 0)
    LIST_PUSH(solver->driven,
              (DrivenLink){link, (uint32_t)drive, (float)((1 + solver->bounces.weights[link]) * flux),
                           lets_in ? (float)flux : 0});
}

static float slope_along(const FluidDomain *domain, const OpeningFace *face, Vec point, Vec way) {
  return (float)(2 * (face_profile_at(domain, face, vec_add_scaled(point, way, 0.25)) -
                      face_profile_at(domain, face, vec_add_scaled(point, way, -0.25))));
}

static FaceLink plan_face_link(const FluidDomain *domain, const OpeningFace *face, const OpeningLink *link) {
  Vec outward = face_outward_at(face, link), centre = domain_centre(domain, link->cell),
      way = domain_way(domain, DIRECTION[link->direction]);
  double across = vec_dot(direction_vector(link->direction), outward), middle = fmin(link->hit.share, 0.5);
  return (FaceLink){.link = link->link,
                    .face = link->face,
                    .area = (float)link_area(domain, link, outward),
                    .depth = (float)(link->hit.share * across),
                    .outward = {(float)outward.x, (float)outward.y, (float)outward.z},
                    .beyond = (float)((0.5 - link->hit.share) * across),
                    .at_cell = (float)fmax(face_profile_at(domain, face, centre), 0),
                    .at_middle =
                        (float)fmax(face_profile_at(domain, face, vec_add_scaled(centre, way, 0.5)), 0),
                    .slope = slope_along(domain, face, vec_add_scaled(centre, way, middle), way),
                    .slope_at_cell = slope_along(domain, face, centre, way)};
}

static void add_face_link(Boltzmann *solver, const OpeningLink *link) {
  const OpeningFace *face = &solver->openings.faces.items[link->face];
  FaceLink planned = plan_face_link(&solver->domain, face, link);
  LIST_PUSH(solver->face_links, planned);
  solver->links.cut.items[link->link].loaded = 0;
  double flux = planned.area * fmax(face_profile_at(&solver->domain, face, link->hit.point), 0);
  if (!opening_of(solver, face)->by_pressure)
    drive_link(solver, link->link, DRIVE_OPENINGS + face->opening, flux / solver->unit_fluxes[face->opening],
               true);
}

static void add_wall_link(Boltzmann *solver, uint32_t index) {
  const FluidDomain *domain = &solver->domain;
  CutLink link = solver->links.cut.items[index];
  if (link.box_face == NO_BOX_FACE || !fluid_face_moves(fluid_settings(domain->model), link.box_face)) return;
  for (int axis = 0; axis < domain->dimensions; axis++)
    drive_link(solver, index, DRIVE_FACES + 3 * link.box_face + axis,
               -6 * direction_weight(domain->dimensions, link.direction) * DIRECTION[link.direction][axis],
               false);
}

void conditions_init(Boltzmann *solver) {
  const FluidOpenings *openings = &solver->openings;
  plan_bounces(solver);
  leaks_plan(&solver->patches, &solver->domain, &solver->links);
  solver->amplitudes = NEW(double, openings->faces.count);
  for (size_t i = 0; i < openings->faces.count; i++)
    solver->unit_fluxes[openings->faces.items[i].opening] += openings->faces.items[i].unit_flux;
  for (uint32_t i = 0, next = 0; i < solver->links.cut.count; i++)
    if (next < openings->own_links.count && openings->own_links.items[next].link == i)
      add_face_link(solver, &openings->own_links.items[next++]);
    else
      add_wall_link(solver, i);
}

static Vec link_outward(const FaceLink *link) {
  return vec(link->outward[0], link->outward[1], link->outward[2]);
}

void boltzmann_gauge(Boltzmann *solver) {
  size_t count = solver->openings.faces.count;
  if (count == 0) return;
  uint64_t *sums = NEW(uint64_t, count);
  for (size_t i = 0; i < solver->face_links.count; i++) {
    const FaceLink *link = &solver->face_links.items[i];
    Vec outward = link_outward(link);
    double flux =
        -link->area * vec_dot(boltzmann_momentum(solver, solver->links.cut.items[link->link].cell), outward);
    if (fabs(flux) < 1) sums[link->face] += (uint64_t)llrint(flux / flux_quantum);
  }
  comm_sum(solver->comm, sums, count);
  for (size_t i = 0; i < count; i++)
    solver->amplitudes[i] =
        (double)(int64_t)sums[i] * flux_quantum / solver->openings.faces.items[i].unit_flux_in_cells;
  free(sums);
}

static double friction_at(const Boltzmann *solver, int face) {
  return solver->openings.faces.items[face].profile.values ? solver->viscosity * solver->amplitudes[face] : 0;
}

double conditions_gradient(const Boltzmann *solver, const FaceLink *link) {
  return friction_at(solver, link->face) +
         vec_dot(drives_vector(&solver->drives, DRIVE_FORCE), link_outward(link));
}

// A cell at an opening. The second is how the outward velocity changes across the face, if that is known.
typedef struct {
  Vec momentum, shear;
  bool has_shear;
} FaceCell;

static FaceCell read_face_cell(const Boltzmann *solver, uint32_t cell, Vec outward) {
  FaceCell found = {boltzmann_momentum(solver, cell),
                    .has_shear = solver->is_unsteady && solver->viscosity <= MOST_UNSTEADY_VISCOSITY};
  if (!found.has_shear) return found;
  const float *f = solver->populations + population_slot(solver->links.directions, cell, 0);
  Vec stress = vec_scale(found.momentum, -vec_dot(found.momentum, outward));
  for (int i = 1; i < solver->links.directions; i += 2)
    stress = vec_add_scaled(stress, direction_vector(i),
                            vec_dot(direction_vector(i), outward) *
                                (f[(size_t)i * MAX_LANES] + f[(size_t)(i + 1) * MAX_LANES]));
  found.shear = vec_scale(vec_add_scaled(stress, outward, -vec_dot(stress, outward)),
                          3 / (0.5 - 3 * solver->viscosity));
  return found;
}

// Anti-bounce-back sets the whole stress along a link, and not the pressure alone. So it is given the viscous
// shear too, that of the developed flow or else the cell's, and a duct ends as if it went on. What enters
// brings the momentum of that flow, since the cell's own would feed on itself.
static float held_at_pressure(const Boltzmann *solver, const FaceLink *link, const OpeningFace *face,
                              const FaceCell *cell) {
  CutLink cut = solver->links.cut.items[link->link];
  Vec step = direction_vector(cut.direction), outward = link_outward(link);
  double amplitude = solver->amplitudes[link->face],
         weight = direction_weight(solver->domain.dimensions, cut.direction);
  Vec velocity = amplitude > 0
                     ? vec_scale(outward, -amplitude * link->at_middle)
                     : vec_add_scaled(cell->momentum, outward, amplitude * (link->at_cell - link->at_middle));
  double friction = friction_at(solver, link->face),
         reynolds = fabs(amplitude) * face->peak / solver->viscosity,
         trust = cell->has_shear ? fmin(fmax(2 - reynolds / trusted_reynolds, 0), 1) : 0,
         viscous = friction * link->slope -
                   trust * (friction * link->slope_at_cell + solver->viscosity * vec_dot(step, cell->shear));
  double speed = vec_dot(step, velocity),
         density = solver->drives.at[DRIVE_OPENINGS + face->opening] + solver->relief +
                   3 * conditions_gradient(solver, link) * link->beyond,
         even = density + 4.5 * speed * speed - 1.5 * vec_dot(velocity, velocity) +
                9 * vec_dot(step, outward) * viscous;
  return (float)(2 * weight * even) - solver->populations[solver->bounces.leaving[link->link]];
}

static void hold_pressures(Boltzmann *solver, ConditionCursor *cursor, float *bounced) {
  uint32_t cell = UINT32_MAX;
  FaceCell found = {0};
  for (; cursor->face_links < solver->face_links.count; cursor->face_links++) {
    const FaceLink *link = &solver->face_links.items[cursor->face_links];
    if (link->link >= cursor->links) return;
    const OpeningFace *face = &solver->openings.faces.items[link->face];
    if (!opening_of(solver, face)->by_pressure) continue;
    if (cell != solver->links.cut.items[link->link].cell) {
      cell = solver->links.cut.items[link->link].cell;
      found = read_face_cell(solver, cell, link_outward(link));
    }
    bounced[link->link] = held_at_pressure(solver, link, face, &found);
    solver->bounces.leaks[link->link] = 0;
  }
}

// Sound would ring between the openings for as long as viscosity takes to cross the fluid. So the held
// pressures all yield together to what enters and does not leave, with the impedance of sound. That lets it
// out, and moves an incompressible fluid not at all.
// It must answer within the step, since any delay would feed some wave.
void conditions_relieve(Boltzmann *solver) {
  const double impedance = 1.7320508075688772;
  solver->relief = 0;
  if (!solver->is_unsteady || solver->openings.faces.count == 0) return;
  float *bounced = solver->populations + solver->links.first_link_slot;
  hold_pressures(solver, &(ConditionCursor){.links = SIZE_MAX}, bounced);
  uint64_t sum = 0;
  for (const FaceLink *link = solver->face_links.items;
       link < solver->face_links.items + solver->face_links.count; link++) {
    double flux = (double)bounced[link->link] - solver->populations[solver->bounces.leaving[link->link]];
    if (opening_of(solver, &solver->openings.faces.items[link->face])->by_pressure && fabs(flux) < 1)
      sum += (uint64_t)llrint(flux / flux_quantum);
  }
  double excess = (double)(int64_t)comm_total(solver->comm, sum) * flux_quantum, area = 0;
  const FluidSettings *settings = fluid_settings(solver->domain.model);
  for (size_t i = 0; i < settings->opening_count; i++)
    if (!settings->openings[i].by_pressure) excess += solver->drives.at[DRIVE_OPENINGS + i];
  for (const OpeningFace *face = solver->openings.faces.items;
       face < solver->openings.faces.items + solver->openings.faces.count; face++)
    if (opening_of(solver, face)->by_pressure) area += face->area;
  // The relief itself lets in a third of the area times itself.
  if (area > 0) solver->relief = -impedance * excess / (area * (1 + impedance / 3));
}

static void move_walls(Boltzmann *solver, ConditionCursor *cursor, float *bounced) {
  for (; cursor->driven < solver->driven.count; cursor->driven++) {
    DrivenLink link = solver->driven.items[cursor->driven];
    if (link.link >= cursor->links) return;
    float drive = (float)solver->drives.at[link.drive];
    bounced[link.link] += link.gain * drive;
    solver->bounces.leaks[link.link] += (link.inflow - link.gain) * drive;
  }
}

void conditions_apply(Boltzmann *solver, ConditionCursor *cursor, const FluidTile *tile) {
  const WallPatches *patches = &solver->patches;
  size_t end_cell = patches->end_of_tile[tile->row], first_link = cursor->links;
  if (end_cell == cursor->wall_cells) return;
  float *bounced = solver->populations + solver->links.first_link_slot;
  cursor->links = points_padded(patches->cells.items[end_cell - 1].end_link);
  KERNEL_CALL(boltzmann_bounce, &solver->bounces, first_link, cursor->links, solver->populations, bounced);
  move_walls(solver, cursor, bounced);
  hold_pressures(solver, cursor, bounced);
  leaks_return(patches, cursor->wall_cells, end_cell, solver->bounces.leaks, solver->leaks);
  cursor->wall_cells = end_cell;
}
