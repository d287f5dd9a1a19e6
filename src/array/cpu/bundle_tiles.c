/* Moves a bundle's elements between their arrays and its tiles. */
#include "array/cpu/bundles.h"
#include "array/cpu/matrix.h"
#include "device/cpu/kernel.h"

static void move_matrix(bool stores, int size, int64_t rows, int64_t columns, bty_matrix array,
                        bty_matrix tile) {
    bty_copy_matrix(size, rows, columns, stores ? tile : array, stores ? array : tile);
}

/* Moves the places from `begin` up to `end` of some neighbouring lines. The tile has a row for each
 * line. Where the lines run along several dimensions, that takes a copy for each run of the last.
 */
static void move_lines(bool stores, const bty_line_set *set, bty_line_role role, bty_line first,
                       int count, int64_t begin, int64_t end, bty_matrix tile) {
    const bty_line_array *array = &set->arrays[role];
    const int last = set->along.ndim - 1;
    for (int64_t at = begin, run = 0; at < end; at += run, tile.data += run * tile.column_stride) {
        run = last > 0 ? bty_min(set->along.shape[last] - at % set->along.shape[last], end - at)
                       : end - at;
        const bty_matrix lines = {bty_line_start(set, role, first) +
                                      bty_grid_offset(&set->along, array->along, at),
                                  array->across[set->across.ndim - 1], array->along[last]};
        move_matrix(stores, bty_size_of(array->type), count, run, lines, tile);
    }
}

bty_rows bty_find_places(const bty_line_set *set, bty_line_role role, bty_line first, int lines,
                         int64_t begin, bool dense, char *room) {
    const bty_line_array *array = &set->arrays[role];
    const int64_t size = bty_size_of(array->type);
    const bool adjacent = lines == 1 || array->across[set->across.ndim - 1] == size;
    if (set->along.ndim == 1 && adjacent && (!dense || array->along[0] == lines * size))
        return (bty_rows){bty_line_start(set, role, first) + begin * array->along[0],
                          array->along[0]};
    return (bty_rows){room, lines * size};
}

bty_rows bty_load_places(const bty_line_set *set, bty_line_role role, bty_line first, int lines,
                         int64_t begin, int64_t count, bool dense, char *room) {
    const bty_rows rows = bty_find_places(set, role, first, lines, begin, dense, room);
    if (rows.data == room)
        move_lines(false, set, role, first, lines, begin, begin + count,
                   (bty_matrix){room, rows.pitch / lines, rows.pitch});
    return rows;
}

void bty_store_places(const bty_line_set *set, bty_line_role role, bty_line first, int lines,
                      int64_t begin, int64_t count, const char *room) {
    const int64_t size = bty_size_of(set->arrays[role].type);
    move_lines(true, set, role, first, lines, begin, begin + count,
               (bty_matrix){(char *)room, size, lines * size});
}

/* Lines that are adjacent in memory already lie as the rows of blocks do. All blocks get one row
 * before any gets the next, as the rows may be pages apart. */
static void move_adjacent(bool stores, const bty_bundle *bundle, bty_line_role role, char *tile) {
    const bty_line_set *set = bundle->set;
    const int64_t size = bty_size_of(set->arrays[role].type);
    const int64_t bytes = bundle->count * size, row_bytes = bundle->lanes * size;
    const int64_t stride = set->arrays[role].along[0];
    char *row = bty_line_start(set, role, bty_bundle_line(bundle, 0));
    for (int64_t at = 0; at < bundle->length; at++, row += stride) {
        prefetch((uintptr_t)row + (uintptr_t)(at + 4 < bundle->length
                                                  ? 4 * stride
                                                  : (4 - bundle->length) * stride + bytes),
                 (size_t)bytes);
        for (int64_t done = 0; done < bytes; done += row_bytes) {
            char *in_tile = tile + done * bundle->length + at * row_bytes;
            char *to = stores ? row + done : in_tile;
            const char *from = stores ? in_tile : row + done;
            if (row_bytes == BTY_ROW_BYTES && bytes - done >= BTY_ROW_BYTES)
                memcpy(to, from, BTY_ROW_BYTES);
            else
                memcpy(to, from, (size_t)bty_min(row_bytes, bytes - done));
        }
    }
}

static void move_regular(bool stores, const bty_bundle *bundle, bty_line_role role, char *tile) {
    const bty_line_set *set = bundle->set;
    const int64_t size = bty_size_of(set->arrays[role].type);
    if (set->along.ndim == 1 && set->arrays[role].across[set->across.ndim - 1] == size) {
        move_adjacent(stores, bundle, role, tile);
        return;
    }
    for (int first = 0; first < bundle->count; first += bundle->lanes)
        move_lines(stores, set, role, bty_bundle_line(bundle, first),
                   (int)bty_min(bundle->lanes, bundle->count - first), 0, bundle->length,
                   (bty_matrix){tile + first * bundle->length * size, size, bundle->lanes * size});
}

BTY_INLINE void fill_as(int size, char *to, int64_t count, uint64_t bits) {
    for (int64_t i = 0; i < count; i++)
        bty_store_bits(to + i * size, size, bits);
}

/* Copies a line of up to `max_bytes`. All lines of a block take as many steps, as the last few of a
 * shorter one overlap, so no branch depends on a line's own length. */
BTY_INLINE void copy_line(char *to, const char *from, int64_t bytes, int64_t max_bytes) {
    enum { STEP = 32 };
    if (bytes < STEP) {
        memcpy(to, from, (size_t)bytes);
        return;
    }
    for (int64_t at = 0; at < max_bytes; at += STEP)
        memcpy(to + bty_min(at, bytes - STEP), from + bty_min(at, bytes - STEP), STEP);
}

/* Ragged lines pass through a matrix with a padded row for each, which vectors can transpose. */
void bty_load_lanes(const bty_bundle *bundle, bty_line_role role, uint64_t padding, char *tile) {
    const bty_line_set *set = bundle->set;
    if (bundle->length == 0)
        return;
    if (!bundle->lines) {
        move_regular(false, bundle, role, tile);
        return;
    }
    const int size = role == BTY_MASK ? 1 : bty_size_of(set->arrays[role].type);
    const int64_t pitch = bundle->length * size, elements = bundle->count * bundle->length;
    switch (size) {
    case 1: fill_as(1, bundle->staging, elements, padding); break;
    case 2: fill_as(2, bundle->staging, elements, padding); break;
    case 4: fill_as(4, bundle->staging, elements, padding); break;
    default: fill_as(8, bundle->staging, elements, padding); break;
    }
    const bool contiguous = bty_lines_are_contiguous(set, role);
    for (int i = 0; i < bundle->count; i++) {
        const bty_line line = bundle->lines[i];
        char *row = bundle->staging + i * pitch;
        if (!set->arrays[role].data)
            memset(row, 1, (size_t)line.length);
        else if (contiguous)
            copy_line(row, set->arrays[role].data + line.begin * size, line.length * size, pitch);
        else
            (void)bty_load_places(set, role, line, 1, 0, line.length, true, row);
    }
    bty_copy_matrix(size, bundle->count, bundle->length, (bty_matrix){bundle->staging, pitch, size},
                    (bty_matrix){tile, size, (int64_t)bundle->lanes * size});
}

/* The outputs of ragged lines are always contiguous. */
void bty_store_lanes(const bty_bundle *bundle, bty_line_role role, const char *tile) {
    if (!bundle->lines) {
        move_regular(true, bundle, role, (char *)tile);
        return;
    }
    const bty_line_array *array = &bundle->set->arrays[role];
    const int size = bty_size_of(array->type);
    const int64_t pitch = bundle->length * size;
    bty_copy_matrix(size, bundle->count, bundle->length,
                    (bty_matrix){(char *)tile, size, (int64_t)bundle->lanes * size},
                    (bty_matrix){bundle->staging, pitch, size});
    for (int i = 0; i < bundle->count; i++)
        copy_line(array->data + bundle->lines[i].begin * size, bundle->staging + i * pitch,
                  bundle->lines[i].length * size, pitch);
}

bty_rows bty_place_rows(const bty_bundle *bundle, bty_line_role role, char *tile) {
    const bty_line_set *set = bundle->set;
    if (bty_lines_are_contiguous(set, role))
        return (bty_rows){bty_line_start(set, role, bty_bundle_line(bundle, 0)),
                          set->arrays[role].across[set->across.ndim - 1]};
    /* One cache line more keeps the rows of a transposition out of each other's sets. */
    return (bty_rows){tile, bundle->length * bty_size_of(set->arrays[role].type) + BTY_ROW_BYTES};
}

static void move_rows(bool stores, const bty_bundle *bundle, bty_line_role role, bty_rows rows) {
    const bty_matrix tile = {rows.data, rows.pitch, bty_size_of(bundle->set->arrays[role].type)};
    if (!bty_lines_are_contiguous(bundle->set, role))
        move_lines(stores, bundle->set, role, bty_bundle_line(bundle, 0), bundle->count, 0,
                   bundle->length, tile);
}

bty_rows bty_load_rows(const bty_bundle *bundle, bty_line_role role, char *tile) {
    const bty_rows rows = bty_place_rows(bundle, role, tile);
    move_rows(false, bundle, role, rows);
    return rows;
}

void bty_store_rows(const bty_bundle *bundle, bty_line_role role, bty_rows rows) {
    move_rows(true, bundle, role, rows);
}
