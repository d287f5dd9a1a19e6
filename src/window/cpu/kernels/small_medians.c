/* The medians of small squares, by networks that the compiler sees whole. A lane has a column of
 * windows, and goes down it two at a time, so that they share the rows that both hold. */
#include "sort/cpu/kernels/key_vectors.h"
#include "window/cpu/kernels.h"

/* The last vector of a row overlaps the one before it. */
BTY_INLINE int64_t place_of_vector(const bty_small_median *job, int64_t done) {
    return bty_min(done, job->bytes - VECTOR_BYTES);
}

BTY_INLINE void put_median(const bty_small_median *job, int64_t row, int64_t done, key_vector key) {
    key ^= (signed_element)job->flip ^ ((key_vector)(key < 0) & (signed_element)job->negate);
    memcpy(job->results + row * job->result_pitch + done, &key, sizeof key);
    prefetch_far((uintptr_t)job->results +
                     (uintptr_t)(row * job->result_pitch + done + BTY_REGISTER_BYTES),
                 1);
    prefetch_far(job->upcoming + (uintptr_t)(row * job->upcoming_pitch + done), 1);
}

typedef struct sorted_three {
    key_vector low, middle, high;
} sorted_three;

BTY_INLINE sorted_three sort_three(const char *keys, int64_t step) {
    sorted_three row = {load_vector(keys), load_vector(keys + step), load_vector(keys + 2 * step)};
    exchange_keys(&row.low, &row.middle);
    exchange_keys(&row.middle, &row.high);
    exchange_keys(&row.low, &row.middle);
    return row;
}

/* The median of three keys, of which `low` is not greater than `high`. */
BTY_INLINE key_vector clamp(key_vector key, key_vector low, key_vector high) {
    return greater(low, lesser(key, high));
}

/* The median of three sorted rows is that of their greatest low, the median of their middles, and
 * their least high. Two windows share what they need of the two rows that they both hold. */
static void median_of_nine(bty_small_median job) {
    const char *keys = job.keys;
    const int64_t pitch = job.pitch, step = job.step;
    for (int64_t next = 0; next < job.bytes; next += VECTOR_BYTES) {
        const int64_t done = place_of_vector(&job, next);
        sorted_three first = sort_three(keys + done, step);
        sorted_three second = sort_three(keys + done + pitch, step);
        for (int64_t row = 0; row < job.rows; row += 2) {
            const int64_t at = done + row * pitch;
            const sorted_three third = sort_three(keys + at + 2 * pitch, step);
            const sorted_three fourth = sort_three(keys + at + 3 * pitch, step);
            const key_vector shared_low = greater(second.low, third.low);
            const key_vector shared_high = lesser(second.high, third.high);
            key_vector lower = second.middle, upper = third.middle;
            exchange_keys(&lower, &upper);
            UNROLLED for (int i = 0; i < 2; i++) {
                const sorted_three own = i == 0 ? first : fourth;
                key_vector low = greater(shared_low, own.low), high = lesser(shared_high, own.high);
                exchange_keys(&low, &high);
                put_median(&job, row + i, done, clamp(clamp(own.middle, lower, upper), low, high));
            }
            first = third;
            second = fourth;
        }
    }
}

BTY_INLINE void sort_five(const char *keys, int64_t step, key_vector *row) {
    static const int pairs[][2] = {{0, 3}, {1, 4}, {0, 2}, {1, 3}, {0, 1},
                                   {2, 4}, {1, 2}, {3, 4}, {2, 3}};
    UNROLLED for (int i = 0; i < 5; i++) row[i] = load_vector(keys + i * step);
    UNROLLED for (int i = 0; i < 9; i++) exchange_keys(&row[pairs[i][0]], &row[pairs[i][1]]);
}

/* Batcher's merge of two sorted runs. They stand where two runs of 2^bits meet, whose other keys
 * would never move. The compiler drops what no result needs. */
BTY_INLINE void merge_runs(key_vector *keys, int first_length, int second_length, int bits) {
    const int first = (1 << bits) - first_length, length = first_length + second_length;
    UNROLLED for (int level = bits; level >= 0; level--) {
#pragma GCC unroll 36
        for (int low = 0; low < length; low++) {
            const int high = low + (1 << level);
            if (high < length && ((first + low) >> level & 1) == (level < bits))
                exchange_keys(&keys[low], &keys[high]);
        }
    }
}

BTY_INLINE void copy_keys(key_vector *to, const key_vector *from, int count) {
#pragma GCC unroll 36
    for (int i = 0; i < count; i++)
        to[i] = from[i];
}

/* Of all of a window's rows but one, only the middle `side + 1` keys can be the median. That is the
 * middle one of those and the last row's. */
BTY_INLINE key_vector median_with_row(const key_vector *middle, const key_vector *row, int side) {
    key_vector median = middle[side];
    UNROLLED for (int i = 0; i < side; i++) median =
        lesser(median, greater(middle[side - 1 - i], row[i]));
    return median;
}

/* Two windows share the merge of four rows, and the next two the merge of two of those. */
static void median_of_25(bty_small_median job) {
    const char *keys = job.keys;
    const int64_t pitch = job.pitch, step = job.step;
    for (int64_t next = 0; next < job.bytes; next += VECTOR_BYTES) {
        const int64_t done = place_of_vector(&job, next);
        key_vector top[5], next_top[5], bottom[5], upper[10];
        sort_five(keys + done, step, top);
        sort_five(keys + done + pitch, step, upper);
        sort_five(keys + done + 2 * pitch, step, next_top);
        sort_five(keys + done + 3 * pitch, step, bottom);
        UNROLLED for (int i = 0; i < 5; i++) upper[5 + i] = next_top[i];
        merge_runs(upper, 5, 5, 3);
        for (int64_t row = 0; row < job.rows; row += 2) {
            const int64_t at = done + row * pitch;
            key_vector core[20], fifth[5];
            sort_five(keys + at + 4 * pitch, step, fifth);
            UNROLLED for (int i = 0; i < 5; i++) core[10 + i] = bottom[i], core[15 + i] = fifth[i];
            merge_runs(core + 10, 5, 5, 3);
            UNROLLED for (int i = 0; i < 10; i++) core[i] = upper[i], upper[i] = core[10 + i];
            merge_runs(core, 10, 10, 4);
            put_median(&job, row, done, median_with_row(core + 7, top, 5));
            sort_five(keys + at + 5 * pitch, step, bottom);
            put_median(&job, row + 1, done, median_with_row(core + 7, bottom, 5));
            UNROLLED for (int i = 0; i < 5; i++) top[i] = next_top[i], next_top[i] = fifth[i];
        }
    }
}

/* Of four rows, three keys at either end cannot be the median of seven. */
enum { KEPT_OF_FOUR = 28 - 2 * 3 };

/* Two sorted rows of seven, and their merge. Every other pair is also merged with the one above. */
typedef struct row_pair {
    key_vector upper[7], lower[7], both[14], four_rows[KEPT_OF_FOUR];
} row_pair;

BTY_INLINE void sort_seven(const char *keys, int64_t step, key_vector *row) {
    static const int pairs[][2] = {{0, 6}, {2, 3}, {4, 5}, {0, 2}, {1, 4}, {3, 6}, {0, 1}, {2, 5},
                                   {3, 4}, {1, 2}, {4, 6}, {2, 3}, {4, 5}, {1, 2}, {3, 4}, {5, 6}};
    key_vector own[7];
    UNROLLED for (int i = 0; i < 7; i++) own[i] = load_vector(keys + i * step);
    UNROLLED for (int i = 0; i < 16; i++) exchange_keys(&own[pairs[i][0]], &own[pairs[i][1]]);
    copy_keys(row, own, 7);
}

/* Sorts the lower row, merges the two, and sorts the upper row of the next pair. */
static void complete_pair(const char *lower, int64_t pitch, int64_t step, row_pair *pair,
                          row_pair *next) {
    key_vector both[14];
    sort_seven(lower, step, both + 7);
    copy_keys(pair->lower, both + 7, 7);
    copy_keys(both, pair->upper, 7);
    merge_runs(both, 7, 7, 3);
    copy_keys(pair->both, both, 14);
    sort_seven(lower + pitch, step, next->upper);
}

static void merge_pairs(const row_pair *first, row_pair *second) {
    key_vector all[28];
    copy_keys(all, first->both, 14);
    copy_keys(all + 14, second->both, 14);
    merge_runs(all, 14, 14, 4);
    copy_keys(second->four_rows, all + 3, KEPT_OF_FOUR);
}

/* Two windows hold three pairs in common. Two of those are merged for these windows and the next
 * two. Pair i has rows 2i - 1 and 2i, and the latest five lie in a ring. */
static void median_of_49(bty_small_median job) {
    enum { RING = 8 };
    const int64_t pitch = job.pitch, step = job.step;
    row_pair pairs[RING];
    for (int64_t next = 0; next < job.bytes; next += VECTOR_BYTES) {
        const int64_t done = place_of_vector(&job, next);
        const char *keys = job.keys + done;
        sort_seven(keys, step, pairs[0].lower);
        sort_seven(keys + pitch, step, pairs[1].upper);
        for (int64_t i = 1; i < 3; i++)
            complete_pair(keys + 2 * i * pitch, pitch, step, &pairs[i], &pairs[i + 1]);
        for (int64_t i = 0; 2 * i < job.rows; i++) {
            row_pair *last = &pairs[(i + 3) % RING], *below = &pairs[(i + 4) % RING];
            complete_pair(keys + 2 * (i + 3) * pitch, pitch, step, last, below);
            if (i % 2 == 0)
                merge_pairs(&pairs[(i + 2) % RING], last);
            key_vector six_rows[KEPT_OF_FOUR + 14];
            copy_keys(six_rows, pairs[(i + 3 - i % 2) % RING].four_rows, KEPT_OF_FOUR);
            copy_keys(six_rows + KEPT_OF_FOUR, (i % 2 ? last : &pairs[(i + 1) % RING])->both, 14);
            merge_runs(six_rows, KEPT_OF_FOUR, 14, 5);
            put_median(&job, 2 * i, done, median_with_row(six_rows + 14, pairs[i % RING].lower, 7));
            put_median(&job, 2 * i + 1, done, median_with_row(six_rows + 14, below->upper, 7));
        }
    }
}

static void select_all(const bty_small_median *job) {
    (job->side == 3 ? median_of_nine : job->side == 5 ? median_of_25 : median_of_49)(*job);
}

const bty_median_kernels SIZED_KERNEL(median_kernels) = {select_all};
