// Loads a model from text, through a temporary file.
#include "models.h"

#include "loader/load.h"

#include <check.h>
#include <unistd.h>

Model *test_model(const char *yaml_text, Error *error) {
  char path[] = TEST_MODEL_PATH "XXXXXX";
  FILE *file = fdopen(mkstemp(path), "w");
  ck_assert_ptr_nonnull(file);
  fputs(yaml_text, file);
  ck_assert_int_eq(fclose(file), 0);
  Model *model = model_load(path, &(Overrides){0}, error);
  unlink(path);
  return model;
}

Model *test_good_model(const char *yaml_text) {
  Error error = {0};
  Model *model = test_model(yaml_text, &error);
  ck_assert_msg(model, "%s", error.message);
  return model;
}
