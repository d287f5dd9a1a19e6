/* The order of elements, and the range of a distributed array. */
#ifndef BTY_MPI_RANGE_H
#define BTY_MPI_RANGE_H

#include "mpi/team.h"

/* Element `index` of a host array, as an unsigned number of the same width that rises as bty_sort()
 * orders it. Integers that are one apart get places that are one apart. */
uint64_t bty_team_place(bty_type type, const void *elements, int64_t index);

/* Follows an agreement on the type and the flags. Writes two elements, as bty_minmax() does. */
bty_status bty_team_find_range(bty_mpi_team *team, const bty_array *values, uint32_t flags,
                               uint64_t range[2]);

static inline bool bty_team_is_empty_range(bty_type type, const uint64_t range[2]) {
    return bty_team_place(type, range, 0) > bty_team_place(type, range, 1);
}

/* Checks and copies the `range` option of a sort or a quantile, unless it is null. */
bty_status bty_team_read_range(bty_mpi_team *team, const bty_array *given, bty_type type,
                               uint64_t range[2]);

#endif
