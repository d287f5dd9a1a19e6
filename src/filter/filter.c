/* A filter's life, and the forms of its taps that it keeps for the back ends. */
#include "filter/filter.h"

#include "base/float_mode.h"
#include "filter/cpu/tiles.h"

#include <inttypes.h>

static size_t filter_bytes(int64_t taps) {
    return sizeof(bty_filter) + (size_t)taps * sizeof(double);
}

static bty_status read_taps(bty_work *work, const bty_array *taps, bty_filter *filter) {
    const int size = bty_size_of(taps->type);
    const bty_heap heap = bty_heap_for(work->context, taps->space);
    const void *contiguous = NULL;
    BTY_TRY(bty_upload(work, taps, NULL, &contiguous));
    const bty_copy copy = bty_flat_copy(filter->taps, BTY_HOST, contiguous, taps->space,
                                        (size_t)(filter->count * size));
    BTY_TRY(bty_backend_of(work->processor)->copy(work->context, &heap, copy));
    /* From the end, so that each grows over those already read. */
    for (int64_t i = filter->count; i-- > 0;)
        filter->taps[i] =
            bty_real_value(taps->type, bty_load_bits((char *)filter->taps + i * size, size));
    return BTY_OK;
}

static void measure_taps(bty_filter *filter) {
    double most = 0;
    bool whole = true;
    filter->min_tap = filter->max_tap = filter->taps[0];
    for (int64_t i = 0; i < filter->count; i++) {
        const double tap = filter->taps[i];
        most = isfinite(tap) && fabs(tap) > most ? fabs(tap) : most;
        whole = whole && fabs(tap) < 0x1p53 && tap == trunc(tap);
        filter->min_tap = tap < filter->min_tap || isnan(tap) ? tap : filter->min_tap;
        filter->max_tap = tap > filter->max_tap || isnan(tap) ? tap : filter->max_tap;
    }
    /* In units of the greatest magnitude, these sums cannot overflow. */
    double sum = 0;
    double squares = 0;
    for (int64_t i = 0; most > 0 && i < filter->count; i++) {
        const double share = isfinite(filter->taps[i]) ? fabs(filter->taps[i]) / most : 0;
        sum += share;
        squares += share * share;
    }
    int max_exponent = 0;
    (void)frexp(frexp(most, &max_exponent) * sum, &filter->exponent);
    filter->exponent += max_exponent;
    filter->whole_bits = whole ? (int)bty_max(max_exponent, 1) : 0;
    filter->norm = most * sqrt(squares);
    filter->concentration = sum > 0 ? sqrt(squares) / sum : 1;
}

bty_status bty_check_taps(bty_context *context, const bty_array *taps) {
    BTY_TRY(bty_check_array(context, taps, "taps"));
    const int64_t count = bty_array_elements(taps);
    if (count == 0 || count > BTY_MAX_TAPS)
        return BTY_FAIL(context, count ? BTY_ERROR_LIMIT : BTY_ERROR_ARGUMENT,
                        "%" PRId64 " taps; a filter has from 1 to %" PRId64, count, BTY_MAX_TAPS);
    return BTY_OK;
}

bty_status bty_filter_create(bty_context *context, const bty_array *taps, bty_filter **filter) {
    BTY_REQUIRE(context, filter);
    *filter = NULL;
    BTY_REQUIRE(context, taps);
    BTY_TRY(bty_check_taps(context, taps));
    const int64_t count = bty_array_elements(taps);
    bty_filter *created =
        bty_allocate(context, &context->host_allocator, filter_bytes(count), "a filter");
    if (!created)
        return BTY_ERROR_MEMORY;
    *created = (bty_filter){.allocator = context->host_allocator, .count = count};
    bty_work work = {context, taps->space, taps->space, .owned = NULL};
    const bty_float_mode saved = bty_standard_floats();
    const bty_status status = bty_finish(&work, read_taps(&work, taps, created));
    if (status == BTY_OK)
        measure_taps(*filter = created);
    else
        bty_filter_destroy(context, created);
    bty_restore_floats(saved);
    return status;
}

static void release_form(bty_context *context, const bty_form *form) {
    bty_backend_of(form->key.kernels ? BTY_HOST : BTY_CUDA)
        ->release(context, &form->heap, form->memory, form->bytes);
}

bty_status bty_filter_describe(bty_context *context, const bty_filter *filter,
                               bty_filter_info *info) {
    BTY_REQUIRE(context, filter);
    BTY_REQUIRE(context, info);
    const bty_filter_info ours = {sizeof ours, filter->count, filter->taps};
    return bty_write_results(context, &ours, sizeof ours, info);
}

void bty_filter_destroy(bty_context *context, bty_filter *filter) {
    if (!context || !filter)
        return;
    for (int i = 0; i < filter->form_count; i++)
        release_form(context, &filter->forms[i]);
    const bty_allocator allocator = filter->allocator;
    bty_release(&allocator, filter, filter_bytes(filter->count));
}

/* A form starts with any spectra, after which the CPU keeps its roots of unity. Then come the taps,
 * and then the scaled limbs that the spectra are made from. */
static int64_t taps_offset(const bty_work *work, const bty_filter_job *job) {
    const int spectra = job->tap_limbs.count + (work->processor == BTY_HOST);
    return job->fft_bits ? spectra * bty_spectrum_bytes(job) : 0;
}

static int scaled_limbs(const bty_filter_job *job) {
    return job->fft_bits ? job->tap_limbs.count : 0;
}

/* Writes the taps in the job's type, and then each limb, scaled to undo the job's scales. */
static void write_taps(const bty_filter *filter, const bty_filter_job *job, bool reversed,
                       char *out) {
    const int size = bty_size_of(job->type);
    for (int limb = -1; limb < scaled_limbs(job); limb++) {
        /* The two factors are kept apart because their product may overflow. */
        const double scales[2] = {limb < 0 ? 1 : 1 / job->out_scale,
                                  limb < 0 ? 1 : 1 / ldexp(job->sample_scale, job->fft_bits)};
        const bool cut = limb >= 0 && job->tap_limbs.count > 1;
        for (int64_t i = 0; i < filter->count; i++, out += size) {
            double tap = filter->taps[reversed ? filter->count - 1 - i : i];
            tap = size == 4 ? (float)tap : tap;
            tap = (cut ? bty_limb_of(tap, job->tap_limbs, limb) : tap) * scales[0] * scales[1];
            bty_store_bits(out, size, size == 4 ? bty_f32_bits((float)tap) : bty_f64_bits(tap));
        }
    }
}

static bty_status fill_form(bty_work *work, const bty_filter *filter, const bty_filter_job *job,
                            const bty_form *form) {
    const int64_t offset = taps_offset(work, job);
    char *taps = (char *)form->memory + offset;
    if (work->processor == BTY_HOST) {
        write_taps(filter, job, form->key.reversed, taps);
    } else {
        const int64_t bytes = (int64_t)form->bytes - offset;
        char *on_host = NULL;
        BTY_TRY(bty_acquire_in(work, BTY_HOST, bytes, "a filter's taps", &on_host));
        write_taps(filter, job, form->key.reversed, on_host);
        BTY_TRY(bty_backend_of(work->processor)
                    ->copy(work->context, &form->heap,
                           bty_flat_copy(taps, BTY_CUDA, on_host, BTY_HOST, (size_t)bytes)));
    }
    const char *limbs = taps + filter->count * bty_size_of(job->type);
    return job->fft_bits ? BTY_BACKEND(filter, work->processor)
                               ->transform_taps(work->context, job, limbs, form->memory)
                         : BTY_OK;
}

static bty_status make_form(const bty_work *work, const bty_filter *filter,
                            const bty_filter_job *job, bty_form *form) {
    bty_begin_stage(work, "prepare");
    form->heap = bty_heap_for(work->context, work->processor);
    form->bytes = (size_t)(taps_offset(work, job) +
                           (1 + scaled_limbs(job)) * filter->count * bty_size_of(job->type));
    BTY_TRY(bty_backend_of(work->processor)
                ->allocate(work->context, &form->heap, form->bytes, "a prepared filter",
                           &form->memory));
    bty_work own = bty_work_for(work->context, work->space);
    const bty_status status = bty_finish(&own, fill_form(&own, filter, job, form));
    if (status != BTY_OK)
        release_form(work->context, form);
    return status;
}

static bool is_same_key(const bty_form_key *a, const bty_form_key *b) {
    return a->kernels == b->kernels && a->gpu == b->gpu && a->fft_bits == b->fft_bits &&
           a->tap_limbs == b->tap_limbs && a->type == b->type && a->reversed == b->reversed;
}

bty_status bty_prepare_filter(bty_work *work, bty_filter *filter, bool reversed,
                              bty_filter_job *job) {
    const bool on_cpu = work->processor == BTY_HOST;
    bty_form form = {.key = {on_cpu ? bty_filter_kernels_for(work->context, job->type) : NULL,
                             on_cpu ? 0 : work->context->gpu, job->fft_bits, job->tap_limbs.count,
                             job->type, reversed}};
    int place = 0;
    while (place < filter->form_count && !is_same_key(&filter->forms[place].key, &form.key))
        place++;
    if (place < filter->form_count) {
        form = filter->forms[place];
    } else {
        BTY_TRY(make_form(work, filter, job, &form));
        if (place == BTY_MAX_FORMS)
            release_form(work->context, &filter->forms[--place]);
        filter->form_count = place + 1;
    }
    memmove(filter->forms + 1, filter->forms, (size_t)place * sizeof form);
    filter->forms[0] = form;
    job->spectra = form.memory;
    job->taps = (char *)form.memory + taps_offset(work, job);
    return BTY_OK;
}
