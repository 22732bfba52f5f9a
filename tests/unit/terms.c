// Makes, prints and evaluates random expressions, without the parser or the graph.
#include "terms.h"

#include "base/maths.h"
#include "base/random.h"

#include <string.h>

// From the loosest to the tightest.
typedef enum { CHOICE, EITHER, BOTH, DENIAL, COMPARISON, SUM, PRODUCT, SIGN, POWER, ATOM } Level;

// X(name, text, kinds, value, level, the loosest level that each operand may have without brackets)
// The kinds, n for number and t for truth, are those of the result and then of the operands x, y and z.
#define FORMS(X)                                                                                             \
  X(ONE, "1", "n", 1, ATOM, 0)                                                                               \
  X(ZERO, "0", "n", 0, ATOM, 0)                                                                              \
  X(TWO, "2", "n", 2, ATOM, 0)                                                                               \
  X(THREE, "3", "n", 3, ATOM, 0)                                                                             \
  X(SEVEN, "7", "n", 7, ATOM, 0)                                                                             \
  X(FRACTION, "0.3", "n", 0.3, ATOM, 0)                                                                      \
  X(TRUE, "true", "t", 1, ATOM, 0)                                                                           \
  X(FALSE, "false", "t", 0, ATOM, 0)                                                                         \
  X(STEP, "step", "n", in->step, ATOM, 0)                                                                    \
  X(A, "a", "n", in->self->a, ATOM, 0)                                                                       \
  X(B, "b", "n", in->self->b, ATOM, 0)                                                                       \
  X(C, "c", "n", in->self->c, ATOM, 0)                                                                       \
  X(ILL, "ill", "t", in->self->ill, ATOM, 0)                                                                 \
  X(OTHER_A, "other.a", "n", in->other->a, ATOM, 0)                                                          \
  X(OTHER_B, "other.b", "n", in->other->b, ATOM, 0)                                                          \
  X(OTHER_C, "other.c", "n", in->other->c, ATOM, 0)                                                          \
  X(OTHER_ILL, "other.ill", "t", in->other->ill, ATOM, 0)                                                    \
  X(NUMBER_IF, "$ if $ else $", "nntn", y != 0 ? x : z, CHOICE, EITHER, EITHER, CHOICE)                      \
  X(TRUTH_IF, "$ if $ else $", "tttt", y != 0 ? x : z, CHOICE, EITHER, EITHER, CHOICE)                       \
  X(OR, "$ or $", "ttt", x != 0 || y != 0, EITHER, EITHER, BOTH)                                             \
  X(AND, "$ and $", "ttt", x != 0 && y != 0, BOTH, BOTH, DENIAL)                                             \
  X(NOT, "not $", "tt", x == 0, DENIAL, DENIAL)                                                              \
  X(SAME, "$ == $", "ttt", x == y, COMPARISON, SUM, SUM)                                                     \
  X(EQUAL, "$ == $", "tnn", x == y, COMPARISON, SUM, SUM)                                                    \
  X(UNEQUAL, "$ != $", "tnn", x != y, COMPARISON, SUM, SUM)                                                  \
  X(LESS, "$ < $", "tnn", x < y, COMPARISON, SUM, SUM)                                                       \
  X(AT_MOST, "$ <= $", "tnn", x <= y, COMPARISON, SUM, SUM)                                                  \
  X(MORE, "$ > $", "tnn", x > y, COMPARISON, SUM, SUM)                                                       \
  X(AT_LEAST, "$ >= $", "tnn", x >= y, COMPARISON, SUM, SUM)                                                 \
  X(BETWEEN, "$ < $ <= $", "tnnn", x < y && y <= z, COMPARISON, SUM, SUM, SUM)                               \
  X(ADD, "$ + $", "nnn", x + y, SUM, SUM, PRODUCT)                                                           \
  X(SUBTRACT, "$ - $", "nnn", x - y, SUM, SUM, PRODUCT)                                                      \
  X(MULTIPLY, "$ * $", "nnn", (x * y), PRODUCT, PRODUCT, SIGN)                                               \
  X(MULTIPLY_ADD, "$*$ + $", "nnnn", (x * y) + z, SUM, PRODUCT, SIGN, PRODUCT)                               \
  X(MULTIPLY_TWICE, "$*$*$", "nnnn", (x * y) * z, PRODUCT, PRODUCT, SIGN, SIGN)                              \
  X(DIVIDE, "$ / $", "nnn", x / y, PRODUCT, PRODUCT, SIGN)                                                   \
  X(MODULO, "$ % $", "nnn", modulo(x, y), PRODUCT, PRODUCT, SIGN)                                            \
  X(NEGATE, "-$", "nn", -x, SIGN, SIGN)                                                                      \
  X(RAISE, "$ ^ $", "nnn", power(x, y), POWER, ATOM, SIGN)                                                   \
  X(ROOT, "sqrt(abs($))", "nn", sqrt(fabs(x)), ATOM, CHOICE)                                                 \
  X(FLOOR, "floor($)", "nn", floor(x), ATOM, CHOICE)                                                         \
  X(MIN, "min($, $)", "nnn", fmin(x, y), ATOM, CHOICE, CHOICE)                                               \
  X(MAX, "max($, $, $)", "nnnn", fmax(x, fmax(y, z)), ATOM, CHOICE, CHOICE, CHOICE)

#define FORM_NAME(name, ...) FORM_##name,
typedef enum { FORMS(FORM_NAME) FORM_COUNT } Form;

#define FORM_SYNTAX(name, text, kinds, value, level, ...) {text, kinds, level, {__VA_ARGS__}},
static const struct {
  const char *text, *kinds;
  Level level, operand_levels[3];
} SYNTAX[] = {FORMS(FORM_SYNTAX)};

struct Term {
  Form form;
  TermReach reach;
  int height;
  const Term *operands[3];
  const char *text;
};

// With the sign of y.
static double modulo(double x, double y) {
  double rest = fmod(x, y);
  rest += rest != 0 && (rest < 0) != (y < 0) ? y : 0;
  return rest == x - y * floor(x / y) && rest != y ? rest : NAN;
}

static double power(double x, double y) {
  double result = pow(x, y);
  return result == maths_pow(x, y) && (y != 2 || result == x * x) ? result : NAN;
}

double term_value(const Term *term, const TermInputs *in) {
  double operands[3] = {0};
  for (int i = 0; i < 3 && term->operands[i]; i++) operands[i] = term_value(term->operands[i], in);
  double x = operands[0], y = operands[1], z = operands[2], result = NAN;
  if (isnan(x + y + z)) return NAN;
  switch (term->form) {
#define FORM_VALUE(name, text, kinds, value, ...)                                                            \
  case FORM_##name: result = (value); break;
    FORMS(FORM_VALUE) // NOLINT(bugprone-branch-clone): some forms differ only in their kinds or their text
  default: break;
  }
  return isfinite(result) ? result : NAN;
}

const char *term_text(const Term *term) {
  return term->text;
}

static char *print(const Term *term) {
  TextStream text;
  FILE *stream = text_open(&text);
  const char *rest = SYNTAX[term->form].text;
  for (int i = 0; i < 3 && term->operands[i]; i++) {
    const Term *operand = term->operands[i];
    bool is_loose = SYNTAX[operand->form].level < SYNTAX[term->form].operand_levels[i];
    int length = (int)strcspn(rest, "$");
    fprintf(stream, is_loose ? "%.*s(%s)" : "%.*s%s", length, rest, operand->text);
    rest += length + 1;
  }
  fputs(rest, stream);
  return text_close(&text);
}

static unsigned draw(TermMaker *maker, unsigned choices) {
  return (unsigned)(random_scramble(maker->seed += UINT64_C(0x9e3779b97f4a7c15)) % choices);
}

static Form draw_form(TermMaker *maker, char kind, TermReach reach, bool is_leaf) {
  static const Form leaf_ends[] = {FORM_STEP, FORM_OTHER_A, FORM_NUMBER_IF};
  // Constants fold away, so most leaves read something where they may.
  Form first = !is_leaf                                        ? FORM_NUMBER_IF
               : reach != TERMS_OF_CONSTANTS && draw(maker, 3) ? FORM_STEP
                                                               : FORM_ONE;
  Form end = is_leaf ? leaf_ends[reach] : FORM_COUNT;
  for (;;) {
    Form form = first + draw(maker, end - first);
    if (SYNTAX[form].kinds[0] == kind) return form;
  }
}

static const Term *make(TermMaker *maker, char kind, TermReach reach, int height) {
  const Term **slot = &maker->recent[draw(maker, LENGTH(maker->recent))], *old = *slot;
  if (old && SYNTAX[old->form].kinds[0] == kind && old->reach <= reach && old->height <= height &&
      draw(maker, 3) == 0)
    return old;
  Term *term = ARENA_NEW(&maker->arena, Term, 1);
  *term = (Term){.form = draw_form(maker, kind, reach, height == 0), .reach = reach, .height = height};
  const char *kinds = SYNTAX[term->form].kinds + 1;
  for (size_t i = 0; i < strlen(kinds); i++)
    term->operands[i] = make(maker, kinds[i], reach, draw(maker, 4) ? height - 1 : 0);
  term->text = arena_adopt(&maker->arena, print(term));
  if (height > 0) *slot = term;
  return term;
}

const Term *term_number(TermMaker *maker, TermReach reach, int height) {
  return make(maker, 'n', reach, height);
}

const Term *term_truth(TermMaker *maker, TermReach reach, int height) {
  return make(maker, 't', reach, height);
}
