// Quantiles by radix selection, and the sum of differences by a sample sort.
#include "rules/order_statistics.h"

#include "base/exact.h"
#include "base/maths.h"
#include "partition/sparse_exchange.h"

#include <string.h>

#define SIGN_BIT (UINT64_C(1) << 63)
#define KEY_OF_NAN UINT64_MAX

enum { WIDEST_DIGIT = 11, NARROWEST_DIGIT = 4, MAX_COUNTERS = 1 << 16, SPLITTERS_A_RANK = 32 };

static uint64_t key_of(double value) {
  uint64_t bits = maths_bits(value + 0);
  return isnan(value) ? KEY_OF_NAN : bits & SIGN_BIT ? ~bits : bits | SIGN_BIT;
}

static double value_of(uint64_t key) {
  uint64_t bits = key & SIGN_BIT ? key ^ SIGN_BIT : ~key;
  double value;
  memcpy(&value, &bits, sizeof value);
  return value;
}

void sample_add(ValueSample *sample, const double *values, const uint32_t *groups, size_t group_count,
                size_t count) {
  size_t kept = sample->keys.count;
  LIST_RESERVE(sample->keys, kept + count);
  LIST_RESERVE(sample->groups, kept + count);
  for (size_t i = 0; i < count; i++) {
    sample->keys.items[kept] = key_of(values[i]);
    kept += (sample->groups.items[kept] = groups ? groups[i] : 0) < group_count;
  }
  sample->keys.count = sample->groups.count = kept;
}

void sample_free(ValueSample *sample) {
  free(sample->keys.items);
  free(sample->groups.items);
  *sample = (ValueSample){0};
}

typedef struct {
  uint64_t values, undefined;
} GroupSize;

// Over all ranks. Release with free().
static GroupSize *count_groups(const ValueSample *sample, size_t groups, const Comm *comm) {
  GroupSize *sizes = NEW(GroupSize, groups);
  for (size_t i = 0; i < sample->keys.count; i++) {
    sizes[sample->groups.items[i]].values++;
    if (sample->keys.items[i] == KEY_OF_NAN) sizes[sample->groups.items[i]].undefined++;
  }
  comm_sum(comm, (uint64_t *)sizes, 2 * groups);
  return sizes;
}

// The search for one value of a group.
typedef struct {
  uint64_t key;  // its leading bits, as far as they are known
  uint64_t rank; // among the candidates, which have those bits
  uint64_t candidates;
} KeySearch;

static void choose_digit(KeySearch *selection, const uint64_t *counts, size_t digits, int shift) {
  size_t digit = 0;
  for (; digit + 1 < digits && selection->rank >= counts[digit]; digit++) selection->rank -= counts[digit];
  selection->key |= (uint64_t)digit << shift;
  selection->candidates = counts[digit];
}

// Moves those that are still candidates to the front, and returns how many they are.
static size_t keep_candidates(ValueSample *sample, size_t count, const KeySearch *selections, int shift) {
  uint64_t *keys = sample->keys.items;
  uint32_t *groups = sample->groups.items;
  size_t kept = 0;
  for (size_t i = 0; i < count; i++) {
    uint64_t key = keys[i];
    uint32_t group = groups[i];
    keys[i] = keys[kept];
    groups[i] = groups[kept];
    keys[kept] = key;
    groups[kept] = group;
    kept += (key ^ selections[group].key) >> shift == 0;
  }
  return kept;
}

// Each round counts the next digit of all candidates, and so learns that digit of the value.
static void select_keys(ValueSample *sample, KeySearch *selections, size_t groups, const Comm *comm) {
  int width = WIDEST_DIGIT;
  while (width > NARROWEST_DIGIT && groups << width > MAX_COUNTERS) width--;
  uint64_t *counts = NEW(uint64_t, groups << width);
  size_t candidates = sample->keys.count;
  for (int shift = 64; shift > 0;) {
    if (width > shift) width = shift;
    shift -= width;
    size_t digits = (size_t)1 << width;
    memset(counts, 0, groups * digits * sizeof *counts);
    for (size_t i = 0; i < candidates; i++)
      counts[sample->groups.items[i] * digits + (sample->keys.items[i] >> shift & (digits - 1))]++;
    comm_sum(comm, counts, groups * digits);
    for (size_t group = 0; group < groups; group++)
      choose_digit(&selections[group], counts + group * digits, digits, shift);
    if (shift > 0) candidates = keep_candidates(sample, candidates, selections, shift);
  }
  free(counts);
}

// Gives each group the least value above its selection, negated.
static void find_successors(const ValueSample *sample, const KeySearch *selections, size_t groups,
                            const Comm *comm, double *negated) {
  uint64_t *least = memset(NEW(uint64_t, groups), 0xff, groups * sizeof *least);
  for (size_t i = 0; i < sample->keys.count; i++) {
    uint32_t group = sample->groups.items[i];
    uint64_t key = sample->keys.items[i] > selections[group].key ? sample->keys.items[i] : KEY_OF_NAN;
    if (key < least[group]) least[group] = key;
  }
  for (size_t group = 0; group < groups; group++)
    negated[group] = least[group] == KEY_OF_NAN ? -INFINITY : -value_of(least[group]);
  comm_max(comm, negated, groups);
  free(least);
}

static double interpolate(double low, double high, double share) {
  if (share == 0 || low == high || (isinf(low) && !isinf(high))) return low;
  if (isinf(high) && !isinf(low)) return high;
  return share < 0.5 ? low + (high - low) * share : high - (high - low) * (1 - share);
}

void sample_quantiles(ValueSample *sample, double fraction, size_t groups, const Comm *comm,
                      double *results) {
  bool is_fraction = fraction >= 0 && fraction <= 1;
  GroupSize *sizes = count_groups(sample, groups, comm);
  KeySearch *selections = NEW(KeySearch, groups);
  for (size_t group = 0; is_fraction && group < groups; group++)
    if (sizes[group].values > 0)
      selections[group].rank = (uint64_t)((double)(sizes[group].values - 1) * fraction);
  select_keys(sample, selections, groups, comm);
  find_successors(sample, selections, groups, comm, results);
  for (size_t group = 0; group < groups; group++) {
    double place = ((double)sizes[group].values - 1) * fraction, low = value_of(selections[group].key),
           high = selections[group].rank + 1 < selections[group].candidates ? low : -results[group];
    results[group] = !is_fraction || sizes[group].undefined ? NAN
                     : sizes[group].values                  ? interpolate(low, high, place - floor(place))
                                                            : 0;
  }
  free(selections);
  free(sizes);
}

// Equal values of one group.
typedef struct {
  uint64_t key;
  uint32_t group, count;
} ValueRun;

static bool precedes(ValueRun a, ValueRun b) {
  return a.group != b.group ? a.group < b.group : a.key < b.key;
}

static size_t byte_of(const ValueRun *run, size_t place) {
  return (place < sizeof run->key ? run->key >> 8 * place : run->group >> 8 * (place - sizeof run->key)) &
         UINT8_MAX;
}

// By group and then by key, from the least significant byte on. Bytes in which all agree are passed over.
static void sort_runs(ValueRun *runs, size_t count) {
  ValueRun differing = {0}, *spare = NEW(ValueRun, count), *from = runs, *to = spare;
  for (size_t i = 0; i < count; i++) {
    differing.key |= runs[i].key ^ runs[0].key;
    differing.group |= runs[i].group ^ runs[0].group;
  }
  for (size_t place = 0; place < sizeof runs->key + sizeof runs->group; place++) {
    if (byte_of(&differing, place) == 0) continue;
    size_t next[UINT8_MAX + 2] = {0};
    for (size_t i = 0; i < count; i++) next[byte_of(&from[i], place) + 1]++;
    for (size_t byte = 0; byte < UINT8_MAX; byte++) next[byte + 1] += next[byte];
    for (size_t i = 0; i < count; i++) to[next[byte_of(&from[i], place)]++] = from[i];
    to = from;
    from = from == runs ? spare : runs;
  }
  if (from != runs) memcpy(runs, from, count * sizeof *runs);
  free(spare);
}

// Returns how many distinct ones there are.
static size_t join_equal_runs(ValueRun *runs, size_t count) {
  size_t kept = 0;
  for (size_t i = 0; i < count; i++)
    if (kept > 0 && !precedes(runs[kept - 1], runs[i]))
      runs[kept - 1].count += runs[i].count;
    else
      runs[kept++] = runs[i];
  return kept;
}

// The first run of each rank but rank 0. Ranks offer theirs at different places, since they often hold like
// values.
static SparseExchange choose_splitters(const ValueRun *runs, size_t count, Comm *comm) {
  SparseExchange offers = SPARSE_EXCHANGE_OF(ValueRun), splitters = SPARSE_EXCHANGE_OF(ValueRun);
  size_t ranks = (size_t)comm->size;
  for (size_t i = 0; count > 0 && i < SPLITTERS_A_RANK; i++)
    sparse_send(&offers, 0, &runs[(i * ranks + (size_t)comm->rank) * count / (SPLITTERS_A_RANK * ranks)]);
  sparse_exchange(&offers, comm);
  sort_runs((ValueRun *)offers.bytes.items, sparse_count(&offers));
  for (size_t rank = 1; sparse_count(&offers) > 0 && rank < ranks; rank++)
    sparse_send(&splitters, 0, sparse_record(&offers, rank * sparse_count(&offers) / ranks));
  sparse_broadcast(&splitters, comm);
  sparse_free(&offers);
  return splitters;
}

// Each rank gets a range of the values, sorted. Equal values meet on one rank.
static SparseExchange sort_across_ranks(const ValueSample *sample, Comm *comm) {
  size_t count = sample->keys.count, rank = 0;
  ValueRun *runs = NEW(ValueRun, count);
  for (size_t i = 0; i < count; i++) runs[i] = (ValueRun){sample->keys.items[i], sample->groups.items[i], 1};
  sort_runs(runs, count);
  count = join_equal_runs(runs, count);
  SparseExchange splitters = choose_splitters(runs, count, comm), own = SPARSE_EXCHANGE_OF(ValueRun);
  for (size_t i = 0; i < count; i++) {
    while (rank < sparse_count(&splitters) &&
           !precedes(runs[i], *(const ValueRun *)sparse_record(&splitters, rank)))
      rank++;
    sparse_send(&own, (int)rank, &runs[i]);
  }
  free(runs);
  sparse_free(&splitters);
  sparse_exchange(&own, comm);
  if (comm->size > 1) sort_runs((ValueRun *)own.bytes.items, sparse_count(&own));
  return own;
}

// A value is added for each one below it, and taken off for each one above it.
void sample_gaps(ValueSample *sample, size_t groups, Comm *comm, double *results) {
  GroupSize *sizes = count_groups(sample, groups, comm);
  SparseExchange own = sort_across_ranks(sample, comm);
  const ValueRun *runs = (const ValueRun *)own.bytes.items;
  uint64_t held = 0, *starts = NEW(uint64_t, groups + 1);
  for (size_t group = 0; group < groups; group++) starts[group + 1] = starts[group] + sizes[group].values;
  for (size_t i = 0; i < sparse_count(&own); i++) held += runs[i].count;
  uint64_t first = comm_offset(comm, held);
  ExactSum *sums = NEW(ExactSum, groups);
  for (size_t i = 0; i < sparse_count(&own);) {
    ValueRun run = runs[i];
    uint64_t equal = 0;
    for (; i < sparse_count(&own) && !precedes(run, runs[i]); i++) equal += runs[i].count;
    double below = (double)(first - starts[run.group]),
           above = (double)(starts[run.group + 1] - first - equal);
    exact_add(&sums[run.group], value_of(run.key) * ((double)equal * (below - above)));
    first += equal;
  }
  exact_totals(sums, groups, comm, results);
  free(sums);
  free(starts);
  free(sizes);
  sparse_free(&own);
}
