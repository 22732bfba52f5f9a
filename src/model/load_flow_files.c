// Flows that are read from files.
#include "model/living.h"

void flow_files_load(Loader *loader, Yaml *root) {
  (void)loader;
  (void)root;
}

Value flow_files_shear_rate(Parser *parser) {
  parser_fail(parser, "'shear_rate' needs a flow that is read from a file");
}
