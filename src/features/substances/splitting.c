// Divides updates until reactions change a substance little in one part, or it diffuses less than a cell.
#include "features/substances/splitting.h"

// Where a substance reacts most, a part may change it by this share. The rate then errs by half as much.
static const double most_change = 0.05;
// Of diffusion times a part's time, over the spacing squared. Below it, the grid's own error is as large.
static const double least_coupling = 0.25;
// Of the fastest change so far. What is left of a substance that dies away does not matter.
static const double negligible_share = 1e-9;

void splitting_init(Splitting *splitting, const Model *model, TableList *tables) {
  if (substance_settings(model)->reaction_count == 0) return;
  table_init(&splitting->table, "splitting");
  splitting->table.is_optional = true;
  TABLE_ADD(&splitting->table, "need", COLUMN_F64, 0, splitting->stored);
  LIST_PUSH(*tables, &splitting->table);
}

void splitting_free(Splitting *splitting) {
  table_free(&splitting->table);
}

void splitting_start(Splitting *splitting, const World *world) {
  const SubstanceSettings *settings = substance_settings(world->model);
  Table *table = &splitting->table;
  if (settings->reaction_count == 0) return;
  for (Row row = 0; row < table->owned; row++)
    if (table->id[row] - 1 < settings->substance_count)
      splitting->needs[table->id[row] - 1] = splitting->stored[row];
  comm_max(world->comm, (double *)splitting->needs,
           MAX_SUBSTANCES * (sizeof(SplittingNeed) / sizeof(double)));
  table->owned = 0;
  table_append(table, world->comm->rank == 0 ? settings->substance_count : 0);
  for (Row row = 0; row < table->owned; row++) {
    table->id[row] = row + 1;
    splitting->stored[row] = splitting->needs[row];
  }
}

static double most_useful_parts(const Substance *substance, const Model *model) {
  double spacing = substance->spacing.x;
  return ceil(substance->diffusion * substance->every * model->dt / (spacing * spacing) / least_coupling);
}

bool splitting_matters(const Substance *substance, const Model *model) {
  return most_useful_parts(substance, model) > 1;
}

void splitting_judge(Splitting *splitting, int substance, ReactedPart part, const World *world,
                     Error *error) {
  const Substance *about = &substance_settings(world->model)->substances[substance];
  double largest[2] = {0}; // a change, and a change times its share
  for (size_t i = 0; i < part.cells; i++) {
    double change = fabs(part.after[i] - part.before[i]);
    if (!part.is_open[i] || !(change > largest[1])) continue;
    largest[0] = greater_of(change, largest[0]);
    largest[1] = greater_of(change * (change / greater_of(part.before[i], part.after[i])), largest[1]);
  }
  comm_max(world->comm, largest, LENGTH(largest));
  SplittingNeed *need = &splitting->needs[substance];
  double rate = largest[0] * part.parts / (about->every * world->model->dt);
  need->fastest = greater_of(rate, need->fastest);
  double share = rate > negligible_share * need->fastest ? largest[1] / largest[0] : 0,
         wanted = lesser_of(ceil(part.parts * share / most_change), most_useful_parts(about, world->model));
  if (wanted > MAX_SPLITTING_PARTS && part.parts >= MAX_SPLITTING_PARTS)
    error_at(
        error, about->origin,
        "at step %u, '%s' both reacts and diffuses so fast that an update would need over %d parts; shorten "
        "the time step, widen 'spacing', or write a loss of first order as 'decay'",
        world->step, about->name, MAX_SPLITTING_PARTS);
  need->parts = lesser_of(wanted, MAX_SPLITTING_PARTS);
  if (splitting->table.owned > 0) splitting->stored[substance] = *need;
}
