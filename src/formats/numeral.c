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

Numeral numeral_parse(const char *text) {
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
