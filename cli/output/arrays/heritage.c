#include "output/arrays/heritage.h"

#include <stdlib.h>

/* From this orientation on, the stored rows are the picture's columns. */
enum { FIRST_TRANSPOSED = 5 };

const metadata *metadata_of(const array_writer *self) {
    static const metadata none = {.orientation = UPRIGHT};
    return self->like && self->like->about ? self->like->about : &none;
}

const record *keep_record(const array_writer *self, record_kind kind, uint32_t id) {
    record *found = find_record(metadata_of(self), kind, id);
    if (found)
        found->written = true;
    return found;
}

void plan_turn(array_writer *self) {
    const picture size = picture_of(self, "an image");
    self->turns = true;
    self->height = size.height;
    self->width = size.width;
    self->row_length = size.height * size.width * size.channels;
    int64_t *rows = &self->array.shape[self->array.ndim - 2 - (self->like->channels > 1)];
    if (metadata_of(self)->orientation >= FIRST_TRANSPOSED) {
        rows[0] = size.width;
        rows[1] = size.height;
    }
    note("%s cannot say which way is up, so the image is turned upright", self->form->name);
}

void turn_page(const array_writer *self, char *page) {
    const int orientation = metadata_of(self)->orientation;
    const bool transposed = orientation >= FIRST_TRANSPOSED;
    const bool from_bottom =
        orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
    const bool from_right = orientation == 2 || orientation == 3 || orientation >= 7;
    const size_t bytes = (size_t)self->row_length * bty_type_size(self->type);
    const size_t pixel = bytes / (size_t)(self->height * self->width);
    char *stored = copy_text(page, bytes);
    for (int64_t y = 0; y < self->height; y++) {
        for (int64_t x = 0; x < self->width; x++) {
            const int64_t row = from_bottom ? self->height - 1 - y : y;
            const int64_t column = from_right ? self->width - 1 - x : x;
            memcpy(page + (size_t)(transposed ? x * self->height + y : y * self->width + x) * pixel,
                   stored + (size_t)(row * self->width + column) * pixel, pixel);
        }
    }
    free(stored);
}

static void add_name(char list[LIST_CHARS], const char *name) {
    const size_t used = strlen(list);
    if (!strstr(list, name))
        snprintf(list + used, LIST_CHARS - used, "%s%s", used ? ", " : "", name);
}

void mention_losses(const array_writer *self) {
    const metadata *about = metadata_of(self);
    char list[LIST_CHARS] = "";
    for (int i = 0; i < about->count; i++)
        if (!about->records[i].written)
            add_name(list, about->records[i].name);
    const bool has_scale =
        about->resolution_unit != NO_UNIT || about->resolution[0] != 1 || about->resolution[1] != 1;
    if (about->resolution[0] > 0 && has_scale && !self->kept_resolution)
        add_name(list, "resolution");
    if (self->keeps_nodata && self->like->has_nodata && !self->kept_nodata)
        add_name(list, "nodata value");
    if (self->valid && !self->kept_mask)
        add_name(list, "mask");
    if (list[0])
        note("the result, as %s, lacks the input's %s", self->form->name, list);
}
