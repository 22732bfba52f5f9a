// What a model's file says, whatever the values of its parameters. A key is refused for having no effect only
// on these grounds, so that a sweep over a switch keeps working. Any part may be NULL.
#pragma once

#include "language/loader.h"

// Whether some key or text in the part, at any depth, has this whole name in it.
bool written_mentions(const Yaml *yaml, const char *name);
bool written_has_any(const Yaml *map, const char *const *keys);
// Whether the part is there, and names no parameter.
bool written_is_literal(const Loader *loader, const Yaml *yaml);
bool written_is_zero(Loader *loader, const Yaml *yaml);
// Of a key that is a switch or a map of settings: whether it is on for some values of the parameters, and
// whether for all.
bool written_may_be_on(Loader *loader, const Yaml *map, const char *key);
bool written_is_on(Loader *loader, const Yaml *map, const char *key);
// Whether any type may have this key on.
bool written_for_some_type(Loader *loader, const char *key);

// Refuses whichever of the keys the map has, as "'KEY' has no effect, since WHY". See loader_refuse().
void written_refuse_keys(Loader *loader, const Yaml *map, const char *const *keys, const char *why);
