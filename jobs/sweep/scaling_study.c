// Sets up and submits the runs that time a model on several counts of ranks.
#include "jobs/sweep/scaling_study.h"

#include "io/number_text.h"
#include "jobs/cluster/chain.h"
#include "jobs/folder/folder.h"

#include <string.h>

static void add_name(Design *design, const char *assignment, Error *error) {
  const char *value = strchr(assignment, '=');
  if (!value || value == assignment || !strstr(value, RANKS_MARK)) {
    error_set(error, STATUS_BAD_INPUT,
              "--weak needs NAME=VALUE with " RANKS_MARK " in the value, such as 'agents=100000 * " RANKS_MARK
              "', not '%.200s'",
              assignment);
    return;
  }
  const char *name =
      arena_adopt(&design->arena, memory_printf("%.*s", (int)(value - assignment), assignment));
  for (size_t i = 0; i < design->names.count; i++)
    if (strcmp(design->names.items[i], name) == 0)
      error_set(error, STATUS_BAD_INPUT, "--weak gives '%.200s' twice; drop one", name);
  LIST_PUSH(design->names, name);
}

bool study_design(Design *design, const RankCounts *ranks, const StringList *growth, uint32_t seeds,
                  Error *error) {
  *design = (Design){0};
  if (ranks->count * seeds > MAX_MEMBERS)
    error_set(error, STATUS_BAD_INPUT,
              "the study would have more than %s runs, which is the limit; give fewer --seeds",
              number_grouped(MAX_MEMBERS).text);
  for (size_t i = 0; i < growth->count; i++) add_name(design, growth->items[i], error);
  for (size_t k = 0; k < ranks->count && error->status == STATUS_OK; k++) {
    ParameterSet combination = {.values = ARENA_NEW(&design->arena, const char *, growth->count)};
    for (size_t i = 0; i < growth->count; i++)
      combination.values[i] =
          arena_adopt(&design->arena, job_fill_in_ranks(growth->items[i] + strlen(design->names.items[i]) + 1,
                                                        ranks->items[k]));
    LIST_PUSH(design->combinations, combination);
  }
  return error->status == STATUS_OK;
}

Resources study_resources(const Resources *common, const SweepMember *member, uint32_t ranks_per_node) {
  Resources resources = *common;
  uint32_t ranks = resources.ranks = member->ranks;
  if (resources.estimates_memory) resources.megabytes = member->megabytes;
  resources.nodes = ranks_per_node ? (ranks - 1) / ranks_per_node + 1 : 0;
  return resources;
}

bool study_check_unqueued(const Sweep *study, Error *error) {
  for (size_t i = 0; i < study->members.count; i++)
    if (!job_status_check_unqueued(study->members.items[i].folder, false, error)) return false;
  return true;
}

size_t study_submit(const Sweep *study, const JobSetting *setting, uint32_t ranks_per_node, Error *error) {
  size_t queued = 0;
  for (size_t i = 0; i < study->members.count && error->status == STATUS_OK; i++) {
    const SweepMember *member = &study->members.items[i];
    Attempt attempt;
    if (!attempt_read(&attempt, member->folder) || attempt.stage != STAGE_QUEUED) continue;
    Resources resources = study_resources(setting->resources, member, ranks_per_node);
    JobSetting own = *setting;
    own.resources = &resources;
    own.folder = member->folder;
    queued += chain_start_prepared(&own, member->provenance, &(JobId){0}, error);
  }
  return queued;
}

// Of the finished runs on one count of ranks.
typedef struct {
  size_t runs;
  double agents, rate; // the rate is the median, in agent-steps a second
} Point;

static int rising(const void *first, const void *second) {
  double a = *(const double *)first, b = *(const double *)second;
  return (a > b) - (a < b);
}

static Point read_point(const SweepMember *members, size_t count) {
  Point point = {0};
  double *rates = NEW(double, count);
  for (size_t i = 0; i < count; i++) {
    char *path = folder_file(members[i].folder, FOLDER_SUMMARY);
    json_t *summary = json_load_file(path, 0, NULL);
    int finished = 0;
    double agents = 0, agent_steps = 0, seconds = 0, ranks = 0;
    json_unpack(summary, "{s:b, s:F, s:F, s:F, s:F}", "finished", &finished, "agents", &agents, "agent_steps",
                &agent_steps, "step_seconds", &seconds, "ranks", &ranks);
    if (finished && agent_steps > 0 && seconds > 0 && ranks == members[i].ranks) {
      point.agents = agents;
      rates[point.runs++] = agent_steps / seconds;
    }
    json_decref(summary);
    free(path);
  }
  qsort(rates, point.runs, sizeof *rates, rising);
  if (point.runs > 0) point.rate = (rates[(point.runs - 1) / 2] + rates[point.runs / 2]) / 2;
  free(rates);
  return point;
}

void study_print_table(FILE *stream, const Sweep *study) {
  double first_rate = 0, first_ranks = 0;
  for (size_t i = 0; i < study->members.count; i += study->seeds) {
    const SweepMember *member = &study->members.items[i];
    Point point = read_point(member, study->seeds);
    if (point.runs == 0) continue;
    if (first_ranks == 0) {
      fprintf(stream, "%8s%16s%16s%10s%12s\n", "ranks", "agents", "agent-steps/s", "speed-up", "efficiency");
      first_rate = point.rate;
      first_ranks = member->ranks;
    }
    double speed_up = point.rate / first_rate;
    fprintf(stream, "%8s%16s%16s%10.2f%11.0f%%\n", number_grouped(member->ranks).text,
            number_grouped((uint64_t)point.agents).text, number_rough(point.rate).text, speed_up,
            100 * speed_up * first_ranks / member->ranks);
  }
}
