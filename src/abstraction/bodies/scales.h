// A model's mechanical scales, such as stiffness, drag and thermal vibration, over the types whose mobile
// agents may join bodies.
#pragma once

#include "abstraction/bodies/settings.h"

// With no such thing, the least is infinite and the most is 0.
typedef struct {
  double least, most;
} Extremes;

static inline Extremes extremes_with(Extremes extremes, double value) {
  return value > 0 ? (Extremes){lesser_of(value, extremes.least), greater_of(value, extremes.most)}
                   : extremes;
}

// Of contacts and bonds.
static inline Extremes physics_stiffness(const Model *model) {
  Extremes stiffness = extremes_with((Extremes){INFINITY, 0}, model->physics.stiffness);
  for (size_t i = 0; i < model->physics.springs.count; i++)
    stiffness = extremes_with(stiffness, model->physics.springs.items[i].stiffness);
  return stiffness;
}

static inline Extremes physics_drag(const Model *model) {
  Extremes drag = {INFINITY, 0};
  for (const Type *type = model->types.items; type < model->types.items + model->types.count; type++)
    if (!type->kept_out && !kept_out_if_mobile(model, type)) drag = extremes_with(drag, type->drag);
  return drag;
}

// The standard deviation that heat gives the length of the stiffest tie.
static inline double physics_vibration(const Model *model) {
  double stiffness = physics_stiffness(model).most;
  return stiffness > 0 ? sqrt(model->physics.temperature / stiffness) : 0;
}
