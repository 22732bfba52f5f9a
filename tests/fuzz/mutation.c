// Most changes to single bytes end at a syntax error. These change whole numbers, words and YAML values too,
// and so reach the code that gives them a meaning.
#include "base/memory.h"
#include "base/random.h"

#include <ctype.h>
#include <string.h>

size_t LLVMFuzzerMutate(uint8_t *bytes, size_t size, size_t most);

static const char *const NUMBERS[] = {
    "0",     "-0",   "1",     "-1",     "2",     "0.5",    "17",         "65",         "257",        "1000",
    "65536", "1e6",  "1e9",   "-1e9",   "1e14",  "1e19",   "1e39",       "1e160",      "1e308",      "-1e308",
    "1e-3",  "1e-6", "1e-12", "1e-160", "1e999", "5e-324", "2147483648", "4294967296", "2000000000", "nan"};
static const char *const VALUES[] = {"",          "''",     "[]",       "{}",      "[[]]", "[{}]",
                                     "{a: 1}",    "a",      "true",     "false",   "step", "[0, 0]",
                                     "[0, 0, 0]", "[a, b]", "1 / 0",    "0 / 0",   "id",   "0",
                                     "[1]",       "{a: }",  "['', '']", "position"};

typedef struct {
  const uint8_t *at;
  size_t size;
} Span;

typedef bool Starts(Span text, size_t at);

static size_t draw(uint64_t *state, size_t count) {
  return random_scramble(++*state) % count;
}

static bool is_in_word(uint8_t letter) {
  return isalnum(letter) || letter == '_';
}

static bool starts_number(Span text, size_t at) {
  return isdigit(text.at[at]) && (at == 0 || (!is_in_word(text.at[at - 1]) && text.at[at - 1] != '.'));
}

static bool starts_word(Span text, size_t at) {
  return isalpha(text.at[at]) && (at == 0 || !is_in_word(text.at[at - 1]));
}

static Span word_at(Span text, size_t at) {
  size_t end = at;
  while (end < text.size && (is_in_word(text.at[end]) || (isdigit(text.at[at]) && text.at[end] == '.')))
    end++;
  return (Span){text.at + at, end - at};
}

static bool starts_key(Span text, size_t at) {
  if (!starts_word(text, at)) return false;
  at += word_at(text, at).size;
  return at < text.size && text.at[at] == ':';
}

// A key and its value, with the lines that are indented under it.
static Span entry_at(Span text, size_t at) {
  size_t column = 0, end = at;
  while (column < at && text.at[at - column - 1] != '\n') column++;
  bool is_in_braces = memchr(text.at + at - column, '{', column);
  for (int depth = 0; end < text.size; end++) {
    uint8_t letter = text.at[end];
    depth +=
        (letter == '(' || letter == '[' || letter == '{') - (letter == ')' || letter == ']' || letter == '}');
    if (depth < 0 || (depth == 0 && letter == ',' && is_in_braces)) break;
    if (depth > 0 || letter != '\n') continue;
    size_t indent = 0;
    while (end + 1 + indent < text.size && text.at[end + 1 + indent] == ' ') indent++;
    if (indent <= column) break;
  }
  return (Span){text.at + at, end - at};
}

static Span value_at(Span text, size_t key) {
  Span entry = entry_at(text, key);
  size_t lead = word_at(text, key).size + 1;
  return (Span){entry.at + lead, entry.size - lead};
}

// Any such place, each as likely as the next; or the size of the text.
static size_t choose(Span text, Starts *starts, uint64_t *state) {
  size_t chosen = text.size;
  for (size_t at = 0, seen = 0; at < text.size; at++)
    if (starts(text, at) && draw(state, ++seen) == 0) chosen = at;
  return chosen;
}

static Span span_of(const char *text) {
  return (Span){(const uint8_t *)text, strlen(text)};
}

// Writes the text with `lead` and `fresh` in place of `old`. 0 if that is too long.
static size_t replace(Span text, Span old, const char *lead, Span fresh, uint8_t *out, size_t most) {
  size_t before = (size_t)(old.at - text.at);
  const Span parts[] = {
      {text.at, before}, span_of(lead), fresh, {old.at + old.size, text.size - before - old.size}};
  size_t size = text.size - old.size + parts[1].size + fresh.size;
  if (size > most) return 0;
  uint8_t *whole = NEW(uint8_t, size), *end = whole;
  for (size_t i = 0; i < LENGTH(parts); i++) end = mempcpy(end, parts[i].at, parts[i].size);
  memcpy(out, whole, size);
  free(whole);
  return size;
}

// 0 if the text has nothing of the kind that was drawn.
static size_t change(Span text, Span donor, uint64_t state, uint8_t *out, size_t most) {
  enum { NUMBER, WORD, ODD_VALUE, VALUE, ENTRY, NO_ENTRY, NEW_ENTRY, KINDS };
  size_t kind = draw(&state, KINDS + 2) % KINDS;
  Starts *starts = kind == NUMBER ? starts_number : kind == WORD ? starts_word : starts_key;
  size_t at = choose(text, starts, &state), from = choose(donor, starts, &state);
  if (at == text.size || from == donor.size) return 0;
  switch (kind) {
  case NUMBER:
    return replace(text, word_at(text, at), "", span_of(NUMBERS[draw(&state, LENGTH(NUMBERS))]), out, most);
  case WORD: return replace(text, word_at(text, at), "", word_at(donor, from), out, most);
  case ODD_VALUE:
    return replace(text, value_at(text, at), " ", span_of(VALUES[draw(&state, LENGTH(VALUES))]), out, most);
  case VALUE: return replace(text, value_at(text, at), "", value_at(donor, from), out, most);
  case ENTRY: return replace(text, entry_at(text, at), "", entry_at(donor, from), out, most);
  case NO_ENTRY: {
    Span entry = entry_at(text, at);
    entry.size += at + entry.size < text.size && entry.at[entry.size] == ',';
    return replace(text, entry, "", span_of(""), out, most);
  }
  default: return replace(text, (Span){text.at + text.size, 0}, "\n", entry_at(donor, from), out, most);
  }
}

size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t most, unsigned seed) {
  Span text = {bytes, size};
  size_t changed = seed % 4 ? change(text, text, random_scramble(seed), bytes, most) : 0;
  return changed ? changed : LLVMFuzzerMutate(bytes, size, most);
}

size_t LLVMFuzzerCustomCrossOver(const uint8_t *bytes, size_t size, const uint8_t *donor, size_t donor_size,
                                 uint8_t *out, size_t most, unsigned seed) {
  return change((Span){bytes, size}, (Span){donor, donor_size}, random_scramble(seed), out, most);
}
