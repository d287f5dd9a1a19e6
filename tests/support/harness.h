/* Runs each test on every target: an instruction set and thread count, or a use of the GPU. */
#ifndef TESTS_HARNESS_H
#define TESTS_HARNESS_H

#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "bench.h"

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Groups of targets. */
enum {
    ONCE = 1,        /* the best CPU path alone, for tests that do not depend on the target */
    CPUS = 2,        /* each instruction set, and several threads */
    GPU = 4,         /* data in GPU memory */
    SMALL_GPUS = 8,  /* the same with shared memory capped */
    STAGED = 16,     /* host data, counted by the GPU */
    STRATEGIES = 32, /* each named strategy */
    EVERYWHERE = CPUS | GPU | SMALL_GPUS | STAGED
};

typedef struct target {
    const char *name;
    unsigned groups;
    int threads;
    const char *settings[8]; /* names and values for bty_context_tune */
} target;

/* What a test runs with. Whatever it takes from here is released after it, even if it fails. */
typedef struct fixture {
    const target *target;
    bty_context *context;
    bty_space space; /* where this target keeps its data */
    uint64_t random;
    struct holding *held;
} fixture;

typedef struct test_case {
    const char *name;
    void (*run)(fixture *);
    unsigned groups;
} test_case;

#define TEST(function, groups)                                                                     \
    { #function, function, groups }

/* An optional argument is a pattern that the names of the tests to run must match. */
int run_cases(const test_case *cases, size_t count, int argc, char **argv);

/* Sets a context up for the fixture's target. Returns why that cannot run here, or NULL. */
const char *prepare_context(fixture *f);

/* Fewer rounds and shorter arrays under BINTALLY_QUICK=1, which is for slow checkers. */
bool is_quick(void);
int rounds(int usual);
int64_t shortened(int64_t usual);

#define assert_ok(f, call) check_status(f, call, BTY_OK, "", __FILE__, __LINE__)
/* The error text must contain `words`. */
#define assert_fails(f, call, status, words)                                                       \
    check_status(f, call, status, words, __FILE__, __LINE__)
void check_status(const fixture *f, bty_status got, bty_status wanted, const char *words,
                  const char *file, int line);

/* Seeded afresh for each test. */
uint64_t random_u64(fixture *f);
int64_t random_below(fixture *f, int64_t bound);

/* Zeroed host memory that ends, or else starts, at a page that cannot be touched. */
void *guarded(fixture *f, size_t bytes, bool at_end);
/* Zeroed memory in the target's space. */
void *target_memory(fixture *f, size_t bytes);
/* A host array as the target sees it: itself, or a copy on the GPU with the same misalignment. */
bty_array on_target(fixture *f, bty_array host);
/* Copies bytes of the target's space to the host. */
void fetch(fixture *f, void *to, const void *from, size_t bytes);
/* Copies back what on_target() made of a host array. */
void fetch_array(fixture *f, const bty_array *host, const bty_array *copy);
bty_histogram *new_histogram(fixture *f, const bty_axis *axes, int axis_count,
                             const bty_histogram_options *options);
bty_histogram *hold_histogram(fixture *f, bty_histogram *histogram);
bty_filter *hold_filter(fixture *f, bty_filter *filter);
/* Releases everything taken so far. */
void release_held(fixture *f);

#endif
