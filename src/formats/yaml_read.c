// Parses YAML into a tree, with libyaml.
#include "formats/yaml.h"

#include "base/map.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <xxhash.h>
#include <yaml.h>

enum {
  MAX_FILE_BYTES = 16 << 20,
  MAX_DEPTH = 32,
  MAX_PARTS = 1000000,
  MAX_KEYS = 1000,
  MAX_OBJECTS = 20000, // keys under `objects`
  MAX_ANCHORS = 1000,
  MAX_CALL_PIECES = 256
};

typedef struct {
  const char *name;
  Yaml value;
} Anchor;

typedef LIST(Yaml) YamlList;

typedef struct {
  yaml_parser_t parser;
  yaml_event_t event;
  FILE *file;
  const char *path;
  Arena *arena;
  Error *error;
  LIST(Anchor) anchors;
  size_t parts, copied_bytes;
  yaml_mark_t last_end; // of the event before this one
  bool in_objects;      // the value that is being read is that of `objects`, or part of it
  bool after_digits;    // that was a whole number
  bool has_odd_comma;   // the list that was read last is like [60,5, 60]
} YamlReader;

static Origin here(const YamlReader *reader) {
  return (Origin){reader->path, (long)reader->event.start_mark.line + 1};
}

// It comes with text that is copied from a web page or a word processor.
static const char no_break_space[] = "\u00a0";

static bool refuse_no_break_space(YamlReader *reader, Origin origin) {
  return error_at(reader->error, origin, "this line has a no-break space; retype its spaces");
}

static long line_at_offset(FILE *file, size_t offset) {
  long line = 1;
  if (fseek(file, 0, SEEK_SET) != 0) return 0;
  for (int byte; offset-- > 0 && (byte = getc(file)) != EOF;) line += byte == '\n';
  return line;
}

// What cannot be seen in an editor, on the line where the parser stopped or the one before.
static bool report_invisible(YamlReader *reader, long stopped) {
  char *text = NULL;
  size_t capacity = 0;
  rewind(reader->file);
  for (long line = 1; line <= stopped && getline(&text, &capacity, reader->file) > 0; line++) {
    Origin origin = {reader->path, line};
    text[strcspn(text, "#")] = 0;
    if (line + 1 >= stopped && strstr(text, no_break_space)) refuse_no_break_space(reader, origin);
    if (line == stopped && text[strspn(text, " ")] == '\t')
      error_at(reader->error, origin, "this line is indented with a tab; indent with spaces");
  }
  free(text);
  return reader->error->status != STATUS_OK;
}

static bool report_syntax(YamlReader *reader) {
  const yaml_parser_t *parser = &reader->parser;
  if (parser->error == YAML_READER_ERROR)
    return error_at(reader->error,
                    (Origin){reader->path, line_at_offset(reader->file, parser->problem_offset)},
                    "%s; save the file as UTF-8 text", parser->problem);
  if (report_invisible(reader, (long)parser->problem_mark.line + 1)) return false;
  char context[200] = "";
  if (parser->context)
    snprintf(context, sizeof context, " %s from line %zu", parser->context, parser->context_mark.line + 1);
  return error_at(
      reader->error, (Origin){reader->path, (long)parser->problem_mark.line + 1},
      "not valid YAML: %s%s; check the indentation, close each bracket, and put an expression in quotes "
      "if it starts with '[', or has [ ] or { } and stands inside them",
      parser->problem, context);
}

static bool advance(YamlReader *reader) {
  const yaml_event_t *last = &reader->event;
  bool is_text = last->type == YAML_SCALAR_EVENT;
  // A key without a value is followed by an empty one, which has no place of its own.
  if (!is_text || last->data.scalar.length > 0) reader->last_end = last->end_mark;
  reader->after_digits =
      is_text && strspn((const char *)last->data.scalar.value, "0123456789") == last->data.scalar.length;
  yaml_event_delete(&reader->event);
  return yaml_parser_parse(&reader->parser, &reader->event) || report_syntax(reader);
}

static const char *keep(YamlReader *reader, const yaml_char_t *text) {
  return text ? arena_adopt(reader->arena, memory_printf("%s", (const char *)text)) : NULL;
}

static bool admit(YamlReader *reader, int depth) {
  if (depth > MAX_DEPTH)
    return error_at(reader->error, here(reader), "nested more than %d deep; flatten it", MAX_DEPTH);
  return ++reader->parts <= MAX_PARTS ||
         error_at(reader->error, here(reader),
                  "more than %d values, counting what aliases stand for; put bulk "
                  "data in a CSV file",
                  MAX_PARTS);
}

static bool copy_tree(YamlReader *reader, Yaml *copy, int depth) {
  if (!admit(reader, depth)) return false;
  reader->copied_bytes += strlen(copy->text) + (copy->key ? strlen(copy->key) : 0);
  if (reader->copied_bytes > MAX_FILE_BYTES)
    return error_at(reader->error, here(reader), "aliases stand for more than %d MB of text; use fewer",
                    MAX_FILE_BYTES >> 20);
  if (copy->count == 0) return true;
  copy->items = memcpy(ARENA_NEW(reader->arena, Yaml, copy->count), copy->items, copy->count * sizeof(Yaml));
  for (size_t i = 0; i < copy->count; i++)
    if (!copy_tree(reader, &copy->items[i], depth + 1)) return false;
  return true;
}

// An anchor is known only once its value is complete, so an alias cannot make a cycle.
static bool read_alias(YamlReader *reader, Yaml *value, int depth) {
  const char *name = (const char *)reader->event.data.alias.anchor;
  for (size_t i = reader->anchors.count; i-- > 0;) {
    if (strcmp(reader->anchors.items[i].name, name) != 0) continue;
    *value = reader->anchors.items[i].value;
    return copy_tree(reader, value, depth);
  }
  return error_at(reader->error, here(reader),
                  "*%s refers to no finished anchor; define &%s earlier, or quote the text", name, name);
}

static bool read_value(YamlReader *reader, Yaml *value, int depth);

static bool follows_bare_comma(const YamlReader *reader) {
  return reader->event.start_mark.index == reader->last_end.index + 1;
}

static const Yaml *find_entry(const YamlList *entries, const char *key) {
  return yaml_get(&(Yaml){.kind = YAML_MAP, .items = entries->items, .count = entries->count}, key);
}

static bool has_room_for_key(YamlReader *reader, const YamlList *entries, size_t most) {
  return entries->count < most ||
         error_at(reader->error, here(reader), "more than %zu keys in one place; use fewer", most);
}

static bool read_entry(YamlReader *reader, YamlList *entries, Map *keys, Yaml *entry, int depth) {
  Origin origin = here(reader);
  if (reader->event.type != YAML_SCALAR_EVENT)
    return error_at(reader->error, origin,
                    "a key must be a plain name; put an expression with brackets in quotes");
  const char *key = keep(reader, reader->event.data.scalar.value);
  if (strstr(key, no_break_space)) return refuse_no_break_space(reader, origin);
  bool is_new = map_add(keys, XXH3_64bits(key, strlen(key)) | 1, (uint32_t)entries->count) == entries->count;
  const Yaml *twin = is_new ? NULL : find_entry(entries, key);
  if (twin)
    return error_at(reader->error, origin, "'%s' is given twice, first on line %ld; keep one", key,
                    twin->key_origin.line);
  if (depth == 1) reader->in_objects = strcmp(key, "objects") == 0;
  size_t most = depth == 2 && reader->in_objects ? MAX_OBJECTS : MAX_KEYS;
  if (!has_room_for_key(reader, entries, most) || !advance(reader) || !read_value(reader, entry, depth))
    return false;
  // Its length decides the dimensions, so nothing else would show the mistake.
  if (strcmp(key, "size") == 0 && entry->kind == YAML_LIST && reader->has_odd_comma)
    return error_at(reader->error, origin,
                    "a comma in 'size' may be a decimal one; write a point, or a space after every comma");
  entry->key = key;
  entry->key_origin = origin;
  if (yaml_is_empty(entry)) entry->origin = origin;
  return true;
}

// Merged entries go where the `<<` stood, since a starting value may use those above it.
static bool merge_into(YamlReader *reader, YamlList *entries, size_t *at, const Yaml *source) {
  if (source->kind == YAML_TEXT)
    return error_at(reader->error, source->origin, "'<<' needs an alias of a map");
  for (size_t i = 0; i < source->count; i++) {
    const Yaml *item = &source->items[i];
    if (source->kind == YAML_LIST && !merge_into(reader, entries, at, item)) return false;
    if (source->kind == YAML_LIST || find_entry(entries, item->key)) continue;
    if (!has_room_for_key(reader, entries, MAX_KEYS)) return false;
    LIST_PUSH(*entries, *item);
    memmove(entries->items + *at + 1, entries->items + *at, (entries->count - 1 - *at) * sizeof(Yaml));
    entries->items[(*at)++] = *item;
  }
  return true;
}

static long brackets_opened(const char *text) {
  long open = 0;
  for (; *text; text++) open += (*text == '(') - (*text == ')');
  return open;
}

static bool at_plain_text(const YamlReader *reader) {
  return reader->event.type == YAML_SCALAR_EVENT &&
         reader->event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
}

// Inside [ ] and { }, YAML ends a value at any comma, even one in a call such as uniform(0, 1), and takes the
// rest for more items, or for keys without values. This joins them again, and moves past the value.
static bool finish_call(YamlReader *reader, Yaml *item, YamlKind inside) {
  // A list's item may be a pair without braces, as in [wait: uniform(0, 1)].
  bool is_pair = inside == YAML_LIST && reader->event.type == YAML_MAPPING_END_EVENT && item->count == 1;
  if (is_pair) item = item->items;
  long open = is_pair || at_plain_text(reader) ? brackets_opened(item->text) : 0;
  bool anchored = open > 0 && !is_pair && reader->event.data.scalar.anchor;
  if (!advance(reader)) return false;
  for (int pieces = 0; open > 0 && at_plain_text(reader) && pieces < MAX_CALL_PIECES; pieces++) {
    const char *comma = follows_bare_comma(reader) ? "," : ", ";
    const char *piece = keep(reader, reader->event.data.scalar.value);
    if (!advance(reader)) return false;
    if (inside == YAML_MAP && (!at_plain_text(reader) || reader->event.data.scalar.length > 0))
      return error_at(reader->error, item->origin, "\"%.80s\" lacks a ')'; add it", item->text);
    if (inside == YAML_MAP && !advance(reader)) return false;
    item->text = arena_adopt(reader->arena, memory_printf("%s%s%s", item->text, comma, piece));
    open += brackets_opened(piece);
  }
  if (anchored) reader->anchors.items[reader->anchors.count - 1].value.text = item->text;
  return true;
}

static bool read_collection(YamlReader *reader, Yaml *value, int depth) {
  bool bracketed = value->kind == YAML_MAP
                       ? reader->event.data.mapping_start.style == YAML_FLOW_MAPPING_STYLE
                       : reader->event.data.sequence_start.style == YAML_FLOW_SEQUENCE_STYLE;
  YamlList items = {0};
  Map keys = {0};
  Yaml merged = {.kind = YAML_LIST};
  size_t merged_at = 0, bare_commas = 0;
  bool good = advance(reader);
  while (good && reader->event.type != YAML_SEQUENCE_END_EVENT &&
         reader->event.type != YAML_MAPPING_END_EVENT) {
    Yaml item = {.text = ""};
    bare_commas += bracketed && reader->after_digits && follows_bare_comma(reader);
    good = value->kind == YAML_MAP ? read_entry(reader, &items, &keys, &item, depth + 1)
                                   : read_value(reader, &item, depth + 1);
    good = good && (bracketed ? finish_call(reader, &item, value->kind) : advance(reader));
    if (!item.key || strcmp(item.key, "<<") != 0)
      LIST_PUSH(items, item);
    else if (merged.key)
      good = error_at(reader->error, item.key_origin, "'<<' is given twice; write '<<: [*first, *second]'");
    else
      merged = item;
    if (!merged.key) merged_at = items.count;
  }
  map_free(&keys);
  good = good && merge_into(reader, &items, &merged_at, &merged);
  value->items = arena_adopt(reader->arena, items.items);
  value->count = items.count;
  reader->has_odd_comma = items.count == 3 && bare_commas == 1;
  return good;
}

static bool is_null(const yaml_event_t *event) {
  const char *text = (const char *)event->data.scalar.value;
  return event->data.scalar.style == YAML_PLAIN_SCALAR_STYLE &&
         (strcmp(text, "~") == 0 || strcasecmp(text, "null") == 0);
}

static bool read_value(YamlReader *reader, Yaml *value, int depth) {
  const yaml_event_t *event = &reader->event;
  if (event->type == YAML_ALIAS_EVENT) return read_alias(reader, value, depth);
  if (!admit(reader, depth)) return false;
  *value = (Yaml){.kind = YAML_TEXT, .origin = here(reader), .text = ""};
  const char *anchor;
  if (event->type == YAML_SCALAR_EVENT) {
    // YAML would drop the sign from "when: ! active" without a word.
    if (event->data.scalar.tag && event->data.scalar.tag[0] == '!')
      return error_at(reader->error, value->origin, "YAML takes a leading '!' for a tag; write 'not'");
    anchor = keep(reader, event->data.scalar.anchor);
    if (!is_null(event)) value->text = keep(reader, event->data.scalar.value);
  } else {
    value->kind = event->type == YAML_MAPPING_START_EVENT ? YAML_MAP : YAML_LIST;
    anchor = keep(reader, value->kind == YAML_MAP ? event->data.mapping_start.anchor
                                                  : event->data.sequence_start.anchor);
    if (!read_collection(reader, value, depth)) return false;
  }
  if (anchor) LIST_PUSH(reader->anchors, (Anchor){anchor, *value});
  return reader->anchors.count <= MAX_ANCHORS ||
         error_at(reader->error, value->origin, "more than %d anchors; use fewer", MAX_ANCHORS);
}

static bool read_stream(YamlReader *reader, Yaml *root) {
  bool found = false;
  while (advance(reader) && reader->event.type != YAML_STREAM_END_EVENT) {
    if (reader->event.type != YAML_DOCUMENT_START_EVENT) continue;
    Yaml document = {.text = ""};
    if (!advance(reader) || !read_value(reader, &document, 0)) return false;
    if (yaml_is_empty(&document)) continue;
    if (found)
      return error_at(reader->error, document.origin,
                      "a second YAML document starts here; remove the '---' line");
    *root = document;
    found = true;
  }
  if (!found)
    error_at(reader->error, (Origin){reader->path, 0}, "the file is empty; start from one of the examples");
  return reader->error->status == STATUS_OK;
}

static FILE *open_model(const char *path, Error *error) {
  Origin whole = {path, 0};
  struct stat about;
  FILE *file = NULL;
  if (stat(path, &about) == 0 && !S_ISREG(about.st_mode))
    error_at(error, whole, "not a file; give the path of a YAML model");
  else if (!(file = fopen(path, "rb")))
    error_at(error, whole, "%s; check the path", strerror(errno));
  else if (about.st_size > MAX_FILE_BYTES)
    error_at(error, whole, "larger than %d MB; put bulk data in a CSV file", MAX_FILE_BYTES >> 20);
  return file;
}

Yaml *yaml_read_file(const char *path, Arena *arena, Error *error) {
  YamlReader reader = {.file = open_model(path, error), .path = path, .arena = arena, .error = error};
  if (!reader.file) return NULL;
  Yaml *root = ARENA_NEW(arena, Yaml, 1);
  yaml_parser_initialize(&reader.parser);
  yaml_parser_set_input_file(&reader.parser, reader.file);
  bool good = error->status == STATUS_OK && read_stream(&reader, root);
  yaml_event_delete(&reader.event);
  yaml_parser_delete(&reader.parser);
  free(reader.anchors.items);
  fclose(reader.file);
  return good ? root : NULL;
}
