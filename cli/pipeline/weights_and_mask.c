#include "pipeline/weights_and_mask.h"

companion companion_for(const char *name, const char *path) {
    return (companion){.option = name, .in = path ? source_for(path) : (source){0}};
}

static bool is_transposed(const reader *from) {
    return from->column_major && from->ndim > 1;
}

static void pass_rows(companion *self, const reader *samples, int64_t rows) {
    for (int64_t taken = 0; rows > 0; rows -= taken) {
        taken = companion_rows(self, samples, rows);
        take_companion(self, taken);
    }
}

void begin_companion(companion *self, const reader *samples, bool again) {
    if (!self->in.path)
        return;
    self->in.keep = true;
    self->from = open_reader(&self->in, samples->given,
                             READ_COMPANION | (owns(samples->in) ? 0 : READ_QUIETLY) |
                                 (again || self->in.recording ? READ_AGAIN : 0));
    self->rest.rows = 0;
    const reader *own = &self->from;
    const char *name = samples->in->name;
    if (own->channels != 1 && own->channels != samples->channels)
        fail("%s %s has %d channels, but %s has %d", self->option, self->in.name, own->channels,
             name, samples->channels);
    char shapes[2][SHAPE_CHARS];
    const bool one_page = own->ndim == 2 && samples->pages > 1 && samples->ndim == 3 &&
                          memcmp(own->shape, samples->shape + 1, 2 * sizeof *own->shape) == 0;
    self->repeats = one_page ? samples->pages - 1 : 0;
    self->in.keep = (again || one_page) && !own->records;
    if (!one_page && own->ndim > 1 && samples->ndim > 1 &&
        strcmp(format_shape(own, shapes[0]), format_shape(samples, shapes[1])) != 0)
        fail("%s %s is %s, but %s is %s", self->option, self->in.name, shapes[0], name, shapes[1]);
    if (is_transposed(own) != is_transposed(samples))
        fail("only one of %s and %s is in Fortran order; save both in the same order",
             self->in.name, name);
    pass_rows(self, samples, samples->rows_before);
}

static bool has_rows(companion *self) {
    return self->rest.rows > 0 || next_chunk(&self->from, &self->rest);
}

int64_t companion_rows(companion *self, const reader *samples, int64_t wanted) {
    if (!self->in.path)
        return wanted;
    if (!has_rows(self) && self->repeats-- > 0) {
        close_reader(&self->from);
        rewind_input(&self->in, &self->from);
        self->from = open_reader(&self->in, samples->given, self->from.flags | READ_QUIETLY);
    }
    if (!has_rows(self))
        fail("%s %s has fewer values than %s", self->option, self->in.name, samples->in->name);
    return self->rest.rows < wanted ? self->rest.rows : wanted;
}

field take_companion(companion *self, int64_t rows) {
    if (!self->in.path)
        return (field){0};
    const field taken = self->rest.fields[0];
    skip_rows(&self->from, &self->rest, rows);
    return taken;
}

void end_companion(companion *self, const reader *samples, bool again) {
    if (!self->in.path)
        return;
    pass_rows(self, samples, samples->rows_after);
    if (has_rows(self))
        fail("%s %s has more values than %s", self->option, self->in.name, samples->in->name);
    close_reader(&self->from);
    if (again)
        rewind_input(&self->in, &self->from);
    else
        close_input(&self->in);
}
