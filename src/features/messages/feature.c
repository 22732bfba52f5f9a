// Messages: send(), and each agent's inbox.
#include "features/messages/delivery.h"
#include "features/messages/load.h"
#include "io/explanation_text.h"
#include "rules/machine.h"

static const Word words[] = {{WORD_ACTION, "send", .act = messages_read_send}, {0}};

static void free_settings(Model *model) {
  free(message_settings(model)->messages.items);
  free(message_settings(model)->audiences.items);
}

static bool is_used(const Model *model) {
  return message_settings(model)->messages.count > 0;
}

static void add_columns(Agents *agents) {
  table_add_column(&agents->table, "inbox", COLUMN_U64,
                   message_settings(agents->model)->inbox * sizeof(Message), 0,
                   (void *)&message_columns(agents)->inbox);
}

static void deliver(Core *core) {
  messages_deliver(core->world, &core->machine->effects.requests, core->error);
}

static void explain(const Model *model) {
  const MessageSettings *settings = message_settings(model);
  print_heading("Messages", settings->messages.count);
  for (size_t i = 0; i < settings->messages.count; i++)
    printf("  %s: priority %g\n", settings->messages.items[i].name, settings->messages.items[i].priority);
  if (settings->messages.count > 0) printf("  an inbox holds %u\n", settings->inbox);
}

Feature messages_feature = {
    .settings_size = sizeof(MessageSettings),
    .keys[KEYS_OF_MODEL] = KEYS("messages", "inbox"),
    .words = words,
    .load[LOAD_FIRST_RULES] = messages_load,
    .free_settings = free_settings,
    .is_used = is_used,
    .columns_size = sizeof(MessageColumns),
    .add_columns = add_columns,
    .hooks[HOOK_RESPOND] = deliver,
    .phase = PHASE_RULES,
    .explain[EXPLAIN_PARTS] = explain,
};
