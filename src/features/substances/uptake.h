// Books to agents what absorb() has really taken. What an agent asks waits in a hidden field until the
// substance is updated, so that none is ever taken for an agent that is no longer there.
#pragma once

#include "features/substances/concentration.h"

// What an agent asks of one cell in an update.
typedef struct {
  Row row;
  uint32_t booking;
  Deposit deposit;
} UptakeClaim;

// All zeros is ready for use.
typedef struct {
  LIST(UptakeClaim) claims;
} Uptake;

// These four are called in this order in each step. Concentrations are by substance.
//
// Before rules have moved anyone: finds the agents' cells, for the substances that are due.
void uptake_locate(Uptake *uptake, Concentration *concentrations, World *world);
// Once removals are known: adds the claims to the deposits.
void uptake_ask(const Uptake *uptake, Concentration *concentrations, const World *world);
// Collective, after the updates: tells each agent what it got.
void uptake_share_out(const Uptake *uptake, Concentration *concentrations, const World *world);
// After births, so that a division does not copy it: adds that to the agents' variables.
void uptake_book(World *world);

void uptake_note_birth(World *world, Row child, Row parent, bool divides);
