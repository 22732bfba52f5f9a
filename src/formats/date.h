// Dates as people and spreadsheets write them.
#pragma once

// How to read 01/02/2021.
typedef enum { DAY_FIRST, MONTH_FIRST } DateOrder;

// The days since 1970 began, with a fraction for any time of day; or not a number if the text is no date in
// that order. A year of two digits is the one nearest to the day `near`. A date that begins with its year, or
// names its month, is the same in both orders.
double date_parse(const char *text, DateOrder order, double near);
