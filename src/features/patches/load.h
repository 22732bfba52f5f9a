// Reads `patches`, and the words that go with them.
#pragma once

#include "features/patches/settings.h"
#include "language/vocabulary.h"
#include "loader/load_sources.h"

extern const Word PATCH_WORDS[];

// These are the loader's stages, in order.
void patches_declare(Loader *loader, Yaml *root);
void patches_add_variables(Loader *loader, Yaml *root);
void patches_check(Loader *loader, Yaml *root);

void patches_place_source(Loader *loader, Source *source, const SourceEntry *entry);
