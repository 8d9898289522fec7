/* Reading an operation's operands. */
#include "op.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

bool isnn_require(isnn_op *op, bool condition, const char *complaint) {
    if (!condition && !op->lowering->result) {
        isnn_log("%s", complaint);
        op->lowering->result = ANEURALNETWORKS_BAD_DATA;
    }
    return !op->lowering->result;
}

static void defer(isnn_op *op) {
    if (!op->lowering->result)
        op->lowering->result = ANEURALNETWORKS_INCOMPLETE;
}

const isnn_type *isnn_input_type(const isnn_op *op, size_t index) {
    return &isnn_listed(op->scope->model, op->operation->inputs, index)->type;
}

isonn_tensor isnn_in(isnn_op *op, size_t index) {
    const isonn_tensor tensor = isnn_tensor_of(op->scope, op->operation->inputs.operands[index]);
    isnn_require(op, tensor, "an input that is needed is omitted");
    return tensor;
}

isonn_tensor isnn_out(isnn_op *op, size_t index) {
    return isnn_tensor_of(op->scope, op->operation->outputs.operands[index]);
}

/* The operand behind an input, and whether an execution supplies it. */
static const isnn_operand *trace(const isnn_op *op, size_t index, bool *is_argument) {
    isnn_scope *scope = op->scope;
    const isnn_operand *origin = isnn_origin(&scope, op->operation->inputs.operands[index]);
    *is_argument = origin->source == ISNN_INPUT && !scope->caller;
    return origin;
}

isonn_tensor isnn_optional(isnn_op *op, size_t index) {
    if (index >= op->operation->inputs.count)
        return ISONN_NO_TENSOR;
    bool is_argument;
    trace(op, index, &is_argument);
    if (is_argument && !op->lowering->arguments)
        defer(op);
    return isnn_tensor_of(op->scope, op->operation->inputs.operands[index]);
}

typedef struct parameter {
    const void *data; /* NULL if it is computed, and after a failure */
    size_t size;
    const isonn_shape *shape;
} parameter;

static parameter find_parameter(isnn_op *op, size_t index) {
    isnn_lowering *lowering = op->lowering;
    bool is_argument;
    const isnn_operand *origin = trace(op, index, &is_argument);
    const isonn_shape *shape = &origin->type.shape;
    if (origin->source == ISNN_CONSTANT)
        return (parameter){origin->value, isnn_bytes(origin->type.code, shape), shape};
    if (is_argument && !lowering->arguments)
        defer(op);
    if (!is_argument || lowering->result || !lowering->arguments[origin->port].data)
        return (parameter){0};
    const isnn_argument *argument = &lowering->arguments[origin->port];
    isnn_assumption *assumption = &lowering->assumptions[origin->port];
    if (!assumption->value && !(assumption->value = malloc(argument->length))) {
        lowering->result = ANEURALNETWORKS_OUT_OF_MEMORY;
        return (parameter){0};
    }
    assumption->shape = argument->shape;
    return (parameter){memcpy(assumption->value, argument->data, argument->length),
                       argument->length, &argument->shape};
}

static void read_parameter(isnn_op *op, size_t index, void *value, size_t size) {
    const parameter found = find_parameter(op, index);
    memset(value, 0, size);
    if (isnn_require(op, found.data, "a parameter must be a constant, or an input of the model") &&
        isnn_require(op, found.size == size, "a list has the wrong length") && found.data)
        memcpy(value, found.data, size);
}

void isnn_ints(isnn_op *op, size_t index, int32_t *values, size_t count) {
    read_parameter(op, index, values, count * sizeof *values);
}

int32_t isnn_int(isnn_op *op, size_t index) {
    int32_t value;
    isnn_ints(op, index, &value, 1);
    return value;
}

int32_t isnn_int_or(isnn_op *op, size_t index, int32_t fallback) {
    return isnn_optional(op, index) ? isnn_int(op, index) : fallback;
}

bool isnn_flag(isnn_op *op, size_t index) {
    uint8_t value = 0;
    if (isnn_optional(op, index))
        read_parameter(op, index, &value, 1);
    return value != 0;
}

static float from_half(uint16_t bits) {
    const int exponent = bits >> 10 & 31, fraction = bits & 1023;
    const float magnitude = exponent == 31  ? (fraction ? NAN : INFINITY)
                            : exponent == 0 ? ldexpf((float)fraction, -24)
                                            : ldexpf((float)(fraction + 1024), exponent - 25);
    return bits >> 15 ? -magnitude : magnitude;
}

float isnn_float(isnn_op *op, size_t index) {
    if (isnn_input_type(op, index)->code == ANEURALNETWORKS_FLOAT16) {
        uint16_t bits;
        read_parameter(op, index, &bits, sizeof bits);
        return from_half(bits);
    }
    float value;
    read_parameter(op, index, &value, sizeof value);
    return value;
}

isonn_tensor isnn_shaping(isnn_op *op, size_t index) {
    const parameter found = find_parameter(op, index);
    if (!found.data)
        return isnn_in(op, index);
    const isonn_tensor_spec spec = {
        .role = ISONN_ROLE_CONSTANT, .type = ISONN_INT32, .data = found.data, .size = found.size};
    return isnn_add_tensor(op->lowering, spec, found.shape);
}

isonn_attribute isnn_clamp_of(isnn_op *op, int32_t activation) {
    static const float limits[][2] = {[ANEURALNETWORKS_FUSED_NONE] = {-INFINITY, INFINITY},
                                      [ANEURALNETWORKS_FUSED_RELU] = {0, INFINITY},
                                      [ANEURALNETWORKS_FUSED_RELU1] = {-1, 1},
                                      [ANEURALNETWORKS_FUSED_RELU6] = {0, 6}};
    if (!isnn_require(op, (uint32_t)activation <= ANEURALNETWORKS_FUSED_RELU6,
                      "there is no such activation"))
        activation = ANEURALNETWORKS_FUSED_NONE;
    return (isonn_attribute){"clamp", 2, {limits[activation][0], limits[activation][1]}};
}

isonn_attribute isnn_fused(isnn_op *op, size_t index) {
    return isnn_clamp_of(op, isnn_int(op, index));
}

int isnn_rank(isnn_op *op, isonn_tensor x) {
    const int rank = isnn_tensor_info(op->lowering, x).rank;
    if (rank == ISONN_UNKNOWN)
        defer(op);
    return op->lowering->result ? 0 : rank;
}

int isnn_axis(isnn_op *op, isonn_tensor x, int32_t axis) {
    const int rank = isnn_rank(op, x);
    if (!isnn_require(op, axis >= -rank && axis < rank, "an axis is out of range"))
        return 0;
    return axis < 0 ? axis + rank : axis;
}

int64_t isnn_dim(isnn_op *op, isonn_tensor x, int32_t axis) {
    const int index = isnn_axis(op, x, axis);
    const isonn_tensor_info info = isnn_tensor_info(op->lowering, x);
    if (info.shape[index] == ISONN_UNKNOWN)
        defer(op);
    return op->lowering->result ? 0 : info.shape[index];
}
