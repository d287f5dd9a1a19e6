/* Saved histograms, in scikit-hep's UHI JSON. docs/cli.md describes what is written. */
#ifndef CLI_SAVED_UHI_H
#define CLI_SAVED_UHI_H

#include "output/bins.h"
#include "source.h"

/* Of what bintally adds in writer_info. */
enum { SAVED_FORMAT = 1 };

typedef struct saved_histogram {
    const char *name; /* of the file, for messages */
    bty_histogram *histogram;
    bins_view labels;
    bool foreign;   /* it has only what UHI has fields for, so its sums were rounded */
    void *document; /* owns the labels' text */
} saved_histogram;

/* `labels` has the names and the series. */
void write_uhi(bty_context *context, FILE *stream, bty_histogram *histogram,
               const bins_view *labels);
/* `wanted` names one of several histograms in the file, or is NULL. Closes the source. */
saved_histogram read_uhi(bty_context *context, source *in, const char *wanted);
void release_saved(bty_context *context, saved_histogram *saved);

/* The edges that other programs are given: finite and rising. The caller frees them. */
double *portable_edges(bty_context *context, const bty_axis *axis);
/* Null, or the package without which read_uhi() fails. */
extern const char *const uhi_missing_package;

#endif
