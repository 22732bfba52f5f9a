// The registry of behaviours that are written in C.
#include "language/natives.h"

#include "language/parser.h"

#include <string.h>

static struct {
  LIST(Native *) natives;
  Error mistake;
  bool closed;
} registry;

void natives_reject(const Native *native, const char *format, ...) {
  char cause[1000];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(cause, sizeof cause, format, arguments);
  va_end(arguments);
  error_set(&registry.mistake, STATUS_FAILED, "this program registers the behaviour '%.80s' wrongly: %s",
            native ? native->name : "NULL", cause);
}

static void check_name(const Native *native, const char *name) {
  if (!loader_is_plain_name(name))
    natives_reject(native, "'%.80s' is no name; use ASCII letters, digits and _, starting with a letter%s",
                   name, name == native->name ? "" : ", and work out an expression in the rule's 'let'");
  if (loader_is_reserved(name))
    natives_reject(native, "'%s' is a word of the rule language; choose another name", name);
}

Native *natives_register(const char *name, unsigned version, NativeFunction *function, void *context) {
  Native *native = NEW(Native, 1);
  *native = (Native){.name = memory_printf("%s", name ? name : ""),
                     .version = version,
                     .function = function,
                     .context = context};
  check_name(native, native->name);
  if (actions_is_built_in(native->name))
    natives_reject(native, "the rule language has that action; choose another name");
  if (natives_find(native->name)) natives_reject(native, "there are two of that name; rename one");
  if (!function) natives_reject(native, "its function is NULL");
  LIST_PUSH(registry.natives, native);
  return native;
}

ActionKind port_action(const Port *output) {
  return strcmp(output->name, "push") == 0   ? ACTION_PUSH
         : strcmp(output->name, "move") == 0 ? ACTION_MOVE
                                             : ACTION_SET;
}

void natives_add_port(Native *native, const char *name, ValueKind kind, bool is_output) {
  if (!native || registry.closed) {
    natives_reject(native, "add inputs and outputs to what holon_behaviour_register() returns, before "
                           "holon_main()");
    return;
  }
  Port port = {memory_printf("%s", name ? name : ""), kind, is_output, native->columns};
  check_name(native, port.name);
  for (size_t i = 0; i < native->ports.count; i++)
    if (native->ports.items[i].is_output == is_output && strcmp(native->ports.items[i].name, port.name) == 0)
      natives_reject(native, "the %s '%s' is added twice", is_output ? "output" : "input", port.name);
  if (is_output && port_action(&port) != ACTION_SET && kind != VALUE_VECTOR)
    natives_reject(native, "the output '%s' must be a HOLON_VECTOR", port.name);
  native->columns += kind == VALUE_VECTOR ? 3 : 1;
  LIST_PUSH(native->ports, port);
}

static bool has_output(const Native *native) {
  for (size_t i = 0; i < native->ports.count; i++)
    if (native->ports.items[i].is_output) return true;
  return false;
}

bool natives_check(Error *error) {
  registry.closed = true;
  for (size_t i = 0; i < registry.natives.count; i++)
    if (!has_output(registry.natives.items[i]))
      natives_reject(registry.natives.items[i], "it has no output; call holon_behaviour_add_output()");
  return registry.mistake.status == STATUS_OK ||
         error_set(error, registry.mistake.status, "%s", registry.mistake.message);
}

const Native *natives_find(const char *name) {
  for (size_t i = 0; i < registry.natives.count; i++)
    if (strcmp(registry.natives.items[i]->name, name) == 0) return registry.natives.items[i];
  return NULL;
}

void natives_offer_names(Spelling *spelling) {
  for (size_t i = 0; i < registry.natives.count; i++)
    spelling_offer(spelling, registry.natives.items[i]->name);
}
