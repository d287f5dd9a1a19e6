/* Another thread overwrites the arrays during each call. Any result will do, and so will an error,
 * but the guard pages, the sanitizers and the allocator must see no stray access. */
#include "keys.h"

#include <pthread.h>
#include <stdatomic.h>

typedef struct vandal {
    bty_array target;
    bty_array contents[3]; /* in the target's space, so that a copy on the GPU needs no wait */
    atomic_bool stop;
} vandal;

/* On the GPU this is the thread's own default stream, which runs beside the test's. */
#define STREAM_PER_THREAD ((void *)2) // NOLINT(performance-no-int-to-ptr)

static void *overwrite(void *argument) {
    vandal *self = argument;
    bty_context *context = NULL;
    if (bty_context_create(NULL, &context) != BTY_OK)
        return NULL;
    (void)bty_context_set_stream(context, STREAM_PER_THREAD);
    (void)bty_context_set_threads(context, 1);
    for (size_t i = 0; !atomic_load(&self->stop); i++) {
        (void)bty_array_copy(context, &self->contents[i % COUNT_OF(self->contents)], &self->target);
        if (i % 16 == 0)
            (void)bty_context_wait(context);
    }
    (void)bty_context_wait(context);
    bty_context_destroy(context);
    return NULL;
}

enum { OPERATIONS = 8 };

typedef struct outputs {
    bty_array same, wide;
} outputs;

static bty_status fill_own_weights(bty_context *context, const bty_array *values, int64_t bins) {
    const bty_axis axis = bty_even_axis(bins, 0, 1000);
    const bty_histogram_options weighted = {sizeof weighted, 0, BTY_FLOAT_WEIGHTS, 1, 0};
    const bty_fill_options fill = {sizeof fill, .weights = values};
    bty_histogram *histogram = NULL;
    bty_status status = bty_histogram_create(context, &axis, 1, &weighted, &histogram);
    status = status ? status : bty_histogram_fill(context, histogram, values, &fill);
    bty_histogram_destroy(context, histogram);
    return status;
}

static bty_status operate(bty_context *context, int operation, const bty_array *keys, outputs out) {
    int64_t found = 0;
    double median = 0;
    const bty_array to_median = bty_vector(&median, BTY_F64, BTY_HOST, 1);
    switch (operation) {
    case 0: return bty_sort(context, keys, NULL, &out.same);
    case 1: return bty_sort(context, keys, NULL, keys);
    case 2: return bty_argsort(context, keys, NULL, &out.wide);
    case 3: return bty_distinct(context, keys, NULL, &out.same, &out.wide, &found);
    case 4: return bty_quantiles(context, keys, &(bty_fraction){1, 2}, 1, NULL, &to_median);
    case 5: return bty_mean(context, keys, &to_median);
    case 6: return fill_own_weights(context, keys, 100);
    default: return fill_own_weights(context, keys, 70000);
    }
}

static void arrays_that_change_cause_no_stray_access(fixture *f) {
    const bty_type types[] = {BTY_U16, BTY_I32, BTY_I64, BTY_F32, BTY_F64};
    const int64_t length = shortened(f->space == BTY_CUDA ? 4000000 : 150000);
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        vandal other = {.target = new_output(f, types[i], length)};
        const double spans[] = {1000, 1e7, types[i] == BTY_F64 ? 1e300 : 1e30};
        for (size_t k = 0; k < COUNT_OF(spans); k++) {
            const bty_array contents = new_vector(f, types[i], length);
            scatter(f, &contents, k == 1 ? DIST_ZIPF : DIST_UNIFORM, k == 2 ? -spans[k] : 0,
                    spans[k]);
            other.contents[k] = on_target(f, contents);
        }
        const outputs out = {new_output(f, types[i], length), new_output(f, BTY_I64, length)};
        assert_ok(f, bty_context_set_stream(f->context, STREAM_PER_THREAD));
        pthread_t thread;
        assert_int_equal(pthread_create(&thread, NULL, overwrite, &other), 0);
        bty_status unexpected = BTY_OK;
        for (int round = 0; round < rounds(6) * OPERATIONS && !unexpected; round++) {
            const bty_status status = operate(f->context, round % OPERATIONS, &other.target, out);
            const bty_status later = bty_context_wait(f->context);
            unexpected = status && status != BTY_ERROR_RANGE ? status
                         : later != BTY_ERROR_RANGE          ? later
                                                             : BTY_OK;
        }
        atomic_store(&other.stop, true);
        assert_int_equal(pthread_join(thread, NULL), 0);
        assert_ok(f, unexpected);
        assert_ok(f, bty_context_set_stream(f->context, NULL));
        release_held(f);
    }
}

int main(int argc, char **argv) {
    const test_case cases[] = {TEST(arrays_that_change_cause_no_stray_access, CPUS | GPU)};
    return run_cases(cases, COUNT_OF(cases), argc, argv);
}
