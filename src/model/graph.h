// All of a model's expressions, as one graph of scalar operations. Equal nodes are stored once, constants are
// folded, and a node comes after its arguments.
#pragma once

#include "base/map.h"
#include "base/memory.h"
#include "geometry/points.h"
#include "model/operations.h"

enum {
  NODE_ARGUMENTS = 4,
  NEIGHBOUR_COUNT_PART = 3,
  OFFSET_LENGTH_PART = 3,
  SITE_MARK = 1 // the `part` of an OP_RANDOM which is drawn for each adjacent site
};

// What a node's value depends on.
enum {
  READS_STEP = 1,
  READS_WORLD = 2,      // a total over all agents
  READS_STATE = 4,      // one's own type, state, radius, mass or cohesion, which like agents have in common
  READS_SELF = 8,       // one's own id, place, velocity, luck or neighbours
  READS_OTHER = 16,     // the neighbour in a query
  READS_COSTLY = 32,    // a search or a region: worth skipping where the result is not needed
  READS_MISSING = 64,   // the distance to an agent that may be missing, which is then infinite
  READS_MEASURE = 128,  // as it was at the end of the step before
  READS_PARTIAL = 1024, // an OP_FUNCTION that may have no value
  READS_AGENT = READS_STATE | READS_SELF | READS_OTHER
};

struct Frame;

struct Model;
struct Node;
struct World;

// What a feature's node means. Each member is for nodes of one `op`.
typedef struct {
  // OP_FUNCTION. A result is not a number where the function has no value, and the second then says why.
  // Unused arguments are NULL.
  void (*apply)(const struct Node *node, const double *const in[3], double *out, size_t count);
  void (*refuse)(const struct Node *node, const double in[3], const char *when, Error *error);
  // OP_GLOBAL.
  double (*evaluate)(const struct World *world, const struct Node *node);
  // OP_FEATURE. If argument 0 is OP_OTHER, the neighbours are the frame's `others`, which are padded.
  void (*compute)(const struct World *world, const struct Node *node, const struct Frame *frame,
                  double *values);
  bool
      is_smooth; // it depends on nothing but its arguments and where agents are, so a group may share its sum
  // OP_SAMPLE. Any of `out` may be NULL.
  void (*sample)(const struct World *world, int index, const Points *points, double *const out[4],
                 Error *error);
  // These two may be NULL. Whether a sample depends on its point alone, and not on the step.
  bool (*is_steady)(const struct Model *model, const struct Node *node);
  // The name of what it reads, if a snapshot cannot stand in for that.
  const char *(*unrecorded)(const struct Model *model, const struct Node *node);
} NodeType;

typedef struct Node {
  Op op;
  int index, part;
  unsigned reads;
  double value;
  const struct Node *argument[NODE_ARGUMENTS];
  const NodeType *type; // of a feature's node
  uint32_t serial, depth;
} Node;

typedef LIST(const Node *) NodeList;

// All zeros is an empty graph.
typedef struct {
  LIST(Node *) nodes;
  Map by_hash;
} Graph;

// `shape.reads` gives what the operation itself reads; its arguments' reads are added.
const Node *graph_add(Graph *graph, Node shape);
const Node *graph_constant(Graph *graph, double value);
// Arithmetic. Unused arguments are NULL.
const Node *graph_apply(Graph *graph, Op op, const Node *a, const Node *b, const Node *c);
void graph_free(Graph *graph);

static inline bool node_is(const Node *node, double value) {
  return node->op == OP_CONSTANT && node->value == value;
}

static inline bool node_is_uniform(const Node *node) {
  return !(node->reads & READS_AGENT);
}

// One that is drawn once for the whole world has a hash of the seed as its `value`.
static inline bool node_is_world_draw(const Node *node) {
  const Node *draw = node->op == OP_PART ? node->argument[0] : node;
  return draw->op == OP_RANDOM && node_is_uniform(draw);
}

// Whether it is a pick in which each member is equally likely.
static inline bool node_picks_by_lot(const Node *node) {
  return node->op == OP_NEIGHBOUR_PICK && node->argument[1]->op == OP_PART &&
         node->argument[1]->argument[0]->op == OP_RANDOM;
}

// Such a condition is settled among agents, after their other conditions.
static inline bool node_is_contested(const Node *node) {
  return node->op == OP_CLAIM || node->op == OP_REACT;
}

// Sets needed[serial] for every node that one already marked depends on.
void graph_mark_needed(const Graph *graph, bool *needed);
// Adds the settings of an expression: its largest parts that are the same for all agents, and are not
// constant.
void node_list_settings(const Node *expression, NodeList *settings);
// Mixes the nodes' values, which are by serial, into a hash.
uint64_t nodes_hash(const NodeList *nodes, const double *values, uint64_t hash);
// The value of a node that reads no agent and is no total, from its arguments' `values`, indexed by serial.
double node_evaluate(const Node *node, double step, const double *values);
// The same from the step alone. False if the node depends on anything else.
bool graph_evaluate_at(const Graph *graph, const Node *node, double step, double *value);
