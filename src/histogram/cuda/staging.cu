// Counts host data of any size on the GPU. Each thread has two stages: it packs a piece into the
// pinned buffer of one while the other's piece is copied and counted.
#include "base/threads.h"
#include "histogram/cuda/fill.cuh"

namespace bty {
namespace {

bty_status create_stage(bty_context *context, bty_stage &stage) {
    const bty_heap heap = heap_of(context);
    const size_t bytes = context->cuda->stage_bytes;
    if (cudaHostAlloc(&stage.pinned, bytes, cudaHostAllocDefault) != cudaSuccess) {
        cudaGetLastError();
        stage.pinned = nullptr;
        return BTY_FAIL(context, BTY_ERROR_MEMORY, "out of pinned host memory: %zu bytes", bytes);
    }
    void *device = nullptr;
    BTY_TRY(allocate(context, &heap, bytes, "staging", &device));
    stage.device = static_cast<char *>(device);
    return check(context, cudaStreamCreateWithFlags(&stage.stream, cudaStreamNonBlocking),
                 "creating a stream");
}

// Tries for `count` stages, and succeeds with any.
bty_status reserve_stages(bty_context *context, int count, size_t bytes) {
    bty_cuda &cuda = *context->cuda;
    if (bytes != cuda.stage_bytes)
        release_stages(context);
    cuda.stage_bytes = bytes;
    for (; cuda.stage_count < count; cuda.stage_count++) {
        bty_stage &stage = cuda.stages[cuda.stage_count] = {};
        if (const bty_status status = create_stage(context, stage)) {
            release_stage(context, stage);
            return cuda.stage_count ? BTY_OK : status;
        }
    }
    return BTY_OK;
}

struct Transfer {
    bty_context *context;
    const StagedPass &pass;
    int64_t piece_samples, pieces;
    int stages, workers;
    int64_t next_piece;
    int error; // of any worker
};

cudaError_t send_piece(const Transfer &transfer, const bty_stage &stage, int64_t index) {
    bty_layout piece;
    bty_piece_at(transfer.pass.layout, transfer.piece_samples, index, &piece);
    if (const cudaError_t error = cudaStreamSynchronize(stage.stream))
        return error;
    const size_t bytes = bty_layout_pack(&piece, stage.pinned, stage.device);
    if (const cudaError_t error = cudaMemcpyAsync(stage.device, stage.pinned, bytes,
                                                  cudaMemcpyHostToDevice, stage.stream))
        return error;
    return transfer.pass.queue(transfer.pass.state, piece, stage.stream);
}

void send_pieces(void *shared, int worker) {
    Transfer &transfer = *static_cast<Transfer *>(shared);
    const UseGpu use(transfer.context->gpu);
    cudaError_t error = cudaSuccess;
    int stage = worker;
    for (int64_t index;
         !error && (index = bty_take_next(&transfer.next_piece)) < transfer.pieces;) {
        error = send_piece(transfer, transfer.context->cuda->stages[stage], index);
        stage = stage + transfer.workers < transfer.stages ? stage + transfer.workers : worker;
    }
    if (error)
        __atomic_store_n(&transfer.error, error, __ATOMIC_RELAXED);
}

} // namespace

bty_status fill_staged(bty_context *context, const StagedPass &pass) {
    BTY_TRY(refuse_capture(context, stream_of(context), "to read host memory"));
    const int64_t bytes =
        context->tuning.staging_bytes ? context->tuning.staging_bytes : STAGING_BYTES;
    const int64_t padding = BTY_PACK_ALIGNMENT * (pass.layout->operand_count - 1);
    const int64_t piece_samples = (bytes - padding) / bty_layout_sample_bytes(pass.layout);
    const int64_t pieces = bty_piece_count(pass.layout, piece_samples);
    const int64_t threads = bty_min(bty_thread_limit(context), MAX_STAGING_THREADS);
    const int wanted = pass.one_at_a_time ? 1 : int(bty_min(2 * threads, pieces));
    BTY_TRY(reserve_stages(context, wanted, size_t(bytes)));
    const int stages = int(bty_min(wanted, context->cuda->stage_count));

    // The stages' streams must not run ahead of the allocations and clears on the context's.
    BTY_TRY(check(context, cudaStreamSynchronize(stream_of(context)), "running queued work"));
    Transfer transfer = {
        context, pass, piece_samples, pieces, stages, int(bty_min(threads, stages)), 0, 0};
    bty_run_workers(context, transfer.workers, send_pieces, &transfer);
    for (int i = 0; i < stages; i++)
        if (const cudaError_t error = cudaStreamSynchronize(context->cuda->stages[i].stream))
            transfer.error = error;
    return check(context, cudaError_t(transfer.error), "counting host data");
}

} // namespace bty
