// The fixed schedule's forming of meta-agents from strong edges.
#include "abstraction/bodies/learning.h"

#include "abstraction/bodies/merging.h"

static Pairs find_strong_links(Adhesion *adhesion, const Bodies *bodies) {
  World *world = bodies->world;
  bool *waiting = NEW(bool, world->agents.table.count);
  for (size_t i = 0; i < bodies->members.count; i++) {
    BodyMember member = bodies->members.items[i];
    waiting[member.row] = bodies->body[member.body].status.trial_ends != 0;
  }
  halo_forward(&world->halo, waiting, sizeof *waiting, world->comm);
  Pairs strong = {0};
  adhesion_take_strong(adhesion, waiting, &strong);
  free(waiting);
  return strong;
}

static void subsume(Merger *merger, Hierarchy *hierarchy, Error *error) {
  Founders founders = {0};
  for (size_t i = 0; i < merger->agents.count; i++)
    if (merger_is_led_by(merger, merger->agents.items[i].row))
      LIST_PUSH(founders, (Founder){merger->agents.items[i].row, UNBIASED_CONFIDENCE});
  merger_found(merger, hierarchy, &founders, error);
  bool *replaced = merger_adopt(merger, hierarchy);
  Joiners joiners = merger_enrol(merger);
  fitting_replace(merger->bodies, replaced, &joiners);
  free(replaced);
}

bool learning_abstract(Adhesion *adhesion, Bodies *bodies, Hierarchy *hierarchy, Error *error) {
  bodies_list_members(bodies);
  Pairs strong = find_strong_links(adhesion, bodies);
  bool learnt = comm_any(bodies->world->comm, strong.first.count > 0);
  if (learnt) {
    Merger merger = merger_of_bodies(bodies, &strong);
    subsume(&merger, hierarchy, error);
    merger_free(&merger);
  }
  pairs_free(&strong);
  return learnt;
}
