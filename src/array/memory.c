/* The context's memory and copies, for layers that are built on the API. */
#include "array/work.h"

bty_status bty_memory_allocate(bty_context *context, bty_space space, size_t bytes, void **memory) {
    BTY_REQUIRE(context, memory);
    *memory = NULL;
    const bty_array nothing = bty_vector(NULL, BTY_U8, space, 0);
    BTY_TRY(bty_check_array(context, &nothing, "memory"));
    const bty_heap heap = bty_heap_for(context, space);
    return bty_backend_of(space)->allocate(context, &heap, bytes ? bytes : 1, "an array", memory);
}

void bty_memory_release(bty_context *context, bty_space space, void *memory, size_t bytes) {
    if (!context || !memory)
        return;
    const bty_heap heap = bty_heap_for(context, space);
    bty_backend_of(space)->release(context, &heap, memory, bytes ? bytes : 1);
}

bty_status bty_array_length(bty_context *context, const bty_array *array, int64_t *length) {
    BTY_REQUIRE(context, length);
    *length = 0;
    BTY_REQUIRE(context, array);
    BTY_TRY(bty_check_array(context, array, "array"));
    *length = bty_array_elements(array);
    return BTY_OK;
}

static bty_status copy(bty_work *work, const bty_array *array, const bty_array *out) {
    const void *contiguous = NULL;
    BTY_TRY(bty_upload(work, array, array->space == out->space ? out->data : NULL, &contiguous));
    if (contiguous == out->data)
        return BTY_OK;
    return bty_copy_bytes(work->context, out->data, out->space, contiguous, array->space,
                          (size_t)bty_array_elements(out) * bty_type_size(out->type));
}

bty_status bty_array_copy(bty_context *context, const bty_array *array, const bty_array *out) {
    BTY_REQUIRE(context, array);
    BTY_REQUIRE(context, out);
    BTY_TRY(bty_check_array(context, array, "array"));
    BTY_TRY(bty_check_output(context, out, "out", bty_array_elements(array)));
    BTY_TRY(bty_check_types(context, out, "out", 1U << array->type));
    if (array->space == out->space)
        BTY_TRY(bty_check_apart(context, out, "out", array));
    if (bty_array_elements(array) == 0)
        return BTY_OK;
    bty_work work = {context, array->space, array->space, .owned = NULL};
    return bty_finish(&work, copy(&work, array, out));
}

bty_status bty_array_convert(bty_context *context, const bty_array *array, const bty_array *out) {
    BTY_REQUIRE(context, array);
    BTY_REQUIRE(context, out);
    BTY_TRY(bty_check_array(context, array, "array"));
    BTY_TRY(bty_check_result(context, out, "out", array, false));
    BTY_TRY(bty_check_types(context, out, "out",
                            1U << BTY_F32 | 1U << BTY_F64 |
                                (bty_is_float(array->type) ? 0 : BTY_INDEX_TYPES)));
    if (bty_array_elements(array) == 0)
        return BTY_OK;
    const bty_conversion job = {bty_sequence_of(array), array->type, out->type, out->data};
    return BTY_BACKEND(array, array->space)->convert(context, &job);
}
