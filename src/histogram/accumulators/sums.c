/* Merges columns of exact sums. Rows that lie about as the histogram's do are added limb by limb.
 * Any others, and those that have come from a GPU, are added as numbers. */
#include "histogram/accumulators/sums.h"

/* For rows of one shape, whose sizes are passed apart so that a caller can make them constants. */
BTY_INLINE void add_alike(int64_t *to, const int64_t *from, int64_t rows, int limbs, int words) {
    for (int64_t row = 0; row < rows; row++, to += words, from += words) {
        uint64_t carry = 0;
        for (int limb = 0; limb < limbs; limb++) {
            const uint64_t added = (uint64_t)from[limb], sum = (uint64_t)to[limb] + added;
            to[limb] = (int64_t)(sum + carry);
            carry = (uint64_t)(sum < added) + (sum + carry < carry);
        }
        if (words > limbs)
            to[limbs] |= from[limbs];
    }
}

void bty_add_rows(const bty_column *to, const bty_column *from, bty_row_pairs pairs) {
    const bty_row_shape ours = to->shape, theirs = from->shape;
    if (!pairs.from && !memcmp(&ours, &theirs, sizeof ours)) {
        if (ours.limbs == 2 && ours.words == 2)
            add_alike(to->words, from->words, pairs.count, 2, 2);
        else if (ours.limbs == 3 && ours.words == 3)
            add_alike(to->words, from->words, pairs.count, 3, 3);
        else
            add_alike(to->words, from->words, pairs.count, ours.limbs, ours.words);
        return;
    }
    for (int64_t i = 0; i < pairs.count; i++) {
        int64_t *row = bty_row_at(to, bty_listed_row(pairs.to, i));
        const int64_t *added = bty_row_at(from, bty_listed_row(pairs.from, i));
        bty_add_limbs(row, ours.limbs, added, theirs.limbs, theirs.origin - ours.origin);
        if (bty_has_flags(theirs))
            row[ours.limbs] |= added[theirs.limbs];
    }
}

static bty_status prepare(bty_context *context, bty_histogram *histogram, int accumulator,
                          bty_merging *merging) {
    const bty_column *from = merging->from;
    const bty_demand demand = bty_demand_of(from);
    if (from == &histogram->storages[BTY_HOST].columns[accumulator]) {
        /* Making room can change the number of strays. */
        BTY_TRY(bty_reserve_sums(context, histogram, BTY_HOST, accumulator, demand));
        return bty_reserve_sums(context, histogram, BTY_HOST, accumulator,
                                (bty_demand){.strays = bty_count_strays(from)});
    }
    merging->is_first = !histogram->storages[BTY_HOST].used;
    merging->by_numbers = from->shape.limb_digits == 1 ||
                          (demand.strays > 0 && merging->pairs.from) ||
                          bty_would_be_wide(histogram, BTY_HOST, accumulator, demand);
    if (!merging->by_numbers)
        return bty_reserve_sums(context, histogram, BTY_HOST, accumulator, demand);
    bty_sort_strays(from);
    const bty_numbers numbers = bty_numbers_of(merging);
    return bty_reserve_for_numbers(context, histogram, accumulator, &numbers);
}

static void merge(const bty_column *to, const bty_merging *merging) {
    if (merging->by_numbers) {
        const bty_numbers numbers = bty_numbers_of(merging);
        bty_add_numbers(to, &numbers);
        return;
    }
    const bty_row_shape shape = to->shape;
    if (merging->is_first && !merging->pairs.from &&
        !memcmp(&shape, &merging->from->shape, sizeof shape))
        memcpy(to->words, merging->from->words,
               (size_t)(merging->pairs.count * shape.words) * sizeof(int64_t));
    else
        bty_add_rows(to, merging->from, merging->pairs);
    for (int64_t i = 0, count = bty_count_strays(merging->from); i < count; i++)
        bty_append_stray(to, bty_strays_of(merging->from)[i]);
}

/* Each thread carries its own overflows on, so the total is right once all have finished. */
static void merge_atomically(int64_t *to, const int64_t *from, bty_row_shape shape) {
    bty_u128 rest = 0;
    for (int limb = 0; limb < shape.limbs; limb++, rest >>= 64) {
        rest += (uint64_t)from[limb];
        if ((uint64_t)rest != 0)
            rest += __atomic_fetch_add((uint64_t *)&to[limb], (uint64_t)rest, __ATOMIC_RELAXED);
    }
    if (bty_has_flags(shape) && from[shape.limbs])
        __atomic_fetch_or(&to[shape.limbs], from[shape.limbs], __ATOMIC_RELAXED);
}

const bty_accumulator_kind bty_sums_kind = {prepare, merge, merge_atomically, bty_export_sums,
                                            bty_import_sums};
