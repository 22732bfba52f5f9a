// What the files that read events tell one another. The rest of the loader has language/loader.h.
#pragma once

#include "language/loader.h"

bool events_come_once(Loader *loader, const Yaml *event);
// Its `when`, if that is about the world; otherwise NULL.
const Node *events_guard(Loader *loader, const Yaml *event);
// One of its values, which is worked out once for the world.
Value events_read_value(Loader *loader, const Yaml *event, const Yaml *yaml, Scope scope, Value like);

// These are for an event that has memory. The first is the step in which it last fired, or 0.
const Node *events_fired_at(Loader *loader, const Yaml *event);
const Node *events_have_fired(Loader *loader, const Yaml *event);
Schedule events_while_lasting(Loader *loader, const Yaml *event);

// In event_order.c. Once all events are read: orders the model's fact events from `first` on.
void events_order_steps(Loader *loader, size_t first);
