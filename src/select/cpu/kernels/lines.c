/* Quantiles of short lines, which are sorted side by side, and the keys of longer ones. */
#include "select/cpu/kernels.h"
#include "sort/cpu/kernels/lane_network.h"

#if BTY_KEY_BYTES == 8
typedef uint64_t wide_key;
#else
typedef uint32_t wide_key;
#endif

BTY_INLINE element key_of(bty_type type, element bits) {
    return signed_key(bits, bty_is_float(type) || bty_is_signed(type) ? 0 : TOP_BIT,
                      bty_is_float(type) ? (element)~TOP_BIT : 0);
}

BTY_INLINE bool is_nan(bty_type type, element bits) {
    return bty_is_float(type) &&
           (signed_element)(bits & ~TOP_BIT) > (signed_element)bty_infinity_bits(type);
}

/* Lanes count in their own width, except that bytes are too narrow. */
#if BTY_KEY_BYTES == 1
typedef uint16_t lane_count;
#else
typedef element lane_count;
#endif

BTY_INLINE void make_lane_keys(bty_type type, element *restrict block, const uint8_t *restrict mask,
                               int64_t length, lane_count *restrict masked,
                               lane_count *restrict nans) {
    for (int64_t row = 0; row < length; row++, block += LANES) {
#pragma GCC unroll 1
        for (int lane = 0; lane < LANES; lane++) {
            const bool hidden = mask && !mask[row * LANES + lane];
            const bool missing = is_nan(type, block[lane]) & !hidden;
            masked[lane] = (lane_count)(masked[lane] + hidden);
            nans[lane] = (lane_count)(nans[lane] + missing);
            block[lane] = hidden | missing ? (element)~TOP_BIT : key_of(type, block[lane]);
        }
    }
}

/* Most lines have one of a few numbers of values, so their aims are worked out once. */
enum { AIMS = 32 };
typedef struct aim_cache {
    int64_t tags[AIMS];
    bty_aim aims[AIMS];
} aim_cache;

BTY_INLINE const bty_aim *find_aim(aim_cache *cache, const bty_quantile_job *job, int64_t index,
                                   int64_t values) {
    const int64_t tag = index << 32 | values, slot = (values + 7 * index) & (AIMS - 1);
    if (cache->tags[slot] != tag) {
        cache->tags[slot] = tag;
        cache->aims[slot] = bty_aim_at(job->method, (uint64_t)values, bty_fraction_at(job, index));
    }
    return &cache->aims[slot];
}

BTY_INLINE void select_lanes_as(bty_type type, const bty_quantile_job *job,
                                const bty_bundle *bundle, element *block, const uint8_t *mask) {
    const int64_t length = bundle->length;
    aim_cache cache;
    memset(cache.tags, 0, sizeof cache.tags);
    for (int first = 0; first < bundle->count; first += LANES, block += length * LANES) {
        lane_count masked[LANES] = {0}, nans[LANES] = {0};
        if (mask)
            make_lane_keys(type, block, mask + first * length, length, masked, nans);
        else
            make_lane_keys(type, block, NULL, length, masked, nans);
        run_network((key_vector *)block, NULL, length);
        const int lanes = (int)bty_min(bundle->count - first, LANES);
        for (int64_t index = 0; index < job->count; index++) {
            for (int lane = 0; lane < lanes; lane++) {
                const int64_t number = bty_bundle_number(bundle, first + lane);
                const int64_t values =
                    bty_values_left(job, bty_bundle_line(bundle, first + lane).length,
                                    (int64_t)masked[lane], (int64_t)nans[lane]);
                if (values == 0) {
                    bty_write_no_quantile(job, number, index);
                    continue;
                }
                const bty_aim *aim = find_aim(&cache, job, index, values);
                const element *keys = block + lane;
                bty_write_quantile(job, type, number, index, aim, keys[aim->rank * LANES] ^ TOP_BIT,
                                   keys[bty_upper_rank(aim) * LANES] ^ TOP_BIT);
            }
        }
    }
}

static void select_lanes(const bty_quantile_job *job, const bty_bundle *bundle, void *blocks,
                         const uint8_t *mask){
    WITH_TYPE(job->filter.type, select_lanes_as(TYPE, job, bundle, blocks, mask))}

BTY_INLINE int64_t
    make_keys_as(bty_type type, const bty_quantile_job *job, const element *restrict values,
                 const uint8_t *restrict mask, int64_t length, wide_key *restrict keys) {
    wide_key masked = 0, nans = 0;
    for (int64_t i = 0; i < length; i++) {
        const bool hidden = mask && !mask[i];
        const bool missing = is_nan(type, values[i]) & !hidden;
        masked += hidden;
        nans += missing;
        keys[i] = hidden | missing ? (element)-1 : key_of(type, values[i]) ^ TOP_BIT;
    }
    return bty_values_left(job, length, (int64_t)masked, (int64_t)nans);
}

static int64_t make_keys(const bty_quantile_job *job, const void *values, const uint8_t *mask,
                         int64_t length, void *keys) {
    int64_t left = 0;
    WITH_TYPE(job->filter.type, left = mask ? make_keys_as(TYPE, job, values, mask, length, keys)
                                            : make_keys_as(TYPE, job, values, NULL, length, keys))
    return left;
}

const bty_line_select_kernels SIZED_KERNEL(line_select_kernels) = {
    2 * BTY_MAX_SORTED_IN_LANES / BTY_KEY_BYTES, select_lanes, make_keys};
