#include "input/table/numerals.h"

#include <stdlib.h>

/* Enough for the exact decimal form of any double. */
enum { MAX_NUMBER_CHARS = 1100 };

static bool take(span *text, const char *word) {
    const bool found =
        span_length(*text) >= strlen(word) && memcmp(text->begin, word, strlen(word)) == 0;
    text->begin += found ? strlen(word) : 0;
    return found;
}

/* The plain, the no-break, the narrow no-break and the thin one. */
static bool take_space(span *text) {
    return take(text, " ") || take(text, "\u00a0") || take(text, "\u202f") || take(text, "\u2009");
}

static bool take_group_mark(span *text) {
    return take_space(text) || take(text, "'") || take(text, "\u2019") || take(text, ",") ||
           take(text, ".");
}

static bool take_sign(span *text, bool *negative) {
    *negative = take(text, "-") || take(text, "\u2212");
    return *negative || take(text, "+");
}

static int take_digits(span *text) {
    const char *begin = text->begin;
    while (text->begin < text->end && is_digit(*text->begin))
        text->begin++;
    return (int)(text->begin - begin);
}

static span take_currency(span *text) {
    span rest = *text;
    for (span after = rest; rest.begin < rest.end && !is_digit(*rest.begin); after = rest) {
        if (take_space(&after) || take_sign(&after, &(bool){0}))
            break;
        rest.begin++;
    }
    const span word = {text->begin, rest.begin};
    if (!(quantities_of(word) & CURRENCIES))
        return (span){text->begin, text->begin};
    take_space(&rest);
    *text = rest;
    return word;
}

static span take_figure(span *text) {
    const char *begin = text->begin;
    int digits = take_digits(text);
    for (span rest = *text; take_group_mark(&rest); *text = rest) {
        const int more = take_digits(&rest);
        if (more == 0 && (rest.begin[-1] != '.' || rest.begin < rest.end))
            break;
        digits += more;
    }
    span rest = *text;
    if (take(&rest, "e") || take(&rest, "E")) {
        (void)(take(&rest, "-") || take(&rest, "+"));
        *text = take_digits(&rest) > 0 ? rest : *text;
    }
    return (span){begin, digits > 0 ? text->begin : begin};
}

/* One short word. Digits are left out, so that 0x1F and 10h30 are not numbers with units. */
static bool could_be_unit(span word) {
    for (const char *at = word.begin; at < word.end; at++) {
        const bool letter = ((*at | ' ') >= 'a' && (*at | ' ') <= 'z') || (*at & 0x80);
        if (!letter && *at != '%' && *at != '$' && (at == word.begin || (*at != '/' && *at != '.')))
            return false;
    }
    return span_length(word) <= MAX_UNIT_BYTES;
}

bool split_numeral(span cell, numeral *out) {
    const bool in_brackets = span_length(cell) > 2 && cell.end[-1] == ')' && take(&cell, "(");
    cell.end -= in_brackets;
    bool has_sign = take_sign(&cell, &out->negative);
    out->unit = take_currency(&cell);
    has_sign = has_sign || take_sign(&cell, &out->negative);
    out->digits = take_figure(&cell);
    if (span_length(out->unit) == 0) {
        take_space(&cell);
        out->unit = cell;
    } else if (cell.begin < cell.end) {
        return false;
    }
    /* Accountants put a negative sum of money in brackets. */
    if (in_brackets && (has_sign || !(quantities_of(out->unit) & CURRENCIES)))
        return false;
    out->negative |= in_brackets;
    return span_length(out->digits) > 0 && could_be_unit(out->unit);
}

/* Copies the digits before the decimal mark to *out. Returns false if they are wrongly grouped. */
static bool take_whole_part(span *text, char mark, char **out) {
    span separator = {0};
    int middle = 0; /* the length of the groups between the first and the last */
    for (int groups = 0;; groups++) {
        const char *group = text->begin;
        const int length = take_digits(text);
        *out = (char *)memcpy(*out, group, (size_t)length) + length;
        const char *begin = text->begin;
        if (begin == text->end || *begin == mark || !take_group_mark(text))
            return groups == 0 || length == 3;
        const span own = {begin, text->begin};
        if (groups == 0 ? length < 1 || length > 3 || *group == '0'
                        : !is_same_text(own, separator) || (middle && length != middle) ||
                              (length != 3 && (length != 2 || *begin != ',')))
            return false;
        middle = groups > 0 ? length : 0;
        separator = own;
    }
}

bool read_numeral(const numeral *written, char mark, number *value) {
    char plain[MAX_NUMBER_CHARS + 1] = "-";
    char *end = plain + written->negative;
    span rest = written->digits;
    if (span_length(rest) > MAX_NUMBER_CHARS || !take_whole_part(&rest, mark, &end))
        return false;
    for (const char *at = rest.begin; at < rest.end; at++) {
        if (*at == '.' && at > rest.begin)
            return false;
        *end++ = (char)(at == rest.begin && *at == mark ? '.' : *at);
    }
    return read_plain_number((span){plain, end}, value);
}

double last_place(const numeral *written, char mark) {
    span rest = written->digits;
    while (rest.begin < rest.end && *rest.begin != mark && (*rest.begin | ' ') != 'e')
        rest.begin++;
    const int decimals = take(&rest, (char[]){mark, 0}) ? take_digits(&rest) : 0;
    number exponent = {0};
    if (rest.begin < rest.end)
        scan_number(rest.begin + 1, rest.end, &exponent);
    return pow(10, exponent.real - decimals);
}

static int occurrences(span text, char wanted) {
    int count = 0;
    for (const char *at = text.begin; at < text.end; at++)
        count += *at == wanted;
    return count;
}

bool is_any_number(span cell) {
    number value;
    numeral written;
    if (read_plain_number(cell, &value))
        return true;
    if (!split_numeral(cell, &written) ||
        (span_length(written.unit) > 0 && !quantities_of(written.unit)))
        return false;
    const bool like_an_address = occurrences(cell, '.') == 3 && occurrences(cell, ',') == 0;
    return read_numeral(&written, '.', &value) ||
           (!like_an_address && read_numeral(&written, ',', &value));
}

static reading read_digits(const number_style *style, const numeral *written, number *value) {
    number with_comma;
    const bool point_fits = read_numeral(written, '.', value);
    const bool comma_fits = read_numeral(written, ',', &with_comma);
    if (!point_fits && !comma_fits)
        return NO_NUMBER;
    if (!style->spaces_group && occurrences(written->digits, ' ') > 0)
        return TWO_READINGS;
    if (point_fits && comma_fits && value->real != with_comma.real) {
        const bool has_own_mark = style->mark && occurrences(written->digits, style->mark) > 0;
        if (!has_own_mark && !style->other_groups)
            return TWO_READINGS;
    }
    if (style->mark && !(style->mark == '.' ? point_fits : comma_fits))
        return OTHER_MARK;
    if (style->mark == ',' || !point_fits)
        *value = with_comma;
    return READ_WELL;
}

/* The quick way, for a number that is plain but for its decimal comma. */
static bool read_with_comma(span cell, number *value) {
    char text[NUMBER_CHARS];
    const char *comma = memchr(cell.begin, ',', span_length(cell));
    if (!comma || span_length(cell) > sizeof text)
        return false;
    memcpy(text, cell.begin, span_length(cell));
    text[comma - cell.begin] = '.';
    return read_plain_number((span){text, text + span_length(cell)}, value);
}

reading read_in_style(const number_style *style, span cell, number *value) {
    /* Zero, the infinities and NaN are the same in every style. */
    const bool plain = read_plain_number(cell, value);
    if (plain && (value->real == 0 || !isfinite(value->real) ||
                  (!style->unit[0] && (style->mark == '.' || value->is_integer))))
        return READ_WELL;
    if (style->mark == ',' && !style->unit[0] && read_with_comma(cell, value))
        return READ_WELL;
    numeral written;
    const reading found =
        split_numeral(cell, &written) ? read_digits(style, &written, value) : NO_NUMBER;
    if (found == NO_NUMBER || is_same_text(written.unit, span_of(style->unit)))
        return found;
    return style->unit[0] || quantities_of(written.unit) ? OTHER_UNIT : NO_NUMBER;
}
