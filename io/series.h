// series.csv: a row of totals and measures every few steps. One rank writes it, so nothing here is
// collective.
#pragma once

#include "model/model.h"

#include <stdio.h>

// The whole world at one step.
typedef struct {
  uint32_t step;
  uint64_t agents, subsumed, meta_agents;
  double *measures; // one for each of the model's
} Reading;

// The series before some step, as a checkpoint holds it. So that no checkpoint grows with the run, all but
// the latest rows are in an archive that the checkpoints share, and that is only ever added to.
typedef struct {
  uint64_t archived; // bytes
  uint32_t crc;      // of those
  char *latest;      // the text that follows them
} SeriesMark;

// All zeros is a closed series.
typedef struct {
  FILE *stream;
  const Model *model;
  char *path, *archive;
  uint64_t archived;
  uint32_t crc;
  LIST(char) latest;  // the rows that have been passed since
  size_t before_last; // its length without the last of them
  uint32_t last_step;
  char *found;       // the file as it was opened, while some of its rows lie ahead; or NULL
  const char *ahead; // those rows
} Series;

// The text before a checkpoint, from the archive or else from the file itself. With a NULL `mark`, the
// header. If neither has the archived rows any more, they are left out and `is_whole` is false. Release with
// free().
char *series_recall(const char *path, const char *archive, const Model *model, const SeriesMark *mark,
                    bool *is_whole);
// Whether the file holds anything that is not in, or does not follow from, such a text.
bool series_departs_from(const char *path, const char *text);
// The step of the file's last whole row, or -1.
int64_t series_last_step(const char *path);

// Makes the file begin with the `earlier` text. If it does already and `keeps_later`, the whole rows after
// that stay, to be passed again. Call series_close() even after a failure.
bool series_open(Series *series, const char *path, const char *archive, const Model *model,
                 const char *earlier, bool keeps_later, Error *error);
// Whether the file has another row for this step, which has been computed again.
bool series_contradicts(const Series *series, const Reading *reading);
// The row is flushed, so that the file can be watched. Nothing is written while later rows are there.
bool series_append(Series *series, const Reading *reading, Error *error);
// The series without the row of this step, which no row follows. Release its text with free().
bool series_mark(Series *series, uint32_t step, SeriesMark *mark, Error *error);
bool series_close(Series *series, Error *error);
