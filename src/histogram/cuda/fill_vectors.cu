// The kernel for one axis whose rows are contiguous.
#include "histogram/cuda/counters/packed.cuh"
#include "histogram/cuda/counters/shared.cuh"

namespace bty {
namespace {

// Moves each element's row to its own slice's, or to the discard.
template <int N>
__device__ void place_rows(const VectorPlan &plan, const Vector &vector, bool plain,
                           uint32_t (&rows)[N]) {
    const Counting &counting = plan.counting;
    const uint32_t slice_rows = counting.slice_rows.value;
    const uint32_t pixel_rows = counting.channels.value * slice_rows;
    if (counting.channels.value > 1) {
        uint32_t channel;
        counting.channels.divide(uint32_t(vector.first) + N * counting.channels.value, channel);
        uint32_t offset = channel * slice_rows;
#pragma unroll
        for (uint32_t &row : rows) {
            row += offset;
            offset = min(offset + slice_rows, offset + slice_rows - pixel_rows);
        }
    }
    if (plain)
        return;
    if (counting.patches.tiling.local_row_step) {
#pragma unroll
        for (uint32_t &row : rows)
            row += vector.row * pixel_rows;
    }
    if (vector.valid != (1U << N) - 1) {
#pragma unroll
        for (int i = 0; i < N; i++)
            rows[i] = vector.valid >> i & 1 ? rows[i] : counting.discard;
    }
}

// find_rows(vector, rows) gives each element's row within its slice.
template <int Size, class Counter, class FindRows>
__device__ void count_vectors(const VectorPlan &plan, Counter &counter, const Share &share,
                              FindRows find_rows) {
    walk_vectors<Size>(plan.counting.patches, plan.rows, share,
                       [&](const Vector &vector, bool plain, bool leads) {
                           uint32_t rows[16 / Size];
                           find_rows(vector, rows);
                           if (!plain || plan.counting.channels.value > 1)
                               place_rows(plan, vector, plain, rows);
                           counter.add(rows, leads);
                       });
}

__global__ void __launch_bounds__(RESIDENT_THREADS, 1)
    count_bytes(const __grid_constant__ VectorPlan plan) {
    SharedCounter<true> counter(plan.counting, &plan.binner.binner, plan.rows.operand.type);
    count_patches(plan.counting, blockIdx.x, counter, [&](const Share &share) {
        count_vectors<1>(plan, counter, share, [](const Vector &vector, uint32_t(&rows)[16]) {
#pragma unroll
            for (int i = 0; i < 16; i++)
                rows[i] = vector.element<1>(i);
        });
    });
}

// Signed and unsigned types of 32 and 64 bits share a kernel, through the binner's flip.
template <class Class, bty_type Type, int Size, class Counter>
__global__ void __launch_bounds__(RESIDENT_THREADS, 1)
    count_samples(const __grid_constant__ VectorPlan plan) {
    using Bits = typename Class::bits_t;
    constexpr int N = 16 / Size;
    const bty_binner &binner = plan.binner.binner;
    share_lookup(plan.binner);
    const void *lookup = lookup_of(plan.binner);
    Counter counter(plan.counting);
    count_patches(plan.counting, blockIdx.x, counter, [&](const Share &share) {
        with_kind<Class>(binner, [&](auto kind) {
            count_vectors<Size>(
                plan, counter, share, [&](const Vector &vector, uint32_t(&rows)[N]) {
                    Bits bits[N];
#pragma unroll
                    for (int i = 0; i < N; i++)
                        bits[i] = Size == 2 ? bty_widen(Type, uint32_t(vector.element<Size>(i)))
                                            : vector.element<Size>(i);
                    find_slots<Class>(kind, binner, lookup, bits, Size == 2 ? 0 : Bits(binner.flip),
                                      rows);
                });
        });
    });
}

template <class Counter>
VectorKernel kernel_for(bty_type type) {
    switch (type) {
    case BTY_U16: return count_samples<I32, BTY_U16, 2, Counter>;
    case BTY_I16: return count_samples<I32, BTY_I16, 2, Counter>;
    case BTY_F16: return count_samples<F32, BTY_F16, 2, Counter>;
    case BTY_BF16: return count_samples<F32, BTY_BF16, 2, Counter>;
    case BTY_U32:
    case BTY_I32: return count_samples<I32, BTY_I32, 4, Counter>;
    case BTY_U64:
    case BTY_I64: return count_samples<I64, BTY_I64, 8, Counter>;
    case BTY_F32: return count_samples<F32, BTY_F32, 4, Counter>;
    case BTY_F64: return count_samples<F64, BTY_F64, 8, Counter>;
    default: return count_bytes;
    }
}

} // namespace

VectorKernel vector_kernel(bty_type type, Counter counter) {
    if (counter == Counter::Patterns)
        return pattern_kernel();
    return counter == Counter::Packed ? kernel_for<PackedCounter>(type)
                                      : kernel_for<SharedCounter<false>>(type);
}

} // namespace bty
