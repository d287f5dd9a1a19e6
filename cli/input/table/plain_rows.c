/* The quick way through a table, for rows with no missing value, odd quote or odd number. */
#include "input/table/piece.h"
#include "input/table/window.h"

#include <float.h>

#define INLINE static inline __attribute__((always_inline))

/* A cell is looked at only if this much text follows, so nothing below checks for the end. */
enum { REACH = 128 };
enum { MAX_DIGITS = 19, MAX_POWER = 27 };

__extension__ typedef unsigned __int128 u128;

/* A power of ten as significand * 2^exponent, rounded down, with the significand's top bit set. */
static struct power_of_ten {
    uint64_t significand;
    int exponent;
} powers_of_ten[2 * MAX_POWER + 1];

__attribute__((constructor)) static void find_powers_of_ten(void) {
    uint64_t five = 1;
    for (int power = 0; power <= MAX_POWER; power++, five *= 5) {
        const int bits = 64 - __builtin_clzll(five);
        powers_of_ten[MAX_POWER - power] =
            (struct power_of_ten){(uint64_t)(((u128)1 << (63 + bits)) / five), -power - 63 - bits};
        powers_of_ten[MAX_POWER + power] =
            (struct power_of_ten){five << (64 - bits), power + bits - 64};
    }
}

#define ONES (UINT64_MAX / 255)

/* Eight characters, the first lowest, with each digit as its value. */
INLINE uint64_t load_digits(const char *at) {
    uint64_t word = 0;
    memcpy(&word, at, sizeof word);
    return (host_is_little_endian() ? word : __builtin_bswap64(word)) ^ '0' * ONES;
}

/* The top bit of each character that is no digit. Those after the first such may be wrong. */
INLINE uint64_t other_characters(uint64_t word) {
    return ((word + 0x76 * ONES) | word) & 0x80 * ONES;
}

INLINE uint64_t value_of_digits(uint64_t word) {
    word = word * (10 << 8 | 1) >> 8 & 0x00ff00ff00ff00ff;
    word = word * (100 << 16 | 1) >> 16 & 0x0000ffff0000ffff;
    return word * (UINT64_C(10000) << 32 | 1) >> 32;
}

/* Appends up to 24 digits. */
INLINE const char *take_digits(const char *at, uint64_t *digits) {
    static const uint32_t scales[] = {1,      10,      100,      1000,     10000,
                                      100000, 1000000, 10000000, 100000000};
#pragma GCC unroll 3
    for (int words = 0; words < 3; words++) {
        const uint64_t word = load_digits(at);
        const uint64_t others = other_characters(word);
        if (others) {
            const int count = __builtin_ctzll(others) / 8;
            *digits = *digits * scales[count] + value_of_digits(word << (63 - 8 * count) << 1);
            return at + count;
        }
        *digits = *digits * scales[8] + value_of_digits(word);
        at += 8;
    }
    return at;
}

/* Rounds digits * 10^power. The product's top word is less than 2 short of the truth, which decides
 * the rounding unless it is that near to half way. */
INLINE bool scale_exactly(uint64_t digits, ptrdiff_t power, double *real) {
    if (power < -MAX_POWER || power > MAX_POWER)
        return false;
    const struct power_of_ten scale = powers_of_ten[MAX_POWER + power];
    const int zeros = __builtin_clzll(digits | 1);
    const uint64_t top = (uint64_t)((u128)(digits << zeros) * scale.significand >> 64);
    const int dropped = 63 - DBL_MANT_DIG + (int)(top >> 63);
    const uint64_t half = UINT64_C(1) << (dropped - 1);
    const int exponent = scale.exponent + 64 - zeros + dropped + DBL_MANT_DIG - 1;
    const uint64_t rounded = ((top >> (dropped - 1)) + 1) >> 1;
    const uint64_t bits =
        digits ? ((uint64_t)(exponent + DBL_MAX_EXP - 2) << (DBL_MANT_DIG - 1)) + rounded : 0;
    memcpy(real, &bits, sizeof bits);
    return (top & (2 * half - 1)) - (half - 1) > 1;
}

/* Passes an exponent that has a sign and up to three digits, and adds it to the power. */
INLINE const char *take_exponent(const char *at, ptrdiff_t *power) {
    if ((*at | ' ') != 'e' || (at[1] != '-' && at[1] != '+'))
        return at;
    uint64_t exponent = 0;
    const char *end = take_digits(at + 2, &exponent);
    if (end == at + 2 || end > at + 5)
        return at;
    *power += at[1] == '-' ? -(ptrdiff_t)exponent : (ptrdiff_t)exponent;
    return end;
}

/* Reads the numbers that are quick to read, and returns their kind. For any other text, returns
 * 0. */
INLINE unsigned take_plain_number(const char **text, char mark, table_value *value) {
    const bool negative = **text == '-';
    const char *first = *text + negative;
    uint64_t digits = 0;
    const char *at = first + 1;
    if (is_digit(*first) && *at == mark)
        digits = (uint64_t)(*first - '0');
    else
        at = take_digits(first, &digits);
    ptrdiff_t count = at - first;
    if (*at != mark && (*at | ' ') != 'e') {
        *text = at;
        value->integer = (int64_t)(negative ? 0 - digits : digits);
        return count == 0 || count > DBL_DIG
                   ? 0
                   : INTEGER | (value->integer < 0 ? NEGATIVE_INTEGER : 0);
    }
    ptrdiff_t power = 0;
    if (*at == mark) {
        const char *fraction = at + 1;
        count -= count == 1 && digits == 0 && is_digit(*fraction);
        at = take_digits(fraction, &digits);
        power = fraction - at;
        count -= power;
    }
    *text = take_exponent(at, &power);
    if (count == 0 || count > MAX_DIGITS || !scale_exactly(digits, power, &value->real))
        return 0;
    value->real = negative ? -value->real : value->real;
    return REAL;
}

/* The first `stop` or control character, or null if the text ends too soon. */
INLINE const char *find_stop(const char *at, const char *last, char stop) {
    for (; at < last; at += 16) {
        const unsigned stops = find_in_16(at, stop, true);
        if (stops)
            return at + __builtin_ctz(stops);
    }
    return NULL;
}

/* These return where the cell ends, or null if it is not plain. */

INLINE const char *pass_cell(const char *at, const char *last, char separator) {
    if (*at != '"')
        return find_stop(at, last, separator);
    at = find_stop(at + 1, last, '"');
    return at && *at == '"' ? at + 1 : NULL;
}

INLINE const char *pass_unit(const char *at, const char *unit) {
    while (*unit && *at == *unit)
        at++, unit++;
    return *unit ? NULL : at;
}

INLINE const char *take_unquoted(const char *at, char separator, char mark, table_value *value,
                                 uint8_t *kind) {
    const char plain_mark = (char)(mark == ',' && separator != ',' ? ',' : '.');
    const unsigned found = take_plain_number(&at, plain_mark, value);
    *kind = (uint8_t)found;
    return found && (found != REAL || mark == plain_mark) ? at : NULL;
}

static __attribute__((noinline)) const char *take_quoted(const char *at, char mark,
                                                         table_value *value, uint8_t *kind) {
    at = take_unquoted(at + 1, '"', mark, value, kind);
    return at && *at == '"' ? at + 1 : NULL;
}

INLINE const char *take_value(const char *at, char separator, char mark, table_value *value,
                              uint8_t *kind) {
    const char *end = take_unquoted(at, separator, mark, value, kind);
    return end || *at != '"' ? end : take_quoted(at, mark, value, kind);
}

INLINE const char *take_text(const char *at, const char *last, char separator, span *text,
                             uint8_t *kind) {
    const char *end = pass_cell(at, last, separator);
    if (!end)
        return NULL;
    *text = *at == '"' ? (span){at + 1, end - 1} : (span){at, end};
    *kind = TEXT;
    /* Blanks after a cell are left to the slow way. */
    return end > at && end[-1] == ' ' ? NULL : end;
}

/* What a row needs, in a form that can stay in registers. */
typedef struct row_plan {
    const char *last; /* cells start before this */
    char separator;
    int columns;
    bool is_single; /* the one column is numbers */
    const table_layout *layout;
    piece_column *all;
    piece_column only;
    char only_mark;
} row_plan;

INLINE const char *take_column(const row_plan *plan, const char *at, int column, int64_t row) {
    if (plan->is_single)
        return take_value(at, plan->separator, plan->only_mark, &plan->only.values[row],
                          &plan->only.kinds[row]);
    const table_layout *layout = plan->layout;
    const int index = layout->field_of[column];
    if (index == NOT_READ)
        return pass_cell(at, plan->last, plan->separator);
    if (index == UNIT_CELL)
        return pass_unit(at, layout->plans[layout->field_of[column - 1]].unit);
    const piece_column *to = &plan->all[index];
    if (to->texts)
        return take_text(at, plan->last, plan->separator, &to->texts[row], &to->kinds[row]);
    return take_value(at, plan->separator, layout->plans[index].style.mark, &to->values[row],
                      &to->kinds[row]);
}

/* A row in which a number is read cannot be blank, or be a rule. */
INLINE bool may_be_no_row(const row_plan *plan, const char *at) {
    if (*at == '#' || ends_line(*at))
        return true;
    return !plan->is_single && !plan->layout->has_numbers &&
           (*at < '.' || (*at > '9' && *at < '@') || *at == '|' || *at == plan->separator) &&
           is_blank_row(&(cursor){at, plan->last + REACH, plan->separator, 0});
}

/* Returns false if the row is not plain. A plain one ends at the first LF. */
INLINE bool take_row(const row_plan *plan, const char *at, int64_t row) {
    for (int column = 0;; column++) {
        while (at < plan->last && *at == ' ')
            at++;
        /* Blanks at the end of a line start no cell. */
        if (at >= plan->last ||
            (column == 0 ? may_be_no_row(plan, at) : plan->separator == BLANKS && ends_line(*at)))
            return false;
        at = take_column(plan, at, column, row);
        if (!at)
            return false;
        if (column + 1 == plan->columns)
            return at[0] == '\n' || (at[0] == '\r' && at[1] == '\n');
        if (*at++ != plan->separator)
            return false;
    }
}

/* Line endings are found first, 64 characters at a time, so that no row waits for the one
 * before. */
INLINE void take_rows(const table_layout *layout, piece *self, bool is_single, bool keeps_ends) {
    const row_plan plan = {self->text.end - REACH,
                           self->text.separator,
                           is_single ? 1 : layout->columns,
                           is_single,
                           layout,
                           self->columns,
                           self->columns[0],
                           layout->plans[0].style.mark};
    const char *limit = self->limit < plan.last ? self->limit : plan.last;
    const char *at = self->text.at;
    int64_t row = self->rows;
    uint64_t endings = 0;
    for (const char *block = at; !endings && at < limit && block < plan.last; block += 64) {
        endings = find_in_64(block, '\n');
        for (; endings && at < limit; endings &= endings - 1, row++) {
            const char *end = block + __builtin_ctzll(endings);
            const size_t length = (size_t)(end - at);
            const uint64_t word =
                is_single && length - 1 < 8 ? load_digits(at) << (64 - 8 * length) : UINT64_MAX;
            if (!other_characters(word)) {
                plan.only.values[row].integer = (int64_t)value_of_digits(word);
                plan.only.kinds[row] = INTEGER;
            } else if (!take_row(&plan, at, row)) {
                break;
            }
            at = end + 1;
            if (keeps_ends)
                self->row_ends[row] = (uint64_t)(at - self->origin);
        }
    }
    self->text.at = at;
    self->text.line += row - self->rows;
    self->rows = row;
}

static __attribute__((noinline)) void take_single_numbers(const table_layout *layout, piece *self) {
    take_rows(layout, self, true, false);
}

void take_plain_rows(const table_layout *layout, piece *self) {
    /* Where lines end with CR alone, each search for an LF would run to the end of the text. */
    const char *at = self->text.at;
    if (!layout->has_plain_rows || self->text.end - at <= REACH ||
        (at > self->begin && at[-1] == '\r'))
        return;
    if (layout->columns == 1 && layout->has_numbers && !self->origin)
        take_single_numbers(layout, self);
    else
        take_rows(layout, self, false, self->origin != NULL);
}
