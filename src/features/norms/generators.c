// Profiles, time slices and generators. Each profile of each slice becomes a source.
#include "features/norms/norms.h"
#include "language/as_written.h"

#include <string.h>

#define GENERATOR_KEYS "type", "in", "set", "rate", "slices", "arrivals"

enum { MAX_SLICES = 10000 };

// Each agent of a source that has profiles draws its own on every rank.
static const double most_drawn_in_a_step = 1e7;

static Yaml *either(const Yaml *first, const Yaml *second, const char *key) {
  return yaml_get(first, key) ? yaml_get(first, key) : yaml_get(second, key);
}

static const Yaml *require_generator(Loader *loader, const Yaml *name) {
  const Yaml *generator = yaml_get(&norm_settings(loader->model)->generators, loader_text(loader, name));
  Spelling spelling = {.word = name->text};
  for (size_t i = 0; !generator && i < norm_settings(loader->model)->generators.count; i++)
    spelling_offer(&spelling, norm_settings(loader->model)->generators.items[i].key);
  if (!generator)
    loader_fail(loader, name->origin, "there is no generator '%.80s'%s", name->text,
                spelling_hint(&spelling));
  loader_check_keys(loader, generator, "a generator",
                    loader_keys(loader, KEYS(GENERATOR_KEYS), KEYS_OF_SOURCE));
  return generator;
}

// A name stands for that profile alone, or for the mix of that generator.
static const Yaml *read_mix(Loader *loader, const Yaml *mix) {
  const Yaml *generator =
      mix->kind == YAML_TEXT ? yaml_get(&norm_settings(loader->model)->generators, mix->text) : NULL;
  if (generator) mix = loader_require(loader, generator, "profiles", "a generator that lends its profiles");
  if (mix->kind != YAML_TEXT) {
    loader_expect_map(loader, mix, "'profiles'");
    return mix;
  }
  Yaml *whole = ARENA_NEW(&loader->scratch, Yaml, 2);
  whole[0] = (Yaml){.kind = YAML_MAP, .origin = mix->origin, .items = &whole[1], .count = 1};
  whole[1] = (Yaml){.key = mix->text, .key_origin = mix->origin, .text = "1", .origin = mix->origin};
  return whole;
}

static double read_share(Loader *loader, const Yaml *entry) {
  Yaml share = *entry;
  size_t length = strlen(loader_text(loader, entry));
  if (length > 1 && entry->text[length - 1] == '%')
    share.text = arena_adopt(&loader->scratch, memory_printf("(%.*s) / 100", (int)length - 1, entry->text));
  return loader_number(loader, &share, NOT_NEGATIVE, 0);
}

// A profile may say where its agents are put, as a source does, but cannot be a mix itself.
static const char *const *profile_keys(Loader *loader) {
  StringList keys = {0};
  for (const char *const *key = loader_keys(loader, KEYS("norm", "type", "set"), KEYS_OF_SOURCE); *key; key++)
    if (strcmp(*key, "profiles") != 0 && strcmp(*key, "norms") != 0) LIST_PUSH(keys, *key);
  LIST_PUSH(keys, NULL);
  return arena_adopt(&loader->scratch, (void *)keys.items);
}

// A norm serves as a profile of its own name.
static const Norm *read_profile(Loader *loader, const Yaml *use, const Yaml **profile) {
  *profile = yaml_get(&norm_settings(loader->model)->profiles, use->key);
  loader_check_keys(loader, *profile, "a profile", profile_keys(loader));
  const Yaml *named = yaml_get(*profile, "norm");
  Spelling spelling = {.word = named ? loader_text(loader, named) : use->key};
  const Norm *norm = norms_find(loader, spelling.word);
  if (norm || (*profile && !named)) return norm;
  for (size_t i = 0; i < norm_settings(loader->model)->norm_entries.count; i++)
    spelling_offer(&spelling, norm_settings(loader->model)->norm_entries.items[i].key);
  for (size_t i = 0; !named && i < norm_settings(loader->model)->profiles.count; i++)
    spelling_offer(&spelling, norm_settings(loader->model)->profiles.items[i].key);
  loader_fail(loader, named ? named->origin : use->key_origin, "there is no %s '%.80s'%s",
              named ? "norm" : "profile or norm", spelling.word, spelling_hint(&spelling));
}

// `use` is the profile's entry in a mix, and `swap` that of another whose norm it takes. Either may be NULL.
static void add_profile(Loader *loader, Source source, SourceEntry entry, const Yaml *use, const Yaml *swap) {
  const Yaml *profile = NULL, *lender = NULL;
  const Norm *norm = use ? read_profile(loader, use, &profile) : NULL;
  if (swap) norm = read_profile(loader, swap, &lender);
  if (yaml_get(profile, "type")) source.type = sources_read_type(loader, yaml_get(profile, "type"));
  if (source.type == NO_INDEX)
    loader_fail(loader, source.origin,
                "the source does not say what it makes; give it 'add', or give it or its profiles a 'type'");
  source.profile = swap ? swap->key : use ? use->key : NULL;
  entry.maps[2] = entry.maps[1];
  entry.maps[1] = entry.maps[0];
  entry.maps[0] = profile;
  Source *added = sources_add_placed(loader, source, &entry);
  if (norm) norms_draw(loader, norm, sources_scope(loader->model, added, entry.starting), &added->settings);
  sources_set(loader, added, yaml_get(profile, "set"), entry.starting);
  for (size_t i = 0; i < LENGTH(entry.settings); i++)
    sources_set(loader, added, entry.settings[i], entry.starting);
}

// The shares of a mix, end to end from 0 to 1. Without a mix, there is one entry of NULL.
typedef struct {
  const Yaml *entries;
  size_t count;
  double *bounds;
} Mix;

static Mix weigh_mix(Loader *loader, const Yaml *yaml) {
  if (yaml) yaml = read_mix(loader, yaml);
  Mix mix = {yaml ? yaml->items : NULL, yaml ? yaml->count : 1, NULL};
  mix.bounds = ARENA_NEW(&loader->scratch, double, mix.count + 1);
  for (size_t i = 0; i < mix.count; i++)
    mix.bounds[i + 1] = mix.bounds[i] + (yaml ? read_share(loader, &mix.entries[i]) : 1);
  double total = mix.bounds[mix.count];
  if (yaml && fabs(total - 1) > 1e-6)
    loader_fail(loader, yaml->origin,
                "the shares of the profiles add up to %.10g; make that 1, as in {a: 1 / 3, b: 2 / 3} or {a: "
                "20%%, b: 80%%}",
                total);
  for (size_t i = 0; i <= mix.count; i++) mix.bounds[i] /= total;
  return mix;
}

static double within(const double bounds[2], double share) {
  return share < 1 ? bounds[0] + (bounds[1] - bounds[0]) * share : bounds[1];
}

// `mix` is that of the profiles, or NULL.
static void share_out(Loader *loader, Source source, SourceEntry entry, const Yaml *mix) {
  if (!mix && !source_entry_get(&entry, "norms")) {
    add_profile(loader, source, entry, NULL, NULL);
    return;
  }
  Mix profiles = weigh_mix(loader, mix), norms = weigh_mix(loader, source_entry_get(&entry, "norms"));
  double count = source.count;
  if (!entry.starting && count > most_drawn_in_a_step)
    loader_fail(loader, source.origin, "a source with profiles makes at most %g agents in a step",
                most_drawn_in_a_step);
  source.mix_purpose = sources_purpose(loader, &source, &entry, "profiles");
  for (size_t i = 0; i < profiles.count; i++)
    for (size_t k = 0; k < norms.count; k++) {
      source.share_from = within(profiles.bounds + i, norms.bounds[k]);
      source.share_until = within(profiles.bounds + i, norms.bounds[k + 1]);
      if (entry.starting) source.count = round(count * source.share_until) - round(count * source.share_from);
      add_profile(loader, source, entry, profiles.entries ? &profiles.entries[i] : NULL,
                  norms.entries ? &norms.entries[k] : NULL);
    }
}

// Whether every profile of the mix, which may be NULL, has its own value for the key.
static bool replaces(Loader *loader, const Yaml *mix, const char *key) {
  if (!mix) return false;
  mix = read_mix(loader, mix);
  for (size_t i = 0; i < mix->count; i++)
    if (!yaml_get(yaml_get(&norm_settings(loader->model)->profiles, mix->items[i].key), key)) return false;
  return true;
}

// The entry has a mix for each of its slices. The `set` of a profile adds to the entry's.
static void refuse_replaced_keys(Loader *loader, const Yaml *entry, const Yaml *const *mixes, size_t count) {
  for (const char *const *key = profile_keys(loader); *key; key++) {
    bool is_replaced = yaml_get(entry, *key) && strcmp(*key, "set") != 0;
    for (size_t i = 0; i < count; i++) is_replaced = is_replaced && replaces(loader, mixes[i], *key);
    if (is_replaced)
      written_refuse_keys(loader, entry, KEYS(*key),
                          "each of the profiles has its own; remove it, or theirs");
  }
}

bool generators_divide(Loader *loader, Source source, SourceEntry entry) {
  const Yaml *mix = source_entry_get(&entry, "profiles");
  if (!mix && !source_entry_get(&entry, "norms")) return false;
  share_out(loader, source, entry, mix);
  refuse_replaced_keys(loader, entry.maps[0], &mix, 1);
  return true;
}

static uint32_t steps_by(const Model *model, double time) {
  return (uint32_t)fmin(floor(time / model->dt + 1e-6), MAX_STEPS);
}

static void read_times(Loader *loader, const Yaml *slice, double times[2]) {
  const Yaml *between = yaml_get(slice, "between");
  if (between && (between->kind != YAML_LIST || between->count != 2))
    loader_fail(loader, between->origin,
                "'between' is when a slice begins and ends, in the model's time; write [FROM, UNTIL]");
  for (size_t i = 0; i < 2; i++)
    times[i] = loader_number(loader, between ? &between->items[i] : NULL, NOT_NEGATIVE, i ? INFINITY : 0);
  if (between && times[0] >= times[1])
    loader_fail(loader, between->origin, "the slice ends at %g, and begins at %g; make it end later",
                times[1], times[0]);
}

static void check_slices(Loader *loader, const Yaml *slices, size_t count) {
  if (count > MAX_SLICES)
    loader_fail(loader, slices->origin, "there are more than %d slices; join some", MAX_SLICES);
  double(*times)[2] = arena_allocate(&loader->scratch, count, sizeof *times);
  for (size_t i = 0; i < count; i++) {
    loader_check_keys(loader, &slices[i], "a slice", KEYS("between", "rate", "profiles"));
    read_times(loader, &slices[i], times[i]);
    for (size_t k = 0; k < i; k++)
      if (times[i][0] < times[k][1] && times[k][0] < times[i][1])
        loader_fail(loader, slices[i].origin,
                    "this slice, from %g to %g, overlaps that on line %ld, from %g to %g; let one end before "
                    "the other begins",
                    times[i][0], times[i][1], slices[k].origin.line, times[k][0], times[k][1]);
  }
}

// A slice comes before the entry that it is written in, and a source before its generator.
static Yaml *setting_of(const Yaml *entry, const Yaml *generator, const Yaml *slice, const char *key) {
  if (yaml_get(entry, key) && !yaml_get(entry, "slices")) return yaml_get(entry, key);
  return yaml_get(slice, key) ? yaml_get(slice, key) : either(entry, generator, key);
}

static Source timed(Loader *loader, Source source, const Yaml *slice, const Yaml *rate) {
  if (!rate)
    loader_fail(loader, slice ? slice->origin : source.origin,
                "a source needs 'add', or a 'rate' in agents for a unit of time; add one");
  double times[2];
  read_times(loader, slice, times);
  source.schedule = (Schedule){
      .from = steps_by(loader->model, times[0]) + 1, .until = steps_by(loader->model, times[1]), .every = 1};
  sources_read_count(loader, &source, rate, loader->model->dt);
  if (slice && source.count > 0 && source.schedule.from > source.schedule.until &&
      source.schedule.until < MAX_STEPS)
    loader_refuse(
        loader, slice->origin,
        "no step ends within this slice, so it would make nothing; join it to the next, or make the "
        "time step shorter than %g",
        times[1] - times[0]);
  if (source.count > most_drawn_in_a_step)
    loader_fail(loader, rate->origin, "the rate makes %g agents in a step, and the limit is %g", source.count,
                most_drawn_in_a_step);
  return source;
}

// The part of an agent that is due from the slices before this one.
static double carried_into(const Source *slices, size_t count, const Source *slice) {
  double due = 0;
  for (const Source *other = slices; other < slices + count; other++)
    if (other->schedule.from < slice->schedule.from && !other->due)
      due += other->count * (other->schedule.until + 1 - other->schedule.from);
  return due - floor(due + 1e-9);
}

static void refuse_keys_of_all_slices(Loader *loader, const Yaml *entry) {
  size_t count = 0;
  const Yaml *slices = loader_items(yaml_get(entry, "slices"), &count);
  for (const char *const *key = KEYS("rate", "profiles"); *key; key++) {
    bool all_have = count > 0;
    for (size_t i = 0; i < count; i++) all_have &= yaml_get(&slices[i], *key) != NULL;
    if (all_have)
      written_refuse_keys(
          loader, entry, KEYS(*key),
          "each slice has its own, and nothing is made between slices; remove it, or add a slice");
  }
}

static void add_source(Loader *loader, const Yaml *entry) {
  loader_check_keys(loader, entry, "a source without 'add'",
                    loader_keys(loader, KEYS("add", "generator", GENERATOR_KEYS, "if"), KEYS_OF_SOURCE));
  if (!loader_enabled(loader, entry)) return;
  const Yaml *name = yaml_get(entry, "generator"), *generator = name ? require_generator(loader, name) : NULL;
  Yaml *in = either(entry, generator, "in");
  Source source = {.origin = entry->origin,
                   .type = sources_read_type(loader, either(entry, generator, "type")),
                   .region = in ? regions_read(loader, in) : NO_INDEX,
                   .is_poisson = sources_are_poisson(loader, either(entry, generator, "arrivals"))};
  size_t given = 0;
  const Yaml *slices = loader_items(either(entry, generator, "slices"), &given);
  check_slices(loader, slices, given);
  size_t count = given ? given : 1;
  Source *sources = ARENA_NEW(&loader->scratch, Source, count);
  for (size_t i = 0; i < count; i++) {
    const Yaml *slice = given ? &slices[i] : NULL;
    sources[i] = timed(loader, source, slice, setting_of(entry, generator, slice, "rate"));
  }
  const Yaml **mixes = ARENA_NEW(&loader->scratch, const Yaml *, count);
  for (size_t i = 0; i < count; i++) {
    sources[i].carried = carried_into(sources, count, &sources[i]);
    mixes[i] = setting_of(entry, generator, given ? &slices[i] : NULL, "profiles");
    share_out(loader, sources[i],
              (SourceEntry){{entry, generator}, {yaml_get(generator, "set"), yaml_get(entry, "set")}, false},
              mixes[i]);
  }
  refuse_replaced_keys(loader, entry, mixes, count);
  refuse_keys_of_all_slices(loader, entry);
}

bool generators_read_source(Loader *loader, const Yaml *entry) {
  if (yaml_get(entry, "add") ||
      !(yaml_get(entry, "rate") || yaml_get(entry, "slices") || yaml_get(entry, "generator")))
    return false;
  add_source(loader, entry);
  return true;
}

void generators_check(Loader *loader, Yaml *root) {
  (void)root;
  for (size_t i = 0; i < norm_settings(loader->model)->generators.count; i++) {
    const Yaml *generator = &norm_settings(loader->model)->generators.items[i];
    loader_check_keys(loader, generator, "a generator",
                      loader_keys(loader, KEYS(GENERATOR_KEYS), KEYS_OF_SOURCE));
    weigh_mix(loader, yaml_get(generator, "profiles"));
    size_t count = 0;
    const Yaml *slices = loader_items(yaml_get(generator, "slices"), &count);
    check_slices(loader, slices, count);
    for (size_t k = 0; k < count; k++) weigh_mix(loader, yaml_get(&slices[k], "profiles"));
  }
}
