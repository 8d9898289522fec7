#include "codegen/lower.h"
#include "codegen/product.h"
#include "ir/ops/conv.h"
#include "ir/ops/matmul.h"

#define RANGE_BYTES 16 /* as in kernels/micro/conv_dynamic.h */
#define DEEPEST_DYNAMIC (INT32_MAX / (UINT8_MAX * -INT8_MIN))
#define FACTOR_BYTES 8
#define PRODUCT_COST 4

static int32_t common_divisor(int32_t a, int32_t b) {
    while (b != 0) {
        const int32_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

static void set_filter(isn_unit *unit, const isn_product *p) {
    const isn_plane *plane = &p->plane;
    const isn_window_axis *axes[] = {&plane->height, &plane->width};
    int taps[2], sources[2];
    for (int i = 0; i < 2; i++) {
        const int32_t common = common_divisor(axes[i]->stride, axes[i]->dilation);
        taps[i] = p->is_transposed ? axes[i]->stride / common : 1;
        sources[i] = p->is_transposed ? -axes[i]->dilation / common : axes[i]->dilation;
    }
    isn_set_plane(unit, "filter.", plane);
    isn_set(unit, "filter.input_channels", (int64_t)plane->input_channels);
    isn_set(unit, "filter.output_channels", (int64_t)plane->output_channels);
    isn_set(unit, "filter.group_inputs", (int64_t)(plane->input_channels / p->groups));
    isn_set(unit, "filter.group_outputs", (int64_t)(plane->output_channels / p->groups));
    isn_set(unit, "filter.is_transposed", p->is_transposed);
    isn_set_text(unit, "filter.tap_steps", "{%d, %d}", taps[0], taps[1]);
    isn_set_text(unit, "filter.source_steps", "{%d, %d}", sources[0], sources[1]);
}

/* As `type`: floats hold the real values, and integers the stored ones. */
static void set_weights(isn_unit *unit, const isn_product *p, isonn_type type) {
    const isn_tensor *weights = p->weights;
    const size_t channels = p->plane.output_channels, depth = isn_product_depth(p);
    void *rows =
        weights->data ? isn_unit_memory(unit, channels * depth, isn_type_size(type)) : NULL;
    for (size_t c = 0; rows && c < channels; c++) {
        const size_t scale = isn_product_scale_index(p, c);
        for (size_t k = 0; k < depth; k++) {
            double value = isn_load_real(weights->type, weights->data, isn_product_index(p, c, k));
            if (type == ISONN_FLOAT32)
                value = (value - isn_tensor_zero_point(weights, scale)) *
                        isn_tensor_scale(weights, scale);
            isn_store_real(type, rows, c * depth + k, value);
        }
    }
    if (rows)
        isn_set_array(unit, "weights", type, rows, channels * depth);
}

static void set_biases(isn_unit *unit, const isn_product *p, isonn_type type) {
    const size_t channels = p->plane.output_channels;
    void *biases = p->bias ? isn_unit_memory(unit, channels, isn_type_size(type)) : NULL;
    for (size_t c = 0; biases && c < channels; c++) {
        if (type == ISONN_INT64)
            isn_store_integer(type, biases, c, isn_load_integer(p->bias->type, p->bias->data, c));
        else
            isn_store_real(type, biases, c, isn_load_real(p->bias->type, p->bias->data, c));
    }
    if (biases)
        isn_set_array(unit, "biases", type, biases, channels);
}

static bool has_weight_zeros(const isn_tensor *weights) {
    for (size_t i = 0; i < weights->quant.count; i++)
        if (weights->quant.zero_points[i] != 0)
            return true;
    return false;
}

static void begin_integer(isn_unit *unit, const isn_product *p) {
    const isn_tensor *weights = p->weights;
    const isonn_type type = isn_type_bits(weights->type) < 8 ? ISONN_INT8 : weights->type;
    const size_t channels = p->plane.output_channels;
    const bool is_wide = isn_weighted_is_wide(unit->node);
    const bool is_scaled = isn_tensor_is_quantized(p->y);
    const bool is_per_channel = is_scaled && weights->quant.count > 1;
    const bool is_int8 = p->x->type == ISONN_INT8 && type == ISONN_INT8 && p->y->type == ISONN_INT8;
    isn_begin_layer(unit, "conv_integer", is_int8 ? "isn_conv_int8" : "isn_conv_integer",
                    "isn_conv_integer_params");
    set_filter(unit, p);
    isn_set_text(unit, "input_type", "%s", isn_element_name(p->x->type));
    isn_set(unit, "input_zero", isn_tensor_zero_point(p->x, 0));
    isn_set_text(unit, "weight_type", "%s", isn_element_name(type));
    set_weights(unit, p, type);
    int32_t *zeros = has_weight_zeros(weights) ? isn_unit_memory(unit, channels, 4) : NULL;
    for (size_t c = 0; zeros && c < channels; c++)
        zeros[c] = isn_tensor_zero_point(weights, isn_product_scale_index(p, c));
    if (zeros)
        isn_set_array(unit, "weight_zeros", ISONN_INT32, zeros, channels);
    set_biases(unit, p, ISONN_INT64);
    isn_begin_items(unit, "factors", "isn_factor");
    for (size_t c = 0; c < (is_per_channel ? channels : 1); c++) {
        const isn_micro_factor factor =
            is_scaled ? isn_factor_of(isn_weighted_rescale(unit->node, c), is_wide)
                      : ISN_UNIT_FACTOR;
        isn_add_item(unit, FACTOR_BYTES, "%d, %d, %s", (int)factor.multiplier, (int)factor.exponent,
                     isn_rule_name(factor.rounding));
    }
    isn_end_items(unit);
    isn_set(unit, "step", is_per_channel);
    isn_set(unit, "is_wide", is_wide);
    const isn_int_range range = isn_clamp_quantized(p->clamp, p->y, unit->node->rounding);
    isn_set_storage(unit, "y", p->y, &range);
}

static const char *real_kernel(const isn_product *p) {
    const bool is_depthwise =
        p->groups == p->plane.input_channels && p->groups == p->plane.output_channels;
    return p->groups == 1 ? "isn_conv_real"
           : is_depthwise ? "isn_depthwise_real"
                          : "isn_grouped_real";
}

static void begin_real(isn_unit *unit, const isn_product *p, bool is_dynamic) {
    isn_begin_layer(unit, is_dynamic ? "conv_dynamic" : "conv_real",
                    is_dynamic ? "isn_conv_dynamic" : real_kernel(p), "isn_conv_real_params");
    set_filter(unit, p);
    set_weights(unit, p, is_dynamic ? ISONN_INT8 : ISONN_FLOAT32);
    set_biases(unit, p, ISONN_FLOAT32);
    isn_set_real(unit, "min", p->clamp.min);
    isn_set_real(unit, "max", p->clamp.max);
}

static isn_micro_step step_of(const isn_product *p) {
    const uint64_t pixels = (uint64_t)p->plane.height.output * (uint64_t)p->plane.width.output;
    return (isn_micro_step){
        .task = {.cost = pixels * p->plane.output_channels * isn_product_depth(p) * PRODUCT_COST},
        .places = {p->output, p->input, p->live_weights}};
}

/* Each entry of the batch is quantized by its own range, then convolved. */
static isonn_status add_dynamic(isn_unit *unit, const isn_product *p) {
    const isn_plane *plane = &p->plane;
    ISN_REQUIRE_SUPPORTED(p->weights->data && !has_weight_zeros(p->weights) &&
                              isn_type_bits(p->weights->type) <= 8 &&
                              p->weights->type != ISONN_UINT8,
                          "dynamic-range weights must be symmetric int8 constants");
    ISN_REQUIRE_SUPPORTED(isn_product_depth(p) <= DEEPEST_DYNAMIC,
                          "its filter is too deep for 32-bit sums");
    const size_t count =
        (size_t)plane->height.input * (size_t)plane->width.input * plane->input_channels;
    const size_t entry_bytes = RANGE_BYTES + isn_round_up(count, ISN_MICRO_ALIGNMENT);
    const isn_place measured = isn_new_buffer(unit, plane->batch * entry_bytes);
    isn_begin_layer(unit, "conv_dynamic", "isn_measure", "isn_measure_params");
    isn_set(unit, "count", (int64_t)count);
    isn_set(unit, "is_asymmetric", p->input_quantization == ISN_INPUT_ASYMMETRIC);
    for (size_t i = 0; i < plane->batch && !unit->status; i++)
        isn_add_step(
            unit, (isn_micro_step){.places = {isn_place_at(measured, i * entry_bytes),
                                              isn_place_at(p->input, i * count * sizeof(float))}});
    begin_real(unit, p, true);
    float *scales = isn_unit_memory(unit, plane->output_channels, sizeof *scales);
    for (size_t c = 0; scales && c < plane->output_channels; c++)
        scales[c] = isn_tensor_scale(p->weights, isn_product_scale_index(p, c));
    isn_set_array(unit, "scales", ISONN_FLOAT32, scales, plane->output_channels);
    isn_micro_step step = step_of(p);
    step.row_size = (size_t)plane->height.output;
    for (size_t i = 0; i < plane->batch && !unit->status; i++) {
        step.places[1] = isn_place_at(measured, i * entry_bytes);
        isn_add_step(unit, step);
        step.places[0].offset += isn_tensor_bytes(p->y) / plane->batch;
    }
    return ISONN_OK;
}

static bool is_dynamic(const isn_product *p) {
    return p->x->type == ISONN_FLOAT32 && isn_tensor_is_quantized(p->weights) &&
           p->input_quantization != ISN_INPUT_STAYS_FLOAT;
}

static isonn_status begin_general(isn_unit *unit, const isn_product *p) {
    if (p->x->type == ISONN_FLOAT32) {
        ISN_REQUIRE_SUPPORTED(p->weights->data || p->weights->type == ISONN_FLOAT32,
                              "quantized weights must be constants");
        begin_real(unit, p, false);
        return ISONN_OK;
    }
    if (isn_type_bits(p->x->type) > 16 || p->weights->type == ISONN_UINT16)
        return ISN_NO_KERNEL("multiplies %s by %s", isn_type_name(p->x->type),
                             isn_type_name(p->weights->type));
    begin_integer(unit, p);
    return ISONN_OK;
}

static void add_general_steps(isn_unit *unit, const isn_product *p) {
    isn_add_plane_steps(unit, &p->plane, isn_type_size(p->x->type), isn_type_size(p->y->type),
                        !p->is_transposed, step_of(p));
}

static isonn_status add_product(isn_unit *unit, const isn_product *p) {
    ISN_TRY(isn_require_element(p->x));
    ISN_REQUIRE_SUPPORTED(!p->bias || p->bias->data, "its bias must be a constant");
    if (isn_product_is_tiled(unit->node, p)) {
        isn_add_tiled_product(unit, p);
        return ISONN_OK;
    }
    if (isn_product_has_phases(unit->node, p)) {
        isn_add_phases(unit, p);
        return ISONN_OK;
    }
    if (is_dynamic(p))
        return add_dynamic(unit, p);
    ISN_TRY(begin_general(unit, p));
    add_general_steps(unit, p);
    return ISONN_OK;
}

static isn_product product_of(isn_unit *unit, isn_clamp clamp, int32_t input_quantization) {
    const isn_node *node = unit->node;
    return (isn_product){.x = node->inputs[0],
                         .weights = node->inputs[1],
                         .bias = isn_node_input(node, 2),
                         .y = node->outputs[0],
                         .input = isn_place_of(unit, node->inputs[0]),
                         .output = isn_place_of(unit, node->outputs[0]),
                         .groups = 1,
                         .clamp = clamp,
                         .input_quantization = input_quantization};
}

isonn_status isn_lower_conv(isn_unit *unit) {
    const isn_conv_attrs *attrs = unit->node->attrs;
    const isn_conv_geometry geometry = isn_conv_geometry_of(unit->node);
    isn_product p = product_of(unit, attrs->clamp, attrs->input_quantization);
    ISN_REQUIRE_SUPPORTED(p.weights->data, "its filter must be a constant");
    ISN_TRY(isn_plane_of(&geometry.window, &p.plane));
    p.groups = (size_t)geometry.groups;
    p.is_transposed = unit->node->op == ISN_OP_TRANSPOSE_CONV;
    p.output_stride = p.is_transposed ? geometry.input_stride : geometry.output_stride;
    p.input_stride = p.is_transposed ? geometry.output_stride : geometry.input_stride;
    p.tap_stride = geometry.tap_stride;
    p.group_stride =
        geometry.output_stride *
        ((p.is_transposed ? p.plane.input_channels : p.plane.output_channels) / p.groups);
    return add_product(unit, &p);
}

/* The place of a tensor whose last two axes are swapped, or not. */
static isn_place matrices_of(isn_unit *unit, const isn_tensor *tensor, bool swaps) {
    if (!swaps)
        return isn_place_of(unit, tensor);
    const int rank = tensor->shape.rank;
    int order[ISONN_MAX_RANK];
    for (int axis = 0; axis < rank; axis++)
        order[axis] = axis < rank - 2 ? axis : 2 * rank - 3 - axis;
    const isn_place place = isn_new_buffer(unit, isn_tensor_bytes(tensor));
    isn_add_transpose(unit, tensor, order, place);
    return place;
}

/* Makes the product one of `rows` vectors with a matrix that is [depth, outputs] if `is_by_depth`.
 */
static isonn_status set_matrix(isn_unit *unit, isn_product *p, size_t rows, bool is_by_depth,
                               bool is_live) {
    const size_t depth = (size_t)isn_tensor_dim(p->weights, is_by_depth ? -2 : -1);
    const size_t outputs = (size_t)isn_tensor_dim(p->weights, is_by_depth ? -1 : -2);
    ISN_REQUIRE_SUPPORTED(depth > 0, "its input is empty");
    const int32_t height = is_dynamic(p) ? 1 : (int32_t)rows;
    p->plane = (isn_plane){
        {height, height, 1, 1, 1}, {1, 1, 1, 1, 1}, rows / (size_t)height, depth, outputs};
    p->output_stride = is_by_depth ? 1 : depth;
    p->input_stride = is_by_depth ? outputs : 1;
    if (is_live) {
        ISN_TRY(isn_require_element(p->weights));
        p->live_weights = matrices_of(unit, p->weights, is_by_depth);
    }
    return ISONN_OK;
}

isonn_status isn_lower_fully_connected(isn_unit *unit) {
    const isn_fully_connected_attrs *attrs = unit->node->attrs;
    isn_product p = product_of(unit, attrs->clamp, attrs->input_quantization);
    const size_t rows = isn_tensor_elements(p.y) / (size_t)isn_tensor_dim(p.y, -1);
    ISN_TRY(set_matrix(unit, &p, rows, attrs->weights_transposed, !p.weights->data));
    return add_product(unit, &p);
}

/* The byte offset of the matrix that goes with matrix `index` of y. */
static size_t matrix_offset(const isn_tensor *tensor, const isn_tensor *y, size_t index) {
    size_t offset = 0, step = (size_t)(isn_tensor_dim(tensor, -1) * isn_tensor_dim(tensor, -2));
    for (int axis = -3; axis >= -tensor->shape.rank; axis--) {
        offset += index % (size_t)isn_tensor_dim(tensor, axis) * step;
        step *= (size_t)isn_tensor_dim(tensor, axis);
        index /= (size_t)isn_tensor_dim(y, axis);
    }
    return offset * isn_type_size(tensor->type);
}

isonn_status isn_lower_matmul(isn_unit *unit) {
    const isn_matmul_attrs *attrs = unit->node->attrs;
    isn_product p = product_of(unit, (isn_clamp)ISN_NO_CLAMP, attrs->input_quantization);
    const isn_tensor *b = p.weights;
    ISN_REQUIRE_SUPPORTED(p.x->shape.rank >= 2 && b->shape.rank >= 2, "it must have matrices");
    ISN_REQUIRE_SUPPORTED(isn_tensor_elements(p.x) > 0, "its input is empty");
    const size_t rows = (size_t)isn_tensor_dim(p.y, -2);
    const size_t count = (size_t)isn_shape_product(&p.y->shape, 0, p.y->shape.rank - 2);
    p.input = matrices_of(unit, p.x, attrs->transpose_a);
    if (isn_shape_product(&b->shape, 0, b->shape.rank - 2) == 1) {
        ISN_TRY(set_matrix(unit, &p, count * rows, !attrs->transpose_b, !b->data));
        return add_product(unit, &p);
    }
    ISN_TRY(set_matrix(unit, &p, rows, !attrs->transpose_b, true));
    isn_tensor live = *b;
    live.data = NULL;
    p.weights = &live;
    ISN_TRY(begin_general(unit, &p));
    for (size_t i = 0; i < count && !unit->status; i++) {
        isn_product one = p;
        one.output.offset += matrix_offset(p.y, p.y, i);
        one.input.offset += matrix_offset(p.x, p.y, i);
        one.live_weights.offset += matrix_offset(b, p.y, i);
        add_general_steps(unit, &one);
    }
    return ISONN_OK;
}
