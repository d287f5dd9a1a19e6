/* Pipes that may never end. Ctrl-C ends them, and meanwhile a terminal shows the result so far. */
#ifndef CLI_APP_LIVE_H
#define CLI_APP_LIVE_H

#include <stdbool.h>
#include <sys/types.h>

enum { INTERRUPTED_STATUS = 130 };

/* For a command that has a result for any part of its input. Previews suit only one pipe. */
void follow_pipes(bool with_previews);
bool shows_previews(void);
/* Whether Ctrl-C has ended a pipe. */
bool was_interrupted(void);

/* Ctrl-C is fatal except between these calls, which may overlap. */
void begin_pipe(void);
void end_pipe(void);
/* As read(). Sets *cut if the pipe is to end here, though its writer has not finished. */
ssize_t read_pipe(int descriptor, void *bytes, size_t most, bool *cut);

/* Before anything else is written to the terminal. */
void erase_preview(void);

#endif
