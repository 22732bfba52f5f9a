// The two comment lines that head holon's copy of a model. The first tells it from a model that a person
// wrote, which must never be replaced. The second is JSON: the "version" that wrote it, the SHA-256 of its
// "inputs", and the text that the command line "replaced" in the original. Nothing here is collective.
#pragma once

#include <jansson.h>

#define COPY_MARK "# Written by holon: the model as it was run. Running this file repeats the run.\n"
#define COPY_NOTES_LEAD "# holon: "

// NULL unless the file is such a copy. Release with json_decref().
json_t *copy_notes_read(const char *path);
