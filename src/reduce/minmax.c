#include "array/checks.h"
#include "reduce/job.h"

bty_status bty_minmax(bty_context *context, const bty_array *values, uint32_t flags,
                      const bty_array *out) {
    BTY_REQUIRE(context, values);
    BTY_REQUIRE(context, out);
    if (flags & ~(uint32_t)(BTY_ONLY_FINITE | BTY_ONLY_POSITIVE) && flags != BTY_KEEP_NAN)
        return BTY_FAIL(context, BTY_ERROR_ARGUMENT, "flags %#x are not those of bty_minmax",
                        flags);
    BTY_TRY(bty_check_array(context, values, "values"));
    BTY_TRY(bty_check_output(context, out, "out", 2));
    BTY_TRY(bty_check_types(context, out, "out", 1U << values->type));

    const bty_key_filter filter = bty_key_filter_for(values->type, flags);
    uint64_t on_host[2];
    if (bty_array_elements(values) == 0) {
        const int size = bty_size_of(values->type);
        bty_store_bits(on_host, size, filter.empty[0]);
        bty_store_bits((char *)on_host + size, size, filter.empty[1]);
    } else {
        bty_layout layout;
        bty_layout_init(&layout, &values, 1, 0, 0);
        const bty_reduce_backend *backend = BTY_BACKEND(reduce, values->space);
        if (values->space == BTY_CUDA)
            return backend->extremes(context, &layout, &filter, out->data, out->space);
        BTY_TRY(backend->extremes(context, &layout, &filter, on_host, BTY_HOST));
    }
    return bty_copy_bytes(context, out->data, out->space, on_host, BTY_HOST,
                          2 * bty_type_size(out->type));
}
