#include "commands/images/reference.h"

#include "input/elements.h"

#include <stdlib.h>

static bool has_white(const reader *from) {
    return from->pages > 0 && (from->stored_type == BTY_U8 || from->stored_type == BTY_U16);
}

/* Between pictures of different depths, or of which one has white as zero, the reference gets the
 * levels that look in the result as its own do. Other samples are numbers, and stay as they are. */
static void match_brightness(const reader *own, const reader *like, bty_array *reference) {
    if (!has_white(own) || !has_white(like))
        return;
    const double white = white_of(own->stored_type);
    const double old_white = like->white > 0 ? like->white : white_of(like->stored_type);
    const bool inverts = own->white_is_zero != like->white_is_zero;
    if (white == old_white && !inverts)
        return;
    const int64_t length = length_of(reference);
    float *levels = allocate((size_t)length, sizeof *levels);
    for (int64_t i = 0; i < length; i++) {
        const double level =
            element_at(reference->type, reference->data, i).real * white / old_white;
        levels[i] = (float)(inverts ? white - level : level);
    }
    free(reference->data);
    *reference = bty_dense(levels, BTY_F32, BTY_HOST, reference->ndim, reference->shape);
}

bty_array load_reference(const retouch *job, const char *path, uint32_t slice_dims) {
    source in = source_for(path);
    value_set like = open_values(job->context, (input_list){job->input->inputs.given, &in, 1},
                                 VALUES_KEEP_MISSING | VALUES_COMPANION);
    check_levels(&like.first);
    bty_array loaded = load_values(&like);
    if (like.first.column_major)
        make_contiguous(job->context, &loaded);
    const reader *own = &job->input->first;
    const int64_t colours = own->channels - has_alpha(own);
    const int64_t channels = colours > 1 && ends_in_channels(&like.first, &loaded)
                                 ? loaded.shape[loaded.ndim - 1]
                                 : like.first.channels;
    const int64_t found = channels - has_alpha(&like.first), pixels = length_of(&loaded) / channels;
    if (found != colours && found != 1)
        fail("%s has %d colours, but %s has %d", like.name, (int)found, job->input->name,
             (int)colours);
    int64_t shape[BTY_MAX_DIMS];
    bool is_placed = false;
    for (int dim = 0; dim < job->image.ndim; dim++) {
        shape[dim] = slice_dims >> dim & 1 || is_placed ? 1 : pixels;
        is_placed |= !(slice_dims >> dim & 1);
    }
    if (!is_placed)
        misuse("--per leaves no dimension to match along");
    shape[job->image.ndim - 1] *= own->channels;
    const size_t size = bty_type_size(loaded.type), count = (size_t)own->channels;
    char *samples = allocate((size_t)pixels * count, size);
    for (size_t channel = 0; channel < count; channel++)
        copy_elements(samples + channel * size, count * size,
                      (char *)loaded.data + channel % (size_t)found * size, (size_t)channels * size,
                      size, (size_t)pixels);
    bty_array reference = bty_dense(samples, loaded.type, BTY_HOST, job->image.ndim, shape);
    match_brightness(own, &like.first, &reference);
    close_values(&like);
    return reference;
}
