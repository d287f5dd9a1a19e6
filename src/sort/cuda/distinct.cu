// Lists runs of equal keys. Warps count the runs in their stretches; after a scan, they write them.
#include "device/cuda/warp.cuh"
#include "sort/cuda/sort.cuh"

namespace bty {
namespace {

struct RunsPlan {
    bty_runs_job job;
    int64_t stretches;
    uint64_t *runs;   // in each stretch; then, up to its end
    uint64_t *totals; // up to the end of each stretch's last run, or 0
};

// Calls visit(item, ends) for each of the stretch's items, with the whole warp together.
template <int Size, class Visit>
__device__ void visit_items(const bty_runs_job &job, int64_t stretch, Visit visit) {
    constexpr int AT_ONCE = 8;
    for (int start = 0; start < RUN_STRETCH; start += AT_ONCE * WARP) {
        const int64_t first = stretch * RUN_STRETCH + start + lane_number();
        bool ends[AT_ONCE];
#pragma unroll
        for (int k = 0; k < AT_ONCE; k++)
            ends[k] = first + k * WARP < job.length && bty_ends_run(&job, Size, first + k * WARP);
#pragma unroll
        for (int k = 0; k < AT_ONCE; k++)
            visit(first + k * WARP, ends[k]);
    }
}

template <int Size>
__global__ void count_runs(const __grid_constant__ RunsPlan plan) {
    for (int64_t at = grid_index() / WARP; at < plan.stretches; at += grid_size() / WARP) {
        uint32_t runs = 0;
        visit_items<Size>(plan.job, at, [&](int64_t, bool ends) { runs += ends; });
        runs = __reduce_add_sync(ALL_LANES, runs);
        if (lane_number() == 0)
            plan.runs[at] = runs;
    }
}

// A stretch's first count still includes all earlier runs.
template <int Size>
__global__ void write_runs(const __grid_constant__ RunsPlan plan) {
    for (int64_t at = grid_index() / WARP; at < plan.stretches; at += grid_size() / WARP) {
        int64_t next = at > 0 ? int64_t(plan.runs[at - 1]) : 0;
        uint64_t latest = 0;
        visit_items<Size>(plan.job, at, [&](int64_t item, bool ends) {
            const unsigned all = __ballot_sync(ALL_LANES, ends), earlier = all & lanes_before();
            if (!all)
                return;
            const int64_t run = next + __popc(earlier);
            const uint64_t total = ends ? bty_store_run(&plan.job, Size, item, run) : 0;
            const uint64_t before = __shfl_sync(ALL_LANES, total, 31 - __clz(int(earlier | 1)));
            if (ends)
                plan.job.counts[run] = total - (earlier ? before : latest);
            latest = __shfl_sync(ALL_LANES, total, 31 - __clz(int(all)));
            next += __popc(all);
        });
        if (lane_number() == 0)
            plan.totals[at] = latest;
    }
}

__global__ void correct_first_counts(const __grid_constant__ RunsPlan plan) {
    for (int64_t at = grid_index(); at < plan.stretches; at += grid_size())
        if (plan.totals[at] != 0 && plan.runs[at] < plan.runs[plan.stretches - 1])
            plan.job.counts[plan.runs[at]] -= plan.totals[at];
}

} // namespace

bty_status list_runs(bty_context *context, const bty_runs_job *job, int64_t *found) {
    const UseGpu use(context->gpu);
    const char *doing = "listing distinct keys";
    const int64_t stretches = bty_divide_up(job->length, RUN_STRETCH);
    Scratch scratch(context);
    BTY_TRY(scratch.reserve(2 * size_t(stretches) * sizeof(uint64_t)));
    auto *runs = reinterpret_cast<uint64_t *>(scratch.data());
    const RunsPlan plan = {*job, stretches, runs, runs + stretches};
    const Launch warps = cover(context, stretches * WARP);
    const bty_scan_job sums = {runs, BTY_U64, stretches, false, 0, 0, runs};
    return with_size(bty_size_of(job->order.type), [&](auto size) {
        BTY_TRY(queue(context, count_runs<size()>, warps, plan, doing));
        BTY_TRY(bty_cuda_scan_backend.scan(context, &sums));
        BTY_TRY(bty_copy_bytes(context, found, BTY_HOST, runs + stretches - 1, BTY_CUDA,
                               sizeof *found));
        if (*found > job->room)
            return BTY_OK;
        BTY_TRY(queue(context, write_runs<size()>, warps, plan, doing));
        return queue(context, correct_first_counts, cover(context, stretches), plan, doing);
    });
}

} // namespace bty
