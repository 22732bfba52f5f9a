// Reads the header of a VTK file in XML.
// Parsing stops where the wanted numbers begin. What follows may be large, and need not be XML at all.
#include "base/spelling.h"
#include "formats/numeral.h"
#include "formats/vtk.h"

#include <ctype.h>
#include <errno.h>
#include <expat.h>
#include <string.h>

enum { CHUNK_BYTES = 1 << 14 };

typedef const XML_Char **Attributes;

typedef struct {
  const char *path;
  Error *error;
  XML_Parser parser;
  int depth;
  bool finished;
} Xml;

static bool same(const char *a, const char *b) {
  return strcmp(a, b) == 0;
}

static const char *attribute(Attributes attributes, const char *key, const char *otherwise) {
  for (; *attributes; attributes += 2)
    if (same(attributes[0], key)) return attributes[1];
  return otherwise;
}

static void xml_finish(Xml *xml) {
  xml->finished = true;
  XML_StopParser(xml->parser, XML_FALSE);
}

PRINTF_LIKE(2) static void xml_fail(Xml *xml, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  error_at_list(xml->error, (Origin){xml->path, (long)XML_GetCurrentLineNumber(xml->parser)}, format,
                arguments);
  va_end(arguments);
  xml_finish(xml);
}

static void xml_numbers(Xml *xml, Attributes attributes, const char *key, const char *otherwise,
                        double *values, int count) {
  const char *text = attribute(attributes, key, otherwise), *at = text;
  bool good = true;
  for (int i = 0; i < count; i++) {
    char *end;
    values[i] = numeral_scan(at, &end);
    good &= end != at && isfinite(values[i]);
    at = end;
  }
  if (!good || at[strspn(at, " ")])
    xml_fail(xml, "%s is \"%.80s\"; write %d number%s", key, text, count, count == 1 ? "" : "s");
}

// The handlers get `xml`, which leads their own structure.
static bool xml_parse(Xml *xml, XML_StartElementHandler begin, XML_EndElementHandler end,
                      XML_CharacterDataHandler text) {
  FILE *stream = fopen(xml->path, "rb");
  if (!stream)
    return error_at(xml->error, (Origin){xml->path, 0}, "cannot open the file (%s); check the path",
                    strerror(errno));
  xml->parser = XML_ParserCreate(NULL);
  XML_SetUserData(xml->parser, xml);
  XML_SetElementHandler(xml->parser, begin, end);
  XML_SetCharacterDataHandler(xml->parser, text);
  char chunk[CHUNK_BYTES];
  for (size_t count = 1; count > 0 && !xml->finished;) {
    count = fread(chunk, 1, sizeof chunk, stream);
    if (XML_Parse(xml->parser, chunk, (int)count, count == 0) == XML_STATUS_ERROR && !xml->finished)
      xml_fail(xml, "the XML is broken (%s); write the file again",
               XML_ErrorString(XML_GetErrorCode(xml->parser)));
  }
  XML_ParserFree(xml->parser);
  fclose(stream);
  return xml->error->status == STATUS_OK;
}

typedef struct {
  Xml xml;
  const char *name;
  VtkImage *image;
  double extent[6];
  bool has_extent, in_data, in_cells;
  enum { SEEKING_ARRAY, SEEKING_TEXT, SEEKING_APPENDIX, SEEKING_MARK, FOUND } stage;
  int text_depth; // of the element whose text holds the numbers
  off_t mark_after;
  Spelling others;
  Arena names;
} ImageSearch;

static void read_root(ImageSearch *search, const char *element, Attributes attributes) {
  const char *type = attribute(attributes, "type", element),
             *compressor = attribute(attributes, "compressor", "");
  if (!same(element, "VTKFile") || !same(type, "ImageData"))
    xml_fail(&search->xml, "this is %.80s, not VTK's ImageData; in ParaView, use Resample To Image", type);
  if (compressor[0] && !same(compressor, "vtkZLibDataCompressor"))
    xml_fail(&search->xml, "%.80s is not supported; write the file with ZLib, or with no compressor",
             compressor);
  search->image->array =
      (VtkArray){.header_width = same(attribute(attributes, "header_type", ""), "UInt64") ? 8 : 4,
                 .big_endian = same(attribute(attributes, "byte_order", ""), "BigEndian"),
                 .compressed = compressor[0]};
}

static void read_grid(ImageSearch *search, Attributes attributes) {
  Xml *xml = &search->xml;
  FlowGrid *grid = &search->image->grid;
  double direction[9];
  xml_numbers(xml, attributes, "WholeExtent", "", search->extent, 6);
  xml_numbers(xml, attributes, "Origin", "0 0 0", grid->origin.at, 3);
  xml_numbers(xml, attributes, "Spacing", "1 1 1", grid->spacing.at, 3);
  xml_numbers(xml, attributes, "Direction", "1 0 0 0 1 0 0 0 1", direction, 9);
  for (int i = 0; i < 9; i++)
    if (fabs(direction[i] - (i % 4 == 0)) > 1e-9)
      xml_fail(xml, "the grid's Direction turns it; resample the flow on a grid along the axes");
  for (int axis = 0; axis < 3; axis++) {
    double low = search->extent[2 * axis], points = search->extent[2 * axis + 1] - low + 1;
    if (points >= 1 && points <= MAX_GRID_POINTS && points == floor(points))
      grid->points[axis] = (uint64_t)points;
    else
      xml_fail(xml, "WholeExtent gives %g points along %c; give from 1 to %d", points, 'x' + axis,
               MAX_GRID_POINTS);
    grid->origin.at[axis] += low * grid->spacing.at[axis];
  }
  search->has_extent = true;
}

static void check_piece(ImageSearch *search, Attributes attributes) {
  double extent[6];
  xml_numbers(&search->xml, attributes, "Extent", "", extent, 6);
  for (int i = 0; i < 6; i++)
    if (extent[i] != search->extent[i])
      xml_fail(&search->xml, "the piece's Extent is not the WholeExtent; write the image in one piece");
}

static uint64_t read_whole(Xml *xml, Attributes attributes, const char *key, const char *otherwise) {
  double value;
  xml_numbers(xml, attributes, key, otherwise, &value, 1);
  if (value >= 0 && value < 0x1p53 && value == floor(value)) return (uint64_t)value;
  xml_fail(xml, "%s is %g; write a whole number", key, value);
  return 0;
}

static void read_array(ImageSearch *search, Attributes attributes) {
  Xml *xml = &search->xml;
  const char *name = attribute(attributes, "Name", ""), *type = attribute(attributes, "type", ""),
             *format = attribute(attributes, "format", "");
  if (!same(name, search->name)) {
    spelling_offer(&search->others, arena_adopt(&search->names, memory_printf("%.80s", name)));
    return;
  }
  VtkImage *image = search->image;
  if (!same(type, "Float32") && !same(type, "Float64"))
    xml_fail(xml, "array '%.80s' is of type '%.80s'; write it as Float32 or Float64", name, type);
  image->array.width = same(type, "Float32") ? 4 : 8;
  image->grid.of_cells = search->in_cells;
  image->grid.components = read_whole(xml, attributes, "NumberOfComponents", "1");
  if (same(format, "appended")) {
    image->array.offset = read_whole(xml, attributes, "offset", "");
    search->stage = SEEKING_APPENDIX;
  } else if (same(format, "ascii") || same(format, "binary")) {
    image->array.encoding = same(format, "ascii") ? VTK_TEXT : VTK_BASE64;
    search->stage = SEEKING_TEXT;
    search->text_depth = xml->depth;
  } else {
    xml_fail(xml, "array '%.80s' has the format '%.80s'; write ascii, binary or appended", name, format);
  }
}

// Its text may be no XML, so the mark at which it starts is looked for afterwards.
static void read_appendix(ImageSearch *search, Attributes attributes) {
  XML_Parser parser = search->xml.parser;
  search->image->array.encoding = same(attribute(attributes, "encoding", ""), "raw") ? VTK_RAW : VTK_BASE64;
  search->mark_after = XML_GetCurrentByteIndex(parser) + XML_GetCurrentByteCount(parser);
  search->stage = SEEKING_MARK;
}

static void XMLCALL begin_in_image(void *context, const XML_Char *element, Attributes attributes) {
  ImageSearch *search = context;
  int depth = ++search->xml.depth;
  if (depth == 1) {
    read_root(search, element, attributes);
  } else if (depth == 2 && same(element, "AppendedData")) {
    if (search->stage == SEEKING_APPENDIX) read_appendix(search, attributes);
    xml_finish(&search->xml);
  } else if (search->stage != SEEKING_ARRAY) {
    return;
  } else if (depth == 2 && same(element, "ImageData")) {
    read_grid(search, attributes);
  } else if (depth == 3 && search->has_extent && same(element, "Piece")) {
    check_piece(search, attributes);
  } else if (depth == 4) {
    search->in_cells = same(element, "CellData");
    search->in_data = search->has_extent && (search->in_cells || same(element, "PointData"));
  } else if (depth == 5 && search->in_data && same(element, "DataArray")) {
    read_array(search, attributes);
  }
}

static void XMLCALL end_in_image(void *context, const XML_Char *element) {
  (void)element;
  ImageSearch *search = context;
  if (search->xml.depth-- == search->text_depth && search->stage == SEEKING_TEXT)
    xml_fail(&search->xml, "array '%.80s' is empty; write the file again", search->name);
}

static void XMLCALL text_in_image(void *context, const XML_Char *text, int length) {
  ImageSearch *search = context;
  if (search->stage != SEEKING_TEXT || search->xml.depth != search->text_depth) return;
  int blanks = 0;
  while (blanks < length && isspace((unsigned char)text[blanks])) blanks++;
  if (blanks == length) return;
  search->image->array.offset = (uint64_t)(XML_GetCurrentByteIndex(search->xml.parser) + blanks);
  search->stage = FOUND;
  xml_finish(&search->xml);
}

static void find_mark(ImageSearch *search) {
  FILE *stream = fopen(search->xml.path, "rb");
  if (!stream) return;
  char mark = 0;
  if (fseeko(stream, search->mark_after, SEEK_SET) == 0 && fscanf(stream, " %c", &mark) == 1 && mark == '_') {
    search->image->array.offset += (uint64_t)ftello(stream);
    search->stage = FOUND;
  }
  fclose(stream);
}

bool vtk_xml_describe(const char *path, const char *name, VtkImage *image, Error *error) {
  ImageSearch search = {
      .xml = {.path = path, .error = error}, .name = name, .image = image, .others = {.word = name}};
  if (xml_parse(&search.xml, begin_in_image, end_in_image, text_in_image) && search.stage == SEEKING_MARK)
    find_mark(&search);
  if (search.stage == SEEKING_ARRAY)
    error_at(error, (Origin){path, 0}, "there is no array '%.80s' of points or cells%s", name,
             search.others.offered ? spelling_hint(&search.others) : "; write the velocity into the file");
  else if (search.stage != FOUND)
    error_at(error, (Origin){path, 0},
             "array '%.80s' needs AppendedData that starts with '_', and there is none; write the file again",
             name);
  arena_free(&search.names);
  return error->status == STATUS_OK;
}

typedef struct {
  Xml xml;
  VtkDataSets *sets;
  Arena *arena;
} Collection;

static void read_data_set(Collection *collection, Attributes attributes) {
  Xml *xml = &collection->xml;
  VtkDataSet set;
  xml_numbers(xml, attributes, "timestep", "0", &set.time, 1);
  set.path = arena_adopt(collection->arena, memory_printf("%s", attribute(attributes, "file", "")));
  set.line = (long)XML_GetCurrentLineNumber(xml->parser);
  VtkDataSets *sets = collection->sets;
  LIST_PUSH(*sets, set);
  size_t at = sets->count - 1;
  for (; at > 0 && sets->items[at - 1].time > set.time; at--) sets->items[at] = sets->items[at - 1];
  sets->items[at] = set;
  if (at > 0 && sets->items[at - 1].time == set.time)
    xml_fail(xml, "a second file has the timestep %g; write each frame as one file", set.time);
}

static void XMLCALL begin_in_collection(void *context, const XML_Char *element, Attributes attributes) {
  if (same(element, "DataSet")) read_data_set(context, attributes);
}

bool vtk_xml_list(const char *path, VtkDataSets *sets, Arena *arena, Error *error) {
  *sets = (VtkDataSets){0};
  Collection collection = {{.path = path, .error = error}, sets, arena};
  xml_parse(&collection.xml, begin_in_collection, NULL, NULL);
  if (sets->count == 0)
    return error_at(error, (Origin){path, 0}, "there is no DataSet; list the frames' files");
  arena_adopt(arena, sets->items);
  return error->status == STATUS_OK;
}
