/* Sorts the arguments into options and files. */
#include "app/options.h"

#include <stdlib.h>

enum { MAX_OPTIONS = 64 };

typedef struct flat_table {
    int count;
    struct entry {
        const option *form;
        size_t offset;
        bool given;
    } entries[MAX_OPTIONS];
} flat_table;

void visit_options(const option *table, size_t base,
                   void (*visit)(void *visitor, const option *each, size_t offset), void *visitor) {
    for (; table->name || table->group; table++)
        if (table->group)
            visit_options(table->group, base + table->offset, visit, visitor);
        else
            visit(visitor, table, base + table->offset);
}

static void add_entry(void *visitor, const option *each, size_t offset) {
    flat_table *all = visitor;
    all->entries[all->count++] = (struct entry){each, offset, false};
}

static bool is_spelt(const char *argument, size_t length, const char *word) {
    return word && strlen(word) == length && strncmp(argument, word, length) == 0;
}

static struct entry *find_entry(flat_table *all, const char *command, const char *argument,
                                size_t length) {
    for (struct entry *each = all->entries; each < all->entries + all->count; each++)
        if (is_spelt(argument, length, each->form->name) ||
            is_spelt(argument, length, each->form->synonym))
            return each;
    misuse("%s has no option %.*s; see 'bintally %s --help'", command, (int)length, argument,
           command);
}

/* Returns the text of the option at argv[*at], and moves to its last argument. A flag's is "". */
static const char *take_value(const option *form, int argc, char **argv, int *at) {
    const char *joined = strchr(argv[*at], '=');
    if (form->value ? !joined && *at + 1 == argc : joined && form->parse != parse_for_column)
        misuse("%s %s", form->name, form->value ? "needs a value" : "takes no value");
    return joined ? joined + 1 : form->value ? argv[++*at] : "";
}

bool parse_options(const char *command, const option *table, int argc, char **argv,
                   void *settings) {
    flat_table all = {0};
    visit_options(table, 0, add_entry, &all);
    bool only_files = false;
    for (int i = 0; i < argc; i++) {
        const char *argument = argv[i];
        const bool is_file = only_files || argument[0] != '-' || argument[1] == 0;
        if (!is_file && (strcmp(argument, "--help") == 0 || strcmp(argument, "-h") == 0))
            return false;
        if (!is_file && strcmp(argument, "--") == 0) {
            only_files = true;
            continue;
        }
        struct entry *found =
            find_entry(&all, command, argument, is_file ? 0 : strcspn(argument, "="));
        const option *form = found->form;
        const char *text = is_file ? argument : take_value(form, argc, argv, &i);
        if (found->given && form->value && form->parse != parse_list &&
            form->parse != parse_for_column)
            misuse("%s is given twice", form->name);
        found->given = true;
        form->parse(form, text, (char *)settings + found->offset);
    }
    for (const struct entry *each = all.entries; each < all.entries + all.count; each++)
        if (!each->given)
            each->form->parse(each->form, each->form->fallback, (char *)settings + each->offset);
    return true;
}
