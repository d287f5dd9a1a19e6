/* Checks that the operations share. `name` is what the error text calls the argument. */
#ifndef BTY_ARRAY_CHECKS_H
#define BTY_ARRAY_CHECKS_H

#include "array/lines.h"
#include "device/backend.h"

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
    BTY_INDEX_TYPES = BTY_COUNT_TYPES | 1U << BTY_U32 | 1U << BTY_I32,
    BTY_FLOAT_TYPES = (1U << BTY_TYPE_END) - (1U << BTY_F16),
    BTY_INTEGER_TYPES = (1U << BTY_F16) - (1U << BTY_BOOL)
};
enum { BTY_TYPE_LIST_CHARS = 96 };
/* Such as "u64 or i64". Returns `list`. */
const char *bty_list_types(uint32_t types, char list[BTY_TYPE_LIST_CHARS]);
bty_status bty_check_types(bty_context *context, const bty_array *array, const char *name,
                           uint32_t types);
bty_status bty_check_slice_dims(bty_context *context, const bty_array *array, const char *name,
                                uint32_t slice_dims);
int64_t bty_array_elements(const bty_array *array);
bool bty_have_one_shape(const bty_array *a, const bty_array *b);

bty_status bty_check_fraction(bty_context *context, bty_fraction fraction, const char *name);
#endif
