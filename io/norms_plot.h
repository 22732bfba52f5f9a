// Inferred norms as an SVG picture, after Figure 2 of Lacroix and Mathieu: a diamond for a norm's defaults,
// and a rectangle for its domains, the darker the greater its share. Each column is drawn against the first.
#pragma once

#include "inference/inference.h"

bool norms_plot_write(const Inference *inference, const Records *records, const Selection *selection,
                      const char *path, Error *error);
