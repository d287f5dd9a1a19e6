/* The exported state, version 1. docs/exactness.md gives the layout. */
#ifndef BTY_HISTOGRAM_EXPORTED_H
#define BTY_HISTOGRAM_EXPORTED_H

#include "histogram/histogram.h"

#define BTY_EXPORT_MAGIC "BINTALLY"
enum { BTY_EXPORT_MAGIC_BYTES = 8, BTY_EXPORT_VERSION = 1, BTY_CHECKSUM_BYTES = 4 };
enum { BTY_EXPORT_NEGATIVE = 4 }; /* beside the non-finite bits, in the first byte of a sum */

/* The CRC-32 of zlib and PNG. */
uint32_t bty_checksum(const unsigned char *bytes, size_t size);

#endif
