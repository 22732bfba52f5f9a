// Decimal numbers as people write them, with a point or a comma.
#pragma once

#include <stdbool.h>

typedef enum {
  NUMERAL_VALID,
  NUMERAL_MALFORMED, // includes nan, inf and hexadecimal
  NUMERAL_GROUPED,   // has separators that do not mark off thousands, as in 1,23,4.5
  NUMERAL_TOO_LARGE,
} NumeralKind;

typedef struct {
  NumeralKind kind;
  double value;   // with the mark taken as a decimal one
  char mark;      // '.', ',' or 0
  bool may_group; // the mark could as well be a thousands separator, as in 1,250
  char group;     // what separates thousands for certain, as in 1,234.5: '.', ',', ' ' for any other, or 0
} Numeral;

// The whole of `text` must be the number.
Numeral numeral_parse(const char *text);
// As strtod(), but a comma between digits is a decimal mark too. For formats that put blanks between numbers.
double numeral_scan(const char *text, char **end);
