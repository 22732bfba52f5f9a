// Finds the files that a model names, and notes them as its inputs.
#include "language/loader.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *absolute_name(Loader *loader, const char *path) {
  char *real = realpath(path, NULL);
  if (real) return loader_keep(loader, real);
  const char *above = dirname(arena_adopt(&loader->scratch, memory_printf("%s", path))),
             *slash = strrchr(path, '/');
  if (strlen(path) >= PATH_MAX || strcmp(above, path) == 0) return path;
  above = absolute_name(loader, above);
  return loader_keep(loader, memory_printf("%s/%s", above[1] ? above : "", slash ? slash + 1 : path));
}

// Whether the notes of the model's copy at `copy` know the file. If so, the input is given their hash.
static bool recall(Loader *loader, Input *input, const char *name, const json_t *notes, const char *copy) {
  const char *sha256 = json_string_value(json_object_get(json_object_get(notes, "inputs"), name));
  if (!sha256 || name[0] != '/') return false;
  char *kept =
      input_find_kept(dirname(arena_adopt(&loader->scratch, memory_printf("%s", copy))), name, sha256);
  input->name = loader_keep(loader, memory_printf("%s", name));
  input->path = kept ? loader_keep(loader, kept) : input->name;
  input->sha256 = loader_keep(loader, memory_printf("%s", sha256));
  return true;
}

static Input input_of_base(Loader *loader, const char *path, Origin origin) {
  const Model *base = loader->base;
  const char *name = absolute_name(loader, path);
  for (const Input *input = base->inputs.items; input < base->inputs.items + base->inputs.count; input++)
    if (strcmp(input->name, path) == 0 || strcmp(input->name, name) == 0) return *input;
  loader_fail(loader, origin, "an edit cannot name a file, as '%.80s' does; write the shape in place", path);
}

// holon's copy of a model reads what its run read. Any other reads that only in place of a file that has
// gone.
static Input find(Loader *loader, const char *path, bool is_from_flag) {
  Input input = {.name = absolute_name(loader, path)};
  input.path = input.name;
  const json_t *own = is_from_flag ? NULL : loader->copy_notes;
  if (!recall(loader, &input, path, own, loader->model->path) &&
      !recall(loader, &input, input.name, own, loader->model->path) && access(path, F_OK) != 0)
    recall(loader, &input, input.name, loader->earlier_notes, loader->earlier_copy);
  return input;
}

Input inputs_add(Loader *loader, InputRequest request) {
  Input input = loader->base ? input_of_base(loader, request.path, request.origin)
                             : find(loader, request.path, request.is_from_flag);
  input.is_start = request.is_start;
  struct stat about;
  if (stat(input.path, &about) != 0) {
    if (!input.is_start || !input.sha256)
      loader_fail(loader, request.origin, "cannot open '%.1000s': %s; check the path",
                  request.shown ? request.shown : request.path, strerror(errno));
  } else if (!S_ISREG(about.st_mode) && !S_ISDIR(about.st_mode)) {
    // An input is read several times, and to its end.
    loader_fail(loader, request.origin, "'%s' is a pipe or a device; save its data in a file", input.path);
  }
  LIST_PUSH(loader->model->inputs, input);
  return input;
}

Input inputs_read(Loader *loader, Yaml *yaml, bool is_start) {
  const Definition *parameter = definitions_find(loader, loader_text(loader, yaml), DEFINES_PARAMETER);
  if (parameter) yaml = parameter->yaml;
  InputRequest request = {.path = loader_text(loader, yaml),
                          .origin = yaml->origin,
                          .is_from_flag = parameter && parameter->overridden,
                          .is_start = is_start};
  if (!request.path[0])
    loader_fail(loader, yaml->origin, "'%s' is empty; give the path of a file", loader_label(yaml));
  // A path on the command line starts from the working folder, and one in the model from the model's folder.
  const char *model_path = loader->model->path, *slash = strrchr(model_path, '/');
  if (slash && request.path[0] != '/' && !request.is_from_flag)
    request.path = arena_adopt(&loader->scratch,
                               memory_printf("%.*s/%s", (int)(slash - model_path), model_path, request.path));
  Input input = inputs_add(loader, request);
  yaml->text = input.name;
  return input;
}

const char *loader_path(Loader *loader, Yaml *yaml) {
  return inputs_read(loader, yaml, false).path;
}
