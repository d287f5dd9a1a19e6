/* BTY_DEVICE_AUTO for host data. Which device is faster depends on the cores, the link, the axes
 * and the data, so each is timed on a small part of the job, whose counts are kept. The GPU is not
 * even started unless the CPU proves slower than the GPU could be at best. */
#include "histogram/fill.h"

#include "base/threads.h"
#include "device/cpu/tuning.h"

#include <math.h>
#include <time.h>

enum { FILLS_PER_VERDICT = 16 }; /* so that trials are cheap, yet follow the data */
enum { TRIAL_PARTS = 8 };        /* waking threads and flushing their tables then hardly show */
enum { WARM_UP_PARTS = 64 };
enum { SOLO_SAMPLES = 3 * BTY_SAMPLES_PER_THREAD / 2 }; /* too few for a second thread */
#define CONTENDER_SLOWNESS 1.6        /* over the GPU's best time, which it never quite reaches */
#define MIN_BYTES (INT64_C(32) << 20) /* a shorter job's trial is too brief to time */
#define START_SECONDS 0.4             /* the driver, the kernels and the pinned buffers */
#define LINK_BYTES_PER_SECOND 45e9    /* PCIe 5 x16 */
#define STAGED_BYTES_PER_THREAD_SECOND 10e9 /* memcpy into a pinned buffer */
#define GATHERED_BYTES_PER_SECOND 4e9       /* bringing the GPU's storage back, and adding it */

static double now(void) {
    struct timespec time;
    (void)clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

/* Counts the head of the layout, if it can, and estimates the seconds for what is left. */
static bty_status run_trial(bty_fill *fill, bty_layout *layout, bty_space processor, int parts,
                            double *seconds) {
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
    int64_t words = 0;
    BTY_FOR_EACH (i, fill->histogram->accumulators) {
        const bty_demand *demand = &fill->demands[i];
        words += 1 + (demand->has_digits ? demand->top / 32 - demand->origin : 0);
    }
    return (double)(bty_total_cells(fill->histogram) * words * 8) / GATHERED_BYTES_PER_SECOND;
}

static double best_gpu_seconds(const bty_fill *fill, const bty_layout *layout) {
    const double bytes = (double)bty_layout_samples(layout) * bty_layout_sample_bytes(layout);
    const double staged = STAGED_BYTES_PER_THREAD_SECOND * bty_thread_limit(fill->context);
    return bytes / fmin(staged, LINK_BYTES_PER_SECOND) + gathering_seconds(fill);
}

/* Sets *seconds to infinity if the GPU cannot take the job: the CPU then does it all. */
static bty_status try_gpu(bty_fill *fill, bty_layout *layout, double *seconds) {
    bty_placement *placement = &fill->context->placement;
    const bool has_storage = fill->histogram->uses_gpu;
    bty_status status = BTY_OK;
    if (!(placement->warm && has_storage))
        status = run_trial(fill, layout, BTY_CUDA, WARM_UP_PARTS, seconds);
    if (status == BTY_OK)
        status = run_trial(fill, layout, BTY_CUDA, TRIAL_PARTS, seconds);
    /* The first long job also pins a buffer for every thread, which can make its trial seem
     * slow. */
    if (status == BTY_OK && *seconds > 4 * best_gpu_seconds(fill, layout))
        status = run_trial(fill, layout, BTY_CUDA, TRIAL_PARTS, seconds);
    placement->warm = placement->warm || status == BTY_OK;
    placement->unusable = status == BTY_ERROR_NO_DEVICE;
    *seconds = status == BTY_OK ? *seconds + gathering_seconds(fill) : INFINITY;
    return status == BTY_ERROR_DEVICE ? status : BTY_OK;
}

/* Starting the GPU pays once it would have saved as much as it costs, over this and earlier
 * fills. */
static bool is_worth_starting(const bty_placement *placement, double saving) {
    return placement->warm || placement->seconds_forgone + saving > START_SECONDS;
}

/* A brief trial on all threads would mostly time their waking. So one thread is timed, twice as it
 * first touches fresh memory, and the rest are taken to do as well. */
static bty_status find_best_cpu_seconds(bty_fill *fill, bty_layout *layout, double *seconds) {
    const int parts = (int)bty_min(bty_layout_samples(layout) / SOLO_SAMPLES + 2, INT32_MAX);
    for (int trial = 0; trial < 2; trial++)
        BTY_TRY(run_trial(fill, layout, BTY_HOST, parts, seconds));
    *seconds /= bty_thread_limit(fill->context);
    return BTY_OK;
}

/* Each device gets a long trial only if at its best it might win. */
static bty_status compare_devices(bty_fill *fill, bty_layout *layout) {
    bty_placement *placement = &fill->context->placement;
    double cpu_seconds = 0;
    double gpu_seconds = INFINITY;
    BTY_TRY(find_best_cpu_seconds(fill, layout, &cpu_seconds));
    const bool contender = is_worth_starting(placement, 0) &&
                           cpu_seconds < CONTENDER_SLOWNESS * best_gpu_seconds(fill, layout);
    if (contender)
        BTY_TRY(run_trial(fill, layout, BTY_HOST, TRIAL_PARTS, &cpu_seconds));
    const double saving = cpu_seconds - best_gpu_seconds(fill, layout);
    if (saving > 0 && is_worth_starting(placement, saving)) {
        const double samples = (double)bty_layout_samples(layout);
        BTY_TRY(try_gpu(fill, layout, &gpu_seconds));
        cpu_seconds *= (double)bty_layout_samples(layout) / samples;
    }
    if (!contender && isfinite(gpu_seconds) && cpu_seconds < gpu_seconds) {
        BTY_TRY(run_trial(fill, layout, BTY_HOST, TRIAL_PARTS, &cpu_seconds));
        gpu_seconds -= gpu_seconds / TRIAL_PARTS;
    }
    if (placement->seconds_forgone > START_SECONDS)
        placement->seconds_forgone = 0;
    fill->histogram->faster = gpu_seconds < cpu_seconds ? BTY_CUDA : BTY_HOST;
    fill->histogram->trusted_fills = FILLS_PER_VERDICT;
    return BTY_OK;
}

bty_status bty_fill_on_faster(bty_fill *fill, bty_layout *layout) {
    bty_placement *placement = &fill->context->placement;
    bty_histogram *histogram = fill->histogram;
    if (placement->unusable ||
        bty_layout_samples(layout) < MIN_BYTES / bty_layout_sample_bytes(layout))
        return bty_fill_on(fill, layout, BTY_HOST);
    if (histogram->trusted_fills == 0 || placement->seconds_forgone > START_SECONDS)
        BTY_TRY(compare_devices(fill, layout));
    histogram->trusted_fills--;
    const double start = now();
    const bty_status status = bty_fill_on(fill, layout, histogram->faster);
    if (!placement->warm)
        placement->seconds_forgone += fmax(now() - start - best_gpu_seconds(fill, layout), 0);
    /* Trials may have counted a part already, so a GPU that cannot begin must not end the fill. */
    const bool refused =
        histogram->faster == BTY_CUDA && status != BTY_OK && status != BTY_ERROR_DEVICE;
    return refused ? bty_fill_on(fill, layout, BTY_HOST) : status;
}
