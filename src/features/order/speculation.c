// The rounds in which several ranks take turns at the same time.
#include "features/order/turns.h"

#include <string.h>

enum { LEAST_WINDOW = 8, MOST_WINDOW = 1 << 16 };

void speculation_free(Speculation *speculation) {
  void *lists[] = {
      speculation->is_shared.items,    speculation->owners.items,      speculation->blocks.items,
      speculation->ranks.items,        speculation->undo.items,        speculation->saved.items,
      speculation->undo_ends.items,    speculation->reads.items,       speculation->values.items,
      speculation->changed.items,      speculation->index.first.items, speculation->index.next.items,
      speculation->index.notice.items, speculation->origins.items};
  for (size_t i = 0; i < LENGTH(lists); i++) free(lists[i]);
  boundary_mask_free(&speculation->boundary);
  map_free(&speculation->row_of);
  sparse_free(&speculation->notices);
}

double speculation_halo_wanted(const Turns *turns) {
  return turns_looking_reach(turns) + turns->speculation->slack;
}

void speculation_review_halo(Turns *turns) {
  Speculation *speculation = turns->speculation;
  double farthest = comm_largest(turns->world->comm, speculation->farthest);
  if (4 * farthest < speculation->slack) speculation->slack /= 2;
  speculation->farthest = 0;
}

static void list_shared(Turns *turns) {
  Speculation *speculation = turns->speculation;
  const Halo *halo = &turns->world->halo;
  const Table *table = &turns->world->agents.table;
  LIST_RESIZE(speculation->is_shared, table->count);
  memset(speculation->is_shared.items, 0, table->count);
  map_free(&speculation->row_of);
  map_reserve(&speculation->row_of, 2 * (halo->rows.count + halo->ghost_count));
  for (size_t i = 0; i < halo->rows.count; i++) speculation_share(turns, halo->rows.items[i]);
  for (Row row = table->owned; row < table->count; row++) speculation_share(turns, row);
  speculation->owners.count = 0;
  for (size_t i = 0; i < halo->owners.count; i++)
    for (size_t k = 0; k < halo->owners.items[i].count; k++)
      LIST_PUSH(speculation->owners, halo->owners.items[i].rank);
}

void speculation_start(Turns *turns) {
  Speculation *speculation = turns->speculation;
  const World *world = turns->world;
  size_t record = table_record_size(&world->agents.table, COLUMN_SHARED), alignment = _Alignof(ChangeNotice);
  speculation->notices.size = sizeof(ChangeNotice) + (record + alignment - 1) / alignment * alignment;
  list_shared(turns);
  LIST_RESIZE(speculation->origins, turns->settings->moves_others ? world->agents.table.owned : 0);
  for (Row row = 0; row < speculation->origins.count; row++)
    speculation->origins.items[row] = world->agents.position[row];
  speculation->looks = cell_grid_create(world->box, turns_looking_reach(turns));
  boundary_mask_free(&speculation->boundary);
  speculation->boundary = (BoundaryMask){0};
  if (turns_looking_reach(turns) == 0) return;
  // An agent may have drifted out of its rank's blocks since they were last rebuilt.
  for (int axis = 0; axis < 3; axis++)
    speculation->halo_reach[axis] = box_reach(world->box, axis, speculation_halo_wanted(turns) + world->skin);
  speculation->boundary = boundary_mask_fill(&world->decomposition, world->comm->rank,
                                             speculation->halo_reach, world->agents.table.owned);
}

// Returns the place in the queue after the last turn that was taken.
static size_t take_window(Turns *turns, size_t place) {
  Speculation *speculation = turns->speculation;
  size_t end = place + speculation->window < turns->queue.turns.count ? place + speculation->window
                                                                      : turns->queue.turns.count;
  speculation->undo.count = speculation->saved.count = speculation->undo_ends.count = 0;
  speculation->reads.count = speculation->values.count = 0;
  sparse_truncate(&speculation->notices, 0);
  for (turns->interrupt = INTERRUPT_NONE; place < end && !turns->interrupt; place++) {
    Turn turn = turns->queue.turns.items[place];
    turns_prefetch(turns, place);
    speculation->turn = turn.key;
    speculation->changed.count = 0;
    turns->origin = turns->settings->moves_others ? speculation->origins.items[turn.row]
                                                  : turns_position(turns, turn.row);
    if (turns->settings->influences) speculation_note_reads(turns, &turn.row, 1);
    turns_take(turns, turn.row);
    speculation_post_notices(turns);
    LIST_PUSH(speculation->undo_ends, speculation->undo.count);
  }
  return place;
}

// About half of a window stands, which keeps both the rounds and the wasted turns few.
static void adapt_window(Speculation *speculation, size_t taken, size_t kept) {
  size_t window = speculation->window;
  window = kept == taken && taken == window ? window + window / 2
           : kept < taken                   ? (7 * window + 2 * kept) / 8
                                            : window;
  speculation->window = window < LEAST_WINDOW ? LEAST_WINDOW : window > MOST_WINDOW ? MOST_WINDOW : window;
}

// The key below which all turns stand. `interrupt` is set if what ends them there is a real one.
static uint64_t agree_on_cut(Turns *turns, size_t end, Interrupt *interrupt) {
  enum { CONFLICT, UNTAKEN, INTERRUPTED };
  const Speculation *speculation = turns->speculation;
  const Comm *comm = turns->world->comm;
  uint64_t keys[] = {[CONFLICT] = speculation_first_conflict(turns),
                     [UNTAKEN] =
                         end < turns->queue.turns.count ? turns->queue.turns.items[end].key : UINT64_MAX,
                     [INTERRUPTED] = turns->interrupt ? speculation->turn : UINT64_MAX};
  comm_min(comm, keys, LENGTH(keys));
  uint64_t cut = keys[CONFLICT] < keys[UNTAKEN] ? keys[CONFLICT] : keys[UNTAKEN];
  bool is_own = turns->interrupt && speculation->turn == keys[INTERRUPTED] && keys[INTERRUPTED] < cut;
  if (!is_own) turns->error.status = STATUS_OK;
  if (!is_own || turns->interrupt != INTERRUPT_EXCHANGE) turns->core->machine->effects.requests.count = 0;
  if (keys[INTERRUPTED] >= cut) return cut;
  *interrupt = (Interrupt)comm_largest(comm, is_own ? turns->interrupt : INTERRUPT_NONE);
  return keys[INTERRUPTED] + (*interrupt == INTERRUPT_EXCHANGE);
}

Interrupt speculation_take_turns(Turns *turns, uint64_t *from) {
  Speculation *speculation = turns->speculation;
  const Turn *queue = turns->queue.turns.items;
  Interrupt interrupt = INTERRUPT_NONE;
  if (speculation->window == 0) speculation->window = LEAST_WINDOW;
  for (size_t place = 0; *from < UINT64_MAX && !interrupt;) {
    size_t end = take_window(turns, place), kept = 0;
    sparse_exchange(&speculation->notices, turns->world->comm);
    *from = agree_on_cut(turns, end, &interrupt);
    while (place + kept < end && queue[place + kept].key < *from) kept++;
    speculation_undo(turns, kept);
    speculation_apply_notices(turns, *from);
    adapt_window(speculation, end - place, kept);
    place += kept;
  }
  if (interrupt == INTERRUPT_WIDEN)
    speculation->slack = comm_largest(turns->world->comm, speculation->farthest);
  return interrupt;
}
