// The textbook histogram kernels, for study and comparison: see bintally_tuning.h. Each is right
// for any length and any launch shape. The tuned path shares nothing with them but the binner.
#include "histogram/cuda/fill.cuh"
#include "histogram/cuda/slots.cuh"

namespace bty {
namespace {

// Strided samples, and the counts that they go to.
struct Line {
    const char *data;
    int64_t stride, length;
    bty_type type;
    bty_binner binner;
    unsigned long long *counts;
    uint32_t cells;
    uint32_t coarsen;
    uint32_t *thread_counts;
    int64_t threads;
};

template <class Class>
__device__ uint32_t cell_at(const Line &line, int64_t index) {
    using Bits = typename Class::bits_t;
    const uint64_t raw = bty_load_bits(line.data + index * line.stride, bty_size_of(line.type));
    const Bits bits = Bits(sizeof(Bits) == 8 ? raw : bty_widen(line.type, uint32_t(raw)));
    return Class::slot_of(&line.binner, line.binner.lookup,
                          Class::sample_from_bits(bits, Bits(line.binner.flip)));
}

__device__ int64_t this_thread() {
    return int64_t(blockIdx.x) * blockDim.x + threadIdx.x;
}

extern __shared__ uint32_t block_counts[];

__device__ void clear_block_counts(const Line &line) {
    for (uint32_t cell = threadIdx.x; cell < line.cells; cell += blockDim.x)
        block_counts[cell] = 0;
    __syncthreads();
}

__device__ void flush_block_counts(const Line &line) {
    __syncthreads();
    for (uint32_t cell = threadIdx.x; cell < line.cells; cell += blockDim.x)
        if (block_counts[cell])
            atomicAdd(line.counts + cell, block_counts[cell]);
}

template <class Class>
__global__ void __launch_bounds__(1024) naive(const __grid_constant__ Line line) {
    for (int64_t i = this_thread(); i < line.length; i += line.threads)
        atomicAdd(line.counts + cell_at<Class>(line, i), 1);
}

template <class Class>
__global__ void __launch_bounds__(1024) privatized(const __grid_constant__ Line line) {
    clear_block_counts(line);
    for (int64_t i = this_thread(); i < line.length; i += line.threads)
        atomicAdd(block_counts + cell_at<Class>(line, i), 1);
    flush_block_counts(line);
}

// Calls visit(cell) for this thread's samples, which come in runs of line.coarsen.
template <class Class, class Visit>
__device__ void visit_consecutive(const Line &line, Visit visit) {
    for (int64_t start = this_thread() * line.coarsen; start < line.length;
         start += line.threads * line.coarsen)
        for (int64_t i = start; i < bty_min(start + line.coarsen, line.length); i++)
            visit(cell_at<Class>(line, i));
}

template <class Class>
__global__ void __launch_bounds__(1024) coarsened(const __grid_constant__ Line line) {
    clear_block_counts(line);
    visit_consecutive<Class>(line, [](uint32_t cell) { atomicAdd(block_counts + cell, 1); });
    flush_block_counts(line);
}

template <class Class>
__global__ void __launch_bounds__(1024) aggregated(const __grid_constant__ Line line) {
    clear_block_counts(line);
    uint32_t run_cell = 0, run_length = 0;
    visit_consecutive<Class>(line, [&](uint32_t cell) {
        if (cell != run_cell && run_length) {
            atomicAdd(block_counts + run_cell, run_length);
            run_length = 0;
        }
        run_cell = cell;
        run_length++;
    });
    if (run_length)
        atomicAdd(block_counts + run_cell, run_length);
    flush_block_counts(line);
}

// A cell's counters lie side by side, one for each thread.
template <class Class>
__global__ void __launch_bounds__(1024) per_thread(const __grid_constant__ Line line) {
    uint32_t *mine = line.thread_counts + this_thread();
    for (uint32_t cell = 0; cell < line.cells; cell++)
        mine[cell * line.threads] = 0;
    for (int64_t i = this_thread(); i < line.length; i += line.threads)
        mine[cell_at<Class>(line, i) * line.threads]++;
}

// A block for each cell.
__global__ void merge_thread_counts(const __grid_constant__ Line line) {
    uint32_t count = 0;
    for (int64_t thread = threadIdx.x; thread < line.threads; thread += blockDim.x)
        count += line.thread_counts[blockIdx.x * line.threads + thread];
    count = __reduce_add_sync(ALL_LANES, count);
    if (threadIdx.x % WARP == 0 && count)
        atomicAdd(line.counts + blockIdx.x, count);
}

template <class Class>
auto kernel_named(bty_strategy name) {
    switch (name) {
    case BTY_STRATEGY_PRIVATIZED: return privatized<Class>;
    case BTY_STRATEGY_AGGREGATED: return aggregated<Class>;
    case BTY_STRATEGY_COARSENED: return coarsened<Class>;
    case BTY_STRATEGY_PER_THREAD: return per_thread<Class>;
    default: return naive<Class>;
    }
}

cudaError_t count_line(const bty_context *context, const Strategy &strategy, const Line &line,
                       cudaStream_t stream) {
    void (*const kernels[BTY_CLASS_COUNT])(Line) = {
        kernel_named<I32>(strategy.name), kernel_named<I64>(strategy.name),
        kernel_named<F32>(strategy.name), kernel_named<F64>(strategy.name)};
    const cudaError_t error =
        launch(context, kernels[bty_class_of(line.type)], strategy.shape, stream, line);
    if (error != cudaSuccess || strategy.name != BTY_STRATEGY_PER_THREAD)
        return error;
    return launch(context, merge_thread_counts, {int(line.cells), 256, 0}, stream, line);
}

} // namespace

bty_status prepare_strategy(bty_context *context, const bty_fill_job &job, Scratch &scratch,
                            Strategy &strategy) {
    constexpr int64_t MAX_THREAD_COUNTERS = 1 << 28;
    const bty_tuning &tuning = context->tuning;
    const uint32_t bins = job.binners[0]->bins;
    const int64_t threads = tuning.block ? tuning.block : 256;
    const bool own_counters = tuning.strategy == BTY_STRATEGY_PER_THREAD;
    const bool in_shared = !own_counters && tuning.strategy != BTY_STRATEGY_NAIVE;
    int64_t blocks = bty_min(bty_divide_up(bty_layout_samples(job.layout), threads),
                             context->cuda->multiprocessors * (own_counters ? 1 : 8));
    if (own_counters)
        blocks = bty_max(bty_min(blocks, MAX_THREAD_COUNTERS / job.cells / threads), 1);
    blocks = tuning.grid ? tuning.grid : blocks;

    const int64_t shared_bytes = in_shared ? int64_t(4) * job.cells : 0;
    if (shared_bytes > shared_memory_limit(context))
        return BTY_FAIL(context, BTY_ERROR_LIMIT,
                        "this strategy cannot fit %u bins in %d bytes of shared memory", bins,
                        shared_memory_limit(context));
    if (own_counters && blocks * threads > MAX_THREAD_COUNTERS / job.cells)
        return BTY_FAIL(context, BTY_ERROR_LIMIT,
                        "this strategy cannot fit %u bins for each of %lld threads in 1 GiB", bins,
                        static_cast<long long>(blocks * threads));
    if (own_counters)
        BTY_TRY(scratch.reserve(size_t(4 * blocks * threads * job.cells)));
    strategy = {tuning.strategy,
                {int(blocks), int(threads), int(shared_bytes)},
                uint32_t(tuning.coarsen ? tuning.coarsen : 4),
                reinterpret_cast<uint32_t *>(scratch.data())};
    return BTY_OK;
}

// A launch for each line along the longest pooled dimension.
cudaError_t fill_by_strategy(const bty_context *context, const Strategy &strategy,
                             const bty_fill_job &job, const bty_layout &layout,
                             cudaStream_t stream) {
    const bty_operand &operand = layout.operands[0];
    int64_t others[BTY_MAX_DIMS];
    int64_t length = 1;
    int along = -1;
    for (int dim = 0; dim < layout.ndim; dim++) {
        others[dim] = layout.shape[dim];
        if (layout.slice_steps[dim] == 0 && layout.shape[dim] > length)
            length = layout.shape[along = dim];
    }
    if (along >= 0)
        others[along] = 1;
    Line line = {nullptr,
                 along >= 0 ? operand.strides[along] : 0,
                 0,
                 operand.type,
                 *job.binners[0],
                 nullptr,
                 job.cells,
                 strategy.coarsen,
                 strategy.thread_counts,
                 int64_t(strategy.shape.blocks) * strategy.shape.threads};
    for (int64_t i = 0; i < bty_layout_samples(&layout) / length; i++) {
        const auto offset = [&](const int64_t *steps) {
            return bty_plane_offset(others, layout.ndim, steps, i);
        };
        line.counts = reinterpret_cast<unsigned long long *>(bty_counts_of(job.storage)) +
                      (layout.first_slice + offset(layout.slice_steps)) * job.cells;
        for (int64_t done = 0; done < length; done += MAX_SAMPLES_PER_LAUNCH) {
            line.data = operand.data + offset(operand.strides) + done * line.stride;
            line.length = bty_min(length - done, MAX_SAMPLES_PER_LAUNCH);
            if (const cudaError_t error = count_line(context, strategy, line, stream))
                return error;
        }
    }
    return cudaSuccess;
}

} // namespace bty
