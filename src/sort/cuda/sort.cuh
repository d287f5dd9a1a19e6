// The parts of the GPU's table for sorts that lie outside radix.cu. sort/job.h has their contracts.
#pragma once

#include "array/cuda/lines.cuh"
#include "scan/job.h"
#include "sort/job.h"

namespace bty {

bty_status key_stats(bty_context *context, const bty_order *order, const void *keys, int64_t length,
                     bty_key_stats *found);
bty_status expand(bty_context *context, const bty_expand_job *job);
bty_status list_runs(bty_context *context, const bty_runs_job *job, int64_t *found);
bty_status sort_lines(bty_work *work, bty_line_sort_job *job);

// The longest lines that a block can sort, and that sort. They run along one dimension.
int64_t max_tile_line(const bty_context *context, const bty_line_sort_job &job);
bty_status sort_in_tiles(bty_context *context, const bty_line_sort_job &job, LineBatch batch);

// A radix sort of each of a batch's lines, which lie end to end in every array of `arrays`. It
// takes a pass for each byte of a key, and where that number is odd, `from` is not `to`.
bty_status sort_by_radix(bty_work *work, const bty_line_set &set, LineBatch batch,
                         const bty_sort_job &arrays);

} // namespace bty
