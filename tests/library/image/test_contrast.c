/* CLAHE, histogram matching, and stretching into another type, against their definitions. */
#include "keys.h"
#include "ledger.h"

#include <stdlib.h>

/* Pictures of rows, columns and channels, and a mask that hides some of their samples. */
typedef struct picture {
    bty_array image, mask;
    bool is_masked;
} picture;

static picture random_picture(fixture *f, bty_type type, int64_t longest, double lo, double hi) {
    const int64_t shape[] = {1 + random_below(f, longest), 1 + random_below(f, longest),
                             1 + random_below(f, 2) * 2};
    const picture made = {new_strided(f, type, 3, shape, random_below(f, 2)),
                          new_strided(f, BTY_U8, 3, shape, false), random_below(f, 3) == 0};
    scatter(f, &made.image, (distribution)random_below(f, DIST_SORTED + 1), lo, hi);
    for (int64_t i = 0; i < length_of(&made.mask); i++)
        set_bits(&made.mask, i, !made.is_masked || i % 7 > 1);
    return made;
}

static bty_levels_options options_for(fixture *f, const picture *given, bty_array *mask) {
    *mask = on_target(f, given->mask);
    return (bty_levels_options){sizeof(bty_levels_options), 1U << 2,
                                .mask = given->is_masked ? mask : NULL};
}

static bool counts(const picture *given, int64_t index) {
    return value_at(&given->mask, index) != 0 && !isnan(value_at(&given->image, index));
}

static long double least_of(bty_type type) {
    return value_of_bits(type, bits_near(type, -INFINITY, 0));
}

static int64_t mirrored(int64_t index, int64_t length) {
    const int64_t period = length > 1 ? 2 * length - 2 : 1;
    return index % period < length ? index % period : period - index % period;
}

/* Sets the new level of each level, for the tile whose first pixel is given. */
static void equalize_tile(const picture *given, const int64_t *first, const int64_t *sides,
                          double clip, int64_t levels, int64_t *table) {
    const int64_t *shape = given->image.shape;
    int64_t area = 0, clipped = 0;
    for (int64_t i = 0; i < sides[0] * sides[1]; i++) {
        const int64_t row = mirrored(first[0] + i / sides[1], shape[0]);
        const int64_t index =
            (row * shape[1] + mirrored(first[1] + i % sides[1], shape[1])) * shape[2] + first[2];
        table[(int64_t)(value_at(&given->image, index) - least_of(given->image.type))] +=
            counts(given, index);
        area += counts(given, index);
    }
    const int64_t limit = clip > 0 ? (int64_t)fmax(clip * (double)area / (double)levels, 1) : area;
    for (int64_t level = 0; level < levels; level++) {
        clipped += table[level] > limit ? table[level] - limit : 0;
        table[level] = table[level] > limit ? limit : table[level];
    }
    for (int64_t i = 0; i < clipped % levels; i++)
        table[i * (levels / (clipped % levels))]++;
    for (int64_t level = 0, sum = 0; level < levels; level++) {
        sum += table[level] + clipped / levels;
        table[level] = area ? lrintf((float)sum * ((float)(levels - 1) / (float)area)) : level;
    }
}

static void clahe_blends_the_tables_of_tiles(fixture *f) {
    for (int round = 0; round < rounds(32); round++) {
        const bty_type type = (bty_type)(BTY_U8 + (round % 8 < 6 ? round % 2 : 2 + round % 2));
        const int64_t levels = type <= BTY_I8 ? 256 : 65536;
        const picture given = random_picture(f, type, round % 3 ? 90 : 9, round % 2 ? -90 : 0,
                                             type <= BTY_I8 ? 120 : 30000);
        const int64_t *shape = given.image.shape;
        const int64_t tiles[] = {1 + random_below(f, type <= BTY_I8 ? 9 : 3),
                                 1 + random_below(f, 4)};
        const bool is_padded = shape[0] % tiles[0] || shape[1] % tiles[1];
        const int64_t sides[] = {shape[0] / tiles[0] + is_padded, shape[1] / tiles[1] + is_padded};
        const double clip = (double)random_below(f, 4) * 1.5;
        const int64_t count = tiles[0] * tiles[1] * shape[2];
        int64_t *tables = guarded(f, (size_t)(count * levels) * sizeof *tables, true);
        for (int64_t i = 0; i < count; i++)
            equalize_tile(&given,
                          (int64_t[]){i / shape[2] / tiles[1] * sides[0],
                                      i / shape[2] % tiles[1] * sides[1], i % shape[2]},
                          sides, clip, levels, tables + i * levels);
        bty_array mask;
        const bty_levels_options options = options_for(f, &given, &mask);
        const bty_array image = on_target(f, given.image),
                        out = new_output(f, type, length_of(&image));
        assert_ok(f, bty_clahe(f->context, &image, clip, tiles[0], tiles[1], &options, &out));
        const bty_array got = on_host(f, &out);
        for (int64_t i = 0; i < length_of(&image); i++) {
            const int64_t places[] = {i / shape[2] / shape[1], i / shape[2] % shape[1]};
            const int64_t level = (int64_t)(value_at(&given.image, i) - least_of(type));
            long double wanted = least_of(type);
            for (int corner = 0; corner < 4; corner++) {
                long double weight = 1;
                int64_t tile = 0;
                for (int dim = 0; dim < 2; dim++) {
                    const long double at = (long double)places[dim] / sides[dim] - 0.5L;
                    const long double near = floorl(at) + (corner >> dim & 1);
                    weight *= 1 - fabsl(at - near);
                    tile = tile * tiles[dim] + (int64_t)fminl(fmaxl(near, 0), tiles[dim] - 1);
                }
                wanted += weight * tables[(tile * shape[2] + i % shape[2]) * levels + level];
            }
            assert_true(fabsl(value_at(&got, i) - wanted) < (type <= BTY_I8 ? 0.57L : 0.505L));
        }
        release_held(f);
    }
}

static int compare(const void *a, const void *b) {
    return (*(const long double *)a > *(const long double *)b) -
           (*(const long double *)a < *(const long double *)b);
}

/* The samples of a channel that count, in ascending order. Returns how many there are. */
static int64_t sort_channel(fixture *f, const picture *given, int64_t channel, bool only_finite,
                            long double **sorted) {
    int64_t count = 0;
    *sorted = guarded(f, (size_t)length_of(&given->image) * sizeof **sorted, true);
    for (int64_t i = channel; i < length_of(&given->image); i += given->image.shape[2])
        if (counts(given, i) && !(only_finite && isinf(value_at(&given->image, i))))
            (*sorted)[count++] = value_at(&given->image, i);
    qsort(*sorted, (size_t)count, sizeof **sorted, compare);
    return count;
}

static int64_t count_up_to(const long double *sorted, int64_t count, long double value) {
    int64_t passed = 0;
    for (; count > 0; count /= 2)
        passed += sorted[passed + count / 2] <= value ? count - count / 2 : 0;
    return passed;
}

/* Where the reference's cumulative share is below / total. */
static long double value_at_share(const long double *sorted, int64_t count, int64_t below,
                                  int64_t total) {
    const long double high = sorted[(below * count + total - 1) / total - 1];
    const int64_t end = count_up_to(sorted, count, high);
    const int64_t begin = count_up_to(sorted, count, nextafterl(high, -INFINITY));
    return begin == 0
               ? high
               : sorted[begin - 1] + (high - sorted[begin - 1]) * (below * count - begin * total) /
                                         ((end - begin) * total);
}

static void matching_follows_the_reference(fixture *f) {
    for (int round = 0; round < rounds(48); round++) {
        const bty_type type = (bty_type)(BTY_U8 + round % 12);
        const picture given = random_picture(f, type, round % 12 == 2 ? 200 : 40, 0, 100);
        picture like = random_picture(f, (bty_type)(BTY_U8 + random_below(f, 12)), 30, 3, 120);
        like.image.shape[2] = like.mask.shape[2] =
            given.image.shape[2] > 1 ? like.mask.shape[2] : 1;
        for (int64_t i = 0; i < length_of(&like.mask); i++)
            set_bits(&like.mask, i, 1);
        if (is_float(type))
            set_value(&given.image, 0, NAN);
        bty_array mask;
        const bty_levels_options options = options_for(f, &given, &mask);
        const bty_array image = on_target(f, given.image), reference = on_target(f, like.image);
        const bty_array out = new_output(f, type, length_of(&image));
        assert_ok(f, bty_match_histograms(f->context, &image, &reference, &options, &out));
        const bty_array got = on_host(f, &out);
        for (int64_t channel = 0; channel < image.shape[2]; channel++) {
            long double *own = NULL, *other = NULL;
            const int64_t total = sort_channel(f, &given, channel, false, &own);
            const int64_t count =
                sort_channel(f, &like, channel % reference.shape[2], false, &other);
            for (int64_t i = channel; i < length_of(&image); i += image.shape[2]) {
                const long double value = value_at(&got, i), sample = value_at(&given.image, i);
                assert_int_equal(!isnan(value), !isnan(sample));
                if (!counts(&given, i))
                    continue;
                const long double wanted =
                    value_at_share(other, count, count_up_to(own, total, sample), total);
                const long double gap = value_of_bits(type, bits_near(type, value, 1)) - value;
                assert_true(fabsl(value - wanted) <= gap * 0.501L);
            }
        }
        release_held(f);
    }
}

static long double quantile_of(const long double *sorted, int64_t count, int64_t percent) {
    const int64_t position = (count - 1) * percent;
    const long double below = sorted[position / 100];
    return below + (sorted[(position + 99) / 100] - below) * (position % 100) / 100;
}

static void check_stretched(fixture *f, const picture *given, int64_t channel,
                            const bty_array *got) {
    const bty_type result = got->type;
    const long double top = result == BTY_U8 ? 255 : result == BTY_U16 ? 65535 : 1;
    long double *sorted = NULL;
    const int64_t count = sort_channel(f, given, channel, true, &sorted);
    if (count == 0)
        return;
    const bool flat = quantile_of(sorted, count, 3) == quantile_of(sorted, count, 90);
    const long double low = quantile_of(sorted, count, flat ? 0 : 3);
    const long double high = quantile_of(sorted, count, flat ? 100 : 90);
    for (int64_t i = channel; i < length_of(got); i += given->image.shape[2]) {
        const long double x = value_at(&given->image, i), value = value_at(got, i);
        const long double wanted = x > high ? top : x > low ? (x - low) * top / (high - low) : 0;
        assert_true(isnan(x) && result == BTY_F32
                        ? isnan(value)
                        : fabsl(value - wanted) <= (result == BTY_F32 ? 1e-7L : 0.500001L));
    }
}

static void any_type_stretches_into_three(fixture *f) {
    static const bty_type results[] = {BTY_U8, BTY_U16, BTY_F32};
    for (int round = 0; round < rounds(78); round++) {
        const bty_type type = (bty_type)(BTY_BOOL + round % 13), result = results[round % 3];
        if (type == result && type != BTY_F32)
            continue;
        const picture given = random_picture(f, type, 70, -50, 100);
        if (is_float(type))
            sprinkle_oddities(f, &given.image, 400);
        for (int64_t i = 0; is_float(type) && round % 2 && i < length_of(&given.image); i += 10)
            set_value(&given.image, i, -INFINITY);
        bty_array mask;
        const bty_levels_options options = options_for(f, &given, &mask);
        const bty_array image = on_target(f, given.image),
                        out = new_output(f, result, length_of(&image));
        assert_ok(f, bty_stretch(f->context, &image, (bty_fraction){3, 100}, (bty_fraction){9, 10},
                                 &options, &out));
        const bty_array got = on_host(f, &out);
        for (int64_t channel = 0; channel < image.shape[2]; channel++) {
            check_stretched(f, &given, channel, &got);
        }
        release_held(f);
    }
}

static void stretching_keeps_huge_values_apart(fixture *f) {
    const bty_array inputs[] = {VECTOR(f, BTY_I64, 0x1p62L, 0x1p62L + 1, 0x1p62L + 5),
                                VECTOR(f, BTY_F64, -0x5p1021L, -0x3p1021L, 0x5p1021L)};
    const bty_array out = new_output(f, BTY_U8, 3), wanted = VECTOR(f, BTY_U8, 0, 51, 255);
    for (size_t i = 0; i < COUNT_OF(inputs); i++) {
        const bty_array image = on_target(f, inputs[i]);
        assert_ok(f, bty_stretch(f->context, &image, (bty_fraction){0, 1}, (bty_fraction){1, 1},
                                 NULL, &out));
        check_equal(f, &out, &wanted);
    }
}

/* A GPU leaves so many short slices to the CPU. Each of these rises from its own least sample. */
static void many_short_slices(fixture *f) {
    enum { SLICES = 40, LENGTH = 2 * SLICES };
    const bty_array host = new_strided(f, BTY_F32, 2, (int64_t[]){SLICES, 2}, false);
    const bty_array stretched = new_vector(f, BTY_U8, LENGTH),
                    matched = new_vector(f, BTY_F32, LENGTH);
    for (int64_t i = 0; i < LENGTH; i++) {
        set_value(&host, i, i * i);
        set_value(&stretched, i, i % 2 * 255);
        set_value(&matched, i, i % 2 ? 7 : 3);
    }
    const bty_array image = on_target(f, host);
    const bty_array reference = on_target(
        f, bty_dense(VECTOR(f, BTY_F32, 7, 3).data, BTY_F32, BTY_HOST, 2, (int64_t[]){1, 2}));
    const bty_levels_options options = {sizeof options, .slice_dims = 1};
    const bty_array bytes = new_output(f, BTY_U8, LENGTH), reals = new_output(f, BTY_F32, LENGTH);
    assert_ok(f, bty_stretch(f->context, &image, (bty_fraction){0, 1}, (bty_fraction){1, 1},
                             &options, &bytes));
    check_equal(f, &bytes, &stretched);
    assert_ok(f, bty_match_histograms(f->context, &image, &reference, &options, &reals));
    check_equal(f, &reals, &matched);
}

static void a_mask_keeps_samples_out_of_equalising(fixture *f) {
    const bty_array image = on_target(f, VECTOR(f, BTY_U8, 10, 11, 11, 12, 0, 0));
    const bty_array mask = on_target(f, VECTOR(f, BTY_BOOL, 1, 1, 1, 1, 0, 0));
    const bty_array wanted = VECTOR(f, BTY_U8, 0, 170, 170, 255);
    bty_array out = new_output(f, BTY_U8, 6);
    const bty_levels_options options = {sizeof options, .mask = &mask};
    assert_ok(f, bty_equalize(f->context, &image, &options, &out));
    out.shape[0] = 4;
    check_equal(f, &out, &wanted);
}

static void bad_arguments(fixture *f) {
    bty_context *context = f->context;
    const bty_array image = new_strided(f, BTY_U8, 2, (int64_t[]){2, 3}, true);
    const bty_array out = new_vector(f, BTY_U8, 6), line = new_vector(f, BTY_U8, 6);
    const bty_array reals = new_vector(f, BTY_F64, 6), bright = VECTOR(f, BTY_U16, 1, 256);
    const bty_array nothing = VECTOR(f, BTY_F32, NAN);
    assert_fails(f, bty_clahe(context, &line, 2, 8, 8, NULL, &out), BTY_ERROR_ARGUMENT, "not 1");
    assert_fails(f, bty_clahe(context, &image, NAN, 8, 8, NULL, &out), BTY_ERROR_ARGUMENT, "clip");
    assert_fails(f, bty_clahe(context, &image, 2, 0, 8, NULL, &out), BTY_ERROR_ARGUMENT, "0 x 8");
    assert_fails(f, bty_clahe(context, &image, 2, 8, 1025, NULL, &out), BTY_ERROR_LIMIT, "1024");
    assert_fails(f, bty_match_histograms(context, &image, &bright, NULL, &out), BTY_ERROR_OVERFLOW,
                 "u8");
    assert_fails(f, bty_match_histograms(context, &image, &nothing, NULL, &out), BTY_ERROR_RANGE,
                 "no numbers");
    bty_levels_options options = {sizeof options, .slice_dims = 1};
    assert_fails(f, bty_match_histograms(context, &image, &line, &options, &out),
                 BTY_ERROR_ARGUMENT, "dimensions");
    options.mask = &line;
    assert_fails(f, bty_equalize(context, &image, &options, &out), BTY_ERROR_ARGUMENT, "shape");
    assert_fails(
        f, bty_stretch(context, &image, (bty_fraction){0, 1}, (bty_fraction){1, 1}, NULL, &reals),
        BTY_ERROR_ARGUMENT, "u8, u16 or f32");
}

static bty_status call_number(bty_context *context, int number, const picture *given,
                              const bty_array *out) {
    const bty_levels_options options = {sizeof options, 1U << 2, .mask = &given->mask};
    const bty_fraction low = {1, 10}, high = {9, 10};
    const bty_array thresholds = bty_vector(out->data, out->type, out->space, 3);
    const bty_array bytes = bty_vector(out->data, BTY_U8, out->space, out->shape[0]);
    switch (number) {
    case 0: return bty_clahe(context, &given->image, 2, 2, 2, &options, out);
    case 1: return bty_match_histograms(context, &given->image, &given->mask, &options, out);
    case 2: return bty_stretch(context, &given->image, low, high, &options, &bytes);
    case 3: return bty_equalize(context, &given->image, &options, out);
    default: return bty_multi_otsu(context, &given->image, 4, NULL, &thresholds);
    }
}

static void memory_may_run_out_anywhere(fixture *f) {
    for (int round = 0; round < 10; round++) {
        const int64_t shape[] = {round % 2 ? 400 : 20, 350, 1};
        const picture given = {new_strided(f, BTY_U16, 3, shape, true),
                               new_strided(f, BTY_U8, 3, shape, true), true};
        scatter(f, &given.image, DIST_NORMAL, 0, 500);
        scatter(f, &given.mask, DIST_UNIFORM, 0, 9);
        const picture placed = {on_target(f, given.image), on_target(f, given.mask), true};
        const bty_array out = new_output(f, BTY_U16, length_of(&given.image));
        bty_status status = BTY_ERROR_MEMORY;
        for (int64_t allowed = 0; status == BTY_ERROR_MEMORY; allowed++) {
            ledger books = {.until_failure = -1};
            fixture own = open_with_ledger(f, &books);
            books.until_failure = allowed;
            status = call_number(own.context, round / 2, &placed, &out);
            close_with_ledger(&own, &books);
        }
        assert_int_equal(status, BTY_OK);
        release_held(f);
    }
}

/* So many tiles of 16 bits take several rounds, for one picture or for all. */
static bty_status call_for_bits(bty_context *context, int round, const picture *given,
                                const bty_array *out) {
    const bty_levels_options options = {sizeof options, 1U << 2,
                                        .mask = given->is_masked ? &given->mask : NULL};
    if (round % 3 == 0)
        return bty_clahe(context, &given->image, round % 4, 1 + round % 41, 1 + round % 23,
                         &options, out);
    if (round % 3 == 1)
        return bty_match_histograms(context, &given->image, &given->image, &options, out);
    return bty_stretch(context, &given->image, (bty_fraction){1, 50}, (bty_fraction){9, 10},
                       &options, out);
}

static void the_gpu_gives_the_bits_of_the_cpu(fixture *f) {
    for (int round = 0; round < rounds(78); round++) {
        const bty_type type = (bty_type)(BTY_U8 + round / 3 % (round % 3 ? 12 : 4));
        const bty_type result = round % 3 < 2 ? type : round % 2 ? BTY_F32 : BTY_U16;
        const picture given = random_picture(f, type, 300, 0, type <= BTY_I8 ? 120 : 30000);
        sprinkle_oddities(f, &given.image, 300);
        const picture placed = {on_target(f, given.image), on_target(f, given.mask),
                                given.is_masked};
        const bty_array wanted = new_vector(f, result, length_of(&given.image));
        const bty_array out = new_output(f, result, length_of(&wanted));
        assert_ok(f, bty_context_set_device(f->context, BTY_DEVICE_CPU, 0));
        assert_ok(f, call_for_bits(f->context, round, &given, &wanted));
        assert_null(prepare_context(f));
        assert_ok(f, call_for_bits(f->context, round, &placed, &out));
        check_equal(f, &out, &wanted);
        release_held(f);
    }
}

int main(int argc, char **argv) {
    enum { TARGETS = CPUS | GPU | STAGED };
    const test_case cases[] = {TEST(clahe_blends_the_tables_of_tiles, TARGETS),
                               TEST(matching_follows_the_reference, TARGETS),
                               TEST(any_type_stretches_into_three, TARGETS),
                               TEST(stretching_keeps_huge_values_apart, TARGETS),
                               TEST(many_short_slices, TARGETS),
                               TEST(a_mask_keeps_samples_out_of_equalising, TARGETS),
                               TEST(bad_arguments, ONCE),
                               TEST(memory_may_run_out_anywhere, ONCE | GPU),
                               TEST(the_gpu_gives_the_bits_of_the_cpu, GPU)};
    return run_cases(cases, COUNT_OF(cases), argc, argv);
}
