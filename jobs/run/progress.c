// Prints a run's progress, its rate and the time left.
#include "jobs/run/progress.h"

#include "base/comm.h"
#include "io/number_text.h"
#include "jobs/folder/terminal.h"

#include <math.h>
#include <stdio.h>

// In seconds.
static const double BAR_INTERVAL = 0.2, FIRST_LINE_INTERVAL = 2, LAST_LINE_INTERVAL = 300, RATE_MEMORY = 3;

enum { BAR_WIDTH = 16 };

#define ERASE_LINE "\r\033[K"
// A line that wrapped on a narrow terminal could not be redrawn.
#define WITHOUT_WRAPPING(text) "\033[?7l" text "\033[?7h"

static double interval(const Progress *progress) {
  if (progress->as_bar) return BAR_INTERVAL;
  return fmin(fmax(progress->then - progress->start, FIRST_LINE_INTERVAL), LAST_LINE_INTERVAL);
}

Progress progress_start(uint32_t first_step, uint32_t steps, bool may_end_early) {
  Progress progress = {.shown = true,
                       .as_bar = stdout_is_terminal(),
                       .may_end_early = may_end_early,
                       .steps = steps,
                       .step_then = first_step};
  progress.start = progress.then = comm_clock();
  progress.due = progress.then + interval(&progress);
  return progress;
}

// Recent steps count most, since their cost changes as agents are born and abstracted.
static void update_rate(Progress *progress, uint32_t step, double now) {
  double elapsed = now - progress->then, latest = elapsed / (step - progress->step_then);
  double weight = progress->step_seconds == 0 ? 1 : fmin(elapsed / RATE_MEMORY, 1);
  progress->step_seconds += weight * (latest - progress->step_seconds);
  progress->step_then = step;
  progress->then = now;
}

static void draw(const Progress *progress, uint32_t step) {
  double share = (double)step / progress->steps,
         left = ceil((progress->steps - step) * progress->step_seconds);
  char text[256];
  snprintf(text, sizeof text, "step %s of %s (%d%%), %s steps/s, %s%s left", number_grouped(step).text,
           number_grouped(progress->steps).text, (int)(100 * share),
           number_rough(1 / progress->step_seconds).text, progress->may_end_early ? "at most " : "",
           number_duration(left).text);
  char bar[BAR_WIDTH + 1] = {0};
  for (int i = 0; i < BAR_WIDTH; i++) bar[i] = i < (int)(share * BAR_WIDTH) ? '#' : '-';
  if (progress->as_bar)
    printf(ERASE_LINE WITHOUT_WRAPPING("[%s] %s"), bar, text);
  else
    puts(text);
  fflush(stdout);
}

void progress_update(Progress *progress, uint32_t step) {
  if (!progress->shown) return;
  double now = comm_clock();
  if (now < progress->due || step == progress->step_then) return;
  update_rate(progress, step, now);
  draw(progress, step);
  progress->drawn = true;
  progress->due = now + interval(progress);
}

void progress_finish(Progress *progress) {
  if (progress->as_bar && progress->drawn) {
    fputs(ERASE_LINE, stdout);
    fflush(stdout);
  }
  *progress = (Progress){0};
}
