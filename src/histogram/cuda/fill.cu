// Sends a fill to the tuned kernels or to a named strategy, by way of staging for host data.
#include "histogram/cuda/fill.cuh"

namespace bty {

bty_status fill(bty_context *context, const bty_fill_job *job) {
    const UseGpu use(context->gpu);
    const bool named =
        context->tuning.strategy != BTY_STRATEGY_AUTO && job->layout->operand_count == 1;
    Scratch scratch(context);
    Strategy strategy;
    if (named)
        BTY_TRY(prepare_strategy(context, *job, scratch, strategy));
    const auto count = [&](const bty_layout &layout, cudaStream_t stream) {
        return named ? fill_by_strategy(context, strategy, *job, layout, stream)
                     : fill_tuned(context, *job, layout, stream, job->space == BTY_CUDA);
    };
    if (job->space == BTY_CUDA)
        return check(context, count(*job->layout, stream_of(context)), "counting");
    const auto count_piece = [](const void *state, const bty_layout &piece, cudaStream_t stream) {
        return (*static_cast<decltype(&count)>(state))(piece, stream);
    };
    // A strategy's scratch serves one launch at a time.
    return fill_staged(context, {job->layout, count_piece, &count, named});
}

} // namespace bty
