/* Turns missing samples into NaN: those of the nodata value, and those that a mask hides. */
#include "input/reader.h"

#include <float.h>
#include <strings.h>

enum { MARKED_SAMPLES = 1 << 17 };

void settle_nodata(reader *self) {
    const char *text = self->flags & READ_COMPANION ? NULL : self->given->nodata;
    if (text) {
        self->has_nodata = strcasecmp(text, "none") != 0 && strcasecmp(text, "nan") != 0;
        self->has_mask = self->has_mask && strcasecmp(text, "none") != 0;
        self->nodata_is_rounded = false;
    }
    if (text && self->has_nodata)
        self->nodata = number_option("--nodata", text, strchr(text, 0));
    for (int i = 0; marks_missing(self) && i < self->field_count; i++)
        if (self->types[i] != BTY_F64)
            self->types[i] = is_float_type(self->types[i]) ? BTY_F32 : 0;
}

/* Floats of 32 bits meet the marker as they would store it: -3.4e38 is not one of them. A file's
 * own marker matches within GDAL's tolerance. That grows without bound where the sum overflows, so
 * that -3.40282e38 stands for the least float. */
bool is_nodata(const reader *self, bty_type type, number value) {
    const number marker = self->nodata;
    if (!self->has_nodata || (value.is_integer && marker.is_integer))
        return self->has_nodata && value.integer == marker.integer;
    const double tolerance = self->nodata_is_rounded && !value.is_integer ? 2 * FLT_EPSILON : 0;
    if (type != BTY_F32)
        return value.real == marker.real ||
               fabs(value.real - marker.real) < tolerance * fabs(value.real + marker.real);
    const float sample = (float)value.real;
    const float rounded = (float)marker.real;
    return sample == rounded ||
           fabsf(sample - rounded) < (float)tolerance * fabsf(sample + rounded);
}

/* Integers stay as they are if none is missing. */
static field mark(reader *self, int index, int64_t rows) {
    const field stored = self->unmarked.fields[index];
    const bty_type type = self->types[index] ? self->types[index] : BTY_F64;
    if (!self->marked[index])
        self->marked[index] = allocate(MARKED_SAMPLES + (size_t)self->channels, sizeof(double));
    bool any = false;
    bool exact = true;
    int64_t at = 0;
    for (int64_t row = 0; row < rows; row++) {
        for (int channel = 0; channel < self->channels; channel++) {
            const number value =
                element_at(stored.type, (const char *)stored.data + row * stored.stride, channel);
            const bool missing =
                (self->has_mask && self->unmarked.valid && !self->unmarked.valid[row]) ||
                is_nodata(self, stored.type, value);
            any |= missing;
            exact &= missing || !value.is_integer || fabs(value.real) < 0x1p53;
            if (type == BTY_F32)
                ((float *)self->marked[index])[at++] = missing ? NAN : (float)value.real;
            else
                ((double *)self->marked[index])[at++] = missing ? NAN : value.real;
        }
    }
    if (!any && !self->types[index])
        return stored;
    if (!exact)
        fail("%s has nodata among integers of 2^53 or more, which cannot be told apart from it "
             "exactly; give --nodata none",
             self->in->name);
    return (field){self->marked[index], type, self->channels * (int64_t)bty_type_size(type),
                   stored.whole_numbers || !is_float_type(stored.type)};
}

bool next_marked_chunk(reader *self, chunk *out) {
    if (self->unmarked.rows == 0 && !self->format->next(self, &self->unmarked))
        return false;
    const int64_t most = MARKED_SAMPLES / self->channels + 1;
    *out = self->unmarked;
    out->rows = out->rows < most ? out->rows : most;
    for (int i = 0; i < self->field_count; i++)
        out->fields[i] = mark(self, i, out->rows);
    skip_rows(self, &self->unmarked, out->rows);
    return true;
}
