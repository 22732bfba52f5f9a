// The parts of the loader that read substances, bonds, growth and imported flows.
#pragma once

#include "model/parser.h"

// load_substances.c
void substances_load(Loader *loader, const Yaml *root);
// NO_INDEX if there is none of that name.
int substances_find(const Model *model, const char *name);
// Its value where `agent` is or, if that is NULL, where one is oneself.
Value substances_value_at(Parser *parser, int substance, const Value *agent);
// These two are called like functions_call().
Value substances_read_gradient(Parser *parser);
Value substances_read_amount(Parser *parser);
// Actions are read after the opening bracket, and leave the closing one.
// `action.kind` is ACTION_SECRETE or ACTION_ABSORB.
void substances_read_exchange(Parser *parser, Action action, ActionList *actions);

// load_bonds.c
void bonds_load(Loader *loader, const Yaml *yaml);
// `action.kind` is ACTION_BOND or ACTION_UNBOND.
void bonds_read_action(Parser *parser, Action action, ActionList *actions);

// load_growth.c
void lineage_load(Loader *loader, const Yaml *lineage);
void growth_read_grow(Parser *parser, Action action, ActionList *actions);

// load_flow_files.c
void flow_files_load(Loader *loader, Yaml *root);
Value flow_files_shear_rate(Parser *parser);
