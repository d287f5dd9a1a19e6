#include "pipeline/groups/texts.h"

#include "input/table/numerals.h"
#include "store/spill.h"

#include <stdlib.h>

typedef struct key_counter {
    bty_context *context;
    const key_set *keys;
    code_counts counts;
} key_counter;

static void add_counts(void *state, feed *input, chunk *rows) {
    (void)input;
    key_counter *self = state;
    count_codes(self->context, &self->counts, self->keys, rows);
}

/* The first rows may have been all placeholders. A column that is mostly numbers is an error at its
 * other tokens, and must not be put in byte order unasked. */
static void check_guess(const column_choice *from, const group_list *groups,
                        const int64_t *counts) {
    const int team = threads_for_rows(thread_allowance(&from->settings.device), groups->count);
    const span *values = groups->keys + groups->cells - 1;
    int64_t lead = 0;
    int64_t first_word = groups->count;
#pragma omp parallel for if (team > 1) num_threads(team) reduction(+ : lead) reduction(min : first_word)
    for (int64_t group = 0; group < groups->count; group++) {
        const span text = values[group * groups->cells];
        if (text.begin < text.end && *text.begin <= '9' && read_plain_number(text, &(number){0})) {
            lead += counts[group];
        } else if (!is_missing(&from->settings, text)) {
            lead -= counts[group];
            first_word = group < first_word ? group : first_word;
        }
    }
    if (lead <= 0)
        return;
    const span word = first_word < groups->count ? values[first_word * groups->cells] : span_of("");
    fail("%s: most values are numbers, but the first are words, such as '%.*s'; count those as "
         "missing with --na, or give %s to take all as text",
         from->inputs.sources->name, quoted_length(word), word.begin,
         from->settings.lines ? "--lines" : "--text");
}

counted_keys count_keys(bty_context *context, const column_choice *from) {
    key_counter counter = {context, .keys = &from->keys};
    run_pipeline(&from->inputs, &(consumer){.add = add_counts}, &counter);
    const group_list groups = list_groups(context, from);
    const counted_keys all = {groups, count_groups(context, &counter.counts, &groups,
                                                   thread_allowance(&from->settings.device))};
    if (from->guesses_text)
        check_guess(from, &all.groups, all.counts);
    return all;
}

/* NA and the like are words here, as a country's code or a name may be spelt so. An empty line is a
 * line, as it is to uniq. */
static bool is_missing_text(const read_settings *given, span text) {
    return (text.begin == text.end && !given->lines) ||
           ((given->text || given->lines) && is_listed_as_missing(given, text));
}

static bool are_same_cells(const span *a, const span *b, int count) {
    for (int i = 0; i < count; i++)
        if (!is_same_text(a[i], b[i]))
            return false;
    return true;
}

tally_list tally_keys(const column_choice *from, counted_keys *counted) {
    const group_list *groups = &counted->groups;
    const int leading = groups->cells - 1;
    tally_list list = {.naming = naming_of_groups(from),
                       .texts = groups->keys + leading,
                       .text_stride = groups->cells,
                       .all_indices = allocate_pages((size_t)groups->count, sizeof(uint32_t)),
                       .all_counts = counted->counts};
    counted->counts = NULL;
    tally *last = NULL;
    for (int64_t group = 0, kept = 0; group < groups->count; group++) {
        const span *key = groups->keys + group * groups->cells;
        const int64_t count = list.all_counts[group];
        if (is_missing_text(&from->settings, key[leading])) {
            list.missing += count;
            continue;
        }
        if (!last || !are_same_cells(last->which.keys, key, leading)) {
            if ((list.count & (list.count - 1)) == 0)
                list.items = reallocate(list.items, 2 * (size_t)list.count, sizeof *list.items);
            last = &list.items[list.count++];
            *last =
                (tally){{.keys = key}, BTY_U32, list.all_indices + kept, list.all_counts + kept, 0};
        }
        list.all_indices[kept] = (uint32_t)group;
        list.all_counts[kept++] = count;
        list.present += count;
        last->length++;
    }
    return list;
}

typedef struct ranker {
    ranked_rows all;
    size_t capacity;
} ranker;

static bool start_ranking(void *state, feed *input) {
    ((ranker *)state)->all.first_row = input->from.first_row;
    return true;
}

static void add_codes(void *state, feed *input, chunk *rows) {
    (void)input;
    ranker *self = state;
    ranked_rows *all = &self->all;
    const size_t added = (size_t)rows->rows;
    if ((size_t)all->count + added > self->capacity) {
        self->capacity = 2 * (size_t)all->count + added;
        all->ranks = reallocate_pages(all->ranks, self->capacity, sizeof *all->ranks);
        if (rows->row_ends)
            all->row_ends = reallocate_pages(all->row_ends, self->capacity, sizeof *all->row_ends);
    }
    memcpy(all->ranks + all->count, rows->codes, added * sizeof *all->ranks);
    if (rows->row_ends)
        memcpy(all->row_ends + all->count, rows->row_ends, added * sizeof *all->row_ends);
    all->count += rows->rows;
}

ranked_rows rank_rows(bty_context *context, const column_choice *from, bool keeps_text) {
    ranker self = {0};
    const consumer taker = {start_ranking, add_codes, .reader_flags = keeps_text ? READ_ROWS : 0,
                            .afterwards = keeps_text ? THEN_LEAVE_OPEN : THEN_CLOSE};
    run_pipeline(&from->inputs, &taker, &self);
    const group_list groups = list_groups(context, from);
    translate_codes(groups.group_of, self.all.ranks, self.all.count, self.all.ranks,
                    thread_allowance(&from->settings.device));
    if (from->guesses_text) {
        int64_t *counts = allocate((size_t)groups.count, sizeof *counts);
        for (int64_t row = 0; row < self.all.count; row++)
            counts[self.all.ranks[row]]++;
        check_guess(from, &groups, counts);
        free(counts);
    }
    free_groups(&groups);
    return self.all;
}
