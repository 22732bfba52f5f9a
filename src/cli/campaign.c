#include "cli/campaign.h"

#include "cli/continuation.h"
#include "jobs/claim.h"
#include "jobs/folder.h"
#include "loader/load.h"

static bool claim(Campaign *campaign, const char *command, const Model *model, Error *error) {
  if (campaign->options.dry_run) return claim_check(campaign->folder, CLAIM_SWEEP, model, error);
  campaign->lock = claim_take(campaign->folder, command, CLAIM_SWEEP, model, error);
  return campaign->lock;
}

bool campaign_plan(Campaign *campaign, const char *command, const char *suffix, const uint32_t *ranks,
                   Error *error) {
  const Options *options = &campaign->options;
  Arena *arena = &campaign->arena;
  Model *model = model_read(options->model, error);
  if (!model) return false;
  Continuation continuation = continuation_of(options, model, suffix, !options->overwrite, arena);
  model_free(model);
  campaign->folder = continuation.folder;
  campaign->overrides = continuation.overrides;
  campaign->overrides.inherits_all = false; // the earlier copy is of one combination, and may be of another
  campaign->request = (SweepRequest){options->model,     &campaign->overrides,
                                     &campaign->design,  options->seeds ? options->seeds : 1,
                                     options->overwrite, ranks};
  if (!(model = sweep_load_model(&campaign->request, 0, error))) return false;
  if (ranks && model->steps == 0)
    error_set(error, STATUS_BAD_INPUT, "there are no steps to time; give --steps");
  const char *absolute = arena_adopt(arena, folder_absolute(campaign->folder));
  bool is_claimed = job_setting_make(&campaign->setting, &options->resources, model, absolute,
                                     options->wall_time, arena, error) &&
                    claim(campaign, command, model, error) && continuation_confirm(&continuation, error);
  if (is_claimed && !options->quiet) continuation_print(options->dry_run ? stderr : stdout, model);
  model_free(model);
  return is_claimed &&
         sweep_plan(&campaign->sweep, &campaign->footprint, &campaign->request, absolute, error);
}

void campaign_free(Campaign *campaign) {
  lock_release(campaign->lock);
  sweep_free(&campaign->sweep);
  design_free(&campaign->design);
  arena_free(&campaign->arena);
}
