// Quantiles of short lines. A thread holds a line in its registers, and sorts it with a network.
#include "select/cuda/lines.cuh"
#include "sort/cuda/network.cuh"

namespace bty {
namespace {

constexpr int THREADS = LINE_THREADS / 2;

// Registers cannot be indexed. So the keys are shifted down by each bit of the rank in turn, which
// leaves half as many in question, until the key of that rank is first and the next one follows it.
template <int Bit, class Key, int N>
__device__ __forceinline__ void pick(const Key (&keys)[N], uint32_t rank, Key &low, Key &next) {
    Key shifted[Bit + 1];
#pragma unroll
    for (int k = 0; k <= Bit; k++)
        shifted[k] = k + Bit < N && rank & Bit ? keys[(k + Bit) % N] : keys[k];
    if constexpr (Bit > 1) {
        pick<Bit / 2>(shifted, rank, low, next);
    } else {
        low = shifted[0];
        next = shifted[1];
    }
}

template <class Key, int N>
__global__ void __launch_bounds__(THREADS) sort_and_pick(const __grid_constant__ SelectPlan plan) {
    const bty_quantile_job &job = plan.job;
    if (grid_index() >= plan.batch.count)
        return;
    const bty_line line = plan.batch.line(job.lines, grid_index());
    Key keys[N];
    LeftOut left_out;
    load_keys<false>(job, {job.lines, job.lines.arrays[BTY_VALUES], line},
                     {job.lines, job.lines.arrays[BTY_MASK], line}, 0, 1, line.length, keys,
                     left_out);
    sort_registers(keys);
    const int64_t number = bty_line_number(&job.lines, line);
    const int64_t values = bty_values_left(&job, line.length, left_out.masked, left_out.nans);
    for (int index = 0; index < job.count; index++) {
        if (values == 0) {
            bty_write_no_quantile(&job, number, index);
            continue;
        }
        const bty_aim aim = bty_aim_at(job.method, uint64_t(values), bty_fraction_at(&job, index));
        Key low, next;
        pick<power_below(N)>(keys, uint32_t(aim.rank), low, next);
        bty_write_quantile(&job, job.filter.type, number, index, &aim, low,
                           aim.part.numerator ? next : low);
    }
}

template <class Key>
auto kernel_for(int64_t length) {
    return length <= 4    ? sort_and_pick<Key, 4>
           : length <= 8  ? sort_and_pick<Key, 8>
           : length <= 16 ? sort_and_pick<Key, 16>
           : length <= 32 ? sort_and_pick<Key, 32>
           : length <= 48 ? sort_and_pick<Key, 48>
                          : sort_and_pick<Key, MAX_THREAD_LINE>;
}

} // namespace

bty_status select_in_threads(bty_context *context, const SelectPlan &plan) {
    const auto choose =
        bty_size_of(plan.job.filter.type) == 8 ? kernel_for<WordFor<8>> : kernel_for<uint32_t>;
    return queue(context, choose(plan.batch.length),
                 {int(bty_divide_up(plan.batch.count, THREADS)), THREADS, 0}, plan,
                 "finding quantiles");
}

} // namespace bty
