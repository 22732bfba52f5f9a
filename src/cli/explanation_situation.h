// The parts of a model's explanation that are about floors, senses, messages and plans.
#pragma once

#include "model/model.h"

void explanation_print_situation(const Model *model);
void explanation_print_mind(const Model *model, const Type *type);
