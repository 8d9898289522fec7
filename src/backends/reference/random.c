#include "ir/ops/random.h"

#include "backends/reference/ops.h"

#include <math.h>

enum {
    FRACTION_BITS = 24
};

/* Value `index` of the SplitMix64 sequence that starts from `key`. */
static uint64_t bits_at(uint64_t key, uint64_t index) {
    uint64_t bits = key + (index + 1) * UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return bits ^ bits >> 31;
}

static float fraction_of(uint64_t bits) {
    return (float)(bits & ((1U << FRACTION_BITS) - 1)) / (float)(1U << FRACTION_BITS);
}

static isonn_status run_random(const isn_reference_call *call) {
    const isn_node *node = call->node;
    const isn_random_attrs *attrs = node->attrs;
    const uint64_t draw = (uint64_t)isn_load_integer(node->inputs[1]->type, call->inputs[1], 0);
    const uint64_t key = bits_at(bits_at((uint32_t)attrs->seed, 0), draw);
    float *y = call->outputs[0];
    for (size_t i = 0, count = isn_tensor_elements(node->outputs[0]); i < count; i++) {
        const uint64_t bits = bits_at(key, i);
        y[i] = fraction_of(bits);
        if (attrs->normal) /* Box and Muller's transform */
            y[i] = sqrtf(-2 * logf(1 - y[i])) *
                   cosf(2 * (float)M_PI * fraction_of(bits >> FRACTION_BITS));
    }
    return ISONN_OK;
}

const isn_reference_op isn_reference_random_ops[] = {
    {ISN_OP_RANDOM, run_random},
    {0},
};
