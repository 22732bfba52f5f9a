// The program's entry point.
#include "engine/holon.h"

int main(int argc, char **argv) {
  return holon_main(argc, argv);
}
