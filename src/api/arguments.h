/* Checks that the operations share. `name` is what the error text calls the argument. */
#ifndef BTY_API_ARGUMENTS_H
#define BTY_API_ARGUMENTS_H

#include "core/backend.h"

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
bty_status bty_check_output(bty_context *context, const bty_array *out, int64_t elements);
/* Of a valid array. */
int64_t bty_array_elements(const bty_array *array);

#endif
