// Chooses the skin of the pair list from the cost of earlier lists.
#include "neighbours/skin.h"

#include <math.h>

// A list costs least when it makes about this many idle tests, in its life, for each agent in a rebuild.
static const double best_idle_tests = 16;
// Those tests grow as about this power of the skin.
static const double growth = 2.5;
static const double longest_stride = 0.3, least_stretch = -1.2, most_stretch = 2;

double skin_choose(SkinChoice *choice, double usual, SkinRecord last) {
  uint32_t age = last.step - choice->made_at;
  choice->made_at = last.step;
  if (age > 0 && choice->brief <= 2 && last.idle_pairs >= 0) {
    double stride = log(best_idle_tests / fmax(last.idle_pairs * age, 1)) / growth;
    // A list that something else ended would have lasted no longer for being wider.
    stride = fmax(-longest_stride, fmin(stride, last.disturbed ? 0 : longest_stride));
    choice->stretch = fmax(least_stretch, fmin(choice->stretch + stride, most_stretch));
  }
  if (age > 0) choice->brief = age == 1 && (last.disturbed || 2 * last.drift > usual) ? choice->brief + 1 : 0;
  // A skin is wasted on lists that would last a single step anyway.
  return choice->brief > 2 ? 0 : usual * exp(choice->stretch);
}
