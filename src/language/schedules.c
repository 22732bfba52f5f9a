// Reads schedules, in steps or in the model's time, and turns them into expressions of the step.
#include "language/dates.h"

#include <stdlib.h>

static bool is_time(Loader *loader, const Yaml *yaml) {
  return yaml && (yaml->kind == YAML_MAP || dates_are_in(loader, yaml));
}

static double in_steps(Loader *loader, const Yaml *yaml, double time) {
  double dt = loader->model->dt;
  if (dt == 0) loader_fail(loader, yaml->origin, "the time step cannot depend on a schedule");
  if (time / dt > MAX_STEPS)
    loader_fail(loader, yaml->origin, "a time of %g is over %d steps of %g; check the units", time, MAX_STEPS,
                dt);
  double steps = time / dt;
  return fabs(steps - round(steps)) <= STEP_TOLERANCE ? round(steps) : steps;
}

// {time: T} or a date, in steps.
static double read_time(Loader *loader, const Yaml *yaml) {
  const char *what = arena_adopt(&loader->scratch, memory_printf("'%s'", loader_label(yaml)));
  const Yaml *value = yaml;
  if (yaml->kind == YAML_MAP) {
    loader_check_keys(loader, yaml, what, KEYS("time"));
    value = loader_require(loader, yaml, "time", what);
  }
  double time = loader_number(loader, value, ANY_NUMBER, 0);
  if (time < 0 && dates_are_in(loader, value))
    loader_fail(loader, value->origin, "%s is %g days before 'time.start'; make it later, or start earlier",
                what, -time);
  return in_steps(loader, yaml, loader_check_number(loader, value, time, NOT_NEGATIVE));
}

// A date without a time of day stands for the whole day.
static double read_end(Loader *loader, const Yaml *until) {
  double steps = read_time(loader, until);
  if (!dates_are_in(loader, until)) return steps;
  double day = loader_number(loader, until, ANY_NUMBER, 0);
  return day == floor(day) ? in_steps(loader, until, day + 1) : steps;
}

uint32_t schedule_interval(Loader *loader, const Yaml *yaml, uint32_t least, uint32_t otherwise) {
  if (!is_time(loader, yaml)) return loader_whole(loader, yaml, least, otherwise);
  double steps = read_time(loader, yaml), dt = loader->model->dt;
  if (steps != floor(steps) || steps < least)
    loader_fail(loader, yaml->origin,
                "'%s' is %.9g steps of %g; make it a whole number of them, such as a time of %.9g",
                loader_label(yaml), steps, dt, fmax(round(steps), 1) * dt);
  return (uint32_t)steps;
}

uint32_t schedule_duration(Loader *loader, const Yaml *yaml) {
  return is_time(loader, yaml) ? (uint32_t)ceil(read_time(loader, yaml)) : loader_whole(loader, yaml, 0, 0);
}

static double read_period(Loader *loader, const Yaml *every) {
  if (!is_time(loader, every)) return loader_whole(loader, every, 1, 1);
  double steps = read_time(loader, every), dt = loader->model->dt;
  if (steps < 1)
    loader_fail(loader, every->origin,
                "'every' is a time of %g, and a step takes %g; lengthen it, or shorten the step", steps * dt,
                dt);
  return steps;
}

bool schedule_is_literal(const Yaml *entry) {
  bool is_literal = true;
  for (const char *const *key = KEYS(SCHEDULE_KEYS); *key; key++) {
    const Yaml *value = yaml_get(entry, *key);
    if (value && value->kind == YAML_MAP) value = yaml_get(value, "time");
    char *end = NULL;
    is_literal &= !value || (strtod(value->text, &end) >= 0 && !*end);
  }
  return is_literal;
}

static Schedule read_moment(Loader *loader, const Yaml *at) {
  double begins = is_time(loader, at) ? read_time(loader, at) : loader_whole(loader, at, 1, 0) - 1.0;
  // What happens on a date does so in the first step of that day, and not in the one that leads up to it.
  uint32_t step = (uint32_t)(at->kind == YAML_MAP ? fmax(ceil(begins), 1) : floor(begins) + 1);
  return (Schedule){.from = step, .until = step, .every = 1, .begins = begins};
}

// Without a period, a span of time has the steps that end within it, so that their lengths add up to its own.
// With one, it has the moments from its beginning to its end.
static Schedule read_span(Loader *loader, const Yaml *from, const Yaml *until, const Yaml *every) {
  Schedule schedule = {.every = read_period(loader, every), .is_timed = is_time(loader, every)};
  if (is_time(loader, from)) {
    schedule.begins = read_time(loader, from);
    schedule.from =
        (uint32_t)(every && from->kind == YAML_MAP ? ceil(schedule.begins) : floor(schedule.begins) + 1);
  } else {
    schedule.from = loader_whole(loader, from, 0, 0);
    schedule.begins = fmax(schedule.from - 1.0, 0);
  }
  if (!is_time(loader, until)) {
    schedule.until = loader_whole(loader, until, schedule.from, MAX_STEPS);
    return schedule;
  }
  double ends = read_end(loader, until), dt = loader->model->dt;
  schedule.until = (uint32_t)(every && until->kind == YAML_MAP ? ceil(ends) : floor(ends));
  if (ends < schedule.begins || (ends > schedule.begins && schedule.until < schedule.from))
    loader_fail(loader, until->origin,
                "no step of %g ends from a time of %g until one of %g; make 'until' later", dt,
                schedule.begins * dt, ends * dt);
  return schedule;
}

Schedule schedule_read(Loader *loader, const Yaml *entry) {
  const Yaml *at = yaml_get(entry, "at"), *from = yaml_get(entry, "from"), *until = yaml_get(entry, "until"),
             *every = yaml_get(entry, "every");
  if (at && (from || until || every))
    loader_fail(loader, at->key_origin,
                "'at' is a single step; use either it, or 'from', 'until' and 'every'");
  if (at) return read_moment(loader, at);
  Schedule schedule = read_span(loader, from, until, every);
  if (every && until && schedule_is_literal(entry) &&
      schedule_periods(&schedule, schedule.until) ==
          schedule_periods(&schedule, fmax(schedule.from - 1.0, 0)))
    loader_refuse(loader, every->key_origin,
                  "'every' counts from the start of the run, and no multiple of it lies from 'from' until "
                  "'until'; use 'at'");
  return schedule;
}

// As schedule_periods(), by the end of the step that is `back` before this one.
static const Node *periods_by(Loader *loader, Schedule schedule, double back) {
  const Node *step = node_binary(loader, OP_SUBTRACT, node_step(loader), node_constant(loader, back)),
             *end = node_binary(loader, OP_ADD, step, node_constant(loader, STEP_TOLERANCE));
  return node_unary(loader, OP_FLOOR,
                    node_binary(loader, OP_DIVIDE, end, node_constant(loader, schedule.every)));
}

const Node *schedule_condition(Loader *loader, Schedule schedule) {
  const Node *step = node_step(loader), *holds = schedule.guard ? schedule.guard : node_constant(loader, 1);
  if (schedule.from > 0)
    holds = node_binary(loader, OP_AND, holds,
                        node_binary(loader, OP_AT_MOST, node_constant(loader, schedule.from), step));
  if (schedule.until < MAX_STEPS)
    holds = node_binary(loader, OP_AND, holds,
                        node_binary(loader, OP_AT_MOST, step, node_constant(loader, schedule.until)));
  if (schedule.every == 1) return holds;
  const Node *before = periods_by(loader, schedule, 1);
  return node_binary(loader, OP_AND, holds,
                     node_binary(loader, OP_LESS, before, periods_by(loader, schedule, 0)));
}

static const Node *steps_elapsed(Loader *loader, Schedule schedule) {
  const Node *every = node_constant(loader, schedule.every), *step = node_step(loader);
  bool is_whole = schedule.every == floor(schedule.every);
  if ((schedule.every == 1 && !schedule.is_timed) || (is_whole && schedule.begins == 0)) return every;
  // The step in which the period before this one ended.
  const Node *end = node_binary(loader, OP_MULTIPLY, periods_by(loader, schedule, 1), every),
             *last = node_unary(loader, OP_CEIL,
                                node_binary(loader, OP_SUBTRACT, end, node_constant(loader, STEP_TOLERANCE)));
  return node_binary(loader, OP_SUBTRACT, step,
                     node_binary(loader, OP_MAX, last, node_constant(loader, schedule.begins)));
}

const Node *schedule_elapsed(Loader *loader, Schedule schedule) {
  return node_time_of(loader, steps_elapsed(loader, schedule));
}
