// A list of pairs of rows in little over four bytes each. Rows are sorted by place, so a pair's second row is
// mostly near its first. A narrow page holds the pairs whose first rows are in one segment, each as 16 bits
// of offset and 16 of difference. The other pairs go whole into wide pages.
#pragma once

#include "neighbours/pairs.h"

// The cache holds the agents of one page.
enum { PAGE_WORDS = 4096, SEGMENT_BITS = 16 };

// Every pair that has a ghost is in a border page, which is wide.
typedef enum { PAGE_WIDE, PAGE_BORDER, PAGE_NARROW } PairPageKind;

typedef struct {
  uint32_t slot, count; // its words begin at slot * PAGE_WORDS; a wide page's second rows, halfway
  Row base;             // of a narrow page's segment
  PairPageKind kind;
} PairPage;

// All zeros is an empty list.
typedef struct PackedPairs {
  RowList words;
  LIST(PairPage) pages;
  size_t count, border_count; // pairs
  size_t interior_pages;      // the first so many are no border pages
  Row owned;
  // By kind, and then by segment: one more than the page that takes the next pair, or 0.
  LIST(uint32_t) filling;
} PackedPairs;

// Empties the list. Rows from `owned` on are ghosts, and no pair will have two.
void packed_pairs_begin(PackedPairs *list, Row owned);
// Adds the pairs, and empties their list.
KERNEL_DECLARE(void, packed_pairs_take, PackedPairs *list, Pairs *pairs);
// Makes the list ready to be read.
void packed_pairs_finish(PackedPairs *list);
// Leaves an empty list.
void packed_pairs_free(PackedPairs *list);
// For the kernel: starts the page that this item of `filling` stands for.
void packed_pairs_add_page(PackedPairs *list, size_t which);

// Adds the pairs of one page that touch, and pads their list.
KERNEL_DECLARE(void, packed_pairs_touching, const PackedPairs *list, size_t page, const Position *positions,
               const Box *box, Pairs *touching);

typedef struct {
  Row first, second;
} RowPair;

static inline uint32_t *packed_pairs_words(const PackedPairs *list, const PairPage *page) {
  return list->words.items + (size_t)page->slot * PAGE_WORDS;
}
static inline RowPair packed_pair(const PackedPairs *list, size_t index, size_t item) {
  const PairPage *page = &list->pages.items[index];
  const uint32_t *word = packed_pairs_words(list, page) + item;
  if (page->kind != PAGE_NARROW) return (RowPair){word[0], word[PAGE_WORDS / 2]};
  Row first = page->base + (uint16_t)*word;
  return (RowPair){first, first + (Row)((int32_t)*word >> SEGMENT_BITS)};
}
