/* JSON as Python's json module has it, which is what other programs' histograms are saved with.
 * That goes beyond the standard, and beyond the C libraries, in three ways: Infinity and NaN are
 * numbers, integers have up to 64 bits with either sign, and a byte of a file's name that is not
 * UTF-8 is one of the lone surrogates \udc80 to \udcff. */
#ifndef CLI_INPUT_JSON_H
#define CLI_INPUT_JSON_H

#include "app/report.h"
#include "uhi/document.h"

/* Fails with the line of any fault. `name` is the file's. */
bty_node read_json(bty_document *document, const char *name, const char *text, size_t length);

#endif
