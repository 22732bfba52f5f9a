#include "partition/migration.h"

#include "partition/mail.h"

void shipment_free(Shipment *shipment) {
  free(shipment->rows.items);
  free(shipment->ranks.items);
  *shipment = (Shipment){0};
}

static Mail send_rows(const Table *table, const Shipment *travelling, Comm *comm) {
  Mail mail = {.size = table_record_size(table, 0)};
  size_t count = travelling->rows.count;
  table_pack(table, 0, travelling->rows.items, count, mail_extend(&mail, travelling->ranks.items, count));
  mail_deliver(&mail, comm);
  return mail;
}

static Row take_rows(Table *table, Mail *mail) {
  Row first = table_append(table, mail_count(mail));
  table_unpack(table, 0, first, mail_count(mail), mail->bytes.items);
  mail_free(mail);
  return first;
}

static Mail send_children(const Table *child, const Shipment *parents, Comm *comm) {
  Map rank_of = {0};
  for (size_t i = 0; i < parents->rows.count; i++)
    map_add(&rank_of, (uint64_t)parents->rows.items[i] + 1, (uint32_t)parents->ranks.items[i]);
  Shipment travelling = {0};
  for (Row row = 0; rank_of.count > 0 && row < child->owned; row++) {
    uint32_t rank = map_find(&rank_of, (uint64_t)child->parent_row[row] + 1);
    if (rank != MAP_ABSENT) shipment_add(&travelling, row, (int)rank);
  }
  Mail mail = send_rows(child, &travelling, comm);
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

void migrate_rows(Table *table, Shipment *leaving, Comm *comm) {
  Shipment travelling = {0};
  for (size_t i = 0; i < leaving->rows.count; i++)
    if (leaving->ranks.items[i] != RANK_NOWHERE)
      shipment_add(&travelling, leaving->rows.items[i], leaving->ranks.items[i]);
  Mail rows = send_rows(table, &travelling, comm), children = {0};
  if (table->child) children = send_children(table->child, &travelling, comm);
  table_remove(table, leaving->rows.items, leaving->rows.count);
  Row first_arrival = take_rows(table, &rows);
  if (table->child) take_children(table, first_arrival, &children);
  shipment_free(&travelling);
  shipment_free(leaving);
}
