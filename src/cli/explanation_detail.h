// The parts of a model's explanation that are about processes, and how groups share them.
#pragma once

#include "model/model.h"

void explanation_print_processes(const Model *model);
void explanation_print_sharing(const Model *model);
