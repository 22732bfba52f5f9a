// Reads what a model says of bonds.
#pragma once

#include "features/links/bond_settings.h"
#include "language/vocabulary.h"

void bonds_load(Loader *loader, Yaml *root);
void bonds_read_bond(Parser *parser, const Word *word, Action action, ActionList *actions);
void bonds_read_unbond(Parser *parser, const Word *word, Action action, ActionList *actions);
// Once the masses are known: refuses bonds that are too stiff for the time step.
void bonds_check_step(Loader *loader, Yaml *root);
