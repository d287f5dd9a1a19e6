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
    if (job->space == BTY_HOST)
        return fill_staged(context, *job, named ? &strategy : nullptr);
    const cudaStream_t stream = stream_of(context);
    return check(context,
                 named ? fill_by_strategy(context, strategy, *job, *job->layout, stream)
                       : fill_tuned(context, *job, *job->layout, stream, true),
                 "counting");
}

} // namespace bty
