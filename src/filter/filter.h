/* A filter as the library sees it, and the steps of applying one. */
#ifndef BTY_FILTER_FILTER_H
#define BTY_FILTER_FILTER_H

#include "array/work.h"
#include "filter/job.h"

/* What a back end's form of the taps depends on. */
typedef struct bty_form_key {
    const void *kernels; /* the CPU's table, or null for a GPU */
    int gpu, fft_bits, tap_limbs;
    bty_type type;
    bool reversed;
} bty_form_key;

typedef struct bty_form {
    bty_form_key key;
    bty_heap heap;
    void *memory;
    size_t bytes;
} bty_form;

/* Enough for both directions on a few shapes, and few enough that memory follows the taps. */
enum { BTY_MAX_FORMS = 6 };

struct bty_filter {
    bty_allocator allocator;
    int64_t count;
    int exponent;   /* the taps' magnitudes add up to between 2^(exponent - 1) and 2^exponent */
    int whole_bits; /* if all taps are whole and below 2^53, the bits they need; else 0 */
    double norm;    /* of whole taps: the root of the sum of their squares */
    double concentration;    /* that root, for any taps, over the sum of their magnitudes */
    double min_tap, max_tap; /* NaN if any tap is */
    int form_count;
    bty_form forms[BTY_MAX_FORMS]; /* the most recently used first */
    double taps[];
};

bty_status bty_check_taps(bty_context *context, const bty_array *taps);
/* Chooses the method of a job whose arrays are set, and with it the limbs and the scales. */
bty_status bty_plan_filter(bty_work *work, const bty_filter *filter, bty_filter_method method,
                           bty_filter_job *job);
/* Sets job->taps and job->spectra, from the filter's forms if it can. */
bty_status bty_prepare_filter(bty_work *work, bty_filter *filter, bool reversed,
                              bty_filter_job *job);
/* Runs a job on host arrays on the GPU. */
bty_status bty_filter_staged(bty_work *work, const bty_filter_job *job);

#endif
