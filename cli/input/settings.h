/* Which files a command reads, and how. */
#ifndef CLI_INPUT_SETTINGS_H
#define CLI_INPUT_SETTINGS_H

#include "app/device.h"

enum { FIND_TOTALS = -1, MAX_GROUP_COLUMNS = 8 };

typedef struct read_settings {
    text_list files, columns, na;
    stored_type raw; /* its type is 0 without --dtype */
    const char *nodata, *separator, *decimal, *header, *encoding;
    int64_t footer; /* the rows to pass over at a table's end, or FIND_TOTALS */
    bool no_comments;
    device_settings device;
    /* These are in the tables of the commands that take them. */
    const char *weight, *mask, *crop;
    grouping per;
    text_list by;
    bool text, lines; /* the values are text; each is a whole line */

    /* The command sets the rest. */
    const char *profiled; /* the column of --stat */
    bool any_order;       /* rows may be handed out in another order than the file's */
    bool takes_text;      /* it has --text and --lines, which a message may suggest */
    /* If not null, a survey has found `columns`, and these are their numbers. That of a column with
     * no name of its own is negated. */
    const int *places;
    struct key_set *keys; /* if not null, rows get codes from this */
} read_settings;

/* Exits with a usage error if -c is given more than once. */
void check_one_column(const read_settings *given);

/* Without the device's options, and with them. */
extern const option format_options[], input_options[];
/* --by; and --text and --lines. */
extern const option group_options[], text_options[];

#endif
