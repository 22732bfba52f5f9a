#include "base/simd.h"
#include "space/grid.h"

typedef struct {
  Row begin, end;
} Run;

// Slots along x, both ends included. A window that crosses the periodic seam has a second part.
typedef struct {
  int32_t low, high, seam;
} Window;

// What the inner loops read, copied so that their stores cannot seem to change it.
typedef struct {
  const uint32_t *at[3], *group;
  const float *radius;
  const Row *row, *cell_start;
  Floats quantum[3];
  GridAxis x;
} View;

SIMD View view_of(const Grid *grid) {
  View view = {.group = grid->group.count ? grid->group.items : NULL,
               .radius = grid->radius.items,
               .row = grid->row.items,
               .cell_start = grid->cell_start.items,
               .x = grid->axis[0]};
  for (int axis = 0; axis < 3; axis++) {
    view.at[axis] = grid->at[axis].items;
    view.quantum[axis] = simd_floats(grid->box->narrow_quantum[axis]);
  }
  return view;
}

// The distinct slots next to `slot`, and itself.
SIMD int slots_around(const GridAxis *axis, uint32_t slot, uint32_t around[3]) {
  int count = 0;
  bool wraps = axis->periodic && axis->slots > 2;
  if (slot > 0 || wraps) around[count++] = (slot ? slot : axis->slots) - 1;
  around[count++] = slot;
  if (slot + 1 < axis->slots || wraps) around[count++] = slot + 1 < axis->slots ? slot + 1 : 0;
  return count;
}

// The occupied pencils around one, from index `lowest` up.
SIMD int pencils_around(const Grid *grid, uint32_t y, uint32_t z, size_t lowest, Pencil around[9]) {
  uint32_t ys[3], zs[3];
  int y_count = slots_around(&grid->axis[1], y, ys), z_count = slots_around(&grid->axis[2], z, zs), count = 0;
  for (int k = 0; k < z_count; k++)
    for (int j = 0; j < y_count; j++) {
      size_t index = (size_t)zs[k] * grid->axis[1].slots + ys[j];
      const Pencil *pencil = &grid->pencils.items[index];
      around[count] = *pencil;
      count += (index >= lowest) & (pencil->cells > 0);
    }
  return count;
}

SIMD Window window_at(const GridAxis *x, uint32_t coordinate) {
  int32_t slot = grid_slot(x, coordinate), slots = (int32_t)x->slots;
  Window window = {slot - GRID_SPLIT, slot + GRID_SPLIT, 0};
  if (!x->periodic || (window.low >= 0 && window.high < slots)) return window;
  if (slots <= 2 * GRID_SPLIT + 1) return (Window){0, slots, 0};
  return window.low < 0 ? (Window){0, window.high, window.low + slots}
                        : (Window){0, window.high - slots, window.low};
}

SIMD Row entries_before(const View *view, const Pencil *pencil, int32_t cell) {
  cell = cell < 0 ? 0 : cell;
  return view->cell_start[pencil->first_cell + (uint32_t)(cell < pencil->cells ? cell : pencil->cells)];
}

SIMD Run run_in(const View *view, const Pencil *pencil, Window window) {
  return (Run){entries_before(view, pencil, (window.low - pencil->low) >> pencil->shift),
               entries_before(view, pencil, ((window.high - pencil->low) >> pencil->shift) + 1)};
}

SIMD Run run_beyond_seam(const View *view, const Pencil *pencil, Window window) {
  Row begin = entries_before(view, pencil, (window.seam - pencil->low) >> pencil->shift);
  Row taken = run_in(view, pencil, window).end;
  return (Run){begin > taken ? begin : taken, entries_before(view, pencil, pencil->cells)};
}

SIMD Row entries_in(const View *view, const Pencil *pencil) {
  return entries_before(view, pencil, pencil->cells) - entries_before(view, pencil, 0);
}

SIMD Floats squared_distances(const View *view, Row first, const Words centre[3]) {
  Floats d[3];
  for (int axis = 0; axis < 3; axis++)
    d[axis] = simd_signed_to_floats(simd_load(view->at[axis] + first) - centre[axis]) * view->quantum[axis];
  return simd_dot(d, d);
}

// One entry, in every lane, while its partners are sought.
typedef struct {
  Words centre[3], group;
  Floats reach;
  Ints rows_below;
} Seeker;

SIMD Row *add_partners(const View *view, const Seeker *seeker, Run run, Row *next) {
  for (Row first = run.begin; first < run.end; first += LANES) {
    Floats reach = seeker->reach + (Floats)simd_load(view->radius + first);
    Words rows = simd_load(view->row + first);
    Ints wanted =
        (squared_distances(view, first, seeker->centre) <= reach * reach) & ((Ints)rows < seeker->rows_below);
    if (view->group) wanted &= simd_load(view->group + first) != seeker->group;
    unsigned bits = simd_bits(wanted & (simd_lanes() < (Ints)simd_words(run.end - first)));
    simd_store(next, simd_compress(rows, bits));
    next += __builtin_popcount(bits);
  }
  return next;
}

SIMD Run after(Run run, Row entry) {
  return (Run){run.begin > entry ? run.begin : entry + 1, run.end};
}

SIMD size_t pair_entry(const View *view, Row entry, const Pencil *around, int count, float skin, Row owned,
                       Row *firsts, Row *seconds) {
  Row row = view->row[entry], *next = seconds;
  uint32_t group = view->group && view->group[entry] ? view->group[entry] : UINT32_MAX;
  Seeker seeker = {.group = simd_words(group),
                   .reach = simd_floats(view->radius[entry] + skin),
                   .rows_below = (Ints)simd_words(row < owned ? INT32_MAX : owned)};
  for (int axis = 0; axis < 3; axis++) seeker.centre[axis] = simd_words(view->at[axis][entry]);
  Window window = window_at(&view->x, view->at[0][entry]);
  for (int i = 0; i < count; i++)
    next = add_partners(view, &seeker, after(run_in(view, &around[i], window), entry), next);
  for (int i = 0; window.seam && i < count; i++)
    next = add_partners(view, &seeker, after(run_beyond_seam(view, &around[i], window), entry), next);
  size_t added = (size_t)(next - seconds), filled = 0;
  do simd_store(firsts + filled, simd_words(row));
  while ((filled += LANES) < added);
  return added;
}

bool KERNEL(grid_pairs)(const Grid *grid, float skin, Row owned, size_t most, Pairs *pairs) {
  View view = view_of(grid);
  size_t total = 0;
  for (size_t index = 0; index < grid->pencils.count && total <= most; index++) {
    Pencil own = grid->pencils.items[index], around[9];
    if (own.cells == 0) continue;
    uint32_t across = grid->axis[1].slots;
    int count = pencils_around(grid, (uint32_t)(index % across), (uint32_t)(index / across), index, around);
    size_t room = 2 * LANES;
    for (int i = 0; i < count; i++) room += entries_in(&view, &around[i]);
    Row entry = entries_before(&view, &own, 0), end = entry + entries_in(&view, &own);
    for (; entry < end && total <= most; entry++) {
      LIST_RESERVE(pairs->first, total + room);
      LIST_RESERVE(pairs->second, total + room);
      total += pair_entry(&view, entry, around, count, skin, owned, pairs->first.items + total,
                          pairs->second.items + total);
    }
  }
  pairs->first.count = pairs->second.count = total <= most ? total : 0;
  pairs_pad(pairs);
  return total <= most;
}
