// The parts of a step that only a world of sites has. Every call but the first two is collective.
#pragma once

#include "motion/transport.h"
#include "perception/site_fields.h"
#include "sites/turns.h"

typedef struct {
  World *world;
  Sites sites;
  SiteFields fields;
  Transport transport;
  Turns turns;
  uint32_t waves; // in this step
} SiteLife;

// The sites are still to be made.
void site_life_init(SiteLife *life, Machine *machine);
void site_life_free(SiteLife *life);

void site_life_begin_step(SiteLife *life);
// Makes the rota those who act next. False once all have.
bool site_life_next_wave(SiteLife *life);
void site_life_move(SiteLife *life, Row first_newborn);
// These two need a world that is settled, and leave it so.
bool site_life_rebalance(World *world, Error *error);
bool site_life_spread(SiteLife *life, Error *error);
