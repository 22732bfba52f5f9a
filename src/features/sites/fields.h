// Works out the fields on the sites. They follow from the step and the agents' state, so no checkpoint holds
// them.
#pragma once

#include "features/sites/paths.h"
#include "features/sites/sites.h"
#include "rules/machine.h"

typedef struct {
  uint64_t site_id, site;
  double intensity, payload;
} Emitter;

typedef LIST(Emitter) Emitters;

// What a field was last worked out from.
typedef struct {
  const Routine *diffusion, *compose;
  NodeList settings;
  uint64_t layouts, hash;
  Emitters emitters;
  double *distances[MAX_FIELD_SOURCES]; // by source and then by row; kept if they may be needed again
  RowList reached;                      // by the field's entry, less 1
} FieldRecord;

// All that has come to one site.
typedef struct {
  double sum, most, least, payload, count;
} SiteTally;

typedef struct {
  Machine *machine;
  FieldRecord records[MAX_SITE_FIELDS];
  uint64_t computed;       // how often any field has been
  Emitters emitters;       // these three are scratch
  LIST(SiteTally) tallies; // as the record's `reached`
  Reach reach;
} SiteFields;

void site_fields_init(SiteFields *fields, Machine *machine);
void site_fields_free(SiteFields *fields);
// Collective, after an exchange. A failure is left on some ranks only.
void site_fields_update(SiteFields *fields, Error *error);
