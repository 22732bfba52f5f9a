// Sites and arcs from CSV files. Every rank reads all the rows, and keeps its own.
#include "features/sites/draft.h"
#include "formats/graph_files.h"
#include "partition/mail.h"

#include <inttypes.h>

// Sites with near ids are often near, so runs of them stay together.
enum { RUN_BITS = 6, CHECK_EVERY = 1 << 16 };

typedef struct {
  uint64_t id;
  Vec point;
  long line;
} Listed;

typedef struct {
  uint32_t from; // an index of `listed`
  DraftArc arc;  // its length is 0 until it is known
} HalfArc;

typedef struct {
  const Model *model;
  const Comm *comm;
  LIST(Listed) listed;
  Map index_of; // by id + 1
  LIST(HalfArc) halves;
  Error *error;
} Reading;

static int home_of(const Reading *reading, uint64_t id) {
  return mail_home(reading->comm, id >> RUN_BITS);
}

static bool has_room(const Reading *reading) {
  return (reading->listed.count + reading->halves.count) % CHECK_EVERY ||
         draft_fits(reading->model, (double)reading->listed.count, (double)reading->halves.count,
                    reading->error);
}

static bool finish(const Reading *reading, Csv *csv) {
  long line = csv ? csv_origin(csv).line : 0;
  csv_close(csv);
  return comm_agree_on_first(reading->comm, reading->error, line);
}

static bool read_nodes(Reading *reading) {
  NodeFile file = node_file_open(site_settings(reading->model)->files.nodes, reading->error);
  uint64_t side = (uint64_t)reading->model->box.size.x;
  Listed site = {0};
  for (uint64_t row = 0; node_file_next(&file, &site.id, &site.point, reading->error) && has_room(reading);
       row++) {
    if (home_of(reading, site.id) != reading->comm->rank) continue;
    site.line = csv_origin(file.csv).line;
    uint64_t up = file.axes ? 0 : row / side;
    if (file.axes == 0) site.point = vec((double)(row - up * side) + 0.5, (double)up + 0.5, 0);
    uint32_t index = map_add(&reading->index_of, site.id + 1, (uint32_t)reading->listed.count);
    if (index < reading->listed.count) {
      error_at(reading->error, csv_origin(file.csv),
               "site %" PRIu64 " is already on line %ld; give each site its own id", site.id,
               reading->listed.items[index].line);
      break;
    }
    LIST_PUSH(reading->listed, site);
  }
  return finish(reading, file.csv);
}

static bool add_half(Reading *reading, Csv *csv, uint64_t from, uint64_t to, double length) {
  if (home_of(reading, from) != reading->comm->rank) return true;
  uint32_t index = map_find(&reading->index_of, from + 1);
  if (index == MAP_ABSENT)
    return error_at(reading->error, csv_origin(csv),
                    "there is no site %" PRIu64 "; add it to %s, or correct the arc", from,
                    site_settings(reading->model)->files.nodes);
  if (length == 0 && site_settings(reading->model)->files.axes == 0) length = 1;
  LIST_PUSH(reading->halves, (HalfArc){index, {to, length, home_of(reading, to)}});
  return has_room(reading);
}

static bool read_arcs(Reading *reading) {
  ArcFile file = arc_file_open(site_settings(reading->model)->files.arcs, reading->error);
  uint64_t ends[2];
  double length = 0;
  while (arc_file_next(&file, ends, &length, reading->error) &&
         add_half(reading, file.csv, ends[0], ends[1], length) &&
         add_half(reading, file.csv, ends[1], ends[0], length))
    continue;
  return finish(reading, file.csv);
}

// The other end's rank has its point, and the same arc the other way.
static bool measure_arcs(Reading *reading, Comm *comm) {
  typedef struct {
    uint64_t from, to;
    Vec point;
  } End;
  Mail ends = MAIL_OF(End);
  for (size_t i = 0; i < reading->halves.count; i++) {
    const HalfArc *half = &reading->halves.items[i];
    const Listed *site = &reading->listed.items[half->from];
    if (half->arc.length == 0)
      mail_post(&ends, (int)half->arc.owner, &(End){half->arc.to, site->id, site->point});
  }
  // A file gives the lengths of all its arcs, or of none.
  if (comm_any(comm, mail_count(&ends) > 0)) {
    size_t kept = 0;
    for (size_t i = 0; i < reading->halves.count; i++)
      if (reading->halves.items[i].arc.length != 0) reading->halves.items[kept++] = reading->halves.items[i];
    reading->halves.count = kept;
  }
  mail_deliver(&ends, comm);
  const Listed *twin = NULL;
  for (size_t i = 0; i < mail_count(&ends); i++) {
    const End *end = mail_record(&ends, i);
    uint32_t index = map_find(&reading->index_of, end->from + 1);
    const Listed *site = &reading->listed.items[index];
    // NOLINTNEXTLINE(clang-analyzer-core.*): it is listed
    double length = vec_length(vec_sub(end->point, site->point));
    if (length == 0 && end->from != end->to && (!twin || site->line < twin->line)) twin = site;
    LIST_PUSH(reading->halves, (HalfArc){index, {end->to, length, ends.ranks.items[i]}});
  }
  mail_free(&ends);
  if (twin)
    error_at(reading->error, (Origin){site_settings(reading->model)->files.nodes, twin->line},
             "site %" PRIu64 " lies on an adjacent one; move it, or give the arcs a column 'length'",
             twin->id);
  return comm_agree_on_first(comm, reading->error, twin ? twin->line : 0);
}

static void gather_arcs(const Reading *reading, Draft *draft) {
  size_t *ends = NEW(size_t, reading->listed.count + 1);
  DraftArc *arcs = NEW(DraftArc, reading->halves.count);
  for (size_t i = 0; i < reading->halves.count; i++) ends[reading->halves.items[i].from + 1]++;
  for (size_t i = 1; i < reading->listed.count; i++) ends[i] += ends[i - 1];
  for (size_t i = 0; i < reading->halves.count; i++)
    arcs[ends[reading->halves.items[i].from]++] = reading->halves.items[i].arc;
  for (size_t i = 0, first = 0; i < reading->listed.count; first = ends[i++]) {
    const Listed *site = &reading->listed.items[i];
    draft_add(draft, (DraftSite){.id = site->id, .place = box_place(&reading->model->box, site->point, 0)},
              arcs + first, ends[i] - first);
  }
  free(arcs);
  free(ends);
}

bool draft_files(Draft *draft, const Model *model, Comm *comm, Error *error) {
  Reading reading = {.model = model, .comm = comm, .error = error};
  bool good = read_nodes(&reading) && read_arcs(&reading) && measure_arcs(&reading, comm);
  if (good) gather_arcs(&reading, draft);
  free(reading.listed.items);
  free(reading.halves.items);
  map_free(&reading.index_of);
  return good;
}
