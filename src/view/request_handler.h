// Answers a viewer's questions about a run: about a step that is recorded or, if it is live, about the
// present.
#pragma once

#include "jobs/run/recorder.h"
#include "view/answer.h"
#include "view/timeline.h"

// Start with the first three, and zeros.
typedef struct {
  const Model *base;
  Timeline timeline;
  Comm *comm;
  Recorder *live; // or NULL
  json_t *edits;  // as last read or given
  Model *past;    // the revision that was last asked about
  size_t past_edits;
} RequestHandler;

void request_handler_free(RequestHandler *handler);
// Collective in a live run. The answer counts on rank 0; release it on the others.
Answer request_handler_answer(RequestHandler *handler, const json_t *request);
