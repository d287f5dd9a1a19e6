/* libtiff on a source, and its errors. */
#include "input/tiff/tiff.h"

static _Thread_local char latest_error[256];
static _Thread_local bool samples_made_up;

static void on_error(const char *module, const char *message, va_list arguments) {
    (void)module;
    vsnprintf(latest_error, sizeof latest_error, message, arguments);
}

/* Most warnings are of unknown tags. These codecs' are of data that they could not decode. */
static void on_warning(const char *module, const char *message, va_list arguments) {
    if (module && (strcmp(module, "JPEGLib") == 0 || strncmp(module, "Fax", 3) == 0)) {
        on_error(module, message, arguments);
        samples_made_up = true;
    }
}

void catch_tiff_errors(void) {
    static bool caught;
    if (caught)
        return;
    TIFFSetErrorHandler(on_error);
    TIFFSetWarningHandler(on_warning);
    caught = true;
}

const char *tiff_error(void) {
    return latest_error[0] ? latest_error : "it is cut short";
}

void require_tiff(const tiff_handle *self, bool succeeded) {
    if (!succeeded || samples_made_up)
        fail("%s: damaged or unsupported TIFF: %s", self->in->name, tiff_error());
    latest_error[0] = 0;
}

static tmsize_t read_bytes(thandle_t handle, void *out, tmsize_t wanted) {
    tiff_handle *self = handle;
    const uint64_t left = self->position < self->in->end ? self->in->end - self->position : 0;
    const size_t bytes = (uint64_t)wanted < left ? (size_t)wanted : left;
    if (bytes > 0)
        memcpy(out, self->in->buffer + self->position, bytes);
    self->position += bytes;
    return (tmsize_t)bytes;
}

static toff_t size_of(thandle_t handle) {
    return ((tiff_handle *)handle)->in->end;
}

static toff_t seek(thandle_t handle, toff_t offset, int whence) {
    tiff_handle *self = handle;
    return self->position = offset + (whence == SEEK_CUR   ? self->position
                                      : whence == SEEK_END ? size_of(self)
                                                           : 0);
}

static int leave_open(thandle_t handle) {
    (void)handle;
    return 0;
}

static int map(thandle_t handle, void **bytes, toff_t *size) {
    *bytes = ((tiff_handle *)handle)->in->buffer;
    *size = size_of(handle);
    return 1;
}

static void leave_mapped(thandle_t handle, void *bytes, toff_t size) {
    (void)handle, (void)bytes, (void)size;
}

void open_tiff_handle(tiff_handle *self, const source *in) {
    *self = (tiff_handle){.in = in};
    self->tiff = TIFFClientOpen(in->name, "r", self, read_bytes, read_bytes, seek, leave_open,
                                size_of, map, leave_mapped);
    require_tiff(self, self->tiff != NULL);
}
