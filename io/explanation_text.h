// Small pieces of a model's explanation, printed to standard output.
#pragma once

#include "formats/csv.h"
#include "formats/yaml.h"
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

// Where a list is expected, one item may stand alone.
size_t item_count(const Yaml *list);
const Yaml *item_at(const Yaml *list, size_t index);

// These print whole lines, or none for what is empty: the value, each entry of a map, and each item of a
// list.
void print_clause(const char *lead, const Yaml *yaml);
void print_assignments(const char *lead, const Yaml *map);
void print_entries(const char *lead, const Yaml *list);
// Hidden fields go by their group's name, such as "the plan".
void print_fields(const Model *model, const char *lead, const bool *chosen);
// Ends the line that introduces a rule, a flow or an event.
void print_occasion(const Model *model, const Yaml *entry);
// A line of them, if there are any. Accepts NULL.
void print_skipped_columns(const Csv *csv);
