// Both ends of a link are told of every change to it, and apply the changes in one order. So they agree.
#include "features/links/changes.h"

#include "base/contest.h"
#include "partition/sparse_exchange.h"
#include "population/births.h"

const ActionType LINK_ACTION = {.is_for_turns = true, .unshareable = "a link joins single agents"},
                 LINK_CHILD_ACTION = {.is_for_turns = true, .unshareable = "a link joins single agents"};

// The order of effect. Only the two ends can change a link, so within a phase it is enough that the loser of
// their contest comes first, and that each one's changes stay in the order of its rules.
enum {
  PHASE_OF_CUTS,
  PHASE_OF_SETTINGS,
  PHASE_OF_FACTORS,
  PHASE_OF_SUMS,
  PHASE_OF_MAKING,
  PHASE_OF_BEGINNINGS
};
enum { LINK_PHASES = PHASE_OF_BEGINNINGS + 1 };

static const ptrdiff_t notices_ahead = 12;

static const uint8_t phase_of[] = {[LINK_CUT] = PHASE_OF_CUTS,
                                   [LINK_SET] = PHASE_OF_SETTINGS,
                                   [LINK_ADD] = PHASE_OF_SUMS,
                                   [LINK_SCALE_UP] = PHASE_OF_FACTORS,
                                   [LINK_SCALE_DOWN] = PHASE_OF_FACTORS,
                                   [LINK_MAKE] = PHASE_OF_MAKING,
                                   [LINK_BEGIN_WITH] = PHASE_OF_BEGINNINGS};

typedef struct {
  LinkEnd end; // on its way to another rank, its agent is a remote index
  double value;
  uint8_t side, change, variable;
  uint8_t turn; // twice the phase, and 1 more if it comes from the winner
} LinkNotice;

typedef struct {
  World *world;
  uint64_t salt;
  SparseExchange *notices;
  Error *error;
} LinkPost;

static LinkPost open_post(World *world, Error *error) {
  SparseExchange *notices = &links_in(world)->notices;
  notices->size = sizeof(LinkNotice);
  return (LinkPost){world, contest_salt(contest_key(world->model->seed, world->step)), notices, error};
}

static void refuse_nan(const LinkPost *post, const LinkKind *kind, int variable, Origin origin) {
  error_at(post->error, origin,
           "at step %u, the value for 'link.%s' %s; guard against that with 'where', or with max() and min()",
           post->world->step, kind->variables[variable].name, agents_refusal(FIRST_VARIABLE, vec(NAN, 0, 0)));
}

// `side` is that of the end at `row`.
static void tell_both(LinkPost *post, LinkNotice notice, int side, Row row, Row partner) {
  uint64_t own = post->world->agents.table.id[row], other = post->world->agents.table.id[partner],
           salt = post->salt + random_scramble(own ^ other);
  if (own == other) return;
  bool wins = contest_unique_priority(salt, own) < contest_unique_priority(salt, other);
  notice.turn = (uint8_t)(2 * phase_of[notice.change] + wins);
  const int here[] = {post->world->comm->rank, post->world->comm->rank};
  LinkNotice *both = sparse_extend(post->notices, here, 2);
  both[0] = both[1] = notice;
  both[0].end = (LinkEnd){row, partner, other};
  both[0].side = (uint8_t)side;
  both[1].end = (LinkEnd){partner, row, own};
  both[1].side = (uint8_t)link_settings(post->world->model)->sides[side].opposite;
}

static void cut_all(LinkPost *post, int side, Row row) {
  const LinkEnds *ends = link_ends_indexed(post->world, side);
  LinkSpan span = link_ends_span(ends, row);
  for (size_t slot = span.first; slot < span.first + span.count; slot++)
    tell_both(post, (LinkNotice){.change = LINK_CUT}, side, row, ends->partners.items[slot]);
}

static void post_request(LinkPost *post, const Request *request, Row partner) {
  const Action *action = request->action;
  if (isnan(request->value.x))
    refuse_nan(post, link_settings(post->world->model)->sides[action->subject].kind, action->field,
               action->origin);
  tell_both(post,
            (LinkNotice){.value = request->value.x,
                         .change = (uint8_t)action->variant,
                         .variable = (uint8_t)action->field},
            action->subject, request->row, partner);
}

static void post_requests(LinkPost *post, const Requests *requests) {
  for (const Request *request = requests->items, *end = request + requests->count; request < end; request++) {
    if (request->action->type != &LINK_ACTION) continue;
    const Request *later = end - request > notices_ahead ? request + notices_ahead : request;
    if (later->action->type == &LINK_ACTION && later->target >= 0)
      __builtin_prefetch(post->world->agents.table.id + (Row)later->target);
    if (request->action->variant == LINK_CUT_ALL)
      cut_all(post, request->action->subject, request->row);
    else if (request->target >= 0)
      post_request(post, request, (Row)request->target);
  }
}

// Children are among the last rows.
static void post_births(LinkPost *post, const Requests *requests) {
  const World *world = post->world;
  const Request *end = requests->items + requests->count;
  Map row_of = {0};
  for (const Request *request = requests->items; request < end; request++)
    if (request->action->type == &LINK_CHILD_ACTION)
      map_add(&row_of, births_key(world, request->action->purpose, request->row), ROW_NONE);
  size_t unfound = row_of.count;
  for (Row row = world->agents.table.count; unfound > 0 && row-- > links_in(world)->owned;) {
    MapSlot *slot = map_slot(&row_of, world->agents.table.id[row]);
    if (slot->key) slot->value = row;
    unfound -= slot->key != 0;
  }
  for (const Request *request = requests->items; row_of.count > 0 && request < end; request++) {
    if (request->action->type != &LINK_CHILD_ACTION) continue;
    Row child = map_find(&row_of, births_key(world, request->action->purpose, request->row));
    if (child != ROW_NONE) post_request(post, request, child);
  }
  map_free(&row_of);
}

// The notices to ghosts go to their owners.
static void deliver(LinkPost *post) {
  World *world = post->world;
  SparseExchange *notices = post->notices;
  for (size_t i = 0; i < sparse_count(notices); i++) {
    Row *agent = &((LinkNotice *)sparse_record(notices, i))->end.agent;
    if (*agent >= world->agents.table.owned)
      notices->ranks.items[i] = halo_owner(&world->halo, *agent, agent);
  }
  sparse_exchange(notices, world->comm);
  for (size_t i = 0; i < sparse_count(notices); i++) {
    LinkNotice *notice = sparse_record(notices, i);
    if (notices->ranks.items[i] == world->comm->rank) continue;
    notice->end.agent = halo_owned_row(&world->halo, notices->ranks.items[i], notice->end.agent);
    if (notice->change == LINK_MAKE)
      notice->end.partner_row = row_index_find(&links_in(world)->agents, notice->end.partner);
  }
}

// Among the owned rows, and those that turns have added. Of the latter, the exchange drops those that are not
// this rank's own, with their ends.
static Row find_in_turns(const World *world, uint64_t id) {
  const Table *agents = &world->agents.table;
  Row row = row_index_find(&links_in(world)->agents, id);
  if (row != ROW_NONE) return row < agents->owned ? row : ROW_NONE;
  for (row = agents->count; row-- > agents->owned + world->halo.ghost_count;)
    if (agents->id[row] == id) return row;
  return ROW_NONE;
}

// A turn may name an agent that has come near since the last exchange, and is in no halo. So its few notices
// go to every rank, in their pairs, in which each has the id of the other's agent.
static void broadcast(LinkPost *post) {
  SparseExchange *exchange = post->notices;
  for (size_t i = 0; i < sparse_count(exchange); i++) exchange->ranks.items[i] = 0;
  sparse_exchange(exchange, post->world->comm);
  sparse_broadcast(exchange, post->world->comm);
  LinkNotice *notices = (LinkNotice *)exchange->bytes.items;
  size_t kept = 0;
  for (size_t i = 0; i < sparse_count(exchange); i++) {
    notices[i].end.agent = find_in_turns(post->world, notices[i ^ 1].end.partner);
    notices[i].end.partner_row = ROW_NONE;
  }
  for (size_t i = 0; i < sparse_count(exchange); i++)
    if (notices[i].end.agent != ROW_NONE) notices[kept++] = notices[i];
  sparse_truncate(exchange, kept);
}

// The notices of one side and turn.
typedef struct {
  const LinkNotice *notices;
  const uint32_t *first, *end;
} NoticeRun;

static LinkEndList ends_named(NoticeRun run) {
  LinkEndList list = {0};
  for (const uint32_t *at = run.first; at < run.end; at++) LIST_PUSH(list, run.notices[*at].end);
  return list;
}

static double changed(LinkChange change, double old, double value) {
  switch (change) {
  case LINK_ADD: return old + value;
  case LINK_SCALE_UP: return old * value;
  case LINK_SCALE_DOWN: return old / value;
  default: return value;
  }
}

// An end is reached through its agent's span and then its slot, and the partners' ends lie anywhere. So each
// of the three is asked for some notices before the next. GCC drops a call that only prefetches.
static inline __attribute__((always_inline)) void prefetch_ends(const LinkEnds *ends, NoticeRun run,
                                                                const uint32_t *at) {
  if (run.end - at <= 3 * notices_ahead) return;
  Row farthest = run.notices[at[3 * notices_ahead]].end.agent;
  if (farthest < ends->spans.count) __builtin_prefetch(ends->spans.items + farthest);
  __builtin_prefetch(ends->rows.items +
                     link_ends_span(ends, run.notices[at[2 * notices_ahead]].end.agent).first);
  const LinkNotice *nearest = &run.notices[at[notices_ahead]];
  LinkSpan span = link_ends_span(ends, nearest->end.agent);
  for (size_t i = 0; span.count > 0 && i < 2; i++) {
    Row row = ends->rows.items[span.first + i * (span.count - 1)];
    __builtin_prefetch(ends->partner + row);
    __builtin_prefetch(ends->values[nearest->variable] + row);
  }
}

// Of the ends from row `first` on.
static void change_values(const LinkPost *post, LinkEnds *ends, NoticeRun run, Row first) {
  for (const uint32_t *at = run.first; at < run.end; at++) {
    prefetch_ends(ends, run, at);
    const LinkNotice *notice = &run.notices[*at];
    size_t slot = link_ends_find(ends, notice->end.agent, notice->end.partner);
    if (slot == SIZE_MAX || ends->rows.items[slot] < first) continue;
    double *value = &ends->values[notice->variable][ends->rows.items[slot]];
    *value = changed((LinkChange)notice->change, *value, notice->value);
    const LinkKind *kind = ends->side->kind;
    if (isnan(*value)) refuse_nan(post, kind, notice->variable, kind->state->items[notice->variable].origin);
  }
}

static void make(World *world, LinkEnds *ends, NoticeRun run) {
  Links *links = links_in(world);
  LinkEndList added = ends_named(run);
  link_ends_add(ends, world, &added);
  for (size_t i = 0; i < added.count; i++) {
    if (added.items[i].partner & NEWBORN) links->has_unnamed = links->has_unplaced = true;
    // The exchange must make ghosts anew, if the partner has none or one that only lasts for a query.
    if (added.items[i].partner_row >= links->agents.ids.count) links->has_unplaced = world->disturbed = true;
  }
  free(added.items);
}

// `bounds` has the start in `order` of each of the side's turns, and then their end.
static void apply_to_side(const LinkPost *post, int side, const uint32_t *order, const uint32_t *bounds) {
  NoticeRun runs[LINK_PHASES];
  for (size_t phase = 0; phase < LINK_PHASES; phase++)
    runs[phase] = (NoticeRun){(const LinkNotice *)post->notices->bytes.items, order + bounds[2 * phase],
                              order + bounds[2 * phase + 2]};
  if (runs[0].first == runs[LINK_PHASES - 1].end) return;
  LinkEnds *ends = link_ends_indexed(post->world, side);
  LinkEndList cut = ends_named(runs[PHASE_OF_CUTS]);
  link_ends_cut(ends, post->world, &cut);
  free(cut.items);
  for (int phase = PHASE_OF_SETTINGS; phase <= PHASE_OF_SUMS; phase++)
    change_values(post, ends, runs[phase], 0);
  Row first_new = ends->table.owned;
  make(post->world, ends, runs[PHASE_OF_MAKING]);
  change_values(post, ends, runs[PHASE_OF_BEGINNINGS], first_new);
}

enum { TURNS_OF_SIDE = 2 * LINK_PHASES };

static size_t bucket_of(const LinkNotice *notice) {
  return (size_t)notice->side * TURNS_OF_SIDE + notice->turn;
}

// A counting sort keeps each agent's notices  in order. They are then dropped.
static void apply(LinkPost *post) {
  const LinkNotice *notices = (const LinkNotice *)post->notices->bytes.items;
  size_t count = sparse_count(post->notices), sides = link_settings(post->world->model)->side_count;
  uint32_t *bounds = NEW(uint32_t, sides * TURNS_OF_SIDE + 2 + count),
           *order = bounds + sides * TURNS_OF_SIDE + 2;
  for (size_t i = 0; i < count; i++) bounds[bucket_of(&notices[i]) + 2]++;
  for (size_t i = 2; i < sides * TURNS_OF_SIDE + 2; i++) bounds[i] += bounds[i - 1];
  for (size_t i = 0; i < count; i++) order[bounds[bucket_of(&notices[i]) + 1]++] = (uint32_t)i;
  for (size_t side = 0; side < sides; side++)
    apply_to_side(post, (int)side, order, bounds + side * TURNS_OF_SIDE);
  free(bounds);
  sparse_truncate(post->notices, 0);
}

void link_changes_commit(World *world, const Requests *requests, Error *error) {
  if (!link_settings(world->model)->are_changed) return;
  LinkPost post = open_post(world, error);
  post_requests(&post, requests);
  if (world->comm->size > 1) deliver(&post);
  apply(&post);
}

void link_changes_commit_births(World *world, const Requests *requests, Error *error) {
  if (!link_settings(world->model)->join_children) return;
  LinkPost post = open_post(world, error);
  post_births(&post, requests);
  apply(&post);
}

// In the stead of the exchange, which on one rank does not follow. It comes last, to cut the new links too.
static void cut_removed(World *world, const Requests *requests, Error *error) {
  LinkPost post = open_post(world, error);
  for (const Request *request = requests->items; request < requests->items + requests->count; request++)
    for (size_t side = 0;
         request->action->kind == ACTION_REMOVE && side < link_settings(world->model)->side_count; side++)
      cut_all(&post, (int)side, request->action->target ? (Row)request->target : request->row);
  apply(&post);
}

void link_changes_commit_turn(World *world, const Requests *requests, Error *error) {
  LinkPost post = open_post(world, error);
  post_requests(&post, requests);
  post_births(&post, requests);
  if (world->comm->size > 1) broadcast(&post);
  apply(&post);
  if (world->comm->size == 1) cut_removed(world, requests, error);
}
