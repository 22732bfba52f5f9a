// Crowds: agents that walk on a floor plan, and find their way to where they are sent.
#include "features/crowds/load.h"
#include "features/crowds/navigation.h"
#include "features/crowds/state.h"
#include "features/crowds/walking.h"
#include "io/explanation_text.h"
#include "io/number_text.h"

static const Word words[] = {
    {WORD_ACTION, "go_to", .act = walking_read_go_to}, {WORD_ACTION, "halt", .act = walking_read_halt}, {0}};

static const Layout course_layout[] = {LAYOUT("course_goal", COLUMN_U32, Course, goal),
                                       LAYOUT("course_trip", COLUMN_U32, Course, trip),
                                       LAYOUT("course_target", COLUMN_U32, Course, target),
                                       LAYOUT("course_state", COLUMN_U32, Course, state),
                                       LAYOUT("course_waypoint", COLUMN_U32, Course, waypoint),
                                       LAYOUT("course_stalled", COLUMN_F32, Course, stalled),
                                       LAYOUT("course_aim", COLUMN_F64, Course, aim),
                                       LAYOUT("course_beyond", COLUMN_F64, Course, beyond),
                                       {0}};
static void free_settings(Model *model) {
  CrowdSettings *crowd = crowd_settings(model);
  waypoints_free(&crowd->waypoints);
  for (size_t i = 0; i < crowd->targets.count; i++) outline_free(&crowd->targets.items[i].outline);
  free(crowd->goals.items);
  free(crowd->targets.items);
}

static bool is_used(const Model *model) {
  return crowd_settings(model)->walkers != 0;
}

static void add_columns(Agents *agents) {
  WalkerColumns *columns = walker_columns(agents);
  TABLE_ADD(&agents->table, "wish", COLUMN_F32, COLUMN_FRESH, columns->desired_velocity);
  TABLE_ADD(&agents->table, "course", COLUMN_U32, 0, columns->course);
  table_lay_out(&agents->table, course_layout);
}

static bool have_same_ways(const CrowdSettings *a, const CrowdSettings *b) {
  bool same = a->waypoints.points.count == b->waypoints.points.count && a->targets.count == b->targets.count;
  for (size_t i = 0; same && i < a->waypoints.points.count; i++)
    same = vec2_distance(a->waypoints.points.items[i].at, b->waypoints.points.items[i].at) == 0;
  return same;
}

// A walker keeps the part of its destination that it had chosen, unless the parts are others now.
static void redirect_walkers(World *world, const CrowdSettings *before) {
  for (Row row = 0; row < world->agents.table.owned; row++) {
    Course *course = &walker_columns(&world->agents)->course[row];
    if (course->goal == 0) continue;
    const Goal *goal = &crowd_settings(world->model)->goals.items[course->goal - 1],
               *old = &before->goals.items[course->goal - 1];
    course->target = goal->first_target +
                     (goal->target_count == old->target_count ? course->target - old->first_target : 0);
    if (course->state == COURSE_ON_WAY) course->state = COURSE_REDIRECTED;
    if (goal->target_count != old->target_count) course->trip++;
  }
}

static void set_up(Core *core) {
  World *world = core->world;
  CrowdState *state = crowd_state(world);
  state->path_cache.scene = &world->scene;
  state->process = model_process_including(world->model, "walking");
  if (core->is_new) state->walker_placement = walker_placement_plan(world, core->error);
  const CrowdSettings *before = core->earlier ? crowd_settings(core->earlier->model) : NULL;
  if (before && !have_same_ways(crowd_settings(world->model), before)) redirect_walkers(world, before);
}

static void walk(Core *core) {
  walking_step(core->world, &core->machine->neighbours, core->forces);
  stopwatch_lap_of(core->stopwatch, PHASE_MOTION, crowd_state(core->world)->process);
}

static void steer(Core *core) {
  CrowdState *state = crowd_state(core->world);
  navigation_steer(core->world, &state->path_cache);
  stopwatch_lap_of(core->stopwatch, PHASE_MOTION, state->process);
}

static void free_state(World *world) {
  path_cache_free(&crowd_state(world)->path_cache);
  free(crowd_state(world)->walker_placement.bars);
}

static void explain(const Model *model) {
  const CrowdSettings *crowd = crowd_settings(model);
  static const char *const choices[] = {
      [CHOOSE_QUICKEST] = "the quickest", [CHOOSE_NEAREST] = "the nearest", [CHOOSE_ANY] = "any"};
  print_heading("Destinations", crowd->goals.count);
  for (size_t i = 0; i < crowd->goals.count; i++) {
    const Goal *goal = &crowd->goals.items[i];
    printf("  %s, on line %ld", goal->name, goal->origin.line);
    if (goal->target_count > 1)
      printf(": %s of %s", choices[goal->choice], number_of(goal->target_count, "part").text);
    putchar('\n');
  }
}

Feature crowds_feature = {
    .settings_size = sizeof(CrowdSettings),
    .keys = {[KEYS_OF_MODEL] = KEYS("walking"),
             [KEYS_OF_TYPE] = KEYS("walks"),
             [KEYS_OF_PROCESS] = KEYS("walking")},
    .words = words,
    .begin_type = walking_give_radius,
    .end_type = walking_declare,
    .load[LOAD_CHECKS] = walking_load,
    .free_settings = free_settings,
    .is_used = is_used,
    .columns_size = sizeof(WalkerColumns),
    .state_size = sizeof(CrowdState),
    .add_columns = add_columns,
    .hooks = {[HOOK_SET_UP] = set_up, [HOOK_POST_FORCE] = walk, [HOOK_PRE_EXCHANGE] = steer},
    .phase = PHASE_MOTION,
    .free_state = free_state,
    .explain[EXPLAIN_SURROUNDINGS] = explain,
};
