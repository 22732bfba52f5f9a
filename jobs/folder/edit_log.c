// Reads and writes edits.jsonl.
#include "jobs/folder/edit_log.h"

#include "base/whole_file.h"
#include "formats/reader.h"
#include "jobs/folder/folder.h"
#include "loader/edits.h"

#include <string.h>

static void add_line(json_t *entries, const char *line, size_t length, Origin origin, Error *error) {
  if (strspn(line, " \t") >= length) return;
  json_error_t fault;
  json_t *edit = json_loadb(line, length, JSON_REJECT_DUPLICATES, &fault),
         *step = json_object_get(edit, "step");
  size_t count = json_array_size(entries);
  if (length > MAX_EDIT_BYTES + sizeof "\"step\": 2000000000, " || count == MAX_EDITS)
    error_at(error, origin, "a log has at most %d edits, of %d bytes each; put the rest in the model",
             MAX_EDITS, MAX_EDIT_BYTES);
  else if (!edit)
    error_at(error, origin, "%s; write each edit as JSON, on one line", fault.text);
  else if (!json_is_integer(step) || json_integer_value(step) < 0 || json_integer_value(step) >= MAX_STEPS)
    error_at(error, origin, "an edit needs a \"step\", the whole number of the one after which it is made");
  else if (count > 0 && edit_step(edit) < edit_step(json_array_get(entries, count - 1)))
    error_at(error, origin, "the step is before that of the line above; sort the lines");
  else
    json_array_append(entries, edit);
  json_decref(edit);
}

static json_t *parse(const char *text, Error *error) {
  json_t *entries = json_array();
  for (size_t length; text && *text; text += length + (text[length] != '\0'))
    add_line(entries, text, length = strcspn(text, "\n"), (Origin){"the checkpoint's edits", 0}, error);
  return entries;
}

static json_t *read_file(const char *path, Error *error) {
  json_t *entries = json_array();
  Reader *reader = reader_open(path, error);
  for (const char *line; error->status == STATUS_OK && (line = reader_line(reader, error));)
    add_line(entries, line, strlen(line), reader_origin(reader), error);
  reader_close(reader);
  return entries;
}

json_t *edit_log_read(const char *folder, Error *error) {
  if (!folder || !folder_has(folder, FOLDER_EDITS)) return json_array();
  char *path = folder_file(folder, FOLDER_EDITS);
  json_t *entries = read_file(path, error);
  free(path);
  return entries;
}

static char *merged_text(const char *path, const char *folder, const char *saved, uint32_t step,
                         Error *error) {
  json_t *entries = parse(saved, error),
         *given = path ? read_file(path, error) : edit_log_read(folder, error);
  size_t past = edits_before(given, step);
  bool agrees = past == json_array_size(entries);
  for (size_t i = 0; agrees && i < past; i++)
    agrees = json_equal(json_array_get(entries, i), json_array_get(given, i));
  if (path && !agrees)
    error_at(error, (Origin){path, 0},
             "the run had other edits before step %u; leave out --edits to go on with its own", step);
  for (size_t i = past; i < json_array_size(given); i++) json_array_append(entries, json_array_get(given, i));
  char *text = edit_log_text(entries, json_array_size(entries));
  json_decref(given);
  json_decref(entries);
  return text;
}

bool edit_log_open(EditLog *log, const char *path, const char *folder, const char *saved, uint32_t step,
                   Comm *comm, Error *error) {
  char *text = comm->rank == 0 ? merged_text(path, folder, saved, step, error) : NULL;
  if (comm_agree(comm, error)) {
    comm_broadcast_text(comm, &text);
    log->entries = parse(text, error);
    log->made = edits_before(log->entries, step);
  }
  free(text);
  return error->status == STATUS_OK;
}

bool edit_log_insert(EditLog *log, size_t place, const json_t *edit, uint32_t step, Error *error) {
  if (!json_is_object(edit) || json_object_get(edit, "step") || json_dumpb(edit, NULL, 0, 0) > MAX_EDIT_BYTES)
    return error_set(error, STATUS_BAD_INPUT,
                     "an edit is an object of up to %d bytes, and its step is the present one",
                     MAX_EDIT_BYTES);
  if (json_array_size(log->entries) == MAX_EDITS)
    return error_set(error, STATUS_BAD_INPUT,
                     "the run has had %d edits, which is the limit; save it as a model, and go on from that",
                     MAX_EDITS);
  json_t *entry = json_pack("{sI}", "step", (json_int_t)step);
  json_object_update_new(entry, json_deep_copy(edit));
  json_array_insert_new(log->entries, place, entry);
  return true;
}

void edit_log_cut(EditLog *log, size_t count) {
  while (json_array_size(log->entries) > count)
    json_array_remove(log->entries, json_array_size(log->entries) - 1);
}

size_t edit_log_due(const EditLog *log, uint32_t step) {
  size_t due = log->made;
  while (due < json_array_size(log->entries) && edit_step(json_array_get(log->entries, due)) <= step) due++;
  return due;
}

char *edit_log_text(const json_t *entries, size_t count) {
  TextStream text;
  text_open(&text);
  for (size_t i = 0; i < count; i++) {
    json_dumpf(json_array_get(entries, i), text.stream, 0);
    fputc('\n', text.stream);
  }
  return text_close(&text);
}

bool edit_log_write(const EditLog *log, const char *folder, Error *error) {
  char *path = folder_file(folder, FOLDER_EDITS),
       *text = edit_log_text(log->entries, json_array_size(log->entries));
  if (*text)
    whole_file_write(path, "", text, error);
  else
    folder_remove(folder, FOLDER_EDITS);
  free(text);
  free(path);
  return error->status == STATUS_OK;
}
