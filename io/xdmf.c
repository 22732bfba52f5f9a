#include "io/xdmf.h"

#include "base/whole_file.h"
#include "formats/hdf5_reader.h"
#include "io/number_text.h"

#include <inttypes.h>
#include <string.h>

// All that holon's own names are made of. Any other name is left out, so none needs escaping.
static bool is_plain(const char *name) {
  return !name[strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-")];
}

// XDMF 2 has no unsigned type of 64 bits, and ids are below 2^53.
static void print_item(FILE *xml, const char *file_name, const char *dataset, Hdf5Shape shape) {
  fprintf(xml, "<DataItem Format=\"HDF\" NumberType=\"%s\" Precision=\"%zu\" Dimensions=\"%" PRIu64,
          shape.is_real            ? "Float"
          : shape.number_size == 1 ? "UChar"
                                   : "Int",
          shape.number_size, shape.rows);
  if (shape.width) fprintf(xml, " %" PRIu64, shape.width);
  fprintf(xml, "\">%s:%s</DataItem>", file_name, dataset);
}

static void print_attributes(FILE *xml, Hdf5Reader *reader, const char *file_name, const char *group,
                             Arena *arena) {
  Texts names = hdf5_reader_list(reader, group, arena);
  for (size_t i = 0; i < names.count; i++) {
    if (!is_plain(names.items[i]) || strcmp(names.items[i], "position") == 0) continue;
    const char *dataset = arena_adopt(arena, memory_printf("%s/%s", group, names.items[i]));
    Hdf5Shape shape = hdf5_reader_shape(reader, dataset);
    fprintf(xml, " <Attribute Name=\"%s\" Center=\"Node\" AttributeType=\"%s\">", names.items[i],
            shape.width ? "Vector" : "Scalar");
    print_item(xml, file_name, dataset, shape);
    fputs("</Attribute>\n", xml);
  }
  free((void *)names.items);
}

// `frame` is "" in a snapshot. ParaView's readers complain of a grid without points.
static void add_frame(XdmfIndex *index, Hdf5Reader *reader, const char *file_name, const char *frame,
                      Arena *arena) {
  const char *group = arena_adopt(arena, memory_printf("%s/agents", frame)),
             *position = arena_adopt(arena, memory_printf("%s/position", group));
  Hdf5Shape shape = hdf5_reader_has(reader, position) ? hdf5_reader_shape(reader, position) : (Hdf5Shape){0};
  if (shape.rows == 0) return;
  TextStream text;
  FILE *xml = text_open(&text);
  fprintf(xml, "<Grid Name=\"agents\" GridType=\"Uniform\">\n <Time Value=\"%s\"/>\n",
          number_exact(hdf5_reader_number(reader, frame[0] ? frame : "/", "time")).text);
  fprintf(xml,
          " <Topology TopologyType=\"Polyvertex\" NumberOfElements=\"%" PRIu64 "\" NodesPerElement=\"1\"/>\n",
          shape.rows);
  fprintf(xml, " <Geometry GeometryType=\"%s\">", shape.width == 2 ? "XY" : "XYZ");
  print_item(xml, file_name, position, shape);
  fputs("</Geometry>\n", xml);
  print_attributes(xml, reader, file_name, group, arena);
  fputs("</Grid>\n", xml);
  char *grid = text_close(&text);
  if (reader->good)
    LIST_PUSH(index->grids, grid);
  else
    free(grid);
}

void xdmf_add_file(XdmfIndex *index, const char *path, const char *name) {
  Hdf5Reader reader = hdf5_reader_open(path);
  Arena arena = {0};
  Texts groups = hdf5_reader_list(&reader, "/", &arena);
  for (size_t i = 0; i < groups.count; i++) {
    const char *group = groups.items[i];
    if (strcmp(group, "agents") == 0)
      add_frame(index, &reader, name, "", &arena);
    else if (is_plain(group))
      add_frame(index, &reader, name, arena_adopt(&arena, memory_printf("/%s", group)), &arena);
  }
  free((void *)groups.items);
  arena_free(&arena);
  hdf5_reader_close(&reader);
}

bool xdmf_write(XdmfIndex *index, const char *path, Error *error) {
  WholeFile file;
  if (!whole_file_open(&file, path, error)) return false;
  fputs("<?xml version=\"1.0\"?>\n<!-- Written by holon " PACKAGE_VERSION
        ". The provenance is in each HDF5 file. -->\n"
        "<Xdmf Version=\"2.0\">\n<Domain>\n<Grid Name=\"run\" GridType=\"Collection\" "
        "CollectionType=\"Temporal\">\n",
        file.stream);
  for (size_t i = 0; i < index->grids.count; i++) fputs(index->grids.items[i], file.stream);
  fputs("</Grid>\n</Domain>\n</Xdmf>\n", file.stream);
  index->written = index->grids.count;
  return whole_file_close(&file, error);
}

void xdmf_free(XdmfIndex *index) {
  for (size_t i = 0; i < index->grids.count; i++) free(index->grids.items[i]);
  free((void *)index->grids.items);
}
