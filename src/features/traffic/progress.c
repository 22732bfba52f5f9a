// Advances a vehicle along its lanes, and notes the detectors that it passes.
#include "features/traffic/progress.h"

#include <string.h>

void progress_detect(const DrivingContext *context, Row row, uint32_t lane, double from, double to,
                     Detections *detections) {
  const TrafficSettings *roads = traffic_settings(context->model);
  uint32_t road = network_lane(context->network, lane)->road;
  if (lane >= context->network->first_link || !context->network->roads.items[road].has_detector) return;
  for (uint32_t i = ARRIVALS + 1; i < roads->detectors.count; i++) {
    const Detector *detector = &roads->detectors.items[i];
    if (from < detector->offset && detector->offset <= to &&
        road - detector->roads.first < detector->roads.count)
      LIST_PUSH(*detections, (Detection){row, i, lane});
  }
}

static void go_on(const DrivingContext *context, Row row, const Lane *lane) {
  Trip *trip = &context->trips[row];
  memmove(trip->trail + 1, trip->trail, sizeof trip->trail - sizeof *trip->trail);
  trip->trail[0] = trip->cursor.lane;
  trip->offset -= lane->length;
  trip->bend = 0;
  trip->cursor.lane = lane_is_link(lane) ? lane->to : trip->cursor.link;
  if (lane_is_link(lane)) return;
  trip->cursor.turns++;
  trip->asked = trip->stuck = 0;
  trip->permit = PERMIT_NONE;
  route_cursor_plan(context->model, context->ids[row], &trip->cursor);
}

void progress_follow_through(const DrivingContext *context, Row row, double from, Detections *detections) {
  Trip *trip = &context->trips[row];
  for (;;) {
    const Lane *lane = network_lane(context->network, trip->cursor.lane);
    progress_detect(context, row, trip->cursor.lane, from, trip->offset, detections);
    if (trip->offset <= lane->length) return;
    if (!lane_is_link(lane) && trip->cursor.link == NO_LANE) {
      LIST_PUSH(*detections, (Detection){row, ARRIVALS, trip->cursor.lane});
      trip->state = TRIP_OVER;
      trip->offset = lane->length;
      return;
    }
    go_on(context, row, lane);
    from = 0;
  }
}
