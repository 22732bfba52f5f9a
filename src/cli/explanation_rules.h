// The parts of a model's explanation that say what agents do. They follow the model as it was written, in
// which a behaviour, a flow or an event appears once, however many types it is compiled into.
#pragma once

#include "model/model.h"

void explanation_print_behaviours(const Model *model);
// A type's own rules, and the names of the behaviours that it shares.
// Of rules, and the names of behaviours.
void explanation_print_list(const Model *model, const Yaml *rules);
void explanation_print_rules(const Model *model, const Type *type);
void explanation_print_events(const Model *model);
void explanation_print_processes(const Model *model);
