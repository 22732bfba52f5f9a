// The part of a model that makes its space a graph of sites, after Vizzari, Pizzi and Corrêa da Silva.
#pragma once

#include "formats/csv_file.h"
#include "model/model.h"

enum { MAX_SITE_FIELDS = 32, MAX_FIELD_SOURCES = 64 };

// A double holds every whole number up to this.
#define LAST_SITE_ID (UINT64_C(1) << 53)
// Lengths are added up in several orders, so a range is taken with this much to spare.
#define RANGE_SLACK (1 + 1e-9)

typedef enum { SITES_NONE, SITES_SQUARE, SITES_HEXAGONAL, SITES_CUBIC, SITES_FROM_FILES } SiteLayout;
typedef enum { ACTIVATION_SYNCHRONOUS, ACTIVATION_FIXED, ACTIVATION_RANDOM } Activation;

// The `index` of a SITE_VALUE. Its `part` is an axis, or a field.
enum { SITE_ID, SITE_VACANT, SITE_POSITION, SITE_OFFSET, SITE_INTENSITY, SITE_PAYLOAD };
// The `index` of an OP_INPUT, in a field's diffusion and in its composition.
enum { DIFFUSION_INTENSITY, DIFFUSION_PAYLOAD, DIFFUSION_DISTANCE };
enum { COMPOSE_SUM, COMPOSE_MAX, COMPOSE_MIN, COMPOSE_COUNT, COMPOSE_INPUTS };
_Static_assert((int)COMPOSE_INPUTS <= (int)MAX_INPUTS, "the machine takes them all");
// The state variables of an agent that emits a field, in order.
enum { EMISSION_INTENSITY, EMISSION_PAYLOAD };

// Sites that emit as one. Its nodes are the same for all agents.
typedef struct {
  Origin origin;
  int region; // or NO_INDEX
  const uint64_t *ids;
  size_t id_count;
  const Node *intensity, *payload; // the first is 0 while it is off
} FieldSource;

typedef struct {
  const char *name;
  Origin origin;
  double range;
  const Node *diffusion, *compose;
  bool has_payload;
  int emission; // the first state variable; NO_INDEX if no agent emits it
  const FieldSource *sources;
  size_t source_count;
  const Node *receptiveness[MAX_TYPES], *threshold[MAX_TYPES];
} SiteField;

// The points of a lattice lie in `counts` columns, rows, and layers or floors. Sites are numbered from 1 in
// that order.
typedef struct {
  double spacing;
  bool diagonals;
  int region; // or NO_INDEX
  uint64_t counts[3];
  double pitch[3];
} SiteLattice;

typedef struct {
  CsvFile nodes, arcs;
  uint64_t count;
  int axes; // of the nodes' coordinates, or 0 if they have none
} SiteFiles;

// What the turns of a pass do beyond their own agents.
typedef enum {
  REACH_NONE,  // nothing that another turn of the pass changes, so their order does not matter
  REACH_READS, // they read what the turns of adjacent agents change
  REACH_WRITES // they may change the adjacent sites, or the agents there
} TurnReach;

typedef struct {
  TurnReach reach;
  bool spawns;
} PassPlan;

// All zeros is a continuous space.
typedef struct {
  SiteLayout layout;
  Origin origin;
  SiteLattice lattice;
  SiteFiles files;
  Activation activation;
  PassPlan plans[MAX_TYPES];        // for each of the model's passes
  TypeSet in_turns;                 // the types of all those
  bool is_set_in_turns[MAX_FIELDS]; // by another agent
  SiteField *fields;
  size_t field_count;
  bool agents_move; // some rule has transport()
} SiteSettings;

extern Feature sites_feature;
extern const Space SITE_SPACE;
extern const NodeType SITE_VALUE;         // of the adjacent site in argument 0, or else of one's own
extern const ActionType TRANSPORT_ACTION; // to the site in its value

static inline SiteSettings *site_settings(const Model *model) {
  return model->settings[sites_feature.slot];
}
