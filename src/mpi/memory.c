/* One call's temporary memory, and getting arrays to the host and back. */
#include "mpi/team.h"

bty_status bty_team_acquire(bty_mpi_team *team, bty_space space, int64_t bytes, void *memory) {
    bty_arena_block *block = bty_arena_add(team->context, &team->arena, space, (size_t)bytes);
    BTY_TRY(bty_local(
        team, block ? bty_memory_allocate(team->context, space, (size_t)bytes, &block->memory)
                    : BTY_ERROR_MEMORY));
    memcpy(memory, &block->memory, sizeof block->memory);
    return BTY_OK;
}

bty_status bty_team_acquire_vector(bty_mpi_team *team, bty_type type, bty_space space,
                                   int64_t length, bty_array *vector) {
    *vector = bty_vector(NULL, type, space, length);
    return bty_team_acquire(team, space, length * bty_size_of(type), &vector->data);
}

void bty_team_drop(bty_mpi_team *team, const void *memory) {
    bty_arena_drop(team->context, &team->arena, memory, bty_memory_release);
}

bty_status bty_team_finish(bty_mpi_team *team, bty_status status) {
    bty_arena_clear(team->context, &team->arena, bty_memory_release);
    team->transfers = NULL;
    team->transfer_count = team->transfer_room = 0;
    return status;
}

bty_status bty_team_length(bty_mpi_team *team, const bty_array *array, const char *name,
                           int64_t *length) {
    const bty_status status = bty_array_length(team->context, array, length);
    if (status == BTY_OK)
        return status;
    const char *text = bty_context_error(team->context);
    const size_t unnamed = strlen("array");
    return strncmp(text, "array", unnamed) == 0
               ? BTY_FAIL(team, status, "%s%s", name, text + unnamed)
               : BTY_FAIL(team, status, "%s", text);
}

static bool is_contiguous(const bty_array *array, int64_t length) {
    const bty_array dense = bty_dense(NULL, array->type, array->space, array->ndim, array->shape);
    for (int dim = 0; length > 0 && dim < array->ndim; dim++)
        if (array->shape[dim] > 1 && array->strides[dim] != dense.strides[dim])
            return false;
    return true;
}

bty_status bty_team_output(bty_mpi_team *team, const bty_array *out, const char *name,
                           bty_type type, bty_array *vector) {
    int64_t length = 0;
    BTY_TRY(bty_team_measure(team, out, name, &length));
    if (out->type != type)
        return BTY_FAIL(team, BTY_ERROR_ARGUMENT, "%s is %s, not %s", name,
                        bty_type_name(out->type), bty_type_name(type));
    if (!is_contiguous(out, length))
        return BTY_FAIL(team, BTY_ERROR_ARGUMENT, "%s is not contiguous", name);
    *vector = bty_vector(out->data, type, out->space, length);
    return BTY_OK;
}

static uintptr_t end_of(const bty_array *vector) {
    return (uintptr_t)vector->data + (uintptr_t)(vector->shape[0] * vector->strides[0]);
}

bty_status bty_team_check_apart(bty_mpi_team *team, const bty_array *a, const bty_array *b) {
    if (a->shape[0] > 0 && b->shape[0] > 0 && (uintptr_t)a->data < end_of(b) &&
        (uintptr_t)b->data < end_of(a))
        return BTY_FAIL(team, BTY_ERROR_ARGUMENT, "an output overlaps another array");
    return BTY_OK;
}

bty_status bty_team_upload(bty_mpi_team *team, const bty_array *array, bty_space space,
                           bty_array *vector) {
    int64_t length = 0;
    BTY_TRY(bty_team_measure(team, array, "an input", &length));
    bty_array brought = bty_vector(array->data, array->type, space, length);
    if (array->space != space || !is_contiguous(array, length)) {
        BTY_TRY(bty_team_acquire_vector(team, array->type, space, length, &brought));
        BTY_TRY(bty_local(team, bty_array_copy(team->context, array, &brought)));
    }
    *vector = brought;
    return BTY_OK;
}

bty_status bty_team_allocate_output(bty_mpi_team *team, const bty_array *out, bty_array *staged) {
    *staged = *out;
    return out->space == BTY_HOST
               ? BTY_OK
               : bty_team_acquire_vector(team, out->type, BTY_HOST, out->shape[0], staged);
}

bty_status bty_team_download(bty_mpi_team *team, const bty_array *staged, const bty_array *out) {
    return staged->data == out->data ? BTY_OK
                                     : bty_local(team, bty_array_copy(team->context, staged, out));
}

bty_array bty_team_cut(bty_array array, int dim, int64_t begin, int64_t end) {
    if (begin < end && array.data)
        array.data = (char *)array.data + begin * array.strides[dim];
    array.shape[dim] = end - begin;
    return array;
}
