// Shows every element of a layout's one operand to a visitor, in any order. Visitor<Size> has:
//
//   Job                  what the kernel is given
//   Visitor(job)         all threads of a block call this together
//   take(bits)           an element
//   take_whole(vector)   16 bytes of them
//   finish()             all threads of a block call this together
#pragma once

#include "array/cuda/batch.cuh"
#include "base/order.h"

#include <type_traits>

namespace bty {

// Holds an element of `Size` bytes, or its key.
template <int Size>
using WordFor = std::conditional_t<Size == 8, unsigned long long, uint32_t>;

template <int Size>
using ElementOf =
    std::conditional_t<Size == 1, uint8_t, std::conditional_t<Size == 2, uint16_t, WordFor<Size>>>;

template <class Word>
__device__ Word key_of(bool plain, const bty_order &order, Word bits) {
    if constexpr (sizeof(Word) == 8)
        return bty_key64(plain, &order, bits);
    else
        return bty_key32(plain, &order, bits);
}

// Returns call(size) with the size as a constant.
template <class Call>
auto with_size(int size, Call call) {
    return size == 1   ? call(std::integral_constant<int, 1>())
           : size == 2 ? call(std::integral_constant<int, 2>())
           : size == 4 ? call(std::integral_constant<int, 4>())
                       : call(std::integral_constant<int, 8>());
}

template <class Job>
struct SweepPlan {
    Patches patches;
    VectorRows rows;
    Job job;
};

template <class Visitor, int Size>
__global__ void __launch_bounds__(RESIDENT_THREADS, 1)
    sweep_vectors(const __grid_constant__ SweepPlan<typename Visitor::Job> plan) {
    Visitor visitor(plan.job);
    plan.patches.for_each(blockIdx.x, [&](const Share &share) {
        walk_vectors<Size>(plan.patches, plan.rows, share, [&](const Vector &vector, bool, bool) {
            if (vector.valid == (1U << 16 / Size) - 1)
                return visitor.take_whole(vector);
#pragma unroll
            for (int i = 0; i < 16 / Size; i++)
                if (vector.valid >> i & 1)
                    visitor.take(vector.element<Size>(i));
        });
    });
    visitor.finish();
}

template <class Visitor, int Size>
__global__ void __launch_bounds__(RESIDENT_THREADS, 1)
    sweep_batches(const __grid_constant__ SweepPlan<typename Visitor::Job> plan) {
    Visitor visitor(plan.job);
    plan.patches.for_each(blockIdx.x, [&](const Share &share) {
        walk_batches(plan.patches, &plan.rows.operand, 1, share, [&](const Batch &batch) {
            WordFor<Size> elements[BATCH];
            batch.load<ElementOf<Size>>(0, elements);
#pragma unroll
            for (int k = 0; k < BATCH; k++)
                if (uint32_t row, column; batch.plain || batch.locate(k, row, column))
                    visitor.take(elements[k]);
        });
    });
    visitor.finish();
}

inline bty_layout vector_layout(const void *elements, bty_type type, int64_t length) {
    const bty_array array = bty_vector(elements, type, BTY_CUDA, length);
    const bty_array *arrays[] = {&array};
    bty_layout layout;
    bty_layout_init(&layout, arrays, 1, 0, 0);
    return layout;
}

// Queues the kernels, in blocks of `threads` that each have `shared_bytes`.
template <class Visitor, int Size>
cudaError_t sweep(const bty_context *context, const bty_layout &layout,
                  const typename Visitor::Job &job, int threads, int shared_bytes = 0) {
    const int blocks = context->cuda->multiprocessors * (RESIDENT_THREADS / threads);
    const int64_t pieces = bty_piece_count(&layout, MAX_SAMPLES_PER_LAUNCH);
    SweepPlan<typename Visitor::Job> plan;
    plan.job = job;
    cudaError_t error = cudaSuccess;
    for (int64_t i = 0; i < pieces && error == cudaSuccess; i++) {
        bty_layout piece, in_vectors;
        bty_piece_at(&layout, MAX_SAMPLES_PER_LAUNCH, i, &piece);
        const bool vectors = find_vector_rows(piece, plan.rows, in_vectors);
        plan.rows.operand = piece.operands[0];
        plan.patches.cut(vectors ? in_vectors : piece, INT64_MAX, blocks,
                         threads * (vectors ? VECTORS_IN_FLIGHT : BATCH));
        error =
            launch(context, vectors ? sweep_vectors<Visitor, Size> : sweep_batches<Visitor, Size>,
                   {int(plan.patches.workers), threads, shared_bytes}, stream_of(context), plan);
    }
    return error;
}

// Lowers *least to the least of a warp's numbers.
template <class Word>
__device__ void report_least(Word mine, uint64_t *least) {
    for (int distance = WARP / 2; distance > 0; distance /= 2)
        mine = min(mine, __shfl_xor_sync(ALL_LANES, mine, distance));
    // Looking first spares most warps an atomic on this one address.
    if (threadIdx.x % WARP == 0 && mine < __ldcg(reinterpret_cast<unsigned long long *>(least)))
        atomicMin(reinterpret_cast<unsigned long long *>(least), mine);
}

} // namespace bty
