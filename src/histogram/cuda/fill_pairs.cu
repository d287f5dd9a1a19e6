// The kernels for two contiguous arrays of 32 or 64 bits: an axis with weights, or two axes.
// Knowing that leaves them the registers to load the next samples while they count the present
// ones.
#include "histogram/cuda/batch_rows.cuh"
#include "histogram/cuda/counters/packed.cuh"
#include "histogram/cuda/counters/shared.cuh"
#include "histogram/cuda/counters/weights.cuh"

namespace bty {
namespace {

template <class First, class Second>
struct Pairs {
    static constexpr int N = sizeof(First) + sizeof(Second) > 8 ? BATCH / 4 : BATCH / 2;
    First first[N];
    Second second[N];
};

// Calls visit(pairs, inside), where the thread's first `inside` pairs belong to the patch.
template <class First, class Second, class Visit>
__device__ void walk_pairs(const BatchPlan &plan, const Share &share, Visit visit) {
    constexpr int N = Pairs<First, Second>::N;
    const int64_t mine = share.patch.column + first_place(N);
    const First *first = reinterpret_cast<const First *>(plan.operands[0].data) + mine;
    const Second *second = reinterpret_cast<const Second *>(plan.operands[1].data) + mine;
    const uint32_t end = share.patch.columns, stretch = blockDim.x * N;
    const auto count_inside = [&](uint32_t start) {
        return (int32_t(end - start - first_place(N)) + WARP - 1) >> 5;
    };
    Pairs<First, Second> next;
    const auto load_next = [&](uint32_t start) {
        const First *firsts = as_base(first + start);
        const Second *seconds = as_base(second + start);
        const auto load = [&](int inside) {
#pragma unroll
            for (int k = 0; k < N; k++) {
                next.first[k] = k < inside ? __ldcs(firsts + k * WARP) : 0;
                next.second[k] = k < inside ? __ldcs(seconds + k * WARP) : 0;
            }
        };
        if (start + stretch <= end)
            load(N);
        else
            load(count_inside(start));
    };

    load_next(share.start);
    for (uint32_t start = share.start, stretches = 1; start < end; stretches++) {
        const Pairs<First, Second> pairs = next;
        const int inside = count_inside(start);
        start += stretch + (stretches % (BATCH / N) ? 0 : share.step - plan.counting.patches.trip);
        load_next(start);
        visit(pairs, inside);
    }
}

template <int N>
__device__ void discard_outside(const Counting &counting, int inside, uint32_t (&rows)[N]) {
    if (__all_sync(ALL_LANES, inside >= N))
        return;
#pragma unroll
    for (int k = 0; k < N; k++)
        rows[k] = k < inside ? rows[k] : counting.discard;
}

template <class Bits, int N>
__device__ void find_slots_on(const BatchPlan &plan, int axis, const Bits (&bits)[N],
                              uint32_t (&slots)[N]) {
    find_slots(plan.operands[axis].type, plan.binners[axis].binner, lookup_of(plan.binners[axis]),
               bits, slots);
}

// With `SkipsNan`, what is added are float values.
template <class Bits, class Weight, bool SkipsNan>
__global__ void __launch_bounds__(BATCH_THREADS, 1)
    count_weighted_pairs(const __grid_constant__ BatchPlan plan) {
    using Batch = Pairs<Bits, Weight>;
    WeightCounter<Weight, true> counter(plan.counting, plan.operands[1].type);
    share_lookup(plan.binners[0]);
    count_patches(plan.counting, blockIdx.x, counter, [&](const Share &share) {
        walk_pairs<Bits, Weight>(plan, share, [&](Batch pairs, int inside) {
            uint32_t rows[Batch::N];
            find_slots_on(plan, 0, pairs.first, rows);
#pragma unroll
            for (int k = 0; SkipsNan && k < Batch::N; k++) {
                const bool is_missing =
                    is_nan(sizeof(Weight) == 8 ? BTY_F64 : BTY_F32, pairs.second[k]);
                rows[k] = is_missing ? bty_missing_cell(plan.category_cells) : rows[k];
                pairs.second[k] = is_missing ? 0 : pairs.second[k];
            }
            discard_outside(plan.counting, inside, rows);
            counter.add(rows, pairs.second);
        });
    });
}

template <class Bits, class Counter>
__global__ void __launch_bounds__(BATCH_THREADS, 1)
    count_joint_pairs(const __grid_constant__ BatchPlan plan) {
    using Batch = Pairs<Bits, Bits>;
    Counter counter(plan.counting);
    share_lookup(plan.binners[0]);
    share_lookup(plan.binners[1]);
    const uint32_t missing = plan.binners[0].binner.bins + 2, bins = plan.binners[1].binner.bins;
    count_patches(plan.counting, blockIdx.x, counter, [&](const Share &share) {
        walk_pairs<Bits, Bits>(plan, share, [&](const Batch &pairs, int inside) {
            uint32_t rows[Batch::N], slots[Batch::N];
            find_slots_on(plan, 0, pairs.first, rows);
            find_slots_on(plan, 1, pairs.second, slots);
#pragma unroll
            for (int k = 0; k < Batch::N; k++)
                rows[k] = bty_extend_cell(rows[k], missing, slots[k], bins);
            discard_outside(plan.counting, inside, rows);
            counter.add(rows, true);
        });
    });
}

template <class Bits>
BatchKernel kernel_for(Counter counter, int second_size, bool skips_nan) {
    if (counter == Counter::Weights && skips_nan)
        return second_size == 8 ? count_weighted_pairs<Bits, uint64_t, true>
                                : count_weighted_pairs<Bits, uint32_t, true>;
    if (counter == Counter::Weights)
        return second_size == 8 ? count_weighted_pairs<Bits, uint64_t, false>
                                : count_weighted_pairs<Bits, uint32_t, false>;
    if (second_size != sizeof(Bits))
        return nullptr;
    return counter == Counter::Packed ? count_joint_pairs<Bits, PackedCounter>
                                      : count_joint_pairs<Bits, SharedCounter<false>>;
}

} // namespace

BatchKernel pair_kernel(const BatchPlan &plan, const bty_layout &layout, Counter counter) {
    const int last = layout.ndim - 1;
    const bool is_pair = plan.axis_count == 2 || plan.counting.pass.factor == 1;
    if (plan.operand_count != 2 || !is_pair || !plan.counting.local ||
        layout.slice_steps[last] != 0 || layout.shape[last] != bty_layout_samples(&layout))
        return nullptr;
    int sizes[2];
    for (int i = 0; i < 2; i++) {
        sizes[i] = bty_size_of(layout.operands[i].type);
        if (sizes[i] < 4 || layout.operands[i].strides[last] != sizes[i])
            return nullptr;
    }
    return sizes[0] == 8 ? kernel_for<uint64_t>(counter, sizes[1], plan.skips_nan)
                         : kernel_for<uint32_t>(counter, sizes[1], plan.skips_nan);
}

} // namespace bty
