// Minimum and maximum, as core/extremes.h defines them.
#include "cuda/batch.cuh"

#include <type_traits>

namespace bty {
namespace {

constexpr int THREADS = RESIDENT_THREADS / 2;

struct SearchPlan {
    Patches patches;
    VectorRows rows;
    bty_key_filter filter;
    bty_gaps *gaps;
};

// Keys of fewer than 32 bits wrap round at 32, which serves as well.
template <int Size>
class Searcher {
  public:
    using Key = std::conditional_t<Size == 8, unsigned long long, uint32_t>;

    __device__ explicit Searcher(const bty_key_filter &filter) : filter_(filter) {}

    __device__ void take(Key bits) {
        if (Size > 1) // there are no 8-bit floats
            bits = (bits & Key(filter_.keep)) ^ (bits >> (8 * Size - 1) ? Key(filter_.negate) : 0);
        take_key(bits ^ Key(filter_.flip));
    }

    __device__ void take_whole(Vector vector) {
        // Flipping four bytes at once keeps bytes within the arithmetic that memory allows.
        const uint32_t flip = Size == 1 ? uint32_t(filter_.flip) * 0x01010101 : 0;
        vector.bits = {vector.bits.x ^ flip, vector.bits.y ^ flip, vector.bits.z ^ flip,
                       vector.bits.w ^ flip};
#pragma unroll
        for (int i = 0; i < 16 / Size; i++) {
            if (Size == 1)
                take_key(vector.element<Size>(i));
            else
                take(vector.element<Size>(i));
        }
    }

    __device__ void report(bty_gaps *gaps) const {
        report_one(above_, &gaps->above_least);
        report_one(below_, &gaps->below_most);
    }

  private:
    __device__ void take_key(Key key) {
        above_ = min(above_, key - Key(filter_.least));
        below_ = min(below_, Key(filter_.most) - key);
    }

    __device__ static void report_one(Key gap, uint64_t *least) {
        for (int distance = WARP / 2; distance > 0; distance /= 2)
            gap = min(gap, __shfl_xor_sync(ALL_LANES, gap, distance));
        // Looking first spares most warps an atomic on this one address.
        if (threadIdx.x % WARP == 0 && gap < __ldcg(reinterpret_cast<unsigned long long *>(least)))
            atomicMin(reinterpret_cast<unsigned long long *>(least), gap);
    }

    const bty_key_filter &filter_;
    Key above_ = ~Key(0), below_ = ~Key(0);
};

template <class Element>
__global__ void __launch_bounds__(THREADS, 2)
    search_vectors(const __grid_constant__ SearchPlan plan) {
    constexpr int SIZE = sizeof(Element);
    Searcher<SIZE> searcher(plan.filter);
    plan.patches.for_each(blockIdx.x, [&](const Share &share) {
        walk_vectors<SIZE>(plan.patches, plan.rows, share, [&](const Vector &vector, bool, bool) {
            if (vector.valid == (1U << 16 / SIZE) - 1)
                return searcher.take_whole(vector);
#pragma unroll
            for (int i = 0; i < 16 / SIZE; i++)
                if (vector.valid >> i & 1)
                    searcher.take(vector.element<SIZE>(i));
        });
    });
    searcher.report(plan.gaps);
}

template <class Element>
__global__ void __launch_bounds__(THREADS, 2)
    search_batches(const __grid_constant__ SearchPlan plan) {
    Searcher<sizeof(Element)> searcher(plan.filter);
    plan.patches.for_each(blockIdx.x, [&](const Share &share) {
        walk_batches(plan.patches, &plan.rows.operand, 1, share, [&](const Batch &batch) {
            Element elements[BATCH];
            batch.load<Element>(0, elements);
#pragma unroll
            for (const Element element : elements)
                searcher.take(element);
        });
    });
    searcher.report(plan.gaps);
}

template <class Element>
auto search_kernel(bool vectors) {
    return vectors ? search_vectors<Element> : search_batches<Element>;
}

cudaError_t search(bty_context *context, const bty_layout &layout, SearchPlan &plan) {
    bty_layout vector_layout;
    const bool vectors = find_vector_rows(layout, plan.rows, vector_layout);
    const int blocks = context->cuda->multiprocessors * (RESIDENT_THREADS / THREADS);
    plan.rows.operand = layout.operands[0];
    plan.patches.cut(vectors ? vector_layout : layout, INT64_MAX, blocks,
                     THREADS * (vectors ? VECTORS_IN_FLIGHT : BATCH));
    const int size = bty_size_of(plan.filter.type);
    const auto kernel = size == 1   ? search_kernel<uint8_t>(vectors)
                        : size == 2 ? search_kernel<uint16_t>(vectors)
                        : size == 4 ? search_kernel<uint32_t>(vectors)
                                    : search_kernel<unsigned long long>(vectors);
    return launch(context, kernel, {int(plan.patches.workers), THREADS, 0}, stream_of(context),
                  plan);
}

__global__ void store_kernel(const bty_key_filter filter, const bty_gaps *gaps, void *out) {
    bty_store_extremes(&filter, *gaps, out);
}

} // namespace

bty_status extremes(bty_context *context, const bty_layout *layout, const bty_key_filter *filter,
                    void *out, bty_space out_space) {
    const UseGpu use(context->gpu);
    const cudaStream_t stream = stream_of(context);
    Scratch scratch(context);
    BTY_TRY(scratch.reserve(sizeof(bty_gaps)));
    SearchPlan plan;
    plan.filter = *filter;
    plan.gaps = reinterpret_cast<bty_gaps *>(scratch.data());
    cudaError_t error = cudaMemsetAsync(plan.gaps, 0xff, sizeof(bty_gaps), stream);
    const int64_t pieces = bty_piece_count(layout, MOST_SAMPLES_PER_LAUNCH);
    for (int64_t i = 0; i < pieces && error == cudaSuccess; i++) {
        bty_layout piece;
        bty_piece_at(layout, MOST_SAMPLES_PER_LAUNCH, i, &piece);
        error = search(context, piece, plan);
    }
    BTY_TRY(check(context, error, "finding extremes"));
    if (out_space == BTY_CUDA) {
        store_kernel<<<1, 1, 0, stream>>>(*filter, plan.gaps, out);
        return check(context, cudaGetLastError(), "finding extremes");
    }
    bty_gaps gaps;
    const bty_heap heap = heap_of(context);
    BTY_TRY(bty_cuda_backend.copy(context, &heap, bty_flat_copy(&gaps, plan.gaps, sizeof gaps)));
    bty_store_extremes(filter, gaps, out);
    return BTY_OK;
}

} // namespace bty
