// Turns goals into patches of floor, and checks that walkers can get there from where they start.
#include "features/crowds/load.h"

enum { MAX_TARGETS = 1000 };

// A goal that lies just off the floor, as an exit drawn outside a door, is reached from this near.
static const double threshold_depth = 0.3;
// In metres. A target is reached from the first of these, so it is set back from the edge of a region by the
// second, or in a narrow region by as little as the third.
static const double arriving = 0.05, setback = 0.06, least_setback = 0.01;

static Polygons *room_near(const Floor *floor, const Polygons *part, double distance) {
  Polygons *near = distance > 0 ? polygons_grown(polygons_copy(part), distance) : polygons_copy(part);
  if (polygons_count(near) == 0) return near;
  return polygons_intersection(near, polygons_copy_near(floor->room, polygons_bounds(near, 0)));
}

static Target target_on(const Polygons *patch, int floor, double tolerance) {
  return (Target){polygons_outline(patch), floor, polygons_inner_point(patch), tolerance};
}

// Lays the target of each patch so deep in the part that whoever reaches it is inside. A patch that is too
// narrow for that gets none.
static void set_back(const Polygons *part, double error, const Polygons *patches, int floor,
                     Target *targets) {
  size_t count = polygons_count(patches), left = count;
  for (int halvings = 0; left > 0; halvings++) {
    double depth = ldexp(setback + error, -halvings);
    if (depth < least_setback) return;
    Polygons *deep = polygons_grown(polygons_copy(part), -depth);
    for (size_t i = 0; i < count; i++) {
      if (targets[i].tolerance > 0) continue;
      const Polygons *patch = polygons_part(patches, i);
      Polygons *core =
          polygons_intersection(polygons_copy(patch), polygons_copy_near(deep, polygons_bounds(patch, 0)));
      if (polygons_count(core) > 0) {
        targets[i] = target_on(core, floor, arriving * lesser_of(depth / setback, 1));
        left--;
      }
      polygons_free(core);
    }
    polygons_free(deep);
  }
}

// Returns false if no walker has room there.
static bool add_targets(Model *model, const Goal *goal, int floor, const Polygons *part) {
  CrowdSettings *crowd = crowd_settings(model);
  const Building *building = &model->building;
  Polygons *patches = room_near(&building->floors.items[floor], part,
                                goal->reach > 0 ? building->clearance + goal->reach : 0);
  bool has_room = polygons_count(patches) > 0;
  if (!has_room) {
    polygons_free(patches);
    patches = room_near(&building->floors.items[floor], part, building->clearance + threshold_depth);
  }
  size_t count = polygons_count(patches);
  Target *deep = NEW(Target, count);
  if (goal->is_entered && has_room)
    set_back(part, region_section_error(model->regions.items[goal->region].shape), patches, floor, deep);
  for (size_t i = 0; i < count; i++)
    LIST_PUSH(crowd->targets,
              deep[i].tolerance > 0 ? deep[i] : target_on(polygons_part(patches, i), floor, arriving));
  free(deep);
  polygons_free(patches);
  return count > 0;
}

static void lay_out(Loader *loader, Goal *goal) {
  CrowdSettings *crowd = crowd_settings(loader->model);
  goal->first_target = (uint32_t)crowd->targets.count;
  Vec2 stray = {NAN, NAN};
  int floors_met = 0;
  for (int floor = 0; (size_t)floor < loader->model->building.floors.count; floor++) {
    Polygons *section = regions_section(loader, goal->region, floor, goal->origin);
    floors_met += polygons_count(section) > 0;
    for (size_t i = 0; i < polygons_count(section) && crowd->targets.count <= MAX_TARGETS; i++)
      if (!add_targets(loader->model, goal, floor, polygons_part(section, i)))
        stray = polygons_inner_point(polygons_part(section, i));
    polygons_free(section);
  }
  goal->target_count = (uint32_t)crowd->targets.count - goal->first_target;
  if (crowd->targets.count > MAX_TARGETS)
    loader_fail(loader, goal->origin,
                "the places that walkers go to have more than %d separate parts; join some", MAX_TARGETS);
  if (floors_met == 0) loader_fail(loader, goal->origin, "%s lies on no floor; check its height", goal->name);
  if (!isnan(stray.x) && (floors_met == 1 || goal->target_count == 0))
    loader_fail(loader, goal->origin,
                "%s cannot be reached: at (%.10g, %.10g) it is off the floor, or has no room for a walker; "
                "move it onto the plan",
                goal->name, stray.x, stray.y);
}

typedef struct {
  const Source *source;
  int floor;
  Vec2 point;
  int patch; // of the floor's room
  bool has_way;
} WalkerStart;

typedef LIST(WalkerStart) WalkerStarts;

// A point in each separate patch where walkers are set down. False if they may be set down elsewhere too.
static bool find_starts(const Model *model, const Source *sources, size_t count, WalkerStarts *starts) {
  const Building *building = &model->building;
  bool are_all = true;
  for (const Source *source = sources; count-- > 0; source++) {
    are_all &= !source->path;
    if (source->path || !types_hold(crowd_settings(model)->walkers, (unsigned)source->type)) continue;
    for (int floor = 0; (size_t)floor < building->floors.count; floor++) {
      Polygons *patches = polygons_copy(building->floors.items[floor].room), *section = NULL;
      if (source->region != NO_INDEX)
        section =
            region_section(model->regions.items[source->region].shape, building->floors.items[floor].height);
      if (section) patches = polygons_intersection(patches, section);
      for (size_t i = 0; i < polygons_count(patches); i++) {
        Vec2 point = polygons_inner_point(polygons_part(patches, i));
        int patch = section ? polygons_part_at(building->floors.items[floor].room, point) : (int)i;
        LIST_PUSH(*starts, (WalkerStart){source, floor, point, patch, false});
      }
      polygons_free(patches);
    }
  }
  return are_all;
}

// Notes the starts that are in one patch of room with the target, which needs no search. Returns whether any
// is.
static bool survey_patch(const Model *model, const Goal *goal, const Target *target,
                         const WalkerStarts *starts) {
  int patch = polygons_part_at(model->building.floors.items[target->floor].room, target->inner);
  bool reached = false;
  for (size_t i = 0; patch >= 0 && i < starts->count; i++) {
    WalkerStart *start = &starts->items[i];
    if (types_hold(goal->users, (unsigned)start->source->type) && start->floor == target->floor &&
        start->patch == patch)
      reached = start->has_way = true;
  }
  return reached;
}

// Notes which starts have a way to the target. Returns false if some would go there, and none can.
static bool survey_ways(Passages *passages, const Goal *goal, const Target *target,
                        const WalkerStarts *starts, bool reached) {
  Ways ways = ways_create(passages, target);
  bool asked = false;
  for (size_t i = 0; i < starts->count; i++) {
    WalkerStart *start = &starts->items[i];
    if (!types_hold(goal->users, (unsigned)start->source->type) || (reached && start->has_way)) continue;
    bool has_way = ways_begin(&ways, start->floor, start->point, INFINITY).waypoint != LEG_NONE;
    start->has_way |= has_way;
    reached |= has_way;
    asked = true;
  }
  ways_free(&ways);
  return reached || !asked;
}

// Returns a target that no start has a way to, or NULL.
static const Target *survey_goal(const Model *model, Passages *passages, const Goal *goal,
                                 const WalkerStarts *starts) {
  const Target *targets = crowd_settings(model)->targets.items + goal->first_target, *cut_off = NULL;
  bool *reached = NEW(bool, goal->target_count);
  for (uint32_t k = 0; k < goal->target_count; k++)
    reached[k] = survey_patch(model, goal, &targets[k], starts);
  for (uint32_t k = 0; k < goal->target_count; k++)
    if (!survey_ways(passages, goal, &targets[k], starts, reached[k])) cut_off = &targets[k];
  free(reached);
  return cut_off;
}

static void check_ways(Loader *loader) {
  const Model *model = loader->model;
  const CrowdSettings *crowd = crowd_settings(model);
  WalkerStarts starts = {0};
  bool are_all = find_starts(model, model->start.items, model->start.count, &starts);
  are_all &= find_starts(model, model->sources.items, model->sources.count, &starts) &&
             !(model->action_kinds & 1U << ACTION_SPAWN) && !model->fields.items[FIELD_POSITION].changes;
  Passages passages = passages_create(&model->building, &crowd->waypoints, model->building.fixed);
  TypeSet travellers = 0;
  for (size_t i = 0; i < crowd->goals.count; i++) {
    const Goal *goal = &crowd->goals.items[i];
    const Target *cut_off = survey_goal(model, &passages, goal, &starts);
    travellers |= goal->users;
    if (cut_off && are_all)
      error_at(loader->error, goal->origin,
               "%s cannot be reached at (%.10g, %.10g) from where walkers start; open a way at least %g m "
               "wide, or leave that part out",
               goal->name, cut_off->inner.x, cut_off->inner.y, 2 * model->building.clearance);
  }
  for (size_t i = 0; i < starts.count; i++) {
    const WalkerStart *start = &starts.items[i];
    if (!start->has_way && types_hold(travellers, (unsigned)start->source->type))
      error_at(loader->error, start->source->origin,
               "walkers that start around (%.10g, %.10g) can reach none of their destinations; open a way at "
               "least %g m wide, or keep them out with 'in'",
               start->point.x, start->point.y, 2 * model->building.clearance);
  }
  passages_free(&passages);
  free(starts.items);
  if (loader->error->status != STATUS_OK) longjmp(loader->escape, 1);
}

void goals_lay_out(Loader *loader) {
  CrowdSettings *crowd = crowd_settings(loader->model);
  for (size_t i = 0; i < crowd->goals.count; i++) lay_out(loader, &crowd->goals.items[i]);
  if (crowd->goals.count > 0) check_ways(loader);
}
