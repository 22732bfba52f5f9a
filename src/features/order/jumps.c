// Jumps to vacant patches in a turn, and the bits that say which are vacant.
#include "features/order/turns.h"
#include "features/patches/vacancies.h"

static void set_vacancy(Turns *turns, Position position, bool is_vacant) {
  World *world = turns->world;
  Cell cell = patch_cell_at(vacancies_tiling(world), position);
  if (turns->speculation)
    speculation_note_value(turns->speculation, (ValueChange){.kind = CHANGE_VACANCY,
                                                             .subject = PATCH_SUBJECT | cell,
                                                             .operand = is_vacant,
                                                             .before = vacancies_get(world, cell)});
  vacancies_set(world, cell, is_vacant);
}

void jumps_note_departure(Turns *turns, Position position) {
  const PatchTiling *tiling = vacancies_tiling(turns->world);
  if (turns->speculation)
    speculation_note_look(turns, position, tiling->size * sqrt(tiling->box->dimensions));
  if (!vacancies_is_occupied_at(turns->world, position)) set_vacancy(turns, position, true);
}

void jumps_note_arrival(Turns *turns, Position position) {
  set_vacancy(turns, position, false);
}

// The candidates that vacancies_draw() has gone through.
static void note_candidates(Turns *turns, RandomKey key, uint64_t id, Cell drawn) {
  for (uint64_t k = 0; k < JUMP_CANDIDATES; k++) {
    Cell cell = vacancies_candidate(turns->world, key, id, k);
    speculation_note_read(turns->speculation, PATCH_SUBJECT | cell);
    if (cell == drawn) return;
  }
  speculation_note_read(turns->speculation, EVERY_PATCH);
}

bool jumps_draw(Turns *turns, const Deed *deed, Vec *goal) {
  const World *world = turns->world;
  uint64_t id = world->agents.table.id[deed->target];
  if (deed->action != turns->jump) turns->jump_key = vacancies_key(world, turns->jump = deed->action);
  Cell cell = vacancies_draw(world, turns->jump_key, id, 0);
  if (turns->speculation) note_candidates(turns, turns->jump_key, id, cell);
  if (cell != CELL_NONE) *goal = patch_centre(vacancies_tiling(world), cell);
  return cell != CELL_NONE;
}
