// A few quantiles of lines that a warp can hold in its registers.
//
// The warp searches for a threshold that has exactly rank + 1 keys at or below it. The two keys on
// either side of that are the answer. Each step counts the keys up to a guess, which narrows a
// bracket. The guess interpolates between the bracket's ends, and that takes few steps on smooth
// data. After a step that gained little the bracket is halved instead, and after one that gained
// nothing its end is moved to the nearest key, so neither skew nor ties make the search long.
#include "select/cuda/lines.cuh"

namespace bty {
namespace {

constexpr int THREADS = LINE_THREADS / 2;

// A thread gets 40 registers beyond its keys. Left to itself, the compiler takes more for the exact
// arithmetic that few results need.
template <class Key, int N>
constexpr int RESIDENT_BLOCKS = (64 << 10) / THREADS / (N * int(sizeof(Key)) / 4 + 40);

// Its loops count, as nvcc leaves a long loop over a range rolled, and then the keys in memory.
template <class Key, int N>
class WarpSearch {
  public:
    // Keys equal to the greatest may be padding, so they are kept out of the bracket.
    __device__ WarpSearch(const bty_key_filter &filter, const Key (&keys)[N])
        : filter_(filter), keys_(keys) {
        Key least = Key(filter.most);
#pragma unroll
        for (int k = 0; k < N; k++)
            least = min(least, keys[k]);
        whole_ = {~warp_max(Key(~least)), greatest_up_to(Key(filter.most) - 1), 0,
                  count_up_to(Key(filter.most) - 1)};
    }

    __device__ void find(uint32_t rank, bool wants_next, Key &low, Key &high) const {
        low = high = Key(filter_.most);
        if (rank >= whole_.through)
            return;
        Bracket at = whole_;
        for (bool interpolates = true; at.low < at.high && at.through > rank + 1;) {
            const Key guess =
                interpolates ? interpolate(at, rank) : at.low + (at.high - at.low) / 2;
            const uint32_t count = count_up_to(guess), before = at.through - at.below;
            if (count > rank)
                at = {at.low, count == at.through ? greatest_up_to(guess) : guess, at.below, count};
            else
                at = {count == at.below ? least_above(guess) : guess + 1, at.high, count,
                      at.through};
            interpolates = !interpolates || 4 * (at.through - at.below) <= 3 * before;
        }
        low = high = at.low == at.high ? at.low : greatest_up_to(at.high);
        if (wants_next && at.through == rank + 1)
            high = least_above(at.high);
    }

  private:
    // The key of the rank lies from `low` to `high`. So many keys are below the one, and up to the
    // other.
    struct Bracket {
        Key low, high;
        uint32_t below, through;
    };

    // Subtracting borrows takes the multiplier in turn with the adder, where a comparison and an
    // addition would both take the adder.
    __device__ uint32_t count_up_to(Key limit) const {
        uint32_t counts[] = {N, 0};
#pragma unroll
        for (int k = 0; k < N; k++) {
            if constexpr (sizeof(Key) == 4)
                asm("{ .reg .u32 rest; sub.cc.u32 rest, %1, %2; subc.u32 %0, %0, 0; }"
                    : "+r"(counts[k % 2])
                    : "r"(limit), "r"(keys_[k]));
            else
                counts[k % 2] -= keys_[k] > limit;
        }
        return __reduce_add_sync(ALL_LANES, counts[0] + counts[1]);
    }

    // The keys on the other side wrap round to great distances.
    __device__ Key greatest_up_to(Key limit) const {
        Key distance = ~Key(0);
#pragma unroll
        for (int k = 0; k < N; k++)
            distance = min(distance, limit - keys_[k]);
        return limit - ~warp_max(Key(~distance));
    }

    __device__ Key least_above(Key limit) const {
        Key distance = ~Key(0);
#pragma unroll
        for (int k = 0; k < N; k++)
            distance = min(distance, keys_[k] - (limit + 1));
        return limit + 1 + ~warp_max(Key(~distance));
    }

    // Floats of 32 and 64 bits are interpolated by value. The share stays off the bracket's ends,
    // so that a near miss still cuts most of it away.
    __device__ Key interpolate(Bracket at, uint32_t rank) const {
        using Real = std::conditional_t<sizeof(Key) == 8, double, float>;
        const float share = fminf(
            fmaxf(__fdividef(float(rank + 1 - at.below), float(at.through - at.below)), 0.08F),
            0.92F);
        Key guess = at.low + Key(share * float(at.high - at.low));
        const Key top = ~(~Key(0) >> 1);
        if (filter_.negate == Key(~top)) {
            const Key bits[] = {at.low & top ? at.low ^ top : ~at.low,
                                at.high & top ? at.high ^ top : ~at.high};
            Real ends[2];
            memcpy(ends, bits, sizeof ends);
            const Real value = ends[0] + share * (ends[1] - ends[0]);
            memcpy(&guess, &value, sizeof guess);
            guess = guess & top ? ~guess : guess ^ top;
        }
        return min(max(guess, at.low), at.high - 1);
    }

    const bty_key_filter &filter_;
    const Key (&keys_)[N];
    Bracket whole_;
};

// Each of the first lanes aims at one quantile, and writes it.
template <class Key, int N>
__global__ void __launch_bounds__(THREADS, RESIDENT_BLOCKS<Key, N>)
    search_in_warp(const __grid_constant__ SelectPlan plan) {
    const bty_quantile_job &job = plan.job;
    if (grid_index() / WARP >= plan.batch.count)
        return;
    const bty_line line = plan.batch.line(job.lines, grid_index() / WARP);
    Key keys[N];
    LeftOut left_out;
    load_keys<false>(job, {job.lines, job.lines.arrays[BTY_VALUES], line},
                     {job.lines, job.lines.arrays[BTY_MASK], line}, lane_number(), WARP,
                     line.length, keys, left_out);
    const int64_t values =
        bty_values_left(&job, line.length, __reduce_add_sync(ALL_LANES, left_out.masked),
                        __reduce_add_sync(ALL_LANES, left_out.nans));
    const int own = int(bty_min(lane_number(), job.count - 1));
    const bty_aim aim = aim_for(job, own, bty_max(values, 1));
    const WarpSearch<Key, N> search(job.filter, keys);
    Key own_low = 0, own_high = 0;
    for (int index = 0; values > 0 && index < job.count; index++) {
        Key low, high;
        search.find(__shfl_sync(ALL_LANES, uint32_t(aim.rank), index),
                    __shfl_sync(ALL_LANES, aim.part.numerator > 0, index), low, high);
        own_low = index == own ? low : own_low;
        own_high = index == own ? high : own_high;
    }
    if (lane_number() >= job.count)
        return;
    if (values > 0)
        bty_write_quantile(&job, job.filter.type, bty_line_number(&job.lines, line), own, &aim,
                           own_low, own_high);
    else
        bty_write_no_quantile(&job, bty_line_number(&job.lines, line), own);
}

using Kernel = void (*)(SelectPlan);

template <class Key, int N = 16>
Kernel kernel_for(int64_t length) {
    if constexpr (N * WARP * sizeof(Key) < MAX_WARP_LINE * 4)
        if (length > N * WARP)
            return kernel_for<Key, 2 * N>(length);
    return search_in_warp<Key, N>;
}

} // namespace

bty_status select_in_warps(bty_context *context, const SelectPlan &plan) {
    static_assert(MAX_SEARCHED_QUANTILES <= WARP, "each quantile has a lane");
    const auto kernel = bty_size_of(plan.job.filter.type) == 8
                            ? kernel_for<WordFor<8>>(plan.batch.length)
                            : kernel_for<uint32_t>(plan.batch.length);
    return queue(context, kernel,
                 {int(bty_divide_up(plan.batch.count * WARP, THREADS)), THREADS, 0}, plan,
                 "finding quantiles");
}

} // namespace bty
