/* The one unfinished file, which must not outlive the program, however that ends. */
#ifndef CLI_APP_CLEANUP_H
#define CLI_APP_CLEANUP_H

/* Catches every fatal signal that can be caught and is not ignored. */
void catch_fatal_signals(void);
/* Sets the one function that such a signal also calls. It must be safe in a signal handler. */
void on_fatal_signal(void (*handler)(void));
/* For a program that its launcher may kill outright: starts a small process that outlives it, and
 * removes the file. Call it before any threads start. */
void start_janitor(void);

/* As mkstemp(). No signal can come between the file's creation and its being noted. */
int create_unfinished_file(const char *pattern);
/* Its name, or NULL. */
const char *unfinished_file(void);
/* Once it has been renamed. */
void forget_unfinished_file(void);
/* Safe in a signal handler. */
void remove_unfinished_file(void);

#endif
