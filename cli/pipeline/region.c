#include "pipeline/region.h"

#include <inttypes.h>

static int stored_dim(const reader *from, int dim) {
    return from->column_major ? from->ndim - 1 - dim : dim;
}

/* An empty bound gives `absent`, and a negative one counts from the end. */
static int64_t crop_bound(const reader *from, const char *begin, const char *end, int64_t length,
                          int64_t absent) {
    if (begin + strspn(begin, " ") >= end)
        return absent;
    const number bound = number_option("--crop", begin, end);
    if (!bound.is_integer)
        misuse("--crop is %s; its bounds must be whole numbers", from->given->crop);
    const i128 index = bound.integer + (bound.integer < 0 ? length : 0);
    char text[SHAPE_CHARS];
    if (index < 0 || index > length)
        fail("--crop %s reaches outside %s, which is %s", from->given->crop, from->in->name,
             format_shape(from, text));
    return (int64_t)index;
}

static void crop(region *self, const reader *from) {
    const char *text = from->given->crop;
    for (int dim = 0;; dim++) {
        const char *end = text + strcspn(text, ",");
        const char *colon = memchr(text, ':', (size_t)(end - text));
        if (!colon)
            misuse("--crop is %s; write it as A:B, or A:B,C:D for two dimensions",
                   from->given->crop);
        if (dim == self->ndim)
            fail("--crop %s has more dimensions than %s", from->given->crop, from->in->name);
        const int at = stored_dim(from, dim);
        self->begin[at] = crop_bound(from, text, colon, self->shape[at], 0);
        self->end[at] = crop_bound(from, colon + 1, end, self->shape[at], self->shape[at]);
        if (self->begin[at] > self->end[at])
            misuse("--crop %s ends before it begins", from->given->crop);
        if (*end == 0)
            return;
        text = end + 1;
    }
}

region region_of(const reader *from) {
    const read_settings *given = from->given;
    const bool sliced = given->per.kind == PER_DIMS && !(from->flags & READ_COMPANION);
    if (!sliced && (!given->crop || from->flags & READ_COMPANION))
        return (region){1, NO_DIM, {INT64_MAX}, {1}, {0}, {INT64_MAX}, 0};
    if (from->ndim == 0 || from->ndim > MAX_REGION_DIMS)
        fail("%s needs an image whose pages are of one size, or an array of 1 to %d dimensions, "
             "which %s is not",
             sliced ? "--per DIM" : "--crop", MAX_REGION_DIMS, from->in->name);
    region self = {.ndim = from->ndim, .slice_dim = NO_DIM, .position = from->rows_before};
    int64_t step = 1;
    for (int dim = self.ndim - 1; dim >= 0; dim--) {
        self.shape[dim] = self.end[dim] = from->shape[stored_dim(from, dim)];
        self.steps[dim] = step;
        step *= self.shape[dim];
    }
    if (given->crop)
        crop(&self, from);
    if (sliced) {
        const int64_t dim = count_option("--per", given->per.text, -self.ndim, self.ndim - 1, 0);
        self.slice_dim = stored_dim(from, (int)(dim < 0 ? dim + self.ndim : dim));
    }
    return self;
}

int64_t region_slices(const region *self) {
    const int dim = self->slice_dim;
    return dim == NO_DIM ? 1 : self->end[dim] - self->begin[dim];
}

/* Takes the largest box that starts the rows that are left, and returns whether the region has any
 * of it. */
static bool take_box(region *self, int64_t rows, int64_t *done, box *out) {
    const int64_t left = rows - *done;
    int64_t taken = 0;
    bool any = true;
    *out = (box){.first_row = *done};
    for (int dim = 0; dim < self->ndim; dim++) {
        const int64_t step = self->steps[dim];
        const int64_t index = self->position / step % self->shape[dim];
        int64_t end = taken ? self->shape[dim] : index + 1;
        if (!taken && self->position % step == 0 && left >= step) {
            end = left / step < self->shape[dim] - index ? index + left / step : self->shape[dim];
            taken = (end - index) * step;
        }
        const int64_t begin = index > self->begin[dim] ? index : self->begin[dim];
        out->shape[dim] = (end < self->end[dim] ? end : self->end[dim]) - begin;
        out->first_row += (begin - index) * step;
        out->slice += dim == self->slice_dim ? begin - self->begin[dim] : 0;
        any = any && out->shape[dim] > 0;
    }
    self->position += taken;
    *done += taken;
    return any;
}

bool next_box(region *self, int64_t rows, int64_t *done, box *out) {
    while (*done < rows)
        if (take_box(self, rows, done, out))
            return true;
    return false;
}

bty_array box_view(const region *self, const box *part, field values, int own_channels,
                   int channels) {
    bty_array view = {(char *)values.data + part->first_row * values.stride,
                      values.type,
                      BTY_HOST,
                      self->ndim + 1,
                      {0},
                      {0}};
    for (int dim = 0; dim < self->ndim; dim++) {
        view.shape[dim] = part->shape[dim];
        view.strides[dim] = part->shape[dim] > 1 ? self->steps[dim] * values.stride : 0;
    }
    view.shape[self->ndim] = channels;
    view.strides[self->ndim] = own_channels > 1 ? (int64_t)bty_type_size(values.type) : 0;
    return view;
}
