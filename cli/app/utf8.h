/* Text from files and arguments, which is meant to be UTF-8 but can be any bytes. */
#ifndef CLI_APP_UTF8_H
#define CLI_APP_UTF8_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

enum { NOT_UTF8 = -1 };

/* Passes one character and returns its code point. A byte that starts no character is passed alone,
 * and gives NOT_UTF8. */
int32_t take_character(const char **text, const char *end);
bool is_utf8(const char *text, size_t length);
/* Control codes and non-characters are not. */
bool is_printable(int32_t code);

/* The columns of a terminal that a character takes, as take_printable() shows it. */
int character_width(int32_t code);
/* Likewise for text. Codes that set its colour take none. */
int text_width(const char *text);

/* Takes the next character of the text: itself if it is printable, else "?". */
const char *take_printable(const char **text, char character[5]);
/* Writes text so. This is for display; it cannot be undone. */
void put_printable(const char *text, FILE *stream);

#endif
