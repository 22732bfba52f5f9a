// An edge list: a table with a row for each link, as SNAP, Gephi, NetworkX and igraph save it. Nothing is
// collective.
#pragma once

#include "formats/csv.h"

// What a column may give for each link.
typedef struct {
  const char *name;
  bool is_truth;
  const char *const *labels; // unless NULL, it holds the number of one of these, from 1
  size_t label_count;
} EdgeVariable;

typedef struct EdgeList EdgeList;

// NULL on bad input. Borrows the file's texts, and the variables.
EdgeList *edge_list_open(const CsvFile *file, const EdgeVariable *variables, size_t count, Error *error);
// Accepts NULL.
void edge_list_close(EdgeList *list);
const Csv *edge_list_table(const EdgeList *list);
// `values` gets one for each variable, which is NAN if the file gives none. False at the end, or on an error.
bool edge_list_next(EdgeList *list, uint64_t ids[2], double *values, long *line, Error *error);
