/* A line on a terminal's standard error, for work that has taken more than a second. */
#ifndef CLI_APP_PROGRESS_H
#define CLI_APP_PROGRESS_H

/* `share` is from 0 to 1, or negative if it is not known. Callers take turns. */
void show_progress(const char *name, double share);
/* Before anything else is written to the terminal. */
void clear_progress(void);

#endif
