// Codes and decodes the messages of partition/deltas.h. One holds a byte for each series, which says how it
// is coded; in a first message, each series' first value; and then the codes, in eight interleaved streams of
// bits, as in Lemire and Boytsov's vertical packing.
#include "base/simd.h"
#include "partition/deltas.h"

enum { STREAMS = 8, OCTETS = DELTA_BATCH / STREAMS };
// A series' byte is the width of its codes, with this bit if they are differences from the trend.
enum { FOLLOWS_TREND = 64 };

typedef uint32_t Octet __attribute__((vector_size(4 * STREAMS), aligned(4), may_alias));
typedef int32_t SignedOctet __attribute__((vector_size(4 * STREAMS)));
typedef uint64_t PairedOctet __attribute__((vector_size(4 * STREAMS)));

// Where the parts of a message start, in words.
typedef struct {
  unsigned flag;
  size_t bases, codes;
} Sections;

typedef struct {
  uint8_t *width;
  uint32_t *base; // NULL but in a first message
  Octet *next, pending;
  unsigned filled; // bits of `pending`
  DeltaHistory *history, spare[4];
} Encoder;

typedef struct {
  const uint8_t *width;
  const uint32_t *base;
  const Octet *codes;
  size_t bit;
  DeltaHistory *history, spare[4];
} Decoder;

static Sections sections_of(const Table *table, DeltaRows coded) {
  unsigned flag = coded.is_first ? COLUMN_SHARED : COLUMN_FRESH;
  size_t series = delta_series(table, flag, coded.count), bases = (series + 3) / 4;
  return (Sections){flag, bases, coded.is_first ? bases + series : bases};
}

SIMD size_t at_most(size_t count, size_t most) {
  return count < most ? count : most;
}

// The next `words` histories of a column. One that is sent only once needs none that last.
SIMD DeltaHistory *take_histories(DeltaHistory **next, DeltaHistory *spare, const Column *column,
                                  size_t words) {
  if (!(column->flags & COLUMN_FRESH)) return spare;
  *next += words;
  return *next - words;
}

SIMD void start_history(DeltaHistory *history, uint32_t base) {
  for (size_t i = 0; i < OCTETS; i++) {
    ((Octet *)history->last)[i] = (Octet){0} + base;
    ((Octet *)history->trend)[i] = (Octet){0};
  }
}

// Small differences of either sign become small codes.
SIMD Octet zigzag(Octet difference) {
  return difference << 1 ^ (Octet)((SignedOctet)difference >> 31);
}

SIMD unsigned widest(Octet codes) {
  PairedOctet pairs = (PairedOctet)codes;
  uint64_t pair = pairs[0] | pairs[1] | pairs[2] | pairs[3];
  uint32_t all = (uint32_t)(pair | pair >> 32);
  return all ? 32 - (unsigned)__builtin_clz(all) : 0;
}

// Without a branch, which the widths would make hard to predict.
SIMD void put_codes(Encoder *encoder, const Octet *codes, size_t octets, unsigned width) {
  Octet pending = encoder->pending, *next = encoder->next;
  unsigned filled = encoder->filled;
  for (size_t i = 0; i < octets; i++) {
    *next = pending |= codes[i] << filled;
    unsigned is_full = (filled + width) / 32;
    pending = (pending & (is_full - 1)) | codes[i] >> 1 >> (31 - filled);
    next += is_full;
    filled = (filled + width) % 32;
  }
  encoder->pending = pending;
  encoder->next = next;
  encoder->filled = filled;
}

SIMD void encode_series(Encoder *encoder, DeltaHistory *history, const uint32_t *series, size_t octets) {
  if (encoder->base) start_history(history, *encoder->base++ = series[0]);
  const Octet *values = (const Octet *)series;
  Octet *last = (Octet *)history->last, *trend = (Octet *)history->trend;
  Octet changes[OCTETS], bends[OCTETS], any_change = {0}, any_bend = {0};
  for (size_t i = 0; i < octets; i++) any_change |= changes[i] = zigzag(values[i] - last[i]);
  unsigned change_width = widest(any_change);
  *encoder->width++ = (uint8_t)change_width;
  if (change_width == 0) return;
  for (size_t i = 0; i < octets; i++) {
    Octet change = values[i] - last[i];
    any_bend |= bends[i] = zigzag(change - trend[i]);
    trend[i] = change;
    last[i] = values[i];
  }
  unsigned bend_width = widest(any_bend);
  bool follows = bend_width < change_width;
  if (follows) encoder->width[-1] = (uint8_t)(bend_width | FOLLOWS_TREND);
  put_codes(encoder, follows ? bends : changes, octets, follows ? bend_width : change_width);
}

SIMD void decode_series(Decoder *decoder, DeltaHistory *history, size_t octets) {
  if (decoder->base) start_history(history, *decoder->base++);
  unsigned kind = *decoder->width++, width = kind % FOLLOWS_TREND;
  if (kind == 0) return;
  uint32_t mask = (uint32_t)((UINT64_C(1) << width) - 1), followed = kind & FOLLOWS_TREND ? UINT32_MAX : 0;
  Octet *last = (Octet *)history->last, *trend = (Octet *)history->trend;
  const Octet *codes = decoder->codes;
  size_t bit = decoder->bit;
  for (size_t i = 0; i < octets; i++, bit += width) {
    unsigned skipped = bit % 32;
    Octet code = (codes[bit / 32] >> skipped | codes[bit / 32 + 1] << 1 << (31 - skipped)) & mask;
    Octet change = (trend[i] & followed) + (code >> 1 ^ -(code & 1));
    trend[i] = change;
    last[i] += change;
  }
  decoder->bit = bit;
}

// `rows` has a whole batch.
SIMD void encode_quads(Encoder *encoder, const Column *column, const Row *rows, size_t octets) {
  uint32_t series[4][DELTA_BATCH];
  size_t i = 0;
  do {
    Quads quads = simd_gather_quads(column->data, rows + i);
#pragma GCC unroll 4
    for (size_t word = 0; word < 4; word++) simd_store(series[word] + i, quads.at[word]);
  } while ((i += LANES) < octets * STREAMS);
  DeltaHistory *history = take_histories(&encoder->history, encoder->spare, column, 4);
  for (size_t word = 0; word < 4; word++) encode_series(encoder, history + word, series[word], octets);
}

SIMD void encode_words(Encoder *encoder, const Column *column, const Row *rows, size_t octets) {
  for (size_t offset = 0, size = column->size; offset < size; offset += 4) {
    uint32_t series[DELTA_BATCH] = {0};
    const char *items = column->data + offset;
    size_t count = octets * STREAMS;
    if (offset + 4 <= size)
      for (size_t i = 0; i < count; i++) memcpy(&series[i], items + rows[i] * size, 4);
    else
      for (size_t byte = 0; offset + byte < size; byte++)
        for (size_t i = 0; i < count; i++)
          series[i] |= (uint32_t)(uint8_t)items[rows[i] * size + byte] << 8 * byte;
    encode_series(encoder, take_histories(&encoder->history, encoder->spare, column, 1), series, octets);
  }
}

SIMD void decode_quads(Decoder *decoder, const Column *column, Row first, size_t count) {
  DeltaHistory *history = take_histories(&decoder->history, decoder->spare, column, 4);
  for (size_t word = 0; word < 4; word++)
    decode_series(decoder, history + word, (count + STREAMS - 1) / STREAMS);
  Quad *items = (Quad *)column->data + first;
  size_t i = 0;
  for (; i + LANES <= count; i += LANES)
    simd_store_quads(items + i, (Quads){{simd_load(history[0].last + i), simd_load(history[1].last + i),
                                         simd_load(history[2].last + i), simd_load(history[3].last + i)}});
  for (; i < count; i++)
    items[i] = (Quad){history[0].last[i], history[1].last[i], history[2].last[i], history[3].last[i]};
}

SIMD void decode_words(Decoder *decoder, const Column *column, Row first, size_t count) {
  for (size_t offset = 0, size = column->size; offset < size; offset += 4) {
    DeltaHistory *history = take_histories(&decoder->history, decoder->spare, column, 1);
    decode_series(decoder, history, (count + STREAMS - 1) / STREAMS);
    char *items = column->data + first * size + offset;
    if (offset + 4 <= size)
      for (size_t i = 0; i < count; i++) memcpy(items + i * size, &history->last[i], 4);
    else
      for (size_t byte = 0; offset + byte < size; byte++)
        for (size_t i = 0; i < count; i++) items[i * size + byte] = (char)(history->last[i] >> 8 * byte);
  }
}

// The rows of a border lie scattered through the table.
SIMD void fetch_ahead(const Column *column, const Row *rows, size_t first, size_t count) {
  for (size_t i = first; i < at_most(first + DELTA_BATCH, count); i++)
    __builtin_prefetch(column->data + rows[i] * column->size);
}

size_t KERNEL(delta_encode)(const Table *table, const Row *rows, DeltaRows coded, uint32_t *message) {
  Sections sections = sections_of(table, coded);
  memset(message, 0, sections.bases * sizeof *message);
  Encoder encoder = {.width = (uint8_t *)message,
                     .base = coded.is_first ? message + sections.bases : NULL,
                     .next = (Octet *)(message + sections.codes),
                     .history = coded.history};
  // The last row fills up the last batch, which widens no code.
  Row filled_up[DELTA_BATCH];
  size_t whole = coded.count - coded.count % DELTA_BATCH;
  for (size_t i = 0; whole < coded.count && i < DELTA_BATCH; i++)
    filled_up[i] = rows[at_most(whole + i, coded.count - 1)];
  for (size_t k = 0; k < table->columns.count; k++) {
    const Column *column = &table->columns.items[k];
    for (size_t done = 0; column->flags & sections.flag && done < coded.count; done += DELTA_BATCH) {
      const Row *batch = done < whole ? rows + done : filled_up;
      size_t octets = (at_most(coded.count - done, DELTA_BATCH) + STREAMS - 1) / STREAMS;
      fetch_ahead(column, rows, done + DELTA_BATCH, coded.count);
      if (column->size == sizeof(Quad))
        encode_quads(&encoder, column, batch, octets);
      else
        encode_words(&encoder, column, batch, octets);
    }
  }
  if (encoder.filled > 0) *encoder.next++ = encoder.pending;
  return (size_t)((uint32_t *)encoder.next - message);
}

void KERNEL(delta_decode)(Table *table, Row first, DeltaRows coded, const uint32_t *message) {
  Sections sections = sections_of(table, coded);
  Decoder decoder = {.width = (const uint8_t *)message,
                     .base = coded.is_first ? message + sections.bases : NULL,
                     .codes = (const Octet *)(message + sections.codes),
                     .history = coded.history};
  for (size_t k = 0; k < table->columns.count; k++) {
    const Column *column = &table->columns.items[k];
    for (size_t done = 0; column->flags & sections.flag && done < coded.count; done += DELTA_BATCH) {
      size_t count = at_most(coded.count - done, DELTA_BATCH);
      if (column->size == sizeof(Quad))
        decode_quads(&decoder, column, first + (Row)done, count);
      else
        decode_words(&decoder, column, first + (Row)done, count);
    }
  }
}
