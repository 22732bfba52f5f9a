// Tells other ranks what a turn has changed, and takes in what theirs have.
#include "features/order/turns.h"
#include "features/patches/vacancies.h"

#include <string.h>

bool speculation_owns(const Turns *turns, Row row) {
  Row owned = turns->world->agents.table.owned;
  return row < owned || turns->speculation->owners.items[row - owned] == turns->world->comm->rank;
}

void speculation_share(Turns *turns, Row row) {
  Speculation *speculation = turns->speculation;
  if (speculation->is_shared.items[row]) return;
  uint64_t id = turns->world->agents.table.id[row];
  speculation->is_shared.items[row] = true;
  // A birth that was undone may have had the id, in another row.
  if (map_add(&speculation->row_of, id, row) != row) map_slot(&speculation->row_of, id)->value = row;
}

void speculation_note_change(Turns *turns, Row row) {
  Speculation *speculation = turns->speculation;
  const ChangedRow *changed = speculation->changed.items;
  // The agent itself is usually first, and any other last. A row that is listed twice does no harm.
  if (speculation->changed.count > 0 &&
      (changed[0].row == row || changed[speculation->changed.count - 1].row == row))
    return;
  LIST_PUSH(speculation->changed, (ChangedRow){row, turns_position(turns, row), false});
}

void speculation_note_value(Speculation *speculation, ValueChange change) {
  change.turn = speculation->turn;
  LIST_PUSH(speculation->values, change);
}

static void add_rank(Speculation *speculation, int rank) {
  for (size_t i = 0; i < speculation->ranks.count; i++)
    if (speculation->ranks.items[i] == rank) return;
  LIST_PUSH(speculation->ranks, rank);
}

static void add_ranks_near(Speculation *speculation, const World *world, Position position) {
  if (!boundary_mask_marks(&speculation->boundary, position)) return;
  Block point = {.low = {position.at[0], position.at[1], position.at[2]}};
  decomposition_blocks_near(&world->decomposition, &point, speculation->halo_reach, &speculation->blocks);
  for (size_t i = 0; i < speculation->blocks.count; i++)
    add_rank(speculation, speculation->blocks.items[i].owner);
}

static ChangeNotice *post(Speculation *speculation, int rank, ChangeNotice notice) {
  ChangeNotice *posted = memset(sparse_extend(&speculation->notices, &rank, 1), 0, speculation->notices.size);
  *posted = notice;
  return posted;
}

// Only its owner knows who has ghosts of an agent from afar, so all hear of those.
static void post_agent(Turns *turns, ChangedRow changed) {
  Speculation *speculation = turns->speculation;
  const World *world = turns->world;
  const Table *table = &world->agents.table;
  Row row = changed.row;
  ChangeNotice notice = {.turn = speculation->turn,
                         .subject = table->id[row],
                         .kind = CHANGE_AGENT,
                         .owner = row < table->owned ? world->comm->rank
                                                     : speculation->owners.items[row - table->owned],
                         .is_removed = turns_is_removed(turns, row),
                         .before = changed.is_born ? turns_position(turns, row) : changed.before,
                         .after = turns_position(turns, row)};
  notice.changes_members = (changed.is_born || notice.is_removed) &&
                           types_hold(turns->settings->far_types, world->agents.type[row]);
  speculation->ranks.count = 0;
  for (int rank = 0; changed.is_born && notice.changes_members && rank < world->comm->size; rank++)
    add_rank(speculation, rank);
  if (speculation->boundary.is_near_border) {
    add_ranks_near(speculation, world, notice.after);
    if (!positions_equal(notice.before, notice.after)) add_ranks_near(speculation, world, notice.before);
  }
  size_t near = speculation->ranks.count;
  add_rank(speculation, notice.owner);
  for (int rank = 0;
       turns->settings->looks_far && speculation->is_shared.items[row] && rank < world->comm->size; rank++)
    add_rank(speculation, rank);
  for (size_t i = 0; i < speculation->ranks.count; i++) {
    if (speculation->ranks.items[i] == world->comm->rank) continue;
    notice.is_near = i < near;
    table_pack(table, COLUMN_SHARED, &row, 1, post(speculation, speculation->ranks.items[i], notice) + 1);
    speculation_share(turns, row);
  }
}

void speculation_post_notices(Turns *turns) {
  Speculation *speculation = turns->speculation;
  const Comm *comm = turns->world->comm;
  for (size_t i = 0; i < speculation->changed.count; i++) post_agent(turns, speculation->changed.items[i]);
  size_t first = speculation->values.count;
  while (first > 0 && speculation->values.items[first - 1].turn == speculation->turn) first--;
  for (const ValueChange *value = speculation->values.items + first; first < speculation->values.count;
       value++, first++)
    for (int rank = 0; rank < comm->size; rank++)
      if (rank != comm->rank)
        post(speculation, rank,
             (ChangeNotice){.turn = value->turn,
                            .subject = value->subject,
                            .kind = value->kind,
                            .operand = value->operand});
}

static Row row_of(const Turns *turns, uint64_t id) {
  const Table *table = &turns->world->agents.table;
  Row row = map_find(&turns->speculation->row_of, id);
  return row < table->count && table->id[row] == id ? row : ROW_NONE;
}

static void apply_to_agent(Turns *turns, const ChangeNotice *notice) {
  Speculation *speculation = turns->speculation;
  World *world = turns->world;
  Row row = row_of(turns, notice->subject);
  if (row == ROW_NONE && (!notice->is_near || notice->is_removed)) return;
  if (row != ROW_NONE && turns_is_removed(turns, row)) return;
  bool moves =
      row == ROW_NONE || notice->is_removed || !positions_equal(turns_position(turns, row), notice->after);
  if (row == ROW_NONE) {
    if ((row = deeds_add_row(turns, (Origin){world->model->path, 0}, turns->core->error)) == ROW_NONE) return;
    LIST_PUSH(speculation->is_shared, false);
    LIST_PUSH(speculation->owners, notice->owner);
  } else if (moves) {
    lookups_note_departure(turns, row, false);
  }
  table_unpack(&world->agents.table, COLUMN_SHARED, row, 1, notice + 1);
  speculation_share(turns, row);
  turns->is_disturbed |= moves;
  if (notice->is_removed)
    world->fate.items[row] |= FATE_REMOVED;
  else if (moves)
    lookups_note_arrival(turns, row, NULL);
  else if (types_hold(world->model->patches, world->agents.type[row]))
    patch_index_add(world, row);
}

static void set_value(Turns *turns, ChangeKind kind, uint64_t subject, double value) {
  World *world = turns->world;
  if (kind == CHANGE_VACANCY)
    vacancies_set(world, (Cell)subject, value != 0);
  else
    scene_set(&world->scene, (int)subject, value, (Origin){world->model->path, 0}, world->step,
              turns->core->error);
}

static void apply_to_value(Turns *turns, ChangeKind kind, uint64_t subject, double operand) {
  set_value(turns, kind, subject,
            kind == CHANGE_ADD_FACT ? turns->world->scene.facts[subject] + operand : operand);
}

typedef struct {
  uint64_t turn;
  size_t index;
} NoticeOrder;

static int by_turn(const void *first, const void *second) {
  const NoticeOrder *a = first, *b = second;
  if (a->turn != b->turn) return a->turn < b->turn ? -1 : 1;
  return (a->index > b->index) - (a->index < b->index);
}

// This rank's changes to values are taken back, and made again in their place among the others'.
void speculation_apply_notices(Turns *turns, uint64_t cut) {
  Speculation *speculation = turns->speculation;
  const ValueChange *values = speculation->values.items;
  for (size_t i = speculation->values.count; i-- > 0;)
    set_value(turns, values[i].kind, values[i].subject, values[i].before);
  NoticeOrder *order = NEW(NoticeOrder, sparse_count(&speculation->notices) + 1);
  size_t count = 0, own = 0;
  for (size_t i = 0; i < sparse_count(&speculation->notices); i++) {
    order[count] = (NoticeOrder){((const ChangeNotice *)sparse_record(&speculation->notices, i))->turn, i};
    count += order[count].turn < cut;
  }
  if (turns->world->comm->size > 2) qsort(order, count, sizeof *order, by_turn);
  order[count].turn = cut;
  for (size_t i = 0; i <= count; i++) {
    for (; own < speculation->values.count && values[own].turn < order[i].turn; own++)
      apply_to_value(turns, values[own].kind, values[own].subject, values[own].operand);
    const ChangeNotice *notice = i < count ? sparse_record(&speculation->notices, order[i].index) : NULL;
    if (notice && notice->kind == CHANGE_AGENT) apply_to_agent(turns, notice);
    if (notice && notice->kind != CHANGE_AGENT)
      apply_to_value(turns, notice->kind, notice->subject, notice->operand);
  }
  free(order);
  if (turns->settings->reads_facts) machine_prepare(turns->core->machine);
}
