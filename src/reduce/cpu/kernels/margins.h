/* The minimum and maximum loop of reduce/job.h. A template without a guard: define GAPS_KEY, an
 * unsigned type, and GAPS_FUNCTION. The loop must use that type throughout to vectorise well. */

static void GAPS_FUNCTION(const bty_key_filter *filter, const GAPS_KEY *elements, int64_t count,
                          bty_gaps *gaps) {
    const GAPS_KEY keep = (GAPS_KEY)filter->keep;
    const GAPS_KEY flip = (GAPS_KEY)filter->flip;
    const GAPS_KEY negate = (GAPS_KEY)filter->negate;
    const GAPS_KEY least = (GAPS_KEY)filter->least;
    const GAPS_KEY most = (GAPS_KEY)filter->most;
    GAPS_KEY above = (GAPS_KEY)-1;
    GAPS_KEY below = (GAPS_KEY)-1;
    for (int64_t i = 0; i < count; i++) {
        const GAPS_KEY sign = (GAPS_KEY)(0 - (GAPS_KEY)(elements[i] >> (8 * sizeof sign - 1)));
        const GAPS_KEY key = (GAPS_KEY)((elements[i] & keep) ^ flip ^ (sign & negate));
        const GAPS_KEY up = (GAPS_KEY)(key - least);
        const GAPS_KEY down = (GAPS_KEY)(most - key);
        above = up < above ? up : above;
        below = down < below ? down : below;
    }
    *gaps = bty_least_gaps(*gaps, (bty_gaps){above, below});
}

#undef GAPS_KEY
#undef GAPS_FUNCTION
