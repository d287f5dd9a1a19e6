// Cuts a fill into passes and pieces, and launches each as planned, with any scratch that it needs.
#include "histogram/cuda/fill_plan.cuh"

namespace bty {
namespace {

// Returns false if there is no memory for the scratch.
bool reserve_partitions(Scratch &scratch, Partitions &partitions) {
    const size_t key_bytes = size_t(partitions.tiles) * PartitionCounter::TILE * sizeof(uint16_t);
    const size_t segments = size_t(partitions.groups) * partitions.tiles;
    if (scratch.reserve(key_bytes + (segments + partitions.groups) * 8) != BTY_OK)
        return false;
    partitions.keys = reinterpret_cast<uint16_t *>(scratch.data());
    partitions.segments = reinterpret_cast<uint2 *>(scratch.data() + key_bytes);
    partitions.totals = reinterpret_cast<unsigned long long *>(partitions.segments + segments);
    return true;
}

bool reserve_bands(Scratch &scratch, Bands &bands) {
    if (scratch.reserve_filled(sizeof *bands.words * bands.count * bands.cells, 0) != BTY_OK)
        return false;
    bands.words = reinterpret_cast<uint64_t *>(scratch.data());
    return true;
}

bool reserve_narrow_tables(Scratch &scratch, int blocks, NarrowTables &tables) {
    if (scratch.reserve(sizeof(uint4) * blocks * NarrowCounter::vectors_for(tables)) != BTY_OK)
        return false;
    tables.vectors = reinterpret_cast<uint4 *>(scratch.data());
    return true;
}

cudaError_t fill_pass(bty_context *context, const bty_fill_job &job, const Pass &pass,
                      const bty_layout &layout, cudaStream_t stream, bool may_allocate);

// Counting alone is quicker than a second atomic for each sample would be.
cudaError_t fill_bands(bty_context *context, const bty_fill_job &job, const bty_layout &layout,
                       const BatchPlan &plan, Launch shape, cudaStream_t stream) {
    cudaError_t error = launch(context, band_kernel(), shape, stream, plan);
    if (error == cudaSuccess)
        error = fold_bands(context, plan.counting, stream);
    Pass counting = {};
    counting.counts = plan.counting.pass.counts;
    if (error == cudaSuccess && counting.counts)
        error = fill_pass(context, job, counting, layout, stream, true);
    return error;
}

cudaError_t fill_piece(bty_context *context, const bty_fill_job &job, const Pass &pass,
                       const bty_layout &layout, cudaStream_t stream, bool may_allocate,
                       NarrowTables tables) {
    Planner planner(context, job, pass, layout);
    Scratch scratch(context);
    if (tables.sides && !reserve_narrow_tables(scratch, context->cuda->multiprocessors, tables))
        tables = {};
    VectorPlan vectors;
    if (planner.plan_vectors(vectors, tables))
        return tables.sides
                   ? fill_narrow(context, vectors, planner.shape, stream)
                   : launch(context, vector_kernel(layout.operands[0].type, planner.counter),
                            planner.shape, stream, vectors);

    BatchPlan plan;
    Partitions &partitions = plan.counting.partitions;
    planner.plan_batches(plan, may_allocate);
    if ((planner.counter == Counter::Partition && !reserve_partitions(scratch, partitions)) ||
        (planner.counter == Counter::Bands && !reserve_bands(scratch, plan.counting.bands)))
        planner.plan_batches(plan, false);
    if (planner.counter == Counter::Bands)
        return fill_bands(context, job, layout, plan, planner.shape, stream);
    if (const BatchKernel kernel = pair_kernel(plan, layout, planner.counter))
        return launch(context, kernel, planner.shape, stream, plan);
    if (planner.counter == Counter::Weights)
        return launch(context,
                      pass.factor ? weighted_kernel(layout.operands[pass.factor].type)
                                  : piece_kernel(),
                      planner.shape, stream, plan);
    if (planner.counter == Counter::Extremes)
        return launch(context, extremes_kernel(), planner.shape, stream, plan);
    if (planner.counter != Counter::Partition)
        return launch(context, batch_kernel(plan, planner.counter), planner.shape, stream, plan);

    cudaError_t error = cudaMemsetAsync(partitions.totals, 0, 8 * partitions.groups, stream);
    if (error == cudaSuccess)
        error = launch(context, batch_kernel(plan, planner.counter), planner.shape, stream, plan);
    return error == cudaSuccess ? count_partitions(context, plan.counting, stream) : error;
}

cudaError_t fill_pass(bty_context *context, const bty_fill_job &job, const Pass &pass,
                      const bty_layout &layout, cudaStream_t stream, bool may_allocate) {
    const NarrowTables tables =
        may_allocate ? find_narrow_tables(context, job, layout) : NarrowTables{};
    const bool might_partition =
        may_allocate && only_counts(pass) && !tables.sides &&
        4 * int64_t(PackedCounter::words_for(job.cells + 1)) > shared_memory_limit(context);
    const int64_t max_samples = might_partition ? PARTITION_SAMPLES : MAX_SAMPLES_PER_LAUNCH;
    const int64_t pieces = bty_piece_count(&layout, max_samples);
    cudaError_t error = cudaSuccess;
    for (int64_t i = 0; i < pieces && error == cudaSuccess; i++) {
        bty_layout piece;
        bty_piece_at(&layout, max_samples, i, &piece);
        error = fill_piece(context, job, pass, piece, stream,
                           might_partition || (may_allocate && pass.sum_count > 0), tables);
    }
    return error;
}

// The extremes, the weights, and the pieces of three products.
constexpr int MAX_PASSES = 1 + 1 + 2 + 2 + 4;

// The first pass over a sum also counts. Returns their number.
int list_passes(const bty_fill_job &job, Pass (&passes)[MAX_PASSES]) {
    const bty_column *columns = job.storage->columns;
    int count = 0;
    BTY_FOR_EACH (i, job.accumulators & BTY_SUM_ACCUMULATORS) {
        const bty_term &term = job.terms->of[i];
        const bool is_plain = !job.terms->has_strays && (term.degree == 1 || term.rounded);
        if (is_plain && term.rounded) {
            passes[0].columns[passes[0].sum_count++] = columns[i];
            continue;
        }
        for (int piece = 0; piece < term.pieces; piece++)
            passes[count++] = {nullptr,
                               {columns[i]},
                               1,
                               false,
                               is_plain ? job.operands.factors[term.factors[0]] : 0,
                               term,
                               piece};
    }
    if (count == 0 && bty_counts_of(job.storage))
        passes[count++] = {};
    passes[0].counts = bty_counts_of(job.storage);
    if (job.accumulators & BTY_EXTREME_ACCUMULATORS) {
        passes[count] = {};
        passes[count].columns[0] = columns[BTY_OF_MINIMA];
        passes[count].columns[1] = columns[BTY_OF_MAXIMA];
        passes[count++].has_extremes = true;
    }
    return count;
}

} // namespace

cudaError_t fill_tuned(bty_context *context, const bty_fill_job &job, const bty_layout &layout,
                       cudaStream_t stream, bool may_allocate) {
    Pass passes[MAX_PASSES];
    cudaError_t error = cudaSuccess;
    for (int i = 0, count = list_passes(job, passes); i < count && error == cudaSuccess; i++)
        error = fill_pass(context, job, passes[i], layout, stream, may_allocate);
    return error;
}

} // namespace bty
