/* A sorting network for the rows of a block, applied to all its lanes at once. A comparison is one
 * minimum and one maximum of two vectors.
 *
 * Groups of 16 rows are first sorted in registers, by Batcher's odd-even merges. Bitonic merges
 * then join runs of 16, 32, 64 ... rows. Their first stages go through memory, and their last four
 * are again within a group. Rows beyond the last group count as greater than all others, so their
 * comparisons are left out. */
#ifndef BTY_SORT_CPU_KERNELS_LANE_NETWORK_H
#define BTY_SORT_CPU_KERNELS_LANE_NETWORK_H

#include "sort/cpu/kernels/key_vectors.h"

enum { ROW_VECTORS = BTY_ROW_BYTES / VECTOR_BYTES };

/* The rows that are being sorted. Equal keys go by their ties, if there are any. */
typedef struct sorted_rows {
    key_vector *keys, *ties;
} sorted_rows;

BTY_INLINE void exchange_rows(bool tied, sorted_rows rows, int64_t low, int64_t high) {
    if (!tied) {
        exchange_keys(&rows.keys[low], &rows.keys[high]);
        return;
    }
    const key_vector a = rows.keys[low], b = rows.keys[high], x = rows.ties[low],
                     y = rows.ties[high];
    const key_vector swaps = (key_vector)((a > b) | ((a == b) & (x > y)));
    rows.keys[low] = a ^ ((a ^ b) & swaps);
    rows.keys[high] = b ^ ((a ^ b) & swaps);
    rows.ties[low] = x ^ ((x ^ y) & swaps);
    rows.ties[high] = y ^ ((x ^ y) & swaps);
}

enum { GROUP_BITS = 4, GROUP = 1 << GROUP_BITS };

/* Sorts each group of 2^bits rows, or with `merges` only finishes a bitonic merge in it. */
BTY_INLINE void sort_groups(bool tied, int bits, bool merges, sorted_rows rows, int64_t begin,
                            int64_t end) {
    const int size = 1 << bits;
    for (int64_t item = 0; item < (end - begin) / size * ROW_VECTORS; item++) {
        const int64_t first =
            (begin + item / ROW_VECTORS * size) * ROW_VECTORS + item % ROW_VECTORS;
        key_vector keys[GROUP], ties[GROUP];
        UNROLLED for (int64_t i = 0; i < size; i++) {
            keys[i] = rows.keys[first + i * ROW_VECTORS];
            ties[i] = tied ? rows.ties[first + i * ROW_VECTORS] : keys[i];
        }
        UNROLLED for (int run = merges ? bits - 1 : 0; run < bits; run++) {
            UNROLLED for (int level = run; level >= 0; level--) {
                UNROLLED for (int low = 0; low < size; low++) {
                    const int high = low + (1 << level);
                    const bool starts_pair = (low >> level & 1) == (!merges && level < run);
                    if (starts_pair && low >> (run + 1) == high >> (run + 1))
                        exchange_rows(tied, (sorted_rows){keys, ties}, low, high);
                }
            }
        }
        UNROLLED for (int64_t i = 0; i < size; i++) {
            rows.keys[first + i * ROW_VECTORS] = keys[i];
            if (tied)
                rows.ties[first + i * ROW_VECTORS] = ties[i];
        }
    }
}

/* Merges the run of rows from `begin` with the one after it, which stops at `end`. */
BTY_INLINE void merge_runs(bool tied, sorted_rows rows, int64_t begin, int64_t run, int64_t end) {
    for (int64_t high = begin + run, low = high - 1; high < end; high++, low--)
        UNROLLED for (int i = 0; i < ROW_VECTORS; i++)
            exchange_rows(tied, rows, low * ROW_VECTORS + i, high * ROW_VECTORS + i);
    for (int64_t distance = run / 2; distance >= GROUP; distance /= 2)
        for (int64_t start = begin + distance; start < end; start += 2 * distance)
#pragma GCC unroll 4
            for (int64_t at = start * ROW_VECTORS;
                 at < bty_min(start + distance, end) * ROW_VECTORS; at++)
                exchange_rows(tied, rows, at - distance * ROW_VECTORS, at);
    sort_groups(tied, GROUP_BITS, true, rows, begin, end);
}

/* There is room to pad the rows to whole groups, as BTY_NETWORK_BYTES() has. */
BTY_INLINE void run_network(bool tied, sorted_rows rows, int64_t length) {
    const int64_t padded = length <= 4 ? 4 : length <= 8 ? 8 : bty_round_up(length, GROUP);
    for (int64_t at = length * ROW_VECTORS; at < padded * ROW_VECTORS; at++) {
        rows.keys[at] = (key_vector){0} + (signed_element)(element)~TOP_BIT;
        if (tied)
            rows.ties[at] = rows.keys[at];
    }
    if (padded == 4)
        sort_groups(tied, 2, false, rows, 0, 4);
    else if (padded == 8)
        sort_groups(tied, 3, false, rows, 0, 8);
    else
        sort_groups(tied, GROUP_BITS, false, rows, 0, padded);
    for (int64_t run = GROUP; run < padded; run *= 2)
        for (int64_t begin = 0; begin + run < padded; begin += 2 * run)
            merge_runs(tied, rows, begin, run, bty_min(begin + 2 * run, padded));
}

#endif
