/* Files of saved histograms, and how their categories answer to the tool's series. */
#ifndef CLI_OUTPUT_SAVED_H
#define CLI_OUTPUT_SAVED_H

#include "input/source.h"
#include "output/bins.h"

typedef struct saved_file {
    const char *name; /* for messages */
    bty_histogram *histogram;
    bty_labels labels;
    bool foreign;          /* it has only what UHI has fields for, so its sums were rounded */
    bty_document document; /* owns the labels */
} saved_file;

/* `wanted` names one of several histograms in the file, or is NULL. Closes the source. */
saved_file read_saved(bty_context *context, source *in, const char *wanted);
void release_saved(bty_context *context, saved_file *saved);
/* Puts each slice where `wanted` has its labels. That has been merged with `own`. */
void move_categories(bty_context *context, saved_file *saved, const bty_labels *own,
                     const bty_labels *wanted);
/* For display: groups are saved in byte order, but those that are numbers are listed by value. */
void order_groups(bty_context *context, saved_file *saved);
/* The names and the series to show it by. They last as long as the file. */
bins_view view_of_saved(saved_file *saved);

/* With the view's labels if it has them, or else with categories made from its series. */
void write_saved(bty_context *context, FILE *stream, bty_histogram *histogram,
                 const bins_view *view);
/* In the dialect of input/json.h. The numbers are finite. */
void write_json(FILE *stream, bty_node tree);

#endif
