// Quaternions and 3 by 3 matrices, for the rotation of rigid bodies.
#pragma once

#include "base/shuffle.h"
#include "base/vector.h"

#include <stdint.h>

// A unit quaternion.
typedef struct {
  double w;
  Vec v;
} Quaternion;

typedef struct {
  Vec row[3];
} Matrix;

// Members are many, so each is handled as one vector of x, y, z and a spare lane.
typedef float Triple __attribute__((vector_size(16), aligned(4), may_alias));
typedef int32_t IntTriple __attribute__((vector_size(16), aligned(4), may_alias));

typedef double WideTriple __attribute__((vector_size(32), aligned(8), may_alias));
typedef uint64_t LongTriple __attribute__((vector_size(32), aligned(8), may_alias));

static inline Triple triple(Vec vector) {
  return (Triple){(float)vector.x, (float)vector.y, (float)vector.z, 0};
}
static inline Triple triple_cross(Triple a, Triple b) {
  Triple turned = a * VECTOR_SHUFFLE(b, b, 1, 2, 0, 3) - b * VECTOR_SHUFFLE(a, a, 1, 2, 0, 3);
  return VECTOR_SHUFFLE(turned, turned, 1, 2, 0, 3);
}

static inline Matrix quaternion_matrix(Quaternion q) {
  double w = q.w, x = q.v.x, y = q.v.y, z = q.v.z;
  return (Matrix){{vec(1 - 2 * (y * y + z * z), 2 * (x * y - w * z), 2 * (x * z + w * y)),
                   vec(2 * (x * y + w * z), 1 - 2 * (x * x + z * z), 2 * (y * z - w * x)),
                   vec(2 * (x * z - w * y), 2 * (y * z + w * x), 1 - 2 * (x * x + y * y))}};
}
// Its rows are the axes of the turned frame.
static inline Matrix turn_axes(Quaternion q) {
  return quaternion_matrix((Quaternion){-q.w, q.v});
}
// Turns further, about the direction of `angle` and by its length, which is small.
static inline Quaternion quaternion_advance(Quaternion q, Vec angle) {
  Vec half = vec_scale(angle, 0.5);
  Quaternion next = {q.w - vec_dot(half, q.v), vec_add(vec_add_scaled(q.v, half, q.w), vec_cross(half, q.v))};
  double inverse = 1 / sqrt(next.w * next.w + vec_dot(next.v, next.v));
  return (Quaternion){next.w * inverse, vec_scale(next.v, inverse)};
}

static inline Vec matrix_apply(const Matrix *m, Vec a) {
  return vec(vec_dot(m->row[0], a), vec_dot(m->row[1], a), vec_dot(m->row[2], a));
}
static inline Vec matrix_apply_transposed(const Matrix *m, Vec a) {
  return vec_add_scaled(vec_add_scaled(vec_scale(m->row[0], a.x), m->row[1], a.y), m->row[2], a.z);
}
// Cholesky's lower triangle of a matrix that is symmetric and positive definite.
static inline Matrix matrix_root(const Matrix *m) {
  Matrix root = {0};
  for (int i = 0; i < 3; i++)
    for (int j = 0; j <= i; j++) {
      double rest = m->row[i].at[j] - vec_dot(root.row[i], root.row[j]);
      root.row[i].at[j] = i == j ? sqrt(rest) : rest / root.row[j].at[j];
    }
  return root;
}
// The x for which m x = b, given the root of m.
static inline Vec matrix_solve(const Matrix *root, Vec b) {
  const Vec *l = root->row;
  Vec y = {0}, x = {0};
  for (int i = 0; i < 3; i++) y.at[i] = (b.at[i] - vec_dot(l[i], y)) / l[i].at[i];
  for (int i = 2; i >= 0; i--)
    x.at[i] = (y.at[i] - vec_dot(vec(l[0].at[i], l[1].at[i], l[2].at[i]), x)) / l[i].at[i];
  return x;
}
