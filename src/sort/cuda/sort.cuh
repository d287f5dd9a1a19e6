// The parts of the GPU's table for sorts that lie outside radix.cu. sort/job.h has their contracts.
#pragma once

#include "array/cuda/sweep.cuh"
#include "scan/job.h"
#include "sort/job.h"

namespace bty {

bty_status key_stats(bty_context *context, const bty_order *order, const void *keys, int64_t length,
                     bty_key_stats *found);
bty_status expand(bty_context *context, const bty_expand_job *job);
bty_status list_runs(bty_context *context, const bty_runs_job *job, int64_t *found);

} // namespace bty
