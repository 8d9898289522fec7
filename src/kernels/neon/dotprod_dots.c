#include "kernels/neon/bytes.h"

#include "kernels/neon/lane_loop.h"
#include "kernels/simd/conv_q8.h"
#include "kernels/simd/depthwise_q8.h"
#include "kernels/tier.h"

int isn_dotprod_depthwise_q8(const void *params, const isn_call *call) {
    return depthwise_q8(params, call);
}

const isn_dot_kernels isn_dotprod_dots = {.dot_depth = DOT_DEPTH,
                                          .input_is_signed = DOT_INPUT_IS_SIGNED,
                                          .conv_q8 = conv_q8,
                                          .depthwise_q8 = isn_dotprod_depthwise_q8};
