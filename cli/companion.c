#include "companion.h"

companion companion_for(const char *option, const char *path) {
    return (companion){.option = option, .in = path ? source_for(path) : (source){0}};
}

void begin_companion(companion *self, const reader *samples, bool again) {
    if (!self->in.path)
        return;
    self->in.keep = again;
    self->from = open_reader(&self->in, samples->given, false);
    self->rest.rows = 0;
    const reader *own = &self->from;
    const char *name = samples->in->name;
    if (own->channels != 1 && own->channels != samples->channels)
        fail("%s %s has %d channels, but %s has %d", self->option, self->in.name, own->channels,
             name, samples->channels);
    if (strchr(own->shape, 'x') && strchr(samples->shape, 'x') &&
        strcmp(own->shape, samples->shape) != 0)
        fail("%s %s is %s, but %s is %s", self->option, self->in.name, own->shape, name,
             samples->shape);
    if (own->column_major != samples->column_major)
        fail("only one of %s and %s is in Fortran order; save both in the same order",
             self->in.name, name);
}

static bool has_rows(companion *self) {
    return self->rest.rows > 0 || self->from.format->next(&self->from, &self->rest);
}

int64_t companion_rows(companion *self, const reader *samples, int64_t wanted) {
    if (!self->in.path)
        return wanted;
    if (!has_rows(self))
        fail("%s %s has fewer values than %s", self->option, self->in.name, samples->in->name);
    return self->rest.rows < wanted ? self->rest.rows : wanted;
}

const bty_array *take_companion(companion *self, const reader *samples, int64_t rows,
                                bty_array *view) {
    if (!self->in.path)
        return NULL;
    *view = bty_dense(self->rest.data, self->rest.type, BTY_HOST, 2,
                      (const int64_t[]){rows, self->from.channels});
    self->rest.data = (const char *)self->rest.data + rows * view->strides[0];
    self->rest.rows -= rows;
    view->shape[1] = samples->channels;
    view->strides[1] *= self->from.channels > 1;
    return view;
}

void end_companion(companion *self, const reader *samples, bool again) {
    if (!self->in.path)
        return;
    if (has_rows(self))
        fail("%s %s has more values than %s", self->option, self->in.name, samples->in->name);
    close_reader(&self->from);
    if (again)
        source_rewind(&self->in);
    else
        source_close(&self->in);
}
