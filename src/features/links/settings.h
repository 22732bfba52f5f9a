// What a model says of its kinds of link.
#pragma once

#include "formats/edge_list.h"
#include "formats/yaml.h"
#include "model/model.h"

enum { MAX_LINK_KINDS = 16, MAX_LINK_VARIABLES = 16 };

typedef enum { LINKS_RANDOM, LINKS_SMALL_WORLD, LINKS_SCALE_FREE, LINKS_FILE } LinkStartKind;

// An entry of a kind's `start`.
typedef struct {
  LinkStartKind kind;
  Origin origin;
  TypeSet among;
  double degree, rewiring;
  int purpose;
  CsvFile file;
} LinkStart;

typedef struct {
  const char *name;
  bool is_directed;
  int first_side;
  TypeSet types; // that may be at an end
  size_t variable_count, start_count;
  EdgeVariable variables[MAX_LINK_VARIABLES];
  const Category *categories[MAX_LINK_VARIABLES]; // NULL for a number or a truth
  const Yaml *state;                              // as written
  const Node *defaults[MAX_LINK_VARIABLES];       // for the links that are there at the start
  LinkStart *starts;
} LinkKind;

// Both agents keep an end of their link. The ends of an undirected kind are all alike, and make one side. A
// directed kind has two: the ends at which links leave, and those at which they arrive.
typedef struct {
  const LinkKind *kind;
  int opposite; // the side of the other end
  bool is_inward;
  int count_field;
  const char *table_name, *count_name;
} LinkSide;

typedef struct {
  LinkKind kinds[MAX_LINK_KINDS];
  LinkSide sides[2 * MAX_LINK_KINDS];
  size_t kind_count, side_count;
  bool join_children, are_made, are_changed; // by rules. Each implies the next
} LinkSettings;

extern Feature links_feature;

static inline LinkSettings *link_settings(const Model *model) {
  return model->settings[links_feature.slot];
}

static inline bool links_are_counted_by(const Model *model, int field) {
  const LinkSettings *settings = link_settings(model);
  bool counts = false;
  for (size_t i = 0; i < settings->side_count; i++) counts |= settings->sides[i].count_field == field;
  return counts;
}

// Whether this end stands for its link, where each is wanted once.
static inline bool link_side_leads(const LinkSide *side, uint64_t id, uint64_t partner) {
  return side->kind->is_directed ? !side->is_inward : id < partner;
}
