/* BTY_DEVICE_AUTO for host data. Which device is faster depends on the cores, the link, the axes
 * and the data, so each is timed on a small part of the job, whose counts are kept. The GPU is not
 * even started unless the CPU proves slower than the GPU could be at best. */
#include "api/fill.h"

#include "core/threads.h"
#include "cpu/runs.h"
#include <stdio.h> // DEBUG

#include <math.h>
#include <time.h>

enum { FILLS_PER_VERDICT = 16 };  /* so that trials are cheap, yet follow the data */
enum { TRIAL_PARTS = 48 };        /* a trial on a device 4x slower then costs 6% */
enum { BRIEF_TRIAL_PARTS = 512 }; /* the same for a CPU 30x slower */
enum { LONG_TRIAL_PARTS = 8 };    /* fixed costs then hardly show */
enum { MOST_CPU_TRIALS = 6 };
#define LOSS_PER_TRIAL 0.02                 /* as a share of the GPU's time for the job */
#define LEAST_BYTES (INT64_C(32) << 20)     /* a shorter job's trial is too brief to time */
#define START_SECONDS 0.4                   /* the driver, the kernels and the pinned buffers */
#define LINK_BYTES_PER_SECOND 45e9          /* PCIe 5 x16 */
#define STAGED_BYTES_PER_THREAD_SECOND 10e9 /* memcpy into a pinned buffer */
#define GATHERED_BYTES_PER_SECOND 4e9       /* bringing the GPU's tally back, and adding it */

static double now(void) {
    struct timespec time;
    (void)clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

/* Counts the head of the layout, if it can, and estimates the seconds for what is left. */
static bty_status run_trial(const bty_fill *fill, bty_layout *layout, bty_space processor,
                            int parts, double *seconds) {
    bty_layout head;
    bty_layout rest = *layout;
    bty_layout_take_head(&rest, parts, &head);
    const double start = now();
    BTY_TRY(bty_fill_on(fill, &head, processor));
    *seconds =
        (now() - start) * (double)bty_layout_samples(&rest) / (double)bty_layout_samples(&head);
    *layout = rest;
    return BTY_OK;
}

static double gathering_seconds(const bty_fill *fill) {
    int64_t words = 1;
    for (int i = 0; i < fill->histogram->sum_count; i++)
        words += bty_row_words(fill->windows[i]);
    return (double)(bty_total_cells(fill->histogram) * words * 8) / GATHERED_BYTES_PER_SECOND;
}

static double best_gpu_seconds(const bty_fill *fill, const bty_layout *layout) {
    const double bytes = (double)bty_layout_samples(layout) * bty_layout_sample_bytes(layout);
    const double staged = STAGED_BYTES_PER_THREAD_SECOND * bty_thread_limit(fill->context);
    return bytes / fmin(staged, LINK_BYTES_PER_SECOND) + gathering_seconds(fill);
}

/* Starting the GPU pays once it would have saved as much as it costs, over this and earlier fills.
 */
static bool gpu_deserves_trial(bty_placement *placement, double saving) {
    if (saving <= 0 || placement->warm)
        return saving > 0;
    placement->seconds_forgone += saving;
    return placement->seconds_forgone > START_SECONDS;
}

/* Sets *seconds to infinity if the GPU cannot take the job: the CPU then does it all. */
static bty_status try_gpu(const bty_fill *fill, bty_layout *layout, double *seconds) {
    bty_placement *placement = &fill->context->placement;
    const bool has_tally = fill->histogram->tallies[BTY_CUDA].counts != NULL;
    bty_status status = run_trial(fill, layout, BTY_CUDA, TRIAL_PARTS, seconds);
    if (status == BTY_OK && !(placement->warm && has_tally))
        status = run_trial(fill, layout, BTY_CUDA, TRIAL_PARTS, seconds);
    placement->warm = placement->warm || status == BTY_OK;
    placement->unusable = status == BTY_ERROR_NO_DEVICE;
    *seconds = status == BTY_OK ? *seconds + gathering_seconds(fill) : INFINITY;
    return status == BTY_ERROR_DEVICE ? status : BTY_OK;
}

/* A short trial overrates the CPU's time: it leaves threads idle, touches fresh memory, and clears
 * and flushes whole tables. So while the CPU seems the slower and has lost little, it gets the
 * longest trial that would lose little more. The first trial's loss is mostly not to be saved. */
static bty_status try_cpu(const bty_fill *fill, bty_layout *layout, double *seconds) {
    const int threads = bty_thread_limit(fill->context);
    double parts = fill->context->placement.warm ? BRIEF_TRIAL_PARTS : TRIAL_PARTS;
    double lost = 0;
    for (int trial = 0;; trial++) {
        const int64_t samples = bty_layout_samples(layout) / (int)parts;
        BTY_TRY(run_trial(fill, layout, BTY_HOST, (int)parts, seconds));
        const double slowness = *seconds / best_gpu_seconds(fill, layout);
        fprintf(stderr, "cpu %g %g %g\n", parts, *seconds, slowness); // DEBUG
        lost += trial > 0 ? (slowness - 1) / parts : 0;
        if (slowness <= 1 || lost > 2 * LOSS_PER_TRIAL || trial + 1 == MOST_CPU_TRIALS)
            return BTY_OK;
        const double busy = (double)bty_workers_for(fill->context, samples) / threads;
        parts = fmin(parts, fmax((slowness * busy - 1) / LOSS_PER_TRIAL, LONG_TRIAL_PARTS));
    }
}

static bty_status compare_devices(const bty_fill *fill, bty_layout *layout) {
    bty_placement *placement = &fill->context->placement;
    double cpu_seconds = 0;
    double gpu_seconds = INFINITY;
    BTY_TRY(try_cpu(fill, layout, &cpu_seconds));
    if (gpu_deserves_trial(placement, cpu_seconds - best_gpu_seconds(fill, layout)))
        BTY_TRY(try_gpu(fill, layout, &gpu_seconds));
    fprintf(stderr, "gpu %g\n", gpu_seconds); // DEBUG
    fill->histogram->faster = gpu_seconds < cpu_seconds ? BTY_CUDA : BTY_HOST;
    fill->histogram->trusted_fills = FILLS_PER_VERDICT;
    return BTY_OK;
}

bty_status bty_fill_on_faster(const bty_fill *fill, bty_layout *layout) {
    const bty_placement *placement = &fill->context->placement;
    bty_histogram *histogram = fill->histogram;
    if (placement->unusable ||
        bty_layout_samples(layout) < LEAST_BYTES / bty_layout_sample_bytes(layout))
        return bty_fill_on(fill, layout, BTY_HOST);
    /* Until the GPU has started, every fill must add to the case for starting it. */
    if (histogram->trusted_fills == 0 || !placement->warm)
        BTY_TRY(compare_devices(fill, layout));
    histogram->trusted_fills--;
    const bty_status status = bty_fill_on(fill, layout, histogram->faster);
    /* Trials may have counted a part already, so a GPU that cannot begin must not end the fill. */
    const bool refused =
        histogram->faster == BTY_CUDA && status != BTY_OK && status != BTY_ERROR_DEVICE;
    return refused ? bty_fill_on(fill, layout, BTY_HOST) : status;
}
