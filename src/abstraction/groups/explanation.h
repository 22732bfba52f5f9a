// What `holon check` says of the sharing observer, and of what it does with each process.
#pragma once

#include "abstraction/groups/settings.h"

void sharing_explain(const Model *model);
void sharing_explain_process(const Model *model, size_t index);
