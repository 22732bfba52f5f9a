// Writes the XDMF index of a series of HDF5 files.
#include "io/xdmf.h"

#include "base/whole_file.h"
#include "io/number_text.h"
#include "io/snapshot.h"

#include <inttypes.h>
#include <string.h>

// All that holon's own names are made of. Any other name is left out, so none needs escaping.
static bool is_plain(const char *name) {
  return !name[strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.")];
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

// Every column but the one that places the rows, which are points or cells as `centre` says.
static void print_attributes(FILE *xml, Hdf5Reader *reader, const char *file_name, const char *group,
                             const char *placing, const char *centre, Arena *arena) {
  StringList names = hdf5_reader_list(reader, group, arena);
  for (size_t i = 0; i < names.count; i++) {
    if (!is_plain(names.items[i]) || strcmp(names.items[i], placing) == 0) continue;
    const char *dataset = arena_adopt(arena, memory_printf("%s/%s", group, names.items[i]));
    Hdf5Shape shape = hdf5_reader_shape(reader, dataset);
    fprintf(xml, " <Attribute Name=\"%s\" Center=\"%s\" AttributeType=\"%s\">", names.items[i], centre,
            shape.width ? "Vector" : "Scalar");
    print_item(xml, file_name, dataset, shape);
    fputs("</Attribute>\n", xml);
  }
  free((void *)names.items);
}

static XdmfSeries *series_of(XdmfIndex *index, const char *kind, const char *name) {
  char *infix = memory_printf("%s%s", kind, name);
  size_t i = 0;
  while (i < index->count && strcmp(index->items[i].infix, infix) != 0) i++;
  if (i == index->count)
    LIST_PUSH(*index, (XdmfSeries){.infix = infix});
  else
    free(infix);
  return &index->items[i];
}

// `frame` is "" in a snapshot, here and below.
static FILE *begin_grid(TextStream *text, Hdf5Reader *reader, const char *frame, const char *name) {
  FILE *xml = text_open(text);
  fprintf(xml, "<Grid Name=\"%s\" GridType=\"Uniform\">\n <Time Value=\"%s\"/>\n", name,
          number_exact(hdf5_reader_number(reader, frame[0] ? frame : "/", "time")).text);
  return xml;
}

static void end_grid(TextStream *text, const Hdf5Reader *reader, XdmfSeries *series) {
  fputs("</Grid>\n", text->stream);
  char *grid = text_close(text);
  if (reader->good)
    LIST_PUSH(series->grids, grid);
  else
    free(grid);
}

static void print_points(FILE *xml, const char *file_name, const char *dataset, Hdf5Shape shape) {
  fprintf(xml, " <Geometry GeometryType=\"%s\">", shape.width == 2 ? "XY" : "XYZ");
  print_item(xml, file_name, dataset, shape);
  fputs("</Geometry>\n", xml);
}

// ParaView's readers complain of a grid without points.
static void add_agents(XdmfIndex *index, Hdf5Reader *reader, const char *file_name, const char *frame,
                       Arena *arena) {
  const char *group = arena_adopt(arena, memory_printf("%s/agents", frame)),
             *position = arena_adopt(arena, memory_printf("%s/position", group));
  Hdf5Shape shape = hdf5_reader_has(reader, position) ? hdf5_reader_shape(reader, position) : (Hdf5Shape){0};
  if (shape.rows == 0) return;
  TextStream text;
  FILE *xml = begin_grid(&text, reader, frame, "agents");
  fprintf(xml,
          " <Topology TopologyType=\"Polyvertex\" NumberOfElements=\"%" PRIu64 "\" NodesPerElement=\"1\"/>\n",
          shape.rows);
  print_points(xml, file_name, position, shape);
  print_attributes(xml, reader, file_name, group, "position", "Node", arena);
  end_grid(&text, reader, series_of(index, "", ""));
}

// An unstructured grid, since the fluid may fill little of its lattice.
static void add_fluid(XdmfIndex *index, Hdf5Reader *reader, const char *file_name, const char *frame,
                      Arena *arena) {
  if (!hdf5_reader_has(reader, arena_adopt(arena, memory_printf("%s/" FLUID_MESH, frame)))) return;
  const char *group = arena_adopt(arena, memory_printf("%s/" FLUID_TABLE, frame)),
             *corners = arena_adopt(arena, memory_printf("%s/" FLUID_MESH "/cells/corners", frame)),
             *points = arena_adopt(arena, memory_printf("%s/" FLUID_MESH "/points/position", frame));
  Hdf5Shape shape = hdf5_reader_shape(reader, corners);
  TextStream text;
  FILE *xml = begin_grid(&text, reader, frame, FLUID_TABLE);
  fprintf(xml, " <Topology TopologyType=\"%s\" NumberOfElements=\"%" PRIu64 "\">",
          shape.width == 4 ? "Quadrilateral" : "Hexahedron", shape.rows);
  print_item(xml, file_name, corners, shape);
  fputs("</Topology>\n", xml);
  print_points(xml, file_name, points, hdf5_reader_shape(reader, points));
  print_attributes(xml, reader, file_name, group, "cell", "Cell", arena);
  end_grid(&text, reader, series_of(index, XDMF_FLUID_INFIX, ""));
}

static void print_backwards(FILE *xml, Vec vector) {
  fprintf(
      xml,
      "<DataItem Format=\"XML\" NumberType=\"Float\" Precision=\"8\" Dimensions=\"3\">%s %s %s</DataItem>",
      number_exact(vector.z).text, number_exact(vector.y).text, number_exact(vector.x).text);
}

// XDMF lists z first, and counts a grid's corners. A flat grid is given as a solid one without thickness,
// since ParaView would lay a 2DCoRectMesh along y and z.
static void add_raster(XdmfIndex *index, Hdf5Reader *reader, const char *file_name, const char *frame,
                       const Raster *raster, bool is_of_patches) {
  if (!is_plain(raster->name)) return;
  const uint64_t *cells = raster->cells;
  bool is_flat = raster->dimensions == 2;
  TextStream text;
  FILE *xml = begin_grid(&text, reader, frame, raster->name);
  fprintf(xml,
          " <Topology TopologyType=\"3DCoRectMesh\" Dimensions=\"%" PRIu64 " %" PRIu64 " %" PRIu64 "\"/>\n",
          is_flat ? 1 : cells[2] + 1, cells[1] + 1, cells[0] + 1);
  fputs(" <Geometry GeometryType=\"ORIGIN_DXDYDZ\">", xml);
  print_backwards(xml, raster->origin);
  print_backwards(xml, is_flat ? vec(raster->spacing.x, raster->spacing.y, 1) : raster->spacing);
  fprintf(xml, "</Geometry>\n <Attribute Name=\"%s\" Center=\"Cell\" AttributeType=\"Scalar\">",
          raster->name);
  fputs("<DataItem Format=\"HDF\" NumberType=\"Float\" Precision=\"8\" Dimensions=\"", xml);
  for (int axis = raster->dimensions; axis-- > 0;)
    fprintf(xml, "%" PRIu64 "%s", cells[axis], axis ? " " : "");
  fprintf(xml, "\">%s:%s/%s/%s</DataItem></Attribute>\n", file_name, frame,
          is_of_patches ? PATCHES_GROUP : SUBSTANCES_GROUP, raster->name);
  end_grid(&text, reader,
           series_of(index, is_of_patches ? XDMF_PATCH_INFIX : XDMF_SUBSTANCE_INFIX, raster->name));
}

static void add_frame(XdmfIndex *index, Hdf5Reader *reader, const char *file_name, const char *frame) {
  OutputTables output_tables = {0};
  add_agents(index, reader, file_name, frame, &output_tables.arena);
  add_fluid(index, reader, file_name, frame, &output_tables.arena);
  output_tables_read_grids(&output_tables, reader, frame);
  for (size_t i = 0; i < output_tables.substances.count; i++)
    add_raster(index, reader, file_name, frame, &output_tables.substances.items[i], false);
  for (size_t i = 0; i < output_tables.patches.count; i++)
    add_raster(index, reader, file_name, frame, &output_tables.patches.items[i], true);
  output_tables_free(&output_tables);
}

void xdmf_add_file(XdmfIndex *index, const char *path, const char *name) {
  Hdf5Reader reader = hdf5_reader_open(path);
  Arena arena = {0};
  StringList groups = hdf5_reader_list(&reader, "/", &arena);
  for (size_t i = 0; i < groups.count; i++) {
    const char *group = groups.items[i];
    if (strcmp(group, "agents") == 0)
      add_frame(index, &reader, name, "");
    else if (is_plain(group) && strncmp(group, FRAME_PREFIX, strlen(FRAME_PREFIX)) == 0)
      add_frame(index, &reader, name, arena_adopt(&arena, memory_printf("/%s", group)));
  }
  free((void *)groups.items);
  arena_free(&arena);
  hdf5_reader_close(&reader);
}

bool xdmf_write(XdmfSeries *series, const char *path, Error *error) {
  WholeFile file;
  if (!whole_file_open(&file, path, error)) return false;
  fputs("<?xml version=\"1.0\"?>\n<!-- Written by holon " PACKAGE_VERSION
        ". The provenance is in each HDF5 file. -->\n"
        "<Xdmf Version=\"2.0\">\n<Domain>\n<Grid Name=\"run\" GridType=\"Collection\" "
        "CollectionType=\"Temporal\">\n",
        file.stream);
  for (size_t i = 0; i < series->grids.count; i++) fputs(series->grids.items[i], file.stream);
  fputs("</Grid>\n</Domain>\n</Xdmf>\n", file.stream);
  series->written = series->grids.count;
  return whole_file_close(&file, error);
}

void xdmf_free(XdmfIndex *index) {
  for (size_t i = 0; i < index->count; i++) {
    XdmfSeries *series = &index->items[i];
    for (size_t k = 0; k < series->grids.count; k++) free(series->grids.items[k]);
    free((void *)series->grids.items);
    free(series->infix);
  }
  free(index->items);
}
