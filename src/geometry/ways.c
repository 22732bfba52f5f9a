// Finds the shortest paths through a building's visibility graph.
#include "geometry/ways.h"

#include "geometry/visibility.h"

enum { MAX_AIMS = 32, MAX_SKIPS = 4, PAGE = 64 };

// As shares of the clearance. A walker that is under way may graze a corner, since it slides round it.
static const double starting_margin = 0.95, grazing_margin = 0.3;
// A waypoint is as good as reached from this much more than the clearance.
static const double reaching = 0.15;
// In metres. A walker covers less in the second between two looks at the whole of its leg.
static const double glance = 3;
// In metres. A walker looks past no waypoint that is farther, or its leg would grow as long as the street.
static const double farthest_skip = 20;
// The seeded distance grows by this factor, and by a cell.
static const double seeding_growth = 1.25;

static bool is_clear(const Passages *passages, int floor, Vec2 from, Vec2 to, double margin) {
  return outline_is_clear(passages_outline(passages, floor), passages->barriers, from, to,
                          margin * passages->building->clearance);
}

bool target_is_reached(const Target *target, int floor, Vec2 point) {
  double near = target->tolerance;
  return floor == target->floor &&
         bounds_gap_squared(&target->outline.bounds, vec(point.x, point.y, 0)) < near * near &&
         outline_distance(&target->outline, point, near, NULL) < near;
}

static Vec2 nearest_in(const Target *target, Vec2 from) {
  Vec2 nearest = from;
  double least = INFINITY;
  if (outline_contains(&target->outline, from)) return from;
  for (size_t i = 0; i < target->outline.edges.count; i++) {
    Vec2 on = edge_nearest(&target->outline.edges.items[i], from), gap = vec2_sub(on, from);
    if (vec2_dot(gap, gap) >= least) continue;
    least = vec2_dot(gap, gap);
    nearest = on;
  }
  return nearest;
}

// Straight to the target's nearest point or, if that is hidden, to a corner of it.
static Leg last_leg(const Target *target, const Passages *passages, int floor, Vec2 from, double margin) {
  Leg best = {.waypoint = LEG_NONE};
  if (floor != target->floor) return best;
  Vec2 nearest = nearest_in(target, from);
  if (is_clear(passages, floor, from, nearest, margin)) return (Leg){LEG_LAST, nearest, 0};
  const Edges2 *edges = &target->outline.edges;
  for (size_t i = 0; i < edges->count; i += 1 + edges->count / MAX_AIMS) {
    Leg leg = {LEG_LAST, edges->items[i].from, 0};
    if (leg_length(leg, from) < leg_length(best, from) && is_clear(passages, floor, from, leg.aim, margin))
      best = leg;
  }
  return best;
}

static size_t page_count(const Passages *passages) {
  return passages->waypoints->points.count / PAGE + 1;
}

Ways ways_create(Passages *passages, const Target *target) {
  return (Ways){.passages = passages,
                .target = target,
                .pages = NEW(WayLabel *, page_count(passages)),
                .seeded_cells = {.last = {-1, -1}}};
}

void ways_free(Ways *ways) {
  for (size_t i = 0; ways->pages && i < page_count(ways->passages); i++) free(ways->pages[i]);
  free((void *)ways->pages);
  free(ways->aims.items);
  free(ways->heap.items);
}

static double length_from(const Ways *ways, size_t waypoint) {
  const WayLabel *page = ways->pages[waypoint / PAGE];
  return page ? page[waypoint % PAGE].length : INFINITY;
}

static void set_label(Ways *ways, size_t waypoint, WayLabel label) {
  WayLabel **page = &ways->pages[waypoint / PAGE];
  if (!*page) {
    *page = NEW(WayLabel, PAGE);
    for (int i = 0; i < PAGE; i++) (*page)[i].length = INFINITY;
  }
  (*page)[waypoint % PAGE] = label;
  heap_push(&ways->heap, (HeapItem){label.length, waypoint});
}

static void seed_cell(Ways *ways, size_t cell) {
  const Passages *passages = ways->passages;
  for (WaypointRun run = waypoints_in_cell(passages->waypoints, ways->target->floor, cell);
       run.next < run.end; run.next++) {
    const Waypoint *point = &passages->waypoints->points.items[*run.next];
    if (!passages->point_is_open[*run.next] || point->twin >= 0) continue;
    Leg leg = last_leg(ways->target, passages, point->floor, point->at, LINK_MARGIN);
    double length = leg_length(leg, point->at);
    if (isinf(length) || length > length_from(ways, *run.next)) continue;
    set_label(ways, *run.next, (WayLabel){length, LEG_LAST, (uint32_t)ways->aims.count});
    LIST_PUSH(ways->aims, leg.aim);
  }
}

static void seed_farther(Ways *ways) {
  const Outline *outline = passages_outline(ways->passages, ways->target->floor);
  double reach = seeding_growth * ways->seeded + outline->spacing;
  CellRange cells = outline_cells(outline, bounds_widen(ways->target->outline.bounds, vec(reach, reach, 0)));
  for (int y = cells.first[1]; y <= cells.last[1]; y++)
    for (int x = cells.first[0]; x <= cells.last[0]; x++)
      if (cell_range_holds(ways->seeded_cells, x, y))
        x = ways->seeded_cells.last[0];
      else
        seed_cell(ways, outline_cell_index(outline, x, y));
  bool are_all = cell_range_holds(cells, 0, 0) &&
                 cell_range_holds(cells, outline->counts[0] - 1, outline->counts[1] - 1);
  ways->seeded_cells = cells;
  ways->seeded = are_all ? INFINITY : reach;
}

static void settle_nearest(Ways *ways) {
  HeapItem reached = heap_pop(&ways->heap);
  if (reached.key > length_from(ways, reached.index)) return;
  WayLinks *links = passages_links(ways->passages, reached.index);
  for (WayLink *link = links->items; link < links->items + links->count; link++) {
    double length = reached.key + link->length;
    if (length < length_from(ways, link->from) && passages_admit(ways->passages, reached.index, link))
      set_label(ways, link->from, (WayLabel){length, (int)reached.index, 0});
  }
}

// Every way that is shorter than this is known, and its label is final.
static double frontier(const Ways *ways) {
  return lesser_of(ways->seeded, ways->heap.count > 0 ? ways->heap.items[0].key : INFINITY);
}

// The length of the way from a waypoint, if that is at most `limit`. Otherwise it is just some greater
// length.
static double find_length(Ways *ways, size_t waypoint, double limit) {
  for (double front;
       (front = frontier(ways)) <= lesser_of(limit, length_from(ways, waypoint)) && isfinite(front);)
    if (front == ways->seeded)
      seed_farther(ways);
    else
      settle_nearest(ways);
  return length_from(ways, waypoint);
}

static Leg leg_to(const Ways *ways, int waypoint) {
  return (Leg){waypoint, ways->passages->waypoints->points.items[waypoint].at,
               length_from(ways, (size_t)waypoint)};
}

// The waypoint's label is final.
static Leg leg_from(const Ways *ways, int waypoint) {
  WayLabel label = ways->pages[waypoint / PAGE][waypoint % PAGE];
  return label.next == LEG_LAST ? (Leg){LEG_LAST, ways->aims.items[label.aim], 0} : leg_to(ways, label.next);
}

typedef struct {
  Ways *ways;
  double margin;
  Leg best;
} LegSearch;

// The search from the target is dear, so it goes on only for a waypoint that is in sight and may yet win.
static void try_waypoint(Visibility *view, uint32_t waypoint, double distance) {
  LegSearch *search = view->context;
  Ways *ways = search->ways;
  Vec2 at = ways->passages->waypoints->points.items[waypoint].at;
  double spare = view->limit - distance;
  if (!(lesser_of(length_from(ways, waypoint), frontier(ways)) < spare &&
        bounds_gap_squared(&view->goal, vec(at.x, at.y, 0)) < spare * spare) ||
      !is_clear(ways->passages, view->floor, view->from, at, search->margin) ||
      !(find_length(ways, waypoint, spare) < spare))
    return;
  search->best = leg_to(ways, (int)waypoint);
  view->limit = distance + search->best.beyond;
}

static Leg search(Ways *ways, int floor, Vec2 from, double margin, double limit) {
  LegSearch search = {ways, margin, last_leg(ways->target, ways->passages, floor, from, margin)};
  double direct = leg_length(search.best, from);
  if (!(direct < limit)) search.best = (Leg){.waypoint = LEG_NONE};
  visibility_sweep(&(Visibility){.passages = ways->passages,
                                 .floor = floor,
                                 .from = from,
                                 .margin = margin * ways->passages->building->clearance,
                                 .goal = ways->target->outline.bounds,
                                 .limit = lesser_of(direct, limit),
                                 .visit = try_waypoint,
                                 .context = &search});
  return search.best;
}

// What hides the next point is most often the corner of this one.
static bool sees_past(const Passages *passages, int floor, Vec2 from, Leg leg, Leg next) {
  double clearance = passages->building->clearance, distance = vec2_distance(from, leg.aim),
         margin = distance < clearance + reaching ? grazing_margin : starting_margin;
  return distance < farthest_skip && passages->waypoints->points.items[leg.waypoint].twin < 0 &&
         outline_is_clear_at(passages_outline(passages, floor), passages->barriers, from, next.aim,
                             margin * clearance, leg.aim) &&
         is_clear(passages, floor, from, next.aim, margin);
}

// Skips the waypoints that the walker has reached, or can see past. True if it found a clear line to the aim.
static bool advance(const Ways *ways, int floor, Vec2 from, Leg *leg) {
  bool in_sight = false;
  for (int i = 0; i < MAX_SKIPS && leg->waypoint >= 0; i++) {
    Leg next = leg_from(ways, leg->waypoint);
    if (!sees_past(ways->passages, floor, from, *leg, next)) break;
    *leg = next;
    in_sight = true;
  }
  if (leg->waypoint != LEG_LAST) return in_sight;
  Vec2 nearest = nearest_in(ways->target, from);
  if (!is_clear(ways->passages, floor, from, nearest, starting_margin)) return in_sight;
  leg->aim = nearest;
  return true;
}

// A walker that is squeezed against a corner may have no way that keeps its margin. Only then may it graze,
// or it would make for cracks.
Leg ways_begin(Ways *ways, int floor, Vec2 from, double limit) {
  const Passages *passages = ways->passages;
  bool is_squeezed = building_room_at(passages->building, floor, passages->barriers, from) <
                     LINK_MARGIN * passages->building->clearance;
  Leg leg = search(ways, floor, from, starting_margin, is_squeezed ? INFINITY : limit);
  if (leg.waypoint == LEG_NONE && is_squeezed) leg = search(ways, floor, from, grazing_margin, limit);
  advance(ways, floor, from, &leg);
  return leg;
}

bool ways_agree(Ways *ways, Leg leg) {
  return leg.waypoint < 0 || find_length(ways, (size_t)leg.waypoint, leg.beyond) == leg.beyond;
}

static bool leads_on_floor(const Ways *ways, int floor, Leg leg) {
  return leg.waypoint >= 0 ? floor == ways->passages->waypoints->points.items[leg.waypoint].floor
                           : leg.waypoint == LEG_LAST && floor == ways->target->floor;
}

Leg ways_continue(Ways *ways, int floor, Vec2 from, Leg leg) {
  bool in_sight = leads_on_floor(ways, floor, leg) &&
                  (advance(ways, floor, from, &leg) ||
                   is_clear(ways->passages, floor, from, leg.aim, grazing_margin / 2));
  return in_sight ? leg : ways_begin(ways, floor, from, INFINITY);
}

bool passages_lead_on(const Passages *passages, int floor, Vec2 from, Vec2 aim) {
  Vec2 way = vec2_sub(aim, from);
  double length = vec2_length(way);
  return length > glance &&
         is_clear(passages, floor, from, vec2_add_scaled(from, way, glance / length), grazing_margin / 2);
}
