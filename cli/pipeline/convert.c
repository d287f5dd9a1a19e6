#include "pipeline/convert.h"

#include "app/numbers.h"
#include "app/report.h"
#include "pipeline/ranks.h"

#include <math.h>
#include <string.h>

void add_to_census(type_census *self, field values, int64_t rows) {
    const bty_type type =
        is_float_type(values.type) && values.whole_numbers ? BTY_I64 : values.type;
    self->of_type[type]++;
    self->real += is_float_type(type);
    for (int64_t row = 0; values.type == BTY_U64 && !self->beyond_i64 && row < rows; row++)
        self->beyond_i64 = *(const uint64_t *)row_of(values, row) > INT64_MAX;
}

void sum_census_over_ranks(type_census *self) {
    sum_over_ranks(self->of_type, COUNT_OF(self->of_type));
    sum_over_ranks(&self->real, 1);
    sum_over_ranks(&self->beyond_i64, 1);
}

bty_type wide_type_of(const type_census *self) {
    return self->real ? BTY_F64 : self->beyond_i64 ? BTY_U64 : BTY_I64;
}

bty_type narrow_type_of(const type_census *self) {
    int64_t all = 0;
    for (bty_type type = BTY_BOOL; type <= BTY_F64; type++)
        all += self->of_type[type];
    for (bty_type type = BTY_BOOL; type <= BTY_F64; type++)
        if (self->of_type[type] == all)
            return type;
    return self->of_type[BTY_I16] + self->of_type[BTY_I32] == all ? BTY_I32 : wide_type_of(self);
}

/* The types that text comes in take no call. */
static inline number number_at(field values, int64_t row) {
    const void *at = row_of(values, row);
    switch (values.type) {
    case BTY_I16: return (number){true, *(const int16_t *)at, *(const int16_t *)at};
    case BTY_I32: return (number){true, *(const int32_t *)at, *(const int32_t *)at};
    case BTY_I64: return (number){true, *(const int64_t *)at, (double)*(const int64_t *)at};
    case BTY_F64: return (number){false, 0, *(const double *)at};
    default: return element_at(values.type, at, 0);
    }
}

static inline void copy_element(field to, int64_t place, field from, int64_t row, size_t size) {
    if (size == sizeof(uint64_t))
        memmove((void *)row_of(to, place), row_of(from, row), sizeof(uint64_t));
    else if (size == sizeof(uint32_t))
        memmove((void *)row_of(to, place), row_of(from, row), sizeof(uint32_t));
    else
        memmove((void *)row_of(to, place), row_of(from, row), size);
}

/* Returns the first row that the type cannot hold, or `end`. */
static int64_t convert_slice(field from, int64_t begin, int64_t end, field to) {
    const size_t size = bty_type_size(to.type);
    if (from.type == to.type) {
        const bool dense = from.stride == (int64_t)size && to.stride == from.stride;
        if (dense && begin < end)
            memcpy((void *)row_of(to, begin), row_of(from, begin), (size_t)(end - begin) * size);
        for (int64_t row = begin; !dense && row < end; row++)
            copy_element(to, row, from, row, size);
        return end;
    }
    for (int64_t row = begin; row < end; row++) {
        const number value = number_at(from, row);
        void *out = (void *)row_of(to, row);
        if (to.type == BTY_F64) {
            if (value.is_integer && fabs(value.real) >= 0x1p53 && (i128)value.real != value.integer)
                return row;
            *(double *)out = value.real;
        } else if (to.type == BTY_U64 && value.real < 0) {
            return row;
        } else {
            const int64_t whole = value.is_integer || isnan(value.real) ? 0 : (int64_t)value.real;
            store_integer(to.type, out, 0, (uint64_t)(value.integer + whole));
        }
    }
    return end;
}

void convert_rows(const char *name, field from, int64_t rows, field to, int threads) {
    const int slices = threads_for_rows(threads, rows);
    int64_t refused = rows;
#pragma omp parallel for if (slices > 1) num_threads(slices) reduction(min : refused)
    for (int slice = 0; slice < slices; slice++) {
        const int64_t end = slice_start(rows, slice + 1, slices);
        const int64_t stop = convert_slice(from, slice_start(rows, slice, slices), end, to);
        refused = stop < end && stop < refused ? stop : refused;
    }
    if (refused == rows)
        return;
    if (to.type == BTY_U64)
        fail("%s: no one type holds both negative integers and those from 2^63 on", name);
    fail("%s: the integer %s is among fractions or missing values, and a double cannot hold it "
         "exactly",
         name, format_integer(number_at(from, refused).integer, (char[NUMBER_CHARS]){0}));
}

bool is_missing_at(field values, int64_t row) {
    return isnan(number_at(values, row).real);
}

int64_t count_missing(field values, int64_t rows, int threads) {
    const int team = threads_for_rows(threads, rows);
    int64_t missing = 0;
    if (!is_float_type(values.type))
        return 0;
#pragma omp parallel for if (team > 1) num_threads(team) reduction(+ : missing)
    for (int64_t row = 0; row < rows; row++)
        missing += isnan(number_at(values, row).real) != 0;
    return missing;
}

void drop_missing(field values, int64_t rows, field kept) {
    const size_t size = bty_type_size(kept.type);
    for (int64_t row = 0, place = 0; row < rows; row++) {
        copy_element(kept, place, kept, row, size);
        place += !is_missing_at(values, row);
    }
}
