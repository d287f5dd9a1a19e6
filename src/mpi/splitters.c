/* Finds the key at the start of every rank's output, four bits a round: each rank counts its keys
 * below fifteen candidates by bisection, and the counts are summed. */
#include "mpi/sort.h"

enum { DIGIT_BITS = 4, CANDIDATES = (1 << DIGIT_BITS) - 1 };
_Static_assert(BTY_SPLIT_WORDS == CANDIDATES + 2, "the counts, the splitter and the keys below it");

typedef struct sorted_keys {
    const bty_array *keys;
    uint64_t flip; /* makes the places rise */
} sorted_keys;

static int64_t count_below(sorted_keys own, uint64_t place, bool or_equal) {
    int64_t low = 0;
    for (int64_t high = own.keys->shape[0]; low < high;) {
        const int64_t middle = low + (high - low) / 2;
        const uint64_t found = bty_team_place(own.keys->type, own.keys->data, middle) ^ own.flip;
        if (found < place || (or_equal && found == place))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Each splitter grows to the greatest place that has no more keys below it than its rank's
 * start. */
static bty_status refine(bty_mpi_team *team, sorted_keys own, int shift, uint64_t *splitters,
                         int64_t *below, int64_t *counts) {
    for (int64_t rank = 0; rank < team->ranks; rank++)
        for (int digit = 1; digit <= CANDIDATES; digit++)
            counts[rank * CANDIDATES + digit - 1] =
                count_below(own, splitters[rank] | (uint64_t)digit << shift, false);
    BTY_TRY(bty_team_sum(team, counts, (int64_t)team->ranks * CANDIDATES));
    for (int64_t rank = 0; rank < team->ranks; rank++) {
        const int64_t *candidates = counts + rank * CANDIDATES;
        int digit = 0;
        while (digit < CANDIDATES && candidates[digit] <= team->out_starts[rank])
            below[rank] = candidates[digit++];
        splitters[rank] |= (uint64_t)digit << shift;
    }
    return BTY_OK;
}

bty_status bty_team_split(bty_mpi_team *team, const bty_array *sorted, bool descending,
                          int64_t *scratch, int64_t *cuts) {
    const int ranks = team->ranks;
    const int bits = 8 * (int)bty_size_of(sorted->type);
    const sorted_keys own = {sorted, descending ? UINT64_MAX >> (64 - bits) : 0};
    uint64_t *splitters = (uint64_t *)scratch;
    int64_t *below = scratch + ranks;
    int64_t *counts = below + ranks;
    memset(scratch, 0, 2 * (size_t)ranks * sizeof *scratch);
    for (int shift = bits - DIGIT_BITS; shift >= 0; shift -= DIGIT_BITS)
        BTY_TRY(refine(team, own, shift, splitters, below, counts));

    int64_t *ties = counts;
    int64_t *earlier_ties = counts + ranks;
    for (int rank = 0; rank < ranks; rank++) {
        cuts[rank] = count_below(own, splitters[rank], false);
        ties[rank] = earlier_ties[rank] = count_below(own, splitters[rank], true) - cuts[rank];
    }
    BTY_TRY(bty_team_sum_earlier(team, earlier_ties, ranks));
    for (int rank = 0; rank < ranks; rank++) {
        const int64_t wanted = team->out_starts[rank] - below[rank] - earlier_ties[rank];
        cuts[rank] += bty_min(bty_max(wanted, 0), ties[rank]);
    }
    cuts[ranks] = sorted->shape[0];
    return BTY_OK;
}
