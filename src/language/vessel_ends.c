// Reads the ends of a vessel as regions, and has the functions that describe them.
#include "geometry/ends.h"
#include "language/vocabulary.h"

#include <string.h>

// The list belongs to the loader's scratch memory.
static VesselEnds ends_of(Loader *loader, int region, Origin origin) {
  VesselEnds found = region_ends(loader->model->regions.items[region].shape), ends = {.count = found.count};
  loader->model->regions.items[region].lists_ends = true;
  ends.items = ARENA_NEW(&loader->scratch, VesselEnd, found.count + 1);
  if (found.count > 0) memcpy(ends.items, found.items, found.count * sizeof *found.items);
  free(found.items);
  if (ends.count > MAX_VESSEL_ENDS)
    loader_fail(loader, origin, "this region has more than %d ends; name its openings by shapes of their own",
                MAX_VESSEL_ENDS);
  return ends;
}

static size_t end_index(Loader *loader, const VesselEnds *ends, double number, Origin origin) {
  if (!(number >= 1 && number <= (double)ends->count && number == floor(number)))
    loader_fail(loader, origin, "there is no end %g, as this region has %zu; 'holon check' lists them",
                number, ends->count);
  return (size_t)number - 1;
}

static size_t nearest_end(const VesselEnds *ends, Vec point) {
  size_t nearest = 0;
  for (size_t i = 1; i < ends->count; i++)
    if (vec_length(vec_sub(ends->items[i].centre, point)) <
        vec_length(vec_sub(ends->items[nearest].centre, point)))
      nearest = i;
  return nearest;
}

// An end is given by its number, or by a point near it.
static size_t end_meant(Loader *loader, const VesselEnds *ends, Value value, Origin origin) {
  bool is_point = value.kind == VALUE_VECTOR;
  if ((!is_point && value.kind != VALUE_NUMBER) || !value_is_constant(value) ||
      (is_point && !vec_is_finite(value_as_vec(value))))
    loader_fail(loader, origin, "an end is chosen before the run; give its number, or a fixed point near it");
  return is_point && ends->count > 0 ? nearest_end(ends, value_as_vec(value))
                                     : end_index(loader, ends, is_point ? 1 : value.at[0]->value, origin);
}

// Which ends the keys choose.
static bool *choose_ends(Loader *loader, const Yaml *yaml, const VesselEnds *ends) {
  Yaml *numbers = yaml_get(yaml, "number"), *nearest = yaml_get(yaml, "nearest");
  if (numbers && nearest)
    loader_fail(loader, nearest->key_origin, "choose ends by 'number' or by 'nearest', and not by both");
  bool *is_chosen = ARENA_NEW(&loader->scratch, bool, ends->count);
  size_t count = 0;
  const Yaml *items = loader_items(numbers, &count);
  for (size_t i = 0; i < count; i++)
    is_chosen[end_index(loader, ends, loader_number(loader, &items[i], ANY_NUMBER, 0), items[i].origin)] =
        true;
  if (nearest) is_chosen[nearest_end(ends, loader_vector(loader, nearest))] = true;
  for (size_t i = 0; i < ends->count && !numbers && !nearest; i++) is_chosen[i] = true;
  return is_chosen;
}

int vessel_ends_read(Loader *loader, const Yaml *yaml) {
  loader_check_keys(loader, yaml, "a region of ends", KEYS("ends", "number", "nearest", "except"));
  VesselEnds ends = ends_of(loader, regions_read(loader, yaml_get(yaml, "ends")), yaml->origin);
  if (ends.count == 0)
    loader_fail(
        loader, yaml->origin,
        "this region has no ends, which only cylinders and meshes of tubes have; use a box or a sphere "
        "around each opening");
  bool *is_chosen = choose_ends(loader, yaml, &ends);
  Yaml *except = yaml_get(yaml, "except");
  int excepted = except ? regions_read(loader, except) : NO_INDEX;
  int *parts = ARENA_NEW(&loader->scratch, int, ends.count);
  size_t count = 0;
  for (size_t i = 0; i < ends.count; i++)
    if (is_chosen[i] &&
        !(except && region_contains(loader->model->regions.items[excepted].shape, ends.items[i].centre)))
      parts[count++] = regions_keep(loader, region_around_end(loader->dimensions, &ends.items[i]));
  if (count == 0)
    loader_fail(loader, yaml->origin,
                "none of this region's %zu end%s is left; choose others, which 'holon check' lists",
                ends.count, ends.count == 1 ? "" : "s");
  return regions_unite(loader, parts, count);
}

enum { END_COUNT, END_AREA, END_CENTRE, END_NORMAL };

static Value describe_end(const Call *call) {
  Loader *loader = call->loader;
  Origin origin = call->parser->source->origin;
  VesselEnds ends = ends_of(loader, call->in[0].region, origin);
  if (call->variant == END_COUNT) return value_number(node_constant(loader, (double)ends.count));
  const VesselEnd *end = &ends.items[end_meant(loader, &ends, call->in[1], origin)];
  if (call->variant == END_AREA) return value_number(node_constant(loader, end->area));
  return value_fixed_vector(loader, call->variant == END_CENTRE ? end->centre : end->normal);
}

const Word VESSEL_END_WORDS[] = {
    {WORD_FUNCTION, "end_count", END_COUNT, .takes = "r", .build = describe_end, .yields = true},
    {WORD_FUNCTION, "end_area", END_AREA, .takes = "r*", .build = describe_end, .yields = true},
    {WORD_FUNCTION, "end_centre", END_CENTRE, .takes = "r*", .build = describe_end, .yields = true},
    {WORD_FUNCTION, "end_normal", END_NORMAL, .takes = "r*", .build = describe_end, .yields = true},
    {0}};
