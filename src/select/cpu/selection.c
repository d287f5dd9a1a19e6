/* Counts one pass of a selection. */
#include "array/cpu/runs.h"
#include "base/threads.h"
#include "histogram/cpu/kernels.h"
#include "select/cpu/kernels.h"
#include "sort/cpu/kernels.h"

typedef struct sweeping {
    bty_sweep sweep;
    const bty_select_kernels *kernels;
    const bty_sort_kernels *sorting;
    const bty_histogram_kernels *counting;
    const bty_selection_pass *pass;
    bty_interval_directory directory;
    uint64_t *counts;
    bty_counters first; /* the first worker's; the others' follow */
} sweeping;

typedef struct counter {
    const sweeping *job;
    bty_counters own;
    int64_t unflushed;
} counter;

static void flush(counter *self) {
    for (uint32_t cell = 0; cell < bty_pass_cells(self->job->pass); cell++) {
        uint64_t count = 0;
        for (uint32_t copy = 0; copy < self->own.copies; copy++) {
            count += self->own.wide[copy * self->own.copy_stride + cell];
            self->own.wide[copy * self->own.copy_stride + cell] = 0;
        }
        if (count)
            __atomic_fetch_add(&self->job->counts[cell], count, __ATOMIC_RELAXED);
    }
    self->unflushed = 0;
}

/* After the first pass, most keys are in no interval. Returns how many cells are left. */
static int64_t drop_outsiders(const sweeping *job, uint32_t *cells, int count) {
    const bty_sort_kernels *kernels = job->sorting;
    const uint32_t none = bty_pass_cells(job->pass);
    if (!kernels->partition || (cells[0] != none && cells[count - 1] != none))
        return count;
    const bty_order order = bty_order_for(BTY_U32, false);
    uint32_t outsiders[BTY_KEY_BATCH];
    return kernels->partition(&order, none - 1, cells, count, cells, outsiders);
}

static void keep_insiders(const bty_selection_pass *pass, const char *elements,
                          const uint32_t *cells, int count) {
    const int size = bty_size_of(pass->order.type);
    const uint32_t none = bty_pass_cells(pass);
    int inside = 0;
    for (int i = 0; i < count; i++)
        inside += cells[i] != none;
    if (inside == 0)
        return;
    int64_t place = __atomic_fetch_add(&pass->candidates->count, inside, __ATOMIC_RELAXED);
    if (place + inside > pass->candidates->room)
        return;
    /* Few are inside, so the cells are looked at in runs that a vector can pass at once. */
    enum { RUN = 16 };
    for (int64_t first = 0; first < count; first += RUN) {
        uint32_t differences = count - first < RUN;
        for (int i = 0; count - first >= RUN && i < RUN; i++)
            differences |= cells[first + i] ^ none;
        for (int64_t i = first; differences && i < bty_min(first + RUN, count); i++)
            if (cells[i] != none)
                memcpy(pass->candidates->elements + place++ * size, elements + i * size,
                       (size_t)size);
    }
}

static void count_elements(void *taker, const void *elements, int64_t count) {
    counter *self = taker;
    const int size = bty_size_of(self->job->pass->order.type);
    _Alignas(64) uint32_t cells[BTY_KEY_BATCH];
    for (int64_t done = 0; done < count; done += BTY_KEY_BATCH) {
        const int batch = (int)bty_min(count - done, BTY_KEY_BATCH);
        self->job->kernels->find_cells(self->job->pass, &self->job->directory,
                                       (const char *)elements + done * size, batch, cells);
        if (self->job->pass->candidates)
            keep_insiders(self->job->pass, (const char *)elements + done * size, cells, batch);
        self->job->counting->count_cells(cells, drop_outsiders(self->job, cells, batch), self->own);
    }
    if ((self->unflushed += count) > INT32_MAX)
        flush(self);
}

static void count_patches(void *shared, int worker) {
    sweeping *job = shared;
    counter self = {job, job->first, 0};
    const size_t words = (size_t)self.own.copies * self.own.copy_stride;
    self.own.wide += (size_t)worker * words;
    memset(self.own.wide, 0, words * sizeof *self.own.wide);
    bty_join_sweep(&job->sweep, count_elements, &self);
    flush(&self);
}

/* The search's steps add up to less than twice the intervals, and may all be taken from the last.
 */
static int64_t padded_starts(const bty_selection_pass *pass) {
    return 3 * (int64_t)pass->intervals;
}

/* `room` is for the padded starts, and then for 2^bits buckets. */
static bty_interval_directory make_directory(const bty_selection_pass *pass, int bits, char *room) {
    const int size = bty_size_of(pass->order.type);
    const uint64_t *starts = pass->starts, span = starts[pass->intervals - 1] - starts[0];
    for (int64_t i = 0; i < padded_starts(pass); i++)
        bty_store_bits(room + i * size, size, i < pass->intervals ? starts[i] : UINT64_MAX);
    int32_t *first_intervals = (int32_t *)(room + padded_starts(pass) * size);
    const uint32_t shift = (uint32_t)bty_max(bty_bit_length(span) - bits, 0);
    const uint32_t last_bucket = (uint32_t)(span >> shift);
    int64_t interval = 0, crowd = 0;
    for (uint64_t bucket = 0; bucket <= last_bucket; bucket++) {
        const int64_t before = interval;
        while (interval + 1 < pass->intervals && starts[interval + 1] - starts[0] <= bucket
                                                                                         << shift)
            interval++;
        first_intervals[bucket] = (int32_t)interval;
        crowd = bty_max(crowd, interval - before);
    }
    crowd = bty_max(crowd, pass->intervals - 1 - interval);
    return (bty_interval_directory){first_intervals, room, shift, last_bucket,
                                    (1 << bty_bit_length((uint64_t)crowd)) / 2};
}

static bty_status count_pass(bty_context *context, const bty_layout *layout,
                             const bty_selection_pass *pass, uint64_t *counts) {
    const int64_t samples = bty_layout_samples(layout);
    /* An odd number of cache lines keeps the copies of a cell in different sets. */
    const int64_t stride = bty_round_up(bty_pass_cells(pass) + 1, 32) + 16;
    const int workers = bty_workers_for(context, bty_min(samples, samples / stride << 16));
    const bool copied = stride * BTY_COPIES * 4 <= BTY_L2_BYTES &&
                        stride * BTY_COPIES * BTY_SAMPLES_PER_COUNTER * workers <= samples;
    sweeping job = {.pass = pass,
                    .counts = counts,
                    .first = {.copies = copied ? BTY_COPIES : 1, .copy_stride = (uint32_t)stride}};
    const bool is_searched = pass->intervals > BTY_MAX_TRIED_INTERVALS;
    const int bits =
        (int)bty_min(bty_bit_length((uint64_t)samples / 64) + 1, BTY_MAX_DIRECTORY_BITS);
    const int64_t counter_bytes = 4 * stride * workers * job.first.copies;
    const int64_t directory_bytes = is_searched ? 8 * padded_starts(pass) + (4 << bits) : 0;
    job.first.wide = bty_scratch(context, (size_t)(counter_bytes + directory_bytes));
    if (!job.first.wide)
        return BTY_ERROR_MEMORY;
    if (is_searched)
        job.directory = make_directory(pass, bits, (char *)job.first.wide + counter_bytes);
    const bty_isa isa = bty_cpu_isa(context);
    job.kernels = bty_size_of(pass->order.type) == 8 ? BTY_KERNELS(bty_select_kernels_8, isa)
                                                     : BTY_KERNELS(bty_select_kernels_4, isa);
    job.sorting = BTY_SORT_KERNELS(context);
    job.counting = bty_histogram_kernels_for(context);
    bty_sweep_init(&job.sweep, context, layout, workers);
    bty_run_workers(context, workers, count_patches, &job);
    return bty_check_interrupt(context);
}

const bty_select_backend bty_cpu_select_backend = {count_pass, bty_cpu_select_lines,
                                                   bty_cpu_weigh_lines};
