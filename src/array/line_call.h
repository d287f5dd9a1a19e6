/* What the public calls on lines have in common: from their arguments to a bty_line_set. */
#ifndef BTY_ARRAY_LINE_CALL_H
#define BTY_ARRAY_LINE_CALL_H

#include "array/work.h"

typedef struct bty_line_call {
    uint32_t slice_dims;
    const bty_array *offsets;
    /* Any but the values may be null. The outputs are contiguous, and may have another shape. */
    const bty_array *arrays[BTY_LINE_ROLES];
    const char *carried_name;
    int64_t count; /* of the lines, once they have been checked */
} bty_line_call;

/* Checks how the lines are cut, and the inputs that go with the values, which are valid. */
bty_status bty_check_lines(bty_context *context, bty_line_call *call);
/* Checks the output of a reduction, which has `each` results of one of these types for every line.
 */
bty_status bty_check_line_results(bty_context *context, const bty_line_call *call, int64_t each,
                                  uint32_t types, const bty_array *out);
/* Brings the inputs to the work's processor, finds the outputs places there, and describes them. */
bty_status bty_open_lines(bty_work *work, const bty_line_call *call, bty_line_set *set);
/* Brings the set's outputs back. */
bty_status bty_close_lines(bty_work *work, const bty_line_call *call, const bty_line_set *set);

#endif
