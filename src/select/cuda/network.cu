// Quantiles of short lines. A thread, or a team of neighbouring lanes, holds a line in its
// registers and sorts it with a network.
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

struct NetworkPlan {
    SelectPlan select;
    int team;
};

template <class Key, int N, bool InTeams>
__global__ void __launch_bounds__(THREADS) sort_and_pick(const __grid_constant__ NetworkPlan plan) {
    const bty_quantile_job &job = plan.select.job;
    const int team = InTeams ? plan.team : 1, lane = int(threadIdx.x) & (team - 1);
    const int64_t position = grid_index() >> (__ffs(team) - 1);
    const bty_line line = plan.select.batch.line(job.lines, position);
    Key keys[N];
    LeftOut left_out;
    load_keys<false>(job, {job.lines, job.lines.arrays[BTY_VALUES], line},
                     {job.lines, job.lines.arrays[BTY_MASK], line}, lane, team, line.length, keys,
                     left_out);
    if constexpr (InTeams)
        sort_team(keys, team, LaneExchange());
    else
        sort_registers(keys);
    uint32_t missing = left_out.masked << 16 | left_out.nans;
    for (int distance = team / 2; distance > 0; distance /= 2)
        missing += from_lane(missing, distance);
    const Key following = InTeams ? __shfl_down_sync(ALL_LANES, keys[0], 1) : 0;
    const int64_t number = bty_line_number(&job.lines, line);
    const int64_t values = bty_values_left(&job, line.length, missing >> 16, missing & 0xffff);
    for (int index = 0; position < plan.select.batch.count && index < job.count; index++) {
        if (values == 0) {
            if (lane == 0)
                bty_write_no_quantile(&job, number, index);
            continue;
        }
        const bty_aim aim = aim_for(job, index, values);
        const int rank = int(aim.rank) - lane * N;
        if (InTeams && (rank < 0 || rank >= N))
            continue;
        Key low, next;
        pick<power_below(N)>(keys, uint32_t(rank), low, next);
        next = InTeams && rank == N - 1 ? following : next;
        bty_write_quantile(&job, job.filter.type, number, index, &aim, low,
                           aim.part.numerator ? next : low);
    }
}

constexpr int TEAM_KEYS = MAX_TEAM_LINE / WARP;

template <class Key>
auto kernel_for(int64_t length) {
    return length <= 4                 ? sort_and_pick<Key, 4, false>
           : length <= 8               ? sort_and_pick<Key, 8, false>
           : length <= 16              ? sort_and_pick<Key, 16, false>
           : length <= 32              ? sort_and_pick<Key, 32, false>
           : length <= 48              ? sort_and_pick<Key, 48, false>
           : length <= MAX_THREAD_LINE ? sort_and_pick<Key, MAX_THREAD_LINE, false>
                                       : sort_and_pick<Key, TEAM_KEYS, true>;
}

} // namespace

bty_status select_by_network(bty_context *context, const SelectPlan &plan) {
    const int64_t length = plan.batch.length;
    const int team =
        length <= MAX_THREAD_LINE ? 1 : 1 << bty_bit_length(uint64_t(length - 1) / TEAM_KEYS);
    const auto choose =
        bty_size_of(plan.job.filter.type) == 8 ? kernel_for<WordFor<8>> : kernel_for<uint32_t>;
    return queue(context, choose(length),
                 {int(bty_divide_up(plan.batch.count * team, THREADS)), THREADS, 0},
                 NetworkPlan{plan, team}, "finding quantiles");
}

} // namespace bty
