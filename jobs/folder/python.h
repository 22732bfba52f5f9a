// Starts modules of the Python package.
#pragma once

#include "base/memory.h"

// Adds the words that run `module` as a program, without a closing NULL. `arena` keeps them. Fails if no
// Python has the package's libraries.
bool python_add_command(StringList *command, const char *module, Arena *arena, Error *error);
