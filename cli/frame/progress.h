/* A progress bar on standard error. It shows only on a terminal, once the work has proved long. */
#ifndef CLI_FRAME_PROGRESS_H
#define CLI_FRAME_PROGRESS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct cli_progress {
    const char *title;
    size_t total;
    uint64_t start_ns, next_draw_ns;
} cli_progress;

cli_progress cli_progress_begin(const char *title, size_t total);
/* Reaching the total erases the bar. */
void cli_progress_show(cli_progress *progress, size_t done);
/* Erases any bar. The end of a call does that too. */
void cli_progress_erase(void);

#endif
