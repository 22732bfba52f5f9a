// holon as a library, for adding behaviours in C. A program registers them, and then calls holon_main().
// Build it with the flags of `pkg-config --cflags --libs holon`; docs/extending.md is the manual.
#ifndef HOLON_H
#define HOLON_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

// Runs the command line of the holon program, and returns its exit status. It starts and ends MPI, so call it
// once, on every rank.
int holon_main(int argc, char **argv);

typedef struct HolonBehaviour HolonBehaviour;
// Some agents of one type, with a column of doubles for each input and output.
typedef struct HolonBlock HolonBlock;

// A truth is 0 or 1. A vector has the columns "NAME.x", "NAME.y" and "NAME.z"; in a flat space, z is 0.
typedef enum { HOLON_NUMBER = 1, HOLON_TRUTH = 2, HOLON_VECTOR = 3 } HolonKind;

// An agent's outputs must follow from its own row and from constant data alone. Which agents share a block,
// their order and the number of calls all vary with the ranks.
typedef void HolonFunction(HolonBlock *block, void *context);

// Every rank registers the same behaviours, before holon_main(). Names are copied, and holon owns the result,
// which is never NULL. These calls cannot fail: the first mistake is reported when a model is loaded.
//
// Raise `version` whenever the results change: a run records it, and resumes only with the same one.
HolonBehaviour *holon_behaviour_register(const char *name, unsigned version, HolonFunction *function,
                                         void *context);
// `name` means what it would in the rule that uses the behaviour: a `let` value, a parameter, one of the
// agent's own values, or the like of `dt`.
void holon_behaviour_add_input(HolonBehaviour *behaviour, const char *name, HolonKind kind);
// `name` is one of the agent's own values, whose column starts as it is now, and is then stored. Or it is the
// vector "push" or "move", which starts at 0 and is given to that action.
void holon_behaviour_add_output(HolonBehaviour *behaviour, const char *name, HolonKind kind);

// The number of agents, which is the length of each column, and at least 1.
size_t holon_block_size(const HolonBlock *block);
// Columns never overlap, and last until the function returns. A name that was not declared ends the run, but
// still gives a column.
const double *holon_block_input(HolonBlock *block, const char *name);
double *holon_block_output(HolonBlock *block, const char *name);
// Ends the run as for bad input, with this message. The function must still return.
void holon_block_fail(HolonBlock *block, const char *message);

// The rule language's own, which unlike libm's give the same bits on every machine.
double holon_maths_exp(double x);
double holon_maths_log(double x);
double holon_maths_pow(double x, double y);
double holon_maths_sin(double x);
double holon_maths_cos(double x);

#ifdef __cplusplus
}
#endif

#endif
