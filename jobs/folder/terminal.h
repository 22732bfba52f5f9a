// Whether standard output goes to a terminal or to a log.
#pragma once

#include <stdbool.h>

// Whether standard output certainly ends on a terminal that can redraw a line.
bool stdout_is_terminal(void);
