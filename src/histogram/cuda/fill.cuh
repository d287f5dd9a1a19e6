// A fill on the GPU. fill_plan.cuh pairs a kernel, which turns samples into rows, with a counter,
// which adds rows up:
//
//   kernels   fill_vectors.cu   one axis whose rows are contiguous, as 16-byte vectors
//             fill_patterns.cu  the same for many 16-bit samples, by their bits
//             fill_narrow.cu    the same for one long slice of some 10^5 cells
//             fill_pairs.cu     two contiguous axes, or one and its weights
//             fill_batches.cu   anything: several axes, masks, strides
//             fill_weights.cu   the same with weights, or with any piece of a term
//             fill_bands.cu     the same with f32 in more cells than shared memory holds
//             fill_extremes.cu  the same with the extremes of values
//   counters  counters/         a row is a cell of the patch's slices, or of the whole storage
//
// Counts, weights and their squares take one pass over the samples. Each other piece of a term
// takes one more, and so do the extremes.
#pragma once

#include "array/cuda/walk.cuh"
#include "histogram/job.h"

namespace bty {

enum class Counter {
    Shared,
    Packed,
    Patterns,
    Narrow,
    Cached,
    Partition,
    Weights,
    Bands,
    Extremes
};

constexpr uint32_t NOT_SHARED = UINT32_MAX;

// A binner, and the offset of its lookup's copy in shared memory.
struct PlacedBinner {
    bty_binner binner;
    uint32_t shared_offset;
};

// The scratch of the partitioning counter.
struct Partitions {
    uint32_t groups, group_bits;
    uint32_t tiles_per_block, tiles;
    uint16_t *keys;             // each tile's, sorted by group
    uint2 *segments;            // per group, up to `tiles` of (first key, number of keys)
    unsigned long long *totals; // per group, segments << 32 | keys
};

// The scratch of counters/narrow.cuh.
struct NarrowTables {
    uint4 *vectors;             // each block's table
    uint32_t sides, rows;       // the cells of each side
    uint32_t bytes, bits, full; // of a counter. The last is its greatest value

    static NarrowTables of(uint32_t cells, uint32_t sides, uint32_t bytes) {
        return {nullptr, sides,     uint32_t(bty_divide_up(cells, sides)),
                bytes,   8 * bytes, (1U << 8 * bytes) - 1};
    }
};

// The scratch of counters/bands.cuh.
struct Bands {
    uint64_t *words; // of each cell in the band of the greatest weights, then in the next
    uint32_t count, cells;
    Divisor binades;   // in a band
    int32_t top_field; // the greatest exponent field of a finite weight
};

constexpr int MAX_TERMS = 2;

// What one launch adds to.
struct Pass {
    uint64_t *counts; // null if another pass has them, or nothing has
    // A factor, and then any rounded squares of it. Or one piece of a term, or the extremes.
    bty_column columns[MAX_TERMS];
    int sum_count;
    bool has_extremes;
    int factor;    // the operand that is added as it is; 0 for a piece
    bty_term term; // of a piece
    int piece;
};

struct Counting {
    Patches patches;
    Pass pass;
    uint32_t cells; // per slice

    bool local;         // rows are numbered within a patch, not within the storage
    Divisor slice_rows; // its cells, or 256 bit patterns
    Divisor channels;   // slices interleaved within a column of the tiling
    int64_t channel_step;
    uint32_t rows;       // in shared memory
    uint32_t discard;    // the row of places that hold no sample
    uint32_t copy_bits;  // each counter has 2^copy_bits copies, shared out among a warp's lanes
    uint32_t limbs;      // per sum
    uint32_t wide_limbs; // the same where a block has given up the copies; 0 if it may not
    uint32_t offset;     // of the counters in shared memory, in bytes
    Partitions partitions;
    Bands bands;
    NarrowTables narrow_tables;
};

struct VectorPlan {
    Counting counting;
    VectorRows rows;
    PlacedBinner binner;
};

struct BatchPlan {
    Counting counting;
    int axis_count, operand_count;
    uint32_t wide_operands; // bit i is set if operand i has 64-bit elements
    bty_fill_operands places;
    uint32_t category_cells, category_count;
    bty_type factor_types[BTY_FACTORS];
    bty_magnitudes ordinary[BTY_FACTORS];
    bool skips_nan;
    bty_operand operands[BTY_MAX_OPERANDS];
    PlacedBinner binners[BTY_MAX_AXES];
};

using VectorKernel = void (*)(VectorPlan);
using BatchKernel = void (*)(BatchPlan);

// For 8-bit types the counter must be Shared, and counts bit patterns.
VectorKernel vector_kernel(bty_type type, Counter counter);
VectorKernel pattern_kernel();
BatchKernel batch_kernel(const BatchPlan &plan, Counter counter);
BatchKernel weighted_kernel(bty_type weight_type);
BatchKernel piece_kernel();
BatchKernel band_kernel();
BatchKernel extremes_kernel();
// Null unless the layout is two contiguous arrays that it has a kernel for.
BatchKernel pair_kernel(const BatchPlan &plan, const bty_layout &layout, Counter counter);
// The second pass of partitioning.
cudaError_t count_partitions(const bty_context *context, const Counting &counting,
                             cudaStream_t stream);
cudaError_t fill_narrow(const bty_context *context, const VectorPlan &plan, Launch shape,
                        cudaStream_t stream);
cudaError_t fold_bands(const bty_context *context, const Counting &counting, cudaStream_t stream);

// In histogram/job.h's table, which is in read.cu.
bty_status fill(bty_context *context, const bty_fill_job *job);
bty_status count_short(bty_context *context, const bty_short_count *job, bool *done);
bty_status write_edges(bty_context *context, bty_edge_source source);
bty_status find_bins(bty_context *context, bty_edge_source source, const bty_sequence *samples,
                     bty_type type, int32_t *bins);

// Queues the tuned kernels for a layout in GPU memory. Only with `may_allocate` does it write to
// the context.
cudaError_t fill_tuned(bty_context *context, const bty_fill_job &job, const bty_layout &layout,
                       cudaStream_t stream, bool may_allocate);

// A named strategy of bintally_tuning.h, readied for one job.
struct Strategy {
    bty_strategy name;
    Launch shape;
    uint32_t coarsen;
    uint32_t *thread_counts;
};

bty_status prepare_strategy(bty_context *context, const bty_fill_job &job, Scratch &scratch,
                            Strategy &strategy);
cudaError_t fill_by_strategy(const bty_context *context, const Strategy &strategy,
                             const bty_fill_job &job, const bty_layout &layout,
                             cudaStream_t stream);

// A pass over host data, whose `queue` launches the kernels for a piece that is in GPU memory.
struct StagedPass {
    const bty_layout *layout;
    cudaError_t (*queue)(const void *state, const bty_layout &piece, cudaStream_t stream);
    const void *state;
    bool one_at_a_time;
};

// Streams the data through pinned buffers, and returns when the GPU has done all of it.
bty_status fill_staged(bty_context *context, const StagedPass &pass);

} // namespace bty
