// What the parts of the loader share that read sites, fields and the actions of agents on them.
#pragma once

#include "model/parser.h"

// load_sites.c
// Before the space is read. Returns the dimensions if the nodes' file sets the space, and otherwise 0.
int sites_declare(Loader *loader, const Yaml *root);
// Once there is a space, or the file is to set it.
void sites_load(Loader *loader, const Yaml *root);
// At the end. Refuses what needs a continuous space.
void sites_check(Loader *loader, const Yaml *root);

// load_site_fields.c
// After every type is declared.
void site_fields_load(Loader *loader, const Yaml *root);
// These two are called after the opening bracket, and after the dot and the field's name.
void site_fields_read_emit(Parser *parser, ActionList *actions);
Value site_fields_read(Parser *parser, const char *name, const Node *site);
// Of the adjacent site in `site`, or of the agent's own if that is NULL.
const Node *node_of_site(Loader *loader, int what, int part, const Node *site);

// site_terms.c
// Called after `here` or `there`.
Value site_terms_read(Parser *parser, bool there);
// Called after the opening bracket.
void site_terms_read_transport(Parser *parser, Action action, ActionList *actions);

// load_choices.c
// Called after the opening bracket, and reads the closing one.
Value choices_read_react(Parser *parser);
// Makes the type's rules from `first` on the actions of which it takes one in a step.
void choices_offer(Loader *loader, Type *type, size_t first);
