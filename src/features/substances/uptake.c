// Shares what a cell has given among the agents that asked for it, in proportion to what they asked.
#include "features/substances/uptake.h"

#include "partition/sparse_exchange.h"

static bool is_due(const World *world, const UptakeBooking *booking) {
  return world->step % substance_settings(world->model)->substances[booking->substance].every == 0;
}

static double *asked_of(const World *world, const UptakeBooking *booking) {
  return world->agents.variable[booking->asked];
}

// Takes the amounts out of the hidden field.
static void claim(Uptake *uptake, uint32_t booking, Window *window, World *world) {
  const Agents *agents = &world->agents;
  double *asked = asked_of(world, &substance_settings(world->model)->bookings[booking]),
         at[3][POINTS_BATCH] = {0};
  for (Row row = 0; row < agents->table.owned;) {
    Row rows[POINTS_BATCH];
    size_t count = 0;
    for (; row < agents->table.owned && count < POINTS_BATCH; row++) {
      if (asked[row] == 0) continue;
      if (agents_attached(agents, row)) world_update_members(world, row);
      Vec point = box_point(world->box, agents->position[row]);
      for (int axis = 0; axis < 3; axis++) at[axis][count] = point.at[axis];
      rows[count++] = row;
    }
    WindowCell cells[POINTS_BATCH];
    window_find_cells(window, &(Points){{at[0], at[1], at[2]}, count}, cells);
    for (size_t i = 0; i < count; i++) {
      if (cells[i].slot != WINDOW_NO_SLOT)
        LIST_PUSH(uptake->claims, (UptakeClaim){rows[i], booking, {cells[i], asked[rows[i]]}});
      asked[rows[i]] = 0;
    }
  }
}

void uptake_locate(Uptake *uptake, Concentration *concentrations, World *world) {
  const SubstanceSettings *settings = substance_settings(world->model);
  uptake->claims.count = 0;
  for (uint32_t i = 0; i < settings->booking_count; i++) {
    Concentration *concentration = &concentrations[settings->bookings[i].substance];
    concentration_shares_taken(concentration);
    if (is_due(world, &settings->bookings[i])) claim(uptake, i, &concentration->window, world);
  }
}

static bool is_withdrawn(const World *world, const UptakeClaim *claim) {
  return world->fate.items[claim->row] & FATE_REMOVED;
}

void uptake_ask(const Uptake *uptake, Concentration *concentrations, const World *world) {
  const UptakeBooking *bookings = substance_settings(world->model)->bookings;
  for (size_t i = 0; i < uptake->claims.count; i++) {
    const UptakeClaim *claim = &uptake->claims.items[i];
    if (!is_withdrawn(world, claim))
      deposits_add(&concentrations[bookings[claim->booking].substance].deposits[WANTED], &claim->deposit.cell,
                   &claim->deposit.amount, 1);
  }
}

// It goes to the owner of a fragment, and comes back with the share.
typedef struct {
  uint64_t fragment;
  uint32_t substance, claim;
  double share;
} ShareQuestion;

static double share_taken(Concentration *concentration, uint64_t fragment) {
  const Diffusion *diffusion = &concentration->diffusion;
  LatticeIndex cell = fragment_cell(&diffusion->lattice, fragment);
  return concentration_shares_taken(
      concentration)[fragment_number(fragment) > 0
                         ? cut_grid_index(diffusion->grid, fragment)
                         : lattice_index(&diffusion->lattice, cell.at[0], cell.at[1], cell.at[2])];
}

// The cell was asked for the amount as its delivery rounded it.
static void grant(const UptakeClaim *claim, const Concentration *concentration, double share,
                  const World *world) {
  double unit = concentration->deposits[WANTED].unit;
  asked_of(world, &substance_settings(world->model)->bookings[claim->booking])[claim->row] =
      rint(claim->deposit.amount / unit) * unit * share;
}

void uptake_share_out(const Uptake *uptake, Concentration *concentrations, const World *world) {
  const SubstanceSettings *settings = substance_settings(world->model);
  if (settings->booking_count == 0) return;
  SparseExchange questions = SPARSE_EXCHANGE_OF(ShareQuestion);
  for (uint32_t i = 0; i < uptake->claims.count; i++) {
    const UptakeClaim *claim = &uptake->claims.items[i];
    if (is_withdrawn(world, claim)) continue;
    int substance = settings->bookings[claim->booking].substance;
    Concentration *concentration = &concentrations[substance];
    WindowCell cell = claim->deposit.cell;
    uint64_t tile = concentration->window.cache.tiles.items[cell.slot].id,
             fragment = fragment_id_in_tile(tile, cell.offset, cell.fragment);
    int owner = lattice_owner(&concentration->diffusion.lattice, tile);
    if (owner == world->comm->rank)
      grant(claim, concentration, share_taken(concentration, fragment), world);
    else
      sparse_send(&questions, owner, &(ShareQuestion){fragment, (uint32_t)substance, i, 0});
  }
  sparse_exchange(&questions, world->comm);
  for (size_t i = 0; i < sparse_count(&questions); i++) {
    ShareQuestion *question = sparse_record(&questions, i);
    question->share = share_taken(&concentrations[question->substance], question->fragment);
  }
  sparse_exchange(&questions, world->comm);
  for (size_t i = 0; i < sparse_count(&questions); i++) {
    const ShareQuestion *answer = sparse_record(&questions, i);
    grant(&uptake->claims.items[answer->claim], &concentrations[answer->substance], answer->share, world);
  }
  sparse_free(&questions);
}

void uptake_book(World *world) {
  const SubstanceSettings *settings = substance_settings(world->model);
  Agents *agents = &world->agents;
  for (const UptakeBooking *booking = settings->bookings;
       booking < settings->bookings + settings->booking_count; booking++) {
    if (!is_due(world, booking)) continue;
    double *got = asked_of(world, booking);
    const double *total = agents->variable[booking->into];
    for (Row row = 0; row < agents->table.owned; row++) {
      if (got[row] == 0) continue;
      agents_set(agents, world->model, booking->into, row, vec(total[row] + got[row], 0, 0));
      got[row] = 0;
    }
  }
}

void uptake_note_birth(World *world, Row child, Row parent, bool divides) {
  (void)parent;
  const SubstanceSettings *settings = substance_settings(world->model);
  for (size_t i = 0; divides && i < settings->booking_count; i++)
    asked_of(world, &settings->bookings[i])[child] = 0;
}
