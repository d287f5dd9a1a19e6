// The direct filter. A block takes a tile: a stretch of each of some lines. Its samples are copied
// to shared memory with a row for each line, whichever way the lines lie in global memory. Each
// thread then slides a window of registers along a row, and makes a few consecutive outputs.
#include "filter/cuda/filter.cuh"

namespace bty {
namespace {

// A thread's outputs are three 16-byte vectors. An odd number keeps it clear of its neighbours'
// banks.
constexpr int OUTPUT_VECTORS = 3;
constexpr int WINDOW_VECTORS = OUTPUT_VECTORS + 1;

struct DirectPlan {
    bty_filter_job job;
    int64_t across, down;
    int lines, threads_per_line; // of a tile
    int taps_per_round;          // a multiple of a window
    int pitch;                   // of the rows, in elements
    bool interleaved;            // neighbouring threads then copy neighbouring lines
    double host_taps[BTY_MAX_TAPS_BY_VALUE];
};

__device__ double raw_tap(const DirectPlan &plan, int64_t index) {
    const auto &raw = plan.job.raw_taps;
    if (raw.space == BTY_HOST)
        return plan.host_taps[index];
    return bty_real_value(raw.type,
                          bty_load_bits(raw.data + index * raw.stride, bty_size_of(raw.type)));
}

template <class Real>
struct alignas(16) Reals {
    static constexpr int COUNT = 16 / sizeof(Real);
    Real at[COUNT];
};

template <class Real>
class Window {
  public:
    static constexpr int N = Reals<Real>::COUNT;
    static constexpr int OUTPUTS = OUTPUT_VECTORS * N, LENGTH = WINDOW_VECTORS * N;

    __device__ void apply(const Reals<Real> *samples, const Reals<Real> *taps, int count) {
#pragma unroll
        for (int i = 0; i < OUTPUT_VECTORS; i++)
            window_[i] = *samples++;
#pragma unroll 1
        for (; count >= LENGTH; count -= LENGTH, samples += WINDOW_VECTORS, taps += WINDOW_VECTORS)
            slide(samples, taps, LENGTH);
        slide(samples, taps, count);
    }

    Reals<Real> sums[OUTPUT_VECTORS] = {};

  private:
    // The window is a ring, which comes full circle after LENGTH taps.
    __device__ __forceinline__ void slide(const Reals<Real> *samples, const Reals<Real> *taps,
                                          int count) {
        Reals<Real> some_taps;
#pragma unroll
        for (int tap = 0; tap < LENGTH; tap++) {
            if (tap >= count)
                return;
            if (tap % N == 0) {
                window_[(tap / N + OUTPUT_VECTORS) % WINDOW_VECTORS] = samples[tap / N];
                some_taps = taps[tap / N];
            }
#pragma unroll
            for (int i = 0; i < OUTPUTS; i++) {
                Real &sum = sums[i / N].at[i % N];
                const Real sample = window_[(tap + i) % LENGTH / N].at[(tap + i) % N];
                sum = fma(sample, some_taps.at[tap % N], sum);
            }
        }
    }

    Reals<Real> window_[WINDOW_VECTORS];
};

// A thread's line of the tile, and its place among the threads of that line.
struct Seat {
    int line, place;
};

// Starts to copy this thread's part of `count` samples from `index` on: every step-th, from
// `place`.
template <class Real>
__device__ __forceinline__ void copy_row(const bty_filter_job &job, int64_t line, int64_t index,
                                         int count, int place, int step, int64_t stride,
                                         Real *row) {
    const bty_line_view &slice = job.signal.parts[BTY_SLICE];
    const int64_t position = index - job.signal.parts[BTY_BEFORE].length;
    // The samples between these are in the slice, and need no rounding.
    const int begin =
        job.signal.type == TYPE_OF<Real> ? int(bty_min(bty_max(-position, 0), count)) : count;
    const int end = int(bty_min(bty_max(slice.length - position, begin), count));
    const char *from = bty_line_at(&job.lines, &slice, line) + (position + place) * stride;
    const auto copy = [&](int at) {
        if (uint32_t(at - begin) < uint32_t(end - begin))
            __pipeline_memcpy_async(row + at, from, sizeof(Real));
        from += stride * step;
    };
#pragma unroll
    for (int i = 0; i < Window<Real>::OUTPUTS; i++)
        copy(place + i * step);
#pragma unroll 1
    for (int at = place + Window<Real>::OUTPUTS * step; at < end; at += step)
        copy(at);
#pragma unroll 1
    for (int side = 0; side < 2 && end - begin < count; side++) {
        const int first = side ? end + place : place, left = (side ? count : begin) - first;
        if (left > 0)
            read_samples(job, {line, index + first, step, (left + step - 1) / step}, row + first,
                         step);
    }
}

enum Form {
    PLAIN,     // as below, and a full block has one line, whose samples and outputs are contiguous
    ONE_ROUND, // all the taps fit at once, so no sums hold registers while samples are copied
    ANY
};

template <class Real, Form F>
__global__ void __launch_bounds__(DIRECT_THREADS, F == PLAIN       ? DIRECT_BLOCKS
                                                  : F == ONE_ROUND ? 4
                                                                   : 2)
    direct_kernel(const __grid_constant__ DirectPlan plan) {
    constexpr int OUTPUTS = Window<Real>::OUTPUTS;
    const bty_filter_job &job = plan.job;
    const int step = F == PLAIN ? DIRECT_THREADS : plan.threads_per_line;
    const int thread = threadIdx.x;
    Seat summing = {0, thread}, copying = summing;
    uint32_t bundle = 0, stretch = blockIdx.x;
    if (F != PLAIN) {
        summing = {thread / step, thread % step};
        copying = plan.interleaved ? Seat{thread % plan.lines, thread / plan.lines} : summing;
    }
    if (job.lines.count > 1) {
        const uint32_t inner = uint32_t(plan.interleaved ? plan.across : plan.down);
        bundle = plan.interleaved ? blockIdx.x % inner : blockIdx.x / inner;
        stretch = plan.interleaved ? blockIdx.x / inner : blockIdx.x % inner;
    }
    const int64_t line = int64_t(bundle) * plan.lines + copying.line;
    const int64_t begin = int64_t(stretch) * (step * OUTPUTS);
    const int outputs =
        line < job.lines.count ? int(bty_min(step * OUTPUTS, job.out.length - begin)) : 0;

    Real *taps = shared_elements<Real>();
    Real *row = taps + plan.taps_per_round + copying.line * plan.pitch;
    auto *summed = reinterpret_cast<Reals<Real> *>(
        taps + plan.taps_per_round + summing.line * plan.pitch + summing.place * OUTPUTS);
    Window<Real> window;
    int64_t done = 0;
    do {
        const int count = int(bty_min(plan.taps_per_round, job.tap_count - done));
        copy_row(job, line, job.first + begin + done, outputs ? outputs + count - 1 : 0,
                 copying.place, step,
                 F == PLAIN ? sizeof(Real) : job.signal.parts[BTY_SLICE].stride, row);
#pragma unroll 1
        for (int i = thread; i < count; i += blockDim.x) {
            if (job.taps)
                __pipeline_memcpy_async(taps + i, static_cast<const Real *>(job.taps) + done + i,
                                        sizeof(Real));
            else
                taps[i] = Real(raw_tap(plan, done + i));
        }
        finish_copies();
        __syncthreads();
        window.apply(summed, reinterpret_cast<const Reals<Real> *>(taps), count);
        __syncthreads();
    } while (F == ANY && (done += plan.taps_per_round) < job.tap_count);

#pragma unroll
    for (int i = 0; i < OUTPUT_VECTORS; i++)
        summed[i] = window.sums[i];
    __syncthreads();
    const int64_t stride = F == PLAIN ? sizeof(Real) : job.out.stride;
    char *out = bty_line_at(&job.lines, &job.out, line) + (begin + copying.place) * stride;
#pragma unroll
    for (int i = 0; i < OUTPUTS; i++, out += stride * step)
        if (copying.place + i * step < outputs)
            __stcs(reinterpret_cast<Real *>(out), row[copying.place + i * step]);
}

DirectPlan plan_for(const bty_filter_job *job) {
    const int size = bty_size_of(job->type);
    const int vector = 16 / size;
    const int outputs = OUTPUT_VECTORS * vector, window = WINDOW_VECTORS * vector;
    DirectPlan plan = {};
    plan.job = *job;
    plan.interleaved = bty_lines_interleave(job);
    const int side_by_side =
        plan.interleaved ? int(bty_min(job->lines.shape[job->lines.ndim - 1], 128 / size)) : 1;
    const int most = DIRECT_THREADS / side_by_side;
    const int64_t needed = bty_divide_up(job->out.length, outputs);
    const int even = int(bty_divide_up(needed, bty_divide_up(needed, most)));
    plan.threads_per_line = int(bty_min(bty_round_up(even, even > WARP ? WARP : 1), most));
    plan.lines = int(bty_min(DIRECT_THREADS / plan.threads_per_line, job->lines.count));
    plan.across = bty_divide_up(job->lines.count, plan.lines);
    plan.down = bty_divide_up(job->out.length, plan.threads_per_line * outputs);
    const int row = plan.threads_per_line * outputs;
    const int room = (DIRECT_SHARED_BYTES / size - plan.lines * (row + vector)) / (plan.lines + 1);
    plan.taps_per_round =
        int(bty_min(bty_round_up(job->tap_count, window), room / window * window));
    plan.pitch = ((row + plan.taps_per_round) / vector | 1) * vector;
    return plan;
}

template <class Real>
auto kernel_for(const DirectPlan &plan) {
    const bool plain = plan.threads_per_line == DIRECT_THREADS &&
                       plan.job.out.stride == sizeof(Real) &&
                       plan.job.signal.parts[BTY_SLICE].stride == bty_size_of(plan.job.signal.type);
    return plan.job.tap_count > plan.taps_per_round ? direct_kernel<Real, ANY>
           : plain                                  ? direct_kernel<Real, PLAIN>
                                                    : direct_kernel<Real, ONE_ROUND>;
}

} // namespace

double direct_filter_cost(const bty_context *context, const bty_filter_job *job) {
    const DirectPlan plan = plan_for(job);
    const double outputs = double(job->lines.count) * double(job->out.length);
    const double blocks = fmax(double(plan.across * plan.down), context->cuda->multiprocessors);
    const double moving = outputs * 2 * bty_size_of(job->type) * BYTE_COST;
    const double adding = blocks * double(job->tap_count) * DIRECT_TAP_COST;
    return LAUNCH_COST + fmax(moving, adding + moving / 2) * (plan.lines > 1 ? 1.3 : 1);
}

bty_status filter_directly(bty_context *context, const bty_filter_job *job) {
    DirectPlan plan = plan_for(job);
    const auto &raw = job->raw_taps;
    for (int64_t i = 0; !job->taps && raw.space == BTY_HOST && i < job->tap_count; i++)
        plan.host_taps[i] = bty_real_value(
            raw.type, bty_load_bits(raw.data + i * raw.stride, bty_size_of(raw.type)));
    const int bytes = (plan.taps_per_round + plan.lines * plan.pitch) * bty_size_of(job->type);
    const auto kernel = job->type == BTY_F32 ? kernel_for<float>(plan) : kernel_for<double>(plan);
    // So many tiles would be terabytes of outputs.
    if (plan.across * plan.down > INT32_MAX)
        return BTY_FAIL(context, BTY_ERROR_LIMIT, "the signal is too long for one launch");
    return queue(context, kernel,
                 {int(plan.across * plan.down), plan.lines * plan.threads_per_line, bytes}, plan,
                 "filtering");
}

} // namespace bty
