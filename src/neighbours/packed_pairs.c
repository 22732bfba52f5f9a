// Keeps the pages of a packed list of pairs.
#include "neighbours/packed_pairs.h"

#include <string.h>

void packed_pairs_begin(PackedPairs *list, Row owned) {
  list->pages.count = list->count = list->border_count = list->interior_pages = 0;
  list->owned = owned;
  LIST_RESIZE(list->filling, PAGE_NARROW + (owned >> SEGMENT_BITS) + 1);
  memset(list->filling.items, 0, list->filling.count * sizeof *list->filling.items);
}

void packed_pairs_add_page(PackedPairs *list, size_t which) {
  PairPage page = {.slot = (uint32_t)list->pages.count,
                   .kind = which < PAGE_NARROW ? (PairPageKind)which : PAGE_NARROW};
  page.base = (Row)(which - page.kind) << SEGMENT_BITS;
  LIST_PUSH(list->pages, page);
  // Readers fetch ahead into the spare page.
  LIST_RESERVE(list->words, (list->pages.count + 1) * PAGE_WORDS);
  list->filling.items[which] = (uint32_t)list->pages.count;
}

static int interior_first(const void *first, const void *second) {
  const PairPage *a = first, *b = second;
  int later = (a->kind == PAGE_BORDER) - (b->kind == PAGE_BORDER);
  return later ? later : (a->slot > b->slot) - (a->slot < b->slot);
}

void packed_pairs_finish(PackedPairs *list) {
  for (size_t i = 0; i < list->pages.count; i++) {
    const PairPage *page = &list->pages.items[i];
    // Kernels read whole vectors, and zeros stand for rows that exist.
    uint32_t *end = packed_pairs_words(list, page) + page->count;
    memset(end, 0, MAX_LANES * sizeof *end);
    if (page->kind != PAGE_NARROW) memset(end + PAGE_WORDS / 2, 0, MAX_LANES * sizeof *end);
    list->border_count += page->kind == PAGE_BORDER ? page->count : 0;
    list->interior_pages += page->kind != PAGE_BORDER;
  }
  if (list->border_count > 0) qsort(list->pages.items, list->pages.count, sizeof(PairPage), interior_first);
}

void packed_pairs_free(PackedPairs *list) {
  free(list->words.items);
  free(list->pages.items);
  free(list->filling.items);
  *list = (PackedPairs){0};
}
