// Prefix sums in one pass. Each block publishes its tile's total, and looks back over earlier tiles
// until one has published a running total (Merrill and Garland's decoupled look-back).
#include "array/cuda/sweep.cuh"
#include "device/cuda/warp.cuh"
#include "scan/job.h"

namespace bty {

bty_status scan_lines(bty_work *work, const bty_scan_job *job,
                      const bty_line_set *lines); // in lines.cu

namespace {

enum Stage : uint32_t { UNKNOWN, TILE_TOTAL, RUNNING_TOTAL };

// Each word holds half of the total and the stage, so a reader can tell if it has a mixed pair.
struct alignas(16) Status {
    uint64_t low, high;
};

__device__ void publish(Status *status, Stage stage, uint64_t total) {
    const uint64_t tag = uint64_t(stage) << 32;
    asm volatile("st.relaxed.gpu.v2.u64 [%0], {%1, %2};" ::"l"(status), "l"(tag | uint32_t(total)),
                 "l"(tag | total >> 32)
                 : "memory");
}

__device__ Stage await(const Status *status, uint64_t &total) {
    uint64_t low, high;
    do
        asm volatile("ld.relaxed.gpu.v2.u64 {%0, %1}, [%2];"
                     : "=l"(low), "=l"(high)
                     : "l"(status)
                     : "memory");
    while (low >> 32 == UNKNOWN || low >> 32 != high >> 32);
    total = high << 32 | uint32_t(low);
    return Stage(low >> 32);
}

// A warp finds the sum of all before this block's tile, a tile to a lane.
__device__ uint64_t look_back(const Status *statuses) {
    uint64_t sum = 0;
    for (int64_t tile = int64_t(blockIdx.x) - 1 - lane_number();; tile -= WARP) {
        uint64_t total = 0;
        const bool running = tile >= 0 && await(statuses + tile, total) == RUNNING_TOTAL;
        const unsigned found = __ballot_sync(ALL_LANES, running);
        sum += found & lanes_before() ? 0 : total;
        if (found)
            return warp_sum(sum);
    }
}

struct ScanPlan {
    bty_scan_job job;
    Status *statuses;
    uint32_t *arrivals; // not null if the statuses must be left zero
    bty_fault_word *fault;
};

// Turns each warp's total into the sum of all before that warp.
__device__ uint64_t find_carry(const ScanPlan &plan, uint64_t warp_total) {
    __shared__ uint64_t totals[WARP];
    if (lane_number() == 0)
        totals[threadIdx.x / WARP] = warp_total;
    __syncthreads();
    if (threadIdx.x < WARP) {
        const uint64_t mine = threadIdx.x < blockDim.x / WARP ? totals[threadIdx.x] : 0;
        const uint64_t running = warp_scan(mine);
        const bool publishes = threadIdx.x == WARP - 1 && blockIdx.x + 1 < gridDim.x;
        if (publishes && blockIdx.x > 0)
            publish(plan.statuses + blockIdx.x, TILE_TOTAL, running);
        const uint64_t carry = blockIdx.x > 0 ? look_back(plan.statuses) : plan.job.carry;
        if (publishes)
            publish(plan.statuses + blockIdx.x, RUNNING_TOTAL, carry + running);
        totals[threadIdx.x] = carry + running - mine;
    }
    __syncthreads();
    return totals[threadIdx.x / WARP];
}

// A warp takes rows of 64 values, two to a lane.
constexpr int ROW = 2 * WARP;
template <int Size>
constexpr int ROWS = SCAN_WORDS * 4 / int(2 * sizeof(WordFor<Size>));

template <int Size, bool Signed>
__global__ void __launch_bounds__(RESIDENT_THREADS, 1)
    scan_kernel(const __grid_constant__ ScanPlan plan) {
    using Element = ElementOf<Size>;
    using Word = WordFor<Size>;
    constexpr int N = 2 * ROWS<Size>;
    const bty_scan_job &job = plan.job;
    const int64_t warp = (int64_t(blockIdx.x) * blockDim.x + threadIdx.x) / WARP;
    const int64_t first = warp * WARP * N + 2 * lane_number();
    const int left = int(bty_max(bty_min(job.length - first, WARP * N + 1), 0));
    const bool whole = __all_sync(ALL_LANES, left > WARP * N);
    const auto place = [](int k) { return k / 2 * ROW + k % 2; };
    const auto extend = [](Word word) {
        return Signed ? uint64_t(std::make_signed_t<Element>(word)) : uint64_t(word);
    };

    const Element *from = as_base(static_cast<const Element *>(job.values) + first);
    Word values[N];
    if (whole) {
#pragma unroll
        for (int k = 0; k < N; k++)
            values[k] = from[place(k)];
    } else {
#pragma unroll
        for (int k = 0; k < N; k++)
            values[k] = place(k) < left - job.exclusive ? from[place(k)] : 0;
    }
    // This keeps memory busy while blocks wait for each other.
    constexpr int LINE = 128 / Size;
    const int64_t upcoming = warp * WARP * N + SCAN_PREFETCH_BYTES / Size + lane_number() * LINE;
    if (lane_number() * LINE < WARP * N && upcoming < job.length)
        prefetch_line(static_cast<const Element *>(job.values) + upcoming);
    uint64_t total = 0;
#pragma unroll
    for (Word &value : values) {
        value = Size == 1 && job.type == BTY_BOOL ? value != 0 : value;
        total += extend(value);
    }
    uint64_t carry = find_carry(plan, warp_sum(total));

    // Otherwise the compiler keeps the extended values, in twice the registers.
    if constexpr (Size < 8)
        for (Word &value : values)
            asm("" : "+r"(value));

    uint64_t *to = as_base(job.out + first);
    const bool in_pairs = whole && uintptr_t(job.out) % 16 == 0;
    bool wrapped = false;
#pragma unroll
    for (int k = 0; k < N; k += 2) {
        const uint64_t a = extend(values[k]), b = extend(values[k + 1]);
        const uint64_t after = carry + warp_scan(a + b), between = after - b, before = between - a;
        carry = last_lane(after);
        wrapped |= bty_scan_wrapped(before + job.bias, a, Signed) |
                   bty_scan_wrapped(between + job.bias, b, Signed);
        const ulonglong2 sums = {job.exclusive ? before : between, job.exclusive ? between : after};
        if (in_pairs) {
            __stcs(reinterpret_cast<ulonglong2 *>(to + place(k)), sums);
            continue;
        }
        if (place(k) < left)
            to[place(k)] = sums.x;
        if (place(k + 1) < left)
            to[place(k + 1)] = sums.y;
    }
    if (wrapped)
        *plan.fault = BTY_FAULT_SCAN;
    if (plan.arrivals && is_last_block(plan.arrivals))
        for (uint32_t tile = threadIdx.x; tile < gridDim.x; tile += blockDim.x)
            plan.statuses[tile] = {};
}

} // namespace

bty_status scan(bty_context *context, const bty_scan_job *job) {
    const UseGpu use(context->gpu);
    ScanPlan plan = {*job, nullptr, nullptr, nullptr};
    BTY_TRY(find_fault_word(context, &plan.fault));
    const int threads = block_size(context->tuning.scan_block, SCAN_THREADS);
    return with_size(bty_size_of(job->type), [&](auto size) {
        const int64_t tiles = bty_divide_up(job->length, 2 * ROWS<size()> * threads);
        Scratch scratch(context);
        const size_t bytes = size_t(tiles + 1) * sizeof(Status);
        const bool is_short = job->length <= BTY_MAX_SHORT_CALL;
        if (tiles > 1)
            BTY_TRY(is_short ? scratch.reserve_zeros(bytes) : scratch.reserve_filled(bytes, 0));
        plan.statuses = reinterpret_cast<Status *>(scratch.data());
        if (tiles > 1 && is_short)
            plan.arrivals = reinterpret_cast<uint32_t *>(plan.statuses + tiles);
        const auto kernel =
            bty_is_signed(job->type) ? scan_kernel<size(), true> : scan_kernel<size(), false>;
        return queue(context, kernel, {int(tiles), threads, 0}, plan, "scanning");
    });
}

} // namespace bty

const bty_scan_backend bty_cuda_scan_backend = {bty::scan, bty::scan_lines};
