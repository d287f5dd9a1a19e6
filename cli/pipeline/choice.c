#include "pipeline/choice.h"

#include "app/launch.h"
#include "input/table/layout/survey.h"
#include "store/spill.h"

#include <ctype.h>
#include <stdlib.h>

/* A column that some table has, known by its name or, failing that, by its number. */
typedef struct candidate {
    char *name;
    int place; /* the least of its numbers, or 0 if there is no such candidate */
    bool is_named;
    content holds;
    int uses;   /* of its key in the latest table */
    int tables; /* that have it */
} candidate;

typedef struct search {
    column_choice *choice;
    content values;
    bool has_several; /* some table has several columns of numbers */
    dictionary *names;
    candidate *candidates; /* by the code of the key */
    int64_t capacity;
} search;

static int value_columns(const column_choice *self) {
    return self->heading_count - self->settings.by.count;
}

/* Where the tables' headings differ, the least in byte order is kept. */
static void keep_least(char **kept, const char *name) {
    if (*name && (!*kept || strcmp(name, *kept) < 0)) {
        free(*kept);
        *kept = copy_text(name, strlen(name));
    }
}

static void offer_heading(column_choice *self, int index, const table_survey *table, int column) {
    if (table->names && column != NO_COLUMN)
        keep_least(&self->headings[index], table->names[column]);
}

/* A column of --by or --stat holds no candidate values, whatever is in it. */
static void set_aside(column_choice *self, const char *file, const table_survey *table,
                      bool *aside) {
    const read_settings *given = &self->settings;
    for (int i = 0; i < given->by.count + (given->profiled != NULL); i++) {
        const char *wanted = i < given->by.count ? given->by.items[i] : given->profiled;
        const int column = find_column(file, columns_of(table), wanted);
        if (column != NO_COLUMN)
            aside[column] = true;
        if (i < given->by.count)
            offer_heading(self, value_columns(self) + i, table, column);
    }
}

static candidate *candidate_for(search *self, span name) {
    uint32_t code = 0;
    encode_texts(self->names, &name, 1, &code, 1);
    if (code >= self->capacity) {
        const int64_t capacity = 2 * (int64_t)code + 1;
        self->candidates = reallocate(self->candidates, (size_t)capacity, sizeof(candidate));
        memset(self->candidates + self->capacity, 0,
               (size_t)(capacity - self->capacity) * sizeof(candidate));
        self->capacity = capacity;
    }
    return &self->candidates[code];
}

/* The keys under which a column may be known, from the most tolerant. */
enum { BY_LOOSE_NAME, BY_NAME, BY_NUMBER };

/* The caller frees it. */
static char *key_of(const table_survey *table, int column, int how) {
    const char *name = how == BY_NUMBER || !table->names ? "" : table->names[column];
    const size_t size = strlen(name) + NUMBER_CHARS;
    char *key = allocate(size, 1);
    snprintf(key, size, "%d %s%.0d", how, name, how == BY_NUMBER ? column + 1 : 0);
    for (char *at = key; how == BY_LOOSE_NAME && *at; at++)
        *at = (char)tolower((unsigned char)*at);
    return key;
}

static candidate *candidate_of(search *self, const table_survey *table, int column, int how) {
    char *key = key_of(table, column, how);
    candidate *found = candidate_for(self, span_of(key));
    free(key);
    return found;
}

static void count_uses(search *self, const table_survey *table, int change) {
    for (int column = 0; column < table->columns; column++)
        for (int how = BY_LOOSE_NAME; how <= BY_NUMBER; how++)
            candidate_of(self, table, column, how)->uses += change;
}

/* A column is known by the first key that no other in its table has. */
static void add_candidate(search *self, const table_survey *table, int column) {
    int how = table->names && *table->names[column] ? BY_LOOSE_NAME : BY_NUMBER;
    while (how < BY_NUMBER && candidate_of(self, table, column, how)->uses > 1)
        how++;
    candidate *found = candidate_of(self, table, column, how);
    char digits[NUMBER_CHARS];
    const char *name = how < BY_NUMBER ? table->names[column] : format_integer(column + 1, digits);
    keep_least(&found->name, name);
    found->is_named = how < BY_NUMBER;
    found->place = found->place > 0 && found->place <= column ? found->place : column + 1;
    found->holds = table->contents[column] > found->holds ? table->contents[column] : found->holds;
    found->tables++;
}

static void add_candidates(search *self, const table_survey *table, const bool *aside) {
    count_uses(self, table, 1);
    for (int column = 0; column < table->columns; column++)
        if (!aside[column])
            add_candidate(self, table, column);
    count_uses(self, table, -1);
}

static content study_named_columns(column_choice *self, const char *file,
                                   const table_survey *table) {
    content holds = NO_VALUES;
    for (int i = self->settings.columns.count; i-- > 0;) {
        const int column = find_column(file, columns_of(table), self->settings.columns.items[i]);
        offer_heading(self, i, table, column);
        holds = column == NO_COLUMN ? NO_VALUES : table->contents[column];
    }
    return holds;
}

static content study_other_columns(search *self, const table_survey *table, const bool *aside) {
    content holds = NO_VALUES;
    int best = NO_COLUMN;
    int numeric = 0;
    for (int column = 0; column < table->columns; column++) {
        if (aside[column])
            continue;
        numeric += table->contents[column] == NUMBERS;
        if (best == NO_COLUMN || table->contents[column] > holds)
            holds = table->contents[best = column];
    }
    offer_heading(self->choice, 0, table, best);
    self->has_several |= numeric > 1;
    if (self->names)
        add_candidates(self, table, aside);
    return holds;
}

static void study_table(search *self, const char *file, const table_survey *table) {
    bool *aside = allocate((size_t)table->columns, sizeof *aside);
    set_aside(self->choice, file, table, aside);
    const content holds = self->choice->settings.columns.count > 0
                              ? study_named_columns(self->choice, file, table)
                              : study_other_columns(self, table, aside);
    self->values = holds > self->values ? holds : self->values;
    free(aside);
}

static int by_place(const void *left, const void *right) {
    const candidate *a = left, *b = right;
    return a->place != b->place || !a->place ? a->place - b->place : strcmp(a->name, b->name);
}

/* Files with one column of numbers each are pooled whatever they call it, unless they all have two
 * columns in which some have numbers. */
static bool has_several_columns(const search *self) {
    qsort(self->candidates, (size_t)self->capacity, sizeof *self->candidates, by_place);
    int common = 0;
    for (const candidate *each = self->candidates; each < self->candidates + self->capacity;
         each++) {
        common +=
            each->holds == NUMBERS && each->is_named && each->tables == self->choice->inputs.count;
        if (each->is_named && each->holds == NO_VALUES && !launch.silent)
            note("passed over the column '%s', whose first rows have no values", each->name);
    }
    return self->has_several || common > 1;
}

static void take_all_numbers(search *self) {
    column_choice *choice = self->choice;
    const int by_count = choice->settings.by.count;
    char **headings = allocate((size_t)(self->capacity + by_count), sizeof *headings);
    choice->places = allocate((size_t)self->capacity, sizeof *choice->places);
    int count = 0;
    for (candidate *each = self->candidates; each < self->candidates + self->capacity; each++) {
        if (each->holds != NUMBERS)
            continue;
        choice->places[count] = each->is_named ? each->place : -each->place;
        headings[count++] = each->name;
        each->name = NULL;
    }
    memcpy(headings + count, choice->headings + 1, (size_t)by_count * sizeof *headings);
    free(choice->headings[0]);
    free(choice->headings);
    choice->headings = headings;
    choice->heading_count = count + by_count;
    choice->settings.columns = (text_list){count, (const char **)headings};
    choice->settings.places = choice->places;
}

/* An input that is no table has numbers, and no columns to choose from. */
static content survey_inputs(column_choice *choice, unsigned flags) {
    const read_settings *given = &choice->settings;
    const bool finds_all = flags & CHOOSE_ALL_NUMBERS && given->columns.count == 0;
    const bool needs_every_input = finds_all || flags & CHOOSE_HEADINGS || given->by.count > 0 ||
                                   (flags & CHOOSE_ALL_NUMBERS && given->columns.count > 1);
    search self = {choice, .names = finds_all ? new_dictionary() : NULL};
    bool all_tables = true;
    for (int i = 0; i < choice->inputs.count; i++) {
        if (!needs_every_input && (self.values == NUMBERS || !(flags & CHOOSE_TEXT)))
            break;
        source *in = &choice->inputs.sources[i];
        table_survey table;
        if (survey_input(in, given, &table)) {
            study_table(&self, in->name, &table);
            release_survey(&table);
            continue;
        }
        self.values = NUMBERS;
        all_tables = false;
        if (given->by.count == 0)
            break;
    }
    for (int i = 0; !all_tables && i < value_columns(choice); i++) {
        free(choice->headings[i]);
        choice->headings[i] = NULL;
    }
    if (self.candidates && all_tables && self.values == NUMBERS && has_several_columns(&self))
        take_all_numbers(&self);
    for (int64_t i = 0; i < self.capacity; i++)
        free(self.candidates[i].name);
    free(self.candidates);
    if (self.names)
        free_dictionary(self.names);
    return self.values;
}

static void check_options(const read_settings *given) {
    if (given->lines &&
        (given->columns.count > 0 || given->by.count > 0 || given->separator || given->raw.type))
        misuse("--lines takes whole lines, so it cannot go with -c, --by, --sep or --dtype");
    if ((given->by.count > 0 || given->text || given->lines) && given->per.kind > PER_FILE)
        misuse("--per %s cannot go with --by or with text", given->per.text);
}

static void plan_keys(column_choice *self, unsigned flags) {
    read_settings *settings = &self->settings;
    const bool is_text = settings->text || settings->lines;
    const bool has_columns = flags & CHOOSE_ALL_NUMBERS && settings->columns.count > 1;
    const bool has_file = settings->per.kind == PER_FILE;
    if (!is_text && settings->by.count == 0 && !(has_columns && has_file))
        return;
    self->keys = (key_set){new_dictionary(), has_file, settings->by.count, flags & CHOOSE_TEXT};
    settings->keys = &self->keys;
    settings->per = (grouping){0};
    /* The budget is for values. Beside eight bytes of those, a row has a code of four. */
    add_to_budget(MEMORY_BUDGET / 2);
}

void choose_columns(input_list inputs, unsigned flags, column_choice *self) {
    const read_settings *given = inputs.given;
    const int count = (given->columns.count > 0 ? given->columns.count : 1) + given->by.count;
    *self = (column_choice){*given, .heading_count = count,
                            .headings = allocate((size_t)count, sizeof *self->headings)};
    read_settings *settings = &self->settings;
    check_options(settings);
    settings->takes_text = flags & CHOOSE_TEXT;
    settings->any_order =
        flags & CHOOSE_ANY_ORDER && !given->mask && !given->crop && given->per.kind != PER_DIMS;
    self->inputs = (input_list){settings, inputs.sources, inputs.count};
    settings->text = false;
    const content values = settings->lines ? WORDS : survey_inputs(self, flags);
    if (flags & CHOOSE_TEXT) {
        const bool names_none = settings->columns.count == 0 && settings->by.count == 0;
        settings->lines = names_none && (values == WORDS || (given->text && values == NO_VALUES));
        settings->text = !settings->lines && (given->text || values == WORDS);
    }
    self->guesses_text = !given->text && !given->lines && (settings->text || settings->lines);
    check_options(settings->lines ? &(read_settings){.lines = true, .per = given->per} : settings);
    plan_keys(self, flags);
}

void release_choice(const column_choice *self) {
    for (int i = 0; i < self->heading_count; i++)
        free(self->headings[i]);
    free(self->headings);
    free(self->places);
    if (self->keys.entries)
        free_dictionary(self->keys.entries);
}

const char *heading_of_column(const column_choice *self, int index) {
    if (self->headings[index])
        return self->headings[index];
    return index < self->settings.columns.count ? self->settings.columns.items[index] : NULL;
}

series_naming naming_of_groups(const column_choice *self) {
    series_naming naming = {0};
    if (self->keys.has_file)
        naming.key_names[naming.key_count++] = "file";
    for (int i = 0; i < self->keys.by_count; i++) {
        const char *heading = self->headings[value_columns(self) + i];
        naming.key_names[naming.key_count++] = heading ? heading : self->settings.by.items[i];
    }
    return naming;
}
