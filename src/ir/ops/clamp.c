#include "ir/ops/clamp.h"

#include "base/error.h"

isonn_status isn_clamp_check(isn_clamp clamp) {
    ISN_REQUIRE_VALID(clamp.min <= clamp.max, "the clamp from %g to %g is empty", clamp.min,
                      clamp.max);
    return ISONN_OK;
}

static int64_t quantize_limit(float limit, const isn_tensor *output, isonn_rounding rounding) {
    const float steps = limit / isn_tensor_scale(output, 0);
    const double stored =
        (double)(rounding == ISONN_ROUND_NEAREST_EVEN ? rintf(steps) : roundf(steps)) +
        isn_tensor_zero_point(output, 0);
    if (stored <= (double)isn_type_min(output->type))
        return isn_type_min(output->type);
    return stored < (double)isn_type_max(output->type) ? (int64_t)stored
                                                       : isn_type_max(output->type);
}

isn_int_range isn_clamp_quantized(isn_clamp clamp, const isn_tensor *output,
                                  isonn_rounding rounding) {
    return (isn_int_range){quantize_limit(clamp.min, output, rounding),
                           quantize_limit(clamp.max, output, rounding)};
}
