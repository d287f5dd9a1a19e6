// Overlap-save. Where a block can hold a transform, one kernel loads, transforms, multiplies,
// transforms back and stores. A longer transform has its top levels in passes over scratch memory,
// on either side of the same middle.
#include "cuda/filter_fft.cuh"

namespace bty {
namespace {

constexpr int LEAST_BITS = 10;
constexpr int PASS_THREADS = 128;
// Samples for each entry of FftPlan::last_bad.
constexpr int CHUNK = 2048;

// The longest part that fits 48 KiB, and the longest whose points fit a block's registers.
__host__ __device__ constexpr int middle_bits(int size) {
    return size == 4 ? 12 : 11;
}

constexpr int most_fused_bits(int size) {
    return middle_bits(size) + 2;
}

template <class Real, int Bits>
constexpr int RESIDENT_BLOCKS = 1 << (most_fused_bits(sizeof(Real)) - Bits);

template <class Real, int Bits>
__global__ void __launch_bounds__(BlockTransform<Real, Bits>::THREADS, RESIDENT_BLOCKS<Real, Bits>)
    fused_kernel(const __grid_constant__ FftPlan plan) {
    using Transform = BlockTransform<Real, Bits>;
    Transform transform;
    bool spoilt = false;
    const Pair pair(plan, blockIdx.x);
    if (threadIdx.x == 0)
        Transform::target() = Target(plan, pair);
    load_points(plan, pair, transform.points, threadIdx.x, Transform::THREADS,
                Transform::room(Transform::TOP_BITS), Transform::apart(Transform::TOP_BITS),
                [&](int, int) { spoilt = true; });
    if (!transform.template filter<true>(plan, 0))
        return;
    store_points(plan, Transform::target(), transform.points, threadIdx.x, Transform::THREADS);
    if (__syncthreads_or(spoilt))
        for (int half = 0; half < 2; half++)
            spoil<Real>(plan, Pair(plan, blockIdx.x), half, 0, 1 << Bits, 0, -1);
}

// Block y of these kernels takes pair y of the launch.
template <class Real>
__device__ Complex<Real> *points_of(const FftPlan &plan) {
    return static_cast<Complex<Real> *>(plan.points) + (size_t(blockIdx.y) << plan.job.fft_bits);
}

__device__ int *last_bad_of(const FftPlan &plan, int half) {
    return plan.last_bad + (2 * blockIdx.y + half) * ((1U << plan.job.fft_bits) / CHUNK);
}

template <class Real>
__global__ void __launch_bounds__(BlockTransform<Real, middle_bits(sizeof(Real))>::THREADS, 4)
    middle_kernel(const __grid_constant__ FftPlan plan) {
    constexpr int BITS = middle_bits(sizeof(Real));
    BlockTransform<Real, BITS> transform;
    Complex<Real> *points = points_of<Real>(plan) + (blockIdx.x << BITS) + threadIdx.x;
#pragma unroll
    for (int j = 0; j < POINTS; j++)
        transform.points[j] = points[j * transform.THREADS];
    if (!transform.template filter<false>(plan, blockIdx.x))
        return;
#pragma unroll
    for (int j = 0; j < POINTS; j++)
        points[j * transform.THREADS] = transform.points[j];
}

// The top pass takes the levels that are left over from fours.
template <class Real, bool Forward, bool Top>
__global__ void __launch_bounds__(PASS_THREADS) pass_kernel(const __grid_constant__ FftPlan plan) {
    constexpr int MIDDLE_BITS = middle_bits(sizeof(Real));
    const int levels = Top ? (plan.job.fft_bits - MIDDLE_BITS - 1) % LEVELS + 1 : LEVELS;
    const Column column(uint32_t(grid_index()), plan.stride_bits);
    const int step = 1 << plan.stride_bits;
    Complex<Real> *stored = points_of<Real>(plan) + column.first;
    Complex<Real> points[POINTS];
    if constexpr (Top && Forward) {
        load_points(plan, Pair(plan, blockIdx.y), points, column.first, step,
                    shared_elements<Complex<Real>>() + threadIdx.x, PASS_THREADS,
                    [&](int half, int sample) {
                        atomicMax(last_bad_of(plan, half) + sample / CHUNK, sample);
                    });
    } else {
#pragma unroll
        for (int j = 0; j < POINTS; j++)
            points[j] = stored[j * step];
    }
    if (Forward)
        split<Top>(points, column.part, levels);
    else
        join(points, column.place, plan.stride_bits, levels);
    if constexpr (Top && !Forward) {
        store_points(plan, Target(plan, Pair(plan, blockIdx.y)), points, column.first, step);
    } else {
#pragma unroll
        for (int j = 0; j < POINTS; j++)
            stored[j * step] = points[j];
    }
}

// A block takes a chunk of outputs of both halves.
template <class Real>
__global__ void __launch_bounds__(PASS_THREADS) spoil_kernel(const __grid_constant__ FftPlan plan) {
    const int begin = blockIdx.x * CHUNK;
    // The chunks in which the windows end.
    const int ending = (begin + int(plan.job.tap_count) - 1) / CHUNK;
    const int chunks = min(ending + 2, (1 << plan.job.fft_bits) / CHUNK);
    for (int half = 0; half < 2; half++) {
        int earlier = -1, any = -1;
        for (int chunk = blockIdx.x + threadIdx.x % WARP; chunk < chunks; chunk += WARP) {
            const int last = last_bad_of(plan, half)[chunk];
            any = max(any, last);
            earlier = chunk < ending ? max(earlier, last) : earlier;
        }
        if (__reduce_max_sync(ALL_LANES, any) >= 0)
            spoil<Real>(plan, Pair(plan, blockIdx.y), half, begin, begin + CHUNK, ending * CHUNK,
                        __reduce_max_sync(ALL_LANES, earlier));
    }
}

struct Kernel {
    void (*function)(FftPlan);
    int threads, shared_bytes;
};

// Null if the transform is too long.
template <class Real, int Bits = LEAST_BITS>
Kernel fused_kernel_for(const bty_context *context, int bits) {
    using Transform = BlockTransform<Real, Bits>;
    if (bits == Bits && Transform::SHARED_BYTES <= shared_memory_limit(context))
        return {fused_kernel<Real, Bits>, Transform::THREADS, Transform::SHARED_BYTES};
    if constexpr (Bits < most_fused_bits(sizeof(Real)))
        return fused_kernel_for<Real, Bits + 1>(context, bits);
    else
        return {};
}

Kernel fused_kernel_for(const bty_context *context, const bty_filter_job &job) {
    return job.type == BTY_F32 ? fused_kernel_for<float>(context, job.fft_bits)
                               : fused_kernel_for<double>(context, job.fft_bits);
}

int64_t pairs_per_batch(const bty_filter_job &job) {
    return bty_max(FFT_SCRATCH_BYTES / bty_spectrum_bytes(&job), 1);
}

template <class Real>
bty_status queue_passes(bty_context *context, FftPlan plan, int pairs) {
    constexpr int MIDDLE_BITS = middle_bits(sizeof(Real));
    using Middle = BlockTransform<Real, MIDDLE_BITS>;
    const int bits = plan.job.fft_bits;
    const int next_bits = (bits - MIDDLE_BITS - 1) / LEVELS * LEVELS + MIDDLE_BITS - LEVELS;
    const auto run = [&](Kernel kernel, int blocks, int stride_bits) {
        plan.stride_bits = stride_bits;
        kernel.function<<<dim3(blocks, pairs), kernel.threads, kernel.shared_bytes,
                          stream_of(context)>>>(plan);
    };
    const int blocks = (1 << bits) / POINTS / PASS_THREADS;
    const int room = POINTS * PASS_THREADS * sizeof(Complex<Real>);
    cudaMemsetAsync(plan.last_bad, -1, (sizeof(int) * 2 * pairs << bits) / CHUNK,
                    stream_of(context));
    run({pass_kernel<Real, true, true>, PASS_THREADS, room}, blocks, bits - LEVELS);
    for (int stride_bits = next_bits; stride_bits >= MIDDLE_BITS; stride_bits -= LEVELS)
        run({pass_kernel<Real, true, false>, PASS_THREADS, 0}, blocks, stride_bits);
    run({middle_kernel<Real>, Middle::THREADS, Middle::SHARED_BYTES}, 1 << (bits - MIDDLE_BITS), 0);
    if (!plan.making_spectrum) {
        for (int stride_bits = MIDDLE_BITS; stride_bits <= next_bits; stride_bits += LEVELS)
            run({pass_kernel<Real, false, false>, PASS_THREADS, 0}, blocks, stride_bits);
        run({pass_kernel<Real, false, true>, PASS_THREADS, 0}, blocks, bits - LEVELS);
        run({spoil_kernel<Real>, PASS_THREADS, 2 * PASS_THREADS * sizeof(Real)},
            int(bty_divide_up(plan.hop, CHUNK)), 0);
    }
    return check(context, cudaGetLastError(), "filtering");
}

bty_status run_pairs(bty_context *context, FftPlan plan) {
    const bty_filter_job &job = plan.job;
    const int64_t pairs = plan.pairs_per_line * job.lines;
    const Kernel fused = fused_kernel_for(context, job);
    const int64_t most = fused.function ? INT32_MAX : bty_min(pairs_per_batch(job), pairs);
    Scratch scratch(context);
    if (!fused.function) {
        const size_t bytes = most * bty_spectrum_bytes(&job);
        BTY_TRY(scratch.reserve(bytes + (sizeof(int) * 2 * most << job.fft_bits) / CHUNK));
        plan.points = scratch.data();
        plan.last_bad = reinterpret_cast<int *>(scratch.data() + bytes);
    }
    for (; plan.first_pair < pairs; plan.first_pair += most) {
        const int count = int(bty_min(most, pairs - plan.first_pair));
        BTY_TRY(fused.function
                    ? queue(context, fused.function, {count, fused.threads, fused.shared_bytes},
                            plan, "filtering")
                : job.type == BTY_F32 ? queue_passes<float>(context, plan, count)
                                      : queue_passes<double>(context, plan, count));
    }
    return BTY_OK;
}

FftPlan plan_for(const bty_filter_job &job, int tap_limb) {
    FftPlan plan = {};
    plan.job = job;
    plan.hop = bty_fft_hop(&job);
    plan.pairs_per_line = bty_divide_up(job.out.length, 2 * plan.hop);
    plan.interleaved = bty_lines_interleave(&job);
    plan.plain = job.signal.type == job.type && job.sample_limbs.count <= 1 &&
                 job.signal.parts[BTY_SLICE].stride == bty_size_of(job.type);
    plan.spectrum = (char *)job.prepared + tap_limb * bty_spectrum_bytes(&job);
    return plan;
}

} // namespace

double filter_cost(const bty_context *context, const bty_filter_job *job) {
    if (job->fft_bits == 0)
        return direct_filter_cost(context, job);
    if (job->fft_bits < LEAST_BITS)
        return INFINITY;
    const int size = bty_size_of(job->type);
    const double pairs = double(plan_for(*job, 0).pairs_per_line * job->lines);
    const double bytes = double(bty_spectrum_bytes(job));
    const int64_t stride = job->signal.parts[BTY_SLICE].stride;
    const double spread = fmin(fabs(double(stride)) / size, 32 / size);
    const double strided = spread > 1 ? pairs * bytes * spread * BYTE_COST : 0;
    if (fused_kernel_for(context, *job).function) {
        const double blocks = fmax(pairs, context->cuda->multiprocessors);
        const double moving = double(job->lines * job->out.length) * 2.2 * size * BYTE_COST;
        return LAUNCH_COST + strided +
               fmax(moving,
                    blocks * bytes * FUSED_BYTE_COSTS[most_fused_bits(size) - job->fft_bits]);
    }
    const int passes = int(bty_divide_up(job->fft_bits - middle_bits(size), LEVELS));
    const double batches = ceil(pairs / double(pairs_per_batch(*job)));
    return batches * (2 * passes + 3) * LAUNCH_COST + strided +
           pairs * bytes * (2 * passes * PASS_BYTE_COST + FUSED_BYTE_COSTS[2]);
}

bty_status transform_taps(bty_context *context, const bty_filter_job *job, const void *taps,
                          void *spectra) {
    const UseGpu use(context->gpu);
    const int size = bty_size_of(job->type);
    // One output, whose window is the taps. The rest of the transform is then zeros.
    bty_filter_job alone = {};
    alone.ndim = 1;
    alone.lines = alone.shape[0] = alone.out.length = 1;
    alone.type = alone.signal.type = job->type;
    alone.signal.mode = BTY_MODE_CONSTANT;
    alone.tap_count = alone.signal.length = job->tap_count;
    alone.prepared = spectra;
    alone.fft_bits = job->fft_bits;
    alone.sample_scale = 1;
    for (int limb = 0; limb < job->tap_limbs.count; limb++) {
        alone.signal.parts[BTY_SLICE] = {
            (char *)taps + limb * job->tap_count * size, job->tap_count, size, {}};
        FftPlan plan = plan_for(alone, limb);
        plan.making_spectrum = true;
        BTY_TRY(run_pairs(context, plan));
    }
    return BTY_OK;
}

bty_status filter(bty_context *context, const bty_filter_job *job) {
    const UseGpu use(context->gpu);
    if (job->fft_bits == 0)
        return filter_directly(context, job);
    for (int sample_limb = 0; sample_limb < job->sample_limbs.count; sample_limb++) {
        for (int tap_limb = 0; tap_limb < job->tap_limbs.count; tap_limb++) {
            FftPlan plan = plan_for(*job, tap_limb);
            plan.sample_limb = sample_limb;
            plan.adds = sample_limb + tap_limb > 0;
            plan.limb_unit = bty_limb_unit(job->sample_limbs, sample_limb) *
                             bty_limb_unit(job->tap_limbs, tap_limb);
            BTY_TRY(run_pairs(context, plan));
        }
    }
    return BTY_OK;
}

} // namespace bty
