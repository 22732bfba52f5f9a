// Turns: agents act one after another, and each rule takes effect at once.
//
// Rows stay in place from one exchange to the next, and an agent stays on its rank wherever it goes. Agents
// that are born, or come near from another rank, are added after the ghosts.
#pragma once

#include "features/order/cell_list.h"
#include "features/order/queue.h"
#include "features/order/scalar_routine.h"
#include "features/order/settings.h"
#include "features/order/speculation.h"

// An action that a rule has decided on. All are carried out once the rule has been evaluated.
typedef struct {
  const Action *action; // NULL for a claim
  Row target;
  Vec value;
} Deed;

// What a search has found for the agent whose turn it is.
typedef struct {
  uint64_t version, listed_at; // of the world when it was made; and the start at which `cells` were filled
  RowList found;
  CellList cells; // unless the search is a feature's
} Lookup;

typedef LIST(ScalarRoutine) ScalarRoutines;
typedef LIST(const Column *) ColumnList;

typedef struct {
  ScalarRoutines rules, defaults; // the second has one for each of the type's starting values
  LIST(Action *) copies;          // of the rules' actions, which routines point to
  ScalarRoutine choice;           // among its `actions`
} TypeRoutines;

// It must not be moved.
typedef struct Turns {
  Core *core;
  World *world;
  const OrderSettings *settings;
  TypeRoutines *routines; // by type
  TurnQueue queue;
  ColumnList own_columns, patch_columns; // that are fetched ahead
  uint64_t starts;                       // counts the times that turns have begun on an exchanged world
  uint64_t version;                      // changes whenever what a search would find may have
  Lookup *lookups;                       // by search
  LIST(int) listed;                      // the searches whose cells follow the agents
  Feature *watchers[MAX_FEATURES + 1];   // those that have note_arrival
  double sensing_reach, touching_reach;  // of the model's searches; and of those by touch
  Row zeroed;                            // the rows from the table's count up to this one are all zeros
  bool is_disturbed;                     // in this step, an agent has moved, come or gone
  Speculation *speculation;              // NULL on one rank

  const Action *jump; // the latest in this step, and the key of its draws
  RandomKey jump_key;

  // The present turn.
  Frame frame;     // has its agent alone
  Position origin; // where that was at the last exchange
  Vec moved;
  LIST(Deed) deeds;
  RowList rekeyed; // on one rank, the agents whose keys it has changed
  Proxy proxy;     // takes the deeds of `for`
  Interrupt interrupt;
  Error error;
} Turns;

// Whether each agent has been claimed in this step. NULL unless a rule claims in its turn.
static inline uint8_t **turns_claimed(const Agents *agents) {
  return agents->columns[order_feature.slot];
}

static inline bool turns_is_removed(const Turns *turns, Row row) {
  return turns->world->fate.items[row] & FATE_REMOVED;
}

// All zeros where there is no space.
static inline Position turns_position(const Turns *turns, Row row) {
  return turns->world->agents.position ? turns->world->agents.position[row] : (Position){0};
}

static inline double turns_looking_reach(const Turns *turns) {
  return greater_of(turns->sensing_reach, turns->touching_reach);
}

static inline void turns_interrupt(Turns *turns, Interrupt interrupt) {
  if (interrupt > turns->interrupt) turns->interrupt = interrupt;
}

// turns.c
// Compiles into the machine's library.
void turns_init(Turns *turns, Core *core);
void turns_free(Turns *turns);
// One turn of an owned agent, unless it has been removed. See `interrupt` afterwards.
void turns_take(Turns *turns, Row row);

// prefetch.c
void prefetch_choose_columns(Turns *turns);
// Asks for what the turns after the one at this place in the queue will read. They jump about in memory.
void prefetch_turns(const Turns *turns, size_t place);
static inline void turns_prefetch(const Turns *turns, size_t place) {
  enum { ROWS_THAT_FIT_IN_CACHE = 1 << 12 };
  if (turns->world->agents.table.count > ROWS_THAT_FIT_IN_CACHE) prefetch_turns(turns, place);
}

// passes.c
// Collective. All the turns of a step, after which the world is exchanged. False on every rank if any fails.
bool passes_run(Turns *turns, Error *error);

// lookups.c
// An instruction that has an inner routine.
void lookups_visit(Turns *turns, const Instruction *instruction);
// These keep every index of places up to date: before a row is moved or removed, and after it is moved or
// added.
// If it `returns` at once, its arrival must say where it has come `from`; otherwise that is NULL.
void lookups_note_departure(Turns *turns, Row row, bool returns);
void lookups_note_arrival(Turns *turns, Row row, const Position *from);

// jumps.c. These are for a model whose agents jump in their turns.
// After the indexes have heard of it.
void jumps_note_departure(Turns *turns, Position position);
void jumps_note_arrival(Turns *turns, Position position);
// False if no patch is vacant.
bool jumps_draw(Turns *turns, const Deed *deed, Vec *goal);

// far_sets.c
// A pick by lot from a set that can draw. False if no draw has met its condition.
bool far_sets_draw(Turns *turns, const Instruction *instruction);
// Carries out the first of these deeds, and those after it that have its action. Returns how many that was.
size_t far_sets_transfer(Turns *turns, const Deed *deeds, const Deed *end);

// deeds.c
void deeds_carry_out(Turns *turns);
void deeds_write_variable(Turns *turns, const Deed *deed);
// Ends a turn by giving the agent the velocity of its moves.
void deeds_set_velocity(Turns *turns);
// Adds a row of zeros after the ghosts, or fails and returns ROW_NONE.
Row deeds_add_row(Turns *turns, Origin origin, Error *error);
