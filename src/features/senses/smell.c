// Spreads smells over a sparse grid of tiles, and samples them.
#include "features/senses/smell.h"

#include "lattice/tile_cache.h"
#include "lattice/tiling.h"
#include "partition/sparse_exchange.h"

#include <string.h>

enum { EAST, NORTH, WEST, SOUTH, ALONG_STAIRS, DIRECTIONS };
enum { TILES_ACROSS = 1 << 22, FLOORS_PER_KIND = 256 };

// One layer for each floor of each kind of smell. Checkpoints hold these ids.
static const Tiling tiling = {.shift = {TILE_SIDE_SHIFT, TILE_SIDE_SHIFT, 0},
                              .tiles = {TILES_ACROSS, TILES_ACROSS, UINT32_MAX},
                              .first_id = (uint64_t)FLOORS_PER_KIND * TILES_ACROSS * TILES_ACROSS};

// Of an amount. A cell holds no more than the second, so that its sums cannot overflow.
static const double quantum = 0x1p-24;
static const uint64_t most_amount = UINT64_C(1) << 60;

// Cells are counted from one tile before the space, so that every cell has neighbours.
typedef struct {
  uint32_t kind, floor, x, y;
} SmellCell;

static LatticeIndex in_lattice(SmellCell cell) {
  return (LatticeIndex){{cell.x, cell.y, cell.kind * FLOORS_PER_KIND + cell.floor}};
}

static uint64_t tile_of(SmellCell cell) {
  return tiling_id_of_cell(&tiling, in_lattice(cell));
}

static uint32_t index_of(SmellCell cell) {
  return tiling_offset(&tiling, in_lattice(cell));
}

static SmellCell cell_in(uint64_t tile, uint32_t index) {
  LatticeIndex cell = tiling_cell(&tiling, tile, index);
  return (SmellCell){cell.at[2] / FLOORS_PER_KIND, cell.at[2] % FLOORS_PER_KIND, cell.at[0], cell.at[1]};
}

static Vec2 centre_of(const World *world, SmellCell cell) {
  return vec2_add_scaled(vec2_of(world->box->origin),
                         (Vec2){cell.x + 0.5 - TILE_SIDE, cell.y + 0.5 - TILE_SIDE},
                         sense_settings(world->model)->stimuli.items[cell.kind].cell);
}

static int home_of(const World *world, uint64_t tile) {
  SmellCell middle = cell_in(tile, (TILE_CELLS + TILE_SIDE) / 2);
  Vec2 at = centre_of(world, middle);
  return decomposition_owner(
      &world->decomposition,
      box_position(world->box, vec(at.x, at.y, world->model->building.floors.items[middle.floor].height), 0));
}

static bool air_passes(const World *world, uint32_t floor, Vec2 from, Vec2 to) {
  const Outline *outline = &world->model->building.floors.items[floor].outline;
  return outline_is_clear(outline, scene_solids(&world->scene), from, to, 0) &&
         outline_is_clear(outline, scene_solids(&world->scene), to, from, 0);
}

// The cell that a point is in or, if a wall hides its centre, one of the three next nearest. False if all are
// hidden.
static bool find_cell(const World *world, uint32_t kind, Vec point, SmellCell *cell) {
  double side = sense_settings(world->model)->stimuli.items[kind].cell;
  double x = (point.x - world->box->origin.x) / side + TILE_SIDE,
         y = (point.y - world->box->origin.y) / side + TILE_SIDE;
  uint32_t level = (uint32_t)building_floor_at(&world->model->building, point.z);
  for (int try = 0; try < 4; try++) {
    *cell = (SmellCell){kind, level, (uint32_t)(try & 1 ? x + (x - floor(x) < 0.5 ? -1 : 1) : x),
                        (uint32_t)(try & 2 ? y + (y - floor(y) < 0.5 ? -1 : 1) : y)};
    if (air_passes(world, level, vec2_of(point), centre_of(world, *cell))) return true;
  }
  return false;
}

static SmellCell next_to(const World *world, SmellCell cell, int direction) {
  cell.x += (uint32_t)((direction == EAST) - (direction == WEST));
  cell.y += (uint32_t)((direction == NORTH) - (direction == SOUTH));
  const Stairs *stairs =
      direction == ALONG_STAIRS
          ? building_stairs_at(&world->model->building, (int)cell.floor, centre_of(world, cell))
          : NULL;
  if (stairs) cell.floor = 2 * (uint32_t)stairs->lower_floor + 1 - cell.floor;
  return cell;
}

static void find_open_faces(const World *world, uint64_t tile, OpenFaces *open_faces) {
  const Building *building = &world->model->building;
  open_faces->layout = world->scene.layout;
  for (uint32_t index = 0; index < TILE_CELLS; index++) {
    SmellCell cell = cell_in(tile, index);
    Vec2 at = centre_of(world, cell);
    unsigned links = 0;
    open_faces->links[index] = 0;
    if (!outline_contains(&building->floors.items[cell.floor].outline, at)) continue;
    for (int direction = EAST; direction <= SOUTH; direction++)
      links |= (unsigned)air_passes(world, cell.floor, at, centre_of(world, next_to(world, cell, direction)))
               << direction;
    open_faces->links[index] =
        (uint8_t)(links | (unsigned)(building_stairs_at(building, (int)cell.floor, at) != NULL)
                              << ALONG_STAIRS);
  }
}

// An amount on its way to a cell.
typedef struct {
  uint64_t tile, index, amount;
} SmellFlux;

static void send_flux(const World *world, SparseExchange *fluxes, SmellCell cell, uint64_t amount) {
  sparse_send(fluxes, home_of(world, tile_of(cell)), &(SmellFlux){tile_of(cell), index_of(cell), amount});
}

static bool is_due(const World *world, uint32_t kind) {
  const StimulusKind *about = &sense_settings(world->model)->stimuli.items[kind];
  return about->lasts[SENSE_SMELL] > 0 && about->fields != NO_INDEX && world->step % about->smell_every == 0;
}

// Returns whether any smell was there.
static bool diffuse(Smells *smells, const World *world, Row row, SparseExchange *fluxes) {
  uint64_t tile = smells->table.id[row], any = 0;
  const StimulusKind *kind = &sense_settings(world->model)->stimuli.items[cell_in(tile, 0).kind];
  double seconds = kind->smell_every * world->model->dt,
         share = kind->diffusion * seconds / (kind->cell * kind->cell),
         lost = 1 - maths_exp(-kind->fade * seconds);
  if (smells->open_faces[row].layout != world->scene.layout)
    find_open_faces(world, tile, &smells->open_faces[row]);
  SmellTile next = {0};
  for (uint32_t index = 0; index < TILE_CELLS; index++) {
    uint64_t amount = smells->tiles[row].amount[index];
    if (amount == 0) continue;
    any |= amount = amount < most_amount ? amount : most_amount;
    uint64_t faded = (uint64_t)ceil((double)amount * lost);
    amount -= faded < amount ? faded : amount;
    uint64_t passed = (uint64_t)((double)amount * share * (1 - 0x1p-40));
    for (unsigned links = passed ? smells->open_faces[row].links[index] : 0; links; links &= links - 1) {
      SmellCell neighbour = next_to(world, cell_in(tile, index), __builtin_ctz(links));
      if (tile_of(neighbour) == tile)
        next.amount[index_of(neighbour)] += passed;
      else
        send_flux(world, fluxes, neighbour, passed);
      amount -= passed;
    }
    next.amount[index] += amount;
  }
  smells->tiles[row] = next;
  return any != 0;
}

// Each source gives what it has given off since the last update.
static void emit(const World *world, const Stimuli *stimuli, SparseExchange *fluxes) {
  double dt = world->model->dt;
  for (size_t i = 0; i < stimuli->live.count; i++) {
    const Stimulus *source = &stimuli->live.items[i];
    const StimulusKind *kind = &sense_settings(world->model)->stimuli.items[source->kind];
    SmellCell cell;
    if (!is_due(world, source->kind) || !find_cell(world, source->kind, source->at, &cell) ||
        home_of(world, tile_of(cell)) != world->comm->rank)
      continue;
    double age = (world->step - source->step + 1) * dt;
    double seconds = lesser_of(age, kind->lasts[SENSE_SMELL]) - greater_of(age - kind->smell_every * dt, 0);
    if (seconds > 0)
      send_flux(world, fluxes, cell, (uint64_t)(lesser_of(seconds, 1e3) * kind->rate / quantum));
  }
}

static void spread(Smells *smells, const World *world, const Stimuli *stimuli, Map *row_of) {
  Table *table = &smells->table;
  SparseExchange fluxes = SPARSE_EXCHANGE_OF(SmellFlux);
  SendList leaving = {0};
  for (Row row = 0; row < table->owned; row++) {
    bool stays = !is_due(world, cell_in(table->id[row], 0).kind) || diffuse(smells, world, row, &fluxes);
    int home = stays ? home_of(world, table->id[row]) : RANK_NOWHERE;
    if (home != world->comm->rank) send_list_add(&leaving, row, home);
  }
  emit(world, stimuli, &fluxes);
  migrate_rows(table, &leaving, world->comm);
  sparse_exchange(&fluxes, world->comm);
  map_index(row_of, table->id, table->owned);
  for (size_t i = 0; i < sparse_count(&fluxes); i++) {
    const SmellFlux *flux = sparse_record(&fluxes, i);
    Row row = map_add(row_of, flux->tile, table->owned);
    if (row == table->owned) {
      table_append(table, 1);
      table->id[row] = flux->tile;
    }
    smells->tiles[row].amount[flux->index] += flux->amount;
  }
  sparse_free(&fluxes);
}

typedef struct {
  const Smells *smells;
  const World *world;
  const Map *row_of;
} OwnTiles;

static int owner_of_tile(const void *context, uint64_t id) {
  return home_of(((const OwnTiles *)context)->world, id);
}

static bool copy_tile(const void *context, uint64_t id, void *copy) {
  const OwnTiles *own = context;
  Row row = map_find(own->row_of, id);
  if (row != MAP_ABSENT) *(SmellTile *)copy = own->smells->tiles[row];
  return row != MAP_ABSENT;
}

typedef struct {
  Row row;
  SmellCell cell;
} SmellProbe;

typedef LIST(SmellProbe) SmellProbes;

// Also asks for the tiles that they are in.
static void find_probes(World *world, uint32_t kind, SmellProbes *probes, TileCache *cache) {
  const SenseSettings *settings = sense_settings(world->model);
  Agents *agents = &world->agents;

  memset(agents->variable[settings->stimuli.items[kind].fields + PERCEPT_SMELL], 0,
         agents->table.owned * sizeof(double));
  for (Row row = 0; row < agents->table.owned; row++) {
    SmellProbe probe = {.row = row};
    if (!settings->senses[agents->type[row]].has[SENSE_SMELL] ||
        !find_cell(world, kind, box_point(world->box, agents->position[row]), &probe.cell))
      continue;
    LIST_PUSH(*probes, probe);
    tile_cache_add(cache, tile_of(probe.cell));
  }
}

static void sample(const Smells *smells, World *world, const Map *row_of) {
  const SenseSettings *settings = sense_settings(world->model);
  SmellProbes probes = {0};
  TileCache cache = {.tile_bytes = sizeof(SmellTile)};
  for (uint32_t kind = 0; kind < settings->stimuli.count; kind++)
    if (is_due(world, kind)) find_probes(world, kind, &probes, &cache);
  OwnTiles own = {smells, world, row_of};
  tile_cache_fetch(&cache, (TileSource){&own, owner_of_tile, copy_tile}, world->comm);
  for (size_t i = 0; i < probes.count; i++) {
    SmellProbe probe = probes.items[i];
    const StimulusKind *kind = &settings->stimuli.items[probe.cell.kind];
    const SmellTile *copy = tile_cache_find(&cache, tile_of(probe.cell));
    if (copy)
      ((double *)world->agents.variable[kind->fields + PERCEPT_SMELL])[probe.row] =
          (double)copy->amount[index_of(probe.cell)] * quantum / (kind->cell * kind->cell);
  }
  tile_cache_clear(&cache);
  free(probes.items);
}

void smells_init(Smells *smells) {
  table_init(&smells->table, "smells");
  TABLE_ADD(&smells->table, "amount", COLUMN_U64, 0, smells->tiles);
  TABLE_ADD(&smells->table, "vents", COLUMN_U8, COLUMN_DERIVED, smells->open_faces);
}

void smells_update(Smells *smells, World *world, const Stimuli *stimuli) {
  bool any = false;
  for (uint32_t kind = 0; kind < sense_settings(world->model)->stimuli.count; kind++)
    any |= is_due(world, kind);
  if (!any) return;
  Map row_of = {0};
  spread(smells, world, stimuli, &row_of);
  sample(smells, world, &row_of);
  map_free(&row_of);
}
