#include "pipeline/ranks.h"

#include "app/numbers.h"
#include "app/report.h"

#include <stdlib.h>
#include <sys/stat.h>

rank_group ranks = {.count = 1};

void sum_over_ranks(int64_t *numbers, int64_t count) {
    if (ranks.count > 1)
        ranks.sum(numbers, count);
}

/* A file that is empty or missing counts as one byte, so that some rank opens it. */
void share_inputs(source *inputs, int count) {
    if (ranks.count == 1)
        return;
    int64_t *sizes = allocate((size_t)count, sizeof *sizes);
    for (int i = ranks.rank; i < count; i += ranks.count) {
        struct stat status;
        sizes[i] = stat(inputs[i].path, &status) == 0 && status.st_size > 0 ? status.st_size : 1;
    }
    sum_over_ranks(sizes, count);
    i128 total = 0;
    for (int i = 0; i < count; i++)
        total += sizes[i];
    i128 begin = total * ranks.rank / ranks.count;
    i128 end = total * (ranks.rank + 1) / ranks.count;
    for (int i = 0; i < count; begin -= sizes[i], end -= sizes[i], i++)
        inputs[i].share =
            (file_share){within(begin, sizes[i]), within(end, sizes[i]), sizes[i], false};
    free(sizes);
}
