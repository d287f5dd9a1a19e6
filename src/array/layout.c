#include "array/layout.h"

#include "array/lines.h"

/* A broadcast dimension goes outermost, so that the inner ones stay contiguous. */
static uint64_t sort_key(const bty_array *array, int dim) {
    const int64_t stride = array->strides[dim];
    return (stride < 0 ? 0 - (uint64_t)stride : (uint64_t)stride) - 1;
}

/* Lists the dimensions longer than 1, by falling stride, and returns their number. */
static int order_dims(const bty_array *array, int *order) {
    int count = 0;
    for (int dim = 0; dim < array->ndim; dim++) {
        if (array->shape[dim] == 1)
            continue;
        int place = count++;
        for (; place > 0 && sort_key(array, order[place - 1]) < sort_key(array, dim); place--)
            order[place] = order[place - 1];
        order[place] = dim;
    }
    return count;
}

static void copy_dim(bty_layout *layout, int to, int from) {
    layout->shape[to] = layout->shape[from];
    layout->slice_steps[to] = layout->slice_steps[from];
    for (int i = 0; i < layout->operand_count; i++)
        layout->operands[i].strides[to] = layout->operands[i].strides[from];
}

static void merge_last_dim_if_possible(bty_layout *layout) {
    const int inner = layout->ndim - 1;
    const int64_t length = layout->shape[inner];
    bool continues = layout->slice_steps[inner - 1] == layout->slice_steps[inner] * length;
    for (int i = 0; i < layout->operand_count; i++) {
        const int64_t *strides = layout->operands[i].strides;
        continues = continues && strides[inner - 1] == strides[inner] * length;
    }
    if (continues) {
        layout->shape[inner] *= layout->shape[inner - 1];
        copy_dim(layout, inner - 1, inner);
        layout->ndim--;
    }
}

static void append_dim(bty_layout *layout, const bty_array *const *arrays, int dim,
                       int64_t slice_step) {
    const int64_t length = arrays[0]->shape[dim];
    const bool reverse = arrays[0]->strides[dim] < 0 && slice_step == 0;
    const int last = layout->ndim++;
    layout->shape[last] = length;
    layout->slice_steps[last] = slice_step;
    for (int i = 0; i < layout->operand_count; i++) {
        const int64_t stride = arrays[i]->strides[dim];
        layout->operands[i].data += reverse ? stride * (length - 1) : 0;
        layout->operands[i].strides[last] = reverse ? -stride : stride;
    }
    if (last > 0)
        merge_last_dim_if_possible(layout);
}

void bty_layout_init(bty_layout *layout, const bty_array *const *arrays, int count,
                     uint32_t slice_dims, int64_t first_slice) {
    memset(layout, 0, offsetof(bty_layout, operands));
    layout->operand_count = count;
    layout->first_slice = first_slice;
    for (int i = 0; i < count; i++)
        layout->operands[i] = (bty_operand){arrays[i]->data, arrays[i]->type, {0}};

    const bty_lines slices = bty_regular_lines(arrays[0], slice_dims);
    int order[BTY_MAX_DIMS];
    const int dims = order_dims(arrays[0], order);
    for (int i = 0; i < dims; i++)
        append_dim(layout, arrays, order[i], slices.steps[order[i]]);

    for (; layout->ndim < 2; layout->ndim++) {
        copy_dim(layout, 1, 0);
        layout->shape[0] = 1;
        layout->slice_steps[0] = 0;
    }
}

int64_t bty_layout_samples(const bty_layout *layout) {
    int64_t samples = 1;
    for (int dim = 0; dim < layout->ndim; dim++)
        samples *= layout->shape[dim];
    return samples;
}

int64_t bty_layout_slices(const bty_layout *layout) {
    int64_t slices = 1;
    for (int dim = 0; dim < layout->ndim; dim++)
        slices *= layout->slice_steps[dim] ? layout->shape[dim] : 1;
    return slices;
}

int bty_layout_sample_bytes(const bty_layout *layout) {
    int bytes = 0;
    for (int i = 0; i < layout->operand_count; i++)
        bytes += bty_size_of(layout->operands[i].type);
    return bytes;
}

static void copy_layout(const bty_layout *layout, int first, int count, bty_layout *copy) {
    memcpy(copy, layout, offsetof(bty_layout, operands));
    memcpy(copy->operands, &layout->operands[first], (size_t)count * sizeof(bty_operand));
    copy->operand_count = count;
}

void bty_layout_select(const bty_layout *layout, int operand, bty_layout *selected) {
    copy_layout(layout, operand, 1, selected);
}

/* A piece spans `length` indices of dimension `dim`, all of later dimensions, and one of
 * earlier. */
typedef struct cut {
    int dim;
    int64_t length, per_line;
} cut;

static cut find_cut(const bty_layout *layout, int64_t max_samples) {
    int dim = layout->ndim - 1;
    for (; dim > 0 && layout->shape[dim] <= max_samples; dim--)
        max_samples /= layout->shape[dim];
    return (cut){dim, max_samples, (layout->shape[dim] - 1) / max_samples + 1};
}

int64_t bty_piece_count(const bty_layout *layout, int64_t max_samples) {
    const cut where = find_cut(layout, max_samples);
    int64_t count = where.per_line;
    for (int dim = 0; dim < where.dim; dim++)
        count *= layout->shape[dim];
    return count;
}

static void narrow(bty_layout *layout, int dim, int64_t start, int64_t length) {
    layout->shape[dim] = bty_min(length, layout->shape[dim] - start);
    layout->first_slice += start * layout->slice_steps[dim];
    for (int i = 0; i < layout->operand_count; i++)
        layout->operands[i].data += start * layout->operands[i].strides[dim];
}

void bty_layout_take_head(bty_layout *layout, int parts, bty_layout *head) {
    int dim = 0;
    for (int inner = 1; inner < layout->ndim && layout->shape[dim] < parts; inner++)
        dim = layout->shape[inner] > layout->shape[dim] ? inner : dim;
    const int64_t length = bty_max(layout->shape[dim] / parts, 1);
    copy_layout(layout, 0, layout->operand_count, head);
    narrow(head, dim, 0, length);
    narrow(layout, dim, length, INT64_MAX);
}

void bty_piece_at(const bty_layout *layout, int64_t max_samples, int64_t index, bty_layout *piece) {
    const cut where = find_cut(layout, max_samples);
    copy_layout(layout, 0, layout->operand_count, piece);
    narrow(piece, where.dim, index % where.per_line * where.length, where.length);
    index /= where.per_line;
    for (int dim = where.dim - 1; dim >= 0; dim--) {
        narrow(piece, dim, index % layout->shape[dim], 1);
        index /= layout->shape[dim];
    }
}

static void pack_operand(const bty_layout *layout, const bty_operand *operand, char *out) {
    const int size = bty_size_of(operand->type);
    int dims = layout->ndim;
    int64_t run = size;
    for (; dims > 0 && operand->strides[dims - 1] == run; dims--)
        run *= layout->shape[dims - 1];
    if (dims == 0) {
        memcpy(out, operand->data, (size_t)run);
        return;
    }
    const int64_t length = layout->shape[dims - 1];
    const int64_t stride = operand->strides[dims - 1];
    const int64_t lines = bty_layout_samples(layout) * size / (run * length);
    for (int64_t line = 0; line < lines; line++) {
        const char *in =
            operand->data + bty_plane_offset(layout->shape, dims - 1, operand->strides, line);
        for (int64_t i = 0; i < length; i++, out += run) {
            if (run == size)
                bty_store_bits(out, size, bty_load_bits(in + i * stride, size));
            else
                memcpy(out, in + i * stride, (size_t)run);
        }
    }
}

size_t bty_layout_pack(bty_layout *layout, char *buffer, const char *address) {
    int64_t used = 0;
    for (int i = 0; i < layout->operand_count; i++) {
        bty_operand *operand = &layout->operands[i];
        used = bty_round_up(used, BTY_PACK_ALIGNMENT);
        pack_operand(layout, operand, buffer + used);
        operand->data = address + used;
        int64_t stride = bty_size_of(operand->type);
        for (int dim = layout->ndim - 1; dim >= 0; dim--) {
            operand->strides[dim] = stride;
            stride *= layout->shape[dim];
        }
        used += stride;
    }
    return (size_t)used;
}
