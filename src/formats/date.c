// Reads dates.
#include "formats/date.h"

#include <ctype.h>
#include <math.h>
#include <stdbool.h>
#include <string.h>
#include <strings.h>

enum { MONTHS = 12, LONGEST_NUMBER = 4 };

typedef struct {
  int value, digits; // a month's name has none
} DatePart;

static bool read_number(const char **at, DatePart *part) {
  *part = (DatePart){0};
  for (; isdigit((unsigned char)**at) && part->digits < LONGEST_NUMBER; ++*at, part->digits++)
    part->value = 10 * part->value + (**at - '0');
  return part->digits > 0 && !isdigit((unsigned char)**at);
}

static bool read_month(const char **at, DatePart *part) {
  static const char *const names[MONTHS] = {"january",   "february", "march",    "april",
                                            "may",       "june",     "july",     "august",
                                            "september", "october",  "november", "december"};
  size_t length = 0;
  while (isalpha((unsigned char)(*at)[length])) length++;
  *part = (DatePart){0};
  for (int month = 0; month < MONTHS && length >= 3; month++)
    if (strncasecmp(*at, names[month], length) == 0) part->value = month + 1;
  *at += length;
  return part->value > 0;
}

// As a fraction of the day. A zone other than UTC would need a decision, and is not taken.
static double read_time(const char *at) {
  if (!*at) return 0;
  if (*at != 'T' && *at != ' ') return NAN;
  double seconds = 0;
  DatePart part, hour = {0};
  int parts = 0;
  for (int unit = 3600; unit > 0 && (parts == 0 || *at == ':'); unit /= 60, parts++) {
    at++;
    if (!read_number(&at, &part) || part.value >= (parts == 0 ? 24 : 60)) return NAN;
    if (parts == 0) hour = part;
    seconds += part.value * unit;
  }
  if (*at == '.') at += 1 + strspn(at + 1, "0");
  at += *at == ' ';
  bool is_late = strcasecmp(at, "PM") == 0;
  if ((is_late || strcasecmp(at, "AM") == 0) && hour.value >= 1 && hour.value <= 12)
    seconds += 12 * 3600 * (is_late - (hour.value == 12));
  else if (*at && strcmp(at, "Z") != 0 && strcmp(at, "+00:00") != 0 && strcmp(at, "UTC") != 0)
    return NAN;
  return parts > 1 ? seconds / (24 * 3600) : NAN;
}

static double days_of(int year, int month, int day) {
  static const int lengths[MONTHS] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
  bool is_leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
  if (year < 1 || month < 1 || month > MONTHS || day < 1 ||
      day > lengths[month - 1] + (is_leap && month == 2))
    return NAN;
  int past = year - 1,
      days = 365 * past + past / 4 - past / 100 + past / 400 + (is_leap && month > 2) + day - 1;
  for (int earlier = 1; earlier < month; earlier++) days += lengths[earlier - 1];
  const int before_1970 = 719162;
  return days - before_1970;
}

static int full_year(DatePart year, double near) {
  if (year.digits != 2) return year.digits == 4 ? year.value : 0;
  return year.value + 100 * (int)floor((1970 + near / 365.2425 - year.value) / 100 + 0.5);
}

double date_parse(const char *text, DateOrder order, double near) {
  DatePart parts[3];
  const char *at = text;
  for (int i = 0; i < 3; i++) {
    if (i > 0) at += strspn(at, "-/., ");
    if (!(isalpha((unsigned char)*at) ? read_month : read_number)(&at, &parts[i])) return NAN;
  }
  double time = read_time(at);
  if (parts[2].digits == 0) return NAN;
  if (parts[0].digits == 4) return days_of(parts[0].value, parts[1].value, parts[2].value) + time;
  bool names_month = parts[0].digits == 0 || parts[1].digits == 0;
  // 21-03-01 may begin with its year too.
  if (parts[0].digits + parts[1].digits == 0 || (!names_month && parts[2].digits == 2 && strchr(text, '-')))
    return NAN;
  int month = names_month ? parts[0].digits != 0 : order == DAY_FIRST;
  return days_of(full_year(parts[2], near), parts[month].value, parts[!month].value) + time;
}
