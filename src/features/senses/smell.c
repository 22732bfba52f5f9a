// Takes each smell through an update: what is given off, what changes floors, diffusion, and what agents
// smell.
#include "features/senses/smell.h"

#include "partition/sparse_exchange.h"

#include <string.h>

// Thresholds may be far below the highest level, so the solver's error must be too.
static const double tolerance = 1e-7;
// Of the lowest threshold.
static const double negligible_share = 1e-5;

typedef LIST(SmellPoint) SmellPoints;

typedef struct {
  SmellPoint point;
  double amount; // in levels times cells; negative if it is taken away
} SmellDeposit;

typedef struct {
  double level, volume; // 0 outside the patches
  uint64_t fragment;    // tells it from the others near it
} SmellReading;

static double seconds_of_update(const StimulusKind *kind, const Model *model) {
  return kind->smell_every * model->dt;
}

void smells_init(Smells *smells, const World *world, TableList *tables) {
  const Model *model = world->model;
  const SenseSettings *settings = sense_settings(model);
  table_init(&smells->old_table, "smells");
  TABLE_ADD(&smells->old_table, "amount", COLUMN_U64, 0, smells->old_tiles);
  LIST_PUSH(*tables, &smells->old_table);
  smells->items = NEW(Smell, settings->stimuli.count);
  for (size_t i = 0; i < settings->stimuli.count; i++) {
    const StimulusKind *kind = &settings->stimuli.items[i];
    if (kind->lasts[SENSE_SMELL] == 0 || kind->fields == NO_INDEX) continue;
    Smell *smell = &smells->items[smells->count++];
    *smell = (Smell){.kind = kind, .solid = NEW(bool, model->objects.count)};
    smell_table_init(&smell->state, kind->name);
    LIST_PUSH(*tables, &smell->state.table);
    Vec2 origin = vec2_add_scaled(vec2_of(model->box.origin), (Vec2){SMELL_BLOCK, SMELL_BLOCK}, -kind->cell);
    smell_grid_init(&smell->grid,
                    (FloorFrame){&model->building, .barriers = {smell->solid, NO_OWNER}, origin, kind->cell},
                    kind->outlines,
                    kind->diffusion * seconds_of_update(kind, model) / (kind->cell * kind->cell));
  }
}

void smells_free(Smells *smells) {
  for (Smell *smell = smells->items; smell < smells->items + smells->count; smell++) {
    smell_grid_free(&smell->grid);
    smell_table_free(&smell->state);
    free(smell->solid);
  }
  free(smells->items);
  table_free(&smells->old_table);
}

static void convert_old_tile(Smell *smell, const Model *model, uint64_t id, const SmellTile *tile) {
  enum { TILES_ACROSS = 1 << 22, FLOORS_PER_KIND = 256 };
  static const Tiling tiling = {.shift = {4, 4, 0},
                                .tiles = {TILES_ACROSS, TILES_ACROSS, UINT32_MAX},
                                .first_id = (uint64_t)FLOORS_PER_KIND * TILES_ACROSS * TILES_ACROSS};
  const double quantum = 0x1p-24, area = smell->kind->cell * smell->kind->cell;
  for (uint32_t offset = 0; offset < LENGTH(tile->amount); offset++) {
    LatticeIndex cell = tiling_cell(&tiling, id, offset);
    if (tile->amount[offset] > 0 &&
        cell.at[2] / FLOORS_PER_KIND == smell->kind - sense_settings(model)->stimuli.items)
      smell_table_add_cell(&smell->state, cell.at[2] % FLOORS_PER_KIND, cell.at[0], cell.at[1],
                           (double)tile->amount[offset] * quantum / area);
  }
}

void smells_start(Smells *smells, const World *world) {
  for (size_t i = 0; i < smells->count; i++)
    for (Row row = 0; row < smells->old_table.owned; row++)
      convert_old_tile(&smells->items[i], world->model, smells->old_table.id[row], &smells->old_tiles[row]);
  smells->old_table.owned = smells->old_table.count = 0;
}

static SmellPoint point_on(const Smell *smell, int floor, Vec2 at) {
  return (SmellPoint){(uint32_t)floor, floor_frame_from_plan(&smell->grid.floors[floor].frame, at)};
}

static SmellPoint point_of(const Smell *smell, const World *world, Vec at) {
  return point_on(smell, building_floor_at(&world->model->building, at.z), vec2_of(at));
}

static void follow_doors(Smell *smell, const World *world) {
  if (smell->layout == world->scene.layout) return;
  for (size_t i = 0; i < world->model->objects.count; i++) {
    if (smell->solid[i] != world->scene.solid[i]) smell_grid_change(&smell->grid, (int)i);
    smell->solid[i] = world->scene.solid[i];
  }
  smell->layout = world->scene.layout;
}

typedef struct {
  SmellPoint point;
  size_t asker; // its place in the list
} SmellQuestion;

typedef struct {
  size_t asker;
  SmellReading reading;
} SmellAnswer;

static SmellReading reading_at(const SmellPatch *patch, Vec point) {
  uint32_t index = smell_patch_locate(patch, point);
  if (index == NO_FRAGMENT) return (SmellReading){0};
  return (SmellReading){patch->levels[index], patch->grid.volume[index],
                        (uint64_t)smell_patch_owner(patch, point) << 32 | index};
}

// Collective. Release the result with free().
static SmellReading *read_levels(const SmellGrid *grid, const SmellPoints *points, Comm *comm) {
  SmellReading *readings = NEW(SmellReading, points->count);
  SparseExchange questions = SPARSE_EXCHANGE_OF(SmellQuestion), answers = SPARSE_EXCHANGE_OF(SmellAnswer);
  for (size_t i = 0; i < points->count; i++) {
    const SmellPatch *patch = smell_grid_patch_at(grid, points->items[i]);
    if (!patch) continue;
    int owner = smell_patch_owner(patch, points->items[i].at);
    if (owner == comm->rank)
      readings[i] = reading_at(patch, points->items[i].at);
    else
      sparse_send(&questions, owner, &(SmellQuestion){points->items[i], i});
  }
  sparse_exchange(&questions, comm);
  for (size_t i = 0; i < sparse_count(&questions); i++) {
    const SmellQuestion *question = sparse_record(&questions, i);
    SmellReading reading = reading_at(smell_grid_patch_at(grid, question->point), question->point.at);
    sparse_send(&answers, questions.ranks.items[i], &(SmellAnswer){question->asker, reading});
  }
  sparse_exchange(&answers, comm);
  for (size_t i = 0; i < sparse_count(&answers); i++) {
    const SmellAnswer *answer = sparse_record(&answers, i);
    readings[answer->asker] = answer->reading;
  }
  sparse_free(&questions);
  sparse_free(&answers);
  return readings;
}

// One that is on a wall's very face belongs to the open side.
static SmellPoint in_the_open(const Smell *smell, SmellPoint point) {
  const double nudge = 1e-5;
  const Obstacles *obstacles = &smell->grid.floors[point.floor].obstacles;
  for (unsigned corner = 0; corner < 4; corner++) {
    Vec beside = vec_add(point.at, vec(corner & 1 ? -nudge : nudge, corner & 2 ? -nudge : nudge, 0));
    if (obstacles->is_open(obstacles->context, beside)) return (SmellPoint){point.floor, beside};
  }
  return point;
}

// What each source has given off since the last update. All ranks know them, in any order, so rank 0 speaks.
static void add_emissions(const Smell *smell, const World *world, const Stimuli *stimuli,
                          SparseExchange *deposits) {
  const StimulusKind *kind = smell->kind;
  double dt = world->model->dt;
  for (size_t i = 0; world->comm->rank == 0 && i < stimuli->live.count; i++) {
    const Stimulus *source = &stimuli->live.items[i];
    double age = (world->step - source->step + 1) * dt,
           seconds = lesser_of(age, kind->lasts[SENSE_SMELL]) - greater_of(age - kind->smell_every * dt, 0);
    if (&sense_settings(world->model)->stimuli.items[source->kind] == kind && seconds > 0)
      sparse_send(deposits, 0,
                  &(SmellDeposit){in_the_open(smell, point_of(smell, world, source->at)),
                                  seconds * kind->rate / (kind->cell * kind->cell)});
  }
}

// Pairs of points, one on each floor, that fill the part of the flight which is on both.
static void add_stair_points(const Smell *smell, const Stairs *stairs, SmellPoints *points) {
  enum { ROWS = 3, LINES_IN_CELL = 4 };
  Vec2 way = vec2_of(vec_sub(stairs->high, stairs->low)), along = vec2_unit(way),
       middle = vec2_add_scaled(vec2_of(stairs->low), way, 0.5);
  double length = lesser_of(2 * SMELL_STAIRS_OVERLAP * smell->kind->cell, vec2_length(way));
  int lines = (int)(LINES_IN_CELL * stairs->width / smell->kind->cell) + LINES_IN_CELL;
  for (int row = 0; row < ROWS; row++)
    for (int line = 0; line < lines; line++) {
      Vec2 at = vec2_add_scaled(vec2_add_scaled(middle, along, ((row + 0.5) / ROWS - 0.5) * length),
                                vec2_left(along), ((line + 0.5) / lines - 0.5) * stairs->width);
      for (int floor = 0; floor < 2; floor++)
        LIST_PUSH(*points, point_on(smell, stairs->lower_floor + floor, at));
    }
}

// Each point stands for an equal part of its fragment, and a pair mixes the smaller of its two parts.
static void mix_floors(const SmellPoint *points, SmellReading *readings, size_t count,
                       SparseExchange *deposits) {
  Map first_in = {0};
  uint32_t *sharing = NEW(uint32_t, count);
  for (uint32_t i = 0; i < count; i++) sharing[map_add(&first_in, 2 * readings[i].fragment + 1 + i % 2, i)]++;
  for (uint32_t i = 0; i < count; i++)
    readings[i].volume /= sharing[map_find(&first_in, 2 * readings[i].fragment + 1 + i % 2)];
  for (size_t i = 0; i < count; i += 2) {
    SmellReading below = readings[i], above = readings[i + 1];
    double rising = lesser_of(below.volume, above.volume) * (below.level - above.level) / 2;
    if (rising == 0) continue;
    sparse_send(deposits, 0, &(SmellDeposit){points[i], -rising});
    sparse_send(deposits, 0, &(SmellDeposit){points[i + 1], rising});
  }
  map_free(&first_in);
  free(sharing);
}

// Collective. The ranks share out the flights.
static void add_stair_flows(const Smell *smell, const World *world, SparseExchange *deposits) {
  const Building *building = &world->model->building;
  if (building->stairs.count == 0) return;
  SmellPoints points = {0};
  Share flights = comm_share(world->comm, building->stairs.count);
  size_t *firsts = NEW(size_t, flights.count + 1);
  for (size_t i = 0; i < flights.count; i++) {
    add_stair_points(smell, &building->stairs.items[flights.first + i], &points);
    firsts[i + 1] = points.count;
  }
  SmellReading *readings = read_levels(&smell->grid, &points, world->comm);
  for (size_t i = 0; i < flights.count; i++)
    mix_floors(points.items + firsts[i], readings + firsts[i], firsts[i + 1] - firsts[i], deposits);
  free(firsts);
  free(readings);
  free(points.items);
}

static int by_amount(const void *first, const void *second) {
  const SmellDeposit *a = first, *b = second;
  return (a->amount < b->amount) - (a->amount > b->amount);
}

// Collective. Each goes to the rank of its cell, and is added in an order that no partition changes.
static void deliver(const SmellGrid *grid, SparseExchange *deposits, Comm *comm) {
  for (size_t i = 0; i < sparse_count(deposits); i++) {
    SmellPoint point = ((const SmellDeposit *)sparse_record(deposits, i))->point;
    const SmellPatch *patch = smell_grid_patch_at(grid, point);
    deposits->ranks.items[i] = patch ? smell_patch_owner(patch, point.at) : comm->rank;
  }
  sparse_exchange(deposits, comm);
  if (sparse_count(deposits) > 1)
    qsort(deposits->bytes.items, sparse_count(deposits), deposits->size, by_amount);
  for (size_t i = 0; i < sparse_count(deposits); i++) {
    const SmellDeposit *deposit = sparse_record(deposits, i);
    const SmellPatch *patch = smell_grid_patch_at(grid, deposit->point);
    uint32_t index = patch ? smell_patch_locate(patch, deposit->point.at) : NO_FRAGMENT;
    if (index != NO_FRAGMENT) patch->amounts[index] = greater_of(patch->amounts[index] + deposit->amount, 0);
  }
}

// Collective. The patches follow from the state and the sources alone, so a resumed run has the same.
static void lay_patches(Smell *smell, const SparseExchange *emissions, Comm *comm) {
  SmellAreas areas = {0};
  smell_table_want(&smell->state, &smell->grid, &areas);
  for (size_t i = 0; i < sparse_count(emissions); i++) {
    SmellPoint point = ((const SmellDeposit *)sparse_record(emissions, i))->point;
    smell_grid_want(&smell->grid, &areas, point.floor, (uint32_t)point.at.x, (uint32_t)point.at.y);
  }
  smell_grid_cover(&smell->grid, areas, comm);
  smell_table_load(&smell->state, &smell->grid, comm);
}

static void fade(SmellPatch *patch, double factor) {
  for (size_t i = 0; i < patch->grid.count; i++)
    patch->amounts[i] = (patch->levels[i] *= factor) * patch->grid.volume[i];
}

// Collective. One backward Euler step.
static bool diffuse(SmellPatch *patch, const Comm *comm) {
  if (multigrid_solve(patch->solver, patch->grid.volume, patch->amounts, patch->levels, tolerance, comm) < 0)
    return false;
  multigrid_conserve(patch->solver, patch->levels, comm);
  return true;
}

// Collective.
static void tell_agents(const Smell *smell, World *world) {
  const Senses *senses = sense_settings(world->model)->senses;
  const Agents *agents = &world->agents;
  double *smelt = agents->variable[smell->kind->fields + PERCEPT_SMELL];
  if (agents->table.owned > 0) memset(smelt, 0, agents->table.owned * sizeof *smelt);
  if (smell->grid.patches.count == 0) return;
  SmellPoints points = {0};
  for (Row row = 0; row < agents->table.owned; row++)
    if (senses[agents->type[row]].has[SENSE_SMELL])
      LIST_PUSH(points, point_of(smell, world, box_point(world->box, agents->position[row])));
  SmellReading *readings = read_levels(&smell->grid, &points, world->comm), *next = readings;
  for (Row row = 0; row < agents->table.owned; row++)
    if (senses[agents->type[row]].has[SENSE_SMELL]) smelt[row] = next++->level;
  free(readings);
  free(points.items);
}

static double lowest_threshold(const Model *model) {
  const Senses *senses = sense_settings(model)->senses;
  double lowest = INFINITY;
  for (size_t type = 0; type < model->types.count; type++)
    if (senses[type].has[SENSE_SMELL]) lowest = lesser_of(senses[type].faintest, lowest);
  return lowest;
}

static void update(Smell *smell, World *world, const Stimuli *stimuli, Error *error) {
  const SmellGrid *grid = &smell->grid;
  SparseExchange deposits = SPARSE_EXCHANGE_OF(SmellDeposit);
  follow_doors(smell, world);
  add_emissions(smell, world, stimuli, &deposits);
  lay_patches(smell, &deposits, world->comm);
  double remaining = maths_exp(-smell->kind->fade * seconds_of_update(smell->kind, world->model));
  for (size_t i = 0; i < grid->patches.count; i++) fade(grid->patches.items[i], remaining);
  if (grid->patches.count > 0) {
    add_stair_flows(smell, world, &deposits);
    deliver(grid, &deposits, world->comm);
  }
  sparse_free(&deposits);
  for (size_t i = 0; i < grid->patches.count; i++)
    if (!diffuse(grid->patches.items[i], world->comm))
      error_at(error, smell->kind->origin,
               "at step %u, the spread of '%s' cannot be solved; change its 'cell'", world->step,
               smell->kind->name);
  smell_table_store(&smell->state, grid, negligible_share * lowest_threshold(world->model));
  tell_agents(smell, world);
}

void smells_update(Smells *smells, World *world, const Stimuli *stimuli, Error *error) {
  for (size_t i = 0; i < smells->count; i++)
    if (world->step % smells->items[i].kind->smell_every == 0)
      update(&smells->items[i], world, stimuli, error);
}
