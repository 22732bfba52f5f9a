// Numbers as text: exact for files, rounded for people. Results are values, so a call can be an argument of
// printf: number_exact(x).text.
#pragma once

#include <stdint.h>

typedef struct {
  char text[48];
} NumberText;

// The fewest digits that read back as the same double; "nan", "inf" or "-inf" if it is not finite.
NumberText number_exact(double value);
// "1,234,567".
NumberText number_grouped(uint64_t count);
// "1 step", "1,500 steps". The noun is short, and its plural ends in s.
NumberText number_of(uint64_t count, const char *noun);
// Three digits: "0.25", "350", "12,400", "31.2 million".
NumberText number_rough(double amount);
// "12.5 ms", "2.5 s", "3 min 20 s", "2 h 05 min".
NumberText number_duration(double seconds);
