// Formats numbers, sizes and durations.
#include "io/number_text.h"

#include "base/error.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

PRINTF_LIKE(1) static NumberText text_of(const char *format, ...) {
  NumberText number;
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(number.text, sizeof number.text, format, arguments);
  va_end(arguments);
  return number;
}

NumberText number_exact(double value) {
  if (isnan(value)) return text_of("nan");
  // %g drops trailing zeros, so DBL_DIG digits cover every shorter form of a normal number.
  for (int digits = isnormal(value) ? DBL_DIG : 1;; digits++) {
    NumberText number = text_of("%.*g", digits, value);
    if (digits == DBL_DECIMAL_DIG || strtod(number.text, NULL) == value) return number;
  }
}

NumberText number_grouped(uint64_t count) {
  if (count < 1000) return text_of("%" PRIu64, count);
  return text_of("%s,%03" PRIu64, number_grouped(count / 1000).text, count % 1000);
}

NumberText number_of(uint64_t count, const char *noun) {
  return text_of("%s %s%s", number_grouped(count).text, noun, count == 1 ? "" : "s");
}

NumberText number_rough(double amount) {
  double rounded = strtod(text_of("%.3g", amount).text, NULL);
  if (rounded >= 1e9) return text_of("%g billion", rounded / 1e9);
  if (rounded >= 1e6) return text_of("%g million", rounded / 1e6);
  return rounded >= 1000 ? number_grouped((uint64_t)rounded) : text_of("%g", rounded);
}

NumberText number_duration(double seconds) {
  if (seconds > 0 && seconds < 0.9995) return text_of("%.3g ms", 1000 * seconds);
  if (seconds < 59.5) return text_of("%.*g s", seconds < 10 ? 2 : 3, seconds);
  double whole = round(seconds), minutes = floor(whole / 60);
  if (minutes < 60) return text_of("%.0f min %02.0f s", minutes, fmod(whole, 60));
  return text_of("%.0f h %02.0f min", floor(minutes / 60), fmod(minutes, 60));
}
