// What the GPU's methods for the quantiles of lines share. lines.cu chooses among them.
#pragma once

#include "array/cuda/lines.cuh"
#include "select/job.h"

namespace bty {

struct SelectPlan {
    bty_quantile_job job;
    LineBatch batch;
};

// For a line with some values. Most have all of theirs, and the host has aimed for those.
__device__ inline bty_aim aim_for(const bty_quantile_job &job, int64_t index, int64_t values) {
    if (!job.fractions && values == job.lines.max_length)
        return job.whole_aims[index];
    return bty_aim_at(job.method, uint64_t(values), bty_fraction_at(&job, index));
}

// A thread's count of the elements that have no key of their own.
struct LeftOut {
    uint32_t masked = 0, nans = 0;
};

// Loads the keys of every step-th element of a line, from `first` on. What is masked, NaN or beyond
// `end` gets the key of the greatest number, and so never comes before a value.
template <bool AnyGrid, class Key, int N>
__device__ void load_keys(const bty_quantile_job &job, const LineElements &values,
                          const LineElements &mask, int64_t first, int step, int64_t end,
                          Key (&keys)[N], LeftOut &left_out) {
    const bty_key_filter &filter = job.filter;
    const Key padding = Key(filter.type == BTY_BOOL ? filter.most : filter.empty[0]);
    with_element<Key>(sizeof(Key) == 8 ? 8 : bty_size_of(filter.type), [&](auto type) {
        values.load<decltype(type), AnyGrid>(first, step, end, padding, keys);
    });
    if (mask.exists()) {
        constexpr int AT_ONCE = N % 8 ? 4 : 8;
#pragma unroll
        for (int done = 0; done < N; done += AT_ONCE) {
            uint32_t shown[AT_ONCE];
            mask.load<uint8_t, AnyGrid>(first + done * step, step, end, 1U, shown);
#pragma unroll
            for (int k = 0; k < AT_ONCE; k++) {
                left_out.masked += !shown[k];
                keys[done + k] = shown[k] ? keys[done + k] : padding;
            }
        }
    }
    const Key flip = Key(filter.flip), negate = Key(filter.negate), least = Key(filter.least),
              most = Key(filter.most);
    if (!negate) {
#pragma unroll
        for (int k = 0; k < N; k++)
            keys[k] ^= flip;
        return;
    }
#pragma unroll
    for (int k = 0; k < N; k++) {
        Key &key = keys[k];
        key ^= key & flip ? flip | negate : flip;
        if (key - least > most - least) {
            key = most;
            left_out.nans++;
        }
    }
}

// These take lines along one dimension: of up to MAX_TEAM_LINE, and up to max_warp_line().
bty_status select_by_network(bty_context *context, const SelectPlan &plan);
bty_status select_in_warps(bty_context *context, const SelectPlan &plan);
// This takes any lines.
bty_status select_by_digits(bty_context *context, const SelectPlan &plan);

inline int64_t max_warp_line(bty_type type) {
    return bty_size_of(type) == 8 ? MAX_WARP_LINE / 2 : MAX_WARP_LINE;
}

// In select/job.h's table.
bty_status select_lines(bty_work *work, bty_quantile_job *job);
bty_status weigh_lines(bty_work *work, bty_weighted_job *job);

} // namespace bty
