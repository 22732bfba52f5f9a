// Small pieces of a model's explanation, printed to standard output.
#pragma once

#include "model/document.h"
#include "model/model.h"

// Prints nothing for a section without entries.
void print_heading(const char *title, size_t entries);
void print_on_one_line(const char *text);
void print_line(const char *lead, const char *text);
void print_vector(const Model *model, Vec vector);
void print_region(const Model *model, const char *lead, int index);
// Such as "every 5 steps".
void print_interval(uint32_t every);
// Prints nothing, not even the lead, if the part is absent.
void print_yaml(const char *lead, const Yaml *yaml);

// A compiled model keeps the lines of its parts but not their words, which this finds again: the map whose
// `key` has its value on `line`. NULL unless there is exactly one.
const Yaml *written_map(const Yaml *document, const char *key, long line);
