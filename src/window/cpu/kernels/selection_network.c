/* Selection networks, with a column of windows in each lane. */
#include "sort/cpu/kernels/key_vectors.h"
#include "window/cpu/kernels.h"

enum { REGISTER_VECTORS = BTY_REGISTER_BYTES / VECTOR_BYTES };

typedef key_vector network_register[REGISTER_VECTORS];

BTY_INLINE key_vector load_vector(const char *keys) {
    key_vector vector;
    memcpy(&vector, keys, sizeof vector);
    return vector;
}

BTY_INLINE key_vector lesser(key_vector a, key_vector b) {
    exchange_keys(&a, &b);
    return a;
}

BTY_INLINE key_vector greater(key_vector a, key_vector b) {
    exchange_keys(&a, &b);
    return b;
}

/* Intel's cores take minima of 512 bits on one port alone, and logic on two. */
BTY_INLINE void exchange(key_vector *low, key_vector *high) {
#if VECTOR_BYTES == 64
    const key_vector least = lesser(*low, *high);
    *high = (key_vector)_mm512_ternarylogic_epi32((__m512i)*low, (__m512i)*high, (__m512i)least,
                                                  0x96 /* the exclusive or of all three */);
    *low = least;
#else
    exchange_keys(low, high);
#endif
}

BTY_INLINE void compare(bty_opcode opcode, bty_instruction now, network_register *registers) {
    const key_vector *a = registers[bty_field_of(now, BTY_A)],
                     *b = registers[bty_field_of(now, BTY_B)];
    key_vector *low = registers[bty_field_of(now, BTY_LOW)];
    key_vector *high = registers[bty_field_of(now, BTY_HIGH)];
    key_vector x[REGISTER_VECTORS], y[REGISTER_VECTORS];
    UNROLLED for (int i = 0; i < REGISTER_VECTORS; i++) {
        x[i] = a[i];
        y[i] = b[i];
        if (opcode == BTY_EXCHANGE)
            exchange(&x[i], &y[i]);
        else
            exchange_keys(&x[i], &y[i]);
    }
    UNROLLED for (int i = 0; i < REGISTER_VECTORS; i++) if (opcode & BTY_KEEP_LOW) low[i] = x[i];
    UNROLLED for (int i = 0; i < REGISTER_VECTORS; i++) if (opcode & BTY_KEEP_HIGH) high[i] = y[i];
}

BTY_INLINE void copy_register(const char *from, key_vector *to) {
    UNROLLED for (int64_t i = 0; i < REGISTER_VECTORS; i++) to[i] =
        load_vector(from + i * VECTOR_BYTES);
}

/* Instructions are read a few ahead, so that the addresses of their stores are known early, and no
 * load has to wait for one. The stores themselves are then the limit. */
static void run(const bty_network *network, const int64_t *inputs, const char *keys, char *results,
                int64_t pitch, int64_t bytes, void *scratch) {
    network_register *registers = scratch;
    for (int64_t done = 0; done < bytes; done += BTY_REGISTER_BYTES) {
        const bty_instruction *next = network->instructions + BTY_INSTRUCTIONS_AHEAD;
        bty_instruction now = next[-3], second = next[-2], third = next[-1];
        while (now) {
            const bty_instruction fourth = *next++;
            const int64_t opcode = bty_field_of(now, BTY_OPCODE);
            const int64_t a = bty_field_of(now, BTY_A), b = bty_field_of(now, BTY_B);
            if (opcode == BTY_EXCHANGE)
                compare(BTY_EXCHANGE, now, registers);
            else if (opcode == BTY_KEEP_LOW)
                compare(BTY_KEEP_LOW, now, registers);
            else if (opcode == BTY_KEEP_HIGH)
                compare(BTY_KEEP_HIGH, now, registers);
            else if (opcode == BTY_LOAD)
                copy_register(keys + done + a * pitch + inputs[b],
                              registers[bty_field_of(now, BTY_LOW)]);
            else
                copy_register((const char *)registers[a],
                              (key_vector *)(results + done + b * pitch));
            now = second, second = third, third = fourth;
        }
    }
}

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
    exchange(&row.low, &row.middle);
    exchange(&row.middle, &row.high);
    exchange(&row.low, &row.middle);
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
            exchange(&lower, &upper);
            UNROLLED for (int i = 0; i < 2; i++) {
                const sorted_three own = i == 0 ? first : fourth;
                key_vector low = greater(shared_low, own.low), high = lesser(shared_high, own.high);
                exchange(&low, &high);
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
    UNROLLED for (int i = 0; i < 9; i++) exchange(&row[pairs[i][0]], &row[pairs[i][1]]);
}

/* Batcher's merge of two sorted halves. They stand in the middle of two runs of 2^bits, whose other
 * keys would never move. The compiler drops what no result needs. */
BTY_INLINE void merge_halves(key_vector *keys, int half, int bits) {
    const int first = (1 << bits) - half;
    UNROLLED for (int level = bits; level >= 0; level--) {
#pragma GCC unroll 20
        for (int low = 0; low < 2 * half; low++) {
            const int high = low + (1 << level);
            if (high < 2 * half && ((first + low) >> level & 1) == (level < bits))
                exchange(&keys[low], &keys[high]);
        }
    }
}

/* Only the middle six of four rows can be the median, which is the sixth of those and the last row.
 */
BTY_INLINE key_vector median_with_row(const key_vector *four_rows, const key_vector *row) {
    key_vector median = four_rows[12];
    UNROLLED for (int i = 0; i < 5; i++) median =
        lesser(median, greater(four_rows[11 - i], row[i]));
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
        merge_halves(upper, 5, 3);
        for (int64_t row = 0; row < job.rows; row += 2) {
            const int64_t at = done + row * pitch;
            key_vector core[20], fifth[5];
            sort_five(keys + at + 4 * pitch, step, fifth);
            UNROLLED for (int i = 0; i < 5; i++) core[10 + i] = bottom[i], core[15 + i] = fifth[i];
            merge_halves(core + 10, 5, 3);
            UNROLLED for (int i = 0; i < 10; i++) core[i] = upper[i], upper[i] = core[10 + i];
            merge_halves(core, 10, 4);
            put_median(&job, row, done, median_with_row(core, top));
            sort_five(keys + at + 5 * pitch, step, bottom);
            put_median(&job, row + 1, done, median_with_row(core, bottom));
            UNROLLED for (int i = 0; i < 5; i++) top[i] = next_top[i], next_top[i] = fifth[i];
        }
    }
}

static void small_median(const bty_small_median *job) {
    (job->side == 3 ? median_of_nine : median_of_25)(*job);
}

const bty_network_kernels SIZED_KERNEL(network_kernels) = {run, small_median};
