/* What the reader and the writer of UHI share. */
#ifndef BTY_UHI_PARTS_H
#define BTY_UHI_PARTS_H

#include "uhi/uhi.h"

/* The version of what bintally adds in writer_info. The second brought profiles, categories that
 * grow, and version 2 of the exported state. */
enum { BTY_UHI_FORMAT = 2 };

/* Boost.Histogram takes sums for their own variances, unless this member of the metadata is
 * false. */
#define BTY_VARIANCES_KNOWN "_variance_known"

#define BTY_NOT_UHI(document, ...)                                                                 \
    bty_document_fail(document, BTY_ERROR_FORMAT,                                                  \
                      "not a UHI histogram that can be read: " __VA_ARGS__)

/* How a description's arrays lie among the histogram's cells, flow included. Index i of a dimension
 * adds (first + i * step) * stride to the number of the cell. */
typedef struct bty_uhi_dimension {
    int64_t length, first, step, stride;
} bty_uhi_dimension;

typedef struct bty_uhi_layout {
    int ndim;
    bty_uhi_dimension dimensions[BTY_MAX_NODE_DIMS];
    int axis_count;
    bty_axis axes[BTY_MAX_AXES];
    int64_t first;         /* the cell of the index 0 on every axis, apart from their own `first` */
    int64_t slices, cells; /* of the histogram, so at least 1 */
} bty_uhi_layout;

/* Also sets the labels' categories, names and `wraps`. */
bool bty_uhi_read_axes(bty_document *document, bty_node axes, bty_uhi_layout *layout,
                       bty_labels *labels);
/* One of the storage's arrays, with a number for every cell of the histogram. Returns NULL after an
 * error. */
long double *bty_uhi_read_cells(bty_document *document, const bty_uhi_layout *layout,
                                bty_node storage, const char *key);

/* The arrays that a storage may have. */
typedef enum bty_uhi_field {
    BTY_FIELD_COUNTS,
    BTY_FIELD_SUMS,
    BTY_FIELD_SQUARES,
    BTY_FIELD_MEANS,
    BTY_FIELD_VARIANCES,
    BTY_UHI_FIELDS
} bty_uhi_field;

typedef struct bty_uhi_storage {
    const char *type;
    const char *keys[BTY_UHI_FIELDS]; /* null for a field that it lacks */
} bty_uhi_storage;

enum {
    BTY_STORAGE_INT,
    BTY_STORAGE_DOUBLE,
    BTY_STORAGE_WEIGHTED,
    BTY_STORAGE_MEAN,
    BTY_STORAGE_WEIGHTED_MEAN,
    BTY_UHI_STORAGES
};
extern const bty_uhi_storage bty_uhi_storages[BTY_UHI_STORAGES];

const bty_uhi_storage *bty_uhi_storage_of(const bty_histogram_info *info);
/* False if the variances of the storage are zeros, or would be taken to be its sums. */
bool bty_uhi_has_variances(const bty_histogram_info *info);
/* One field of every cell, flow included: counts as i64, and the rest as f64. A mean or a variance
 * that is undefined is 0, as other programs have it. Returns NULL after an error. */
void *bty_uhi_own_cells(bty_context *context, bty_document *document, bty_histogram *histogram,
                        bty_uhi_field field);

/* RFC 4648's, with padding. Decoding stops at the first character that is not a digit. */
bty_node bty_encode_base64(bty_document *document, const unsigned char *bytes, size_t length);
unsigned char *bty_decode_base64(bty_document *document, bty_node text, size_t *length);

#endif
