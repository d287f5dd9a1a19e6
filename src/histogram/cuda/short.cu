// A short histogram of one axis in one launch, with nothing allocated, cleared or copied for it.
//
// Each block gets the edges into shared memory: from the launch's own arguments, from GPU memory,
// or by spreading them between two ends. It counts its samples there, and adds its table to the
// stream's zeros. The block that comes last turns those into the result, and leaves them zero.
//
// A weight is added as the 16-bit halves of its digits (base/sums.h), since only 32-bit atomics are
// native to shared memory. A block takes too few samples to overflow them.
#include "device/cuda/warp.cuh"
#include "histogram/cuda/edges.cuh"

namespace bty {
namespace {

constexpr int LOADS = 8;
constexpr int MAX_WEIGHTS_PER_BLOCK = (1 << 15) - 1;
// A launch takes longer the more arguments it has. Before CUDA 12.1, they had 4 KiB in all.
constexpr int FEW_EDGES = 130, MANY_EDGES = CUDART_VERSION >= 12010 ? 1030 : 450;

// All zeros at first. The blocks' table follows it: a count or a word of a row for every bin, and
// then the next word.
struct alignas(8) Meeting {
    uint32_t arrivals;
    uint32_t below_top, top; // of the digits in use: the least counts down from BTY_DIGITS
};

struct ShortPlan {
    bty_short_count job;
    bty_window window;
    Meeting *meeting;
};

template <int Edges>
struct PlanWithEdges {
    ShortPlan plan;
    double edges[Edges];
};

__device__ void load(const bty_line_view &view, int size, int first, uint64_t (&bits)[LOADS]) {
    const auto load_as = [&](auto element) {
#pragma unroll
        for (int k = 0; k < LOADS; k++) {
            const int index = first + k * int(grid_size());
            bits[k] =
                index < view.length
                    ? *reinterpret_cast<const decltype(element) *>(view.data + index * view.stride)
                    : 0;
        }
    };
    size == 8   ? load_as(uint64_t())
    : size == 4 ? load_as(uint32_t())
    : size == 2 ? load_as(uint16_t())
                : load_as(uint8_t());
}

template <bool Weighted>
class ShortCounter {
  public:
    __device__ ShortCounter(const ShortPlan &plan, const double *launched_edges)
        : plan_(plan), job_(plan.job), bins_(int(job_.axis.bins)),
          edges_(reinterpret_cast<double *>(shared_memory)),
          table_(reinterpret_cast<int *>(edges_ + (job_.axis.type ? bins_ + 1 : 0))),
          sums_(reinterpret_cast<unsigned long long *>(plan.meeting + 1)) {
        for (int i = threadIdx.x; i < bins_ * (Weighted ? 1 + 2 * plan.window.count : 1);
             i += blockDim.x)
            table_[i] = 0;
        if (job_.axis.type)
            take_edges(launched_edges);
        __syncthreads();
    }

    __device__ void count() {
        const double first = job_.axis.type ? edges_[0] : 0;
        const float scale =
            job_.axis.type ? __fdividef(float(bins_), float(edges_[bins_] - first)) : 0;
        for (int at = int(grid_index()); at < job_.samples.length; at += LOADS * int(grid_size())) {
            uint64_t samples[LOADS], weights[LOADS], shown[LOADS];
            load(job_.samples, bty_size_of(job_.sample_type), at, samples);
            if (Weighted)
                load(job_.weights, bty_size_of(job_.weight_type), at, weights);
            if (job_.mask.data)
                load(job_.mask, 1, at, shown);
#pragma unroll
            for (int k = 0; k < LOADS; k++) {
                if (at + k * int(grid_size()) >= job_.samples.length ||
                    (job_.mask.data && !shown[k]))
                    continue;
                const int bin = bin_of(samples[k], first, scale);
                if (bin >= 0 && Weighted)
                    add_weight(bin, bty_split_element(job_.weight_type, weights[k]));
                else if (bin >= 0)
                    atomicAdd(&table_[bin], 1);
            }
        }
        __syncthreads();
    }

    __device__ void write_counts() const {
        auto *counts = reinterpret_cast<uint32_t *>(sums_);
        for (int bin = threadIdx.x; gridDim.x > 1 && bin < bins_; bin += blockDim.x)
            if (table_[bin])
                atomicAdd(&counts[bin], table_[bin]);
        if (gridDim.x == 1 || is_last_block(&plan_.meeting->arrivals))
            for (int bin = threadIdx.x; bin < bins_; bin += blockDim.x)
                static_cast<uint64_t *>(job_.out)[bin] =
                    gridDim.x == 1 ? table_[bin] : take_word(&counts[bin]);
    }

    __device__ void write_sums() const {
        add_table_to_sums();
        Meeting *meeting = plan_.meeting;
        if (!is_last_block(&meeting->arrivals))
            return;
        const int first = BTY_DIGITS - int(__ldcg(&meeting->below_top)),
                  end = __ldcg(&meeting->top);
        __syncthreads();
        if (threadIdx.x == 0)
            *meeting = {};
        // One more digit takes the carries.
        const bty_window used = {plan_.window.first + (end ? first : 0), end ? end - first + 1 : 1};
        for (int bin = threadIdx.x; bin < bins_; bin += blockDim.x) {
            bty_full_row row;
            row.words[0] = int64_t(take_word(&sums_[bin]));
            for (int digit = first; digit < end; digit++)
                row.words[1 + digit - first] = int64_t(__ldcg(&sums_[(1 + digit) * bins_ + bin]));
            for (int digit = first; digit < end; digit++)
                sums_[(1 + digit) * bins_ + bin] = 0;
            row.words[used.count] = 0;
            write_sum(bin, row, used);
        }
    }

  private:
    __device__ void take_edges(const double *launched_edges) {
        const EdgeWriter writer(job_.axis);
        for (int i = threadIdx.x; i <= bins_; i += blockDim.x) {
            edges_[i] = launched_edges ? launched_edges[i] : writer.edge(i).nearest;
            if (blockIdx.x == 0 && launched_edges)
                writer.write_copy(i, {edges_[i], 0});
            else if (blockIdx.x == 0)
                writer.write(i);
        }
    }

    // Edges are mostly even, so a guess is tried before a search.
    __device__ int bin_of(uint64_t bits, double first, float scale) const {
        if (!job_.axis.type) {
            const uint64_t value = uint64_t(bty_integer_value(job_.sample_type, bits));
            return value < uint64_t(bins_) ? int(value) : -1;
        }
        const Number x = number_of(job_.sample_type, bits);
        const int guess = min(max(int(float(x.nearest - first) * scale), 0), bins_ - 1);
        if (x.reaches({edges_[guess], 0}) && x.nearest < edges_[guess + 1])
            return guess;
        return search(x);
    }

    __device__ __noinline__ int search(Number x) const {
        return find_bin(x, bins_, job_.axis.ends != nullptr, [&](int index) {
            return Number{edges_[index], 0};
        });
    }

    __device__ void add_weight(int bin, const bty_addend &addend) {
        if (addend.non_finite)
            atomicOr(&table_[bin], int(addend.non_finite));
#pragma unroll
        for (int half = 0; half < 2 * BTY_PARTS; half++) {
            const int amount = addend.parts[half / 2] >> half % 2 * 16 & 0xffff;
            const int place = 2 * (addend.digit - plan_.window.first) + half;
            if (amount) {
                atomicAdd(&table_[(1 + place) * bins_ + bin], addend.negative ? -amount : amount);
                below_top_ = max(below_top_, BTY_DIGITS - place / 2);
                top_ = max(top_, place / 2 + 1);
            }
        }
    }

    __device__ void add_table_to_sums() const {
        for (int bin = threadIdx.x; bin < bins_; bin += blockDim.x)
            if (table_[bin])
                atomicOr(&sums_[bin], uint64_t(table_[bin]));
        int *in_use = table_ + bins_ * (1 + 2 * plan_.window.count);
        if (threadIdx.x < 2)
            in_use[threadIdx.x] = 0;
        __syncthreads();
        const int below_top = warp_max(uint32_t(below_top_)), top = warp_max(uint32_t(top_));
        if (lane_number() == 0)
            atomicMax(&in_use[0], below_top), atomicMax(&in_use[1], top);
        __syncthreads();
        if (threadIdx.x == 0)
            atomicMax(&plan_.meeting->below_top, in_use[0]),
                atomicMax(&plan_.meeting->top, in_use[1]);
        for (int i = (BTY_DIGITS - in_use[0]) * bins_ + threadIdx.x; i < in_use[1] * bins_;
             i += blockDim.x) {
            const int *low = table_ + bins_ + i / bins_ * bins_ + i;
            const int64_t amount = low[0] + int64_t(low[bins_]) * 0x10000;
            if (amount)
                atomicAdd(&sums_[bins_ + i], uint64_t(amount));
        }
    }

    __device__ void write_sum(int bin, const bty_full_row &row, bty_window used) const {
        const int size = bty_size_of(job_.out_type);
        uint64_t bits = 0;
        if (bty_is_float(job_.out_type))
            bits = bty_round_row(row.words, used, 1, job_.out_type);
        else if (!bty_row_to_integer(row.words, used, BTY_I64, &bits))
            *job_.axis.fault = BTY_FAULT_SUM;
        bty_store_bits(static_cast<char *>(job_.out) + bin * size, size, bits);
    }

    const ShortPlan &plan_;
    const bty_short_count &job_;
    const int bins_;
    double *edges_;
    int *table_;
    unsigned long long *sums_;
    int below_top_ = 0, top_ = 0;
};

template <bool Weighted, int Edges>
__global__ void __launch_bounds__(RESIDENT_THREADS, 1)
    count_kernel(const __grid_constant__ PlanWithEdges<Edges> launched) {
    ShortCounter<Weighted> counter(launched.plan,
                                   launched.plan.job.host_edges ? launched.edges : nullptr);
    counter.count();
    if constexpr (Weighted)
        counter.write_sums();
    else
        counter.write_counts();
}

template <int Edges>
bty_status queue_count(bty_context *context, const ShortPlan &plan, Launch shape) {
    PlanWithEdges<Edges> launched;
    launched.plan = plan;
    if (plan.job.host_edges)
        memcpy(launched.edges, plan.job.host_edges,
               size_t(plan.job.axis.bins + 1) * sizeof(double));
    return queue(context,
                 plan.job.weight_type ? count_kernel<true, Edges> : count_kernel<false, Edges>,
                 shape, launched, "counting");
}

int blocks_for(const bty_context *context, const bty_short_count &job) {
    const int64_t length = job.samples.length;
    if (!job.weight_type && length <= MAX_LONE_BLOCK_SAMPLES)
        return 1;
    const int64_t each = bty_max(job.weight_type ? RESIDENT_THREADS : MIN_SHORT_BLOCK_SAMPLES,
                                 SHORT_SAMPLES_PER_BIN * job.axis.bins);
    const int64_t blocks = bty_min(bty_divide_up(length, each), context->cuda->multiprocessors);
    const int64_t max_each = MAX_WEIGHTS_PER_BLOCK / RESIDENT_THREADS * RESIDENT_THREADS;
    return int(bty_max(bty_max(blocks, 1), job.weight_type ? bty_divide_up(length, max_each) : 0));
}

} // namespace

bty_status count_short(bty_context *context, const bty_short_count *job, bool *done) {
    const int64_t bins = job->axis.bins;
    ShortPlan plan = {*job, {}, nullptr};
    if (job->weight_type)
        plan.window = bty_window_for(job->weight_type);
    const int64_t shared_bytes =
        (job->axis.type ? 8 * (bins + 1) : 0) + 4 * (bins * (1 + 2 * plan.window.count) + 2);
    const size_t bytes =
        sizeof(Meeting) + size_t(job->weight_type ? 8 * bins * (1 + plan.window.count) : 4 * bins);
    *done = shared_bytes <= shared_memory_limit(context) && bytes <= STREAM_ZERO_BYTES &&
            !(job->host_edges && bins >= MANY_EDGES);
    if (!*done)
        return BTY_OK;
    const UseGpu use(context->gpu);
    const Launch shape = {blocks_for(context, *job), RESIDENT_THREADS, int(shared_bytes)};
    Scratch scratch(context);
    if (shape.blocks > 1 || job->weight_type)
        BTY_TRY(scratch.reserve_zeros(bytes));
    plan.meeting = reinterpret_cast<Meeting *>(scratch.data());
    BTY_TRY(find_fault_word(context, &plan.job.axis.fault));
    return job->host_edges && bins >= FEW_EDGES ? queue_count<MANY_EDGES>(context, plan, shape)
                                                : queue_count<FEW_EDGES>(context, plan, shape);
}

} // namespace bty
