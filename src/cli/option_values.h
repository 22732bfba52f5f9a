// What each option's value means, whether it comes from the command line or from a site file.
#pragma once

#include "cli/options.h"

// `label` names the option in an error. Borrows the text.
void option_take(Options *options, OptionKind kind, const char *label, const char *text, Error *error);
