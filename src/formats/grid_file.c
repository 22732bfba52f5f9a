// Opens a file of velocities on a grid, whatever its format, and reads patches of it.
#include "formats/grid_file.h"

#include "formats/vtk.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

static const uint64_t most_places = UINT64_C(1) << 40;

typedef enum { FORMAT_UNREADABLE, FORMAT_XML, FORMAT_LEGACY, FORMAT_OTHER } Format;

static Format format_of(const char *path, Error *error) {
  char start[64] = "";
  FILE *stream = fopen(path, "rb");
  bool readable = stream && (fread(start, 1, sizeof start - 1, stream) > 0 || !ferror(stream));
  if (!readable)
    error_at(error, (Origin){path, 0}, "cannot read the file (%s); check the path", strerror(errno));
  if (stream) fclose(stream);
  if (!readable) return FORMAT_UNREADABLE;
  // A rank seeks to its part of an array, which it cannot do in these.
  bool is_packed = memcmp(start, "\x1f\x8b", 2) == 0;
  if (is_packed || memcmp(start, "\xff\xfe", 2) == 0 || memcmp(start, "\xfe\xff", 2) == 0) {
    error_at(error, (Origin){path, 0}, "the file is %s",
             is_packed ? "gzipped; unpack it" : "UTF-16; save it as UTF-8");
    return FORMAT_UNREADABLE;
  }
  const char *text = start + strspn(start, "\xef\xbb\xbf \t\r\n");
  if (*text == '#' && strncasecmp(text + 1 + strspn(text + 1, " \t"), "vtk", 3) == 0) return FORMAT_LEGACY;
  return *text == '<' ? FORMAT_XML : FORMAT_OTHER;
}

static bool check_shape(const GridFile *file, int dimensions, bool is_scalar, Error *error) {
  const FlowGrid *grid = &file->grid;
  Origin origin = {file->path, 0};
  if (is_scalar ? grid->components != 1 : grid->components < (uint64_t)dimensions || grid->components > 3)
    return error_at(error, origin, "array '%.80s' has %" PRIu64 " component%s; name one with %s", file->array,
                    grid->components, grid->components == 1 ? "" : "s",
                    is_scalar         ? "1"
                    : dimensions == 3 ? "3"
                                      : "2 or 3");
  if (dimensions == 2 && flow_grid_count(grid, 2) > 1)
    return error_at(error, origin,
                    "array '%.80s' has %" PRIu64 " layers along z, and the space is flat; give one",
                    file->array, flow_grid_count(grid, 2));
  return flow_grid_total(grid) <= most_places ||
         error_at(error, origin, "the grid has over 2^40 points; make it coarser");
}

bool grid_file_open(GridFile *file, const char *path, const char *array, int dimensions, bool is_scalar,
                    Error *error) {
  *file = (GridFile){.path = path, .array = array, .frames = 1};
  Format format = format_of(path, error);
  VtkImage image = {0};
  if (format == FORMAT_OTHER) {
    file->hdf5 = hdf5_grid_open(path, array, dimensions, is_scalar, &file->grid, &file->frames, error);
    if (file->hdf5 && check_shape(file, dimensions, is_scalar, error)) return true;
  } else if (format != FORMAT_UNREADABLE &&
             (format == FORMAT_XML ? vtk_xml_describe : vtk_legacy_describe)(path, array, &image, error)) {
    file->grid = image.grid;
    if (check_shape(file, dimensions, is_scalar, error))
      file->vtk = vtk_numbers_open(path, array, image.array,
                                   flow_grid_total(&image.grid) * image.grid.components, error);
    if (file->vtk) return true;
  }
  grid_file_close(file);
  return false;
}

void grid_file_close(GridFile *file) {
  hdf5_grid_close(file->hdf5);
  vtk_numbers_close(file->vtk);
  *file = (GridFile){0};
}

bool grid_file_read(GridFile *file, uint64_t frame, GridPatch patch, double *values, Error *error) {
  if (file->hdf5) return hdf5_grid_read(file->hdf5, frame, patch, values, error);
  const FlowGrid *grid = &file->grid;
  size_t row = patch.count[0] * grid->components;
  for (uint64_t z = patch.first[2]; z < patch.first[2] + patch.count[2]; z++)
    for (uint64_t y = patch.first[1]; y < patch.first[1] + patch.count[1]; y++, values += row) {
      uint64_t place = (z * flow_grid_count(grid, 1) + y) * flow_grid_count(grid, 0) + patch.first[0];
      if (!vtk_numbers_read(file->vtk, place * grid->components, row, values, error)) return false;
    }
  return true;
}
