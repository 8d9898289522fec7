/* Scales and zero points: which tensors share them, and the limits that the kernels set. */
#include "base/checked.h"
#include "quantize/quantizer.h"

/* 16 bits can spare one for values beyond those of calibration. */
#define INT16_HEADROOM 2
#define SMALLEST_SCALE 0x1p-60F
#define SMALLEST_SOFTMAX_SCALE 0x1p-20F
/* How much finer than its input's a curve's or a mean's steps may be. */
#define LARGEST_GAIN 64
/* A joined input that fills this much of the whole range takes its scale, and is not requantized.
 */
#define NEAR_SHARE 0.5F
#define WEIGHT_STEPS 127

static size_t root_of(const isn_quantizer *self, size_t id) {
    while (self->tensors[id].parent != id)
        id = self->tensors[id].parent;
    return id;
}

static isn_tensor_note *group_of(const isn_quantizer *self, const isn_tensor *x) {
    return &self->tensors[root_of(self, x->id)];
}

static isn_grid fixed_grid(isn_op op, isonn_type type) {
    if (type == ISONN_INT16)
        return (isn_grid){type, 0x1p-15F, 0};
    if (op == ISN_OP_LOG_SOFTMAX)
        return (isn_grid){type, 0x1p-4F, INT8_MAX};
    return op == ISN_OP_TANH || op == ISN_OP_LSTM ? (isn_grid){type, 0x1p-7F, 0}
                                                  : (isn_grid){type, 0x1p-8F, INT8_MIN};
}

isn_grid isn_grid_of(const isn_quantizer *self, size_t id, isonn_type type) {
    if (type == ISONN_FLOAT32)
        return (isn_grid){type};
    if (type == ISONN_UINT8) {
        const isn_grid twin = isn_grid_of(self, id, ISONN_INT8);
        return (isn_grid){type, twin.scale, twin.zero_point - INT8_MIN};
    }
    const isn_tensor *root = self->graph->tensors[root_of(self, id)];
    const isn_tensor_note *group = &self->tensors[root->id];
    if (group->fixed_by && self->nodes[group->fixed_by->id].type == type)
        return fixed_grid(group->fixed_by->op, type);
    const bool is_wide = type == ISONN_INT16;
    const double low = group->range.low, high = group->range.high;
    const double headroom = root->data || root->is_input ? 1 : INT16_HEADROOM;
    double scale = is_wide ? fmax(-low, high) * headroom / INT16_MAX : (high - low) / UINT8_MAX;
    /* Pixels and their like are kept exactly. */
    if (root->is_input && !group->statistics.has_fractions && scale > 0 && scale < 1)
        scale = 1 / floor(1 / scale);
    scale = scale > 0 ? scale : 1.0 / (is_wide ? INT16_MAX : UINT8_MAX);
    scale = fmax(scale, fmaxf(group->least_scale[is_wide], SMALLEST_SCALE));
    const double zero_point = fmin(INT8_MIN + round(-low / scale), INT8_MAX);
    return (isn_grid){type, (float)scale, is_wide ? 0 : (int32_t)zero_point};
}

static void include(isn_range *range, isn_range other) {
    *range = (isn_range){fminf(range->low, other.low), fmaxf(range->high, other.high)};
}

static void join(isn_quantizer *self, const isn_tensor *member, const isn_tensor *leader) {
    isn_tensor_note *from = group_of(self, member), *to = group_of(self, leader);
    if (from == to)
        return;
    from->parent = to->parent;
    to->member_count += from->member_count;
}

static void share_with_inputs(isn_quantizer *self, const isn_node *node) {
    isn_tensor_note *whole = group_of(self, node->outputs[0]);
    for (size_t i = 0; i < node->input_count; i++) {
        const isn_tensor *x = node->inputs[i];
        if (!isn_is_operand(node, i) || self->tensors[x->id].type != self->nodes[node->id].type)
            continue;
        const isn_tensor_note *part = group_of(self, x);
        const float width = part->range.high - part->range.low;
        const float joined = whole->range.high - whole->range.low;
        const bool is_private = isn_tensor_sole_user(x) && part->member_count == 1;
        if (part->fixed_by ||
            !(is_private || (width >= NEAR_SHARE * joined && joined >= NEAR_SHARE * width)))
            continue;
        if (!is_private)
            include(&whole->range, part->range);
        join(self, x, node->outputs[0]);
    }
}

static void share_with_input(isn_quantizer *self, const isn_node *node) {
    isn_tensor_note *group = group_of(self, node->inputs[0]);
    const isn_tensor *padding = node->op == ISN_OP_PAD ? isn_node_input(node, 2) : NULL;
    if (padding &&
        isfinite(self->tensors[padding->id].range.low - self->tensors[padding->id].range.high))
        include(&group->range, self->tensors[padding->id].range);
    if (node->op == ISN_OP_CLAMP)
        include(&group->range, self->tensors[node->outputs[0]->id].range);
    for (size_t i = 0; i < node->output_count; i++)
        join(self, node->outputs[i], node->inputs[0]);
}

/* A finer scale would add nothing, and overflow the kernel's multiplier. */
static float least_scale(const isn_quantizer *self, const isn_node *node, isonn_type type) {
    const float first = isn_grid_of(self, node->inputs[0]->id, type).scale;
    if (isn_role_of(node) == ISN_LAYER) {
        isn_range weights;
        (void)isn_range_of(node->inputs[1]->data, isn_tensor_elements(node->inputs[1]), &weights);
        return first * fmaxf(-weights.low, weights.high) / WEIGHT_STEPS;
    }
    if (node->input_count == 1 || node->op == ISN_OP_MEAN)
        return node->op == ISN_OP_RSQRT ? 0 : first / LARGEST_GAIN;
    const float second = isn_grid_of(self, node->inputs[1]->id, type).scale;
    if (node->op == ISN_OP_ADD || node->op == ISN_OP_SUB)
        return fmaxf(first, second) / ISN_LARGEST_SUM_GAIN;
    return fmaxf(first * second, node->op == ISN_OP_PRELU ? first / LARGEST_GAIN : 0);
}

static void limit_scales(isn_quantizer *self, const isn_node *node) {
    const isonn_type type = self->nodes[node->id].type;
    const isn_role role = isn_role_of(node);
    const bool is_softmax = node->op == ISN_OP_SOFTMAX || node->op == ISN_OP_LOG_SOFTMAX;
    if (role != ISN_LAYER && role != ISN_RESCALES && !is_softmax)
        return;
    float *least = &group_of(self, (is_softmax ? node->inputs : node->outputs)[0])
                        ->least_scale[type == ISONN_INT16];
    *least = fmaxf(*least, is_softmax ? SMALLEST_SOFTMAX_SCALE : least_scale(self, node, type));
}

static bool is_quantized(const isn_quantizer *self, const isn_node *node) {
    return self->nodes[node->id].type != ISONN_TYPE_NONE && !self->nodes[node->id].cause;
}

void isn_share_encodings(isn_quantizer *self) {
    for (size_t id = 0; id < self->graph->tensor_count; id++) {
        self->tensors[id].parent = id;
        self->tensors[id].member_count = 1;
    }
    ISN_FOR_EACH_NODE(node, self->graph) {
        const isn_role role = is_quantized(self, node) ? isn_role_of(node) : ISN_FLOAT_ONLY;
        if (role == ISN_PICKS || role == ISN_BLENDS)
            share_with_input(self, node);
        else if (role == ISN_JOINS)
            share_with_inputs(self, node);
        else if (role == ISN_FIXES)
            self->tensors[node->outputs[0]->id].fixed_by = node;
    }
    ISN_FOR_EACH_NODE(node, self->graph)
        if (is_quantized(self, node))
            limit_scales(self, node);
}
