// On the fixed schedule: which fields must pass between a group and its members, and when. One that only
// shared processes use never does.
#include "model/situated.h"

static void use_all(FieldUse *use, int first, int count) {
  for (int field = first; field < first + count; field++) use->writes[field] = true;
}

// What holon itself does with each agent's fields.
static void add_engine(FieldUse *use, const Model *model) {
  const Situation *situation = &model->situation;
  for (size_t field = 0; field < model->fields.count; field++)
    use->reads[field] |= model->fields.items[field].read_by_others;
  for (int i = 0; situation->walkers && i <= WALK_TRIP; i++) use->reads[situation->walk_fields + i] = true;
  if (situation->walkers) use_all(use, situation->walk_fields + WALK_ARRIVED, 2);
  for (int i = 0; situation->queuers && i <= QUEUE_PLACE; i++) use->reads[situation->queue_fields + i] = true;
  for (size_t i = 0; i < situation->stimuli.count; i++)
    if (situation->stimuli.items[i].fields != NO_INDEX)
      use_all(use, situation->stimuli.items[i].fields, PERCEPT_FIELDS);
  for (size_t i = 0; i < situation->messages.count; i++)
    use_all(use, situation->messages.items[i].fields, MESSAGE_VALUE + situation->messages.items[i].has_value);
  for (size_t i = 0; i < situation->audiences.count; i++)
    if (situation->audiences.items[i].field != NO_INDEX)
      use->reads[situation->audiences.items[i].field] = true;
}

// What happens to the fields of each member by itself, in a group of this level.
static FieldUse use_by_members(const Model *model, unsigned level) {
  FieldUse use = {0};
  add_engine(&use, model);
  for (size_t type = 0; type < model->types.count; type++)
    for (size_t i = 0; i < model->types.items[type].rules.count; i++) {
      const Rule *rule = &model->types.items[type].rules.items[i];
      if (types_hold(model->sharing.types, (unsigned)type) && model_level_of(model, rule) > level)
        field_use_add_rule(&use, rule);
      for (const Action *action = rule->actions.items; action < rule->actions.items + rule->actions.count;
           action++)
        if (action->target && action->kind <= ACTION_SCALE_DOWN) use.writes[action->field] = true;
    }
  // A sum changes when a member leaves.
  for (int field = 0; field < MAX_FIELDS; field++)
    use.writes[field] |= model->sharing.attributes[field].pooling == POOL_SUM;
  return use;
}

static void add_transfer(Transfers *transfers, int field, unsigned level) {
  size_t at = 0;
  while (at < transfers->count && transfers->items[at].field != field) at++;
  if (at == transfers->count) LIST_PUSH(*transfers, (Transfer){field, 0});
  transfers->items[at].levels |= 1U << level;
}

static void plan_field(Model *model, int field, unsigned level, const FieldUse *members) {
  Pooling pooling = model->sharing.attributes[field].pooling;
  bool is_stale = members->writes[field];
  for (Process *process = model->processes.items; process < model->processes.items + model->processes.count;
       process++) {
    bool writes = process->use.writes[field];
    if (process->level > level) {
      is_stale |= writes;
    } else if (writes || process->use.reads[field]) {
      if (is_stale) add_transfer(pooling == POOL_SAME ? &process->agreed : &process->gathered, field, level);
      is_stale = pooling == POOL_SUM;
      if (writes && (members->reads[field] || members->writes[field]))
        add_transfer(&process->scattered, field, level);
    }
  }
}

void transfers_choose_pooled(Model *model) {
  for (size_t i = 0; i < model->processes.count; i++) {
    const Process *process = &model->processes.items[i];
    for (int field = FIRST_VARIABLE; process->level != NEVER_SHARED && field < MAX_FIELDS; field++) {
      Attribute *attribute = &model->sharing.attributes[field];
      if (model->situation.facing && field == model->situation.heading) continue;
      attribute->is_pooled |= process->use.reads[field] || process->use.writes[field];
      attribute->sets_kin |=
          !model->sharing.adaptive && attribute->is_pooled && attribute->pooling == POOL_SAME;
    }
  }
}

static void plan_rule(Loader *loader, Rule *rule) {
  Model *model = loader->model;
  Process *process = &model->processes.items[rule->process];
  for (size_t i = 0; i < rule->conditions.count; i++)
    if (node_is_contested(rule->conditions.items[i]))
      loader_fail(loader, rule->origin,
                  "a claim or a reaction is settled among single agents, so process '%s' cannot be shared; "
                  "move this rule out of it",
                  process->name);
  for (Action *action = rule->actions.items; action < rule->actions.items + rule->actions.count; action++) {
    FieldUse use = {0};
    for (int part = 0; part < 3; part++) field_use_add_node(&use, action->value[part]);
    if (action->kind == ACTION_SET && action->field == FIELD_POSITION && !action->target &&
        use.reads[FIELD_POSITION])
      loader_fail(loader, action->origin,
                  "a group has its leader's position, so this would put all its members on one point; use "
                  "move(), or take the rule out of process '%s'",
                  process->name);
    if (action->kind == ACTION_BOND)
      loader_fail(loader, action->origin,
                  "a bond joins single agents, so process '%s' cannot be shared; move this rule out of it",
                  process->name);
    if (action_writes_own_state(action) && model->sharing.attributes[action->field].is_pooled) {
      action->forgets = action->kind == ACTION_SET && !use.reads[action->field];
    } else if (!action->target && action->kind != ACTION_SEND) {
      LIST_PUSH(process->orders, action);
      action->order = (uint32_t)process->orders.count;
    }
  }
}

static void plan_walking(Loader *loader) {
  Model *model = loader->model;
  SharingSettings *sharing = &model->sharing;
  int goal = model->situation.walk_fields + WALK_GOAL;
  sharing->steering_level = NEVER_SHARED;
  for (size_t i = 0; model->situation.walkers && i < model->processes.count; i++) {
    const Process *process = &model->processes.items[i];
    if (!process->use.writes[goal]) continue;
    if (process->level < sharing->steering_level) sharing->steering_level = process->level;
    if (process->level > sharing->walking_level)
      loader_fail(loader, process->origin,
                  "process '%s' says where to walk, so it must be shared before walking is; give it a "
                  "threshold of at most %g",
                  process->name, sharing->thresholds[sharing->walking_level]);
  }
  if (sharing->walking_level != NEVER_SHARED && use_by_members(model, sharing->walking_level).writes[goal])
    loader_fail(loader, model->processes.items[model->walking_process].origin,
                "walking can be shared only with what says where to walk; put the plans, and any rule with "
                "go_to() or halt(), in a process with a threshold");
}

void transfers_plan(Loader *loader) {
  Model *model = loader->model;
  for (unsigned level = 1; level <= model->sharing.levels; level++) {
    FieldUse members = use_by_members(model, level);
    for (int field = FIRST_VARIABLE; field < MAX_FIELDS; field++)
      if (model->sharing.attributes[field].is_pooled) plan_field(model, field, level, &members);
  }
  for (Type *type = model->types.items; type < model->types.items + model->types.count; type++)
    for (size_t i = 0; i < type->rules.count; i++)
      if (model_level_of(model, &type->rules.items[i]) != NEVER_SHARED)
        plan_rule(loader, &type->rules.items[i]);
  plan_walking(loader);
}
