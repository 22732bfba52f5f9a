// Hashes a model's input files, and copies them beside its results.
#include "io/input_copy.h"

#include "base/whole_file.h"

#include <errno.h>
#include <openssl/evp.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { SHA256_BYTES = 32, MAX_COPIED_BYTES = 256 << 20 };

// By file, size and time: a sweep asks once for each member, and a comparison once for each run.
static json_t *known_hashes;

static bool read_hash(const char *path, char digits[2 * SHA256_BYTES + 1]) {
  FILE *stream = fopen(path, "rb");
  EVP_MD_CTX *context = EVP_MD_CTX_new();
  unsigned char buffer[1 << 16], digest[SHA256_BYTES] = {0};
  bool good = stream && EVP_DigestInit_ex(context, EVP_sha256(), NULL);
  for (size_t count; good && (count = fread(buffer, 1, sizeof buffer, stream)) > 0;)
    good = EVP_DigestUpdate(context, buffer, count);
  good = good && !ferror(stream) && EVP_DigestFinal_ex(context, digest, NULL);
  EVP_MD_CTX_free(context);
  if (stream) fclose(stream);
  for (size_t i = 0; i < SHA256_BYTES; i++) snprintf(digits + 2 * i, 3, "%02x", digest[i]);
  return good;
}

// NULL, with errno, if the file cannot be read. The text lasts.
static const char *hash_of(const char *path) {
  struct stat file;
  if (stat(path, &file) != 0) return NULL;
  char key[128], digits[2 * SHA256_BYTES + 1];
  snprintf(key, sizeof key, "%ju %ju %jd %jd.%ld", (uintmax_t)file.st_dev, (uintmax_t)file.st_ino,
           (intmax_t)file.st_size, (intmax_t)file.st_mtim.tv_sec, file.st_mtim.tv_nsec);
  if (!known_hashes) known_hashes = json_object();
  if (!json_object_get(known_hashes, key) && read_hash(path, digits))
    json_object_set_new(known_hashes, key, json_string(digits));
  return json_string_value(json_object_get(known_hashes, key));
}

static bool has_hash(const char *path, const char *sha256) {
  const char *found = hash_of(path);
  return found && strcmp(found, sha256) == 0;
}

static const char *expected_hash(const Input *input, Error *error) {
  const char *sha256 = input->sha256 ? input->sha256 : hash_of(input->path);
  if (!sha256)
    error_at(error, (Origin){input->path, 0}, "cannot read: %s; check that it is a file, and its permissions",
             strerror(errno));
  return sha256;
}

json_t *inputs_hashes(const Model *model, Error *error) {
  json_t *hashes = json_object();
  for (const Input *input = model->inputs.items; input < model->inputs.items + model->inputs.count; input++)
    json_object_set_new(hashes, input->name, json_string(expected_hash(input, error)));
  return hashes;
}

static bool is_kept(const Input *input) {
  return strcmp(input->path, input->name) != 0;
}

bool inputs_verify(const Model *model, bool with_start, Error *error) {
  for (const Input *input = model->inputs.items; input < model->inputs.items + model->inputs.count; input++) {
    if (!input->sha256 || (input->is_start && !with_start)) continue;
    if (!has_hash(input->path, input->sha256))
      return error_at(
          error, (Origin){input->path, 0},
          "%s since the run that recorded its SHA-256 as %s; put that file back, or start a new run "
          "from your own model file",
          access(input->path, R_OK) == 0 ? "has changed" : "has gone", input->sha256);
    static bool has_warned;
    if (!has_warned && is_kept(input) && hash_of(input->name) && !has_hash(input->name, input->sha256)) {
      fprintf(stderr, "holon: warning: %s has changed; reading the copy that was kept, %s\n", input->name,
              input->path);
      has_warned = true;
    }
  }
  return true;
}

static bool make_folders_for(char *path) {
  char *last = strrchr(path, '/');
  *last = '\0';
  char *before = strrchr(path, '/');
  *before = '\0';
  bool made = mkdir(path, 0777) == 0 || errno == EEXIST;
  *before = '/';
  made = made && (mkdir(path, 0777) == 0 || errno == EEXIST);
  *last = '/';
  return made;
}

static void copy_checked(const Input *input, const char *path, const char *sha256, Error *error) {
  if (!whole_file_copy(input->path, path, error) || has_hash(path, sha256)) return;
  unlink(path);
  error_at(error, (Origin){input->path, 0}, "changed while it was being read; start again when it is whole");
}

// A link to a copy is as good as a copy. One to the user's own file would follow changes made in place.
static void keep(const Input *input, const char *folder, const char *sha256, off_t *copied, Error *error) {
  struct stat file;
  if (input->is_tied || !has_hash(input->path, sha256) || stat(input->path, &file) != 0) return;
  char *path = input_kept_path(folder, input->name, sha256);
  if (access(path, F_OK) == 0 && !has_hash(path, sha256)) unlink(path);
  bool is_small = *copied + file.st_size <= MAX_COPIED_BYTES;
  if (is_small) *copied += file.st_size;
  if (access(path, F_OK) != 0 && make_folders_for(path)) {
    bool is_linked = (is_kept(input) || !is_small) && link(input->path, path) == 0;
    char *shared = input_find_kept(folder, input->name, sha256);
    if (is_small && !is_linked && !shared) copy_checked(input, path, sha256, error);
    free(shared);
  }
  free(path);
}

bool inputs_keep(const Model *model, const char *folder, Error *error) {
  off_t copied = 0;
  for (size_t i = 0; i < model->inputs.count && error->status == STATUS_OK; i++) {
    const char *sha256 = expected_hash(&model->inputs.items[i], error);
    if (sha256) keep(&model->inputs.items[i], folder, sha256, &copied, error);
  }
  return error->status == STATUS_OK;
}
