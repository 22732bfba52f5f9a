// Reads a grid of velocities from an HDF5 dataset.
#include "formats/hdf5_grid.h"

#include "base/spelling.h"
#include "formats/hdf5_reader.h"

#include <inttypes.h>
#include <limits.h>
#include <string.h>

enum { MAX_RANK = 5, CHUNK_SLOTS = 4099, KEPT_BYTES = 16 << 20 };

struct Hdf5Grid {
  const char *path, *name;
  Hdf5Reader reader;
  hid_t dataset;
  int dimensions, rank; // the rank counts an axis of components, even for a scalar
  bool is_scalar;
  hsize_t shape[H5S_MAX_RANK + 1];
};

typedef struct {
  Spelling spelling;
  Arena names;
} Datasets;

static herr_t offer_dataset(hid_t root, const char *name, const H5L_info_t *link, void *context) {
  (void)link;
  Datasets *datasets = context;
  if (H5Dclose(H5Dopen2(root, name, H5P_DEFAULT)) >= 0)
    spelling_offer(&datasets->spelling, arena_adopt(&datasets->names, memory_printf("%.80s", name)));
  return 0;
}

static bool open_dataset(Hdf5Grid *file, Error *error) {
  Origin origin = {file->path, 0};
  if (!file->reader.good)
    return error_at(error, origin, "this is neither VTK image data nor a whole HDF5 file; check the file");
  hid_t access_list = H5Pcreate(H5P_DATASET_ACCESS);
  H5Pset_chunk_cache(access_list, CHUNK_SLOTS, KEPT_BYTES, H5D_CHUNK_CACHE_W0_DEFAULT);
  file->dataset = H5Dopen2(file->reader.id, file->name, access_list);
  H5Pclose(access_list);
  if (file->dataset >= 0) return true;
  Datasets datasets = {.spelling.word = file->name};
  H5Lvisit(file->reader.id, H5_INDEX_NAME, H5_ITER_INC, offer_dataset, &datasets);
  error_at(error, origin, "there is no array '%.80s'%s", file->name,
           datasets.spelling.offered ? spelling_hint(&datasets.spelling)
                                     : "; write the velocity into the file");
  arena_free(&datasets.names);
  return false;
}

static bool has_frames(const Hdf5Grid *file) {
  return file->rank == file->dimensions + 2;
}

static bool fail_shape(const Hdf5Grid *file, Error *error) {
  TextStream text;
  FILE *stream = text_open(&text);
  for (int i = 0; i < file->rank - file->is_scalar; i++)
    fprintf(stream, "%s%" PRIu64, i ? ", " : "", (uint64_t)file->shape[i]);
  char *shape = text_close(&text);
  const char *wanted = file->is_scalar         ? (file->dimensions == 3 ? "z, y, x" : "y, x")
                       : file->dimensions == 3 ? "z, y, x, 3"
                                               : "y, x, 2";
  error_at(error, (Origin){file->path, 0},
           "array '%.80s' has the shape (%s); make it (%s) or (frames, %s), with each from 1 to %d",
           file->name, shape, wanted, wanted, MAX_GRID_POINTS);
  free(shape);
  return false;
}

static bool read_shape(Hdf5Grid *file, FlowGrid *grid, Error *error) {
  hid_t space = H5Dget_space(file->dataset), type = H5Dget_type(file->dataset);
  file->rank = H5Sget_simple_extent_dims(space, file->shape, NULL);
  if (file->is_scalar && file->rank >= 0) file->shape[file->rank++] = 1;
  bool is_real = H5Tget_class(type) == H5T_FLOAT,
       fits = has_frames(file) || file->rank == file->dimensions + 1;
  H5Tclose(type);
  H5Sclose(space);
  for (int i = 0; i < file->rank; i++) fits &= file->shape[i] >= 1 && file->shape[i] <= MAX_GRID_POINTS;
  grid->components = fits ? file->shape[file->rank - 1] : 0;
  if (grid->components < (file->is_scalar ? 1 : (uint64_t)file->dimensions) || grid->components > 3)
    return fail_shape(file, error);
  for (int axis = 0; axis < 3; axis++)
    grid->points[axis] = axis < file->dimensions ? file->shape[file->rank - 2 - axis] : 1;
  return is_real ||
         error_at(error, (Origin){file->path, 0},
                  "array '%.80s' holds no real numbers; write it as float32 or float64", file->name);
}

// From the dataset, or else from the file's root.
static bool read_vector(Hdf5Grid *file, const char *key, Vec *vector, Error *error) {
  size_t count;
  double *values = hdf5_reader_numbers(&file->reader, file->name, key, &count);
  if (!values) values = hdf5_reader_numbers(&file->reader, "/", key, &count);
  *vector = vec(NAN, NAN, NAN);
  if (!values) return true;
  bool good = file->reader.good && (count == 1 || count == 3 || count == (size_t)file->dimensions);
  for (size_t axis = 0; good && axis < 3; axis++) vector->at[axis] = values[axis < count ? axis : 0];
  free(values);
  return (good && vec_is_finite(*vector)) ||
         error_at(error, (Origin){file->path, 0}, "the attribute '%s' must be one finite number, or %d", key,
                  file->dimensions);
}

Hdf5Grid *hdf5_grid_open(const char *path, const char *name, int dimensions, bool is_scalar, FlowGrid *grid,
                         uint64_t *frames, Error *error) {
  Hdf5Grid *file = NEW(Hdf5Grid, 1);
  *file = (Hdf5Grid){
      path, name, hdf5_reader_open(path), H5I_INVALID_HID, .dimensions = dimensions, .is_scalar = is_scalar};
  *grid = (FlowGrid){0};
  if (open_dataset(file, error) && read_shape(file, grid, error) &&
      read_vector(file, "origin", &grid->origin, error) &&
      read_vector(file, "spacing", &grid->spacing, error)) {
    *frames = has_frames(file) ? file->shape[0] : 1;
    return file;
  }
  hdf5_grid_close(file);
  return NULL;
}

bool hdf5_grid_is_elsewhere(const Hdf5Grid *file) {
  char holder[PATH_MAX] = "";
  H5Fget_name(file->dataset, holder, sizeof holder);
  hid_t layout = H5Dget_create_plist(file->dataset);
  bool is_elsewhere = strcmp(holder, file->path) != 0 || H5Pget_layout(layout) == H5D_VIRTUAL ||
                      H5Pget_external_count(layout) > 0;
  H5Pclose(layout);
  return is_elsewhere;
}

void hdf5_grid_close(Hdf5Grid *file) {
  if (!file) return;
  if (file->dataset >= 0) H5Dclose(file->dataset);
  hdf5_reader_close(&file->reader);
  free(file);
}

bool hdf5_grid_read(Hdf5Grid *file, uint64_t frame, GridPatch patch, double *values, Error *error) {
  hsize_t first[MAX_RANK] = {frame}, count[MAX_RANK] = {1};
  for (int axis = 0; axis < file->dimensions; axis++) {
    first[file->rank - 2 - axis] = patch.first[axis];
    count[file->rank - 2 - axis] = patch.count[axis];
  }
  count[file->rank - 1] = file->shape[file->rank - 1];
  hid_t in_file = H5Dget_space(file->dataset), in_memory = H5Screate_simple(file->rank, count, NULL);
  bool good = H5Sselect_hyperslab(in_file, H5S_SELECT_SET, first, NULL, count, NULL) >= 0 &&
              H5Dread(file->dataset, H5T_NATIVE_DOUBLE, in_memory, in_file, H5P_DEFAULT, values) >= 0;
  H5Sclose(in_memory);
  H5Sclose(in_file);
  return good ||
         error_at(error, (Origin){file->path, 0},
                  "array '%.80s' is damaged, or needs a filter that HDF5 lacks; write it again, plain or "
                  "with gzip",
                  file->name);
}
