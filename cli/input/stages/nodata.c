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
    for (int i = 0; marks_missing(self) && i < sample_fields(self); i++)
        if (self->picks[i].type != BTY_F64)
            self->picks[i].type = is_float_type(self->picks[i].type) ? BTY_F32 : 0;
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
    const bty_type type = self->picks[index].type ? self->picks[index].type : BTY_F64;
    field *memory = &self->marked[self->field_count + index];
    if (!memory->data)
        memory->data = allocate(MARKED_SAMPLES + (size_t)self->channels, sizeof(double));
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
                ((float *)memory->data)[at++] = missing ? NAN : (float)value.real;
            else
                ((double *)memory->data)[at++] = missing ? NAN : value.real;
        }
    }
    if (!any && !self->picks[index].type)
        return stored;
    if (!exact)
        fail("%s has nodata among integers of 2^53 or more, which cannot be told apart from it "
             "exactly; give --nodata none",
             self->in->name);
    return (field){memory->data, type, self->channels * (int64_t)bty_type_size(type),
                   stored.whole_numbers || !is_float_type(stored.type)};
}

bool next_marked_chunk(reader *self, chunk *out) {
    if (!self->marked)
        self->marked = allocate(2 * (size_t)self->field_count, sizeof *self->marked);
    self->unmarked.fields = self->fields;
    if (self->unmarked.rows == 0 && !self->format->next(self, &self->unmarked))
        return false;
    const int64_t most = MARKED_SAMPLES / self->channels + 1;
    *out = self->unmarked;
    out->rows = out->rows < most ? out->rows : most;
    out->fields = self->marked;
    for (int i = 0; i < self->field_count; i++)
        out->fields[i] = i < sample_fields(self) && self->fields[i].type != TEXT_TYPE
                             ? mark(self, i, out->rows)
                             : self->fields[i];
    skip_rows(self, &self->unmarked, out->rows);
    return true;
}
