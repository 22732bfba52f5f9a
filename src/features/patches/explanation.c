// What `holon check` says of patches, and the memory that they take.
#include "features/patches/feature.h"

#include "features/patches/placement.h"
#include "features/patches/state.h"
#include "io/number_text.h"

// For a patch's row, beside its columns: its fate, its writes in a step, and the sorting of rows at the
// start.
enum { ROW_BOOKKEEPING = 21 };

void patches_explain(const Model *model) {
  const PatchSettings *settings = patch_settings(model);
  if (!model->patches) return;
  printf("\nPatches\n  %s of size %g,", number_grouped(settings->tiling.total).text, settings->tiling.size);
  for (int axis = 0; axis < model->box.dimensions; axis++)
    printf("%s %u", axis ? " by" : "", settings->tiling.counts[axis]);
  puts(settings->have_rows ? "" : "; only who is on them is kept");
}

void patches_explain_type(const Model *model, unsigned type) {
  const PatchSettings *settings = patch_settings(model);
  for (size_t i = 0; types_hold(model->patches, type) && i < settings->raster_count; i++)
    printf("    %s from %s\n", model->fields.items[settings->rasters[i].field].name,
           settings->rasters[i].path);
}

double patches_index_bytes(const Model *model) {
  PatchIndex index = {0};

  for (int search = 0; (size_t)search < model->searches.count; search++)
    patch_tally_for(model, search, &index);
  size_t tallies = index.tallies.count;
  free(index.tallies.items);
  return (double)patch_settings(model)->tiling.total * (double)(sizeof(PatchSlot) + tallies);
}

// The cells that are open, vacant, and won in a round of jumps.
double patches_bitmap_bytes(const Model *model) {
  bool are_kept = patch_settings(model)->jumps;
  for (size_t i = 0; i < model->start.count; i++) are_kept |= model->start.items[i].placement != NULL;
  for (size_t i = 0; i < model->sources.count; i++) are_kept |= model->sources.items[i].placement != NULL;
  return are_kept ? 3.0 * patch_settings(model)->tiling.total / 8 : 0;
}

void patches_estimate_memory(const Model *model, Footprint *footprint, Error *error) {
  (void)error;
  const PatchSettings *settings = patch_settings(model);
  Agents agents;
  agents_init(&agents, model, false);
  double row = (double)table_record_size(&agents.table, 0) + ROW_BOOKKEEPING;
  agents_free(&agents);
  footprint->shared_bytes +=
      patches_index_bytes(model) + (settings->have_rows ? row * settings->tiling.total : 0);
  footprint->bytes_on_each_rank += patches_bitmap_bytes(model);
  footprint->bytes_per_agent += sizeof(OccupantLink) + SORTING_BYTES;
  footprint->cells += settings->tiling.total;
}
