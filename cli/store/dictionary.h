/* Gives each distinct text a small number, its code. Memory follows the distinct texts. Codes may
 * leave gaps, and differ from run to run, so no result may depend on them. */
#ifndef CLI_STORE_DICTIONARY_H
#define CLI_STORE_DICTIONARY_H

#include "app/span.h"

#include <stdint.h>

typedef struct dictionary dictionary;

dictionary *new_dictionary(void);
void free_dictionary(dictionary *self);

/* Writes the code of each text, and adds a copy of those that are new. Several threads may call
 * this at once, each with fewer than 2^32 texts. */
void encode_texts(dictionary *self, const span *texts, int64_t count, uint32_t *codes, int threads);

/* A number above every code so far. It is safe beside encode_texts(). */
int64_t code_limit(dictionary *self);

/* The texts last as long as the dictionary. The caller frees the two lists, which are in step. */
typedef struct entry_list {
    int64_t count;
    span *texts;
    uint32_t *codes;
} entry_list;

entry_list list_entries(const dictionary *self);

#endif
