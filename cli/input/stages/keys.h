/* The key of a row is what tells its group: its file, its cells of --by, and for `count` and `sort`
 * its value. Readers hand out a code in its place. */
#ifndef CLI_INPUT_STAGES_KEYS_H
#define CLI_INPUT_STAGES_KEYS_H

#include "input/reader.h"
#include "store/dictionary.h"

enum { MAX_KEY_CELLS = MAX_GROUP_COLUMNS + 2 };

/* The keys of all the inputs. A key's cells come in the order of these fields. */
typedef struct key_set {
    dictionary *entries;
    bool has_file;
    int by_count;
    bool has_value;
} key_set;

static inline int cells_in_key(const key_set *self) {
    return self->has_file + self->by_count + self->has_value;
}

/* Sets the chunk's codes. */
void encode_keys(reader *self, chunk *rows);
/* Takes an entry of the dictionary apart. */
void split_key(span key, int count, span *cells);

#endif
