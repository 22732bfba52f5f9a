#include "features/traffic/lane_changes.h"

#include "base/map.h"
#include "features/traffic/drivers.h"

// In m/s². Traffic keeps right, even at a small loss.
static const float gain_to_go_left = 0.4F, gain_to_go_right = -0.2F;
static const double least_safe_braking = 2, braking_at_full_risk = 6;
static const double seconds_between_looks = 2, seconds_for_a_change = 10;

typedef struct {
  const Roadway *roadway;
  int side; // 1 for the left, or -1
  Changing batch;
  const Spot *spots[DRIVERS];
  size_t count;
} Survey;

static void decide(Survey *survey) {
  const Roadway *roadway = survey->roadway;
  KERNEL_CALL(drivers_change, &survey->batch, survey->count);
  for (size_t i = 0; i < survey->count; i++) {
    if (!survey->batch.changes[i]) continue;
    Trip *trip = &roadway->trips[survey->spots[i]->row];
    trip->bearing =
        bearing_shifted(roadway->network, trip->bearing, trip->bearing.lane + (uint32_t)survey->side);
    trip->bend = trip->asked = trip->stuck = trip->signals[0] = trip->signals[1] = 0;
    trip->permit = PERMIT_NONE;
  }
  survey->count = 0;
}

// The changes to the nearest lane that leads on, positive to the left.
static int changes_needed(const Network *network, Bearing bearing) {
  Slice lanes = network_road_of(network, bearing.lane)->lanes;
  for (int changes = 1; bearing_is_stranded(bearing) && (uint32_t)changes < lanes.count; changes++)
    for (int side = -1; side <= 1; side += 2) {
      uint32_t lane = bearing.lane + (uint32_t)(side * changes);
      if (lane - lanes.first < lanes.count && network_link_to(network, lane, bearing.next_road) != NO_LANE)
        return side * changes;
    }
  return 0;
}

// The changes that are needed, if the end of the road is near enough to make them.
static int changes_due(const Network *network, Bearing bearing, double offset) {
  const Lane *lane = network_lane(network, bearing.lane);
  int changes = changes_needed(network, bearing);
  return lane->length - offset < (abs(changes) + 1) * seconds_for_a_change * lane->limit ? changes : 0;
}

static void consider(Survey *survey, const Spot *spot, bool must) {
  const Roadway *roadway = survey->roadway;
  const Occupancy *occupancy = roadway->occupancy;
  const Trip *trip = &roadway->trips[spot->row];
  double rear = spot->offset - spot->length;
  bool meets_entrants = rear < LONGEST_VEHICLE + LEAST_GAP &&
                        occupancy->lanes[network_road_of(roadway->network, spot->lane)->lanes.first].waiter;
  if (rear < 0 || meets_entrants || trip->permit != PERMIT_NONE) return;
  Bearing other = bearing_shifted(roadway->network, trip->bearing, spot->lane + (uint32_t)survey->side);
  if (!must && bearing_is_stranded(other) && changes_due(roadway->network, other, spot->offset) != 0) return;
  uint32_t own = (uint32_t)(spot - occupancy->spots.items),
           next = occupancy_seek(occupancy, other.lane, spot->offset);
  Sighting leader = outlook_ahead(roadway, spot->id, &other, spot->offset, next).leader, followers[2];
  if (leader.gap < LEAST_GAP || !outlook_behind(roadway, other.lane, rear, next, &followers[1])) return;
  outlook_behind(roadway, spot->lane, rear, own, &followers[0]);
  Changing *batch = &survey->batch;
  size_t i = survey->count++;
  survey->spots[i] = spot;
  drivers_set(&batch->drivers, i, roadway, spot,
              roadway_desired_speed(roadway, spot->row, network_lane(roadway->network, other.lane)->limit));
  others_set(&batch->leaders[0], i,
             outlook_ahead(roadway, spot->id, &trip->bearing, spot->offset, own + 1).leader);
  others_set(&batch->leaders[1], i, leader);
  for (int lane = 0; lane < 2; lane++) others_set(&batch->followers[lane], i, followers[lane]);
  batch->length[i] = spot->length;
  batch->politeness[i] = (float)roadway_setting(roadway, VEHICLE_POLITENESS, spot->row);
  batch->safe_braking[i] =
      (float)(least_safe_braking + (braking_at_full_risk - least_safe_braking) *
                                       roadway_setting(roadway, VEHICLE_OVERTAKING_RISK, spot->row));
  batch->threshold[i] = must ? -INFINITY : survey->side > 0 ? gain_to_go_left : gain_to_go_right;
  if (survey->count == DRIVERS) decide(survey);
}

// It signals only within sight of the lane's end, where all who heed signals can see it.
static int signal_if_due(const Roadway *roadway, const Spot *spot) {
  const Network *network = roadway->network;
  Trip *trip = &roadway->trips[spot->row];
  int changes = changes_due(network, trip->bearing, spot->offset);
  if (changes != 0 && network_lane(network, spot->lane)->length - spot->offset < network->sight)
    trip->signals[changes > 0] = 1;
  return changes;
}

void overtaking_decide(const Roadway *roadway) {
  const Network *network = roadway->network;
  const Occupancy *occupancy = roadway->occupancy;
  Survey survey = {.roadway = roadway, .side = roadway->step % 2 ? -1 : 1};
  // Each driver looks when its id, scrambled and moved on with the steps, passes through this window.
  uint32_t window = (uint32_t)(UINT32_MAX * lesser_of(2 * roadway->model->dt / seconds_between_looks, 1));
  uint32_t phase = roadway->step / 2 * window;
  for (const Spot *spot = occupancy->spots.items, *last = spot + occupancy->spots.count, *end; spot < last;
       spot = end) {
    if (spot->lane >= network->first_link) break;
    end = spot + occupancy->lanes[spot->lane].spots.count;
    Slice lanes = network_road_of(network, spot->lane)->lanes;
    bool has_side = spot->lane + (uint32_t)survey.side - lanes.first < lanes.count;
    for (; lanes.count > 1 && spot < end; spot++) {
      roadway_prefetch(roadway, spot, VEHICLE_OVERTAKING_RISK + 1);
      if (spot->row >= roadway->owned) continue;
      int due = spot->is_stranded ? signal_if_due(roadway, spot) : 0;
      if (due ? due * survey.side > 0 : has_side && map_hash(spot->id) + phase <= window)
        consider(&survey, spot, due != 0);
    }
  }
  decide(&survey);
}
