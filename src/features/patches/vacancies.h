// The world's vacant patches, of which every rank keeps a bit each, and the jumps to them. A patch whose
// centre the walls shut out is never vacant. patch_cell_at() and patch_centre() go between positions and
// cells.
#pragma once

#include "features/patches/state.h"
#include "world/request.h"

// So many candidates are drawn from all cells, before one is drawn from those that are vacant.
enum { JUMP_CANDIDATES = 32 };

// jump(), whose `purpose` keys its draws. It is left among the step's requests.
extern const ActionType JUMP_ACTION;

// Collective. Sets the bits from where the owned agents are that have not been removed. It must come before
// the functions below.
void vacancies_update(World *world);
// Collective. The cells of a region, or of the space given NO_INDEX, in which walls allow agents.
const CellSet *vacancies_open_cells(World *world, int region);
// Collective. Carries out the requests to jump, of agents that act at once. No two get the same patch.
void vacancies_jump_all(World *world, const Requests *requests);

static inline const PatchTiling *vacancies_tiling(const World *world) {
  return &patch_state(world)->occupancy.tiling;
}
// Whether any agent, owned or ghost, is now on the patch at this position. False outside this rank's window.
static inline bool vacancies_is_occupied_at(const World *world, Position position) {
  return patch_index_at(&patch_state(world)->occupancy, position)->first != ROW_NONE;
}
static inline bool vacancies_get(const World *world, Cell cell) {
  return cell_set_holds(&patch_state(world)->vacant, cell);
}
// On this rank alone.
static inline void vacancies_set(World *world, Cell cell, bool is_vacant) {
  PatchState *state = patch_state(world);
  cell_set_put(&state->vacant, cell,
               is_vacant && cell_set_holds(&state->open[world->model->regions.count], cell));
}
static inline uint32_t vacancies_count(const World *world) {
  return patch_state(world)->vacant.count;
}
// `n` counts from 0, and is below the count.
static inline Cell vacancies_nth(const World *world, uint32_t n) {
  return cell_set_nth(&patch_state(world)->vacant, n);
}

static inline RandomKey vacancies_key(const World *world, const Action *jump) {
  return random_key(world->model->seed, world->step, (uint64_t)jump->purpose);
}
// Draw k of an agent, from 0 up to `count`.
static inline uint32_t vacancies_lot(RandomKey key, uint64_t id, uint64_t k, uint32_t count) {
  RandomBits bits = random_bits(key, id, k);
  return (uint32_t)(((uint64_t)bits.v[0] * count + ((uint64_t)bits.v[1] * count >> 32)) >> 32);
}
// Any cell, each equally likely.
static inline Cell vacancies_candidate(const World *world, RandomKey key, uint64_t id, uint64_t k) {
  return vacancies_lot(key, id, k, vacancies_tiling(world)->total);
}
// The first vacant one of the agent's candidates or, if all are taken, the n-th vacant cell for a random n.
// So each vacant cell is equally likely. CELL_NONE if there is none. Each `round` has draws of its own, and
// round 0 has the candidates from 0.
Cell vacancies_draw(const World *world, RandomKey key, uint64_t id, uint32_t round);
