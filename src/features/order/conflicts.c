// Notes what speculative turns read, and finds the first that has missed another rank's change.
#include "features/order/turns.h"

#include <string.h>

// When the ghosts fall short, they are made to reach this much farther than was needed.
static const double slack_margin = 1.5;

bool speculation_note_look(Turns *turns, Position position, double reach) {
  Speculation *speculation = turns->speculation;
  const World *world = turns->world;
  if (reach == 0) return true;
  double distance =
      vec_length(box_offset(world->box, turns->origin, position)) + (reach - turns_looking_reach(turns));
  if (distance > speculation->farthest) speculation->farthest = distance;
  if (distance > speculation->slack) {
    speculation->farthest = slack_margin * distance;
    turns_interrupt(turns, INTERRUPT_WIDEN);
    return false;
  }
  const TurnRead *last = speculation->reads.items + speculation->reads.count;
  if (speculation->reads.count == 0 || last[-1].turn != speculation->turn || last[-1].subject ||
      !positions_equal(last[-1].position, position))
    LIST_PUSH(speculation->reads, (TurnRead){speculation->turn, 0, position});
  return true;
}

void speculation_note_read(Speculation *speculation, uint64_t subject) {
  LIST_PUSH(speculation->reads, (TurnRead){.turn = speculation->turn, .subject = subject});
}

void speculation_note_reads(Turns *turns, const Row *rows, size_t count) {
  Speculation *speculation = turns->speculation;
  for (size_t i = 0; i < count; i++)
    if (speculation->is_shared.items[rows[i]])
      speculation_note_read(speculation, turns->world->agents.table.id[rows[i]]);
}

static void index_add(NoticeIndex *index, uint32_t hash, size_t notice) {
  uint32_t *first = &index->first.items[hash & (index->first.count - 1)];
  LIST_PUSH(index->next, *first);
  LIST_PUSH(index->notice, (uint32_t)notice);
  *first = (uint32_t)index->next.count;
}

static void index_around(Speculation *speculation, Position position, size_t notice) {
  uint32_t hashes[MAX_CELLS_NEAR];
  const CellGrid *looks = &speculation->looks;
  for (uint32_t left = cell_hashes_near(looks, looks->dimensions, position,
                                        (uint32_t)speculation->index.first.count - 1, hashes);
       left; left &= left - 1)
    index_add(&speculation->index, hashes[__builtin_ctz(left)], notice);
}

static void index_notices(Speculation *speculation) {
  NoticeIndex *index = &speculation->index;
  size_t count = sparse_count(&speculation->notices), slots = 64;
  while (slots < 2 * MAX_CELLS_NEAR * count) slots *= 2;
  LIST_RESIZE(index->first, slots);
  memset(index->first.items, 0, slots * sizeof *index->first.items);
  index->next.count = index->notice.count = 0;
  for (size_t i = 0; i < count; i++) {
    const ChangeNotice *notice = sparse_record(&speculation->notices, i);
    if (notice->kind == CHANGE_AGENT || notice->kind == CHANGE_VACANCY)
      index_add(index, map_hash(notice->subject), i);
    if (notice->kind != CHANGE_AGENT || !notice->is_near) continue;
    index_around(speculation, notice->after, i);
    if (!positions_equal(notice->before, notice->after)) index_around(speculation, notice->before, i);
  }
}

static bool has_missed(const Speculation *speculation, const TurnRead *read) {
  const NoticeIndex *index = &speculation->index;
  const CellGrid *looks = &speculation->looks;
  uint32_t hash = read->subject ? map_hash(read->subject) : cell_hash_at(looks, read->position);
  for (uint32_t link = index->first.items[hash & (index->first.count - 1)]; link;
       link = index->next.items[link - 1]) {
    const ChangeNotice *notice = sparse_record(&speculation->notices, index->notice.items[link - 1]);
    if (notice->turn > read->turn) continue;
    if (read->subject
            ? notice->subject == read->subject
            : notice->kind == CHANGE_AGENT && (cell_grid_reaches(looks, read->position, notice->before) ||
                                               cell_grid_reaches(looks, read->position, notice->after)))
      return true;
  }
  return false;
}

uint64_t speculation_first_conflict(Turns *turns) {
  Speculation *speculation = turns->speculation;
  uint64_t first = UINT64_MAX, first_vacancy = UINT64_MAX, first_member = UINT64_MAX;
  if (sparse_count(&speculation->notices) == 0) return first;
  for (size_t i = 0; i < sparse_count(&speculation->notices); i++) {
    const ChangeNotice *notice = sparse_record(&speculation->notices, i);
    if (notice->kind == CHANGE_VACANCY && notice->turn < first_vacancy) first_vacancy = notice->turn;
    if (notice->changes_members && notice->turn < first_member) first_member = notice->turn;
    bool is_of_fact = notice->kind == CHANGE_SET_FACT || notice->kind == CHANGE_ADD_FACT;
    if (is_of_fact && turns->settings->reads_facts && notice->turn < first) first = notice->turn + 1;
  }
  index_notices(speculation);
  const TurnRead *reads = speculation->reads.items;
  for (size_t i = 0; i < speculation->reads.count && reads[i].turn < first; i++)
    if (reads[i].subject == EVERY_PATCH    ? reads[i].turn > first_vacancy
        : reads[i].subject == EVERY_MEMBER ? reads[i].turn > first_member
                                           : has_missed(speculation, &reads[i]))
      return reads[i].turn;
  return first;
}
