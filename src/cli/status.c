// `holon status`: prints the status of a run or a sweep.
#include "cli/command.h"
#include "cli/job_status_text.h"
#include "io/json_file.h"
#include "io/number_text.h"
#include "jobs/folder/folder.h"
#include "jobs/folder/run_status.h"
#include "jobs/sweep/overview.h"

static void print_run(const Overview *overview) {
  const JobStatus *run = &overview->job_status;
  if (run->stage == STAGE_DONE && run->step < run->steps)
    printf("  progress    step %s, where its stop condition held\n", number_grouped(run->step).text);
  else if (run->steps > 0)
    printf("  progress    step %s of %s (%d%%)\n", number_grouped(run->step).text,
           number_grouped(run->steps).text, (int)(100 * overview->share));
  if (run->checkpoint != NO_CHECKPOINT && run->stage != STAGE_DONE)
    printf("  checkpoint  at step %s\n", number_grouped((uint64_t)run->checkpoint).text);
}

static void print_words(const Overview *overview, const char *folder) {
  const JobOwner *job_owner = &overview->job_owner;
  Stage stage = overview->job_status.stage;
  printf("%s: ", folder);
  print_stage(&overview->job_status);
  putchar('\n');
  if (overview->is_sweep) {
    printf("  members     %s: ", number_grouped(overview->sweep.members.count).text);
    census_print_counts(stdout, &overview->census);
    printf("\n  progress    %d%% of the steps\n", (int)(100 * overview->share));
  } else {
    print_run(overview);
  }
  if (overview->seconds_left > 0)
    printf("  time left   about %s%s\n", number_duration(ceil(overview->seconds_left)).text,
           stage == STAGE_RUNNING ? "" : " of running");
  if (job_owner->scheduler && job_owner->state != JOB_GONE && job_owner->job.text[0])
    printf("  job         %s %s\n", job_owner->scheduler->title, job_owner->job.text);
  if (stage != STAGE_DONE && folder_has(folder, FOLDER_JOB_LOG)) {
    char *log = folder_file(folder, FOLDER_JOB_LOG);
    printf("  log         %s\n", log);
    free(log);
  }
  print_failed_members(&overview->sweep, &overview->census);
}

static json_t *describe(const JobStatus *job_status, bool is_run) {
  json_t *object = json_object();
  json_put_text(object, "state", stage_name(job_status->stage));
  json_put_text(object, "reason", job_status->reason);
  if (is_run) {
    json_put_count(object, "step", job_status->step);
    json_put_count(object, "steps", job_status->steps);
  }
  return object;
}

static void print_json(const Overview *overview) {
  json_t *root = describe(&overview->job_status, !overview->is_sweep), *members = json_array();
  json_put_real(root, "progress", overview->share);
  json_put_real(root, "seconds_left", overview->seconds_left);
  json_put_text(root, "job", overview->job_owner.job.text[0] ? overview->job_owner.job.text : NULL);
  for (size_t i = 0; i < overview->sweep.members.count; i++) {
    json_t *member = describe(&overview->census.job_statuses[i], true);
    json_put_text(member, "folder", overview->sweep.members.items[i].name);
    json_array_append_new(members, member);
  }
  if (overview->is_sweep) json_object_set(root, "members", members);
  json_dumpf(root, stdout, JSON_INDENT(2));
  putchar('\n');
  json_decref(members);
  json_decref(root);
}

static void perform(const Options *options, Error *error) {
  Overview overview;
  if (overview_read(&overview, options->folder, error)) {
    if (options->json)
      print_json(&overview);
    else
      print_words(&overview, options->folder);
  }
  overview_free(&overview);
}

static const OptionUse OPTIONS[] = {{OPTION_JSON, "answer in JSON, with every member of a sweep"}, {0}};

const Command COMMAND_STATUS = {
    .name = "status",
    .purpose = "say how a run or a sweep is doing",
    .description = "Says whether the run or sweep in DIR is queued, running, stopped, failed or done, with\n"
                   "the reason, its progress and the time left. It changes nothing.",
    .options = OPTIONS,
    .operand = OPERAND_FOLDER,
    .perform_alone = perform};
