// The substances, bonds and lineage in a model's explanation.
#pragma once

#include "model/model.h"

void explanation_print_matter(const Model *model);
