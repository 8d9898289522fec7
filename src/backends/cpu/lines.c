#include "backends/cpu/lines.h"

enum {
    /* A whole cache line of bytes, and a whole number of any tier's blocks of channels. */
    PART_CHANNEL_MULTIPLE = 64,
    FEWEST_LINES_PER_THREAD = 3
};

/* Lines come first: the steps before and after split pixels, so a thread finds its own data. */
void isn_cpu_share_lines(const isn_lowering *lowering, size_t batch, double taps_per_cycle,
                         size_t line_multiple, isn_depthwise_layout *layout, isn_step *step) {
    layout->lines = batch * (size_t)layout->height.output;
    const double cycles = (double)layout->lines * layout->width.output * (double)layout->channels *
                          layout->height.kernel * layout->width.kernel / taps_per_cycle;
    const size_t threads = isn_cpu_threads_for(lowering, cycles);
    const size_t parts = layout->lines < threads * FEWEST_LINES_PER_THREAD ? threads : 1;
    layout->part_channels =
        isn_round_up(isn_divide_up(layout->channels, parts), PART_CHANNEL_MULTIPLE);
    layout->part_rows = layout->lines;
    step->rows = isn_divide_up(layout->channels, layout->part_channels) * layout->lines;
    if (step->rows > layout->lines)
        step->grain = layout->lines;
    else
        step->grain = isn_cpu_grain(lowering, step->rows, cycles / (double)step->rows,
                                    ISN_MIN(line_multiple, isn_divide_up(step->rows, threads)));
}
