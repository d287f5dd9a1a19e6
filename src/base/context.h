/* The context as the library sees it: settings, error text and allocation. */
#ifndef BTY_BASE_CONTEXT_H
#define BTY_BASE_CONTEXT_H

#include "base/base.h"

BTY_BEGIN_C

typedef enum bty_isa { BTY_ISA_PORTABLE, BTY_ISA_AVX2, BTY_ISA_AVX512, BTY_ISA_AUTO } bty_isa;

typedef enum bty_strategy {
    BTY_STRATEGY_AUTO,
    BTY_STRATEGY_NAIVE,
    BTY_STRATEGY_PRIVATIZED,
    BTY_STRATEGY_AGGREGATED,
    BTY_STRATEGY_COARSENED,
    BTY_STRATEGY_PER_THREAD
} bty_strategy;

/* The settings of bintally_tuning.h. A zero number is the default. */
typedef struct bty_tuning {
    bty_isa isa;
    bty_strategy strategy;
    int64_t shared_memory, piece_samples, staging_bytes, grid, block, coarsen;
    int64_t range_block, count_block, scan_block, fill_block, fft_length;
    void (*on_stage)(void *user, const char *stage);
    void *watcher;
} bty_tuning;

/* What BTY_DEVICE_AUTO has learnt about sending host data to the GPU. */
typedef struct bty_placement {
    bool unusable, warm;
    double seconds_forgone; /* that a GPU already started might have saved */
} bty_placement;

enum { BTY_ERROR_CHARS = 512 };

typedef struct bty_interrupt {
    int (*is_interrupted)(void *user);
    void *user;
} bty_interrupt;

struct bty_context {
    bty_allocator host_allocator;
    bty_allocator cuda_allocator; /* null functions: the CUDA back end's own pool */
    bty_device device;
    int gpu;
    int threads;
    void *stream;
    bty_interrupt interrupt;
    bty_tuning tuning;
    void *scratch;
    size_t scratch_bytes;
    struct bty_plan *plans; /* the most recently used first */
    struct bty_cuda *cuda;  /* null until a GPU is used */
    bty_placement placement;
    char error[BTY_ERROR_CHARS];
};

extern const bty_allocator bty_default_host_allocator;

/* The arguments may point into the old text. */
void bty_set_error(char *text, size_t size, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Sets the error text of a context, or of anything else with an `error`, and evaluates to
 * `status`. */
#define BTY_FAIL(owner, status, ...)                                                               \
    (bty_set_error((owner)->error, sizeof(owner)->error, __VA_ARGS__), status)

/* What only the data can reveal. A GPU kernel leaves it for the next wait. */
typedef enum bty_fault {
    BTY_NO_FAULT,
    BTY_FAULT_SUM,
    BTY_FAULT_SCAN,
    BTY_FAULT_KEY,
    BTY_FAULT_COUNTS,
    BTY_FAULT_CHANGED,
    BTY_FAULT_NO_NUMBERS,
    BTY_FAULT_INEXACT,
    BTY_FAULT_FALLING_EDGES,
    BTY_FAULT_UNORDERED_EDGES,
    BTY_FAULT_INFINITE_RANGE,
    BTY_FAULT_EQUAL_EDGES,
    /* These name a line. */
    BTY_FAULT_OFFSETS,
    BTY_FAULT_UNCOVERED,
    BTY_FAULT_EMPTY_LINE,
    BTY_FAULT_LINE_SUM,
    BTY_FAULT_NEGATIVE_WEIGHT,
    BTY_FAULT_WEIGHTS,
    BTY_FAULT_INFINITY,
    BTY_FAULT_FEW_LEVELS
} bty_fault;

/* A bty_fault in the low byte, and above it the number of any line. */
typedef int64_t bty_fault_word;

/* Of the faults that CPU threads note, that of the first line is kept. On a GPU, any one is. */
BTY_INLINE void bty_note_fault(bty_fault_word *word, bty_fault fault, int64_t line) {
    const bty_fault_word noted = line << 8 | fault;
#ifdef __CUDA_ARCH__
    *word = noted;
#else
    bty_fault_word known = __atomic_load_n(word, __ATOMIC_RELAXED);
    while (
        (known == BTY_NO_FAULT || noted < known) &&
        !__atomic_compare_exchange_n(word, &known, noted, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
        continue;
#endif
}

/* Sets the error text, if there is a fault, and returns the status. */
bty_status bty_report(bty_context *context, bty_fault_word fault);

/* Long loops on the CPU ask this after about so many samples' worth of counting, from any thread,
 * and stop if it is true. What they leave is not fit to be read, so whoever started them returns
 * bty_check_interrupt() before going on. */
enum { BTY_SAMPLES_PER_POLL = 1 << 22 };

static inline bool bty_is_interrupted(const bty_context *context) {
    const bty_interrupt *interrupt = &context->interrupt;
    return interrupt->is_interrupted && interrupt->is_interrupted(interrupt->user);
}

static inline bty_status bty_check_interrupt(bty_context *context) {
    return bty_is_interrupted(context)
               ? BTY_FAIL(context, BTY_ERROR_INTERRUPTED, "the call was interrupted")
               : BTY_OK;
}

/* Returns uninitialised host memory, or NULL with the error text set. `purpose` is for that
 * text. */
void *bty_allocate(bty_context *context, const bty_allocator *allocator, size_t bytes,
                   const char *purpose);
/* NULL is allowed. */
void bty_release(const bty_allocator *allocator, void *memory, size_t bytes);

/* Uninitialised host memory that is the caller's until the next request, or NULL. */
void *bty_scratch(bty_context *context, size_t bytes);

/* Returns from the calling function if the context or a required pointer is null. */
#define BTY_REQUIRE(context, pointer)                                                              \
    do {                                                                                           \
        if (!(context))                                                                            \
            return BTY_ERROR_ARGUMENT;                                                             \
        if (!(pointer))                                                                            \
            return BTY_FAIL(context, BTY_ERROR_ARGUMENT, #pointer " is null");                     \
    } while (0)

/* Copies a caller's options, of whatever version, into ours. NULL gives the defaults. */
bty_status bty_read_options(bty_context *context, const void *given, void *ours, size_t size);
/* Copies our results into a caller's struct of whatever version. */
bty_status bty_write_results(bty_context *context, const void *ours, size_t size, void *given);

BTY_END_C

#endif
