/* Sharing out the lines of a depthwise convolution or a pool. */
#ifndef ISN_BACKENDS_CPU_LINES_H
#define ISN_BACKENDS_CPU_LINES_H

#include "backends/cpu/lowering.h"
#include "ir/ops/window.h"
#include "kernels/depthwise.h"

static inline isn_axis isn_cpu_axis(isn_window_axis axis) {
    return (isn_axis){axis.input,  axis.output,   axis.kernel,
                      axis.stride, axis.dilation, axis.pad_before};
}

/* Completes a layout that has its axes and channels, and sets the step's rows and grain. Pieces are
 * whole multiples of `line_multiple` lines. */
void isn_cpu_share_lines(const isn_lowering *lowering, size_t batch, double taps_per_cycle,
                         size_t line_multiple, isn_depthwise_layout *layout, isn_step *step);

#endif
