// Copies of chosen items of other ranks' arrays, which are brought up to date again and again.
#pragma once

#include "partition/segments.h"
#include "partition/sparse_exchange.h"
#include "state/table.h"

// All zeros wants none.
typedef struct {
  Map number_of;
  RowList wanted; // by number: the index on its owner
  LIST(int) owner_of;
  Segments readers, owners;
  RowList sent, arriving; // own indices, and numbers, in the order of the messages
  LIST(char) outgoing, incoming;
} RemoteValues;

// Returns the copy's number. They are counted from 0, in the order in which they are first wanted.
uint32_t remote_want(RemoteValues *remote, int owner, uint32_t index);
// Collective, after the last of those.
void remote_plan(RemoteValues *remote, Comm *comm);
// Every rank must call it. Items have `size` bytes, and `copies` is by number.
void remote_fetch(RemoteValues *remote, const void *own, void *copies, size_t size, const Comm *comm);
void remote_free(RemoteValues *remote);
