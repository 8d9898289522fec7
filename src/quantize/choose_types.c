/* Which nodes compute in int8, in int16, or stay in float. */
#include "ir/ops/recurrent.h"
#include "quantize/quantizer.h"

#define LARGEST_QUANTIZED 1e18F
/* The 8-bit reference kernel aborts once a row's exponentials sum to this. */
#define LONG_SOFTMAX 512
/* Below this share, an 8-bit softmax leaves most of its steps unused. */
#define SMALL_SHARE 0.5F
#define SCORE_HEADROOM 8
/* How many times its least input RSQRT's greatest may be: for its table of 513 knots, and for the
 * 16-bit variance of the normalization around it. */
#define RSQRT_SPREAD 64
#define NORM_SPREAD 2048
/* How many times their least mean the greatest of a normalization's squares may be. In 16 bits,
 * that mean is then four steps. */
#define SQUARES_SPREAD 4096
/* How many times wider than a part of an output another part may be. */
#define JOINED_SPREAD 64
/* How many times its useful range a result must reach below 0 to be taken for a mask. */
#define MASK_DEPTH 256
#define LONGEST_INT16_MEAN 65536

static float magnitude(isn_range range) {
    return fmaxf(-range.low, range.high);
}

static bool has_floats(const isn_node *node) {
    bool found = node->output_count > 0 && node->outputs[0]->type == ISONN_FLOAT32;
    for (size_t i = 0; i < node->input_count; i++)
        found |= isn_is_operand(node, i);
    return found;
}

static bool follows_its_input(const isn_node *node) {
    return isn_role_of(node) == ISN_PICKS || isn_role_of(node) == ISN_BLENDS;
}

/* Whether every operand that varies is a count or a mask. */
static bool is_whole(const isn_quantizer *self, const isn_node *node) {
    if (node->op == ISN_OP_CAST)
        return isn_type_bits(node->inputs[0]->type) >= 32 || node->inputs[0]->type == ISONN_BOOL;
    if (node->op >= ISN_OP_SIGN && node->op <= ISN_OP_ROUND)
        return true;
    bool found = false;
    for (size_t i = 0; i < node->input_count; i++) {
        if (!isn_is_operand(node, i) || node->inputs[i]->data)
            continue;
        if (!self->tensors[node->inputs[i]->id].is_whole)
            return false;
        found = true;
    }
    return found && isn_role_of(node) != ISN_LAYER && node->op != ISN_OP_MATMUL;
}

static bool is_unbounded(const isn_quantizer *self, const isn_tensor *x) {
    return !(magnitude(self->tensors[x->id].range) < LARGEST_QUANTIZED);
}

static bool has_unbounded_values(const isn_quantizer *self, const isn_node *node) {
    if (follows_its_input(node))
        return is_unbounded(self, node->inputs[0]);
    bool found = is_unbounded(self, node->outputs[0]);
    for (size_t i = 0; i < node->input_count; i++)
        found |= isn_is_operand(node, i) && is_unbounded(self, node->inputs[i]);
    /* Only a sum can saturate from as far away as a mask. */
    const isn_tensor_note *result = &self->tensors[node->outputs[0]->id];
    return found ||
           (node->op != ISN_OP_ADD && isn_role_of(node) != ISN_JOINS &&
            -result->statistics.seen.low > MASK_DEPTH * fmaxf(magnitude(result->range), 1));
}

static bool has_finite_weights(const isn_node *node) {
    const size_t first = node->op == ISN_OP_LSTM ? ISN_RECURRENT_WEIGHTS : 1;
    for (size_t i = first; i < node->input_count; i++) {
        const isn_tensor *x = node->inputs[i];
        isn_range range;
        if (x && x->type == ISONN_FLOAT32 &&
            !(x->data && isn_range_of(x->data, isn_tensor_elements(x), &range) &&
              magnitude(range) < LARGEST_QUANTIZED))
            return false;
    }
    return true;
}

static bool spreads_beyond(const isn_quantizer *self, const isn_node *node, float ratio) {
    const isn_range seen = self->tensors[node->inputs[0]->id].statistics.seen;
    return node->op == ISN_OP_RSQRT && !(seen.high < ratio * seen.low);
}

static bool is_wide_mean_square(const isn_quantizer *self, const isn_node *node) {
    const isn_node *square =
        node->op == ISN_OP_MEAN ? isn_producer(node->inputs[0], ISN_OP_MUL) : NULL;
    return square && square->inputs[0] == square->inputs[1] &&
           self->tensors[node->inputs[0]->id].statistics.seen.high >
               SQUARES_SPREAD * self->tensors[node->outputs[0]->id].statistics.seen.low;
}

/* The node's result, after the nodes that only move it. */
static const isn_tensor *moved_result(const isn_node *node) {
    const isn_node *next;
    while ((next = isn_tensor_sole_user(node->outputs[0])) && next->output_count == 1 &&
           (follows_its_input(next) || next->op == ISN_OP_SELECT))
        node = next;
    return node->outputs[0];
}

static bool joins_unlike_outputs(const isn_quantizer *self, const isn_node *node) {
    if (node->op != ISN_OP_CONCAT || !moved_result(node)->is_output)
        return false;
    const float whole = magnitude(self->tensors[node->outputs[0]->id].range);
    for (size_t i = 0; i < node->input_count; i++) {
        const float part = magnitude(self->tensors[node->inputs[i]->id].range);
        if (part > 0 && whole > JOINED_SPREAD * part)
            return true;
    }
    return false;
}

/* Scores keep the customary encoding of a probability, unless it would round them all to 0. */
static bool softmax_needs_16_bits(isn_quantizer *self, const isn_node *node) {
    isn_range *shares = &self->tensors[node->outputs[0]->id].range;
    const isn_node *reader = isn_tensor_sole_user(moved_result(node));
    const bool is_long = isn_tensor_dim(node->inputs[0], -1) >= LONG_SOFTMAX;
    if (reader && reader->op == ISN_OP_MATMUL)
        return is_long || shares->high < SMALL_SHARE;
    shares->high = fminf(shares->high * SCORE_HEADROOM, (float)UINT8_MAX / (UINT8_MAX + 1));
    return is_long;
}

static isonn_type integer_type(isn_quantizer *self, const isn_node *node) {
    if (follows_its_input(node) || isn_role_of(node) == ISN_RANKS) {
        const isonn_type own = self->tensors[node->inputs[0]->id].type;
        return own == ISONN_FLOAT32 ? self->options.activations : own;
    }
    if (node->op == ISN_OP_SOFTMAX && softmax_needs_16_bits(self, node))
        return ISONN_INT16;
    return isn_marks_of(&self->lowering, node) & ISN_MARK_16_BITS ? ISONN_INT16
                                                                  : self->options.activations;
}

static const char *float_cause(const isn_quantizer *self, const isn_node *node, isonn_type type) {
    const isn_role role = isn_role_of(node);
    const isn_tensor *x = isn_node_input(node, 0);
    const bool is_table = isn_op_is_curve(node->op) && type == ISONN_INT8;
    if (isn_marks_of(&self->lowering, node) & ISN_MARK_FLOAT)
        return "it was asked for";
    if (node->op == ISN_OP_READ_VARIABLE || node->op == ISN_OP_ASSIGN_VARIABLE)
        return "state stays in float";
    if (is_whole(self, node))
        return "it works on counts or masks";
    if (role == ISN_FLOAT_ONLY || !x || !(is_table || isn_tflite_computes_in(node->op, type)) ||
        (role == ISN_LAYER && node->inputs[1]->shape.rank > 4))
        return "it has no good integer kernel";
    if ((role == ISN_LAYER || node->op == ISN_OP_LSTM) && !has_finite_weights(node))
        return "its weights are not finite constants";
    if (has_unbounded_values(self, node) || spreads_beyond(self, node, RSQRT_SPREAD))
        return "its values span too wide a range";
    if (node->op == ISN_OP_MEAN && type == ISONN_INT16 &&
        isn_tensor_elements(x) > LONGEST_INT16_MEAN * isn_tensor_elements(node->outputs[0]))
        return "its sums would overflow";
    if (type == ISONN_INT8 && joins_unlike_outputs(self, node))
        return "its parts differ too much to share a scale";
    if (follows_its_input(node) && x->producer && self->tensors[x->id].type == ISONN_FLOAT32)
        return "it moves floats";
    return NULL;
}

static void set_type(isn_quantizer *self, const isn_node *node, isonn_type type,
                     const char *cause) {
    self->nodes[node->id] = (isn_node_note){type, cause};
    for (size_t i = 0; i < node->output_count; i++)
        if (node->outputs[i]->type == ISONN_FLOAT32)
            self->tensors[node->outputs[i]->id].type = type;
}

static bool only_floats_read(const isn_quantizer *self, const isn_tensor *x) {
    ISN_FOR_EACH_USE(use, x)
        if (self->nodes[use->node->id].type != ISONN_FLOAT32)
            return false;
    return !x->is_output;
}

/* A normalization whose rows differ greatly in size stays in float as a whole. */
static void exempt_wide_norms(isn_quantizer *self) {
    ISN_FOR_EACH_NODE(node, self->graph) {
        if (node->op != ISN_OP_RSQRT)
            continue;
        bool is_wide = spreads_beyond(self, node, NORM_SPREAD);
        const isn_node *part = node;
        while (part->previous && part->previous->origin.index == node->origin.index) {
            part = part->previous;
            is_wide |= is_wide_mean_square(self, part);
        }
        for (; is_wide && part && part->origin.index == node->origin.index; part = part->next)
            self->nodes[part->id].cause = "its values span too wide a range";
    }
}

/* A logarithm tells small values apart, so what leads up to it from the last layer stays in float.
 */
static void exempt_before_logarithms(isn_quantizer *self) {
    static const char cause[] = "it leads to a logarithm";
    for (const isn_node *node = self->graph->last; node; node = node->previous) {
        if (node->op != ISN_OP_LOG && self->nodes[node->id].cause != cause)
            continue;
        for (size_t i = 0; i < node->input_count; i++) {
            const isn_node *source = isn_is_operand(node, i) ? node->inputs[i]->producer : NULL;
            if (source && !isn_op_is_layer(source->op) && source->op != ISN_OP_MATMUL)
                self->nodes[source->id].cause = cause;
        }
    }
}

void isn_choose_types(isn_quantizer *self) {
    const isn_graph *graph = self->graph;
    for (size_t id = 0; id < graph->tensor_count; id++)
        self->tensors[id].type = graph->tensors[id]->type;
    exempt_before_logarithms(self);
    exempt_wide_norms(self);
    ISN_FOR_EACH_NODE(node, graph) {
        if (!has_floats(node) || isn_tflite_is_inner_access(node))
            continue;
        const isonn_type type = integer_type(self, node);
        const char *cause = self->nodes[node->id].cause;
        cause = cause ? cause : float_cause(self, node, type);
        set_type(self, node, cause ? ISONN_FLOAT32 : type, cause);
        for (size_t i = 0; i < node->output_count; i++)
            self->tensors[node->outputs[i]->id].is_whole = is_whole(self, node);
    }
    /* What comes from an input or a constant, and goes only to floats, need not be quantized. */
    for (const isn_node *node = graph->last; node; node = node->previous) {
        const isn_node_note *note = &self->nodes[node->id];
        if (note->type != ISONN_TYPE_NONE && !note->cause && follows_its_input(node) &&
            node->output_count == 1 && only_floats_read(self, node->outputs[0]))
            set_type(self, node, ISONN_FLOAT32, "it moves floats");
    }
    for (size_t i = 0; i < graph->input_count; i++) {
        const isn_tensor *input = graph->inputs[i];
        const isonn_type asked = self->options.input_type;
        if (input->type == ISONN_FLOAT32 && asked != ISONN_FLOAT32 &&
            (asked != ISONN_TYPE_NONE || !input->uses || !only_floats_read(self, input)))
            self->tensors[input->id].type = self->options.activations;
    }
}
