#include "abstraction/groups/matching.h"

#include "base/maths.h"
#include "base/random.h"
#include "neighbours/near.h"
#include "partition/mail.h"

#include <string.h>

enum { ROUNDS = 3, BATCH = 256 };

typedef struct {
  Row host; // on its way to another rank, a ticket
  Row suitor, host_for_suitor;
  int rank;
  uint64_t id;
  double strain;
} Suit;

typedef struct {
  World *world;
  Neighbours *neighbours;
  const Affinities *affinities;
  Row *hosts;
  uint32_t *sizes;
  bool *asks;      // by owned row, in this round
  RowList seekers; // those who have not yet failed to find anyone
  Grid grid;       // on the adaptive schedule, whose radius is not that of any search of the model
} Courtship;

static void count_sizes(const Courtship *courtship) {
  World *world = courtship->world;
  uint32_t *sizes = memset(courtship->sizes, 0, world->agents.table.count * sizeof *sizes);
  for (Row row = 0; row < world->agents.table.owned; row++) sizes[courtship->hosts[row]]++;
  const uint32_t *remote = halo_reverse(&world->halo, sizes, sizeof *sizes, world->comm);
  for (size_t i = 0; i < world->halo.rows.count; i++) sizes[world->halo.rows.items[i]] += remote[i];
  halo_forward(&world->halo, sizes, sizeof *sizes, world->comm);
}

// Members of a small group may move to a larger one, so that scraps do not last. Its leader stays while it
// has any.
static bool may_seek(const Courtship *courtship, Row row) {
  Row host = courtship->hosts[row];
  uint32_t size = courtship->sizes[host];
  return courtship->affinities->dispositions[row].calm > 0 &&
         (host == row ? size == 1 : 2 * size <= sharing_settings(courtship->world->model)->largest);
}

// Between 0 and 1. Of two who are alone, the one with the higher lot leads.
static double lot_of(const World *world, Row row) {
  return random_fraction(map_hash(world->agents.table.id[row] * UINT64_C(0xd6e8feb86659fd93) + world->step));
}

static bool outranks(const World *world, double score, Row row, double other_score, Row other) {
  return score != other_score ? score > other_score
                              : world->agents.table.id[row] < world->agents.table.id[other];
}

// Returns how many of the others could take the agent in, which it moves to the front.
static size_t keep_open_kin(const Courtship *courtship, Row row, Row *others, size_t count) {
  const Disposition *dispositions = courtship->affinities->dispositions;
  uint32_t own_size = courtship->sizes[courtship->hosts[row]], least = own_size == 1 ? 1 : own_size + 1;
  size_t kept = 0;
  for (size_t i = 0; i < count; i++) {
    Row other = others[kept] = others[i];
    uint32_t size = courtship->sizes[other];
    kept += size >= least && size < sharing_settings(courtship->world->model)->largest &&
            dispositions[other].kin == dispositions[row].kin;
  }
  return kept;
}

// All in one neighbourhood would ask the same host, so it is narrowed until it holds about two groups' worth.
static double neighbourhood_squared(const World *world, size_t count) {
  const SharingSettings *settings = sharing_settings(world->model);
  double share = 2.0 * settings->largest / (double)count, radius = groups_of(world)->radius;
  return share >= 1
             ? INFINITY
             : radius * radius * (world->box->dimensions == 2 ? share : maths_exp(maths_log(share) * 2 / 3));
}

// Returns ROW_NONE if there is none. `has_kin` says whether a later round could find one.
static Row choose_host(const Courtship *courtship, Row row, Row *others, size_t count, bool *has_kin) {
  const World *world = courtship->world;
  const SharingSettings *settings = sharing_settings(world->model);
  const Disposition *dispositions = courtship->affinities->dispositions, own = dispositions[row];
  count = keep_open_kin(courtship, row, others, count);
  Row best = row;
  double best_score = lot_of(world, row), farthest = neighbourhood_squared(world, count);
  for (const Row *other = others; other < others + count; other++) {
    uint32_t size = courtship->sizes[*other];
    Vec way = box_offset(world->box, world->agents.place[row], world->agents.place[*other]);
    if (vec_dot(way, way) > farthest) continue;
    double calm = lesser_of(own.calm, dispositions[*other].calm),
           strain = affinities_strain(courtship->affinities, row, *other);
    if (calm == 0 || calm < settings->thresholds[1] * strain) continue;
    double score = size == 1 ? lot_of(world, *other) : size / (1 + settings->thresholds[1] * strain);
    *has_kin = true;
    if (!outranks(world, score, *other, best_score, best) ||
        affinities_are_walled_apart(courtship->affinities, row, *other))
      continue;
    best = *other;
    best_score = score;
  }
  return best == row ? ROW_NONE : best;
}

static void post_suit(const Courtship *courtship, Mail *suits, Row row, Row host) {
  const World *world = courtship->world;
  const Table *table = &world->agents.table;
  Suit suit = {host,           row,
               host,           world->comm->rank,
               table->id[row], affinities_strain(courtship->affinities, row, host)};
  int rank = host < table->owned ? world->comm->rank : halo_owner(&world->halo, host, &suit.host);
  mail_post(suits, rank, &suit);
  courtship->asks[row] = true;
}

static void make_grid(Courtship *courtship) {
  const World *world = courtship->world;
  const Agents *agents = &world->agents;
  RowList rows = {0};
  KERNEL_CALL(rows_of_types, agents->type, agents->table.count, sharing_settings(world->model)->types, &rows);
  GridInput input = {.places = agents->place, .rows = rows.items, .count = (Row)rows.count};
  grid_build(&courtship->grid, world->box, input, groups_of(world)->radius);
  free(rows.items);
}

static void find_near(const Courtship *courtship, const Row *rows, size_t count, RowList *found,
                      size_t *ends) {
  const World *world = courtship->world;
  if (sharing_settings(world->model)->adaptive)
    KERNEL_CALL(grid_near_each, &courtship->grid, world->agents.place, rows, count,
                (float)groups_of(world)->radius, found, ends);
  else
    neighbours_find(courtship->neighbours, sharing_settings(world->model)->search, rows, count, found, ends);
}

static Mail make_suits(Courtship *courtship) {
  Mail suits = MAIL_OF(Suit);
  RowList *seekers = &courtship->seekers, found = {0};
  size_t kept = 0;
  for (size_t next = 0; next < seekers->count;) {
    Row rows[BATCH + MOST_LANES] = {0};
    size_t count = 0, ends[BATCH];
    for (; count < BATCH && next < seekers->count; next++)
      if (may_seek(courtship, seekers->items[next])) rows[count++] = seekers->items[next];
    if (count == 0) break;
    found.count = 0;
    find_near(courtship, rows, count, &found, ends);
    LIST_RESERVE(found, found.count + 1);
    for (size_t i = 0, first = 0; i < count; first = ends[i++]) {
      bool has_kin = false;
      Row host = choose_host(courtship, rows[i], found.items + first, ends[i] - first, &has_kin);
      if (host != ROW_NONE) post_suit(courtship, &suits, rows[i], host);
      if (has_kin) seekers->items[kept++] = rows[i];
    }
  }
  seekers->count = kept;
  free(found.items);
  return suits;
}

static int closest_first(const void *first, const void *second) {
  const Suit *a = first, *b = second;
  if (a->host != b->host) return a->host < b->host ? -1 : 1;
  if (a->strain != b->strain) return a->strain < b->strain ? -1 : 1;
  return (a->id > b->id) - (a->id < b->id);
}

// One who has itself asked to join another takes no one.
static void answer_suits(const Courtship *courtship, Mail *mail) {
  World *world = courtship->world;
  mail_deliver(mail, world->comm);
  Suit *suits = (Suit *)mail->bytes.items;
  size_t count = mail_count(mail);
  for (size_t i = 0; i < count; i++)
    if (suits[i].rank != world->comm->rank)
      suits[i].host = halo_redeem(&world->halo, suits[i].rank, suits[i].host);
  if (count > 1) qsort(suits, count, sizeof *suits, closest_first);
  Mail accepted = MAIL_OF(Suit);
  for (const Suit *suit = suits; count-- > 0; suit++)
    if (!courtship->asks[suit->host] &&
        courtship->sizes[suit->host]++ < sharing_settings(world->model)->largest)
      mail_post(&accepted, suit->rank, suit);
  mail_deliver(&accepted, world->comm);
  for (size_t i = 0; i < mail_count(&accepted); i++) {
    const Suit *suit = mail_record(&accepted, i);
    courtship->hosts[suit->suitor] = suit->host_for_suitor;
  }
  mail_free(&accepted);
}

void courtship_run(World *world, Neighbours *neighbours, const Affinities *affinities, Row *hosts,
                   uint32_t *sizes) {
  Row owned = world->agents.table.owned;
  Courtship courtship = {world, neighbours, affinities, hosts, sizes, NEW(bool, owned), {0}, {0}};
  if (sharing_settings(world->model)->adaptive) make_grid(&courtship);
  LIST_RESIZE(courtship.seekers, owned);
  for (Row row = 0; row < owned; row++) courtship.seekers.items[row] = row;
  count_sizes(&courtship);
  for (int round = 0; round < ROUNDS; round++) {
    memset(courtship.asks, 0, owned);
    Mail suits = make_suits(&courtship);
    answer_suits(&courtship, &suits);
    mail_free(&suits);
    count_sizes(&courtship);
  }
  grid_free(&courtship.grid);
  free(courtship.asks);
  free(courtship.seekers.items);
}
