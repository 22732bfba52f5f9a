#include "io/norms_plot.h"

#include "base/whole_file.h"

#include <math.h>

// In pixels.
enum { WIDTH = 640, HEIGHT = 440, LEFT = 80, RIGHT = 610, TOP = 44, BOTTOM = 380 };
enum { MOST_DOTS = 2000 };

typedef struct {
  double low, high;
  int first, last; // the pixels of those
} Axis;

static Axis axis_over(CutNormal extent, int first, int last) {
  double margin = fmax(0.03 * (extent.high - extent.low), 1e-6 * fabs(extent.high) + 1e-100);
  return (Axis){extent.low - margin, extent.high + margin, first, last};
}

static double pixel_of(Axis axis, double value) {
  return axis.first + (value - axis.low) / (axis.high - axis.low) * (axis.last - axis.first);
}

static void draw_ticks(FILE *file, Axis axis, bool is_upright) {
  double rough = (axis.high - axis.low) / 8, unit = pow(10, floor(log10(rough)));
  double step = unit * (rough > 5 * unit ? 10 : rough > 2 * unit ? 5 : 2);
  for (long tick = lround(ceil(axis.low / step)); (double)tick * step <= axis.high; tick++) {
    double value = (double)tick * step, at = pixel_of(axis, value);
    if (is_upright)
      fprintf(file,
              "<path d='M%d %.1fh-5' stroke='black'/><text x='%d' y='%.1f' text-anchor='end'>%.8g</text>\n",
              LEFT, at, LEFT - 8, at + 4, value);
    else
      fprintf(file, "<path d='M%.1f %dv5' stroke='black'/><text x='%.1f' y='%d'>%.8g</text>\n", at, BOTTOM,
              at, BOTTOM + 20, value);
  }
}

static double largest_share(const Inference *inference) {
  size_t most = 0;
  for (size_t i = 0; i < inference->count; i++)
    most = inference->norms[i].count > most ? inference->norms[i].count : most;
  return (double)most / (double)inference->records;
}

// Against the first column itself, the height is the share.
static void draw_norms(FILE *file, const Inference *inference, size_t column, Axis x, Axis y) {
  for (int layer = 0; layer < 2; layer++)
    for (size_t i = 0; i < inference->count; i++) {
      const InferredNorm *norm = &inference->norms[i];
      double share = (double)norm->count / (double)inference->records;
      CutNormal across = norm->parameters[0],
                up = column ? norm->parameters[column] : (CutNormal){.high = share};
      double at[] = {pixel_of(x, norm->usual[0]), pixel_of(y, column ? norm->usual[column] : share / 2)};
      if (layer == 0)
        fprintf(file, "<path d='M%.1f %.1fH%.1fV%.1fH%.1fz' fill-opacity='%.3f' stroke='#444'/>\n",
                pixel_of(x, across.low), pixel_of(y, up.low), pixel_of(x, across.high), pixel_of(y, up.high),
                pixel_of(x, across.low), 0.4 * share / largest_share(inference));
      else
        fprintf(file,
                "<path d='M%.1f %.1fl6 6-6 6-6-6z' fill='#c0392b' stroke='white'/>"
                "<text x='%.1f' y='%.1f' stroke='white' stroke-width='3' paint-order='stroke'>%zu: "
                "%.0f%%</text>\n",
                at[0], at[1] - 6, at[0], at[1] - 10, i + 1, 100 * share);
    }
}

static void draw_panel(FILE *file, const Inference *inference, const Records *records,
                       const Selection *selection, size_t column) {
  Axis x = axis_over(inference_extent(inference, 0), LEFT, RIGHT),
       y = axis_over(column ? inference_extent(inference, column)
                            : (CutNormal){.high = largest_share(inference)},
                     BOTTOM, TOP);
  for (size_t row = 0; column && row < records->count; row += 1 + (records->count - 1) / MOST_DOTS)
    fprintf(file, "<circle cx='%.1f' cy='%.1f' r='1.2' fill='#5b9bd5'/>\n",
            pixel_of(x, records_row(records, row)[0]), pixel_of(y, records_row(records, row)[column]));
  draw_norms(file, inference, column, x, y);
  draw_ticks(file, x, false);
  draw_ticks(file, y, true);
  fprintf(file, "<path d='M%d %dV%dH%d' fill='none' stroke='black'/>\n", LEFT, TOP, BOTTOM, RIGHT);
  fprintf(file, "<text x='%d' y='%d'>%s</text>\n", (LEFT + RIGHT) / 2, BOTTOM + 44, selection->fields[0]);
  fprintf(file, "<text transform='translate(20 %d) rotate(-90)'>%s</text>\n", (TOP + BOTTOM) / 2,
          column ? selection->fields[column] : "share of the records");
}

bool norms_plot_write(const Inference *inference, const Records *records, const Selection *selection,
                      const char *path, Error *error) {
  WholeFile whole;
  if (!whole_file_open(&whole, path, error)) return false;
  FILE *file = whole.stream;
  size_t panels = inference->width > 1 ? inference->width - 1 : 1;
  fprintf(file,
          "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%zu' font-family='sans-serif' "
          "font-size='13' text-anchor='middle'>\n"
          "<rect width='100%%' height='100%%' fill='white'/>\n"
          "<text x='%d' y='24'>%zu norms from %zu records: defaults, domains and shares</text>\n",
          WIDTH, HEIGHT * panels, (LEFT + RIGHT) / 2, inference->count, inference->records);
  for (size_t panel = 0; panel < panels; panel++) {
    fprintf(file, "<g transform='translate(0 %zu)'>\n", HEIGHT * panel);
    draw_panel(file, inference, records, selection, inference->width > 1 ? panel + 1 : 0);
    fputs("</g>\n", file);
  }
  fputs("</svg>\n", file);
  return whole_file_close(&whole, error);
}
