#include "device/cpu/kernel.h"
#include "group/cpu/kernels.h"

/* The searches of a batch advance together, so that their loads overlap. */
static void search(const uint64_t *restrict thresholds, int64_t length,
                   const uint64_t *restrict keys, int count, int64_t *restrict passed) {
    memset(passed, 0, (size_t)count * sizeof *passed);
    for (; length > 0; length /= 2) {
        const uint64_t *middles = thresholds + length / 2;
        const int64_t step = length - length / 2;
#pragma GCC unroll 4
        for (int i = 0; i < count; i++) {
            uint64_t middle = middles[passed[i]];
            __asm__("" : "+r"(middle)); /* Gathers are slower than plain loads. */
            passed[i] += step & -(int64_t)(middle <= keys[i]);
        }
    }
}

BTY_INLINE void find_keys(bty_type type, const char *restrict values, int count,
                          uint64_t *restrict keys) {
    const int size = bty_size_of(type);
    for (int i = 0; i < count; i++)
        keys[i] = bty_wide_key(type, bty_load_bits(values + i * size, size));
}

/* Returns whether all the guesses are sure to be right. */
BTY_INLINE bool make_guesses(bty_type type, const char *restrict values, int count, bty_guess guess,
                             int32_t most, int32_t *restrict guesses) {
    const int size = bty_size_of(type);
    _Alignas(64) double places[BTY_BATCH];
    for (int i = 0; i < count; i++) {
        const double place =
            bty_place_of(guess, bty_real_value(type, bty_load_bits(values + i * size, size)));
        const double capped = place < most + 0.5 ? place : most + 0.5;
        places[i] = capped > 0.5 ? capped : 0.5;
    }
    uint64_t signs = 0;
    for (int i = 0; i < count; i++) {
        const double rounded = places[i] - 0.5 + 0x1p52; /* whose last bits are a whole number */
        guesses[i] = (int32_t)(bty_f64_bits(rounded) & INT32_MAX);
        signs |= bty_f64_bits(guess.sure - fabs(places[i] - 0.5 - (rounded - 0x1p52)));
    }
    return signs >> 63 == 0;
}

/* Keys are found only if the guesses are in doubt, or if `guesses` is null, and that is returned.
 */
BTY_INLINE bool load_typed(bty_type type, const void *values, int count, bty_guess guess,
                           int32_t most, uint64_t *keys, int32_t *guesses) {
    if (guesses && make_guesses(type, values, count, guess, most, guesses))
        return false;
    find_keys(type, values, count, keys);
    return true;
}

static bool load(bty_type type, const void *values, int count, bty_guess guess, int32_t most,
                 uint64_t *keys, int32_t *guesses) {
    prefetch_ahead(values, (size_t)count * (size_t)bty_size_of(type));
    switch (type) {
    case BTY_U32: return load_typed(BTY_U32, values, count, guess, most, keys, guesses);
    case BTY_I32: return load_typed(BTY_I32, values, count, guess, most, keys, guesses);
    case BTY_U64: return load_typed(BTY_U64, values, count, guess, most, keys, guesses);
    case BTY_I64: return load_typed(BTY_I64, values, count, guess, most, keys, guesses);
    case BTY_F32: return load_typed(BTY_F32, values, count, guess, most, keys, guesses);
    default: return load_typed(BTY_F64, values, count, guess, most, keys, guesses);
    }
}

/* Returns the number of wrong guesses, which it has put right. */
static int confirm(const uint64_t *thresholds, int64_t length, const uint64_t *keys,
                   const int32_t *guesses, int count, int64_t *passed) {
    uint64_t missed_keys[BTY_BATCH];
    int64_t found[BTY_BATCH];
    int missed[BTY_BATCH];
    int misses = 0;
    for (int i = 0; i < count; i++) {
        const int64_t guess = passed[i] = guesses[i];
        const bool is_right =
            ((guess == 0) | (thresholds[guess - (guess > 0)] <= keys[i])) &
            ((guess == length) | (keys[i] < thresholds[guess - (guess == length)]));
        missed[misses] = i;
        misses += !is_right;
    }
    for (int i = 0; i < misses; i++)
        missed_keys[i] = keys[missed[i]];
    if (misses > 0)
        search(thresholds, length, missed_keys, misses, found);
    for (int i = 0; i < misses; i++)
        passed[missed[i]] = found[i];
    return misses;
}

static int digitize(const bty_digitize_job *shared_job, bty_guess guess, const void *values,
                    int64_t first, int count) {
    const bty_digitize_job job = *shared_job;
    const bty_thresholds all = *job.thresholds;
    _Alignas(64) uint64_t keys[BTY_BATCH];
    _Alignas(64) int32_t room[BTY_BATCH];
    int32_t *guesses = guess.scale != 0 ? room : NULL;
    _Alignas(64) int64_t passed[BTY_BATCH];
    int misses = 0;
    if (!load(bty_widened_type(job.type), values, count, guess, (int32_t)all.usable, keys, guesses))
        for (int i = 0; i < count; i++)
            passed[i] = guesses[i];
    else if (guesses)
        misses = confirm(bty_keys_of(&job), all.usable, keys, guesses, count, passed);
    else
        search(bty_keys_of(&job), all.usable, keys, count, passed);
    for (int i = 0; i < count; i++)
        bty_write_digit(&job, all.falls, first + i, passed[i]);
    return misses;
}

BTY_INLINE bool has_nan_of(bty_type type, bty_nan_job job, uint64_t begin, uint64_t end) {
    job.type = type;
    uint64_t found = 0;
    for (uint64_t i = begin; i < end; i++)
        found |= bty_is_nan_at(&job, i);
    return found;
}

static bool has_nan(const bty_nan_job *job, uint64_t begin, uint64_t end) {
    switch (job->type) {
    case BTY_F16: return has_nan_of(BTY_F16, *job, begin, end);
    case BTY_BF16: return has_nan_of(BTY_BF16, *job, begin, end);
    case BTY_F32: return has_nan_of(BTY_F32, *job, begin, end);
    default: return has_nan_of(BTY_F64, *job, begin, end);
    }
}

const bty_group_kernels KERNEL(group_kernels) = {digitize, has_nan};
