// Puts the test of an event that sets a parameter before the first event that reads that parameter, so that
// the whole step sees one value.
#include "language/events.h"

#include <string.h>

typedef enum { STEP_PENDING, STEP_WAITING, STEP_PLACED } StepState;

typedef struct {
  const FactEvent *written;
  StepState *states;  // of those
  uint32_t *test_of;  // by fact: the step that decides it, counted from 1, if an event remembers it; or 0
  FactEvent *ordered; // the next place
} EventOrder;

typedef LIST(uint32_t) Tests;

static Tests tests_read_by(const EventOrder *order, const FactEvent *step) {
  Tests tests = {0};
  NodeList pending = {0};
  Map seen = {0};
  LIST_PUSH(pending, step->value);
  LIST_PUSH(pending, step->schedule.guard);
  while (pending.count > 0) {
    const Node *node = pending.items[--pending.count];
    uint32_t visit = (uint32_t)seen.count;
    if (!node || map_add(&seen, node->serial + 1, visit) != visit) continue;
    if (node->op == OP_FACT && order->test_of[node->index]) LIST_PUSH(tests, order->test_of[node->index] - 1);
    for (int i = 0; i < NODE_ARGUMENTS; i++) LIST_PUSH(pending, node->argument[i]);
  }
  free((void *)pending.items);
  map_free(&seen);
  return tests;
}

// Places a step after the tests that it reads. Those that read one another stay as written: the later is
// left pending, and returns the one that it waits for. Otherwise this returns UINT32_MAX.
static uint32_t place(EventOrder *order, uint32_t step) {
  if (order->states[step] != STEP_PENDING) return order->states[step] == STEP_WAITING ? step : UINT32_MAX;
  order->states[step] = STEP_WAITING;
  Tests tests = tests_read_by(order, &order->written[step]);
  uint32_t awaited = UINT32_MAX;
  for (size_t i = 0; i < tests.count && awaited >= step; i++) awaited = place(order, tests.items[i]);
  free(tests.items);
  order->states[step] = awaited < step ? STEP_PENDING : STEP_PLACED;
  if (awaited < step) return awaited;
  *order->ordered++ = order->written[step];
  return UINT32_MAX;
}

void events_order_steps(Loader *loader, size_t first) {
  Model *model = loader->model;
  size_t count = model->fact_events.count - first;
  if (count == 0) return;
  FactEvent *steps = model->fact_events.items + first;
  EventOrder order = {memcpy(ARENA_NEW(&loader->scratch, FactEvent, count), steps, count * sizeof *steps),
                      ARENA_NEW(&loader->scratch, StepState, count),
                      ARENA_NEW(&loader->scratch, uint32_t, model->facts.count + 1), steps};
  bool *is_firing = ARENA_NEW(&loader->scratch, bool, model->facts.count + 1);
  for (size_t i = 0; i < model->event_timings.count; i++)
    if (model->event_timings.items[i].fired != NO_INDEX)
      is_firing[model->event_timings.items[i].fired] = true;
  for (uint32_t i = 0; i < count; i++)
    if (steps[i].kind == FACT_DELAY || (steps[i].kind == FACT_SET && is_firing[steps[i].fact]))
      order.test_of[steps[i].fact] = i + 1;
  for (uint32_t i = 0; i < count; i++) place(&order, i);
}
