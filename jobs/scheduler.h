// What holon asks of a batch scheduler. Each scheduler_*.c holds one scheduler's dialect.
#pragma once

#include "jobs/process.h"

typedef struct Scheduler Scheduler;

// What each job asks for. What is 0 or NULL is left to the scheduler.
typedef struct {
  const Scheduler *scheduler;
  uint32_t nodes, ranks, array_size;
  double seconds;
  const char *account, *queue, *launcher;
  Texts modules, directives;
} Resources;

typedef struct {
  const char *name, *folder; // the folder is absolute, and the job is submitted from it
  bool is_array;
} JobLabel;

// One call of the submit command.
typedef struct {
  const char *script, *name;
  const char *after;          // unless NULL, a job that must end first, however it ends
  uint32_t elements, at_once; // of an array, numbered from 1; 0 for a plain job, and for no limit
} Order;

typedef enum { JOB_GONE, JOB_UNKNOWN, JOB_WAITING, JOB_RUNNING } JobState; // an array has its greatest

typedef struct {
  char text[256]; // empty for none
} JobId;

struct Scheduler {
  const char *name, *title, *directive_prefix;
  const char *submit, *cancel;              // commands
  const char *id_variable, *index_variable; // in a job's environment
  const char *id_lead; // what comes before the id, on its line of the submit command's reply
  bool reads_script;   // from standard input
  void (*print_directives)(FILE *script, const Resources *resources, const JobLabel *label);
  void (*add_arguments)(Texts *command, const Order *order, Arena *arena);
  JobState (*state)(const char *id);
  // Of the job that this process is in, whose id is given. NaN if the scheduler does not say.
  double (*seconds_left)(const char *id);
};

extern const Scheduler SCHEDULER_SLURM, SCHEDULER_PBS, SCHEDULER_LSF;
extern const Scheduler *const SCHEDULERS[]; // ends with NULL

// NULL if there is none.
const Scheduler *scheduler_named(const char *name);
const Scheduler *scheduler_on_path(void);

// The words live in the arena. Release the items with free().
Texts scheduler_command(const Scheduler *scheduler, const Order *order, Arena *arena);
// Submits from the absolute `folder`, where the script's path and those in its directives start.
bool scheduler_submit(const Scheduler *scheduler, const char *folder, const Order *order, JobId *id,
                      Error *error);
// These accept an empty id.
JobState scheduler_state(const Scheduler *scheduler, const JobId *id);
void scheduler_cancel(const Scheduler *scheduler, const JobId *id);

// For the dialects.
Reply scheduler_ask(const char *const *command);
// Reads [[[D-]H:]M:]S. NaN if the text starts with anything else.
double scheduler_read_time(const char *text);
// Prints nothing if `value` is NULL.
void scheduler_print_text(FILE *script, const char *lead, const char *value);
