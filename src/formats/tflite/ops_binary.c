#include "formats/tflite/stored.h"
#include "ir/compose.h"
#include "ir/ops/binary.h"
#include "ir/ops/convert.h"
#include "ir/ops/unary.h"

static bool is_int16_power_of_two(const isn_tensor *tensor, int *exponent) {
    return tensor->type == ISONN_INT16 && isn_tensor_is_quantized(tensor) &&
           isn_scale_is_power_of_two(isn_tensor_scale(tensor, 0), exponent);
}

/* The old form of int16 ADD and SUB: one input has the output's scale, and the other is shifted. */
static bool shifts_one_input(const isn_tflite_op *op) {
    int a, b, y;
    return isn_flat_int8(op->options, ISN_TFL_ADD_POT_SCALE_INT16, 1) &&
           is_int16_power_of_two(op->inputs[0], &a) && is_int16_power_of_two(op->inputs[1], &b) &&
           is_int16_power_of_two(op->outputs[0], &y) && (a > b ? a : b) == y;
}

/* The four option tables begin alike. */
static isonn_status import_arithmetic(isn_tflite_op *op) {
    const bool adds = op->builtin->ir_op == ISN_OP_ADD || op->builtin->ir_op == ISN_OP_SUB;
    isn_arithmetic_attrs attrs = {.round_inputs = adds && shifts_one_input(op)};
    ISN_TRY(isn_tflite_clamp(op, ISN_TFL_ADD_ACTIVATION, &attrs.clamp));
    return isn_tflite_emit_numbers(op, &attrs);
}

static isonn_status import_add_n(isn_tflite_op *op) {
    isn_tensor *sum = op->inputs[0];
    ISN_REQUIRE_SUPPORTED(!isn_tensor_is_quantized(sum), "the inputs cannot be quantized");
    if (op->input_count == 1)
        isn_emit(op->graph, ISN_OP_IDENTITY, NULL, &sum, 1, op->outputs[0]);
    for (size_t i = 1; i < op->input_count; i++)
        sum = isn_emit(op->graph, ISN_OP_ADD, NULL, ISN_TENSORS(sum, op->inputs[i]),
                       i + 1 == op->input_count ? op->outputs[0] : NULL);
    return ISONN_OK;
}

/* The count stops one short of the width. */
static isonn_status import_right_shift(isn_tflite_op *op) {
    isn_tensor *count = isn_emit_cast(op->graph, op->inputs[1], op->inputs[1]->type);
    const isn_clamp_attrs attrs = {{0, (float)isn_type_bits(count->type) - 1}};
    op->inputs[1] = isn_emit(op->graph, ISN_OP_CLAMP, &attrs, &count, 1, NULL);
    return isn_tflite_import_stored(op);
}

static int rank_of(const isn_tensor *tensor) {
    const bool is_declared = tensor->shape.rank == ISONN_UNKNOWN && tensor->declared_shape;
    return is_declared ? tensor->declared_shape->rank : tensor->shape.rank;
}

/* Unlike in SELECT_V2, a list of conditions chooses along the first axis. */
static isonn_status import_select(isn_tflite_op *op) {
    if (rank_of(op->inputs[0]) == 1)
        for (int axis = 1; axis < rank_of(op->inputs[1]); axis++)
            op->inputs[0] = isn_emit_unsqueeze(op->graph, op->inputs[0], axis, NULL);
    return isn_tflite_import_numbers(op);
}

#define ARITHMETIC(code, version, options, ir_op, types)                                           \
    { code, version, 2, 2, 1, options, import_arithmetic, ir_op, types }
#define NUMBERS(code, version, ir_op, types)                                                       \
    { code, version, 2, 2, 1, ISN_TFL_NO_OPTIONS, isn_tflite_import_numbers, ir_op, types }
#define STORED(code, version, ir_op, types)                                                        \
    { code, version, 2, 2, 1, ISN_TFL_NO_OPTIONS, isn_tflite_import_stored, ir_op, types }
#define USUAL "float32 int8 uint8 int16 int32 int64"
#define BITS "int8 uint8 int16 uint16 int32 uint32"

const isn_tflite_builtin isn_tflite_binary_ops[] = {
    ARITHMETIC(ISN_TFL_ADD, 6, ISN_TFL_OPTIONS_ADD, ISN_OP_ADD, USUAL),
    ARITHMETIC(ISN_TFL_SUB, 5, ISN_TFL_OPTIONS_SUB, ISN_OP_SUB, USUAL),
    ARITHMETIC(ISN_TFL_MUL, 8, ISN_TFL_OPTIONS_MUL, ISN_OP_MUL, USUAL " uint32 complex64"),
    ARITHMETIC(ISN_TFL_DIV, 2, ISN_TFL_OPTIONS_DIV, ISN_OP_DIV, "float32 int8 uint8 int32"),
    STORED(ISN_TFL_FLOOR_DIV, 3, ISN_OP_FLOOR_DIV, "float32 int8 int16 int32"),
    STORED(ISN_TFL_FLOOR_MOD, 2, ISN_OP_FLOOR_MOD, "float32 int8 int16 int32 int64"),
    NUMBERS(ISN_TFL_POW, 1, ISN_OP_POW, "float32 int32"),
    NUMBERS(ISN_TFL_MINIMUM, 4, ISN_OP_MINIMUM, USUAL),
    NUMBERS(ISN_TFL_MAXIMUM, 4, ISN_OP_MAXIMUM, USUAL),
    NUMBERS(ISN_TFL_SQUARED_DIFFERENCE, 2, ISN_OP_SQUARED_DIFFERENCE, "float32 int8 int32"),
    NUMBERS(ISN_TFL_ATAN2, 1, ISN_OP_ATAN2, "float32 float64"),
    NUMBERS(ISN_TFL_PRELU, 1, ISN_OP_PRELU, "float32 int8 uint8"),
    STORED(ISN_TFL_LOGICAL_AND, 1, ISN_OP_AND, "bool"),
    STORED(ISN_TFL_LOGICAL_OR, 1, ISN_OP_OR, "bool"),
    STORED(ISN_TFL_BITWISE_XOR, 1, ISN_OP_XOR, BITS),
    NUMBERS(ISN_TFL_EQUAL, 5, ISN_OP_EQUAL, USUAL " bool"),
    NUMBERS(ISN_TFL_NOT_EQUAL, 4, ISN_OP_NOT_EQUAL, USUAL " bool"),
    NUMBERS(ISN_TFL_LESS, 4, ISN_OP_LESS, USUAL),
    NUMBERS(ISN_TFL_LESS_EQUAL, 3, ISN_OP_LESS_EQUAL, USUAL),
    NUMBERS(ISN_TFL_GREATER, 3, ISN_OP_GREATER, USUAL),
    NUMBERS(ISN_TFL_GREATER_EQUAL, 4, ISN_OP_GREATER_EQUAL, USUAL),
    {ISN_TFL_RIGHT_SHIFT, 1, 2, 2, 1, ISN_TFL_NO_OPTIONS, import_right_shift, ISN_OP_SHIFT_RIGHT,
     BITS},
    {ISN_TFL_ADD_N, 1, 1, ISN_ANY_COUNT, 1, ISN_TFL_NO_OPTIONS, import_add_n, ISN_OP_ADD,
     "float32 int32"},
    {ISN_TFL_SELECT, 4, 3, 3, 1, ISN_TFL_NO_OPTIONS, import_select, ISN_OP_SELECT,
     USUAL " uint32 bool"},
    {ISN_TFL_SELECT_V2, 2, 3, 3, 1, ISN_TFL_NO_OPTIONS, isn_tflite_import_numbers, ISN_OP_SELECT,
     USUAL " uint32 bool"},
    {0},
};
