// The solid that an STL file bounds. These are the region functions of the same names, for a mesh.
#pragma once

#include "geometry/caps.h"
#include "geometry/voxels.h"

typedef struct {
  Voxels voxels;
  Tree tree; // whose facets' normals point outwards
  double area, volume;
  size_t triangles_read;
  MeshHoles holes;
  VesselEnds ends; // see mesh_ends()
  bool has_ends;
} Mesh;

Mesh *mesh_load(const char *path, double scale, Vec shift, Error *error);
void mesh_free(Mesh *mesh);
double mesh_distance(const Mesh *mesh, const Vec *point, double limit, Vec *outward);
bool mesh_contains(const Mesh *mesh, const Vec *point);
double mesh_estimate(const Mesh *mesh, const Vec *point);
void mesh_describe(const Mesh *mesh, char *text, size_t size);
