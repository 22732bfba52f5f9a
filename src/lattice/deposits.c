// Sums the amounts that agents put into cells, and sends them to the ranks that own the cells.
#include "lattice/deposits.h"

#include "partition/sparse_exchange.h"

#include <string.h>

// Below the largest deposit. That leaves room for 16 million of those in a cell.
enum { KEPT_BITS = 39, LEAST_EXPONENT = -900 };

typedef struct {
  uint64_t tile;
  uint64_t sums[];
} TileDeposit;

void deposits_add(Deposits *deposits, const WindowCell *cells, const double *amounts, size_t count) {
  LIST_RESERVE(deposits->list, deposits->list.count + count);
  Deposit *next = deposits->list.items + deposits->list.count;
  double largest = deposits->largest;
  for (size_t i = 0; i < count; i++) {
    if (cells[i].slot == WINDOW_NO_SLOT) continue;
    *next++ = (Deposit){cells[i], amounts[i]};
    largest = amounts[i] > largest ? amounts[i] : largest;
  }
  deposits->list.count = (size_t)(next - deposits->list.items);
  deposits->largest = largest;
}

static void gather(const Deposits *deposits, const Window *window, double per_unit,
                   SparseExchange *exchange) {
  uint32_t *record_of = NEW(uint32_t, window->cache.tiles.count); // + 1
  for (size_t i = 0; i < deposits->list.count; i++) {
    Deposit deposit = deposits->list.items[i];
    uint32_t *record = &record_of[deposit.cell.slot];
    if (!*record) {
      uint64_t tile = window->cache.tiles.items[deposit.cell.slot].id;
      int owner = lattice_owner(window->lattice, tile);
      TileDeposit *fresh = memset(sparse_extend(exchange, &owner, 1), 0, exchange->size);
      fresh->tile = tile;
      *record = (uint32_t)sparse_count(exchange);
    }
    TileDeposit *tile_deposit = sparse_record(exchange, *record - 1);
    tile_deposit->sums[deposit.cell.offset] += (uint64_t)llrint(deposit.amount * per_unit);
  }
  free(record_of);
}

static void deliver_to_tiles(const Deposits *deposits, const Window *window, double unit, double *tiles,
                             Comm *comm) {
  size_t cells = tiling_tile_cells(&window->lattice->tiling);
  SparseExchange exchange = {.size = sizeof(TileDeposit) + cells * sizeof(uint64_t)};
  gather(deposits, window, 1 / unit, &exchange);
  sparse_exchange(&exchange, comm);
  Map first_of = {0};
  for (uint32_t i = 0; i < sparse_count(&exchange); i++) {
    TileDeposit *tile_deposit = sparse_record(&exchange, i),
                *first = sparse_record(&exchange, map_add(&first_of, tile_deposit->tile, i));
    if (first == tile_deposit) continue;
    for (size_t k = 0; k < cells; k++) first->sums[k] += tile_deposit->sums[k];
    tile_deposit->tile = 0;
  }
  for (size_t i = 0; i < sparse_count(&exchange); i++) {
    const TileDeposit *tile_deposit = sparse_record(&exchange, i);
    if (!tile_deposit->tile) continue;
    double *tile = tiles + lattice_tile_row(window->lattice, tile_deposit->tile) * cells;
    for (size_t k = 0; k < cells; k++) tile[k] += (double)tile_deposit->sums[k] * unit;
  }
  map_free(&first_of);
  sparse_free(&exchange);
}

typedef struct {
  uint64_t id, sum;
} FragmentDeposit;

static void deliver_to_fragments(const Deposits *deposits, const Window *window, double unit,
                                 double *fragments, Comm *comm) {
  SparseExchange exchange = SPARSE_EXCHANGE_OF(FragmentDeposit);
  Map record_of = {0}, first_of = {0};
  size_t most = window->cache.tiles.count * tiling_tile_cells(&window->lattice->tiling);
  map_reserve(&record_of, 2 * (deposits->list.count < most ? deposits->list.count : most));
  for (size_t i = 0; i < deposits->list.count; i++) {
    Deposit deposit = deposits->list.items[i];
    uint64_t tile = window->cache.tiles.items[deposit.cell.slot].id,
             id = fragment_id_in_tile(tile, deposit.cell.offset, deposit.cell.fragment);
    uint32_t record = map_add(&record_of, id, (uint32_t)sparse_count(&exchange));
    if (record == sparse_count(&exchange))
      sparse_send(&exchange, lattice_owner(window->lattice, tile), &(FragmentDeposit){id, 0});
    ((FragmentDeposit *)sparse_record(&exchange, record))->sum += (uint64_t)llrint(deposit.amount / unit);
  }
  sparse_exchange(&exchange, comm);
  map_reserve(&first_of, 2 * sparse_count(&exchange));
  for (uint32_t i = 0; i < sparse_count(&exchange); i++) {
    FragmentDeposit *deposit = sparse_record(&exchange, i),
                    *first = sparse_record(&exchange, map_add(&first_of, deposit->id, i));
    if (first == deposit) continue;
    first->sum += deposit->sum;
    deposit->sum = 0;
  }
  for (size_t i = 0; i < sparse_count(&exchange); i++) {
    const FragmentDeposit *deposit = sparse_record(&exchange, i);
    fragments[cut_grid_place(window->walls->grid, deposit->id)] += (double)deposit->sum * unit;
  }
  map_free(&record_of);
  map_free(&first_of);
  sparse_free(&exchange);
}

void deposits_deliver(Deposits *deposits, const Window *window, double *cells, Comm *comm) {
  if (deposits->largest == 0) return;
  int exponent = ilogb(deposits->largest) + 1 - KEPT_BITS;
  double unit = deposits->unit = ldexp(1, exponent > LEAST_EXPONENT ? exponent : LEAST_EXPONENT);
  (window->walls ? deliver_to_fragments : deliver_to_tiles)(deposits, window, unit, cells, comm);
  deposits->list.count = 0;
  deposits->largest = 0;
}
