/* Stores counts and extremes. The words of a block have as many bytes as its greatest needs. */
#include "histogram/state/exported.h"

void bty_export_words(bty_writer *out, const bty_column *column, int64_t rows) {
    for (int64_t first = 0; first < rows; first += BTY_BLOCK_ROWS) {
        const uint64_t *words = (const uint64_t *)column->words + first;
        uint64_t present = 0;
        uint64_t all = 0;
        for (int64_t i = bty_min(rows - first, BTY_BLOCK_ROWS); i-- > 0;) {
            present = 2 * present + (words[i] != 0);
            all |= words[i];
        }
        bty_put(out, present, 8);
        if (!present)
            continue;
        const int bytes = (int)bty_divide_up(bty_bit_length(all), 8);
        bty_put(out, (uint64_t)bytes, 1);
        unsigned char *at = bty_claim(out, (size_t)bytes * (size_t)__builtin_popcountll(present));
        for (; bytes == 1 && at && present; present &= present - 1)
            *at++ = (unsigned char)words[__builtin_ctzll(present)];
        for (; at && present; present &= present - 1, at += bytes)
            bty_store_little(at, words[__builtin_ctzll(present)], bytes);
    }
}

bty_status bty_import_words(bty_reader *in, bty_histogram *histogram, int accumulator) {
    BTY_TRY(bty_reserve_words(in->context, histogram, BTY_HOST, accumulator));
    uint64_t *words = (uint64_t *)histogram->storages[BTY_HOST].columns[accumulator].words;
    const int64_t rows = bty_total_cells(histogram);
    for (int64_t row = 0; in->version == 1 && row < rows; row++)
        words[row] = bty_take(in, 8);
    for (int64_t first = 0; in->version > 1 && first < rows; first += BTY_BLOCK_ROWS) {
        uint64_t present = bty_take_rows(in, rows - first);
        const int bytes = present ? (int)bty_take(in, 1) : 0;
        if (bytes > 8)
            return bty_invalid(in, "a word has more than 8 bytes");
        for (; present; present &= present - 1)
            words[first + __builtin_ctzll(present)] =
                bytes == 1 ? bty_take(in, 1) : bty_take(in, bytes);
    }
    return BTY_OK;
}
