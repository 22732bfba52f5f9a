// Parses decimal numbers that have a point or a comma.
#include "formats/numeral.h"

#include "base/memory.h"

#include <math.h>
#include <string.h>

static const char *skip_sign(const char *text) {
  return text + (*text == '+' || *text == '-');
}

static const char *skip_digits(const char *text) {
  while (*text >= '0' && *text <= '9') text++;
  return text;
}

static const char *skip_exponent(const char *text) {
  if (*text != 'e' && *text != 'E') return text;
  const char *digits = skip_sign(text + 1), *end = skip_digits(digits);
  return end > digits ? end : text;
}

static bool looks_grouped(const char *digits) {
  const char *mark = skip_digits(digits);
  if (mark == digits || !*mark || !strchr(".,' ", *mark)) return false;
  return skip_digits(mark + 1) == mark + 4 && digits[strspn(digits, "0123456789.,' ")] == '\0';
}

static double parse_with_comma(const char *text) {
  char *copy = memory_printf("%s", text);
  *strchr(copy, ',') = '.';
  double value = strtod(copy, NULL);
  free(copy);
  return value;
}

static Numeral parse_plain(const char *text) {
  const char *whole = skip_sign(text), *mark = skip_digits(whole);
  bool has_mark = *mark == '.' || *mark == ',';
  const char *fraction = mark + has_mark, *end = skip_digits(fraction);
  if ((mark == whole && end == fraction) || *skip_exponent(end) != '\0')
    return (Numeral){.kind = looks_grouped(whole) ? NUMERAL_GROUPED : NUMERAL_MALFORMED};
  Numeral numeral = {.value = *mark == ',' ? parse_with_comma(text) : strtod(text, NULL)};
  if (has_mark) numeral.mark = *mark;
  numeral.may_group = mark > whole && mark - whole <= 3 && *whole != '0' && end - fraction == 3 && !*end;
  numeral.kind = isfinite(numeral.value) ? NUMERAL_VALID : NUMERAL_TOO_LARGE;
  return numeral;
}

// 0 if the text starts with none. Spreadsheets use two no-break spaces, and in Switzerland an apostrophe.
static size_t separator_length(const char *text) {
  static const char *const separators[] = {",", ".", " ", "'", "\u00a0", "\u202f", "\u2019", "\xa0"};
  for (size_t i = 0; i < LENGTH(separators); i++)
    if (strncmp(text, separators[i], strlen(separators[i])) == 0) return strlen(separators[i]);
  return 0;
}

// Takes the thousands separators out of a number, and returns their kind. 0 if it has none.
static char ungroup(char *text) {
  char *whole = text + (skip_sign(text) - text), *end = whole + (skip_digits(whole) - whole), first = *end;
  size_t length = separator_length(end);
  if (length == 0 || end == whole || end - whole > 3 || *whole == '0') return 0;
  const char *rest = end;
  for (;
       *rest == first && separator_length(rest) == length && skip_digits(rest + length) == rest + length + 3;
       rest += length + 3, end += 3)
    memmove(end, rest + length, 3);
  if (rest == end || *rest == first) return 0;
  memmove(end, rest, strlen(rest) + 1);
  if (first == '.' || first == ',') return first;
  return ' ';
}

Numeral numeral_parse(const char *text) {
  static const char minus[] = "\u2212";
  Numeral numeral = parse_plain(text);
  if (numeral.kind != NUMERAL_MALFORMED && numeral.kind != NUMERAL_GROUPED) return numeral;
  bool has_minus = strncmp(text, minus, strlen(minus)) == 0;
  char *copy = memory_printf("%s%s", has_minus ? "-" : "", has_minus ? text + strlen(minus) : text);
  Numeral mended = parse_plain(copy);
  if (mended.kind != NUMERAL_VALID) {
    char group = ungroup(copy);
    if (group) mended = parse_plain(copy);
    mended.group = group;
  }
  free(copy);
  return mended.kind == NUMERAL_VALID ? mended : numeral;
}

double numeral_scan(const char *text, char **end) {
  double value = strtod(text, end);
  const char *whole = skip_sign(text + strspn(text, " \t\r\n"));
  if (**end != ',' || *end == text || skip_digits(whole) != *end || skip_digits(*end + 1) == *end + 1)
    return value;
  *end += skip_exponent(skip_digits(*end + 1)) - *end;
  char *copy = memory_printf("%.*s", (int)(*end - text), text);
  value = parse_with_comma(copy);
  free(copy);
  return value;
}
