#include "array/cpu/runs.h"

#include "base/threads.h"
#include "device/cpu/tuning.h"

bool bty_runs_go_down(const bty_tiling *tiling) {
    return tiling->patch_columns < BTY_SHORT_ROW && tiling->patch_rows > tiling->patch_columns;
}

bool bty_for_each_run(const bty_context *context, const bty_layout *layout,
                      const bty_tiling *tiling, const bty_patch *patch,
                      void (*visit)(void *visitor, const bty_run *run), void *visitor) {
    const int row_dim = tiling->outer_dims;
    const char *origins[BTY_MAX_OPERANDS];
    BTY_ASSUME(layout->operand_count > 0);
    bty_run run;
    run.down = bty_runs_go_down(tiling);
    for (int i = 0; i < layout->operand_count; i++) {
        const bty_operand *operand = &layout->operands[i];
        origins[i] =
            bty_patch_row(tiling, patch, operand) + patch->column * operand->strides[row_dim + 1];
        run.strides[i] = operand->strides[row_dim + !run.down];
    }
    /* Going down, all columns of a band of rows are visited while that band is in the cache. */
    const int64_t band = run.down ? BTY_GATHER_BYTES / bty_layout_sample_bytes(layout) : 1;
    const int64_t step = run.down ? 1 : BTY_SAMPLES_PER_POLL;
    int64_t unpolled = 0;
    for (run.row = 0; run.row < patch->rows; run.row += band) {
        for (run.column = 0; run.column < patch->columns; run.column += step) {
            run.length = run.down ? bty_min(band, patch->rows - run.row)
                                  : bty_min(step, patch->columns - run.column);
            for (int i = 0; i < layout->operand_count; i++) {
                const int64_t *strides = &layout->operands[i].strides[row_dim];
                run.data[i] = origins[i] + run.row * strides[0] + run.column * strides[1];
            }
            visit(visitor, &run);
            if ((unpolled += run.length) < BTY_SAMPLES_PER_POLL)
                continue;
            if (bty_is_interrupted(context))
                return false;
            unpolled = 0;
        }
    }
    return !bty_is_interrupted(context);
}

void bty_sweep_init(bty_sweep *sweep, const bty_context *context, const bty_layout *layout,
                    int workers) {
    *sweep = (bty_sweep){context, BTY_LOAD_KERNELS(context), .layout = layout};
    bty_tiling_init(&sweep->tiling, layout, bty_thread_goal(workers, INT64_MAX));
}

typedef struct sweeper {
    const bty_sweep *sweep;
    void (*take)(void *taker, const void *elements, int64_t count);
    void *taker;
} sweeper;

static void sweep_run(void *visitor, const bty_run *run) {
    const sweeper *self = visitor;
    const int size = bty_size_of(self->sweep->layout->operands[0].type);
    BTY_ASSUME(size > 0);
    if (run->strides[0] == size) {
        self->take(self->taker, run->data[0], run->length);
        return;
    }
    _Alignas(64) char buffer[BTY_GATHER_BYTES];
    for (int64_t done = 0; done < run->length; done += BTY_GATHER_BYTES / size) {
        const int count = (int)bty_min(run->length - done, BTY_GATHER_BYTES / size);
        self->sweep->kernels->gather(size, run->data[0] + done * run->strides[0], run->strides[0],
                                     count, buffer);
        self->take(self->taker, buffer, count);
    }
}

void bty_join_sweep(bty_sweep *sweep,
                    void (*take)(void *taker, const void *elements, int64_t count), void *taker) {
    sweeper self = {sweep, take, taker};
    for (int64_t index; (index = bty_take_next(&sweep->next_patch)) < sweep->tiling.patches;) {
        const bty_patch patch = bty_patch_at(&sweep->tiling, index);
        if (!bty_for_each_run(sweep->context, sweep->layout, &sweep->tiling, &patch, sweep_run,
                              &self))
            return;
    }
}

bty_tiling_goal bty_thread_goal(int workers, int64_t max_slices) {
    return (bty_tiling_goal){.max_slices = max_slices,
                             .workers = workers > 1 ? workers * BTY_PATCHES_PER_THREAD : 1,
                             .min_samples = BTY_SAMPLES_PER_THREAD / 4,
                             .granule = BTY_BLOCK};
}

int bty_workers_for(const bty_context *context, int64_t samples) {
    const int64_t worthwhile = samples / BTY_SAMPLES_PER_THREAD;
    return worthwhile > 1 ? (int)bty_min(worthwhile, bty_thread_limit(context)) : 1;
}
