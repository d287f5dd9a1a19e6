/* Formats that people have and the tool does not read. */
#ifndef CLI_INPUT_UNREAD_H
#define CLI_INPUT_UNREAD_H

#include <stddef.h>

/* If a file's first bytes show such a format, fails with its name and a way to convert it. */
void refuse_unread_format(const char *file, const char *head, size_t length);
/* Likewise, from the name of a member of a zip archive. */
void refuse_unread_archive(const char *file, const char *member);

#endif
