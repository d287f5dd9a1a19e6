/* The parts of a UHI histogram as they are read. Each function fails with a message if its part is
 * not as the schema has it. */
#ifndef CLI_SAVED_UHI_PARTS_H
#define CLI_SAVED_UHI_PARTS_H

#include "saved/uhi.h"

#include <jansson.h>

enum { MOST_UHI_AXES = BTY_MAX_AXES + 3 };

/* How an axis of the file's arrays lies among the histogram's cells, flow included. */
typedef struct uhi_dimension {
    int64_t length, offset, stride;
} uhi_dimension;

typedef struct uhi_layout {
    const char *name; /* of the file */
    int ndim;
    uhi_dimension dimensions[MOST_UHI_AXES];
    int axis_count;
    bty_axis axes[BTY_MAX_AXES]; /* the caller frees their edges */
    bool wraps;                  /* some axis is circular */
    int64_t slices, cells;
} uhi_layout;

_Noreturn void invalid_uhi(const char *name, const char *cause);

/* Category axes become the series, which are not listed until the storage has proved their number.
 */
uhi_layout read_uhi_axes(const char *name, json_t *axes);
/* Sets the names and the series. */
void read_uhi_labels(const uhi_layout *layout, json_t *axes, bins_view *labels);
/* One of the storage's arrays, with NaN in the cells that it lacks. The caller frees it. */
long double *read_uhi_array(const uhi_layout *layout, json_t *storage, const char *key);

#endif
