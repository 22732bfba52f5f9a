// A category: a kind of value that is one of a few labels, such as the stages of an illness.
#pragma once

#include <stddef.h>

// A value is its label's number, from 1, and fits a byte. NO_LABEL is that of a missing agent, or of one
// whose type lacks the variable.
enum { NO_LABEL = 0, MAX_LABELS = 255 };

typedef struct {
  const char *name;
  const char *const *labels; // by number; that of NO_LABEL is ""
  size_t count;              // without that one
} Category;

// Of the label that a file's text stands for, as in spelling_stands_for(); or NO_LABEL.
int category_find(const Category *category, const char *text);
// What a message says of text that is no label, as in "which is no label of 'sex'; use one of: F, M".
// Release with free().
char *category_objection(const Category *category, const char *text);
