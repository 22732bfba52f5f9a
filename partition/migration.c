#include "partition/migration.h"

#include "partition/mail.h"

#include <inttypes.h>

// A round takes this many bytes, or more if there would be too many rounds: each scans a table that has
// children.
enum { ROUND_BYTES = 4 << 20, MOST_ROUNDS = 32 };

enum { MORE_TO_COME = 1, HAS_CHILDREN = 2 };

void shipment_free(Shipment *shipment) {
  free(shipment->rows.items);
  free(shipment->ranks.items);
  *shipment = (Shipment){0};
}

bool migration_has_room(const Table *table, uint64_t added, Error *error) {
  return table->owned + added <= MOST_ROWS ||
         error_set(error, STATUS_BAD_INPUT,
                   "one rank would hold %" PRIu64 " rows of %s, and the limit is %" PRIu64 "; use more ranks",
                   table->owned + added, table->name, MOST_ROWS);
}

void migration_need_room(const Table *table, uint64_t added) {
  if (table->owned + added <= MOST_ROWS) return;
  Error error = {0};
  migration_has_room(table, added, &error);
  fprintf(stderr, "holon: %s\n", error.message);
  comm_abort();
}

static Mail pack_rows(const Table *table, const Shipment *travelling) {
  Mail mail = {.size = table_record_size(table, 0)};
  size_t count = travelling->rows.count;
  table_pack(table, 0, travelling->rows.items, count, mail_extend(&mail, travelling->ranks.items, count));
  return mail;
}

static Row take_rows(Table *table, Mail *mail) {
  migration_need_room(table, mail_count(mail));
  Row first = table_append(table, mail_count(mail));
  table_unpack(table, 0, first, mail_count(mail), mail->bytes.items);
  mail_free(mail);
  return first;
}

static Mail pack_children(const Table *child, const Shipment *parents) {
  Map rank_of = {0};
  for (size_t i = 0; child->owned > 0 && i < parents->rows.count; i++)
    map_add(&rank_of, (uint64_t)parents->rows.items[i] + 1, (uint32_t)parents->ranks.items[i]);
  Shipment travelling = {0};
  for (Row row = 0; rank_of.count > 0 && row < child->owned; row++) {
    uint32_t rank = map_find(&rank_of, (uint64_t)child->parent_row[row] + 1);
    if (rank != MAP_ABSENT) shipment_add(&travelling, row, (int)rank);
  }
  Mail mail = pack_rows(child, &travelling);
  shipment_free(&travelling);
  map_free(&rank_of);
  return mail;
}

static void take_children(Table *table, Row first_arrival, Mail *mail) {
  Table *child = table->child;
  Row first_child = take_rows(child, mail);
  if (first_child == child->owned) return;
  Map arrival_of = {0};
  map_index(&arrival_of, table->id + first_arrival, table->owned - first_arrival);
  for (Row row = first_child; row < child->owned; row++)
    child->parent_row[row] = first_arrival + map_find(&arrival_of, child->id[row]);
  map_free(&arrival_of);
}

// Sends the shipment's rows from `first` on, and cuts them off it. Their places are filled from the end of
// the table, so the rows before them keep theirs. Returns whether any rank has more to send.
static bool migrate_tail(Table *table, Shipment *leaving, size_t first, Comm *comm) {
  Shipment travelling = {0};
  for (size_t i = first; i < leaving->rows.count; i++)
    if (leaving->ranks.items[i] != RANK_NOWHERE)
      shipment_add(&travelling, leaving->rows.items[i], leaving->ranks.items[i]);
  Mail rows = pack_rows(table, &travelling),
       children = table->child ? pack_children(table->child, &travelling) : (Mail){0};
  shipment_free(&travelling);
  unsigned flags = mail_deliver_with_flags(
      &rows, (first > 0 ? MORE_TO_COME : 0) | (mail_count(&children) > 0 ? HAS_CHILDREN : 0), comm);
  if (flags & HAS_CHILDREN) mail_deliver(&children, comm);
  table_remove(table, first > 0 ? leaving->rows.items + first : leaving->rows.items,
               leaving->rows.count - first);
  leaving->rows.count = leaving->ranks.count = first;
  Row first_arrival = take_rows(table, &rows);
  if (table->child) take_children(table, first_arrival, &children);
  return flags & MORE_TO_COME;
}

void migrate_rows(Table *table, Shipment *leaving, Comm *comm) {
  size_t batch = ROUND_BYTES / table_record_size(table, 0);
  if (batch <= leaving->rows.count / MOST_ROUNDS) batch = leaving->rows.count / MOST_ROUNDS + 1;
  for (bool more = true; more;)
    more = migrate_tail(table, leaving, leaving->rows.count > batch ? leaving->rows.count - batch : 0, comm);
  shipment_free(leaving);
}
