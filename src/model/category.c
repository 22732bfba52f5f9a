// Finds a category's labels by the ways in which files spell them.
#include "model/category.h"

#include "base/memory.h"
#include "base/spelling.h"

int category_find(const Category *category, const char *text) {
  for (size_t label = 1; label <= category->count; label++)
    if (spelling_stands_for(text, category->labels[label])) return (int)label;
  return NO_LABEL;
}

char *category_objection(const Category *category, const char *text) {
  Spelling spelling = {.word = text};
  for (size_t label = 1; label <= category->count; label++)
    spelling_offer(&spelling, category->labels[label]);
  const char *hint = spelling_hint(&spelling);
  return memory_printf("which is no label of '%s'%s", category->name,
                       hint[0] ? hint : "; add it under 'categories'");
}
