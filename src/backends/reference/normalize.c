#include "backends/reference/normalize.h"

#include "base/checked.h"
#include "base/reciprocal.h"
#include "ir/ops/convert.h"
#include "ir/ops/normalize.h"

#include <math.h>

enum {
    X,
    SCALE,
    BIAS,
    L2_FRACTION_BITS = 7
};

void isn_reference_each_line(const isn_reference_call *call, int axis,
                             void (*visit)(const isn_reference_call *call, isn_line line)) {
    const isn_tensor *x = call->node->inputs[X];
    axis = isn_shape_axis(&x->shape, axis);
    const size_t count = (size_t)x->shape.dim[axis];
    const size_t inner = (size_t)isn_shape_product(&x->shape, axis + 1, x->shape.rank);
    const size_t elements = isn_tensor_elements(x);
    for (size_t start = 0; start < elements; start += count * inner)
        for (size_t i = 0; i < inner; i++)
            visit(call, (isn_line){start + i, count, inner});
}

double isn_reference_load_value(const isn_reference_call *call, size_t input, size_t index) {
    const isn_tensor *tensor = call->node->inputs[input];
    return (isn_load_real(tensor->type, call->inputs[input], index) -
            isn_tensor_zero_point(tensor, 0)) *
           isn_tensor_scale(tensor, 0);
}

void isn_reference_store_value(const isn_reference_call *call, size_t output, size_t index,
                               double value) {
    const isn_tensor *tensor = call->node->outputs[output];
    if (isn_tensor_is_quantized(tensor)) {
        const isn_encoding encoding = isn_encoding_of(tensor, 0);
        value = (double)isn_quantize(&encoding, (float)value, call->node->rounding);
    }
    isn_store_real(tensor->type, call->outputs[output], index, value);
}

/* Runs of adjacent elements of x, which are normalized together. */
typedef struct population {
    size_t offset, runs, run_stride, run_length;
} population;

typedef struct statistics {
    double mean, inverse_deviation;
} statistics;

/* The mean of (x - center)^power, for a power of 1 or 2. */
static double moment(const isn_reference_call *call, population group, double center, int power) {
    double sum = 0;
    for (size_t run = 0; run < group.runs; run++) {
        for (size_t i = 0; i < group.run_length; i++) {
            const size_t index = group.offset + run * group.run_stride + i;
            const double distance = isn_reference_load_value(call, X, index) - center;
            sum += power == 2 ? distance * distance : distance;
        }
    }
    return sum / (double)(group.runs * group.run_length);
}

static statistics measure(const isn_reference_call *call, population group, float epsilon) {
    const double mean = call->node->op == ISN_OP_RMS_NORM ? 0 : moment(call, group, 0, 1);
    return (statistics){mean, 1 / sqrt(moment(call, group, mean, 2) + epsilon)};
}

/* The element of the scale or the bias that goes with element `index` of x. */
static size_t parameter_index(const isn_node *node, size_t input, size_t index) {
    const isn_tensor *x = node->inputs[X];
    const isn_tensor *parameter = node->inputs[input];
    if (node->op == ISN_OP_INSTANCE_NORM) {
        const size_t channels = (size_t)isn_tensor_dim(x, -1);
        return index % channels / (channels / isn_tensor_elements(parameter));
    }
    size_t result = 0;
    size_t stride = 1;
    for (int axis = -1; axis >= -parameter->shape.rank; axis--) {
        const size_t size = (size_t)isn_tensor_dim(parameter, axis);
        result += index % size * stride;
        stride *= size;
        index /= (size_t)isn_tensor_dim(x, axis);
    }
    return result;
}

static statistics normalize(const isn_reference_call *call, population group, float epsilon) {
    const isn_node *node = call->node;
    const statistics found = measure(call, group, epsilon);
    for (size_t run = 0; run < group.runs; run++) {
        for (size_t i = 0; i < group.run_length; i++) {
            const size_t index = group.offset + run * group.run_stride + i;
            double value =
                (isn_reference_load_value(call, X, index) - found.mean) * found.inverse_deviation;
            if (isn_node_input(node, SCALE))
                value *= isn_reference_load_value(call, SCALE, parameter_index(node, SCALE, index));
            if (isn_node_input(node, BIAS))
                value += isn_reference_load_value(call, BIAS, parameter_index(node, BIAS, index));
            isn_reference_store_value(call, 0, index, value);
        }
    }
    return found;
}

static isonn_status run_layer_norm(const isn_reference_call *call) {
    const isn_norm_attrs *attrs = call->node->attrs;
    const isn_shape *shape = &call->node->inputs[X]->shape;
    const int axis = isn_shape_axis(shape, attrs->axis);
    const size_t rows = (size_t)isn_shape_product(shape, 0, axis);
    const size_t length = (size_t)isn_shape_product(shape, axis, shape->rank);
    for (size_t row = 0; row < rows; row++) {
        const statistics found =
            normalize(call, (population){row * length, 1, 0, length}, attrs->epsilon);
        for (size_t i = 1; i < call->node->output_count; i++)
            isn_reference_store_value(call, i, row, i == 1 ? found.mean : found.inverse_deviation);
    }
    return ISONN_OK;
}

static isonn_status run_instance_norm(const isn_reference_call *call) {
    const isn_instance_norm_attrs *attrs = call->node->attrs;
    const isn_tensor *x = call->node->inputs[X];
    const size_t channels = (size_t)isn_tensor_dim(x, -1);
    const size_t positions = (size_t)isn_shape_product(&x->shape, 1, x->shape.rank - 1);
    const size_t width = attrs->groups ? channels / (size_t)attrs->groups : 1;
    for (size_t start = 0; start < isn_tensor_elements(x); start += positions * channels)
        for (size_t channel = 0; channel < channels; channel += width)
            normalize(call, (population){start + channel, positions, channels, width},
                      attrs->epsilon);
    return ISONN_OK;
}

static double sum_of_squares(const isn_reference_call *call, isn_line line, size_t begin,
                             size_t end) {
    double sum = 0;
    for (size_t i = begin; i < end; i++) {
        const double value = isn_reference_load_value(call, X, isn_line_at(line, i));
        sum += value * value;
    }
    return sum;
}

static void l2_real(const isn_reference_call *call, isn_line line) {
    const double epsilon = ((const isn_norm_attrs *)call->node->attrs)->epsilon;
    const double root = sqrt(sum_of_squares(call, line, 0, line.count));
    const double length = root < epsilon ? epsilon : root;
    for (size_t i = 0; i < line.count; i++) {
        const double value = isn_reference_load_value(call, X, isn_line_at(line, i));
        isn_reference_store_value(call, 0, isn_line_at(line, i), length == 0 ? 0 : value / length);
    }
}

static int32_t steps_at(const isn_reference_call *call, size_t index) {
    const isn_tensor *x = call->node->inputs[X];
    return (int32_t)isn_load_integer(x->type, call->inputs[X], index) - isn_tensor_zero_point(x, 0);
}

static void l2_fixed(const isn_reference_call *call, isn_line line) {
    const isn_tensor *y = call->node->outputs[0];
    const isn_encoding encoding = isn_encoding_of(y, 0);
    int64_t sum = 0;
    for (size_t i = 0; i < line.count; i++)
        sum += steps_at(call, isn_line_at(line, i)) * steps_at(call, isn_line_at(line, i));
    int extra_bits = 0;
    for (; sum > INT32_MAX; sum /= 4)
        extra_bits++;
    /* The two types bring in the output's fraction bits on different sides of the rounding. */
    isn_rescale rescale = isn_inverse_sqrt((int32_t)sum);
    const int early_bits = y->type == ISONN_UINT8 ? L2_FRACTION_BITS : 0;
    rescale.exponent += L2_FRACTION_BITS - early_bits - extra_bits;
    for (size_t i = 0; i < line.count; i++) {
        const int32_t steps = steps_at(call, isn_line_at(line, i)) * (1 << early_bits);
        isn_store_integer(y->type, call->outputs[0], isn_line_at(line, i),
                          isn_encode_steps(&encoding, isn_rescale_apply(&rescale, steps)));
    }
}

static isonn_status run_l2_norm(const isn_reference_call *call) {
    const isn_node *node = call->node;
    const isn_tensor *y = node->outputs[0];
    const bool is_fixed = node->rounding == ISONN_ROUND_DOUBLE && isn_type_is_8bit(y->type) &&
                          y->type == node->inputs[X]->type &&
                          isn_tensor_scale(y, 0) * (1 << L2_FRACTION_BITS) == 1;
    isn_reference_each_line(call, ((const isn_norm_attrs *)node->attrs)->axis,
                            is_fixed ? l2_fixed : l2_real);
    return ISONN_OK;
}

static void local_response(const isn_reference_call *call, isn_line line) {
    const isn_local_response_attrs *attrs = call->node->attrs;
    for (size_t i = 0; i < line.count; i++) {
        const double sum = sum_of_squares(call, line, i - ISN_MIN(i, (size_t)attrs->before),
                                          ISN_MIN(i + (size_t)attrs->after + 1, line.count));
        isn_reference_store_value(call, 0, isn_line_at(line, i),
                                  isn_reference_load_value(call, X, isn_line_at(line, i)) *
                                      pow(attrs->bias + attrs->alpha * sum, -attrs->beta));
    }
}

static isonn_status run_local_response(const isn_reference_call *call) {
    isn_reference_each_line(call, -1, local_response);
    return ISONN_OK;
}

const isn_reference_op isn_reference_normalize_ops[] = {
    {ISN_OP_SOFTMAX, isn_reference_softmax, isn_reference_softmax_scratch_bytes},
    {ISN_OP_LOG_SOFTMAX, isn_reference_softmax, isn_reference_softmax_scratch_bytes},
    {ISN_OP_LAYER_NORM, run_layer_norm},
    {ISN_OP_RMS_NORM, run_layer_norm},
    {ISN_OP_INSTANCE_NORM, run_instance_norm},
    {ISN_OP_L2_NORM, run_l2_norm},
    {ISN_OP_LOCAL_RESPONSE_NORM, run_local_response},
    {0},
};
