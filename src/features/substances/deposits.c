#include "features/substances/deposits.h"

#include "partition/mail.h"

#include <string.h>

// Below the largest deposit. That leaves room for 16 million of those in a cell.
enum { KEPT_BITS = 39, LEAST_EXPONENT = -900 };

typedef struct {
  uint64_t tile;
  uint64_t sums[];
} Remittance;

static void gather(const Deposits *deposits, const Window *window, double per_unit, Mail *mail) {
  uint32_t *record_of = NEW(uint32_t, window->tiles.count); // + 1
  for (size_t i = 0; i < deposits->list.count; i++) {
    Deposit deposit = deposits->list.items[i];
    uint32_t *record = &record_of[deposit.cell.slot];
    if (!*record) {
      uint64_t tile = window->tiles.items[deposit.cell.slot];
      int owner = lattice_owner(window->lattice, tile);
      Remittance *fresh = memset(mail_extend(mail, &owner, 1), 0, mail->size);
      fresh->tile = tile;
      *record = (uint32_t)mail_count(mail);
    }
    Remittance *remittance = mail_record(mail, *record - 1);
    remittance->sums[deposit.cell.offset] += (uint64_t)llrint(deposit.amount * per_unit);
  }
  free(record_of);
}

void deposits_deliver(Deposits *deposits, const Window *window, double *tiles, Comm *comm) {
  if (deposits->largest == 0) return;
  size_t cells = lattice_tile_cells(window->lattice);
  int exponent = ilogb(deposits->largest) + 1 - KEPT_BITS;
  double unit = ldexp(1, exponent > LEAST_EXPONENT ? exponent : LEAST_EXPONENT);
  Mail mail = {.size = sizeof(Remittance) + cells * sizeof(uint64_t)};
  gather(deposits, window, 1 / unit, &mail);
  mail_deliver(&mail, comm);
  Map first_of = {0};
  for (uint32_t i = 0; i < mail_count(&mail); i++) {
    Remittance *remittance = mail_record(&mail, i),
               *first = mail_record(&mail, map_add(&first_of, remittance->tile, i));
    if (first == remittance) continue;
    for (size_t k = 0; k < cells; k++) first->sums[k] += remittance->sums[k];
    remittance->tile = 0;
  }
  for (size_t i = 0; i < mail_count(&mail); i++) {
    const Remittance *remittance = mail_record(&mail, i);
    if (!remittance->tile) continue;
    double *tile = tiles + lattice_tile_row(window->lattice, remittance->tile) * cells;
    for (size_t k = 0; k < cells; k++) tile[k] += (double)remittance->sums[k] * unit;
  }
  map_free(&first_of);
  mail_free(&mail);
  deposits->list.count = 0;
  deposits->largest = 0;
}
