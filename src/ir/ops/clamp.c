#include "ir/ops/clamp.h"

#include "base/error.h"
#include "ir/graph.h"

#include <string.h>

isonn_status isn_clamp_check(isn_clamp clamp) {
    ISN_REQUIRE_VALID(clamp.min <= clamp.max, "the clamp from %g to %g is empty", clamp.min,
                      clamp.max);
    return ISONN_OK;
}

isn_clamp *isn_node_clamp(const isn_node *node) {
    const isn_attr_field *field = node->def->attrs ? node->def->attrs->fields : NULL;
    for (; field && field->name; field++)
        if (strcmp(field->name, "clamp") == 0)
            return (isn_clamp *)((char *)node->attrs + field->offset);
    return NULL;
}

bool isn_node_clamps(const isn_node *node) {
    const isn_clamp *clamp = isn_node_clamp(node);
    return clamp && !isn_clamp_is_none(*clamp);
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
