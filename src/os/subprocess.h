/* Running a program to its end, and being asked to stop meanwhile. */
#pragma once

#include "base/variables.h"
#include "os/command.h"

/* From now on Ctrl-C, SIGTERM and SIGHUP end only a subprocess or a wait, and are noted. */
void os_catch_interruptions(void);
/* The signal, or 0 where none has come. */
int os_interruption(void);

/* `words` starts with the program's path. It shares the standard streams, except that its output
 * goes to the file `output` where that is given. Gives 0, or the errno that kept it from starting.
 */
int os_subprocess_run(Arena *arena, StrList words, Variables variables, const char *output,
                      Ending *ending);

/* Whether standard input is a terminal. */
bool os_can_ask(void);
/* The next line that is typed there; NULL at the end of the input, and after an interruption. */
const char *os_read_answer(Arena *arena);
