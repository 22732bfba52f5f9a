// The folder that results go to, and which files in it are holon's. Nothing here is collective, and every
// failure counts as bad input, since the cure is another --out.
#pragma once

#include "model/model.h"

#define FOLDER_MODEL "model.yaml"
#define FOLDER_FLOORS "floors.tsv"
#define FOLDER_EDITS "edits.jsonl"
#define FOLDER_WORLDS "worlds"
#define FOLDER_SERIES "series.csv"
#define FOLDER_MEASURES "measures"
#define FOLDER_SUMMARY "summary.json"
#define FOLDER_SNAPSHOTS "snapshots"
#define FOLDER_FRAMES "frames"
#define FOLDER_LOG "log"
#define FOLDER_INDEX_SUFFIX ".xmf"
#define FOLDER_TIMING "timing.csv"
#define FOLDER_REPORT "report.html"
#define FOLDER_CHECKPOINTS "checkpoints"
#define FOLDER_SERIES_ARCHIVE FOLDER_CHECKPOINTS "/" FOLDER_SERIES
#define FOLDER_SUPERSEDED "superseded-"
#define FOLDER_PROVENANCE "provenance.json"
#define FOLDER_STATUS "status.json"
#define FOLDER_LOCK ".lock"
#define FOLDER_VIEWER_LEAD "viewer-"
#define FOLDER_VIEWER_SUFFIX ".url"
#define FOLDER_STOP "stop"
#define FOLDER_COMPARISON "compare.json"
#define FOLDER_CURVES "compare.csv"
#define FOLDER_USES "uses.csv"
#define FOLDER_SEARCH "search"
#define FOLDER_TUNED_MODEL "tuned.yaml"
#define FOLDER_NORMS "norms.yaml"
#define FOLDER_NORMS_PLOT "norms.svg"
#define FOLDER_CALIBRATED_NORMS "calibrated.yaml"
#define FOLDER_ROUND_TRIP "roundtrip.json"
#define FOLDER_SWEEP "sweep.json"
#define FOLDER_SWEEP_RUNS "runs.csv"
#define FOLDER_SWEEP_STATISTICS "statistics.csv"
// What submit and sweep keep beside the results.
#define FOLDER_JOB "job"
#define FOLDER_JOB_MODEL FOLDER_JOB "/model.yaml"
#define FOLDER_JOB_LOG FOLDER_JOB "/run.log"
#define FOLDER_JOB_ATTEMPT FOLDER_JOB "/attempt.json"
#define FOLDER_JOB_SCRIPT FOLDER_JOB "/job.sh"
#define FOLDER_JOB_GATHER_SCRIPT FOLDER_JOB "/gather.sh"
#define FOLDER_JOB_SUBMISSION FOLDER_JOB "/submission.json"
#define FOLDER_JOB_OVERWRITE FOLDER_JOB "/overwrite" // the results are to go once the job's model has started
#define FOLDER_JOB_CANCELLED FOLDER_JOB "/cancelled"
#define FOLDER_JOB_WAS_CANCELLED FOLDER_JOB "/cancelled-at-scheduler"

// These return new strings. Release them with free().
// results/NAME followed by `suffix`, where NAME is the model's, made safe as the name of one folder.
char *folder_default(const Model *model, const char *suffix);
char *folder_file(const char *folder, const char *name);
// The folder need not exist.
char *folder_absolute(const char *folder);
// `kind` names a folder of files by step, such as FOLDER_SNAPSHOTS.
char *folder_step_path(const char *folder, const char *kind, uint32_t step);
// ParaView's index of those files: of the part of them that `infix` names, as in an XdmfSeries.
char *folder_index_path(const char *folder, const char *kind, const char *infix);
char *folder_compared_run_path(const char *folder, uint64_t seed, const char *side);
// Within a folder of results.
char *folder_measure_name(const MeasureTable *table);
// holon's latest copy of the model whose results are there, or NULL.
char *folder_model_copy(const char *folder);

typedef LIST(uint32_t) Steps;

// The steps that have a whole file of this kind, in rising order. Release the items with free().
Steps folder_steps(const char *folder, const char *kind);
// The last of them, or -1.
int64_t folder_last_step(const char *folder, const char *kind);
// Removes the files of this kind outside these steps, and all the temporary files that a killed run has left.
void folder_keep_steps(const char *folder, const char *kind, uint32_t first, uint32_t last);
void folder_remove_indexes(const char *folder, const char *kind);
// Copies the tables of measures into another folder of results.
bool folder_copy_measures(const char *folder, const char *other, Error *error);
bool folder_holds_results(const char *folder);
bool folder_has(const char *folder, const char *name);
// In bytes; -1 if there is no such file.
int64_t folder_file_size(const char *folder, const char *name);
// Makes an empty file. False, with errno, on failure.
bool folder_touch(const char *folder, const char *name);
void folder_remove(const char *folder, const char *name);

// Whether results may go there. Leaves nothing behind.
bool folder_check(const char *folder, bool overwrite, Error *error);
// Fails if a file of this name is there, and is not holon's copy of a model.
bool folder_check_model(const char *folder, const char *name, Error *error);
// Fails if clearing the folder would remove an input of the model, or a run within it that is under way.
bool folder_check_clear(const char *folder, const Model *model, Error *error);
// Removes holon's own files, other than the model and the copies of inputs that it reads. The caller holds
// the lock.
bool folder_clear(const char *folder, const Model *model, Error *error);
// Whether the model is the one that the folder's jobs run.
bool folder_is_jobs_model(const char *folder, const Model *model);
// Removes what says that a job looks after the folder.
void folder_forget_jobs(const char *folder);
// Says that the errno `cause` keeps results from being written there, and returns false.
bool folder_refuse(const char *folder, int cause, Error *error);
// Makes the folder and those above it.
bool folder_create(const char *folder, Error *error);
