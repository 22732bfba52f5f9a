// Lists the recorded steps of a run, and opens the tables of one.
#include "view/timeline.h"

#include "io/snapshot.h"

#include <string.h>
#include <xxhash.h>

enum { SERIES_ROWS = 1000 };

static void add_frames(Timeline *timeline, uint32_t file) {
  Arena arena = {0};
  Hdf5Reader reader =
      hdf5_reader_open(arena_adopt(&arena, folder_step_path(timeline->folder, FOLDER_FRAMES, file)));
  StringList names = hdf5_reader_list(&reader, "/", &arena);
  for (size_t i = 0; i < names.count; i++)
    if (strncmp(names.items[i], FRAME_PREFIX, strlen(FRAME_PREFIX)) == 0)
      LIST_PUSH(timeline->recordings,
                (Recording){(uint32_t)strtoul(names.items[i] + strlen(FRAME_PREFIX), NULL, 10), file, true});
  hdf5_reader_close(&reader);
  free((void *)names.items);
  arena_free(&arena);
}

static int by_step(const void *first, const void *second) {
  const Recording *a = first, *b = second;
  return a->step != b->step ? (a->step < b->step ? -1 : 1) : a->is_frame - b->is_frame;
}

void timeline_refresh(Timeline *timeline) {
  Steps snapshots = folder_steps(timeline->folder, FOLDER_SNAPSHOTS),
        frames = folder_steps(timeline->folder, FOLDER_FRAMES);
  uint64_t listing = XXH3_64bits_withSeed(frames.items, frames.count * sizeof(uint32_t),
                                          XXH3_64bits(snapshots.items, snapshots.count * sizeof(uint32_t)));
  if (listing != timeline->listing) {
    timeline->listing = listing;
    timeline->recordings.count = 0;
    for (size_t i = 0; i < snapshots.count; i++)
      LIST_PUSH(timeline->recordings, (Recording){snapshots.items[i], snapshots.items[i], false});
    for (size_t i = 0; i < frames.count; i++) add_frames(timeline, frames.items[i]);
    if (timeline->recordings.count > 1)
      qsort(timeline->recordings.items, timeline->recordings.count, sizeof(Recording), by_step);
  }
  free(snapshots.items);
  free(frames.items);
}

bool timeline_open(const Timeline *timeline, uint32_t step, Hdf5Reader *reader, OutputTables *output_tables,
                   Error *error) {
  *reader = (Hdf5Reader){.id = H5I_INVALID_HID};
  *output_tables = (OutputTables){0};
  size_t index = 0;
  while (index < timeline->recordings.count && timeline->recordings.items[index].step != step) index++;
  if (index == timeline->recordings.count)
    return error_set(error, STATUS_BAD_INPUT, "step %u has no snapshot or frame", step);
  Recording recording = timeline->recordings.items[index];
  char *path = folder_step_path(timeline->folder, recording.is_frame ? FOLDER_FRAMES : FOLDER_SNAPSHOTS,
                                recording.file),
       *group = recording.is_frame ? snapshot_frame_group(step) : NULL;
  *reader = hdf5_reader_open(path);
  *output_tables = output_tables_read(reader, group ? group : "");
  free(group);
  if (!reader->good || !output_tables_find(output_tables, "agents"))
    error_at(error, (Origin){path, 0}, "cannot be read; it is damaged, or has just been removed");
  free(path);
  return error->status == STATUS_OK;
}

// Rows are found by seeking, so a long file costs no more than a short one.
char *timeline_series(const Timeline *timeline) {
  char *path = folder_file(timeline->folder, FOLDER_SERIES), *line = NULL;
  FILE *file = fopen(path, "r");
  TextStream text;
  text_open(&text);
  off_t size = file && fseeko(file, 0, SEEK_END) == 0 ? ftello(file) : 0, at = 0;
  size_t capacity = 0;
  for (ssize_t length; at < size && fseeko(file, at, SEEK_SET) == 0 &&
                       (length = getline(&line, &capacity, file)) > 0 && line[length - 1] == '\n';) {
    fputs(line, text.stream);
    off_t ahead = (at += length) + size / SERIES_ROWS - length;
    if (ahead > at && at > length && ahead + 4 * length < size && fseeko(file, ahead, SEEK_SET) == 0)
      at = ahead + getline(&line, &capacity, file);
  }
  if (file) fclose(file);
  free(line);
  free(path);
  return text_close(&text);
}
