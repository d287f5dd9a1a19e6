#include "mpi/range.h"

static uint64_t load_bits(const void *elements, int64_t size, int64_t index) {
    union {
        uint8_t u8;
        uint16_t u16;
        uint32_t u32;
        uint64_t u64;
    } bits = {.u64 = 0};
    memcpy(&bits, (const char *)elements + index * size, (size_t)size);
    return size == 1 ? bits.u8 : size == 2 ? bits.u16 : size == 4 ? bits.u32 : bits.u64;
}

uint64_t bty_team_place(bty_type type, const void *elements, int64_t index) {
    static const uint64_t infinities[] = {0x7c00, 0x7f80, 0x7f800000, UINT64_C(0x7ff) << 52};
    const int64_t size = bty_size_of(type);
    const uint64_t bits = load_bits(elements, size, index);
    const uint64_t sign = UINT64_C(0x80) << 8 * (size - 1);
    if (type == BTY_BOOL)
        return bits != 0;
    if (!bty_is_float(type))
        return type == BTY_I8 || type == BTY_I16 || type == BTY_I32 || type == BTY_I64 ? bits ^ sign
                                                                                       : bits;
    const uint64_t infinity = infinities[type - BTY_F16];
    const uint64_t magnitude = bits & ~sign;
    if (magnitude > infinity)
        return sign + infinity + 1;
    return bits & sign ? sign - magnitude : sign + magnitude;
}

/* A rank with no values has the greatest minimum and the least maximum, so it changes neither. */
static bty_status combine_ranges(bty_mpi_team *team, bty_type type, uint32_t flags,
                                 uint64_t range[2]) {
    const int64_t size = bty_size_of(type);
    for (int64_t end = 0; end < 2; end++) {
        uint64_t found[2];
        bty_array ends = bty_vector((char *)team->pairs + end * size, type, BTY_HOST, team->ranks);
        ends.strides[0] = sizeof found;
        const bty_array out = bty_vector(found, type, BTY_HOST, 2);
        BTY_TRY(bty_local(team, bty_minmax(team->context, &ends, flags & BTY_KEEP_NAN, &out)));
        memcpy((char *)range + end * size, (char *)found + end * size, (size_t)size);
    }
    return BTY_OK;
}

bty_status bty_team_find_range(bty_mpi_team *team, const bty_array *values, uint32_t flags,
                               uint64_t range[2]) {
    const bty_array own = bty_vector(range, values->type, BTY_HOST, 2);
    range[0] = range[1] = 0;
    BTY_TRY(bty_team_agree(team, bty_local(team, bty_minmax(team->context, values, flags, &own)),
                           NULL));
    BTY_TRY(bty_team_gather_pairs(team, range));
    return bty_team_agree(team, combine_ranges(team, values->type, flags, range), NULL);
}

bty_status bty_team_read_range(bty_mpi_team *team, const bty_array *given, bty_type type,
                               uint64_t range[2]) {
    range[0] = range[1] = 0;
    if (!given)
        return BTY_OK;
    bty_array ends;
    BTY_TRY(bty_team_output(team, given, "range", type, &ends));
    if (ends.space != BTY_HOST || ends.shape[0] != 2)
        return BTY_FAIL(team, BTY_ERROR_ARGUMENT, "range must be two elements in host memory");
    memcpy(range, ends.data, 2 * bty_type_size(type));
    return BTY_OK;
}

static bty_status check_minmax(bty_mpi_team *team, const bty_array *values, const bty_array *out) {
    int64_t length = 0;
    BTY_TRY(bty_team_measure(team, values, "values", &length));
    BTY_REQUIRE(team, out);
    return BTY_OK;
}

bty_status bty_mpi_minmax(bty_mpi_team *team, const bty_array *values, uint32_t flags,
                          const bty_array *out) {
    if (!team)
        return BTY_ERROR_ARGUMENT;
    const bty_terms terms = {"bty_mpi_minmax",
                             {{"type", values ? values->type : 0}, {"flags", flags}}};
    BTY_TRY(bty_team_agree(team, check_minmax(team, values, out), &terms));
    uint64_t range[2];
    BTY_TRY(bty_team_find_range(team, values, flags, range));
    const bty_array found = bty_vector(range, values->type, BTY_HOST, 2);
    return bty_team_conclude(team, bty_local(team, bty_array_copy(team->context, &found, out)));
}

static bty_status check_fit(bty_mpi_team *team, const bty_array *values,
                            const bty_fit_options *options, const bty_axis *axis,
                            bty_fit_options *chosen) {
    int64_t length = 0;
    BTY_TRY(bty_team_read_options(team, options, chosen, sizeof *chosen));
    BTY_REQUIRE(team, axis);
    return bty_team_measure(team, values, "values", &length);
}

bty_status bty_mpi_axis_fit(bty_mpi_team *team, const bty_array *values,
                            const bty_fit_options *options, bty_axis *axis) {
    if (!team)
        return BTY_ERROR_ARGUMENT;
    bty_fit_options chosen;
    const bty_status status = check_fit(team, values, options, axis, &chosen);
    const bty_terms terms = {"bty_mpi_axis_fit",
                             {{"type", values ? values->type : 0},
                              {"bins", chosen.bins},
                              {"width", bty_team_hash(0, &chosen.width, sizeof chosen.width)},
                              {"logarithmic", chosen.logarithmic != 0}}};
    BTY_TRY(bty_team_agree(team, status, &terms));
    uint64_t range[2];
    const uint32_t flags = BTY_ONLY_FINITE | (chosen.logarithmic ? BTY_ONLY_POSITIVE : 0);
    BTY_TRY(bty_team_find_range(team, values, flags, range));
    const bty_array ends = bty_vector(range, values->type, BTY_HOST,
                                      bty_team_is_empty_range(values->type, range) ? 0 : 2);
    return bty_team_conclude(team,
                             bty_local(team, bty_axis_fit(team->context, &ends, &chosen, axis)));
}
