/* Working out the constants of kernels/requant.h. */
#ifndef ISN_BACKENDS_CPU_REQUANT_H
#define ISN_BACKENDS_CPU_REQUANT_H

#include "backends/cpu/lowering.h"
#include "base/rescale.h"
#include "ir/ops/clamp.h"
#include "kernels/requant.h"

/* One lane of a block. */
typedef struct isn_lane_rescale {
    isn_rescale rescale;
    bool is_constant; /* every sum that can occur gives the same output: that of `constant` */
    int32_t constant; /* a rescaled value */
} isn_lane_rescale;

/* False only for ISONN_ROUND_SHIFT with a factor that is no power of two. */
bool isn_cpu_can_rescale(isn_rescale rescale);

/* Whether a lane that is not constant would keep its block out of the split forms. */
bool isn_cpu_rescale_is_tiny(isn_rescale rescale);

isn_output_range isn_cpu_output_range(const isn_tensor *output, isn_clamp clamp,
                                      isonn_rounding rounding);

/* Makes `block_count` blocks from as many vectors of lanes. */
isonn_status isn_cpu_build_requant(const isn_cpu *cpu, isn_region *region,
                                   const isn_lane_rescale *lanes, size_t block_count,
                                   isn_output_range range, isn_requant *requant);

typedef enum isn_split_use {
    ISN_NEVER_SPLIT,
    ISN_SPLIT_FIRST /* the first block is ISN_REQUANT_SPLIT if it can be */
} isn_split_use;

/* Makes one block for each rescale, the same in all its lanes. */
isonn_status isn_cpu_build_uniform_requant(const isn_lowering *lowering,
                                           const isn_rescale *rescales, size_t count,
                                           isn_split_use split, isn_output_range range,
                                           isn_requant *requant);

#endif
