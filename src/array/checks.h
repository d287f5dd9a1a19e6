/* Checks that the operations share. `name` is what the error text calls the argument. */
#ifndef BTY_ARRAY_CHECKS_H
#define BTY_ARRAY_CHECKS_H

#include "device/backend.h"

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

/* Also starts the GPU if the array is in its memory. */
bty_status bty_check_array(bty_context *context, const bty_array *array, const char *name);
/* As above, for a contiguous array of exactly `elements` elements. */
#define BTY_ANY_LENGTH (-1)
bty_status bty_check_output(bty_context *context, const bty_array *out, const char *name,
                            int64_t elements);
/* For an input of the length, and in the space, of a valid `other`. */
bty_status bty_check_beside(bty_context *context, const bty_array *array, const char *name,
                            const bty_array *other);
/* For such an output, which is apart from `input` or, if that is allowed, is the input itself. */
bty_status bty_check_result(bty_context *context, const bty_array *out, const char *name,
                            const bty_array *input, bool in_place);

/* The rest take valid arrays. */

/* In one space, without overlapping. */
bty_status bty_check_apart(bty_context *context, const bty_array *out, const char *name,
                           const bty_array *other);

/* `types` has bit t set if type t is allowed. */
enum {
    BTY_COUNT_TYPES = 1U << BTY_U64 | 1U << BTY_I64,
    BTY_INTEGER_TYPES = (1U << BTY_F16) - (1U << BTY_BOOL)
};
bty_status bty_check_types(bty_context *context, const bty_array *array, const char *name,
                           uint32_t types);
bty_status bty_check_slice_dims(bty_context *context, const bty_array *array, const char *name,
                                uint32_t slice_dims);
int64_t bty_array_elements(const bty_array *array);
int64_t bty_slices_of(const bty_array *array, uint32_t slice_dims);

bty_status bty_check_fraction(bty_context *context, bty_fraction fraction, const char *name);
/* Turns a caller's least and greatest element into keys. */
bty_status bty_read_range(bty_context *context, const bty_array *range, const bty_order *order,
                          bty_key_stats *keys);

#endif
