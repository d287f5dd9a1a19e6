/* An array's way from one file to the ranks, and from the ranks to one file. */
#ifndef CLI_MPI_SLICES_H
#define CLI_MPI_SLICES_H

#include "output/arrays/array.h"
#include "pipeline/values.h"

/* This rank's samples of the command's one file, which can be divided. With `by_planes` they keep
 * its other dimensions. They belong to `input`, which the caller closes with close_slice(). */
bty_array read_slice(const read_settings *given, bool by_planes, value_set *input);
void close_slice(value_set *input);

/* Writes the ranks' contiguous slices, which are cut along the first dimension, and closes the
 * output. Raw and .npy files are written by all ranks at once, and the rest by the first. */
void write_slices(const output_settings *given, FILE *stream, const array_form *form,
                  const bty_array *slice, const reader *like);

#endif
