// Extrapolates an opening's mean pressure from two sections behind it.
#include "features/fluid/opening_pressure.h"

#include "base/exact.h"

// In spacings. The second is twice the first.
static const double depths[2] = {3, 6};

typedef struct {
  Vec at[2];
  double area;
} PressureProbe;

void opening_pressure_extrapolate(FluidField *field, const Boltzmann *solver, int opening, double *pressure) {
  const FluidDomain *domain = &solver->domain;
  const FluidOpenings *openings = &solver->openings;
  LIST(PressureProbe) probes = {0};
  for (const OpeningLink *link = openings->own_links.items;
       link < openings->own_links.items + openings->own_links.count; link++) {
    const OpeningFace *face = &openings->faces.items[link->face];
    PressureProbe probe = {.area = link_area(domain, link, face_outward_at(face, link))};
    bool is_clear = face->opening == opening;
    for (int i = 0; is_clear && i < 2; i++) {
      probe.at[i] =
          vec_add_scaled(link->hit.point, face_outward_at(face, link), -depths[i] * domain->spacing);
      is_clear = boundary_clearance(domain->model, probe.at[i], domain->spacing) >= domain->spacing;
      field_want(field, (Bounds){probe.at[i], probe.at[i]});
    }
    if (is_clear) LIST_PUSH(probes, probe);
  }
  field_fetch(field, solver->comm);
  ExactSum sum = {0}, area = {0};
  for (const PressureProbe *probe = probes.items; probe < probes.items + probes.count; probe++) {
    exact_add(&sum,
              probe->area * (2 * field_pressure(field, probe->at[0]) - field_pressure(field, probe->at[1])));
    exact_add(&area, probe->area);
  }
  free(probes.items);
  double total = exact_total(&sum, solver->comm), whole = exact_total(&area, solver->comm);
  if (whole > 0) *pressure = total / whole;
}
