// Finds the faces of the openings among the links that end in their regions. A region that is drawn around
// the end of a duct also holds a strip of its wall, which stays a wall.
#include "features/fluid/openings.h"

// The least cosines between the normals of an end and of a point on it: if it is cut off, and if it is
// rounded.
static const double flat_alignment = 0.75, round_alignment = 0.3;
// In spacings: how far inside a face its cross-section is taken, and how far around it to look for the rim.
static const double section_depth = 0.05, rim_margin = 1.5;

typedef struct {
  OpeningLink *links;
  const RowList *members;
} BoundaryPiece;

// NOLINTBEGIN(bugprone-macro-parentheses): some arguments are declared names
#define PIECE_EACH(piece, link)                                                                              \
  for (size_t member_ = 0; member_ < (piece).members->count; member_++)                                      \
    for (OpeningLink *link = &(piece).links[(piece).members->items[member_]]; link; (link) = NULL)
// NOLINTEND(bugprone-macro-parentheses)

static int by_cell(const void *first, const void *second) {
  const OpeningLink *a = first, *b = second;
  if (a->opening != b->opening) return a->opening - b->opening;
  return a->key != b->key ? (a->key > b->key) - (a->key < b->key) : a->direction - b->direction;
}

static int by_link(const void *first, const void *second) {
  uint32_t a = ((const OpeningLink *)first)->link, b = ((const OpeningLink *)second)->link;
  return (a > b) - (a < b);
}

static bool is_aligned(Vec normal, Vec outward) {
  return vec_dot(normal, outward) > flat_alignment;
}

// The sum of the normals over the area: of all the piece, or of its part that faces this way.
static Vec vector_area(const FluidDomain *domain, BoundaryPiece piece, const Vec *outward) {
  Vec sum = {0};
  PIECE_EACH (piece, link)
    if (!outward || is_aligned(link->hit.outward, *outward))
      sum = vec_add_scaled(sum, link->hit.outward, link_area(domain, link, link->hit.outward));
  return sum;
}

// A duct's side walls cancel in the sum of the normals, which leaves its end face. The median normal of what
// faces that way is then not drawn aside by the rim.
static bool find_end(const FluidDomain *domain, BoundaryPiece piece, Vec *outward) {
  Vec whole = vector_area(domain, piece, NULL);
  *outward = vec_unit(whole);
  Vec end = vector_area(domain, piece, outward);
  *outward = vec_unit(end);
  for (int round = 0; round < 8; round++) {
    Vec sum = {0};
    PIECE_EACH (piece, link)
      if (is_aligned(link->hit.outward, *outward))
        sum = vec_add_scaled(sum, link->hit.outward,
                             1 / (1e-3 + vec_length(vec_sub(link->hit.outward, *outward))));
    *outward = vec_unit(sum);
  }
  return vec_length(end) > 0.4 * vec_length(whole) && vec_length(end) < 2 * vec_length(whole);
}

// A flat end has most of its area facing exactly one way.
static bool is_rounded(const FluidDomain *domain, BoundaryPiece piece, Vec outward) {
  double flat = 0;
  PIECE_EACH (piece, link)
    if (vec_dot(link->hit.outward, outward) > 0.97) flat += link_area(domain, link, outward);
  return flat < 0.5 * vec_dot(vector_area(domain, piece, &outward), outward);
}

static bool faces_outward(const OpeningFace *face, Vec normal) {
  return vec_dot(normal, face->outward) > face->least_alignment;
}

static bool ends_on_edge(const FluidDomain *domain, const OpeningLink *link) {
  double depth = section_depth * domain->spacing;
  return boundary_clearance(domain->model, vec_add_scaled(link->hit.point, link->hit.outward, -depth),
                            depth) <= depth / 2;
}

static Vec2 in_plane_of(const OpeningFace *face, Vec point) {
  Vec offset = vec_sub(point, face->centre);
  return vec2(vec_dot(offset, face->along[0]), vec_dot(offset, face->along[1]));
}

static void measure_face(const FluidDomain *domain, OpeningFace *face, BoundaryPiece piece) {
  Vec moment = {0};
  face->bounds = bounds_empty();
  PIECE_EACH (piece, link) {
    double area = link_area(domain, link, face_outward_at(face, link));
    face->area += area;
    moment = vec_add_scaled(moment, link->hit.point, area);
    face->bounds = bounds_include(face->bounds, link->hit.point);
  }
  double margin = rim_margin * domain->spacing, height = domain->dimensions == 3 ? margin : 0;
  face->centre = vec_scale(moment, 1 / face->area);
  face->bounds = bounds_widen(face->bounds, vec(margin, margin, margin));
  face->along[0] = perpendicular_to(face->outward);
  face->along[1] = domain->dimensions == 3 ? vec_cross(face->outward, face->along[0]) : vec(0, 0, 0);
  PIECE_EACH (piece, link) {
    Vec2 point = in_plane_of(face, link->hit.point);
    double rise = vec_dot(vec_sub(link->hit.point, face->centre), face->outward);
    face->low = vec2(fmin(face->low.x, point.x - margin), fmin(face->low.y, point.y - height));
    face->high = vec2(fmax(face->high.x, point.x + margin), fmax(face->high.y, point.y + height));
    face->behind = fmax(face->behind, -rise);
    face->ahead = fmax(face->ahead, rise);
  }
}

static bool face_holds(const FluidDomain *domain, const OpeningFace *face, Vec point, Vec outward) {
  return bounds_gap_squared(&face->bounds, point) == 0 && (!face->is_end || faces_outward(face, outward)) &&
         links_region_holds(domain, fluid_settings(domain->model)->openings[face->opening].region, point);
}

const OpeningFace *openings_face_at(const FluidOpenings *openings, Vec point, Vec outward) {
  for (size_t i = 0; i < openings->faces.count; i++)
    if (face_holds(openings->domain, &openings->faces.items[i], point, outward))
      return &openings->faces.items[i];
  return NULL;
}

const OpeningFace *openings_face_near(const FluidOpenings *openings, Vec point, double distance) {
  for (const OpeningFace *face = openings->faces.items; face < openings->faces.items + openings->faces.count;
       face++)
    if (bounds_gap_squared(&face->bounds, point) <= distance * distance &&
        (!face->is_end || vec_dot(vec_sub(face->centre, point), face->outward) <= face->behind + distance))
      return face;
  return NULL;
}

bool face_point_over(const FluidDomain *domain, FluidBoundary *boundary, const OpeningFace *face,
                     Vec2 in_plane, BoundaryHit *hit) {
  double depth = face->behind + section_depth * domain->spacing;
  Vec from = vec_add_scaled(face_plane_point(face, in_plane), face->outward, -depth);
  if (!boundary_holds(domain->model, from) ||
      !boundary_hit(boundary, from, vec_scale(face->outward, depth + face->ahead + domain->spacing), hit))
    return false;

  return links_region_holds(domain, fluid_settings(domain->model)->openings[face->opening].region,
                            hit->point) &&
         faces_outward(face, hit->outward);
}

typedef struct {
  const FluidDomain *domain;
  const OpeningFace *face;
  FluidBoundary boundary;
} FaceSection;

static bool section_holds(void *context, Vec2 point) {
  FaceSection *section = context;
  return face_point_over(section->domain, &section->boundary, section->face,
                         vec2_scale(point, section->domain->spacing), &(BoundaryHit){0});
}

double face_profile_at(const FluidDomain *domain, const OpeningFace *face, Vec point) {
  return profile_at(&face->profile, vec2_scale(in_plane_of(face, point), 1 / domain->spacing));
}

static void add_unit_fluxes(const FluidDomain *domain, OpeningFace *face, BoundaryPiece piece) {
  face->unit_flux = face->unit_flux_in_cells = face->peak = 0;
  PIECE_EACH (piece, link) {
    double area = link_area(domain, link, face_outward_at(face, link)),
           value = fmax(face_profile_at(domain, face, link->hit.point), 0);
    face->unit_flux += area * value;
    face->unit_flux_in_cells +=
        area * fmax(face_profile_at(domain, face, domain_centre(domain, link->cell)), 0);
    face->peak = fmax(face->peak, value);
  }
}

static void find_profile(const FluidDomain *domain, OpeningFace *face, BoundaryPiece piece) {
  FaceSection section = {domain, face, {.model = domain->model}};
  if (face->is_end)
    face->profile =
        profile_solve((DuctSection){section_holds, &section}, vec2_scale(face->low, 1 / domain->spacing),
                      vec2_scale(face->high, 1 / domain->spacing));
  boundary_free(&section.boundary);
  add_unit_fluxes(domain, face, piece);
  if (face->unit_flux > 0 && face->unit_flux_in_cells > 0) return;
  free(face->profile.values);
  face->profile = (DuctProfile){0};
  add_unit_fluxes(domain, face, piece);
}

static void add_face(FluidOpenings *openings, OpeningLink *links, RowList *members) {
  const FluidDomain *domain = openings->domain;
  BoundaryPiece piece = {links, members};
  OpeningFace face = {.opening = links[members->items[0]].opening};
  face.is_end = find_end(domain, piece, &face.outward);
  face.is_flat = face.is_end && !is_rounded(domain, piece, face.outward);
  face.least_alignment = face.is_flat ? flat_alignment : round_alignment;
  size_t kept = 0;
  for (size_t i = 0; i < members->count; i++) {
    OpeningLink link = links[members->items[i]];
    if (face.is_end && link_area(domain, &link, face.outward) <= 0) continue;
    bool is_on_rim = face.is_end && ends_on_edge(domain, &link);
    if (is_on_rim && link.rank == domain->rank) {
      link.hit.outward = face.outward;
      LIST_PUSH(openings->own_rim, link);
    }
    if (!face.is_end || (!is_on_rim && faces_outward(&face, link.hit.outward)))
      members->items[kept++] = members->items[i];
  }
  members->count = kept;
  if (kept == 0) return;
  measure_face(domain, &face, piece);
  if (!(face.area > 0)) return;
  find_profile(domain, &face, piece);
  PIECE_EACH (piece, link) link->face = (int)openings->faces.count;
  LIST_PUSH(openings->faces, face);
}

// The links are those of one opening. Those of cells that touch belong to one piece.
static void add_faces(FluidOpenings *openings, OpeningLink *links, uint32_t count) {
  Map first_of_cell = {0};
  for (uint32_t i = 0; i < count; i++) map_add(&first_of_cell, links[i].key, i);
  bool *is_seen = NEW(bool, count);
  RowList members = {0};
  for (uint32_t seed = 0; seed < count; seed++) {
    if (is_seen[seed]) continue;
    members.count = 0;
    LIST_PUSH(members, seed);
    is_seen[seed] = true;
    for (size_t next = 0; next < members.count; next++)
      STEPS_EACH (openings->domain, 1, step) {
        uint64_t key =
            domain_cell_key(openings->domain, cell_shifted(links[members.items[next]].cell, step, 1));
        for (uint32_t i = map_find(&first_of_cell, key); i < count && links[i].key == key; i++)
          if (!is_seen[i]) {
            is_seen[i] = true;
            LIST_PUSH(members, i);
          }
      }
    add_face(openings, links, &members);
  }
  free(members.items);
  free(is_seen);
  map_free(&first_of_cell);
}

static bool check_distinct(const FluidSettings *settings, const OpeningLink *links, size_t count,
                           Error *error) {
  Map opening_of = {0};
  for (size_t i = 0; i < count && error->status == STATUS_OK; i++) {
    if (links[i].face == NO_INDEX) continue;
    uint64_t key = ((uint64_t)links[i].rank + 1) << 32 | links[i].link;
    uint32_t first = map_add(&opening_of, key, (uint32_t)links[i].opening);
    if (first != (uint32_t)links[i].opening)
      error_at(error, settings->openings[links[i].opening].origin,
               "'%s' and '%s' hold the same part of the fluid's boundary; draw their regions apart",
               settings->openings[first].name, settings->openings[links[i].opening].name);
  }
  map_free(&opening_of);
  return error->status == STATUS_OK;
}

bool openings_init(FluidOpenings *openings, const FluidDomain *domain, OpeningLinks candidates, Comm *comm,
                   Error *error) {
  const FluidSettings *settings = fluid_settings(domain->model);
  *openings = (FluidOpenings){.domain = domain};
  SparseExchange all = SPARSE_EXCHANGE_OF(OpeningLink);
  for (size_t i = 0; i < candidates.count; i++) sparse_send(&all, 0, &candidates.items[i]);
  free(candidates.items);
  sparse_exchange(&all, comm);
  sparse_broadcast(&all, comm);
  size_t count = sparse_count(&all);
  OpeningLink *links = (OpeningLink *)all.bytes.items;
  if (count > 0) qsort(links, count, sizeof *links, by_cell);
  for (size_t opening = 0, first = 0, end = 0; opening < settings->opening_count; opening++, first = end) {
    while (end < count && links[end].opening == (int)opening) end++;
    size_t before = openings->faces.count;
    if (end > first) add_faces(openings, links + first, (uint32_t)(end - first));
    if (openings->faces.count == before)
      error_at(error, settings->openings[opening].origin,
               "the region of '%s' meets the fluid's boundary nowhere; let it reach over the end of the "
               "vessel or a "
               "face of the space that is not periodic, or narrow 'spacing'",
               settings->openings[opening].name);
  }
  for (size_t i = 0; i < count; i++)
    if (links[i].face != NO_INDEX && links[i].rank == comm->rank) LIST_PUSH(openings->own_links, links[i]);
  if (openings->own_links.count > 0)
    qsort(openings->own_links.items, openings->own_links.count, sizeof *links, by_link);
  bool is_sound = check_distinct(settings, links, count, error);
  sparse_free(&all);
  return is_sound;
}

void openings_free(FluidOpenings *openings) {
  for (size_t i = 0; i < openings->faces.count; i++) free(openings->faces.items[i].profile.values);
  free(openings->faces.items);
  free(openings->own_links.items);
  free(openings->own_rim.items);
}
