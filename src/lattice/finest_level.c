// Lists a cut grid's fragments in the order of their keys, and gives the edges of each.
#include "lattice/finest_level.h"

#include <string.h>

// One end of a face in the grid's list.
typedef struct {
  uint32_t other, next; // the second is another end at the same fragment, or MAP_ABSENT
  double conductance;
} FaceEnd;

typedef struct {
  const CutGrid *grid;
  const KeyLayout *layout;
  GridNodes *nodes;
  Vec coupling;
  double *is_held; // with ghosts; or NULL
  LIST(uint64_t) keys;
  LIST(uint32_t) indices;
  LIST(FaceEnd) ends;
  Map first_end; // by index + 1
} GridSource;

static void list_cell(GridSource *source, LatticeIndex cell) {
  const CutGrid *grid = source->grid;
  uint32_t index = (uint32_t)lattice_index(grid->lattice, cell.at[0], cell.at[1], cell.at[2]);
  bool is_cut = grid->is_cut && grid->is_cut[index];
  for (uint32_t number = 0; index != NO_FRAGMENT && grid->volume[index] > 0;) {
    if (!(source->is_held && source->is_held[index] != 0)) {
      LIST_PUSH(source->keys, key_of(source->layout, cell, number));
      LIST_PUSH(source->indices, index);
    }
    index = is_cut && ++number < 1U << FRAGMENT_BITS
                ? cut_grid_index(grid, fragment_id(grid->lattice, cell, number))
                : NO_FRAGMENT;
  }
}

static void add_end(GridSource *source, uint32_t index, FaceEnd end) {
  uint32_t place = (uint32_t)source->ends.count,
           first = map_add(&source->first_end, index + UINT64_C(1), place);
  end.next = first == place ? MAP_ABSENT : source->ends.items[first].next;
  if (first != place) source->ends.items[first].next = place;
  LIST_PUSH(source->ends, end);
}

static void list_ends(GridSource *source) {
  for (size_t i = 0; i < source->grid->faces.count; i++) {
    const CutFace *face = &source->grid->faces.items[i];
    if (face->lower == NO_FRAGMENT || face->upper == NO_FRAGMENT) continue;
    double conductance = source->coupling.at[face->axis] * face->aperture / face->distance;
    add_end(source, face->lower, (FaceEnd){face->upper, 0, conductance});
    add_end(source, face->upper, (FaceEnd){face->lower, 0, conductance});
  }
}

static inline void add_edge(GridSource *source, uint32_t node, uint32_t other, LevelEdge edge,
                            LevelEdges *edges) {
  if (source->is_held && source->is_held[other] != 0)
    LIST_PUSH(source->nodes->held_faces, (HeldFace){node, other, edge.conductance});
  else
    LIST_PUSH(*edges, edge);
}

static void add_lattice_edges(GridSource *source, uint64_t key, uint32_t node, LevelEdges *edges) {
  const CutGrid *grid = source->grid;
  const Lattice *lattice = grid->lattice;
  LatticeIndex cell = key_cell(source->layout, key);
  size_t index = source->nodes->index[node];
  for (int axis = 0; axis < lattice->box->dimensions; axis++)
    for (int side = 0; side < 2 && lattice->cells[axis] > 1; side++) {
      size_t other = side ? index + lattice->stride[axis] : index - lattice->stride[axis];
      double conductance = source->coupling.at[axis] * grid->aperture[axis][side ? other : index];
      if (conductance == 0 || grid->volume[other] == 0) continue;
      uint64_t last = lattice->cells[axis] - 1, step = cell.at[axis] == (side ? last : 0) ? -last : 1;
      step <<= source->layout->shift[axis];
      add_edge(source, node, (uint32_t)other, (LevelEdge){side ? key + step : key - step, conductance},
               edges);
    }
}

static void add_edges(void *context, size_t place, uint32_t node, LevelEdges *edges) {
  GridSource *source = context;
  const Lattice *lattice = source->grid->lattice;
  uint64_t key = source->keys.items[place];
  uint32_t index = source->nodes->index[node] = source->indices.items[place];
  if (index < lattice->size) add_lattice_edges(source, key, node, edges);
  for (uint32_t i = map_find(&source->first_end, index + UINT64_C(1)); i != MAP_ABSENT;
       i = source->ends.items[i].next) {
    FaceEnd end = source->ends.items[i];
    uint64_t id = cut_grid_id(source->grid, end.other),
             other = key_of(source->layout, fragment_cell(lattice, id), fragment_number(id));
    if (end.conductance > 0 && other != key)
      add_edge(source, node, end.other, (LevelEdge){other, end.conductance}, edges);
  }
}

void finest_level_init(Level *level, GridNodes *nodes, const KeyLayout *layout, CutGrid *grid, Vec coupling,
                       const double *is_held, Comm *comm) {
  GridSource source = {grid, layout, nodes, .coupling = coupling};
  if (is_held) {
    source.is_held = memcpy(cut_grid_array(grid), is_held, grid->count * sizeof(double));
    cut_grid_exchange(grid, source.is_held, comm);
  }
  LIST_RESERVE(source.keys, grid->own.count);
  LIST_RESERVE(source.indices, grid->own.count);
  BLOCK_EACH(grid->lattice->own) list_cell(&source, (LatticeIndex){{x, y, z}});
  list_ends(&source);
  *nodes = (GridNodes){.index = NEW(uint32_t, source.keys.count)};
  level_init(level, layout, 0, (LevelSource){source.keys.items, source.keys.count, add_edges, &source}, comm);
  level_allocate(level);
  free(source.is_held);
  free(source.keys.items);
  free(source.indices.items);
  free(source.ends.items);
  map_free(&source.first_end);
}

void grid_nodes_free(GridNodes *nodes) {
  free(nodes->index);
  free(nodes->held_faces.items);
}
