/* Writes a histogram in the form that the options ask for. */
#ifndef CLI_OUTPUT_RESULT_H
#define CLI_OUTPUT_RESULT_H

#include "output/bins.h"
#include "output/file.h"

typedef struct result_settings {
    output_settings output;
    bins_style style;
    text_list statistics; /* as typed */
    const char *title;
    percentile_list percentiles; /* to estimate, in place of the bins */
    bool masked;                 /* a mask was given, whether or not it hid any sample */
} result_settings;

extern const option result_options[];

typedef enum result_form { AS_TSV, AS_CSV, AS_NPY, AS_JSON, AS_SVG, AS_PLOT } result_form;

/* Puts the statistics of --stat into the style. Returns the column that they name, or NULL. */
const char *choose_statistics(result_settings *given);
/* The least of the files' names, and how many others there are. The caller frees it. */
char *name_files(text_list files);
/* Exits with a usage error if the options do not suit one another, or so many axes. */
result_form choose_result_form(const result_settings *given, int axis_count);
/* `labels` has the names and the series. Closes the stream, then accounts for the samples. */
void write_result(bty_context *context, const result_settings *given, FILE *stream,
                  result_form form, bty_histogram *histogram, bins_view labels);

#endif
