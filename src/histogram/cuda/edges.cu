// The general way with edges that must stay on the GPU: write them, and search them for each
// sample.
#include "histogram/cuda/edges.cuh"

namespace bty {
namespace {

__global__ void write_kernel(const __grid_constant__ bty_edge_source source) {
    const EdgeWriter writer(source);
    for (int64_t index = grid_index(); index <= source.bins; index += grid_size())
        writer.write(index);
}

struct SearchPlan {
    bty_edge_source source;
    bty_sequence samples;
    bty_type type;
    int32_t *bins;
};

__global__ void search_kernel(const __grid_constant__ SearchPlan plan) {
    const bty_edge_source &source = plan.source;
    for (int64_t i = grid_index(); i < plan.samples.length; i += grid_size())
        plan.bins[i] =
            find_bin(number_of(plan.type, bty_sequence_bits(&plan.samples, i)), int(source.bins),
                     source.ends != nullptr, [&](int index) { return given_edge(source, index); });
}

} // namespace

bty_status write_edges(bty_context *context, bty_edge_source source) {
    const UseGpu use(context->gpu);
    BTY_TRY(find_fault_word(context, &source.fault));
    return queue(context, write_kernel, cover(context, source.bins + 1), source, "writing edges");
}

bty_status find_bins(bty_context *context, bty_edge_source source, const bty_sequence *samples,
                     bty_type type, int32_t *bins) {
    const UseGpu use(context->gpu);
    return queue(context, search_kernel, cover(context, samples->length),
                 SearchPlan{source, *samples, type, bins}, "finding bins");
}

} // namespace bty
