/* Structs that begin with their size, so that callers of any version can be served. */
#include "base/context.h"

/* No struct will ever be this large, so a greater size was never set. */
enum { LARGEST_STRUCT = 4096 };

static bty_status read_size(bty_context *context, const void *given, size_t *size) {
    memcpy(size, given, sizeof *size);
    if (*size < sizeof *size || *size > LARGEST_STRUCT)
        return BTY_FAIL(context, BTY_ERROR_ARGUMENT,
                        "a struct's size field is %zu; set it with BTY_INIT", *size);
    return BTY_OK;
}

bty_status bty_read_options(bty_context *context, const void *given, void *ours, size_t size) {
    size_t given_size = 0;
    memset(ours, 0, size);
    if (given)
        BTY_TRY(read_size(context, given, &given_size));
    for (size_t i = size; i < given_size; i++)
        if (((const char *)given)[i] != 0)
            return BTY_FAIL(context, BTY_ERROR_ARGUMENT, "an option is set that version %s lacks",
                            bty_version());
    if (given)
        memcpy(ours, given, given_size < size ? given_size : size);
    memcpy(ours, &size, sizeof size);
    return BTY_OK;
}

bty_status bty_write_results(bty_context *context, const void *ours, size_t size, void *given) {
    size_t given_size = 0;
    BTY_TRY(read_size(context, given, &given_size));
    memset(given, 0, given_size);
    memcpy(given, ours, given_size < size ? given_size : size);
    memcpy(given, &given_size, sizeof given_size);
    return BTY_OK;
}
