// SUMO's .net.xml, which may be gzipped: the lanes that cars may use, their connections, and fixed-time
// lights.
#pragma once

#include "base/error.h"
#include "base/memory.h"
#include "base/vec2.h"

enum { MAX_SUMO_LANES_ON_AN_EDGE = 16, MAX_SUMO_LANES = 20000000 }; // the second counts connections too

// Items of one of the net's lists.
typedef struct {
  uint32_t first, count;
} SumoRange;

typedef struct {
  const char *name;
  uint32_t junction; // at its end
  int priority;
  double length;
  SumoRange lanes;
} SumoEdge;

typedef struct {
  SumoRange shape;
  double limit;
  uint32_t edge;
} SumoLane;

// In seconds of a light's cycle.
typedef struct {
  double from, until;
} SumoGreen;

typedef struct {
  double cycle, offset; // a cycle of 0 is no light
  SumoRange greens;
} SumoLight;

typedef struct {
  uint32_t from, to; // lanes
  SumoRange shape;   // of the lanes inside the junction, if the file has those
  double limit;
  bool is_major, is_among_equals, turns_left; // the second: at its junction no road has the right of way
  SumoLight light;
} SumoConnection;

typedef struct {
  LIST(SumoEdge) edges;
  LIST(SumoLane) lanes;
  LIST(SumoConnection) connections;
  LIST(Vec2) points;
  LIST(SumoGreen) greens;
  Arena texts;
} SumoNet;

// False on bad input. Release the net even then.
bool sumo_net_read(SumoNet *net, const char *path, Error *error);
void sumo_net_free(SumoNet *net);
