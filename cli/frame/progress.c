#include "cli/frame/progress.h"

#include "base/thread.h"

#include <stdio.h>
#include <unistd.h>

#define FIRST_DRAW_NS 500000000
#define REDRAW_NS 100000000
#define BAR_WIDTH 30

static bool is_drawn;

cli_progress cli_progress_begin(const char *title, size_t total) {
    const uint64_t now = isn_clock_ns();
    return (cli_progress){title, total, now,
                          isatty(STDERR_FILENO) ? now + FIRST_DRAW_NS : UINT64_MAX};
}

void cli_progress_show(cli_progress *progress, size_t done) {
    static const char bar[BAR_WIDTH + 1] = "##############################";
    if (done >= progress->total) {
        cli_progress_erase();
        return;
    }
    const uint64_t now = isn_clock_ns();
    if (now < progress->next_draw_ns || done == 0)
        return;
    progress->next_draw_ns = now + REDRAW_NS;
    const double share = (double)done / (double)progress->total;
    const double seconds_left = (double)(now - progress->start_ns) * 1e-9 * (1 - share) / share;
    (void)fprintf(stderr, "\r%s [%-*.*s] %zu/%zu, %.0f s left\033[K", progress->title, BAR_WIDTH,
                  (int)(share * BAR_WIDTH), bar, done, progress->total, seconds_left);
    is_drawn = true;
}

void cli_progress_erase(void) {
    if (is_drawn)
        (void)fputs("\r\033[K", stderr);
    is_drawn = false;
}
