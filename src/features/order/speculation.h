// Turns on several ranks. In a round, each rank takes its next few turns as if no other had any, and notes
// what they read and change. The ranks then tell one another their changes. All turns stand that come before
// the first to have read something which an earlier turn on another rank changed; the rest are undone, and
// taken again in the next round. So the result is that of the serial loop.
#pragma once

#include "features/order/cells.h"
#include "partition/boundary_mask.h"
#include "partition/sparse_exchange.h"

struct Turns;

// Why a rank's turns cannot simply go on.
typedef enum {
  INTERRUPT_NONE,
  INTERRUPT_EXCHANGE, // the turn stands, and has changed what only an exchange can bring up to date
  INTERRUPT_WIDEN,    // the turn has looked beyond the ghosts, and must be taken again
  INTERRUPT_FAILURE
} Interrupt;

typedef enum { UNDO_BYTES, UNDO_DEPARTURE, UNDO_ARRIVAL, UNDO_BIRTH } UndoKind;

typedef struct {
  UndoKind kind;
  Row row;
  void *column; // for UNDO_BYTES: the address of its pointer, and the size of an item
  size_t size;
} Undo;

typedef enum { CHANGE_AGENT, CHANGE_SET_FACT, CHANGE_ADD_FACT, CHANGE_VACANCY } ChangeKind;

// What is read or changed is known by an agent's id, or by a patch's cell with a bit that no id has.
#define PATCH_SUBJECT (UINT64_C(1) << 62)
#define EVERY_PATCH (PATCH_SUBJECT | UINT64_C(1) << 32)

// Who is in the sets that take in agents from anywhere.
#define EVERY_MEMBER (EVERY_PATCH + 1)

// To something of which every rank has a copy.
typedef struct {
  uint64_t turn, subject;
  ChangeKind kind;
  double operand, before;
} ValueChange;

// What a turn tells another rank. For an agent, its shared columns follow.
typedef struct {
  uint64_t turn, subject; // the second is an agent's id
  ChangeKind kind;
  int owner;
  bool is_removed, is_near; // the second if the rank must have a ghost of it
  bool changes_members;     // see EVERY_MEMBER
  double operand;
  Position before, after;
} ChangeNotice;

// Of all that is around a position; or else of one agent, or whether a patch is vacant.
typedef struct {
  uint64_t turn, subject; // the second is 0 for a look around
  Position position;
} TurnRead;

typedef struct {
  Row row;
  Position before;
  bool is_born;
} ChangedRow;

// Chains the notices that a round has brought, by a hash of what they are about.
typedef struct {
  LIST(uint32_t) first, next, notice; // a link is an index + 1
} NoticeIndex;

// All zeros is one that has not started.
typedef struct {
  // How far from where it began an agent may look around, and the farthest that one has in this step.
  double slack, farthest;
  size_t window; // the turns to take in a round

  // These last from one exchange to the next.
  CellGrid looks;
  uint32_t halo_reach[3];
  BoundaryMask boundary;
  Map row_of;              // of the agents that other ranks know too
  LIST(uint8_t) is_shared; // by row
  LIST(int) owners;        // of the rows that are not owned
  LIST(Position) origins;  // of the owned rows, if agents move others
  BlockList blocks;        // scratch, as is the next
  LIST(int) ranks;

  // These are of the round.
  uint64_t turn; // the key of the present one
  LIST(Undo) undo;
  LIST(char) saved;
  LIST(size_t) undo_ends; // by turn taken
  LIST(TurnRead) reads;
  LIST(ValueChange) values;
  LIST(ChangedRow) changed; // in the present turn
  SparseExchange notices;
  NoticeIndex index;
} Speculation;

// speculation.c
void speculation_free(Speculation *speculation);
// On an exchanged world.
void speculation_start(struct Turns *turns);
// Collective. Takes the queue's turns, as far as the first that is interrupted on any rank, and moves `from`
// past those that stand.
Interrupt speculation_take_turns(struct Turns *turns, uint64_t *from);
// How far ghosts must reach.
double speculation_halo_wanted(const struct Turns *turns);
// Collective, after a step's turns. Lets that shrink, if it is far more than they needed.
void speculation_review_halo(struct Turns *turns);

// undo.c
void speculation_save(Speculation *speculation, void *column, size_t size, Row row);
void speculation_note_move(Speculation *speculation, UndoKind kind, Row row);
void speculation_note_birth(struct Turns *turns, Row child);
// Keeps the first `kept` turns of the round.
void speculation_undo(struct Turns *turns, size_t kept);

// conflicts.c
// The turn is about to read what is within `reach` of a position. False, with an interrupt, if the ghosts may
// not cover that.
bool speculation_note_look(struct Turns *turns, Position position, double reach);
void speculation_note_read(Speculation *speculation, uint64_t subject);
void speculation_note_reads(struct Turns *turns, const Row *rows, size_t count);
// The key of this rank's first turn that the notices may have made wrong, or UINT64_MAX.
uint64_t speculation_first_conflict(struct Turns *turns);

// notices.c
// Before a change to the row that other ranks could see.
void speculation_note_change(struct Turns *turns, Row row);
void speculation_note_value(Speculation *speculation, ValueChange change);
// Ends a turn.
void speculation_post_notices(struct Turns *turns);
// Takes in the other ranks' turns that come before `cut`, once this rank's later ones are undone.
void speculation_apply_notices(struct Turns *turns, uint64_t cut);
bool speculation_owns(const struct Turns *turns, Row row);
// Another rank knows of the row, from now on.
void speculation_share(struct Turns *turns, Row row);
