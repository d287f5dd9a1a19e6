/* A radix sort from the front, whose digits are seven bytes. Each round has the library sort the
 * next digit of every run of texts that still tie, with the runs as ragged lines. */
#include "store/text_order.h"

#include "app/numbers.h"
#include "app/report.h"
#include "store/dictionary.h"
#include "store/field.h"
#include "store/spill.h"

#include <math.h>
#include <stdlib.h>
#include <strings.h>

enum { DIGIT_BYTES = 7, GOES_ON = DIGIT_BYTES + 1 };

/* Below its bytes, a digit has their number, or GOES_ON. So a text comes before any that adds nulls
 * to it. */
static uint64_t digit_of(span text, size_t depth) {
    const size_t left = span_length(text) - depth;
    uint64_t digit = 0;
    for (size_t i = 0; i < DIGIT_BYTES; i++)
        digit = digit << 8 | (i < left ? (unsigned char)text.begin[depth + i] : 0);
    return digit << 8 | (left < GOES_ON ? left : GOES_ON);
}

/* The texts that still tie. */
typedef struct ties {
    int64_t count, runs;
    uint32_t *indices, *places; /* among the texts, and in their order */
    uint32_t *offsets;          /* of the runs */
    uint64_t *digits;
} ties;

static void sort_runs(bty_context *context, const ties *self) {
    const bty_array digits = bty_vector(self->digits, BTY_U64, BTY_HOST, self->count);
    const bty_array indices = bty_vector(self->indices, BTY_U32, BTY_HOST, self->count);
    const bty_array offsets = bty_vector(self->offsets, BTY_U32, BTY_HOST, self->runs + 1);
    const bty_sort_options how = {sizeof how, .values = &indices, .sorted_values = &indices,
                                  .offsets = self->runs > 1 ? &offsets : NULL};
    check(context, bty_sort(context, &digits, &how, &digits));
}

/* Writes the texts to their places, and keeps the new runs. Their offsets go to `offsets`. */
static void keep_ties(ties *self, uint32_t *order, uint32_t *offsets) {
    uint32_t kept = 0;
    int64_t runs = 0;
    for (int64_t run = 0; run < self->runs; run++) {
        const uint32_t begin = self->offsets[run], end = self->offsets[run + 1];
        for (uint32_t i = begin; i < end; i++) {
            const bool follows = i > begin && self->digits[i] == self->digits[i - 1];
            const bool leads = i + 1 < end && self->digits[i] == self->digits[i + 1];
            order[self->places[i]] = self->indices[i];
            if (!follows && !leads)
                continue;
            if (!follows)
                offsets[runs++] = kept;
            self->indices[kept] = self->indices[i];
            self->places[kept++] = self->places[i];
        }
    }
    offsets[runs] = kept;
    memcpy(self->offsets, offsets, (size_t)(runs + 1) * sizeof *offsets);
    self->count = kept;
    self->runs = runs;
}

static uint32_t *order_by_bytes(bty_context *context, const span *texts, int64_t count,
                                int threads) {
    const size_t length = (size_t)count;
    uint32_t *order = allocate(length, sizeof *order);
    uint32_t *offsets = allocate(length / 2 + 2, sizeof *offsets);
    ties left = {count,
                 1,
                 allocate_pages(length, sizeof *left.indices),
                 allocate_pages(length, sizeof *left.places),
                 allocate(length / 2 + 2, sizeof *left.offsets),
                 allocate_pages(length, sizeof *left.digits)};
    for (uint32_t i = 0; i < length; i++)
        left.indices[i] = left.places[i] = i;
    left.offsets[1] = (uint32_t)count;
    for (size_t depth = 0; left.count > 1; depth += DIGIT_BYTES) {
        const int team = threads_for_rows(threads, left.count);
#pragma omp parallel for if (team > 1) num_threads(team)
        for (int64_t i = 0; i < left.count; i++)
            left.digits[i] = digit_of(texts[left.indices[i]], depth);
        sort_runs(context, &left);
        keep_ties(&left, order, offsets);
    }
    void *const scratch[] = {offsets, left.indices, left.places, left.offsets, left.digits};
    for (size_t i = 0; i < COUNT_OF(scratch); i++)
        free(scratch[i]);
    return order;
}

bool is_word_for_missing(span text) {
    static const char *const words[] = {"", "NA", "N/A", "#N/A", "null", "NaN"};
    for (size_t i = 0; span_length(text) <= strlen("#N/A") && i < COUNT_OF(words); i++)
        if (strlen(words[i]) == span_length(text) &&
            strncasecmp(text.begin, words[i], span_length(text)) == 0)
            return true;
    return false;
}

/* Sorts an order by the nearest doubles, or by what integers exceed those by. Returns false if a
 * text is no number. Sets *inexact if an integer is no double. */
static bool sort_by_part(bty_context *context, const span *texts, int64_t count, uint32_t *order,
                         bool by_excess, bool *inexact) {
    double *keys = allocate_pages((size_t)count, sizeof *keys);
    bool all_numbers = true;
    for (int64_t i = 0; all_numbers && i < count; i++) {
        const span text = texts[order[i]];
        number value;
        if (text.begin == text.end || scan_number(text.begin, text.end, &value) != text.end) {
            all_numbers = is_word_for_missing(text);
            value = (number){.real = NAN};
        }
        const double excess = value.is_integer ? (double)(value.integer - (i128)value.real) : 0;
        keys[i] = by_excess ? excess : value.real;
        *inexact |= excess != 0;
    }
    const bty_array sorted = bty_vector(keys, BTY_F64, BTY_HOST, count);
    const bty_array indices = bty_vector(order, BTY_U32, BTY_HOST, count);
    const bty_sort_options how = {sizeof how, .values = &indices, .sorted_values = &indices};
    if (all_numbers)
        check(context, bty_sort(context, &sorted, &how, &sorted));
    free(keys);
    return all_numbers;
}

uint32_t *order_texts(bty_context *context, const span *texts, int64_t count, bool by_value,
                      int threads) {
    uint32_t *order = order_by_bytes(context, texts, count, threads);
    bool inexact = false;
    if (by_value && sort_by_part(context, texts, count, order, false, &inexact) && inexact) {
        sort_by_part(context, texts, count, order, true, &inexact);
        sort_by_part(context, texts, count, order, false, &inexact);
    }
    return order;
}

int64_t rank_texts(bty_context *context, const span *texts, int64_t count, bool by_value,
                   uint32_t *ranks, int threads) {
    dictionary *distinct = new_dictionary();
    encode_texts(distinct, texts, count, ranks, threads);
    const entry_list all = list_entries(distinct);
    uint32_t *order = order_texts(context, all.texts, all.count, by_value, threads);
    uint32_t *rank_of = allocate((size_t)code_limit(distinct), sizeof *rank_of);
    for (int64_t rank = 0; rank < all.count; rank++)
        rank_of[all.codes[order[rank]]] = (uint32_t)rank;
    for (int64_t i = 0; i < count; i++)
        ranks[i] = rank_of[ranks[i]];
    free(rank_of);
    free(order);
    free(all.texts);
    free(all.codes);
    free_dictionary(distinct);
    return all.count;
}
