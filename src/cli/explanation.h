// The output of `holon check`: a model in words, as the engine understood it.
#pragma once

#include "model/model.h"

void explanation_print(const Model *model);
