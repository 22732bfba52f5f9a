// Finds the members of a neighbourhood in the index, and answers the plainest queries without listing pairs.
#include "features/patches/neighbourhoods.h"

#include "base/contest.h"
#include "features/patches/state.h"
#include "rules/machine.h"

enum { MAX_STEPS_LISTED = 4096 };

// How far a shape reaches along x, in the line at these steps; negative if it has no cell there.
static int64_t half_width(const Search *search, int32_t y, int32_t z) {
  int64_t reach = search->subject;
  switch ((Shape)(search->variant & SHAPE_BITS)) {
  case SHAPE_DIAMOND: return reach - abs(y) - abs(z);
  case SHAPE_CROSS: return y && z ? -1 : y || z ? 0 : reach;
  default: return reach;
  }
}

// Cuts steps along an axis down to those that lead to different cells.
static void clip(const PatchTiling *tiling, int axis, int64_t reach, int32_t *first, int32_t *last) {
  int64_t most = (int64_t)tiling->counts[axis] - 1, back = tiling->box->periodic[axis] ? most / 2 : most,
          ahead = tiling->box->periodic[axis] ? most - back : most;
  *first = (int32_t)(reach < back ? -reach : -back);
  *last = (int32_t)(reach < ahead ? reach : ahead);
}

static void add_line(Stencil *stencil, const PatchTiling *tiling, const Search *search, int32_t y,
                     int32_t z) {
  PatchRun run = {.y = y, .z = z};
  int64_t reach = half_width(search, y, z);
  if (reach < 0) return;
  clip(tiling, 0, reach, &run.first, &run.last);
  if (!y && !z && search->variant & WITHOUT_OWN_CELL) {
    if (run.first < 0) LIST_PUSH(stencil->runs, (PatchRun){run.first, -1, 0, 0});
    run.first = 1;
  }
  if (run.first <= run.last) LIST_PUSH(stencil->runs, run);
}

static void list_steps(Stencil *stencil) {
  for (size_t i = 0; i < stencil->runs.count; i++) {
    PatchRun run = stencil->runs.items[i];
    if (stencil->steps.count + (size_t)(run.last - run.first) >= MAX_STEPS_LISTED) {
      stencil->steps.count = 0;
      return;
    }
    for (int32_t x = run.first; x <= run.last; x++)
      LIST_PUSH(stencil->steps, (CellCoordinates){{x, run.y, run.z}});
  }
}

static bool counts_all(const Node *query) {
  return query->op == OP_NEIGHBOUR_SUM && node_is(query->argument[0], 1) && !query->argument[1];
}

int patch_tally_for(const Model *model, int search, PatchIndex *occupancy) {
  TypeSet types = model->searches.items[search].types;
  bool is_counted = false;
  for (size_t i = 0; i < model->graph.nodes.count; i++)
    is_counted |= counts_all(model->graph.nodes.items[i]) && model->graph.nodes.items[i]->index == search;
  if (model->searches.items[search].type != &PATCH_SEARCH || !is_counted || types & model->patches)
    return NO_INDEX;
  size_t index = 0;
  while (index < occupancy->tallies.count && occupancy->tallies.items[index].types != types) index++;
  if (index == occupancy->tallies.count) LIST_PUSH(occupancy->tallies, (PatchTally){.types = types});
  return (int)index;
}

Stencil *patch_stencils_create(const Model *model, PatchIndex *occupancy) {
  Stencil *stencils = NEW(Stencil, model->searches.count);
  for (size_t i = 0; i < model->searches.count; i++) {
    const Search *search = &model->searches.items[i];
    if (search->type != &PATCH_SEARCH) continue;
    int32_t first[3], last[3];
    for (int axis = 0; axis < 3; axis++) {
      clip(&occupancy->tiling, axis, search->subject, &first[axis], &last[axis]);
      if (last[axis] > occupancy->margin[axis]) occupancy->margin[axis] = last[axis];
    }
    for (int32_t z = first[2]; z <= last[2]; z++)
      for (int32_t y = first[1]; y <= last[1]; y++) add_line(&stencils[i], &occupancy->tiling, search, y, z);
    list_steps(&stencils[i]);
    stencils[i].tally = patch_tally_for(model, (int)i, occupancy);
  }
  return stencils;
}

void patch_stencils_free(Stencil *stencils, const Model *model) {
  for (size_t i = 0; stencils && i < model->searches.count; i++) {
    free(stencils[i].runs.items);
    free(stencils[i].steps.items);
  }
  free(stencils);
}

static inline SlotNumber line_of(const PatchIndex *occupancy, CellCoordinates from, PatchRun run) {
  return occupancy->offsets[1][from.at[1] + run.y] + occupancy->offsets[2][from.at[2] + run.z];
}

static void find_around(const World *world, int index, Row asker, RowList *found) {
  const PatchState *state = patch_state(world);
  const PatchIndex *occupancy = &state->occupancy;
  const Search *search = &world->model->searches.items[index];
  const Stencil *stencil = &state->stencils[index];
  const Position *positions = world->agents.position;
  bool wants_patches = search->types & world->model->patches,
       wants_agents = search->types & ~world->model->patches,
       is_disc = (search->variant & SHAPE_BITS) == SHAPE_DISC;
  Row left_out = search->variant & WITH_ASKER ? ROW_NONE : asker;
  CellCoordinates from = patch_coordinates_at(&occupancy->tiling, positions[asker]);
  const SlotNumber *along = occupancy->offsets[0] + from.at[0];
  for (const PatchRun *run = stencil->runs.items; run < stencil->runs.items + stencil->runs.count; run++) {
    const PatchSlot *line = occupancy->slots + line_of(occupancy, from, *run);
    for (int32_t x = run->first; x <= run->last; x++) {
      PatchSlot slot = line[along[x]];
      if (wants_patches && slot.patch != ROW_NONE && slot.patch != left_out &&
          (!is_disc ||
           vec_length(box_offset(world->box, positions[asker], positions[slot.patch])) < search->radius))
        LIST_PUSH(*found, slot.patch);
      for (Row row = slot.first; wants_agents && row != ROW_NONE; row = patch_index_next(occupancy, row))
        if (row != asker && types_hold(search->types, world->agents.type[row])) LIST_PUSH(*found, row);
    }
  }
}

static void find(Neighbours *neighbours, int search, const Row *rows, size_t count, RowList *found,
                 size_t *ends) {
  bool is_flooded = neighbours->flooded != NULL;
  for (size_t i = 0; i < count; i++) {
    if (!is_flooded && found->count <= MAX_FOUND_AT_ONCE)
      find_around(neighbours->world, search, rows[i], found);
    ends[i] = found->count;
  }
  if (found->count > MAX_FOUND_AT_ONCE)
    neighbours->flooded = &neighbours->world->model->searches.items[search];
}

// Eight at a time. It reads up to seven more.
static inline uint64_t sum_bytes(const uint8_t *bytes, int32_t count) {
  const uint64_t even = UINT64_C(0x00ff00ff00ff00ff);
  uint64_t total = 0;
  for (uint64_t word; count > 0; count -= 8, bytes += 8) {
    memcpy(&word, bytes, sizeof word);
    if (count < 8) word &= (UINT64_C(1) << 8 * count) - 1;
    total += ((word & even) + (word >> 8 & even)) * UINT64_C(0x0001000100010001) >> 48;
  }
  return total;
}

static double count_around(const PatchIndex *occupancy, const Stencil *stencil, const uint8_t *counts,
                           CellCoordinates from) {
  const SlotNumber *along = occupancy->offsets[0] + from.at[0];
  uint64_t total = 0;
  for (const PatchRun *run = stencil->runs.items; run < stencil->runs.items + stencil->runs.count; run++) {
    const uint8_t *line = counts + line_of(occupancy, from, *run);
    if (along[run->first] && along[run->last] - along[run->first] == (SlotNumber)(run->last - run->first))
      total += sum_bytes(line + along[run->first], run->last - run->first + 1);
    else
      for (int32_t x = run->first; x <= run->last; x++) total += line[along[x]];
  }
  return (double)total;
}

static bool answer_count(const World *world, int search, const Frame *frame, double *answers) {
  const PatchIndex *occupancy = &patch_state(world)->occupancy;
  const Stencil *stencil = &patch_state(world)->stencils[search];
  const PatchTally *tally = stencil->tally == NO_INDEX ? NULL : &occupancy->tallies.items[stencil->tally];
  if (!tally || tally->has_overflowed) return false;
  bool has_own_cell = !(world->model->searches.items[search].variant & WITHOUT_OWN_CELL);
  for (size_t i = 0; i < frame->count; i++) {
    Row row = frame->rows[i];
    CellCoordinates from = patch_coordinates_at(&occupancy->tiling, world->agents.position[row]);
    answers[i] = count_around(occupancy, stencil, tally->counts, from) -
                 (has_own_cell && patch_index_has(occupancy, row) &&
                  types_hold(tally->types, world->agents.type[row]));
  }
  return true;
}

static inline double row_as_value(Row row) {
  return row == ROW_NONE ? NO_INDEX : (double)row;
}

// A step that leaves the box, or leads to the asker, is drawn again. The stencil has one that does neither.
static Row draw_patch(const World *world, const Stencil *stencil, Row asker) {
  const PatchIndex *occupancy = &patch_state(world)->occupancy;
  const PatchTiling *tiling = &occupancy->tiling;
  CellCoordinates from = patch_coordinates_at(tiling, world->agents.position[asker]);
  for (uint64_t try = 0;; try++) {
    uint64_t drawn = random_word(stencil->key, world->agents.table.id[asker], try);
    CellCoordinates to = stencil->steps.items[(drawn >> 16) * stencil->steps.count >> 48];
    bool is_in_box = true;
    for (int axis = 0; axis < 3; axis++) {
      to.at[axis] += from.at[axis];
      is_in_box &= tiling->box->periodic[axis] | ((uint32_t)to.at[axis] < tiling->counts[axis]);
    }
    Row patch = occupancy->slots[patch_index_slot(occupancy, to)].patch;
    if (is_in_box && patch != asker) return patch;
  }
}

static Row draw_member(Neighbours *neighbours, int search, RandomKey key, Row asker) {
  const uint64_t *ids = neighbours->world->agents.table.id;
  RowList *members = &neighbours->rows;
  members->count = 0;
  find_around(neighbours->world, search, asker, members);
  if (members->count < 2) return members->count ? members->items[0] : ROW_NONE;
  uint64_t salt = random_word(key, ids[asker], 0);
  Row winner = members->items[0];
  for (size_t i = 1; i < members->count; i++)
    if (contest_unique_priority(salt, ids[members->items[i]]) < contest_unique_priority(salt, ids[winner]))
      winner = members->items[i];
  return winner;
}

static void answer_any_one(Machine *machine, int index, int purpose, const Frame *frame, double *answers) {
  const World *world = machine->world;
  const Search *search = &world->model->searches.items[index];
  Stencil *stencil = &patch_state(world)->stencils[index];
  if (stencil->step != world->step || stencil->purpose != purpose)
    stencil->key =
        random_key(world->model->seed, stencil->step = world->step, (uint64_t)(stencil->purpose = purpose));
  bool is_of_cells = search->types == world->model->patches && stencil->steps.count > 1 &&
                     (search->variant & SHAPE_BITS) != SHAPE_DISC;
  for (size_t i = 0; i < frame->count; i++)
    answers[i] =
        row_as_value(is_of_cells ? draw_patch(world, stencil, frame->rows[i])
                                 : draw_member(&machine->neighbours, index, stencil->key, frame->rows[i]));
}

static bool answer(Machine *machine, const Instruction *instruction, const Frame *frame) {
  const World *world = machine->world;
  const Node *query = instruction->node, *rank = query->argument[1];
  if (counts_all(query))
    return answer_count(world, query->index, frame, instruction->out[NEIGHBOUR_COUNT_PART]);
  if (query->op != OP_NEIGHBOUR_PICK || !node_is(query->argument[0], 1)) return false;
  if (world->model->searches.items[query->index].variant & WITH_ASKER) {
    const PatchIndex *occupancy = &patch_state(world)->occupancy;
    for (size_t i = 0; i < frame->count; i++)
      instruction->out[0][i] =
          row_as_value(patch_index_at(occupancy, world->agents.position[frame->rows[i]])->patch);
    return true;
  }
  if (rank->op != OP_PART || rank->argument[0]->op != OP_RANDOM) return false;
  answer_any_one(machine, query->index, rank->argument[0]->index, frame, instruction->out[0]);
  return true;
}

const SearchType PATCH_SEARCH = {.find = find, .answer = answer};
