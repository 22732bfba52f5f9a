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

static const uint8_t phase_of[] = {
    [LINK_CUT] = PHASE_OF_CUTS,         [LINK_CUT_ALL] = PHASE_OF_CUTS,
    [LINK_SET] = PHASE_OF_SETTINGS,     [LINK_ADD] = PHASE_OF_SUMS,
    [LINK_SCALE_UP] = PHASE_OF_FACTORS, [LINK_SCALE_DOWN] = PHASE_OF_FACTORS,
    [LINK_MAKE] = PHASE_OF_MAKING,      [LINK_BEGIN_WITH] = PHASE_OF_BEGINNINGS};

typedef struct {
  LinkEnd end; // on its way to another rank, its agent is a remote index
  double value;
  uint8_t side, change, variable;
  uint8_t turn; // twice the phase, and 1 more if it comes from the winner
} LinkNotice;

typedef struct {
  World *world;
  uint64_t salt;
  SparseExchange notices;
  Error *error;
} LinkPost;

static LinkPost open_post(World *world, Error *error) {
  return (LinkPost){world, contest_salt(contest_key(world->model->seed, world->step)),
                    SPARSE_EXCHANGE_OF(LinkNotice), error};
}

static void refuse_nan(const LinkPost *post, const LinkKind *kind, int variable, Origin origin) {
  error_at(post->error, origin,
           "at step %u, the value for 'link.%s' %s; guard against that with 'where', or with max() and min()",
           post->world->step, kind->variables[variable].name, agents_refusal(FIRST_VARIABLE, vec(NAN, 0, 0)));
}

static void tell(LinkPost *post, LinkNotice notice) {
  const World *world = post->world;
  bool is_ghost = notice.end.agent >= world->agents.table.owned &&
                  notice.end.agent - world->halo.first_ghost < world->halo.ghost_count;
  int rank = is_ghost ? halo_owner(&world->halo, notice.end.agent, &notice.end.agent) : world->comm->rank;
  sparse_send(&post->notices, rank, &notice);
}

static void tell_both(LinkPost *post, const Request *request, Row partner) {
  const Action *action = request->action;
  const LinkSide *side = &link_settings(post->world->model)->sides[action->subject];
  uint64_t own = post->world->agents.table.id[request->row], other = post->world->agents.table.id[partner],
           salt = post->salt + random_scramble(own ^ other);
  if (own == other) return;
  if (isnan(request->value.x)) refuse_nan(post, side->kind, action->field, action->origin);
  bool wins = contest_unique_priority(salt, own) < contest_unique_priority(salt, other);
  LinkNotice notice = {.end = {request->row, partner, other},
                       .value = request->value.x,
                       .side = (uint8_t)action->subject,
                       .change = (uint8_t)action->variant,
                       .variable = (uint8_t)action->field,
                       .turn = (uint8_t)(2 * phase_of[action->variant] + wins)};
  tell(post, notice);
  notice.end = (LinkEnd){partner, request->row, own};
  notice.side = (uint8_t)side->opposite;
  tell(post, notice);
}

static void tell_all_partners(LinkPost *post, const Request *request) {
  const LinkEnds *ends = link_ends_indexed(post->world, request->action->subject);
  LinkSpan span = link_ends_span(ends, request->row);
  for (size_t slot = span.first; slot < span.first + span.count; slot++)
    tell_both(post, request, ends->partners.items[slot]);
}

static void deliver(LinkPost *post) {
  World *world = post->world;
  sparse_exchange(&post->notices, world->comm);
  for (size_t i = 0; world->comm->size > 1 && i < sparse_count(&post->notices); i++) {
    LinkNotice *notice = sparse_record(&post->notices, i);
    int sender = post->notices.ranks.items[i];
    if (sender == world->comm->rank) continue;
    notice->end.agent = halo_owned_row(&world->halo, sender, notice->end.agent);
    if (notice->change == LINK_MAKE)
      notice->end.partner_row = row_index_find(&links_in(world)->agents, notice->end.partner);
  }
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

// Of the ends from row `first` on.
static void change_values(const LinkPost *post, LinkEnds *ends, NoticeRun run, Row first) {
  for (const uint32_t *at = run.first; at < run.end; at++) {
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
    links->has_unnamed |= (added.items[i].partner & NEWBORN) != 0;
    // A partner of which there is no ghost needs an exchange that makes ghosts anew.
    if (added.items[i].partner_row == ROW_NONE) links->has_unplaced = world->disturbed = true;
  }
  free(added.items);
}

// `bounds` has the start in `order` of each of the side's turns, and then their end.
static void apply_to_side(const LinkPost *post, int side, const uint32_t *order, const uint32_t *bounds) {
  NoticeRun runs[LINK_PHASES];
  for (size_t phase = 0; phase < LINK_PHASES; phase++)
    runs[phase] = (NoticeRun){(const LinkNotice *)post->notices.bytes.items, order + bounds[2 * phase],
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

// A counting sort keeps each agent's notices in order. Frees them.
static void apply(LinkPost *post) {
  const LinkNotice *notices = (const LinkNotice *)post->notices.bytes.items;
  size_t count = sparse_count(&post->notices), sides = link_settings(post->world->model)->side_count;
  uint32_t bounds[2 * MAX_LINK_KINDS * TURNS_OF_SIDE + 2] = {0},
                                                       *order = memory_resize(NULL, count + 1, sizeof *order);
  for (size_t i = 0; i < count; i++) bounds[bucket_of(&notices[i]) + 2]++;
  for (size_t i = 2; i < sides * TURNS_OF_SIDE + 2; i++) bounds[i] += bounds[i - 1];
  for (size_t i = 0; i < count; i++) order[bounds[bucket_of(&notices[i]) + 1]++] = (uint32_t)i;
  for (size_t side = 0; side < sides; side++)
    apply_to_side(post, (int)side, order, bounds + side * TURNS_OF_SIDE);
  free(order);
  sparse_free(&post->notices);
}

void link_changes_commit(World *world, const Requests *requests, Error *error) {
  if (!link_settings(world->model)->are_changed) return;
  LinkPost post = open_post(world, error);
  for (size_t i = 0; i < requests->count; i++) {
    const Request *request = &requests->items[i];
    if (request->action->type != &LINK_ACTION) continue;
    if (request->action->variant == LINK_CUT_ALL)
      tell_all_partners(&post, request);
    else if (request->target >= 0)
      tell_both(&post, request, (Row)request->target);
  }
  deliver(&post);
  apply(&post);
}

// The rows that have been added since the last exchange, and perhaps some others.
static Map index_newborn(const World *world) {
  const Table *agents = &world->agents.table;
  Map row_of = {0};
  for (Row row = links_in(world)->owned; row < agents->count; row++)
    if (agents->id[row] & NEWBORN) map_add(&row_of, agents->id[row], row);
  return row_of;
}

void link_changes_commit_births(World *world, const Requests *requests, Error *error) {
  LinkPost post = open_post(world, error);
  Map row_of = {0};
  for (size_t i = 0; i < requests->count; i++) {
    const Request *request = &requests->items[i];
    if (request->action->type != &LINK_CHILD_ACTION) continue;
    if (row_of.count == 0) row_of = index_newborn(world);
    Row child = map_find(&row_of, births_key(world, request->action->purpose, request->row));
    if (child != MAP_ABSENT) tell_both(&post, request, child);
  }
  map_free(&row_of);
  if (sparse_count(&post.notices) > 0) apply(&post);
}
