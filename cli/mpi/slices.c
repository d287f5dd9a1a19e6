#include "mpi/slices.h"

#include "app/cleanup.h"
#include "app/temporary.h"
#include "mpi/world.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

/* The planes of an array in Fortran order are not stretches of its file. Each rank maps it whole,
 * and touches only its own. */
bty_array read_slice(const read_settings *given, bool by_planes, value_set *input) {
    const input_list inputs = list_inputs(given);
    source *in = inputs.sources;
    const bool transposed = describe_input(in, given, 0).column_major;
    in->share.by_planes = by_planes;
    in->share.total = transposed ? 0 : in->share.total;
    *input = open_values(world_context, inputs, VALUES_KEEP_MISSING | VALUES_READ_ONLY);
    const bty_array samples = load_values(input);
    if (!transposed)
        return samples;
    const i128 planes = samples.shape[0];
    return cut(samples, 0, (int64_t)(planes * ranks.rank / ranks.count),
               (int64_t)(planes * (ranks.rank + 1) / ranks.count));
}

void close_slice(value_set *input) {
    close_values(input);
    free(input->inputs.sources);
}

static char *header_of(const array_form *form, const bty_array *whole, size_t *length) {
    char *header = NULL;
    FILE *stream = open_text_stream(&header, length);
    begin_array(stream, form, whole, (heritage){0});
    close_text_stream(stream);
    return header;
}

/* The header goes in last, so that what a killed job leaves is no .npy file. */
static void write_together(const output_settings *given, FILE *stream, const char *path,
                           const array_form *form, const bty_array *whole, const bty_array *own,
                           int64_t first) {
    const size_t size = bty_type_size(own->type);
    size_t header_bytes = 0;
    char *header = header_of(form, whole, &header_bytes);
    const int descriptor = open(path, O_WRONLY);
    if (descriptor < 0 && errno == ENOENT)
        fail("cannot write %s: its folder must be one that all ranks share", given->path);
    if (descriptor < 0 ||
        !write_at(descriptor, own->data, (size_t)own->shape[0] * size,
                  header_bytes + (size_t)first * size) ||
        fsync(descriptor) != 0 || close(descriptor) != 0)
        fail("cannot write %s: %s", given->path, strerror(errno));
    check_world(bty_mpi_agree(world, BTY_OK, NULL));
    fwrite(header, 1, header_bytes, stream);
    free(header);
}

static void write_part(void *writer, const bty_array *part) {
    write_samples(writer, part->data, part->shape[0]);
}

void write_slices(const output_settings *given, FILE *stream, const array_form *form,
                  const bty_array *slice, const reader *like) {
    const bty_array own = bty_vector(slice->data, slice->type, BTY_HOST, length_of(slice));
    bty_array whole = *slice;
    int64_t first = 0;
    check_world(bty_mpi_locate(world, slice->shape[0], &first, &whole.shape[0]));
    for (int dim = 1; dim < slice->ndim; dim++)
        first *= slice->shape[dim];
    /* An empty array may have planes that no rank holds. */
    if (like && like->ndim > 0)
        whole.shape[0] = like->shape[0];

    char path[2 * PATH_MAX] = "";
    if (form->is_plain && unfinished_file())
        snprintf(path, sizeof path, "%s", unfinished_file());
    const bty_array text = bty_vector(path, BTY_U8, BTY_HOST, sizeof path);
    check_world(bty_mpi_broadcast(world, &text, 0));
    if (path[0]) {
        write_together(given, stream, path, form, &whole, &own, first);
    } else {
        array_writer writer = {0};
        if (is_first_rank())
            writer = begin_array(stream, form, &whole, (heritage){.input = like});
        ranks.relay(&own, write_part, &writer);
        if (is_first_rank())
            end_array(&writer);
    }
    close_output(stream);
}
