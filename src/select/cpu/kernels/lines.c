/* Quantiles of short lines, which are sorted side by side, and the keys of longer ones. */
#include "select/cpu/kernels.h"
#include "sort/cpu/kernels.h"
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

typedef struct lane_counts {
    lane_count masked[LANES], nans[LANES];
} lane_counts;

/* What is left out gets the greatest key. The flags are all ones or zero, and are counted by
 * arithmetic, as GCC would turn a choice into a branch round each vector's store. */
BTY_INLINE lane_counts make_lane_keys(bty_type type, const element *restrict block,
                                      const uint8_t *restrict mask, int64_t length,
                                      element *restrict keys) {
    lane_counts counts = {{0}, {0}};
    for (int64_t first = 0; first < length * LANES; first += LANES) {
#pragma GCC unroll 1
        for (int64_t lane = 0; lane < LANES; lane++) {
            const element bits = block[first + lane];
            const element hidden = mask && !mask[first + lane] ? (element)-1 : 0;
            const element missing = is_nan(type, bits) ? (element)~hidden : 0;
            const element left_out = hidden | missing;
            counts.masked[lane] = (lane_count)(counts.masked[lane] + (hidden & 1));
            counts.nans[lane] =
                (lane_count)(counts.nans[lane] + (missing >> (8 * BTY_KEY_BYTES - 1)));
            keys[first + lane] = (key_of(type, bits) | left_out) ^ (left_out & TOP_BIT);
        }
    }
    return counts;
}

/* Most lines have one of a few numbers of values, so their aims are worked out once. */
enum { AIMS = 64 };
typedef struct known_aim {
    int64_t tag; /* 0 at first, as the thread's memory is */
    int64_t rows[2];
    bty_small_ratio ratio;
    bty_aim aim;
} known_aim;

static void work_out_aim(const bty_quantile_job *job, int64_t index, int64_t values,
                         known_aim *known) {
    known->aim = bty_aim_at(job->method, (uint64_t)bty_max(values, 1), bty_fraction_at(job, index));
    known->rows[0] = (int64_t)known->aim.rank * LANES;
    known->rows[1] = (int64_t)bty_upper_rank(&known->aim) * LANES;
    known->ratio = values > 0 ? bty_small_ratio_of(&known->aim.part) : (bty_small_ratio){0, NAN};
}

BTY_INLINE const known_aim *find_aim(known_aim *aims, const bty_quantile_job *job, int64_t index,
                                     int64_t values) {
    known_aim *known = &aims[(values + 13 * index) & (AIMS - 1)];
    const int64_t tag = (index + 1) << 32 | values;
    if (BTY_UNLIKELY(known->tag != tag))
        work_out_aim(job, index, values, known);
    known->tag = tag;
    return known;
}

/* The usual results are made on vectors, and then the rest one by one. */
BTY_INLINE void write_lanes(bty_type type, const bty_quantile_job *job, const bty_bundle *bundle,
                            int first, int64_t index, const element *keys, const int32_t *values,
                            known_aim *aims) {
    element lows[LANES], highs[LANES];
    double shares[LANES], wholes[LANES], results[LANES];
    for (int lane = 0; lane < LANES; lane++) {
        const known_aim *known = find_aim(aims, job, index, values[lane]);
        lows[lane] = keys[known->rows[0] + lane];
        highs[lane] = keys[known->rows[1] + lane];
        shares[lane] = known->ratio.share;
        wholes[lane] = known->ratio.whole;
    }
#pragma GCC unroll 1
    for (int lane = 0; lane < LANES; lane++)
        results[lane] =
            bty_interpolate_in_doubles(type, key_of(type, lows[lane]), key_of(type, highs[lane]),
                                       (bty_small_ratio){shares[lane], wholes[lane]});
    const int lanes = (int)bty_min(bundle->count - first, LANES);
    const bty_bundle own = *bundle;
    double *out =
        job->out_type == BTY_F64 ? (double *)job->out + index * job->lines.across.count : NULL;
    for (int lane = 0; lane < lanes; lane++) {
        const int64_t number = bty_bundle_number(&own, first + lane);
        if (out && results[lane] == results[lane])
            out[number] = results[lane];
        else if (values[lane] == 0)
            bty_write_no_quantile(job, number, index);
        else
            bty_write_quantile(job, type, number, index,
                               &find_aim(aims, job, index, values[lane])->aim, lows[lane] ^ TOP_BIT,
                               highs[lane] ^ TOP_BIT);
    }
}

static void sort_keys(element *keys, int64_t length) {
    run_network(false, (sorted_rows){(key_vector *)keys, NULL}, length);
}

BTY_INLINE void select_lanes_as(bty_type type, const bty_quantile_job *job,
                                const bty_bundle *bundle, const element *block,
                                const uint8_t *mask) {
    const int64_t length = bundle->length;
    known_aim *aims = (known_aim *)bundle->kept;
    element *keys = (element *)bundle->extra;
    for (int first = 0; first < bundle->count; first += LANES, block += length * LANES) {
        const lane_counts counts =
            mask ? make_lane_keys(type, block, mask + first * length, length, keys)
                 : make_lane_keys(type, block, NULL, length, keys);
        sort_keys(keys, length);
        int32_t values[LANES];
        for (int lane = 0; lane < LANES; lane++)
            values[lane] = (int32_t)length;
        for (int lane = 0; bundle->lines && lane < bundle->count; lane++)
            values[lane] = (int32_t)bundle->lines[lane].length;
        const lane_count spoils = (lane_count)(job->keep_nan ? -1 : 0);
#pragma GCC unroll 1
        for (int lane = 0; lane < LANES; lane++)
            values[lane] =
                counts.nans[lane] & spoils
                    ? 0
                    : values[lane] - (int32_t)counts.masked[lane] - (int32_t)counts.nans[lane];
        for (int64_t index = 0; index < job->count; index++)
            write_lanes(type, job, bundle, first, index, keys, values, aims);
    }
}

static void select_lanes(const bty_quantile_job *job, const bty_bundle *bundle, const void *blocks,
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
        keys[i] = (hidden | missing) ? (element)-1 : key_of(type, values[i]) ^ TOP_BIT;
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
    2 * BTY_MAX_SORTED_IN_LANES / BTY_KEY_BYTES, AIMS * sizeof(known_aim), select_lanes, make_keys};
