// Numbers a level's nodes, finds their ghosts, and packs their edges into runs.
#include "lattice/level.h"

#include "base/map.h"
#include "lattice/cut_cell.h"

KeyLayout key_layout(const Lattice *lattice) {
  KeyLayout layout = {lattice, {FRAGMENT_BITS}};
  for (int axis = 0; axis < 3; axis++) {
    unsigned bits = 0;
    while ((lattice->cells[axis] - 1) >> bits) bits++;
    layout.shift[axis + 1] = layout.shift[axis] + bits;
  }
  return layout;
}

uint64_t level_block_mask(const KeyLayout *layout, unsigned depth) {
  uint64_t mask = 0;
  for (int axis = 0; axis < 3; axis++)
    if (layout->shift[axis] + depth < layout->shift[axis + 1])
      mask |= (UINT64_C(1) << layout->shift[axis + 1]) - (UINT64_C(1) << (layout->shift[axis] + depth));
  return mask;
}

int level_owner(const KeyLayout *layout, unsigned depth, uint64_t key) {
  LatticeIndex first = key_cell(layout, key & level_block_mask(layout, depth + 1));
  return lattice_owner(layout->lattice, tiling_id_of_cell(&layout->lattice->tiling, first));
}

static uint64_t colour_mask(const Level *level) {
  return level_block_mask(level->layout, level->depth) ^ level_block_mask(level->layout, level->depth + 1);
}

static Colour colour_of(uint64_t key, uint64_t mask) {
  return __builtin_parityll(key & mask) ? BLACK : RED;
}

static Row search(const Level *level, uint64_t key, Colour colour) {
  Row low = colour == RED ? 0 : level->red_count, end = colour == RED ? level->red_count : level->count;
  for (Row high = end; low < high;) {
    Row middle = low + (high - low) / 2;
    if (level->keys.items[middle] < key)
      low = middle + 1;
    else
      high = middle;
  }
  return low < end && level->keys.items[low] == key ? low : ROW_NONE;
}

Row level_find(const void *level, uint64_t key) {
  return search(level, key, colour_of(key, colour_mask(level)));
}

typedef struct {
  Level *level;
  uint64_t colour_mask;
  Map ghost_of; // by key + 1
  LIST(GatherRequest) requests;
} LevelBuilder;

static Row node_of(LevelBuilder *builder, uint64_t key) {
  Level *level = builder->level;
  Row node = search(level, key, colour_of(key, builder->colour_mask));
  if (node == ROW_NONE) node = map_add(&builder->ghost_of, key + 1, (Row)level->keys.count);
  if (node == level->keys.count) {
    LIST_PUSH(level->keys, key);
    LIST_PUSH(builder->requests, (GatherRequest){key, level_owner(level->layout, level->depth, key), node});
  }
  return node;
}

static bool continues(const Level *level, const StencilRun *run, Row node, const LevelEdges *edges) {
  if (run->first + run->count != node || run->degree != edges->count) return false;
  for (size_t i = 0; i < edges->count; i++) {
    RunTerm term = level->terms.items[run->terms + i];
    Row next = term.first + run->count;
    if (next >= level->keys.count || level->keys.items[next] != edges->items[i].key ||
        term.conductance != edges->items[i].conductance)
      return false;
  }
  return true;
}

static void add_node(LevelBuilder *builder, Row node, const LevelEdges *edges) {
  Level *level = builder->level;
  Colour colour = node < level->red_count ? RED : BLACK;
  RunKind kind = colour == RED ? RUNS_RED : RUNS_BLACK;
  for (size_t i = 0; i < edges->count; i++)
    if (colour_of(edges->items[i].key, builder->colour_mask) == colour) kind = RUNS_IRREGULAR;
  size_t runs = level->runs[kind].count;
  if (runs > 0 && continues(level, &level->runs[kind].items[runs - 1], node, edges)) {
    level->runs[kind].items[runs - 1].count++;
    return;
  }
  LIST_PUSH(level->runs[kind], (StencilRun){node, 1, (uint32_t)edges->count, level->terms.count});
  for (size_t i = 0; i < edges->count; i++) {
    RunTerm term = {node_of(builder, edges->items[i].key), edges->items[i].conductance};
    LIST_PUSH(level->terms, term);
  }
}

void level_init(Level *level, const KeyLayout *layout, unsigned depth, LevelSource source, Comm *comm) {
  *level = (Level){layout, depth, .count = (uint32_t)source.count};
  LevelBuilder builder = {level, .colour_mask = colour_mask(level)};
  LIST_RESIZE(level->keys, source.count);
  LIST_RESERVE(level->terms, 1);
  uint32_t *place_of = NEW(uint32_t, source.count);
  for (size_t i = 0; i < source.count; i++)
    level->red_count += colour_of(source.keys[i], builder.colour_mask) == RED;
  Row next[] = {[RED] = 0, [BLACK] = level->red_count};
  for (uint32_t i = 0; i < source.count; i++) {
    Row node = next[colour_of(source.keys[i], builder.colour_mask)]++;
    level->keys.items[node] = source.keys[i];
    place_of[node] = i;
  }
  LevelEdges edges = {0};
  for (Row node = 0; node < level->count; node++) {
    edges.count = 0;
    source.add_edges(source.context, place_of[node], node, &edges);
    add_node(&builder, node, &edges);
  }
  level->size = (uint32_t)level->keys.count;
  level->has_irregular = comm_any(comm, level->runs[RUNS_IRREGULAR].count > 0);
  level->has_edges = comm_any(comm, level->terms.count > 0);
  gather_init(&level->ghosts, builder.requests.items, builder.requests.count, level_find, level, comm);
  free(edges.items);
  free(place_of);
  free(builder.requests.items);
  map_free(&builder.ghost_of);
}

// Arrays that start at the same place in their pages would compete for the same lines of the cache.
void level_arrays(double **const arrays[], size_t count, size_t length) {
  const size_t page = 4096 / sizeof(double), stagger = 11 * LINE_CELLS;
  size_t stride = length < page ? (length / LINE_CELLS + 1) * LINE_CELLS + MAX_LANES
                                : (length / page + 1) * page + stagger;
  double *block = memory_allocate_aligned(count * stride * sizeof(double), LINE_CELLS * sizeof(double));
  for (size_t i = 0; i < count; i++) *arrays[i] = block + i * stride;
}

void level_allocate(Level *level) {
  double **const arrays[] = {&level->x, &level->right, &level->diagonal, &level->inverse};
  level_arrays(arrays, LENGTH(arrays), ++level->size);
}

void level_free(Level *level) {
  free(level->keys.items);
  for (int kind = 0; kind < RUN_KINDS; kind++) free(level->runs[kind].items);
  free(level->terms.items);
  gather_free(&level->ghosts);
  gather_free(&level->parents);
  free(level->parent);
  free(level->resistance);
  free(level->x);
}
