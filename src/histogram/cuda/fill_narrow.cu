// The vector kernel with narrow counters, and the kernel that adds their tables to the storage.
#include "histogram/cuda/counters/narrow.cuh"
#include "histogram/cuda/slots.cuh"

namespace bty {
namespace {

// The samples stay in the L2 cache for the blocks of the other sides.
template <class Class>
__global__ void __launch_bounds__(RESIDENT_THREADS, 1)
    count_narrow(const __grid_constant__ VectorPlan plan) {
    using Bits = typename Class::bits_t;
    constexpr int SIZE = sizeof(Bits), N = 16 / SIZE;
    const Counting &counting = plan.counting;
    const bty_binner &binner = plan.binner.binner;
    share_lookup(plan.binner);
    const void *lookup = lookup_of(plan.binner);
    NarrowCounter::Notes notes;
    NarrowCounter counter(counting, notes);
    count_patches(
        counting, blockIdx.x / counting.narrow_tables.sides, counter, [&](const Share &share) {
            with_kind<Class>(binner, [&](auto kind) {
                const auto count = [&](const Vector &vector, bool plain, bool leads) {
                    Bits bits[N];
                    uint32_t cells[N];
#pragma unroll
                    for (int i = 0; i < N; i++)
                        bits[i] = vector.element<SIZE>(i);
                    find_slots<Class>(kind, binner, lookup, bits, Bits(binner.flip), cells);
#pragma unroll
                    for (int i = 0; i < N; i++)
                        cells[i] = plain || vector.valid >> i & 1 ? cells[i] : counting.cells;
                    counter.add(cells, leads);
                };
                walk_vectors<SIZE, false>(counting.patches, plan.rows, share, count);
            });
        });
}

// A thread takes one word of all the tables of a side.
__global__ void fold_tables(const __grid_constant__ Counting counting) {
    const NarrowTables &tables = counting.narrow_tables;
    const uint32_t length = 4 * NarrowCounter::vectors_for(tables);
    const uint32_t side = uint32_t(grid_index()) / length, word = uint32_t(grid_index()) % length;
    if (side >= tables.sides)
        return;
    const uint32_t *words = reinterpret_cast<const uint32_t *>(tables.vectors) + grid_index();
    uint32_t counts[4] = {};
#pragma unroll 22
    for (uint32_t worker = 0; worker < counting.patches.workers; worker++) {
        const uint32_t bytes = __ldcs(words + worker * tables.sides * length);
#pragma unroll
        for (int byte = 0; byte < 4; byte++)
            counts[byte] = __dp4a(bytes, 1U << 8 * byte, counts[byte]);
    }
#pragma unroll
    for (uint32_t byte = 0; byte < 4; byte++)
        if (tables.bytes == 1)
            NarrowCounter::send(counting, side, 4 * word + byte, counts[byte]);
        else if (byte % 2 == 0)
            NarrowCounter::send(counting, side, 2 * word + byte / 2,
                                counts[byte] + (counts[byte | 1] << 8));
}

VectorKernel kernel_for(bty_type type) {
    switch (bty_class_of(type)) {
    case BTY_CLASS_I32: return count_narrow<I32>;
    case BTY_CLASS_I64: return count_narrow<I64>;
    case BTY_CLASS_F32: return count_narrow<F32>;
    default: return count_narrow<F64>;
    }
}

} // namespace

cudaError_t fill_narrow(const bty_context *context, const VectorPlan &plan, Launch shape,
                        cudaStream_t stream) {
    if (const cudaError_t error =
            launch(context, kernel_for(plan.rows.operand.type), shape, stream, plan))
        return error;
    const NarrowTables &tables = plan.counting.narrow_tables;
    const int blocks =
        int(bty_divide_up(tables.sides * 4 * NarrowCounter::vectors_for(tables), MIN_THREADS));
    return launch(context, fold_tables, {blocks, MIN_THREADS, 0}, stream, plan.counting);
}

} // namespace bty
