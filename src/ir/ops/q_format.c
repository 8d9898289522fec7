#include "ir/ops/q_format.h"

#include "base/error.h"
#include "ir/ops/groups.h"
#include "ir/ops/operands.h"

#define MOST_SHIFT 30
#define MOST_KNOT_BITS 15

static isonn_status require_range(const char *name, int32_t value, int32_t least, int32_t most) {
    ISN_REQUIRE_VALID(value >= least && value <= most, "%s must be from %d to %d, not %d", name,
                      (int)least, (int)most, (int)value);
    return ISONN_OK;
}

static isonn_status require_matrix(const isn_tensor *tensor, const char *role, isonn_type type,
                                   int64_t rows, int64_t columns) {
    const isn_shape wanted = ISN_SHAPE(rows, columns);
    ISN_REQUIRE_VALID(tensor->type == type && isn_shape_compatible(&tensor->shape, &wanted),
                      "%s must be %s %s, not %s %s", role, isn_type_name(type),
                      isn_shape_text(&wanted).text, isn_type_name(tensor->type),
                      isn_shape_text(&tensor->shape).text);
    return ISONN_OK;
}

static isonn_status check_attrs(const isn_cell_attrs *attrs) {
    ISN_TRY(require_range("cell", attrs->cell, ISN_SIMPLE_CELL, ISN_LSTM_CELL));
    ISN_TRY(require_range("input_shift", attrs->input_shift, -MOST_SHIFT, MOST_SHIFT));
    ISN_TRY(require_range("recurrent_shift", attrs->recurrent_shift, 0, MOST_SHIFT));
    ISN_TRY(require_range("admit_shift", attrs->admit_shift, 0, MOST_SHIFT));
    ISN_TRY(require_range("gate_bits", attrs->gate_bits, 0, MOST_KNOT_BITS));
    return require_range("cell_bits", attrs->cell_bits, 0, MOST_KNOT_BITS);
}

static isonn_status infer_rnn(isn_node *node) {
    const isn_cell_attrs *attrs = node->attrs;
    isn_tensor *const *inputs = node->inputs;
    const isn_tensor *x = inputs[ISN_CELL_X], *state = inputs[ISN_CELL_STATE];
    ISN_TRY(check_attrs(attrs));
    ISN_TRY(require_matrix(x, "the input", ISONN_INT8, ISONN_UNKNOWN, ISONN_UNKNOWN));
    ISN_TRY(require_matrix(state, "the state", ISONN_INT16, attrs->cell == ISN_LSTM_CELL ? 2 : 1,
                           ISONN_UNKNOWN));
    const int64_t steps = x->shape.dim[0], depth = x->shape.dim[1], units = state->shape.dim[1];
    const int64_t rows = units == ISONN_UNKNOWN ? units : units * isn_cell_gate_count(attrs->cell);
    ISN_REQUIRE_VALID(steps != 0 && depth != 0, "the input must not be empty");
    ISN_TRY(require_matrix(inputs[ISN_CELL_WEIGHTS], "the weights", ISONN_INT8, rows, depth));
    ISN_TRY(require_matrix(inputs[ISN_CELL_RECURRENT], "the recurrent weights", ISONN_INT8, rows,
                           units));
    ISN_TRY(require_matrix(inputs[ISN_CELL_BIASES], "the biases", ISONN_INT32, 2, rows));
    ISN_TRY(require_matrix(inputs[ISN_CELL_CURVES], "the curves", ISONN_INT16,
                           attrs->cell == ISN_SIMPLE_CELL ? 1 : 2, ISN_CELL_KNOTS));
    ISN_TRY(isn_require_same_type(node->outputs[0], "the output", x, "the input"));
    ISN_TRY(isn_require_same_type(node->outputs[1], "the new state", state, "the state"));
    node->outputs[0]->shape = ISN_SHAPE(attrs->last_only ? 1 : steps, units);
    node->outputs[1]->shape = state->shape;
    return ISONN_OK;
}

static isonn_status infer_softmax(isn_node *node) {
    const isn_tensor *x = node->inputs[0];
    ISN_REQUIRE_VALID(x->type == ISONN_INT8 && x->shape.rank > 0,
                      "the input must be int8, with an axis");
    node->outputs[0]->shape = x->shape;
    return isn_require_same_type(node->outputs[0], "the output", x, "the input");
}

static void default_types(isn_node *node) {
    isn_default_output_type(node, 0, ISONN_INT8);
    isn_default_output_type(node, 1, ISONN_INT16);
}

static const char *const cell_names[] = {"simple", "gru", "lstm", NULL};

static const isn_attr_field fields[] = {
    ISN_ENUM_FIELD(isn_cell_attrs, cell, cell_names),
    ISN_INT_FIELD(isn_cell_attrs, reverse),
    ISN_INT_FIELD(isn_cell_attrs, last_only),
    ISN_INT_FIELD(isn_cell_attrs, truncate),
    ISN_INT_FIELD(isn_cell_attrs, input_shift),
    ISN_INT_FIELD(isn_cell_attrs, recurrent_shift),
    ISN_INT_FIELD(isn_cell_attrs, admit_shift),
    ISN_INT_FIELD(isn_cell_attrs, gate_bits),
    ISN_INT_FIELD(isn_cell_attrs, cell_bits),
    {0},
};

static const isn_cell_attrs defaults = {ISN_SIMPLE_CELL};
static const isn_attr_layout layout = {sizeof defaults, &defaults, fields};

const isn_op_def isn_q_format_ops[] = {
    {ISN_OP_FIXED_POINT_SOFTMAX, "FIXED_POINT_SOFTMAX", 1, 1, 1, 1, NULL, infer_softmax},
    {ISN_OP_FIXED_POINT_RNN, "FIXED_POINT_RNN", ISN_CELL_INPUT_COUNT, ISN_CELL_INPUT_COUNT, 2, 2,
     &layout, infer_rnn, 0, 0, default_types},
    {0},
};
