/* The minimum and maximum loop of reduce/job.h. A template without a guard: define MARGINS_KEY, an
 * unsigned type, and MARGINS_FUNCTION. The loop must use that type throughout to vectorise well. */

static void MARGINS_FUNCTION(const bty_key_filter *filter, const MARGINS_KEY *elements,
                             int64_t count, bty_margins *margins) {
    const MARGINS_KEY keep = (MARGINS_KEY)filter->keep;
    const MARGINS_KEY flip = (MARGINS_KEY)filter->flip;
    const MARGINS_KEY negate = (MARGINS_KEY)filter->negate;
    const MARGINS_KEY least = (MARGINS_KEY)filter->least;
    const MARGINS_KEY most = (MARGINS_KEY)filter->most;
    MARGINS_KEY above = (MARGINS_KEY)-1;
    MARGINS_KEY below = (MARGINS_KEY)-1;
    for (int64_t i = 0; i < count; i++) {
        const MARGINS_KEY sign =
            (MARGINS_KEY)(0 - (MARGINS_KEY)(elements[i] >> (8 * sizeof sign - 1)));
        const MARGINS_KEY key = (MARGINS_KEY)((elements[i] & keep) ^ flip ^ (sign & negate));
        const MARGINS_KEY up = (MARGINS_KEY)(key - least);
        const MARGINS_KEY down = (MARGINS_KEY)(most - key);
        above = up < above ? up : above;
        below = down < below ? down : below;
    }
    *margins = bty_min_margins(*margins, (bty_margins){above, below});
}

#undef MARGINS_KEY
#undef MARGINS_FUNCTION
