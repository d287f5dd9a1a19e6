#include "statistics_oracle.h"

#include "whole_numbers.h"

members sort_into_groups(fixture *f, const int64_t *groups, int64_t samples, int64_t group_count) {
    int64_t *starts = new_vector(f, BTY_I64, group_count + 2).data;
    int64_t *indices = new_vector(f, BTY_I64, samples + 1).data;
    for (int64_t i = 0; i < samples; i++)
        if (groups[i] >= 0 && groups[i] < group_count)
            starts[groups[i] + 2]++;
    for (int64_t group = 0; group < group_count; group++)
        starts[group + 2] += starts[group + 1];
    for (int64_t i = 0; i < samples; i++)
        if (groups[i] >= 0 && groups[i] < group_count)
            indices[starts[groups[i] + 1]++] = i;
    return (members){starts, indices};
}

static bool is_less(long double a, long double b) {
    return isnan(b) ? !isnan(a) : a < b || (a == b && signbit(a) && !signbit(b));
}

static bool is_extreme(bty_statistic statistic, double got, const int64_t *first,
                       const int64_t *end, const bty_array *values) {
    long double best = NAN;
    for (const int64_t *at = first; at < end; at++) {
        const long double value = value_at(values, *at);
        if (at == first || (statistic == BTY_MIN ? is_less(value, best) : is_less(best, value)))
            best = value;
    }
    return isnan(best) ? isnan(got) : got == (double)best && !signbit(got) == !signbit(best);
}

/* Terms that are not finite are added up apart, as IEEE arithmetic does. */
typedef struct moments {
    whole one, weights, squared_weights, values, squared_values;
    long double wild_weights, wild_values;
} moments;

static void add_sample(moments *sums, long double weight, long double value) {
    static whole w, v, product;
    sums->wild_weights += isfinite(weight) ? 0 : weight;
    sums->wild_values += isfinite(weight * value) ? 0 : weight * value;
    set_whole(&w, isfinite(weight) ? weight : 0);
    set_whole(&v, isfinite(value) ? value : 0);
    set_whole(&product, 0);
    add_product(&product, &w, &v, 1);
    add_product(&sums->weights, &w, &sums->one, 1);
    add_product(&sums->squared_weights, &w, &w, 1);
    add_product(&sums->values, &product, &sums->one, 1);
    add_product(&sums->squared_values, &product, &v, 1);
}

static bool is_moment(bty_statistic statistic, uint32_t ddof, double got, const moments *sums) {
    static whole a, b;
    const int sign = statistic == BTY_SUM ? 1 : sign_of_whole(&sums->weights);
    const bool is_spread = statistic >= BTY_VARIANCE;
    if (sign == 0 || (statistic != BTY_SUM && sums->wild_weights != 0) || isnan(sums->wild_values))
        return isnan(got);
    if (sums->wild_values != 0)
        return is_spread ? isnan(got) : got == sign * sums->wild_values;
    set_whole(&a, 0);
    set_whole(&b, 0);
    if (is_spread) {
        add_product(&a, &sums->weights, &sums->squared_values, 1);
        add_product(&a, &sums->values, &sums->values, -1);
        add_product(&b, &sums->weights, &sums->weights, 1);
        add_product(&b, &sums->squared_weights, &sums->one, -(int64_t)ddof);
    } else {
        add_product(&a, &sums->values, &sums->one, sign);
        add_product(&b, statistic == BTY_SUM ? &sums->one : &sums->weights, &sums->one, sign);
    }
    const bool root = statistic == BTY_DEVIATION;
    return sign_of_whole(&b) <= 0 || (root && sign_of_whole(&a) < 0)
               ? isnan(got)
               : is_nearest(got, &a, &b, root);
}

void check_statistic(bty_statistic statistic, uint32_t ddof, double got, members all, int64_t group,
                     const bty_array *values, const bty_array *weights) {
    static moments sums;
    const int64_t *first = all.indices + all.starts[group],
                  *end = all.indices + all.starts[group + 1];
    bool is_right = got == (double)(end - first);
    if (statistic <= BTY_MAX) {
        is_right = is_extreme(statistic, got, first, end, values);
    } else if (statistic != BTY_COUNT) {
        whole *each[] = {&sums.one, &sums.weights, &sums.squared_weights, &sums.values,
                         &sums.squared_values};
        for (size_t i = 0; i < COUNT_OF(each); i++)
            set_whole(each[i], i == 0);
        sums.wild_weights = sums.wild_values = 0;
        for (const int64_t *at = first; at < end; at++)
            add_sample(&sums, weights ? value_at(weights, *at) : 1, value_at(values, *at));
        is_right = is_moment(statistic, ddof, got, &sums);
    }
    if (!is_right)
        fail_msg("statistic %d of the %lld %s values of group %lld is not %a", (int)statistic,
                 (long long)(end - first), values ? bty_type_name(values->type) : "absent",
                 (long long)group, got);
}
