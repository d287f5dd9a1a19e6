/* UHI's kinds of storage, and a histogram's numbers as their arrays. */
#include "uhi/parts.h"

#include <math.h>

const bty_uhi_storage bty_uhi_storages[BTY_UHI_STORAGES] = {
    [BTY_STORAGE_INT] = {"int", {[BTY_FIELD_COUNTS] = "values"}},
    [BTY_STORAGE_DOUBLE] = {"double", {[BTY_FIELD_SUMS] = "values"}},
    [BTY_STORAGE_WEIGHTED] = {"weighted", {[BTY_FIELD_SUMS] = "values", "variances"}},
    [BTY_STORAGE_MEAN] = {"mean", {"counts", [BTY_FIELD_MEANS] = "values", "variances"}},
    [BTY_STORAGE_WEIGHTED_MEAN] = {
        "weighted_mean",
        {NULL, "sum_of_weights", "sum_of_weights_squared", "values", "variances"}}};

const bty_uhi_storage *bty_uhi_storage_of(const bty_histogram_info *info) {
    if (info->statistics >> BTY_MEAN & 1)
        return &bty_uhi_storages[info->weighting ? BTY_STORAGE_WEIGHTED_MEAN : BTY_STORAGE_MEAN];
    return &bty_uhi_storages[info->squares     ? BTY_STORAGE_WEIGHTED
                             : info->weighting ? BTY_STORAGE_DOUBLE
                                               : BTY_STORAGE_INT];
}

bool bty_uhi_has_variances(const bty_histogram_info *info) {
    return (info->squares || !info->weighting) &&
           (info->statistics >> BTY_MEAN & 1) == (info->statistics >> BTY_VARIANCE & 1);
}

void *bty_uhi_own_cells(bty_context *context, bty_document *document, bty_histogram *histogram,
                        bty_uhi_field field) {
    static const bty_quantity quantities[] = {BTY_COUNTS, BTY_SUMS, BTY_SQUARES};
    bty_histogram_info info = BTY_INIT(info);
    bty_histogram_describe(context, histogram, &info);
    int64_t count = info.slices;
    for (int i = 0; i < info.axis_count; i++)
        count *= info.axes[i].bins + 2;
    double *cells = bty_document_allocate(document, count, sizeof *cells);
    if (!cells || (field == BTY_FIELD_SQUARES && !info.squares) ||
        (field == BTY_FIELD_VARIANCES && !bty_uhi_has_variances(&info)))
        return cells;
    const bty_array out =
        bty_vector(cells, field == BTY_FIELD_COUNTS ? BTY_I64 : BTY_F64, BTY_HOST, count);
    const bty_statistic_options options = {sizeof options, BTY_READ_FLOW, 1};
    const bty_status status =
        field < BTY_FIELD_MEANS
            ? bty_histogram_read(context, histogram, quantities[field], BTY_READ_FLOW, &out)
            : bty_histogram_statistic(context, histogram,
                                      field == BTY_FIELD_MEANS ? BTY_MEAN : BTY_VARIANCE, &options,
                                      &out);
    for (int64_t i = 0; field >= BTY_FIELD_MEANS && i < count; i++)
        cells[i] = isnan(cells[i]) ? 0 : cells[i];
    return bty_document_check(document, context, status) ? cells : NULL;
}
