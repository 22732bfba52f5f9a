// Computes how alike agents are, and how far each is from the points of interest.
#include "abstraction/groups/affinity.h"

#include "abstraction/groups/membership.h"
#include "world/line_of_sight.h"

#include "base/maths.h"
#include "base/random.h"
#include "features/minds/settings.h"

#include <xxhash.h>

static double calm_at(const Interest *interest, double distance) {
  if (distance <= interest->within) return 0;
  double share = interest->fade > 0 ? lesser_of((distance - interest->within) / interest->fade, 1) : 1;
  return share * share;
}

static void disturb(const World *world, const Interest *interest, Vec centre,
                    GroupingTraits *grouping_traits) {
  const Region *region =
      interest->region == NO_INDEX ? NULL : world->model->regions.items[interest->region].shape;
  const Box *box = world->box;
  for (Row row = 0; row < world->agents.table.owned; row++) {
    Vec at = box_point(box, world->agents.position[row]);
    double distance =
        region ? region_distance(region, at, 2 * (interest->within + interest->fade) + box->quantum.x, NULL)
               : vec_length(line_of_sight_offset(box, centre, at));
    grouping_traits[row].calm = lesser_of(calm_at(interest, distance), grouping_traits[row].calm);
  }
}

static void find_calm(const World *world, const Stimuli *stimuli, const double *values,
                      GroupingTraits *grouping_traits) {
  const Model *model = world->model;
  const Agents *agents = &world->agents;
  const double *queued = mind_settings(model)->queuers
                             ? agents->variable[mind_settings(model)->queue_fields + QUEUE_OBJECT]
                             : NULL;
  for (Row row = 0; row < agents->table.owned; row++)
    grouping_traits[row].calm =
        types_hold(sharing_settings(model)->types, agents->type[row]) && !(queued && queued[row] != 0);
  for (size_t i = 0; i < sharing_settings(model)->interests.count; i++) {
    const Interest *interest = &sharing_settings(model)->interests.items[i];
    if (values[interest->holds->serial] == 0) continue;
    if (interest->stimulus == NO_INDEX) {
      disturb(world, interest, interest->point, grouping_traits);
      continue;
    }
    for (size_t k = 0; k < stimuli->live.count; k++)
      if ((int)stimuli->live.items[k].kind == interest->stimulus)
        disturb(world, interest, stimuli->live.items[k].at, grouping_traits);
  }
}

// An infinite value would swamp the mean of any finite ones.
static void part_the_infinite(const World *world, int field, GroupingTraits *grouping_traits) {
  const double *values = world->agents.variable[field];
  for (Row row = 0; row < world->agents.table.owned; row++)
    if (isinf(values[row]))
      grouping_traits[row].group_key =
          random_scramble(grouping_traits[row].group_key + 2 * (uint64_t)field + (values[row] > 0));
}

// A leader can tell its followers little about a branch that it does not take.
static void part_by_branch(const World *world, size_t input, GroupingTraits *grouping_traits) {
  const double *values = group_columns(&world->agents)->estimates.input[input];
  for (Row row = 0; row < world->agents.table.owned; row++)
    grouping_traits[row].group_key =
        random_scramble(grouping_traits[row].group_key + maths_bits(values[row] + 0));
}

static void part_by_intent(const World *world, GroupingTraits *grouping_traits) {
  for (Row row = 0; row < world->agents.table.owned; row++) {
    Intent intent = membership_intent(world, row);
    grouping_traits[row].group_key =
        XXH3_64bits_withSeed(&intent, sizeof intent, grouping_traits[row].group_key);
  }
}

static void find_kin(const World *world, GroupingTraits *grouping_traits) {
  const Model *model = world->model;
  const Agents *agents = &world->agents;
  int fields[MAX_FIELDS], count = 0;
  for (int field = FIRST_VARIABLE; field < MAX_FIELDS; field++)
    if (sharing_settings(model)->attributes[field].sets_kin) fields[count++] = field;
  double values[3 * MAX_FIELDS] = {0};
  for (Row row = 0; row < agents->table.owned; row++) {
    size_t used = 0;
    for (int i = 0; i < count; i++) {
      const void *column = agents->variable[fields[i]];
      ValueKind kind = model->fields.items[fields[i]].kind;
      // Adding 0 makes one of the two zeros.
      if (kind_is_byte(kind)) values[used++] = ((const uint8_t *)column)[row];
      if (kind == VALUE_NUMBER) values[used++] = ((const double *)column)[row] + 0;
      for (int part = 0; kind == VALUE_VECTOR && part < 3; part++)
        values[used++] = ((const Vec *)column)[row].at[part] + 0;
    }
    grouping_traits[row].group_key = XXH3_64bits_withSeed(values, used * sizeof *values, agents->type[row]);
  }
  if (sharing_settings(model)->adaptive && sharing_settings(model)->walking_level != NEVER_SHARED)
    part_by_intent(world, grouping_traits);
  for (size_t i = 0; i < sharing_settings(model)->input_count; i++)
    if (sharing_settings(model)->inputs[i].is_branch) part_by_branch(world, i, grouping_traits);
  for (int field = FIRST_VARIABLE; (size_t)field < model->fields.count; field++)
    if (groups_of(world)->pooled[field] && model->fields.items[field].kind == VALUE_NUMBER)
      part_the_infinite(world, field, grouping_traits);
}

Affinities affinities_survey(const Sharing *sharing) {
  World *world = sharing->world;
  const Model *model = world->model;
  Affinities affinities = {.world = world, .grouping_traits = NEW(GroupingTraits, world->agents.table.count)};
  find_calm(world, sharing->stimuli, sharing->machine->values, affinities.grouping_traits);
  RowList undecided = split_tests_find(&sharing->split_tests, sharing->machine);
  for (size_t i = 0; i < undecided.count; i++) affinities.grouping_traits[undecided.items[i]].calm = 0;
  free(undecided.items);
  find_kin(world, affinities.grouping_traits);
  halo_forward(&world->halo, affinities.grouping_traits, sizeof(GroupingTraits), world->comm);
  for (int field = FIRST_VARIABLE; (size_t)field < model->fields.count; field++) {
    const Attribute *attribute = &sharing_settings(model)->attributes[field];
    ValueKind kind = model->fields.items[field].kind;
    if (groups_of(world)->pooled[field] || attribute->weight > 0) world_forward(world, field);
    size_t parts = kind == VALUE_VECTOR ? 3 : kind == VALUE_NUMBER;
    for (size_t part = 0; attribute->weight > 0 && part < parts; part++)
      LIST_PUSH(affinities.traits,
                (Trait){(const double *)world->agents.variable[field] + part, parts, attribute->weight});
  }
  return affinities;
}

void affinities_free(Affinities *affinities) {
  free(affinities->grouping_traits);
  free(affinities->traits.items);
}

bool affinities_are_walled_apart(const Affinities *affinities, Row first, Row second) {
  const World *world = affinities->world;
  if (sharing_settings(world->model)->walking_level == NEVER_SHARED) return false;
  const Building *building = &world->model->building;
  Vec from = box_point(world->box, world->agents.position[first]),
      to = box_point(world->box, world->agents.position[second]);
  int floor = building_floor_at(building, from.z);
  return floor == building_floor_at(building, to.z) &&
         !outline_is_clear(&building->floors.items[floor].outline, scene_solids(&world->scene), vec2_of(from),
                           vec2_of(to), 0);
}

double affinities_strain(const Affinities *affinities, Row first, Row second) {
  const World *world = affinities->world;
  Vec way = box_offset(world->box, world->agents.position[first], world->agents.position[second]);
  double distance = groups_of(world)->distance, strain = vec_dot(way, way) / (distance * distance);
  for (size_t i = 0; i < affinities->traits.count; i++) {
    Trait trait = affinities->traits.items[i];
    double a = trait.values[first * trait.stride], b = trait.values[second * trait.stride];
    if (a != b) strain += trait.weight * (a - b) * (a - b);
  }
  return strain;
}
