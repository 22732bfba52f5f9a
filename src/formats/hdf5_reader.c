// Reads the attributes and datasets of an HDF5 file, on one rank.
#include "formats/hdf5_reader.h"

enum { MAX_ATTRIBUTE_BYTES = 1 << 20 };

Hdf5Reader hdf5_reader_open(const char *path) {
  H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
  hid_t access_list = H5Pcreate(H5P_FILE_ACCESS);
#if H5_VERSION_GE(1, 12, 1) || (H5_VERSION_GE(1, 10, 7) && !H5_VERSION_GE(1, 11, 0))
  H5Pset_file_locking(access_list, false, true); // many parallel file systems have no locks
#endif
  hid_t id = H5Fopen(path, H5F_ACC_RDONLY, access_list);
  H5Pclose(access_list);
  return (Hdf5Reader){id, id >= 0};
}

void hdf5_reader_close(Hdf5Reader *reader) {
  if (reader->id >= 0) H5Fclose(reader->id);
}

static herr_t pass_attribute(hid_t owner, const char *name, const H5A_info_t *attribute, void *context) {
  (void)owner, (void)name, (void)attribute, (void)context;
  return 0;
}

static herr_t read_attributes(hid_t root, const char *name, const H5L_info_t *link, void *context) {
  (void)link;
  return H5Aiterate_by_name(root, name, H5_INDEX_NAME, H5_ITER_NATIVE, NULL, pass_attribute, context,
                            H5P_DEFAULT);
}

bool hdf5_is_sound(const char *path) {
  Hdf5Reader reader = hdf5_reader_open(path);
  bool is_sound = reader.good && read_attributes(reader.id, "/", NULL, NULL) >= 0 &&
                  H5Lvisit(reader.id, H5_INDEX_NAME, H5_ITER_NATIVE, read_attributes, NULL) >= 0;
  hdf5_reader_close(&reader);
  return is_sound;
}

bool hdf5_reader_has(const Hdf5Reader *reader, const char *path) {
  return H5Lexists(reader->id, path, H5P_DEFAULT) > 0;
}

typedef struct {
  StringList names;
  Arena *arena;
} Listing;

static herr_t add_name(hid_t group, const char *name, const H5L_info_t *link, void *context) {
  (void)group, (void)link;
  Listing *listing = context;
  LIST_PUSH(listing->names, arena_adopt(listing->arena, memory_printf("%s", name)));
  return 0;
}

StringList hdf5_reader_list(Hdf5Reader *reader, const char *group, Arena *arena) {
  Listing listing = {.arena = arena};
  reader->good &= H5Literate_by_name(reader->id, group, H5_INDEX_NAME, H5_ITER_INC, NULL, add_name, &listing,
                                     H5P_DEFAULT) >= 0;
  return listing.names;
}

// Closing what failed to open fails harmlessly, here and below.
static hid_t open_attribute(const Hdf5Reader *reader, const char *owner, const char *name, hssize_t *count) {
  hid_t attribute = H5Aopen_by_name(reader->id, owner, name, H5P_DEFAULT, H5P_DEFAULT),
        space = H5Aget_space(attribute);
  *count = H5Sget_simple_extent_npoints(space);
  H5Sclose(space);
  return attribute;
}

double hdf5_reader_number(Hdf5Reader *reader, const char *owner, const char *name) {
  double value = 0;
  hssize_t count;
  hid_t attribute = open_attribute(reader, owner, name, &count);
  reader->good &= count == 1 && H5Aread(attribute, H5T_NATIVE_DOUBLE, &value) >= 0;
  H5Aclose(attribute);
  return value;
}

double *hdf5_reader_numbers(Hdf5Reader *reader, const char *owner, const char *name, size_t *count) {
  hssize_t found;
  hid_t attribute = open_attribute(reader, owner, name, &found);
  *count = found > 0 && found < MAX_ATTRIBUTE_BYTES ? (size_t)found : 0;
  double *values = *count ? NEW(double, *count) : NULL;
  if (values) reader->good &= H5Aread(attribute, H5T_NATIVE_DOUBLE, values) >= 0;
  H5Aclose(attribute);
  return values;
}

StringList hdf5_reader_words(Hdf5Reader *reader, const char *owner, const char *name, Arena *arena) {
  StringList words = {0};
  hssize_t count;
  hid_t attribute = open_attribute(reader, owner, name, &count), type = H5Aget_type(attribute);
  size_t width = H5Tget_size(type);
  reader->good &= H5Tget_class(type) == H5T_STRING && H5Tis_variable_str(type) == 0 && count > 0 &&
                  (double)count * (double)width < MAX_ATTRIBUTE_BYTES;
  char *padded = reader->good ? arena_allocate(arena, (size_t)count, width) : NULL;
  reader->good = padded && H5Aread(attribute, type, padded) >= 0;
  for (size_t i = 0; reader->good && i < (size_t)count; i++)
    LIST_PUSH(words, arena_adopt(arena, memory_printf("%.*s", (int)width, padded + i * width)));
  H5Tclose(type);
  H5Aclose(attribute);
  return words;
}

Hdf5Shape hdf5_reader_shape(Hdf5Reader *reader, const char *path) {
  hid_t dataset = H5Dopen2(reader->id, path, H5P_DEFAULT), space = H5Dget_space(dataset),
        type = H5Dget_type(dataset);
  hsize_t extent[H5S_MAX_RANK] = {0};
  int dimensions = H5Sget_simple_extent_dims(space, extent, NULL);
  reader->good &= dimensions == 1 || dimensions == 2;
  Hdf5Shape shape = {extent[0], extent[1], H5Tget_class(type) == H5T_FLOAT, H5Tget_size(type)};
  H5Tclose(type);
  H5Sclose(space);
  H5Dclose(dataset);
  return shape;
}

void hdf5_reader_rows(Hdf5Reader *reader, const char *path, hid_t type, uint64_t width, uint64_t first,
                      uint64_t count, void *values) {
  if (!reader->good || count == 0) return;
  hid_t dataset = H5Dopen2(reader->id, path, H5P_DEFAULT), in_file = H5Dget_space(dataset);
  hsize_t extent[] = {count, width};
  hid_t in_memory = H5Screate_simple(width ? 2 : 1, extent, NULL);
  reader->good =
      H5Sget_simple_extent_ndims(in_file) == (width ? 2 : 1) &&
      H5Sselect_hyperslab(in_file, H5S_SELECT_SET, (hsize_t[]){first, 0}, NULL, extent, NULL) >= 0 &&
      H5Dread(dataset, type, in_memory, in_file, H5P_DEFAULT, values) >= 0;
  H5Sclose(in_memory);
  H5Sclose(in_file);
  H5Dclose(dataset);
}
