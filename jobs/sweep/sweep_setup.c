// Checks every member of a new sweep, and writes their folders.
#include "jobs/sweep/sweep_setup.h"

#include "formats/yaml.h"
#include "io/input_copy.h"
#include "io/json_file.h"
#include "io/model_copy.h"
#include "io/provenance.h"
#include "jobs/folder/folder.h"
#include "jobs/folder/lock.h"
#include "jobs/folder/resume.h"
#include "loader/load.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

// The model reader knows only of --set.
static void blame(const SweepRequest *request, const ParameterSet *combination, const StringList *assignments,
                  const Error *fault, Error *error) {
  const Design *design = request->design;
  char *description = design_describe(design, combination);
  const char *cause = fault->message;
  for (size_t i = request->overrides->assignment_count; i < assignments->count; i++) {
    char *lead = memory_printf("--set %.200s: ", assignments->items[i]);
    if (strstr(fault->message, lead) == fault->message) cause += strlen(lead);
    free(lead);
  }
  if (combination->origin.file)
    error_at(error, combination->origin, "with %.300s: %.1500s", description, cause);
  else if (design->names.count == 0)
    *error = *fault;
  else
    error_set(error, fault->status, "%.1500s (with %.300s)", cause, description);
  free(description);
}

Model *sweep_load_model(const SweepRequest *request, size_t combination, Error *error) {
  const Design *design = request->design;
  const ParameterSet *chosen = &design->combinations.items[combination];
  Overrides overrides = *request->overrides;
  StringList assignments = {0};
  Arena arena = {0};
  for (size_t i = 0; i < overrides.assignment_count; i++) LIST_PUSH(assignments, overrides.assignments[i]);
  for (size_t i = 0; i < design->names.count; i++)
    LIST_PUSH(assignments,
              arena_adopt(&arena, memory_printf("%s=%s", design->names.items[i], chosen->values[i])));
  overrides.assignments = assignments.items;
  overrides.assignment_count = assignments.count;
  Error fault = {0};
  Model *model = model_load(request->model_path, &overrides, &fault);
  if (!model) blame(request, chosen, &assignments, &fault, error);
  free((void *)assignments.items);
  arena_free(&arena);
  return model;
}

// Loading again for each seed would read every mesh again.
static void reseed(Model *model, uint64_t seed) {
  model->seed = seed;
  yaml_put(model->document, "seed", &model->arena)->text =
      arena_adopt(&model->arena, memory_printf("%" PRIu64, seed));
}

static json_t *start_record(const SweepRequest *request) {
  json_t *varied = json_array();
  for (size_t i = 0; i < request->design->names.count; i++)
    json_array_append_new(varied, json_string(request->design->names.items[i]));
  return json_pack("{s:s, s:I, s:o, s:[], s:[]}", "version", PACKAGE_VERSION, "seeds",
                   (json_int_t)request->seeds, "varied", varied, "measures", "combinations");
}

static void record_combination(json_t *record, const SweepRequest *request, size_t index, const Model *model,
                               const Footprint *footprint, Error *error) {
  const Design *design = request->design;
  Provenance provenance;
  if (provenance_make(&provenance, model, error)) {
    char *name = request->ranks ? memory_printf("ranks=%u", request->ranks[index])
                                : design_folder_name(design, &design->combinations.items[index]);
    json_t *combination = json_pack("{s:s++}", "folder", "runs", name[0] ? "/" : "", name);
    json_put_count(combination, "steps", model->steps);
    if (request->ranks) {
      json_put_count(combination, "ranks", request->ranks[index]);
      json_put_real(combination, "megabytes", footprint_megabytes_to_ask(footprint, request->ranks[index]));
    }
    provenance_put(&provenance, combination);
    json_array_append_new(json_object_get(record, "combinations"), combination);
    free(name);
  }
  provenance_free(&provenance);
  for (size_t i = 0; index == 0 && i < model->measures.count; i++)
    json_array_append_new(json_object_get(record, "measures"), json_string(model->measures.items[i].name));
}

static void check_combination(json_t *record, Footprint *largest, const SweepRequest *request, size_t index,
                              Error *error) {
  Model *model = sweep_load_model(request, index, error);
  Footprint footprint;
  if (model && model->seed > LARGEST_SEED - (request->seeds - 1))
    error_set(error, STATUS_BAD_INPUT, "the seeds would pass the largest, %" PRIu64 "; give a lower --seed",
              LARGEST_SEED);
  else if (model && inputs_verify(model, true, error) && footprint_of(&footprint, model, error)) {
    if (footprint_bytes(&footprint, 1) >= footprint_bytes(largest, 1)) *largest = footprint;
    record_combination(record, request, index, model, &footprint, error);
  }
  model_free(model);
}

typedef bool Visit(const Sweep *sweep, const char *folder, const Model *model, bool overwrite, Error *error);

// With `all` false, only the members that have a folder are visited.
static bool visit_members(const Sweep *sweep, const SweepRequest *request, Visit *visit, bool all,
                          Error *error) {
  Model *model = NULL;
  for (size_t i = 0; i < sweep->members.count && error->status == STATUS_OK; i++) {
    const SweepMember *member = &sweep->members.items[i];
    if (i % sweep->seeds == 0) {
      model_free(model);
      model = NULL;
    }
    if (!all && access(member->folder, F_OK) != 0) continue;
    if (!model) model = sweep_load_model(request, i / sweep->seeds, error);
    if (!model) break;
    reseed(model, member->seed);
    visit(sweep, member->folder, model, attempt_overwrites(member->folder, model, request->overwrite), error);
  }
  model_free(model);
  return error->status == STATUS_OK;
}

static bool check_fixed(const SweepRequest *request, Error *error) {
  for (size_t i = 0; i < request->overrides->assignment_count; i++)
    for (size_t j = 0; j < request->design->names.count; j++) {
      const char *assignment = request->overrides->assignments[i], *name = request->design->names.items[j];
      if (strcspn(assignment, "=") == strlen(name) && strncmp(assignment, name, strlen(name)) == 0)
        return error_set(error, STATUS_BAD_INPUT, "'%s' is both set and varied; drop --set %s", name,
                         assignment);
    }
  return true;
}

static bool check_earlier_record(const char *folder, bool is_study, Error *error) {
  Sweep earlier = {0};
  if (folder_has(folder, FOLDER_SWEEP) && sweep_read(&earlier, folder, error) &&
      sweep_is_study(&earlier) != is_study)
    error_at(error, (Origin){folder, 0}, "holds a %s; choose another folder with --out",
             is_study ? "sweep, not a scaling study" : "scaling study, not a sweep");
  sweep_free(&earlier);
  return error->status == STATUS_OK;
}

static bool check_member(const Sweep *sweep, const char *folder, const Model *model, bool overwrite,
                         Error *error) {
  (void)sweep;
  return lock_check_free(folder, error) && attempt_check(folder, model, overwrite, error) &&
         (overwrite || resume_check_steps(folder, model->steps, error));
}

bool sweep_plan(Sweep *sweep, Footprint *largest, const SweepRequest *request, const char *folder,
                Error *error) {
  json_t *record = start_record(request);
  *largest = (Footprint){0};
  if (check_fixed(request, error) && check_earlier_record(folder, request->ranks, error))
    for (size_t i = 0; i < request->design->combinations.count && error->status == STATUS_OK; i++)
      check_combination(record, largest, request, i, error);
  return sweep_adopt(sweep, folder, record, error) && error->status == STATUS_OK &&
         visit_members(sweep, request, check_member, false, error);
}

// The members share one copy of each input. The first one's model stands for the options of all.
static bool prepare_member(const Sweep *sweep, const char *folder, const Model *model, bool overwrite,
                           Error *error) {
  char *copy = folder == sweep->members.items[0].folder ? folder_file(sweep->folder, FOLDER_JOB_MODEL) : NULL;
  bool is_prepared = inputs_keep(model, sweep->folder, error) &&
                     (!copy || model_copy_write(model, copy, error)) &&
                     attempt_prepare(folder, model, overwrite, error);
  free(copy);
  return is_prepared;
}

bool sweep_prepare(const Sweep *sweep, const SweepRequest *request, Error *error) {
  // The tables go, so that none is left to describe another sweep than the record does.
  folder_remove(sweep->folder, FOLDER_SWEEP_RUNS);
  folder_remove(sweep->folder, FOLDER_SWEEP_STATISTICS);
  folder_forget_jobs(sweep->folder);
  char *job = folder_file(sweep->folder, FOLDER_JOB), *path = folder_file(sweep->folder, FOLDER_SWEEP);
  if (folder_create(job, error) && json_file_write(json_incref(sweep->record), path, error))
    visit_members(sweep, request, prepare_member, true, error);
  free(path);
  free(job);
  return error->status == STATUS_OK;
}
