// Finds the last turn that sets each fact, and commits what that and later ones did.
#include "features/sites/turn_facts.h"

#include "features/sites/waves.h"

typedef struct {
  uint64_t fact, turn;
} LastSetting;

static void keep_later(SparseExchange *settings, Map *index_of, LastSetting setting) {
  uint32_t index = map_add(index_of, setting.fact + 1, (uint32_t)sparse_count(settings));
  if (index == sparse_count(settings)) sparse_send(settings, 0, &setting);
  LastSetting *known = sparse_record(settings, index);
  if (setting.turn > known->turn) *known = setting;
}

// Leaves every rank with the last setting of each fact.
static void agree_on_last(SparseExchange *settings, Map *index_of, Comm *comm) {
  SparseExchange by_rank = *settings;
  *settings = SPARSE_EXCHANGE_OF(LastSetting);
  map_free(index_of);
  sparse_exchange(&by_rank, comm);
  for (size_t i = 0; i < sparse_count(&by_rank); i++)
    keep_later(settings, index_of, *(const LastSetting *)sparse_record(&by_rank, i));
  sparse_free(&by_rank);
  sparse_broadcast(settings, comm);
  for (uint32_t i = 0; i < sparse_count(settings); i++)
    map_add(index_of, ((const LastSetting *)sparse_record(settings, i))->fact + 1, i);
}

static void drop_undone(Requests *requests, const World *world, const TurnPass *pass, Comm *comm) {
  RandomKey key = random_key(world->model->seed, world->step, PURPOSE_TURN);
  const uint64_t *ids = world->agents.table.id;
  SparseExchange settings = SPARSE_EXCHANGE_OF(LastSetting);
  Map index_of = {0};
  for (size_t i = 0; i < requests->count; i++) {
    Request request = requests->items[i];
    if (request.action->kind == ACTION_SET_FACT)
      keep_later(
          &settings, &index_of,
          (LastSetting){(uint64_t)request.action->subject, waves_turn_of(pass, key, ids[request.row])});
  }
  agree_on_last(&settings, &index_of, comm);
  size_t kept = 0;
  for (size_t i = 0; i < requests->count; i++) {
    Request request = requests->items[kept] = requests->items[i];
    uint32_t last = map_find(&index_of, (uint64_t)request.action->subject + 1);
    kept += last == MAP_ABSENT || waves_turn_of(pass, key, ids[request.row]) >=
                                      ((const LastSetting *)sparse_record(&settings, last))->turn;
  }
  requests->count = kept;
  sparse_free(&settings);
  map_free(&index_of);
}

void turn_facts_commit(Requests *requests, World *world, const TurnPass *pass, Comm *comm, Error *error) {
  if (world->model->action_kinds & 1U << ACTION_SET_FACT) drop_undone(requests, world, pass, comm);
  scene_commit(&world->scene, requests, world->agents.table.id, world->step, comm, error);
}
