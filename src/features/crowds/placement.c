#include "features/crowds/placement.h"

#include "features/crowds/state.h"
#include "world/floor_points.h"
#include "world/walls.h"

#include <inttypes.h>

// A lot ends in its point's number, so that no two are equal.
enum { NUMBER_BITS = 40, POINTS_FOR_EACH = 8 };

static const double row_share = 0.8660254037844386, elbow_room = 1.01;

typedef struct {
  uint64_t lot;
  Vec point;
} Seat;

typedef LIST(Seat) Seats;

static Row fill(Nursery *nursery, const Supply *supply, uint64_t total, uint64_t first_id, Error *error);
static const Placement seating_placement = {.place = fill};

static uint64_t lot_of(const Model *model, size_t entry, uint64_t number) {
  RandomKey key = random_key(model->seed, 0, (uint64_t)model->start.items[entry].purpose);
  return (random_word(key, number, 0) >> (NUMBER_BITS + 1)) << NUMBER_BITS | number;
}

static bool lies_in(const Model *model, size_t entry, Vec point) {
  int region = model->start.items[entry].region;
  return region == NO_INDEX || region_contains(model->regions.items[region].shape, point);
}

static bool is_free(const Model *model, const Seating *seating, size_t entry, const Floor *floor, Vec point,
                    uint64_t number) {
  if (!lies_in(model, entry, point) || !outline_contains(&floor->room_outline, flat_of(point)) ||
      !floor_points_allow(model, point, model->building.clearance) || !walls_allow(model, point))
    return false;
  for (size_t earlier = 0; earlier < entry; earlier++)
    if (seating->bars[earlier] && lot_of(model, earlier, number) < seating->bars[earlier] &&
        lies_in(model, earlier, point))
      return false;
  return true;
}

static Bounds bounds_of(const Model *model, const Supply *supply) {
  Bounds space = {model->box.origin, vec_add(model->box.origin, model->box.size)};
  return supply->region == NO_INDEX
             ? space
             : bounds_intersection(space, region_bounds(model->regions.items[supply->region].shape));
}

// This rank's share of the points that an entry could take, in the order of their numbers.
static Seats find_seats(const World *world, const Seating *seating, size_t entry) {
  const Model *model = world->model;
  const Building *building = &model->building;
  const Box *box = world->box;
  Bounds bounds = bounds_of(model, &model->start.items[entry]);
  const double pitch[] = {seating->spacing, seating->spacing * row_share};
  uint64_t first[2], counts[2], whole[2];
  for (int axis = 0; axis < 2; axis++) {
    whole[axis] = (uint64_t)(box->size.at[axis] / pitch[axis]) + 1;
    first[axis] =
        (uint64_t)fmin((bounds.low.at[axis] - box->origin.at[axis]) / pitch[axis], (double)whole[axis]);
    counts[axis] = (uint64_t)fmax(
        floor((bounds.high.at[axis] - box->origin.at[axis]) / pitch[axis]) + 1 - (double)first[axis], 0);
  }
  Seats seats = {0};
  Share share = comm_share(world->comm, counts[1] * building->floors.count);
  for (uint64_t line = share.first; line < share.first + share.count; line++) {
    uint64_t level = line / counts[1], y = first[1] + line % counts[1];
    const Floor *floor = &building->floors.items[level];
    for (uint64_t x = first[0]; x < first[0] + counts[0]; x++) {
      Vec point = vec(box->origin.x + ((double)x + 0.5 * (double)(y % 2)) * pitch[0],
                      box->origin.y + (double)y * pitch[1], floor->height);
      uint64_t number = (level * whole[1] + y) * whole[0] + x;
      if (is_free(model, seating, entry, floor, point, number))
        LIST_PUSH(seats, (Seat){lot_of(model, entry, number), point});
    }
  }
  return seats;
}

static uint64_t count_below(const Seats *seats, uint64_t bar, const Comm *comm) {
  uint64_t count = 0;
  for (size_t i = 0; i < seats->count; i++) count += seats->items[i].lot < bar;
  return comm_total(comm, count);
}

// Returns how many points the entry has to choose from.
static uint64_t set_bar(const World *world, Seating *seating, size_t entry) {
  uint64_t wanted = (uint64_t)world->model->start.items[entry].count, bar = 0;
  Seats seats = find_seats(world, seating, entry);
  uint64_t found = comm_total(world->comm, seats.count);
  for (uint64_t bit = UINT64_C(1) << 63, taken = 0; bit && taken < wanted && wanted <= found; bit >>= 1) {
    uint64_t below = count_below(&seats, bar | bit, world->comm);
    if (below > wanted) continue;
    bar |= bit;
    taken = below;
  }
  seating->bars[entry] = bar;
  free(seats.items);
  return found;
}

// A coarse lattice is quicker to go through, where the walkers are few.
static double widest_spacing(const Model *model) {
  double area = INFINITY;
  for (size_t i = 0; i < model->start.count; i++)
    if (model->start.items[i].placement == &seating_placement)
      area = fmin(area, bounds_volume(bounds_of(model, &model->start.items[i]), 2) /
                            (model->start.items[i].count + 1));
  return sqrt(area / POINTS_FOR_EACH);
}

Seating seating_plan(const World *world, Error *error) {
  const Model *model = world->model;
  double tightest = fmax(2 * model->building.clearance * elbow_room,
                         sqrt(2 * model->box.size.x * model->box.size.y *
                              (double)model->building.floors.count / (double)(UINT64_C(1) << NUMBER_BITS)));
  Seating seating = {fmax(tightest, widest_spacing(model)), NEW(uint64_t, model->start.count)};
  for (size_t entry = 0; entry < model->start.count;) {
    const Supply *supply = &model->start.items[entry];
    uint64_t found = supply->placement == &seating_placement ? set_bar(world, &seating, entry) : UINT64_MAX;
    bool is_tight = seating.spacing == tightest;
    if ((double)found >= (is_tight ? 1 : 2) * supply->count) {
      entry++;
    } else if (is_tight) {
      Vec centre = bounds_centre(bounds_of(model, supply));
      error_at(error, supply->origin,
               "%.0f walkers do not fit in the area around (%.6g, %.6g), which has room for %" PRIu64
               "; add fewer, or give 'in' more floor",
               supply->count, centre.x, centre.y, found);
      break;
    } else {
      seating.spacing = fmax(tightest, seating.spacing / 2);
      entry = 0;
    }
  }
  return seating;
}

// The plan has allowed for the total.
static Row fill(Nursery *nursery, const Supply *supply, uint64_t total, uint64_t first_id, Error *error) {
  (void)total;
  World *world = nursery->machine->world;
  Agents *agents = &world->agents;
  const Seating *seating = &crowd_state(world)->seating;
  size_t entry = (size_t)(supply - world->model->start.items);
  Seats seats = find_seats(world, seating, entry);
  size_t count = 0;
  for (size_t i = 0; i < seats.count; i++)
    if (seats.items[i].lot < seating->bars[entry]) seats.items[count++] = seats.items[i];
  first_id += comm_offset(world->comm, count);
  if (!nursery_has_room(nursery, count, supply->origin, error)) count = 0;
  Row first = world_add_agents(world, count);
  for (Row i = 0; i < count; i++) {
    agents->table.id[first + i] = first_id + i;
    agents->type[first + i] = (uint8_t)supply->type;
    agents->place[first + i] = box_place(world->box, seats.items[i].point, 0);
  }
  free(seats.items);
  return first;
}

void seating_take_on(const Model *model, Supply *supply) {
  if (supply->kind == SUPPLY_RANDOM && types_hold(crowd_settings(model)->walkers, (unsigned)supply->type))
    supply->placement = &seating_placement;
}
