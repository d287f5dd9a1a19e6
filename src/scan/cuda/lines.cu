// Prefix sums of lines. A team goes along its part of a line, and scans a row of elements at a time
// by shuffles. Where a line has several parts, their totals are found first. Those are lines too,
// and the same kernel scans them into each part's carry.
#include "array/cuda/lines.cuh"
#include "scan/job.h"

namespace bty {
namespace {

struct LineScanPlan {
    bty_scan_job job;
    bty_line_set set;
    LineBatch batch;
    Teams teams;
    uint64_t *carries;     // [line][part]; null if each line has one part
    bty_fault_word *fault; // null if sums may wrap round
};

// bty_scan_term(), without a branch.
template <int Size>
__device__ uint64_t term_of(bty_type type, WordFor<Size> bits) {
    if (Size == 1 && type == BTY_BOOL)
        bits = bits != 0;
    return bty_is_signed(type) ? uint64_t(std::make_signed_t<ElementOf<Size>>(bits)) : bits;
}

template <int Size>
__global__ void __launch_bounds__(LINE_THREADS)
    add_up_parts(const __grid_constant__ LineScanPlan plan) {
    const Seat seat(plan.set, plan.batch, plan.teams);
    const LineElements values(plan.set, plan.set.arrays[BTY_VALUES], seat.line);
    const int lanes = plan.teams.lanes;
    uint64_t total = 0;
    for (int64_t first = seat.begin + seat.lane; first < seat.end; first += lanes * LINE_LOADS) {
        WordFor<Size> bits[LINE_LOADS];
        values.load<ElementOf<Size>, true>(first, lanes, seat.end, WordFor<Size>(0), bits);
#pragma unroll
        for (const auto each : bits)
            total += term_of<Size>(plan.job.type, each);
    }
    for (int distance = lanes / 2; distance > 0; distance /= 2)
        total += __shfl_xor_sync(ALL_LANES, total, distance);
    if (seat.lane == 0 && seat.position < plan.batch.count)
        plan.carries[seat.position * plan.teams.parts + seat.part] = total;
}

template <int Size>
__global__ void __launch_bounds__(LINE_THREADS, RESIDENT_THREADS / LINE_THREADS)
    scan_parts(const __grid_constant__ LineScanPlan plan) {
    const bty_scan_job &job = plan.job;
    const Seat seat(plan.set, plan.batch, plan.teams);
    const LineElements values(plan.set, plan.set.arrays[BTY_VALUES], seat.line),
        out(plan.set, plan.set.arrays[BTY_OUT], seat.line);
    const int lanes = plan.teams.lanes;
    const int64_t added = bty_min(seat.end, seat.line.length - job.exclusive);
    uint64_t carry = plan.carries && seat.begin < seat.end
                         ? plan.carries[seat.position * plan.teams.parts + seat.part]
                         : job.carry;
    bool wrapped = false;
    for (int64_t first = seat.begin + seat.lane; __any_sync(ALL_LANES, first < seat.end);
         first += lanes * LINE_LOADS) {
        WordFor<Size> bits[LINE_LOADS];
        uint64_t terms[LINE_LOADS], sums[LINE_LOADS];
        values.load<ElementOf<Size>, true>(first, lanes, added, WordFor<Size>(0), bits);
#pragma unroll
        for (int k = 0; k < LINE_LOADS; k++)
            sums[k] = terms[k] = term_of<Size>(job.type, bits[k]);
        for (int distance = 1; distance < lanes; distance *= 2) {
#pragma unroll
            for (uint64_t &sum : sums) {
                const uint64_t other = __shfl_up_sync(ALL_LANES, sum, distance, lanes);
                sum += seat.lane >= distance ? other : 0;
            }
        }
#pragma unroll
        for (int k = 0; k < LINE_LOADS; k++) {
            const uint64_t after = carry + sums[k], before = after - terms[k];
            carry += lanes > 1 ? __shfl_sync(ALL_LANES, sums[k], lanes - 1, lanes) : sums[k];
            wrapped |= bty_scan_wrapped(before + job.bias, terms[k], bty_is_signed(job.type));
            if (first + k * lanes < seat.end)
                out.at<uint64_t>(first + k * lanes) = job.exclusive ? before : after;
        }
    }
    if (wrapped && plan.fault)
        *plan.fault = BTY_FAULT_SCAN;
}

bty_status scan_batch(bty_context *context, const bty_scan_job &job, const bty_line_set &set,
                      LineBatch batch, bty_fault_word *fault) {
    const char *doing = "scanning lines";
    const int size = bty_size_of(job.type);
    const Teams teams(context, batch, are_columns(set, BTY_OUT) ? 1 : WARP, MIN_PART_ELEMENTS);
    LineScanPlan plan = {job, set, batch, teams, nullptr, fault};
    const Launch shape = plan.teams.launch(batch);
    const int64_t parts = plan.teams.parts;
    Scratch scratch(context);
    if (parts > 1) {
        BTY_TRY(scratch.reserve(size_t(batch.count * parts) * sizeof *plan.carries));
        plan.carries = reinterpret_cast<uint64_t *>(scratch.data());
        BTY_TRY(queue(context, with_size(size, [](auto each) { return add_up_parts<each()>; }),
                      shape, plan, doing));
        const bty_scan_job totals = {nullptr, BTY_U64, 0, true, job.carry, 0, nullptr};
        BTY_TRY(scan_batch(context, totals, dense_lines(plan.carries, BTY_U64, batch.count, parts),
                           {nullptr, 0, batch.count, parts}, nullptr));
    }
    return queue(context, with_size(size, [](auto each) { return scan_parts<each()>; }), shape,
                 plan, doing);
}

} // namespace

bty_status scan_lines(bty_work *work, const bty_scan_job *job, const bty_line_set *lines) {
    const UseGpu use(work->context->gpu);
    bty_fault_word *fault = nullptr;
    BTY_TRY(find_fault_word(work->context, &fault));
    return for_each_batch(work, *lines, true, [&](LineBatch batch) {
        return batch.length > 0 ? scan_batch(work->context, *job, *lines, batch, fault) : BTY_OK;
    });
}

} // namespace bty
