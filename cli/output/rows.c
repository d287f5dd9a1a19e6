#include "output/rows.h"

#include "output/file.h"

#include <stdlib.h>

enum { ROWS_AT_ONCE = 1 << 13 };

void write_rows(FILE *stream, row_writer *write, const void *table, int64_t count, int threads) {
#pragma omp parallel for if (count > ROWS_AT_ONCE) num_threads(threads) ordered schedule(static, 1)
    for (int64_t begin = 0; begin < count; begin += ROWS_AT_ONCE) {
        char *text = NULL;
        size_t length = 0;
        FILE *some = open_text_stream(&text, &length);
        write(some, table, begin, within(begin + ROWS_AT_ONCE, count));
        close_text_stream(some);
#pragma omp ordered
        {
            fwrite(text, 1, length, stream);
            check_output(stream);
        }
        free(text);
    }
}
