// The interface to batch schedulers. Each scheduler_*.c implements it for one of them.
#pragma once

#include "jobs/folder/process.h"

typedef struct Scheduler Scheduler;

// What each job asks for. What is 0 or NULL is left to the scheduler.
typedef struct {
  const Scheduler *scheduler;
  uint32_t nodes, ranks, array_size;
  double seconds;
  double megabytes;      // of memory for each rank, of 2^20 bytes as schedulers count them
  bool estimates_memory; // that is to come from the model
  const char *account, *queue, *launcher;
  StringList modules, directives, io_hints;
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
} JobRequest;

typedef enum { JOB_GONE, JOB_UNKNOWN, JOB_WAITING, JOB_RUNNING } JobState; // an array has its greatest

typedef enum { JOB_END_UNKNOWN, JOB_END_CANCELLED, JOB_END_OTHER } JobEnd;

// As the submit command gave it: for Slurm, perhaps with a semicolon and a cluster.
typedef struct {
  char text[256]; // empty for none
} JobId;

// Why a job waits, in the scheduler's words.
typedef struct {
  char text[256];   // empty if it does not say
  bool is_hopeless; // it cannot start unless something is changed
} JobReason;

struct Scheduler {
  const char *name, *title, *directive_prefix;
  const char *submit;                       // the command
  const char *id_variable, *index_variable; // in a job's environment
  const char *array_variable;               // there too, if the first does not begin with the array's number
  const char *id_lead; // what comes before the id, on its line of the submit command's reply
  bool reads_script;   // from standard input
  // Lists that end with NULL: the starts of variables that would change what its commands do, and the words
  // by which a directive asks for memory.
  const char *const *interfering_variables, *const *memory_words;
  const char
      *unthrottled; // the complaint of a version that cannot limit an array's elements at once, or NULL
  void (*print_directives)(FILE *script, const Resources *resources, const JobLabel *label);
  // `script` is the script's text, and may be empty.
  void (*add_arguments)(StringList *command, const JobRequest *order, const char *script, Arena *arena);
  JobState (*state)(const char *id, JobReason *reason);
  // Why the job has ended, or is being ended. `is_own` for the job or the element that this process is in.
  JobEnd (*ending)(const char *id, bool is_own);
  void (*cancel)(const char *id);
  // Of the job that this process is in, whose id is given. NaN if the scheduler does not say.
  double (*seconds_left)(const char *id);
};

extern const Scheduler SCHEDULER_SLURM, SCHEDULER_PBS, SCHEDULER_LSF;
extern const Scheduler *const SCHEDULERS[]; // ends with NULL

// NULL if there is none.
const Scheduler *scheduler_named(const char *name);
const Scheduler *scheduler_on_path(void);

// The first of the directives that has one of these words, which end with NULL; or NULL.
const char *resources_directive_with(const Resources *resources, const char *const *words);

// The words live in the arena. Release the items with free().
StringList scheduler_command(const Scheduler *scheduler, const JobRequest *order, const char *script,
                             Arena *arena);
// Submits from the absolute `folder`, where the script's path and those in its directives start. Tries for a
// minute or more if the scheduler does not answer, so the same job may be queued twice.
bool scheduler_submit(const Scheduler *scheduler, const char *folder, const JobRequest *order, JobId *id,
                      Error *error);
// These accept an empty id. `reason` may be NULL.
JobState scheduler_state(const Scheduler *scheduler, const JobId *id, JobReason *reason);
bool scheduler_was_cancelled(const Scheduler *scheduler, const JobId *id);
void scheduler_cancel(const Scheduler *scheduler, const JobId *id);
// Whether the job that this process is in has this id, or is an element of that array.
bool scheduler_is_own(const Scheduler *scheduler, const JobId *id);

// For the dialects. A command that acts gets longer than one that asks.
Reply scheduler_ask(const Scheduler *scheduler, const char *const *command);
void scheduler_act(const Scheduler *scheduler, const char *const *command);
bool scheduler_mentions(const char *text, const char *const *words);
// Reads [[[D-]H:]M:]S. NaN if the text starts with anything else.
double scheduler_read_time(const char *text);
// Prints nothing if `value` is NULL.
void scheduler_print_text(FILE *script, const char *lead, const char *value);
