#include "ir/ops/recurrent.h"

#include "base/checked.h"
#include "base/error.h"
#include "ir/ops/groups.h"
#include "ir/ops/operands.h"
#include "ir/ops/recurrent_integer.h"

#include <inttypes.h>

/* The sizes that the operands must agree on. Each is unknown until an operand shows it. */
typedef struct dimensions {
    int64_t batch, steps, depth, aux_depth, units, outputs;
} dimensions;

int isn_recurrent_gate_count(isn_op op) {
    return op == ISN_OP_LSTM ? ISN_MAX_GATES : op == ISN_OP_GRU ? ISN_GRU_CANDIDATE + 1 : 1;
}

isn_recurrent_sizes isn_recurrent_sizes_of(const isn_node *node) {
    const isn_tensor *x = node->inputs[ISN_RECURRENT_X];
    const isn_tensor *aux = isn_node_input(node, ISN_RECURRENT_AUX);
    const isn_tensor *recurrent =
        node->inputs[ISN_RECURRENT_RECURRENT + isn_recurrent_gate_count(node->op) - 1];
    const bool has_steps = x->shape.rank == 3;
    const bool time_major = has_steps && ((const isn_recurrent_attrs *)node->attrs)->time_major;
    isn_recurrent_sizes sizes = {.batch = (size_t)x->shape.dim[time_major],
                                 .steps = has_steps ? (size_t)x->shape.dim[!time_major] : 1,
                                 .depth = (size_t)isn_tensor_dim(x, -1),
                                 .aux_depth = aux ? (size_t)isn_tensor_dim(aux, -1) : 0,
                                 .units = (size_t)recurrent->shape.dim[0],
                                 .outputs = (size_t)recurrent->shape.dim[1]};
    sizes.batch_stride = time_major ? 1 : sizes.steps;
    sizes.step_stride = time_major ? sizes.batch : 1;
    return sizes;
}

/* Checks an optional tensor against up to three sizes, the rest NULL, and learns unknown ones. */
static isonn_status match(const isn_tensor *tensor, const char *role, int64_t *first,
                          int64_t *second, int64_t *third) {
    if (!tensor)
        return ISONN_OK;
    int64_t *const sizes[] = {first, second, third, NULL};
    isn_shape expected = {0};
    for (; sizes[expected.rank]; expected.rank++)
        expected.dim[expected.rank] = *sizes[expected.rank];
    ISN_REQUIRE_VALID(isn_shape_compatible(&tensor->shape, &expected),
                      "%s must have shape %s, not %s", role, isn_shape_text(&expected).text,
                      isn_shape_text(&tensor->shape).text);
    for (int axis = 0; sizes[axis]; axis++) {
        const int64_t dim = tensor->shape.dim[axis];
        ISN_REQUIRE_VALID(isn_dim_compatible(*sizes[axis], dim), "%s must be square, not %s", role,
                          isn_shape_text(&tensor->shape).text);
        *sizes[axis] = ISN_MAX(*sizes[axis], dim);
    }
    return ISONN_OK;
}

static isonn_status match_sequence(const isn_node *node, const isn_tensor *tensor, const char *role,
                                   dimensions *dims, int64_t *depth) {
    if (node->inputs[ISN_RECURRENT_X]->shape.rank == 2)
        return match(tensor, role, &dims->batch, depth, NULL);
    if (((const isn_recurrent_attrs *)node->attrs)->time_major)
        return match(tensor, role, &dims->steps, &dims->batch, depth);
    return match(tensor, role, &dims->batch, &dims->steps, depth);
}

static bool may_have(const isn_node *node, size_t input) {
    const bool is_lstm = node->op == ISN_OP_LSTM;
    if (input < ISN_RECURRENT_WEIGHTS || input >= ISN_RECURRENT_AUX) {
        if (input == ISN_RECURRENT_CANDIDATE_BIAS)
            return node->op == ISN_OP_GRU;
        if (input == ISN_RECURRENT_PROJECTION_BIAS)
            return isn_node_input(node, ISN_RECURRENT_PROJECTION);
        return is_lstm || (input != ISN_RECURRENT_CELL && input != ISN_RECURRENT_PROJECTION);
    }
    const size_t gate = (input - ISN_RECURRENT_WEIGHTS) % ISN_MAX_GATES, part = input - gate;
    if (gate >= (size_t)isn_recurrent_gate_count(node->op) ||
        !node->inputs[ISN_RECURRENT_WEIGHTS + gate])
        return false;
    if (part == ISN_RECURRENT_AUX_WEIGHTS)
        return isn_node_input(node, ISN_RECURRENT_AUX);
    if (part == ISN_RECURRENT_PEEPHOLE)
        return is_lstm && gate != ISN_LSTM_CANDIDATE;
    return is_lstm || part != ISN_RECURRENT_NORM;
}

static bool has_gate(const isn_node *node, int gate) {
    return isn_node_input(node, ISN_RECURRENT_WEIGHTS + (size_t)gate);
}

static isonn_status check_presence(const isn_node *node) {
    for (size_t input = 0; input < node->input_count; input++)
        ISN_REQUIRE_VALID(!node->inputs[input] || may_have(node, input),
                          "input %zu (\"%s\") has no use among the others", input,
                          node->inputs[input]->name);
    for (int gate = 0; gate < isn_recurrent_gate_count(node->op); gate++) {
        const bool is_coupled = node->op == ISN_OP_LSTM && gate <= ISN_LSTM_FORGET &&
                                !has_gate(node, gate) && has_gate(node, ISN_LSTM_FORGET - gate);
        ISN_REQUIRE_VALID(is_coupled ||
                              (has_gate(node, gate) &&
                               isn_node_input(node, ISN_RECURRENT_RECURRENT + (size_t)gate)),
                          "gate %d needs its weights and its recurrent weights", gate);
    }
    return ISONN_OK;
}

static isonn_status match_gate(const isn_node *node, size_t gate, dimensions *dims,
                               int64_t *outputs) {
    int64_t *units = &dims->units;
    ISN_TRY(match(isn_node_input(node, ISN_RECURRENT_WEIGHTS + gate), "the weights", units,
                  &dims->depth, NULL));
    ISN_TRY(match(isn_node_input(node, ISN_RECURRENT_RECURRENT + gate), "the recurrent weights",
                  units, outputs, NULL));
    ISN_TRY(match(isn_node_input(node, ISN_RECURRENT_AUX_WEIGHTS + gate), "the auxiliary weights",
                  units, &dims->aux_depth, NULL));
    ISN_TRY(match(isn_node_input(node, ISN_RECURRENT_BIAS + gate), "the bias", units, NULL, NULL));
    ISN_TRY(match(isn_node_input(node, ISN_RECURRENT_PEEPHOLE + gate), "the peephole", units, NULL,
                  NULL));
    return match(isn_node_input(node, ISN_RECURRENT_NORM + gate), "the norm's weights", units, NULL,
                 NULL);
}

static isonn_status match_shapes(const isn_node *node, dimensions *dims) {
    const isn_tensor *projection = isn_node_input(node, ISN_RECURRENT_PROJECTION);
    int64_t *units = &dims->units, *outputs = projection ? &dims->outputs : units;
    ISN_TRY(match_sequence(node, node->inputs[ISN_RECURRENT_X], "the input", dims, &dims->depth));
    ISN_TRY(match_sequence(node, isn_node_input(node, ISN_RECURRENT_AUX), "the auxiliary input",
                           dims, &dims->aux_depth));
    for (size_t gate = 0; gate < ISN_MAX_GATES; gate++) {
        const isonn_status status = match_gate(node, gate, dims, outputs);
        if (status != ISONN_OK)
            return ISN_FAIL_AT(status, "gate %zu", gate);
    }
    ISN_TRY(match(projection, "the projection", outputs, units, NULL));
    ISN_TRY(match(isn_node_input(node, ISN_RECURRENT_PROJECTION_BIAS), "the projection's bias",
                  outputs, NULL, NULL));
    ISN_TRY(match(isn_node_input(node, ISN_RECURRENT_CANDIDATE_BIAS), "the candidate's bias", units,
                  NULL, NULL));
    ISN_TRY(match(isn_node_input(node, ISN_RECURRENT_HIDDEN), "the hidden state", &dims->batch,
                  outputs, NULL));
    ISN_TRY(match(isn_node_input(node, ISN_RECURRENT_CELL), "the cell state", &dims->batch, units,
                  NULL));
    ISN_TRY(match(isn_node_input(node, ISN_RECURRENT_LENGTHS), "the lengths", &dims->batch, NULL,
                  NULL));
    dims->outputs = *outputs;
    return ISONN_OK;
}

/* What a float layer multiplies by or adds. */
static isonn_status check_real_parameter(const isn_tensor *tensor, size_t index) {
    ISN_REQUIRE_SUPPORTED(
        !tensor || isn_type_is_float(tensor->type) ||
            (isn_tensor_is_quantized(tensor) &&
             (tensor->quant.count == 1 || tensor->quant.axis == 0)),
        "input %zu (\"%s\") must be floats, or have one scale or one for each row", index,
        tensor->name);
    return ISONN_OK;
}

static isonn_status check_real_outputs(const isn_node *node) {
    ISN_TRY(isn_require_kind(node->inputs[0], "the input", ISN_FLOATS));
    for (size_t i = 0; i < node->output_count; i++)
        ISN_TRY(isn_require_same_type(node->outputs[i], "an output", node->inputs[0], "the input"));
    return ISONN_OK;
}

static isonn_status check_real_layer(const isn_node *node) {
    ISN_TRY(check_real_outputs(node));
    for (size_t i = 1; i < node->input_count; i++) {
        const bool is_data =
            i == ISN_RECURRENT_HIDDEN || i == ISN_RECURRENT_CELL || i == ISN_RECURRENT_AUX;
        if (is_data && node->inputs[i])
            ISN_TRY(isn_require_same_type(
                node->inputs[i], i == ISN_RECURRENT_AUX ? "the auxiliary input" : "a state",
                node->inputs[0], "the input"));
        else if (i != ISN_RECURRENT_LENGTHS)
            ISN_TRY(check_real_parameter(node->inputs[i], i));
    }
    return ISONN_OK;
}

static isonn_status infer_layer(isn_node *node) {
    const isn_recurrent_attrs *attrs = node->attrs;
    const isn_tensor *x = node->inputs[ISN_RECURRENT_X];
    const isn_tensor *lengths = isn_node_input(node, ISN_RECURRENT_LENGTHS);
    ISN_REQUIRE_VALID(attrs->sum_clip >= 0 && attrs->cell_clip >= 0 && attrs->projection_clip >= 0,
                      "a clip must not be negative");
    ISN_TRY(check_presence(node));
    if (lengths)
        ISN_TRY(isn_require_kind(lengths, "the lengths", ISN_INTEGERS));
    const bool is_integer = node->op == ISN_OP_LSTM && x->type == ISONN_INT8;
    ISN_TRY(is_integer ? isn_check_integer_lstm(node) : check_real_layer(node));
    dimensions dims = {ISONN_UNKNOWN, ISONN_UNKNOWN, ISONN_UNKNOWN,
                       ISONN_UNKNOWN, ISONN_UNKNOWN, ISONN_UNKNOWN};
    ISN_TRY(match_shapes(node, &dims));
    const isn_shape shapes[] = {
        x->shape.rank == 2  ? ISN_SHAPE(dims.batch, dims.outputs)
        : attrs->time_major ? ISN_SHAPE(dims.steps, dims.batch, dims.outputs)
                            : ISN_SHAPE(dims.batch, dims.steps, dims.outputs),
        ISN_SHAPE(dims.batch, dims.outputs), ISN_SHAPE(dims.batch, dims.units)};
    for (size_t i = 0; i < node->output_count && i < ISN_COUNT_OF(shapes); i++)
        node->outputs[i]->shape = shapes[i];
    return ISONN_OK;
}

static isonn_status check_real_svdf(const isn_node *node) {
    ISN_TRY(check_real_outputs(node));
    for (size_t i = 1; i < node->input_count; i++)
        ISN_TRY(check_real_parameter(node->inputs[i], i));
    return isn_require_same_type(node->inputs[ISN_SVDF_STATE], "the state", node->inputs[0],
                                 "the input");
}

static isonn_status infer_svdf(isn_node *node) {
    const int64_t rank = ((const isn_svdf_attrs *)node->attrs)->rank;
    int64_t batch = ISONN_UNKNOWN, depth = ISONN_UNKNOWN, filters = ISONN_UNKNOWN,
            memory = ISONN_UNKNOWN;
    ISN_TRY(node->inputs[0]->type == ISONN_INT8 ? isn_check_integer_svdf(node)
                                                : check_real_svdf(node));
    ISN_TRY(match(node->inputs[ISN_SVDF_X], "the input", &batch, &depth, NULL));
    ISN_TRY(match(node->inputs[ISN_SVDF_FEATURE], "the feature weights", &filters, &depth, NULL));
    ISN_TRY(match(node->inputs[ISN_SVDF_TIME], "the time weights", &filters, &memory, NULL));
    ISN_REQUIRE_VALID(rank > 0 && (filters == ISONN_UNKNOWN || filters % rank == 0),
                      "rank %" PRId64 " does not divide the %" PRId64 " filters", rank, filters);
    ISN_REQUIRE_VALID(memory != 0, "the time weights are empty");
    int64_t units = filters == ISONN_UNKNOWN ? filters : filters / rank;
    int64_t remembered =
        filters == ISONN_UNKNOWN || memory == ISONN_UNKNOWN ? ISONN_UNKNOWN : filters * memory;
    ISN_TRY(match(node->inputs[ISN_SVDF_STATE], "the state", &batch, &remembered, NULL));
    ISN_TRY(match(isn_node_input(node, ISN_SVDF_BIAS), "the bias", &units, NULL, NULL));
    node->outputs[0]->shape = ISN_SHAPE(batch, units);
    node->outputs[1]->shape = ISN_SHAPE(batch, remembered);
    return ISONN_OK;
}

static void default_like(isn_node *node, size_t output, size_t input) {
    const isn_tensor *like = isn_node_input(node, input);
    if (like && output < node->output_count && node->outputs[output]->type == ISONN_TYPE_NONE) {
        node->outputs[output]->type = like->type;
        node->outputs[output]->quant = like->quant;
    }
}

static void default_layer_types(isn_node *node) {
    default_like(node, 0, ISN_RECURRENT_HIDDEN);
    default_like(node, 1, ISN_RECURRENT_HIDDEN);
    default_like(node, 2, ISN_RECURRENT_CELL);
}

static void default_svdf_types(isn_node *node) {
    default_like(node, 1, ISN_SVDF_STATE);
}

static const char *const activation_names[] = {
    "logistic",    "tanh",         "relu", "clamp",    "affine",   "leaky_relu", "thresholded_relu",
    "scaled_tanh", "hard_sigmoid", "elu",  "softsign", "softplus", NULL};

/* NOLINTBEGIN(bugprone-macro-parentheses): `member` is a designator. */
#define ACTIVATION_FIELDS(type, member)                                                            \
    ISN_ATTR_FIELD(#member, ISN_ATTR_INT, type, member.kind, activation_names),                    \
        ISN_ATTR_FIELD(#member "_alpha", ISN_ATTR_FLOAT, type, member.alpha, NULL),                \
        ISN_ATTR_FIELD(#member "_beta", ISN_ATTR_FLOAT, type, member.beta, NULL)
/* NOLINTEND(bugprone-macro-parentheses) */

static const isn_attr_field layer_fields[] = {
    ISN_INT_FIELD(isn_recurrent_attrs, time_major),
    ISN_INT_FIELD(isn_recurrent_attrs, reverse),
    ACTIVATION_FIELDS(isn_recurrent_attrs, gate),
    ACTIVATION_FIELDS(isn_recurrent_attrs, candidate),
    ACTIVATION_FIELDS(isn_recurrent_attrs, output),
    ISN_FLOAT_FIELD(isn_recurrent_attrs, sum_clip),
    ISN_FLOAT_FIELD(isn_recurrent_attrs, cell_clip),
    ISN_FLOAT_FIELD(isn_recurrent_attrs, projection_clip),
    ISN_INT_FIELD(isn_recurrent_attrs, linear_before_reset),
    ISN_ENUM_FIELD(isn_recurrent_attrs, input_quantization, isn_input_quantization_names),
    ISN_FLOAT_FIELD(isn_recurrent_attrs, norm_input_scales),
    ISN_FLOAT_FIELD(isn_recurrent_attrs, product_scale),
    ISN_INT_FIELD(isn_recurrent_attrs, product_zero_point),
    {0},
};

static const isn_recurrent_attrs layer_defaults = {.gate = {ISN_ACTIVATION_LOGISTIC},
                                                   .candidate = {ISN_ACTIVATION_TANH},
                                                   .output = {ISN_ACTIVATION_TANH}};
static const isn_attr_layout layer_attrs = {sizeof layer_defaults, &layer_defaults, layer_fields};

static const isn_attr_field svdf_fields[] = {
    ISN_INT_FIELD(isn_svdf_attrs, rank),
    ACTIVATION_FIELDS(isn_svdf_attrs, activation),
    ISN_ENUM_FIELD(isn_svdf_attrs, input_quantization, isn_input_quantization_names),
    {0},
};

static const isn_svdf_attrs svdf_defaults = {.rank = 1,
                                             .activation = {ISN_ACTIVATION_AFFINE, 1, 0}};
static const isn_attr_layout svdf_attrs = {sizeof svdf_defaults, &svdf_defaults, svdf_fields};

#define LAYER(op, name, outputs)                                                                   \
    {                                                                                              \
        op, name, 1, ISN_RECURRENT_INPUT_COUNT, 1, outputs, &layer_attrs, infer_layer, 0, 0,       \
            default_layer_types                                                                    \
    }

const isn_op_def isn_recurrent_ops[] = {
    LAYER(ISN_OP_LSTM, "LSTM", 3),
    LAYER(ISN_OP_GRU, "GRU", 2),
    LAYER(ISN_OP_RNN, "RNN", 2),
    {ISN_OP_SVDF, "SVDF", 4, 5, 2, 2, &svdf_attrs, infer_svdf, 0, 0, default_svdf_types},
    {0},
};
