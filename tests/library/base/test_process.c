/* What the program around the library may do: fork, use threads, change the floating-point mode. */
#include "oracle.h"

#include <fenv.h>
#include <float.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>
#ifdef __x86_64__
#include <pmmintrin.h>
#endif

enum { LENGTH = 1 << 20, BINS = 100 };

typedef struct errand {
    bty_array samples;
    int64_t counts[BINS];
    bty_device device;
    bty_status status;
} errand;

/* Uses nothing of the test framework, which is for one thread of one process. */
static void *count_alone(void *argument) {
    errand *job = argument;
    const bty_axis axis = bty_even_axis(BINS, 0, 1);
    const bty_array out = bty_vector(job->counts, BTY_I64, BTY_HOST, BINS);
    bty_context *context = NULL;
    bty_histogram *histogram = NULL;
    bty_status status = bty_context_create(NULL, &context);
    status = status ? status : bty_context_set_device(context, job->device, 0);
    status = status ? status : bty_context_set_threads(context, 3);
    status = status ? status : bty_histogram_create(context, &axis, 1, NULL, &histogram);
    status = status ? status : bty_histogram_fill(context, histogram, &job->samples, NULL);
    job->status = status ? status : bty_histogram_read(context, histogram, BTY_COUNTS, 0, &out);
    bty_histogram_destroy(context, histogram);
    bty_context_destroy(context);
    return NULL;
}

static errand checked_errand(fixture *f, const int64_t **wanted) {
    const scenario s = one_axis(bty_even_axis(BINS, 0, 1), new_vector(f, BTY_F32, LENGTH));
    scatter(f, &s.samples[0], DIST_NORMAL, 0, 1);
    *wanted = read_back(f, check_scenario(f, &s), BTY_COUNTS, 0, BTY_I64, BINS);
    return (errand){.samples = on_target(f, s.samples[0]),
                    .device = f->target->groups & CPUS ? BTY_DEVICE_CPU : BTY_DEVICE_CUDA};
}

static void a_forked_child_can_count(fixture *f) {
    const int64_t *wanted = NULL;
    errand job = checked_errand(f, &wanted);
    const pid_t child = fork();
    if (child == 0) {
        alarm(60); /* turns a hang into a failure */
        count_alone(&job);
        _exit(job.status != BTY_OK || memcmp(job.counts, wanted, sizeof job.counts) != 0);
    }
    int status = -1;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

static void threads_with_contexts_of_their_own(fixture *f) {
    const int64_t *wanted = NULL;
    errand jobs[6] = {checked_errand(f, &wanted)};
    pthread_t threads[COUNT_OF(jobs)];
    for (size_t i = 1; i < COUNT_OF(jobs); i++)
        jobs[i] = jobs[0];
    for (size_t i = 0; i < COUNT_OF(jobs); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, count_alone, &jobs[i]), 0);
    for (size_t i = 0; i < COUNT_OF(jobs); i++)
        assert_int_equal(pthread_join(threads[i], NULL), 0);
    for (size_t i = 0; i < COUNT_OF(jobs); i++) {
        assert_int_equal(jobs[i].status, BTY_OK);
        assert_memory_equal(jobs[i].counts, wanted, sizeof jobs[i].counts);
    }
}

static void float_modes_change_nothing(fixture *f) {
    scenario s = one_axis(bty_even_axis(77, 0, DBL_MIN / 3), new_vector(f, BTY_F64, 400000));
    s.weights = new_vector(f, BTY_F32, 400000);
    s.squares = true;
    scatter(f, &s.samples[0], DIST_UNIFORM, 0, DBL_MIN / 2);
    scatter(f, &s.weights, DIST_UNIFORM, -FLT_MIN, FLT_MIN);
    fenv_t saved;
    assert_int_equal(fegetenv(&saved) | fesetround(FE_UPWARD), 0);
#ifdef __x86_64__
    _mm_setcsr(_mm_getcsr() | _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON);
#endif
    bty_histogram *histogram = histogram_for(f, &s);
    const bty_status status = fill_scenario(f, &s, histogram);
    volatile double tiny = 1e-30;
    volatile double rounded = 1 + tiny;
    assert_int_equal(fesetenv(&saved), 0);
    assert_ok(f, status);
    assert_true(rounded > 1);
    check_histogram(f, &s, histogram);
}

/* Enough slow samples for the automatic choice to time both devices, and to share the work. */
static void the_automatic_device_gives_the_same_sums(fixture *f) {
    enum { ROW = 1 << 16, ROWS = 1 << 9 };
    scenario s = one_axis(bty_log_axis(1000, 1, 1000), new_vector(f, BTY_F64, ROW));
    s.weights = new_vector(f, BTY_F64, ROW);
    scatter(f, &s.samples[0], DIST_UNIFORM, 1, 1000);
    scatter(f, &s.weights, DIST_WEIGHTS, 0, 1);
    const double *once = read_back(f, check_scenario(f, &s), BTY_SUMS, 0, BTY_F64, 1000);
    s.samples[0] = (bty_array){s.samples[0].data, BTY_F64, BTY_HOST, 2, {ROWS, ROW}, {0, 8}};
    s.weights = (bty_array){s.weights.data, BTY_F64, BTY_HOST, 2, {ROWS, ROW}, {0, 8}};
    assert_ok(f, bty_context_set_device(f->context, BTY_DEVICE_AUTO, 0));
    bty_histogram *histogram = histogram_for(f, &s);
    const int fills = f->target->groups & CPUS ? 1 : 8;
    for (int i = 0; i < fills; i++)
        assert_ok(f, fill_scenario(f, &s, histogram));
    const double *sums = read_back(f, histogram, BTY_SUMS, 0, BTY_F64, 1000);
    for (int bin = 0; bin < 1000; bin++)
        assert_true(sums[bin] == once[bin] * ROWS * fills);
}

int main(int argc, char **argv) {
    const test_case cases[] = {
        TEST(a_forked_child_can_count, ONCE),
        TEST(threads_with_contexts_of_their_own, ONCE | GPU | STAGED),
        TEST(float_modes_change_nothing, CPUS | GPU),
        TEST(the_automatic_device_gives_the_same_sums, ONCE | STAGED),
    };
    return run_cases(cases, COUNT_OF(cases), argc, argv);
}
