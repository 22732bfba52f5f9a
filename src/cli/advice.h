// Prints the commands that the user may want to run next.
#pragma once

// How to follow and to stop the jobs of this folder.
void advice_print_follow_up(const char *folder);
