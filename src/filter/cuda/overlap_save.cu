// Overlap-save. Where a block can hold a transform, one kernel loads, transforms, multiplies,
// transforms back and stores. A longer transform has its top levels in passes over scratch memory,
// on either side of the same middle. The fused kernel guards its own outputs. After the passes a
// cooperative kernel does that, so the host never has to wait and see whether a round is needed.
#include "filter/cuda/guard.cuh"

#include <cooperative_groups.h>

namespace bty {
namespace {

constexpr int MIN_BITS = 10;
constexpr int PASS_THREADS = 128;

// The longest part that fits 48 KiB, and the longest whose points fit a block's registers.
__host__ __device__ constexpr int middle_bits(int size) {
    return size == 4 ? 12 : 11;
}

constexpr int max_fused_bits(int size) {
    return middle_bits(size) + 2;
}

template <class Real, int Bits>
constexpr int RESIDENT_BLOCKS = 1 << (max_fused_bits(sizeof(Real)) - Bits);

// The team of guard.cuh that is one block of the fused kernel. Its guard follows the
// transform's shared memory, and its words lie in the gaps of that.
template <class Real, int Bits>
struct BlockTeam {
    using Transform = BlockTransform<Real, Bits>;
    const FftPlan &plan;

    static int shared_bytes(const FftPlan &plan) {
        return Transform::SHARED_BYTES + Guard<Real>::bytes(plan);
    }
    __device__ int thread() const {
        return threadIdx.x;
    }
    __device__ int threads() const {
        return Transform::THREADS;
    }
    __device__ void sync() const {
        __syncthreads();
    }
    __device__ int pairs() const {
        return 1;
    }
    __device__ Guard<Real> &guard(int) const {
        return *reinterpret_cast<Guard<Real> *>(Transform::spare());
    }
    __device__ uint32_t &word(int, int index) const {
        return *reinterpret_cast<uint32_t *>(shared_elements<Complex<Real>>() +
                                             index * (POINTS + 1) + POINTS);
    }
    __device__ __forceinline__ void load(const Source &source,
                                         Complex<Real> (&points)[POINTS]) const {
        load_points(plan, source, points, thread(), Transform::THREADS,
                    Transform::room(thread(), Transform::TOP_BITS),
                    Transform::apart(Transform::TOP_BITS));
    }
    __device__ __forceinline__ void load(int, int, Complex<Real> (&points)[POINTS]) const {
        load(guard(0).pair.source, points);
    }
    template <class Wanted, class Fill, class Empty>
    __device__ __forceinline__ void transform(Wanted wanted, Fill fill, Empty empty) const {
        if (!wanted(0))
            return;
        Transform whole;
        fill(0, thread(), whole.points);
        whole.template filter<true>(plan, 0);
        empty(0, thread(), whole.points);
    }
};

template <class Real, int Bits>
__global__ void __launch_bounds__(BlockTransform<Real, Bits>::THREADS, RESIDENT_BLOCKS<Real, Bits>)
    fused_kernel(const __grid_constant__ FftPlan plan) {
    using Transform = BlockTransform<Real, Bits>;
    const BlockTeam<Real, Bits> team = {plan};
    const int thread = threadIdx.x;
    const bool guarded = plan.job.quiet_ratio > 0;
    Guard<Real> &guard = team.guard(0);
    Marks<Real> &marks = guard.marks(plan, FIRST_ROUND);
    Transform transform;
    const Source source(plan, blockIdx.x);
    if (thread == 0)
        guard.pair = Pair(plan, source);
#pragma unroll 1
    for (int word = sizeof(Pair) / 8 + thread; word < Guard<Real>::bytes(plan) / 8;
         word += Transform::THREADS)
        reinterpret_cast<uint64_t *>(&guard)[word] = 0;
    team.load(source, transform.points);
    __syncthreads();
    if (!plan.making_spectrum) {
        const Real peak = screen_points(transform.points, guard, guard);
        if (guarded) {
            marks.raise_peak(peak);
            __syncthreads();
            marks.mark(plan, thread, flag_loud(transform.points, first_limit(plan, marks.peak())));
        }
    }
    scale_points(transform.points, Real(plan.job.sample_scale));
    if (!transform.template filter<true>(plan, 0))
        return;
    store_points(plan, guard.pair, transform.points, thread, Transform::THREADS);
    const bool quiet = guarded && thread < 2 * stretches_per_half(plan) &&
                       marks.has_quiet_output(plan, guard.pair, thread);
    if (__syncthreads_or(quiet || guard.kinds))
        run_guard<Real>(plan, team, FIRST_ROUND, guarded);
}

// ---- Transforms that are longer than a block can hold -------------------------------------------

template <class Real>
using Middle = BlockTransform<Real, middle_bits(sizeof(Real))>;

// The top pass takes the levels that are left over from fours.
__host__ __device__ int top_levels(const FftPlan &plan) {
    return (plan.job.fft_bits - middle_bits(bty_size_of(plan.job.type)) - 1) % LEVELS + 1;
}

// The stride of the pass below the top one. There is none if this is shorter than the middle.
__host__ __device__ int second_stride_bits(const FftPlan &plan) {
    return plan.job.fft_bits - top_levels(plan) - LEVELS;
}

template <class Real>
__device__ Complex<Real> *points_of(const FftPlan &plan, int slot) {
    return static_cast<Complex<Real> *>(plan.points) + (size_t(slot) << plan.job.fft_bits);
}

template <class Real>
__device__ Guard<Real> &guard_of(const FftPlan &plan, int slot) {
    return *reinterpret_cast<Guard<Real> *>(plan.guards + size_t(slot) * Guard<Real>::bytes(plan));
}

template <class Real>
__device__ __forceinline__ void run_middle(const FftPlan &plan, int slot, uint32_t part) {
    Middle<Real> transform;
    Complex<Real> *points = points_of<Real>(plan, slot) + part * POINTS * transform.THREADS;
#pragma unroll
    for (int j = 0; j < POINTS; j++)
        transform.points[j] = points[threadIdx.x + j * transform.THREADS];
    if (!transform.template filter<false>(plan, part))
        return;
#pragma unroll
    for (int j = 0; j < POINTS; j++)
        points[threadIdx.x + j * transform.THREADS] = transform.points[j];
}

// One thread's share of a pass. The top pass calls at_top(points) in place of reading the scratch
// memory going forward, and in place of writing it going back.
template <class Real, bool Forward, bool Top, class AtTop>
__device__ __forceinline__ void run_pass(const FftPlan &plan, int slot, uint32_t index,
                                         int stride_bits, AtTop at_top) {
    const int levels = Top ? top_levels(plan) : LEVELS;
    const Column column(index, stride_bits);
    const int step = 1 << stride_bits;
    Complex<Real> *stored = points_of<Real>(plan, slot) + column.first;
    Complex<Real> points[POINTS];
    if constexpr (Top && Forward) {
        at_top(points);
    } else {
#pragma unroll
        for (int j = 0; j < POINTS; j++)
            points[j] = stored[j * step];
    }
    if (Forward)
        split<Top>(points, column.part, levels);
    else
        join(points, column.place, stride_bits, levels);
    if constexpr (Top && !Forward) {
        at_top(points);
    } else {
#pragma unroll
        for (int j = 0; j < POINTS; j++)
            stored[j * step] = points[j];
    }
}

// Block y of these two kernels takes pair y of the launch.
template <class Real>
__global__ void __launch_bounds__(Middle<Real>::THREADS, 4)
    middle_kernel(const __grid_constant__ FftPlan plan) {
    run_middle<Real>(plan, blockIdx.y, blockIdx.x);
}

template <class Real, bool Forward, bool Top>
__global__ void __launch_bounds__(PASS_THREADS) pass_kernel(const __grid_constant__ FftPlan plan) {
    const int column = int(grid_index()), step = 1 << plan.stride_bits;
    run_pass<Real, Forward, Top>(plan, blockIdx.y, column, plan.stride_bits, [&](auto &points) {
        Guard<Real> &guard = guard_of<Real>(plan, blockIdx.y);
        if (!Forward)
            return store_points(plan, guard.pair, points, column, step);
        const Source source(plan, blockIdx.y);
        if (column == 0)
            guard.pair = Pair(plan, source);
        load_points(plan, source, points, column, step,
                    shared_elements<Complex<Real>>() + threadIdx.x, PASS_THREADS);
        if (plan.making_spectrum)
            return;
        guard.marks(plan, FIRST_ROUND)
            .raise_peak(screen_points(points, guard, guard_of<Real>(plan, 0)));
        scale_points(points, Real(plan.job.sample_scale));
    });
}

// The team of guard.cuh that is a cooperative grid. Its words take the place of the points.
template <class Real>
struct GridTeam {
    const FftPlan &plan;

    __device__ int thread() const {
        return int(grid_index());
    }
    __device__ int threads() const {
        return int(grid_size());
    }
    __device__ void sync() const {
        cooperative_groups::this_grid().sync();
    }
    __device__ int pairs() const {
        return plan.pairs;
    }
    __device__ Guard<Real> &guard(int slot) const {
        return guard_of<Real>(plan, slot);
    }
    __device__ uint32_t &word(int slot, int index) const {
        return reinterpret_cast<uint32_t *>(points_of<Real>(plan, slot))[index];
    }
    __device__ __forceinline__ void load(int slot, int column,
                                         Complex<Real> (&points)[POINTS]) const {
        load_points(plan, guard(slot).pair.source, points, column,
                    1 << (plan.job.fft_bits - LEVELS),
                    shared_elements<Complex<Real>>() + threadIdx.x, Middle<Real>::THREADS);
    }
    template <class Wanted, class Fill, class Empty>
    __device__ __forceinline__ void transform(Wanted wanted, Fill fill, Empty empty) const {
        const auto each = [&](auto step) {
            for_each_column(plan, *this, [&](int slot, int column) {
                if (wanted(slot))
                    step(slot, column);
            });
        };
        const int top_bits = plan.job.fft_bits - LEVELS, second_bits = second_stride_bits(plan);
        constexpr int MIDDLE_BITS = middle_bits(sizeof(Real));
        each([&](int slot, int column) {
            run_pass<Real, true, true>(plan, slot, column, top_bits,
                                       [&](auto &points) { fill(slot, column, points); });
        });
        sync();
        for (int bits = second_bits; bits >= MIDDLE_BITS; bits -= LEVELS, sync())
            each([&](int slot, int at) { run_pass<Real, true, false>(plan, slot, at, bits, 0); });
        each([&](int slot, int at) { run_middle<Real>(plan, slot, at / Middle<Real>::THREADS); });
        sync();
        for (int bits = MIDDLE_BITS; bits <= second_bits; bits += LEVELS, sync())
            each([&](int slot, int at) { run_pass<Real, false, false>(plan, slot, at, bits, 0); });
        each([&](int slot, int column) {
            run_pass<Real, false, true>(plan, slot, column, top_bits,
                                        [&](auto &points) { empty(slot, column, points); });
        });
    }
};

// Marking every sample would read the signal again. A few words of each stretch come first, and for
// ordinary data their marks alone show that no output is quiet.
template <class Real>
__global__ void __launch_bounds__(Middle<Real>::THREADS, GUARD_THREADS / Middle<Real>::THREADS)
    guard_kernel(const __grid_constant__ FftPlan plan) {
    const GridTeam<Real> team = {plan};
    const int top_bits = plan.job.fft_bits - LEVELS;
    bool may_be_quiet = plan.job.quiet_ratio > 0;
#pragma unroll 1
    for (int sampled = 1; sampled >= 0 && may_be_quiet; sampled--) {
        const auto mark = [&](int slot, int column) {
            Guard<Real> &guard = team.guard(slot);
            if (!sampled && guard.round != FIRST_ROUND)
                return;
            Marks<Real> &marks = guard.marks(plan, FIRST_ROUND);
            Complex<Real> points[POINTS];
            team.load(slot, column, points);
            if (guard.kinds)
                drop_non_finite(points);
            marks.mark(plan, column, flag_loud(points, first_limit(plan, marks.peak())));
        };
        const int skipped_bits = min(plan.stretch_bits - SAMPLED_WORD_BITS, top_bits) - 5;
        for_each_column(plan, team, mark, sampled ? max(skipped_bits, 0) : 0);
        team.sync();
        if (sampled)
            may_be_quiet = find_quiet_pairs(plan, team, FIRST_ROUND);
    }
    // Round numbers that are two apart share their marks.
    run_guard<Real>(plan, team, FIRST_ROUND + 2, may_be_quiet);
}

struct Kernel {
    void (*function)(FftPlan);
    int threads, shared_bytes;
};

// Null if the transform is too long.
template <class Real, int Bits = MIN_BITS>
Kernel find_fused_kernel(const bty_context *context, const FftPlan &plan) {
    if (plan.job.fft_bits == Bits) {
        const int bytes = BlockTeam<Real, Bits>::shared_bytes(plan);
        return {bytes <= shared_memory_limit(context) ? fused_kernel<Real, Bits> : nullptr,
                BlockTransform<Real, Bits>::THREADS, bytes};
    }
    if constexpr (Bits < max_fused_bits(sizeof(Real)))
        return find_fused_kernel<Real, Bits + 1>(context, plan);
    else
        return {};
}

Kernel fused_kernel_for(const bty_context *context, const FftPlan &plan) {
    return plan.job.type == BTY_F32 ? find_fused_kernel<float>(context, plan)
                                    : find_fused_kernel<double>(context, plan);
}

int64_t pairs_per_batch(const bty_filter_job &job) {
    return bty_max(FFT_SCRATCH_BYTES / bty_spectrum_bytes(&job), 1);
}

template <class Real>
bty_status queue_guard(bty_context *context, FftPlan plan) {
    constexpr int THREADS = Middle<Real>::THREADS, BYTES = Middle<Real>::SHARED_BYTES;
    int resident = 0;
    BTY_TRY(check(context,
                  cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident, guard_kernel<Real>,
                                                                THREADS, BYTES),
                  "filtering"));
    const int64_t useful = (int64_t(plan.pairs) << (plan.job.fft_bits - LEVELS)) / THREADS;
    const int blocks = int(bty_min(useful, resident * context->cuda->multiprocessors));
    void *arguments[] = {&plan};
    return check(context,
                 cudaLaunchCooperativeKernel(reinterpret_cast<const void *>(guard_kernel<Real>),
                                             blocks, THREADS, arguments, BYTES, stream_of(context)),
                 "filtering");
}

template <class Real>
bty_status queue_passes(bty_context *context, FftPlan plan) {
    constexpr int MIDDLE_BITS = middle_bits(sizeof(Real));
    const int bits = plan.job.fft_bits, second_bits = second_stride_bits(plan);
    const auto run = [&](Kernel kernel, int stride_bits) {
        plan.stride_bits = stride_bits;
        const dim3 blocks((1 << (bits - LEVELS)) / kernel.threads, plan.pairs);
        return check(context,
                     launch(context, kernel.function, blocks, kernel.threads, kernel.shared_bytes,
                            stream_of(context), plan),
                     "filtering");
    };
    const int room = POINTS * PASS_THREADS * sizeof(Complex<Real>);
    BTY_TRY(check(context,
                  cudaMemsetAsync(plan.guards, 0, size_t(plan.pairs) * Guard<Real>::bytes(plan),
                                  stream_of(context)),
                  "filtering"));
    BTY_TRY(run({pass_kernel<Real, true, true>, PASS_THREADS, room}, bits - LEVELS));
    for (int stride_bits = second_bits; stride_bits >= MIDDLE_BITS; stride_bits -= LEVELS)
        BTY_TRY(run({pass_kernel<Real, true, false>, PASS_THREADS, 0}, stride_bits));
    BTY_TRY(run({middle_kernel<Real>, Middle<Real>::THREADS, Middle<Real>::SHARED_BYTES}, 0));
    if (plan.making_spectrum)
        return BTY_OK;
    for (int stride_bits = MIDDLE_BITS; stride_bits <= second_bits; stride_bits += LEVELS)
        BTY_TRY(run({pass_kernel<Real, false, false>, PASS_THREADS, 0}, stride_bits));
    BTY_TRY(run({pass_kernel<Real, false, true>, PASS_THREADS, 0}, bits - LEVELS));
    return queue_guard<Real>(context, plan);
}

bty_status run_pairs(bty_context *context, FftPlan plan) {
    const bty_filter_job &job = plan.job;
    const bool single = job.type == BTY_F32;
    const int64_t pairs = plan.pairs_per_line * job.lines.count;
    const Kernel fused = fused_kernel_for(context, plan);
    const int64_t most = fused.function ? INT32_MAX : bty_min(pairs_per_batch(job), pairs);
    Scratch scratch(context);
    if (!fused.function) {
        const size_t bytes = most * bty_spectrum_bytes(&job);
        BTY_TRY(scratch.reserve(
            bytes + most * (single ? Guard<float>::bytes(plan) : Guard<double>::bytes(plan))));
        plan.points = scratch.data();
        plan.guards = scratch.data() + bytes;
    }
    for (; plan.first_pair < pairs; plan.first_pair += most) {
        plan.pairs = int(bty_min(most, pairs - plan.first_pair));
        BTY_TRY(fused.function
                    ? queue(context, fused.function,
                            {plan.pairs, fused.threads, fused.shared_bytes}, plan, "filtering")
                : single ? queue_passes<float>(context, plan)
                         : queue_passes<double>(context, plan));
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
    plan.spectrum = (char *)job.spectra + tap_limb * bty_spectrum_bytes(&job);
    // A stretch is at least a word, and otherwise at most a window.
    plan.stretch_bits =
        int(bty_max(bty_min(bty_bit_length(job.tap_count) - 1,
                            bty_max(job.fft_bits - STRETCH_COUNT_BITS, STRETCH_BITS)),
                    5));
    return plan;
}

} // namespace

double filter_cost(const bty_context *context, const bty_filter_job *job) {
    if (job->fft_bits == 0)
        return direct_filter_cost(context, job);
    if (job->fft_bits < MIN_BITS)
        return INFINITY;
    const int size = bty_size_of(job->type);
    const FftPlan plan = plan_for(*job, 0);
    const double pairs = double(plan.pairs_per_line * job->lines.count);
    const double bytes = double(bty_spectrum_bytes(job));
    const int64_t stride = job->signal.parts[BTY_SLICE].stride;
    const double spread = fmin(fabs(double(stride)) / size, 32 / size);
    const double strided = spread > 1 ? pairs * bytes * spread * BYTE_COST : 0;
    if (fused_kernel_for(context, plan).function) {
        const double blocks = fmax(pairs, context->cuda->multiprocessors);
        const double moving = double(job->lines.count * job->out.length) * 2.2 * size * BYTE_COST;
        return LAUNCH_COST + strided +
               fmax(moving,
                    blocks * bytes * FUSED_BYTE_COSTS[max_fused_bits(size) - job->fft_bits]);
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
    alone.lines.ndim = 1;
    alone.lines.count = alone.lines.shape[0] = alone.out.length = 1;
    alone.type = alone.signal.type = job->type;
    alone.signal.mode = BTY_MODE_CONSTANT;
    alone.tap_count = alone.signal.length = job->tap_count;
    alone.spectra = spectra;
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

const bty_filter_backend bty_cuda_filter_backend = {bty::filter_cost, bty::transform_taps,
                                                    bty::filter};
