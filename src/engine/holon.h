// holon as a library.
#pragma once

// Runs the command line of the holon program, and returns its exit status.
int holon_main(int argc, char **argv);
