/* Walking the rows of a depthwise convolution. */
#ifndef ISN_KERNELS_SIMD_DEPTHWISE_LINES_H
#define ISN_KERNELS_SIMD_DEPTHWISE_LINES_H

#include "kernels/depthwise.h"
#include "kernels/simd/lanes.h"

/* Neighbouring output lines of one image, and one part of the channels. */
typedef struct line_run {
    size_t batch, y, lines;
    size_t channel, channel_end;
} line_run;

/* Takes up to `limit` lines from the rows [*row, end). Returns false when there are none. */
ALWAYS_INLINE bool next_lines(const isn_depthwise_layout *layout, size_t *row, size_t end,
                              size_t limit, line_run *run) {
    const size_t height = (size_t)layout->height.output;
    while (*row < end) {
        const size_t part = *row / layout->part_rows;
        const size_t line = *row - part * layout->part_rows;
        if (line >= layout->lines) {
            *row = (part + 1) * layout->part_rows;
            continue;
        }
        run->batch = line / height;
        run->y = line % height;
        run->lines = min_size(min_size(height - run->y, end - *row), limit);
        run->channel = part * layout->part_channels;
        run->channel_end = min_size(run->channel + layout->part_channels, layout->channels);
        *row += run->lines;
        return true;
    }
    return false;
}

#endif
