// Writes the walkable area of each floor as WKT.
#include "io/plan_copy.h"

#include "base/whole_file.h"

bool plan_copy_write(const Model *model, const char *path, Error *error) {
  const Building *building = &model->building;
  WholeFile file;
  if (building->floors.count == 0) return true;
  if (!whole_file_open(&file, path, error)) return false;
  fputs("floor\theight\twkt\n", file.stream);
  for (int i = 0; (size_t)i < building->floors.count; i++) {
    Polygons *walkable = building_walkable(building, i);
    char *wkt = polygons_wkt(walkable);
    fprintf(file.stream, "%s\t%.17g\t%s\n", building->floors.items[i].name, building->floors.items[i].height,
            wkt);
    free(wkt);
    polygons_free(walkable);
  }
  return whole_file_close(&file, error);
}
