#include "flow/currents.h"

Currents *currents_create(const Model *model) {
  (void)model;
  return NULL;
}

void currents_free(Currents *currents) {
  (void)currents;
}

bool currents_check(Currents *currents, const Comm *comm, Error *error) {
  (void)currents;
  return comm_agree(comm, error);
}

void currents_sample(Currents *currents, int index, uint32_t step, const Points *points, double *const out[4],
                     Error *error) {
  (void)currents, (void)index, (void)step, (void)points, (void)out, (void)error;
}
