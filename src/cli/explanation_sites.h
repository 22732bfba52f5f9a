// The sites and the fields in a model's explanation.
#pragma once

#include "model/model.h"

void explanation_print_sites(const Model *model);
