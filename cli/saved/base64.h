/* RFC 4648's base64, with padding. */
#ifndef CLI_SAVED_BASE64_H
#define CLI_SAVED_BASE64_H

#include "report.h"

void put_base64(FILE *stream, const unsigned char *bytes, size_t length);
/* Stops at the first character that is no digit. The caller frees the bytes. */
unsigned char *read_base64(const char *text, size_t *length);

#endif
