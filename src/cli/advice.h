// Commands for the user to type next.
#pragma once

// How to follow and to stop the jobs of this folder.
void advice_print_follow_up(const char *folder);
