/* Which files a command reads, and how. */
#ifndef CLI_INPUT_SETTINGS_H
#define CLI_INPUT_SETTINGS_H

#include "app/device.h"

enum { FIND_TOTALS = -1 };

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
} read_settings;

/* Without the device's options, and with them. */
extern const option format_options[], input_options[];

#endif
