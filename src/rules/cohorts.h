// Spares the members of bodies the rules that cannot fire. Members of one type whose guards read the same
// values form a cohort, for which each guard is run once.
#pragma once

#include "rules/machine.h"
#include "rules/repertoire.h"

typedef struct {
  uint64_t busy_in;  // bit c is set if some rule may fire in circumstances c
  size_t first_rule; // in Cohorts.passed
} Cohort;

// One type's cohorts on this rank, in this step. Start with the machine and the repertoire, and zeros.
typedef struct {
  Machine *machine;
  const Repertoire *repertoire;
  LIST(Cohort) cohorts; // the first takes those who are like no one, and passes every guard
  LIST(bool) passed;    // by cohort and then by rule
  Map cohort_of;
  size_t members;
  uint64_t guards_run;
  RandomKey alarm_keys[MAX_ALARMS];
} Cohorts;

// `due` says which rules' schedules hold in this step.
void cohorts_begin(Cohorts *cohorts, const bool *due);
void cohorts_free(Cohorts *cohorts);
Cohort cohorts_find(Cohorts *cohorts, Row member);
// Sets any of the member's alarms that has passed.
unsigned cohorts_circumstances(Cohorts *cohorts, Row member);
// Until when a member can sleep, if nothing touches, changes or drives it. Its alarms must be set.
uint32_t cohorts_next_waking(const Cohorts *cohorts, Cohort cohort, Row member);
