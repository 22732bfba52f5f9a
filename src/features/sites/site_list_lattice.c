// The sites of a lattice: those of its points that lie where agents may be.
#include "features/sites/site_list.h"
#include "world/floor_points.h"
#include "world/walls.h"

enum { MAX_LATTICE_STEPS = 26, CHECK_EVERY = 1 << 16, RECENT_POINTS = 1 << 18 };

// As a share of the spacing: how far sites and arcs keep from the walls of a floor.
static const double margin = 0.1;

// A column, a row, and a layer or floor.
typedef struct {
  int64_t at[3];
} LatticePoint;

static uint64_t id_of(const SiteLattice *lattice, LatticePoint spot) {
  return 1 + (uint64_t)spot.at[0] +
         lattice->counts[0] * ((uint64_t)spot.at[1] + lattice->counts[1] * (uint64_t)spot.at[2]);
}

static double stagger_of(const Model *model, int64_t row) {
  return site_settings(model)->layout != SITES_HEXAGONAL ? 0.5 : row % 2 ? 0.75 : 0.25;
}

static Vec point_of(const Model *model, LatticePoint spot) {
  const SiteLattice *lattice = &site_settings(model)->lattice;
  Vec point = model->box.origin;
  for (int axis = 0; axis < 3; axis++)
    point.at[axis] +=
        ((double)spot.at[axis] + (axis ? 0.5 : stagger_of(model, spot.at[1]))) * lattice->pitch[axis];
  return model_has_floors(model) ? building_ground(&model->building, (int)spot.at[2], vec2_of(point)) : point;
}

uint64_t lattice_id_near(const Model *model, Vec point) {
  const SiteLattice *lattice = &site_settings(model)->lattice;
  LatticePoint spot = {0};
  for (int axis = 2; axis >= 0; axis--) {
    if (lattice->pitch[axis] == 0) continue;
    double index = (point.at[axis] - model->box.origin.at[axis]) / lattice->pitch[axis] -
                   (axis ? 0.5 : stagger_of(model, spot.at[1]));
    spot.at[axis] = (int64_t)fmin(fmax(floor(index + 0.5), 0), (double)lattice->counts[axis] - 1);
  }
  if (model_has_floors(model)) spot.at[2] = building_floor_at(&model->building, point.z);
  return id_of(lattice, spot);
}

static bool is_allowed(const Model *model, Vec point) {
  int region = site_settings(model)->lattice.region;
  return (region == NO_INDEX || region_contains(model->regions.items[region].shape, point)) &&
         walls_allow(model, point);
}

// Each half of a flight of stairs has the sites of the floor at its end.
static bool is_site(const Model *model, LatticePoint spot, Vec point) {
  const Building *building = &model->building;
  double room = fmin(margin * site_settings(model)->lattice.spacing, BUILDING_MARGIN);
  return is_allowed(model, point) &&
         (building->floors.count == 0 ||
          (building_floor_at(building, point.z) == spot.at[2] &&
           building_room_at(building, (int)spot.at[2], building_fixed(building), vec2_of(point)) >= room));
}

// Each neighbour of a point asks too. `recent` has ids, with the answer as one more bit.
static bool recall_is_site(const Model *model, LatticePoint spot, Vec point, uint64_t *recent) {
  uint64_t id = id_of(&site_settings(model)->lattice, spot), *known = &recent[id % RECENT_POINTS];
  if (*known >> 1 != id) *known = id << 1 | is_site(model, spot, point);
  return *known & 1;
}

// The steps from a point in an even row, or an odd one, to its neighbours.
static size_t list_steps(const Model *model, bool odd, LatticePoint steps[MAX_LATTICE_STEPS]) {
  const SiteSettings *sites = site_settings(model);
  size_t count = 0;
  int64_t layers = sites->layout == SITES_CUBIC;
  for (int64_t z = -layers; z <= layers; z++)
    for (int64_t y = -1; y <= 1; y++)
      for (int64_t x = -1; x <= 1; x++) {
        int64_t axes = x * x + y * y + z * z;
        bool leans = sites->layout == SITES_HEXAGONAL ? x == (odd ? 1 : -1) : sites->lattice.diagonals;
        if (axes == 1 || (axes > 1 && leans)) steps[count++] = (LatticePoint){{x, y, z}};
      }
  return count;
}

// False if the step leaves the lattice.
static bool take_step(const Model *model, LatticePoint from, LatticePoint step, LatticePoint *to) {
  const Building *building = &model->building;
  for (int axis = 0; axis < 3; axis++) {
    int64_t count = (int64_t)site_settings(model)->lattice.counts[axis], at = from.at[axis] + step.at[axis];
    bool is_beyond = at < 0 || at == count;
    if (is_beyond && !model->box.periodic[axis]) return false;
    to->at[axis] = is_beyond ? (at + count) % count : at;
  }
  if (building->stairs.count == 0) return true;
  to->at[2] = building_floor_at(building, point_of(model, *to).z);
  LatticePoint back = {{from.at[0], from.at[1], to->at[2]}};
  return building_floor_at(building, point_of(model, back).z) == from.at[2];
}

// `first` has the lower id, so that both ends come to one answer.
static bool is_open(const Model *model, Vec first, Vec second) {
  const Building *building = &model->building;
  const Box *box = &model->box;
  if (building->floors.count > 0 &&
      !outline_is_clear(&building->floors.items[building_floor_at(building, first.z)].outline,
                        building_fixed(building), vec2_of(first), vec2_of(second),
                        margin * site_settings(model)->lattice.spacing))
    return false;
  if (model->walls.count == 0 && site_settings(model)->lattice.region == NO_INDEX) return true;
  Vec way = box_offset(box, box_position(box, first, 0), box_position(box, second, 0));
  return is_allowed(model, box_point(box, box_position(box, vec_add_scaled(first, way, 0.5), 0)));
}

// The inverse of comm_share().
static int64_t owner_of(uint64_t index, uint64_t total, const Comm *comm) {
  Comm other = {.size = comm->size, .rank = (int)((double)index / (double)total * comm->size)};
  for (Share share = comm_share(&other, total); index - share.first >= share.count;
       share = comm_share(&other, total))
    other.rank += index < share.first ? -1 : 1;
  return other.rank;
}

static void add_site(SiteList *site_list, const Model *model, LatticePoint spot, Vec point, uint64_t total,
                     uint64_t *recent, const Comm *comm) {
  const SiteLattice *lattice = &site_settings(model)->lattice;
  Share share = comm_share(comm, total);
  uint64_t id = id_of(lattice, spot);
  LatticePoint steps[MAX_LATTICE_STEPS], to;
  ListedArc arcs[MAX_LATTICE_STEPS];
  size_t count = 0;
  for (const LatticePoint *step = steps, *end = steps + list_steps(model, spot.at[1] % 2, steps); step < end;
       step++) {
    if (!take_step(model, spot, *step, &to)) continue;
    uint64_t other = id_of(lattice, to);
    Vec there = point_of(model, to);
    if (!recall_is_site(model, to, there, recent) ||
        !(id < other ? is_open(model, point, there) : is_open(model, there, point)))
      continue;
    int64_t axes = lattice->diagonals ? llabs(step->at[0]) + llabs(step->at[1]) + llabs(step->at[2]) : 1;
    arcs[count++] =
        (ListedArc){other, lattice->spacing * sqrt((double)axes),
                    other - 1 - share.first < share.count ? comm->rank : owner_of(other - 1, total, comm)};
  }
  site_list_add(site_list, (ListedSite){.id = id, .position = box_position(&model->box, point, 0)}, arcs,
                count);
}

bool site_list_lattice(SiteList *site_list, const Model *model, const Comm *comm, Error *error) {
  const uint64_t *counts = site_settings(model)->lattice.counts, total = counts[0] * counts[1] * counts[2];
  Share share = comm_share(comm, total);
  LatticePoint steps[MAX_LATTICE_STEPS];
  double degree = (double)list_steps(model, false, steps);
  uint64_t *recent = NEW(uint64_t, RECENT_POINTS);
  for (uint64_t done = 0; done < share.count; done++) {
    // Judged by those so far, so that a lattice which is far too fine is refused at once.
    double expected = (double)site_list->sites.count;
    if (site_list->sites.count == done) expected = done ? (double)share.count : 0;
    if (done % CHECK_EVERY == 0 && !site_list_fits(model, expected, expected * degree, error)) break;
    uint64_t index = share.first + done;
    LatticePoint spot = {{(int64_t)(index % counts[0]), (int64_t)(index / counts[0] % counts[1]),
                          (int64_t)(index / counts[0] / counts[1])}};
    Vec point = point_of(model, spot);
    if (recall_is_site(model, spot, point, recent))
      add_site(site_list, model, spot, point, total, recent, comm);
  }
  free(recent);
  if (comm_total(comm, site_list->sites.count) == 0)
    error_at(error, site_settings(model)->origin,
             "no point of the lattice lies where agents may be; narrow its spacing, or check 'in'");
  return comm_agree(comm, error);
}
