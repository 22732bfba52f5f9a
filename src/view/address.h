// Tells the user where the viewer is. Whoever has the address can steer the run, so it never goes into a log.
#pragma once

#include "view/server.h"

// Prints the address on a terminal, and otherwise the path of a new file that only its owner can read: in the
// folder or, failing that, among the temporary files. `file` is left with that path, or NULL.
bool address_announce(const Server *server, const char *folder, char **file, Error *error);
// Removes and releases the file. Accepts NULL.
void address_withdraw(char *file);
