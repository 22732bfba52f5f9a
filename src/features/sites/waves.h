// Finds the turns that can be taken at once, as a wave. A turn waits for the earlier ones that write what it
// reads or writes, or read what it writes. So the result is that of taking them one by one, and the waves are
// the same on any ranks. Nothing here is collective: a rank works out the turns of its ghosts too.
#pragma once

#include "base/key_sort.h"
#include "base/random.h"
#include "features/sites/sites.h"

#define NO_TURN UINT64_MAX

// All zeros is a new one. A turn goes by the site on which its agent begins the pass.
typedef struct {
  const SiteGraph *graph;
  TurnReach reach;
  LIST(uint64_t) turn;  // by site; the lowest is first
  LIST(uint32_t) waits; // by site: how many ends of turns it has yet to hear of
  RowList ready;        // the owned sites whose turns wait for none
  // With REACH_WRITES, each turn has a list of those that wait for it, which ends with ROW_NONE. The row
  // after the last site stands for nobody.
  RowList waiters;
  LIST(uint32_t) first_waiter; // by site
  RowList next_user, told;     // scratch, as are the next two
  KeyedRows unsorted, sorted;
  // A ghost site may lack its arcs. These lists have the sites whose arcs lead to each.
  uint64_t layout;
  uint32_t *first_inward;
  Row *inward;
} Waves;

// An agent's place in the order of this step's pass. `key` is for PURPOSE_TURN.
static inline uint64_t waves_turn_of(const TurnPass *pass, RandomKey key, uint64_t id) {
  return pass->is_random ? random_word(key, id, 0) >> 1 : id;
}
// The world must be exchanged. Draws the order, and lists the first wave in `ready`.
void waves_begin(Waves *waves, const World *world, const TurnPass *pass, TurnReach reach);
// The turns of these sites, owned or not, are over. Adds to `ready` those that have waited only for that.
void waves_end_turns(Waves *waves, const Row *sites, size_t count);
void waves_free(Waves *waves);
