// Keeps each member's set of pending rules: those whose inputs have changed since they last ran, and those
// that must run again in any case. A rule that is pending for no reason only costs time, so the sets may
// differ with the partition. A member's own changes are noted by agents_set().
#pragma once

#include "neighbours/sieve.h"
#include "world/world.h"

typedef struct {
  Row row;
  uint32_t rules;
} Reminder;

// Start with pending_create().
typedef struct {
  World *world;
  bool heeds_contacts, heeds_proximity; // some type does
  TypeSet near;
  double reach;
  uint64_t departures;      // the world's, when they were last heeded
  LIST(Reminder) reminders; // of the members that had a neighbour in this step that may be gone in the next
  RowList changed, sources, siblings; // scratch
  Sieve sieve;
} Pending;

Pending pending_create(World *world);
void pending_free(Pending *pending);

// Makes these rules pending for all members, by type.
void pending_add_to_all(World *world, const uint32_t rules[MAX_TYPES]);
// Collective. Before a step's rules, once the contacts are found: heeds all that has happened around members.
void pending_begin_step(Pending *pending);
// Collective. After a process: heeds the changes that it has made in members' neighbours.
void pending_heed_changes(Pending *pending);
void pending_end_step(Pending *pending);

// Lists the owned agents that have any of their type's `due` rules pending.
KERNEL_DECLARE(void, pending_list, const Agents *agents, const uint32_t due[MAX_TYPES], RowList *rows);
