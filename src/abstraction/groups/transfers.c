// On the fixed schedule: which fields must pass between a group and its members, and when. One that only
// shared processes use never does.
#include "abstraction/groups/load.h"
#include "features/crowds/settings.h"

// What holon itself does with each agent's fields.
static void add_engine(FieldUse *use, const Model *model) {
  for (size_t i = 0; i < model->fields.count; i++) {
    const Field *field = &model->fields.items[i];
    use->reads[i] |= field->read_by_others || field->feature_reads;
    use->writes[i] |= field->feature_writes;
  }
}

// What happens to the fields of each member by itself, in a group of this level.
static FieldUse use_by_members(const Model *model, unsigned level) {
  FieldUse use = {0};
  add_engine(&use, model);
  for (size_t type = 0; type < model->types.count; type++)
    for (size_t i = 0; i < model->types.items[type].rules.count; i++) {
      const Rule *rule = &model->types.items[type].rules.items[i];
      if (types_hold(sharing_settings(model)->types, (unsigned)type) && model_level_of(model, rule) > level)
        field_use_add_rule(&use, rule);
      for (const Action *action = rule->actions.items; action < rule->actions.items + rule->actions.count;
           action++)
        if (action->target && action_writes_field(action)) use.writes[action->field] = true;
    }
  // A sum changes when a member leaves.
  for (int field = 0; field < MAX_FIELDS; field++)
    use.writes[field] |= sharing_settings(model)->attributes[field].pooling == POOL_SUM;
  return use;
}

static void add_transfer(Transfers *transfers, int field, unsigned level) {
  size_t at = 0;
  while (at < transfers->count && transfers->items[at].field != field) at++;
  if (at == transfers->count) LIST_PUSH(*transfers, (Transfer){field, 0});
  transfers->items[at].levels |= 1U << level;
}

static void plan_field(Model *model, int field, unsigned level, const FieldUse *members) {
  Pooling pooling = sharing_settings(model)->attributes[field].pooling;
  bool is_stale = members->writes[field];
  for (size_t i = 0; i < model->processes.count; i++) {
    SharedProcess *process = shared_process(model, i);
    const FieldUse *use = &model->processes.items[i].use;
    bool writes = use->writes[field];
    if (process->level > level) {
      is_stale |= writes;
    } else if (writes || use->reads[field]) {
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
    for (int field = FIRST_VARIABLE; shared_process(model, i)->level != NEVER_SHARED && field < MAX_FIELDS;
         field++) {
      Attribute *attribute = &sharing_settings(model)->attributes[field];
      if (model->facing && field == model->heading) continue;
      attribute->is_pooled |= process->use.reads[field] || process->use.writes[field];
      attribute->sets_kin |=
          !sharing_settings(model)->adaptive && attribute->is_pooled && attribute->pooling == POOL_SAME;
    }
  }
}

static void plan_rule(Loader *loader, Rule *rule) {
  Model *model = loader->model;
  const Process *process = &model->processes.items[rule->process];
  SharingSettings *sharing = sharing_settings(model);
  SharedProcess *shared = &sharing->processes[rule->process];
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
    if (action->type && action->type->unshareable)
      loader_fail(loader, action->origin, "%s, so process '%s' cannot be shared; move this rule out of it",
                  action->type->unshareable, process->name);
    if (action_writes_own_state(action) && sharing_settings(model)->attributes[action->field].is_pooled) {
      if (action->kind == ACTION_SET && !use.reads[action->field])
        map_add(&sharing->forgetting, (uintptr_t)action, 0);
    } else if (!action->target && !(action->type && action->type->is_taken_once)) {
      map_add(&sharing->order_of, (uintptr_t)action, (uint32_t)shared->orders.count);
      LIST_PUSH(shared->orders, action);
    }
  }
}

static void plan_walking(Loader *loader) {
  Model *model = loader->model;
  SharingSettings *sharing = sharing_settings(model);
  int goal = crowd_settings(model)->walk_fields + WALK_GOAL;
  sharing->steering_level = NEVER_SHARED;
  for (size_t i = 0; crowd_settings(model)->walkers && i < model->processes.count; i++) {
    const Process *process = &model->processes.items[i];
    if (!process->use.writes[goal]) continue;
    unsigned level = sharing->processes[i].level;
    if (level < sharing->steering_level) sharing->steering_level = level;
    if (level > sharing->walking_level)
      loader_fail(loader, process->origin,
                  "process '%s' says where to walk, so it must be shared before walking is; give it a "
                  "threshold of at most %g",
                  process->name, sharing->thresholds[sharing->walking_level]);
  }
  if (sharing->walking_level != NEVER_SHARED && use_by_members(model, sharing->walking_level).writes[goal])
    loader_fail(loader, model->processes.items[sharing_settings(model)->walking_process].origin,
                "walking can be shared only with what says where to walk; put the plans, and any rule with "
                "go_to() or halt(), in a process with a threshold");
}

void transfers_plan(Loader *loader) {
  Model *model = loader->model;
  for (unsigned level = 1; level <= sharing_settings(model)->levels; level++) {
    FieldUse members = use_by_members(model, level);
    for (int field = FIRST_VARIABLE; field < MAX_FIELDS; field++)
      if (sharing_settings(model)->attributes[field].is_pooled) plan_field(model, field, level, &members);
  }
  for (Type *type = model->types.items; type < model->types.items + model->types.count; type++)
    for (size_t i = 0; i < type->rules.count; i++)
      if (model_level_of(model, &type->rules.items[i]) != NEVER_SHARED)
        plan_rule(loader, &type->rules.items[i]);
  plan_walking(loader);
}
