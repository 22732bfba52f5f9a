// What a model says of messages, and the column that holds each agent's inbox.
#pragma once

#include "world/agents.h"

// The fields of a message, in order. It may lack the last.
enum { MESSAGE_RECEIVED, MESSAGE_SENDER, MESSAGE_VALUE };

typedef struct {
  const char *name;
  double priority;
  bool has_value;
  int fields;
} MessageKind;

// Those of some types whose field has the value that a message is addressed to.
typedef struct {
  TypeSet types;
  int field; // NO_INDEX takes them all
} Audience;

typedef struct {
  LIST(MessageKind) messages;
  LIST(Audience) audiences;
  uint32_t inbox;
} MessageSettings;

// Its `variant` is the audience. Unless that is NO_INDEX, its `target` is the value that the audience has.
extern const ActionType SEND_ACTION;

typedef struct {
  uint32_t kind, step; // the kind is a message's index + 1, or 0 for an empty place
  uint64_t sender;
  Vec value;
} Message;

typedef struct {
  Message *inbox; // as many for each row as an inbox holds, the most urgent first
} MessageColumns;

extern Feature messages_feature;

static inline MessageSettings *message_settings(const Model *model) {
  return model->settings[messages_feature.slot];
}
static inline MessageColumns *message_columns(const Agents *agents) {
  return agents->columns[messages_feature.slot];
}
