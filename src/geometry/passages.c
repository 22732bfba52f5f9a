// Links the waypoints that a walker can go straight between.
#include "geometry/passages.h"

#include "geometry/visibility.h"

#include <string.h>

static void open_points(Passages *passages) {
  const Building *building = passages->building;
  for (size_t i = 0; i < passages->waypoints->points.count; i++) {
    const Waypoint *point = &passages->waypoints->points.items[i];
    passages->point_is_open[i] = (point->owner == NO_OWNER || passages->blocks[point->owner]) &&
                                 building_room_at(building, point->floor, passages->barriers, point->at) >=
                                     LINK_MARGIN * building->clearance;
  }
}

Passages passages_create(const Building *building, const Waypoints *waypoints, const bool *blocks) {
  bool *own = memcpy(NEW(bool, building->obstacles.count), blocks, building->obstacles.count);
  Passages passages = {building,
                       waypoints,
                       own,
                       {own, NO_OWNER},
                       NEW(bool, waypoints->points.count),
                       NEW(WayLinks, waypoints->points.count)};
  open_points(&passages);
  return passages;
}

// The cells that may list an obstacle's edges, or hold a waypoint that it opens or closes.
typedef struct {
  int floor;
  CellRange cells;
} ObstacleCells;

static ObstacleCells cells_of(const Passages *passages, size_t obstacle) {
  int floor = passages->building->obstacles.items[obstacle].floor;
  return (ObstacleCells){
      floor, outline_cells(passages_outline(passages, floor), passages->building->obstacle_reach[obstacle])};
}

static bool overlap(CellRange a, CellRange b) {
  return a.first[0] <= b.last[0] && b.first[0] <= a.last[0] && a.first[1] <= b.last[1] &&
         b.first[1] <= a.last[1];
}

void passages_update(Passages *passages, const bool *blocks) {
  const Building *building = passages->building;
  LIST(ObstacleCells) changes = {0};
  for (size_t i = 0; i < building->obstacles.count; i++)
    if (passages->blocks[i] != blocks[i]) LIST_PUSH(changes, cells_of(passages, i));
  for (size_t i = 0; i < passages->waypoints->points.count; i++) {
    WayLinks *links = &passages->links[i];
    for (size_t k = 0; k < changes.count && links->items; k++) {
      if (changes.items[k].floor != passages->waypoints->points.items[i].floor ||
          !overlap(changes.items[k].cells, links->searched))
        continue;
      free(links->items);
      *links = (WayLinks){0};
    }
  }
  free(changes.items);
  memcpy(passages->blocks, blocks, building->obstacles.count);
  open_points(passages);
}

void passages_free(Passages *passages) {
  for (size_t i = 0; passages->links && i < passages->waypoints->points.count; i++)
    free(passages->links[i].items);
  free(passages->links);
  free(passages->blocks);
  free(passages->point_is_open);
}

typedef LIST(WayLink) WayLinkList;

// A point that has a twin leads only to that.
static void add_link(Visibility *view, uint32_t waypoint, double distance) {
  if (view->passages->waypoints->points.items[waypoint].twin < 0)
    LIST_PUSH(*(WayLinkList *)view->context,
              (WayLink){.from = waypoint & INT32_MAX, .length = (float)distance});
}

WayLinks *passages_links(Passages *passages, size_t waypoint) {
  WayLinks *links = &passages->links[waypoint];
  if (links->items) return links;
  const Waypoint *point = &passages->waypoints->points.items[waypoint];
  WayLinkList found = {0};
  if (waypoint > 0 && point[-1].twin >= 0)
    LIST_PUSH(found, (WayLink){(waypoint - 1) & INT32_MAX, true, (float)point[-1].toll});
  Visibility view = {.passages = passages,
                     .floor = point->floor,
                     .from = point->at,
                     .margin = LINK_MARGIN * passages->building->clearance,
                     .turning = point,
                     .limit = INFINITY,
                     .visit = add_link,
                     .context = &found};
  visibility_sweep(&view);
  *links = (WayLinks){memory_resize(found.items, found.count + 1, sizeof(WayLink)), (uint32_t)found.count,
                      view.searched};
  return links;
}

// Most links never shorten a way, so none is traced until it would.
bool passages_admit(const Passages *passages, size_t waypoint, WayLink *link) {
  const Waypoint *from = &passages->waypoints->points.items[link->from];
  if (!link->is_checked && !outline_is_clear(passages_outline(passages, from->floor), passages->barriers,
                                             from->at, passages->waypoints->points.items[waypoint].at,
                                             LINK_MARGIN * passages->building->clearance))
    link->length = INFINITY;
  link->is_checked = true;
  return isfinite(link->length) && passages->point_is_open[link->from];
}
