// Lists an agent's partners, and reads its links with them.
#include "features/links/searches.h"

#include "features/links/bonds.h"
#include "features/links/ends.h"
#include "rules/machine.h"

enum { SLOTS_SCANNED = 32 };

// Keeps those of the partners from `first` on that the search wants.
static void sift_partners(const Agents *agents, const Search *search, bool by_id, Row row, RowList *found,
                          size_t first) {
  const uint64_t *ids = agents->table.id;
  size_t kept = first;
  for (size_t i = first; i < found->count; i++) {
    Row partner = found->items[kept] = found->items[i];
    kept += types_hold(search->types, agents->type[partner]) & (!by_id || ids[partner] > ids[row]);
  }
  found->count = kept;
}

static bool takes_every_partner(const Search *search, const LinkKind *kind) {
  return !(kind->types & ~search->types) && (search->variant == FROM_EACH_END || kind->is_directed);
}

static void find_linked(Neighbours *neighbours, int index, const Row *rows, size_t count, RowList *found,
                        size_t *ends_of_runs) {
  const World *world = neighbours->world;
  const Search *search = &world->model->searches.items[index];
  const LinkEnds *ends = link_ends_indexed(world, search->subject);
  const LinkKind *kind = ends->side->kind;
  bool takes_all = takes_every_partner(search, kind);
  world_update_members(world, ROW_NONE);
  for (size_t i = 0; i < count; i++) {
    LinkSpan span = link_ends_span(ends, rows[i]);
    size_t first = found->count;
    LIST_RESIZE(*found, first + span.count);
    memcpy(found->items + first, ends->partners.items + span.first, span.count * sizeof(Row));
    if (!takes_all)
      sift_partners(&world->agents, search, search->variant == FROM_ONE_END && !kind->is_directed, rows[i],
                    found, first);
    ends_of_runs[i] = found->count;
  }
}

// One that is removed in a turn keeps its links until the exchange.
static bool may_list_removed(const Model *model) {
  return model->ordered && model->action_kinds & 1U << ACTION_REMOVE;
}

static bool count_linked(Machine *machine, const Instruction *instruction, const Frame *frame) {
  const World *world = machine->world;
  const Node *query = instruction->node;
  const Search *search = &world->model->searches.items[query->index];
  if (query->op != OP_NEIGHBOUR_SUM || !node_is(query->argument[0], 1) || query->argument[1] ||
      !takes_every_partner(search, link_settings(world->model)->sides[search->subject].kind) ||
      (may_list_removed(world->model) && !machine->measures))
    return false;
  const LinkEnds *ends = link_ends_indexed(world, search->subject);
  for (size_t i = 0; i < frame->count; i++)
    instruction->out[NEIGHBOUR_COUNT_PART][i] = link_ends_span(ends, frame->rows[i]).count;
  return true;
}

// An agent's pairs come in the order of its slots, so each is found by going on from the last.
static void read_values(const World *world, const Node *node, const Frame *frame, double *values) {
  const LinkEnds *ends = link_ends_indexed(world, node->index);
  const Row *partners = ends->partners.items, *rows = ends->rows.items;
  const double *column = ends->values[node->part];
  size_t slot = 0, end = 0;
  for (size_t i = 0; i < frame->count; i++) {
    Row row = frame->rows[i], other = frame->others[i];
    if (i == 0 || row != frame->rows[i - 1]) {
      LinkSpan span = ends->spans.items[row];
      end = span.first + span.count;
      slot = span.count > SLOTS_SCANNED ? end : span.first;
    }
    while (slot < end && partners[slot] != other) slot++;
    if (slot == end) slot = link_ends_find(ends, row, world->agents.table.id[other]);
    values[i] = column[rows[slot++]];
  }
}

static void test_links(const World *world, const Node *node, const Frame *frame, double *values) {
  const LinkEnds *ends = link_ends_indexed(world, node->index);
  for (size_t i = 0; i < frame->count; i++)
    values[i] = link_ends_find(ends, frame->rows[i], world->agents.table.id[frame->others[i]]) != SIZE_MAX;
}

static void find_bonded(Neighbours *neighbours, int index, const Row *rows, size_t count, RowList *found,
                        size_t *ends) {
  const World *world = neighbours->world;
  const Search *search = &world->model->searches.items[index];
  world_update_members(world, ROW_NONE);
  LIST_RESERVE(*found, found->count + 1);
  for (size_t i = 0; i < count; i++) {
    size_t first = found->count;
    bonds_add_partners(world, (size_t)search->subject, rows[i], found);
    sift_partners(&world->agents, search, search->variant == FROM_ONE_END, rows[i], found, first);
    ends[i] = found->count;
  }
}

static void read_tensions(const World *world, const Node *node, const Frame *frame, double *values) {
  const SpringLaw *law = &world->model->physics.springs.items[node->index];
  for (size_t i = 0; i < frame->count; i++) {
    Position own = world->agents.position[frame->rows[i]], other = world->agents.position[frame->others[i]];
    values[i] = spring_tension(law, vec_length(box_offset(world->box, own, other)), own, other);
  }
}

static void test_bonds(const World *world, const Node *node, const Frame *frame, double *values) {
  for (size_t i = 0; i < frame->count; i++)
    values[i] = bonds_include(&world->agents, world->model, (size_t)node->index, frame->rows[i],
                              world->agents.table.id[frame->others[i]]);
}

static const char *name_of_links(const Model *model, const Node *node) {
  return link_settings(model)->sides[node->index].kind->name;
}

static const char *name_of_bonds(const Model *model, const Node *node) {
  return bond_settings(model)->bond_kinds[node->index].name;
}

const SearchType LINK_SEARCH = {.find = find_linked, .answer = count_linked, .unrecorded = "links"},
                 BOND_SEARCH = {.find = find_bonded, .unrecorded = "bonds"};
const NodeType LINK_VALUE = {.compute = read_values}, BOND_TENSION = {.compute = read_tensions},
               LINK_TEST = {.compute = test_links, .unrecorded = name_of_links},
               BOND_TEST = {.compute = test_bonds, .unrecorded = name_of_bonds};
