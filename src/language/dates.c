// Tells the dates in an expression from subtractions and divisions.
#include "language/dates.h"

#include "formats/date.h"

#include <ctype.h>
#include <string.h>

enum { YEAR_DIGITS = 4, ISO_LENGTH = 10 };

static const char digits[] = "0123456789";

// Up to three runs of digits, with one and the same sign between them and no space.
typedef struct {
  size_t digits[3], length;
  char sign;
} DateShape;

static DateShape shape_of(const char *text) {
  DateShape shape = {.length = strspn(text, digits)};
  shape.digits[0] = shape.length;
  shape.sign = text[shape.length];
  bool has_sign = shape.sign && strchr("-/.", shape.sign);
  for (int i = 1; has_sign && i < 3 && text[shape.length] == shape.sign; i++) {
    shape.digits[i] = strspn(text + shape.length + 1, digits);
    if (shape.digits[i] == 0) break;
    shape.length += 1 + shape.digits[i];
  }
  return shape;
}

static bool is_short(size_t count) {
  return count == 1 || count == 2;
}

static bool begins_with_year(DateShape shape) {
  return shape.digits[0] == YEAR_DIGITS && is_short(shape.digits[1]) && is_short(shape.digits[2]);
}

static const char *copy_of(Loader *loader, const char *text, size_t length) {
  return arena_adopt(&loader->scratch, memory_printf("%.*s", (int)length, text));
}

static const Yaml *written_start(const Loader *loader) {
  return yaml_get(yaml_get(loader->model->document, "time"), "start");
}

double dates_start(Loader *loader) {
  const Yaml *start = written_start(loader);
  if (!start) return NAN;
  const char *text = loader_text(loader, drawings_spelt_out(loader, start));
  double days = strspn(text, digits) == YEAR_DIGITS ? date_parse(text, DAY_FIRST, 0) : NAN;
  if (isnan(days))
    loader_fail(loader, start->origin,
                "'start' is the date at time 0, not '%.80s'; write it as in 2021-03-01", text);
  return days;
}

static void refuse_other_spelling(Parser *parser, const char *text, DateShape shape) {
  const char *whole = copy_of(parser->loader, text, shape.length);
  bool is_month = shape.digits[0] == YEAR_DIGITS && shape.sign == '-' && shape.digits[1] == 2 &&
                  shape.digits[2] == 0 && strtod(text + YEAR_DIGITS + 1, NULL) <= 12;
  bool is_dashed =
      shape.sign == '-' && shape.length == strlen("01-03-21") && shape.digits[0] == 2 && shape.digits[1] == 2;
  if (is_month || is_dashed || !isnan(date_parse(whole, DAY_FIRST, 0)) ||
      !isnan(date_parse(whole, MONTH_FIRST, 0)))
    parser_fail(parser,
                "'%s' looks like a date; write that as in 2021-03-01 or, for arithmetic, put spaces around "
                "the signs",
                whole);
}

size_t dates_read(Parser *parser, const char *text, double *days) {
  Loader *loader = parser->loader;
  DateShape shape = shape_of(text);
  if (shape.digits[1] == 0) return 0;
  if (!written_start(loader)) {
    if (begins_with_year(shape) && shape.sign == '-' && shape.length == ISO_LENGTH &&
        !isnan(date_parse(copy_of(loader, text, shape.length), DAY_FIRST, 0)))
      parser_refuse(parser,
                    "'%.10s' is a date; give the date at time 0, as in 'time: {start: 2021-03-01}' or, to "
                    "subtract, put spaces around the signs",
                    text);
    return 0;
  }
  if (!begins_with_year(shape) || shape.sign != '-') {
    refuse_other_spelling(parser, text, shape);
    return 0;
  }
  if (text[shape.length] == 'T') shape.length += strspn(text + shape.length, "0123456789T:Z");
  const char *date = copy_of(loader, text, shape.length);
  *days = date_parse(date, DAY_FIRST, 0) - dates_start(loader);
  if (isnan(*days))
    parser_fail(parser, "'%.40s' is no date; write year, month and day, as in 2021-03-01", date);
  return shape.length;
}

// `seen` has the parameters that have been looked at, and `pending` takes the texts of new ones.
static bool has_date(Loader *loader, const char *text, StringList *pending, Map *seen) {
  for (size_t length = 0; *text; text += length ? length : 1) {
    DateShape shape = shape_of(text);
    if (begins_with_year(shape) && shape.sign == '-') return true;
    for (length = 0; isalnum((unsigned char)text[length]) || text[length] == '_';) length++;
    const Definition *named =
        length ? definitions_find(loader, copy_of(loader, text, length), DEFINES_PARAMETER) : NULL;
    uint32_t visit = (uint32_t)seen->count;
    if (named && map_add(seen, (uintptr_t)named, visit) == visit) LIST_PUSH(*pending, named->yaml->text);
  }
  return false;
}

bool dates_are_in(Loader *loader, const Yaml *yaml) {
  if (!yaml || yaml->kind != YAML_TEXT || !written_start(loader)) return false;
  StringList pending = {0};
  Map seen = {0};
  bool found = has_date(loader, yaml->text, &pending, &seen);
  while (!found && pending.count > 0)
    found = has_date(loader, pending.items[--pending.count], &pending, &seen);
  free((void *)pending.items);
  map_free(&seen);
  return found;
}
