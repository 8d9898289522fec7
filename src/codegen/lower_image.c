/* Pools and resizing. */
#include "codegen/lower.h"
#include "ir/ops/pool.h"
#include "ir/ops/resize.h"

#define POOL_TAP_COST 5
#define QUICK_TAP_COST 2
#define POOL_OUTPUT_COST 60
#define BLEND_COST 40
#define TAP_BYTES 16

static bool is_plain_int8(const isn_node *node) {
    return node->inputs[0]->type == ISONN_INT8 &&
           isn_tensor_same_encoding(node->inputs[0], node->outputs[0]);
}

static isonn_status begin_pool(isn_unit *unit, const isn_plane *plane) {
    const isn_node *node = unit->node;
    const isn_pool_attrs *attrs = node->attrs;
    const isn_tensor *x = node->inputs[0], *y = node->outputs[0];
    const char *kind = node->op == ISN_OP_MAX_POOL  ? "largest"
                       : node->op == ISN_OP_L2_POOL ? "l2"
                                                    : "average";
    if (x->type == ISONN_FLOAT32) {
        isn_begin_layer(unit, "pool_real", "isn_pool", "isn_pool_params");
        isn_set_text(unit, "function", "isn_%s_real", kind);
        isn_set(unit, "per_call", 1);
        isn_set_text(unit, "more", "(const float[]){%s, %s}",
                     isn_float_token(attrs->clamp.min).text,
                     isn_float_token(attrs->clamp.max).text);
        return ISONN_OK;
    }
    if (node->op == ISN_OP_L2_POOL || isn_type_bits(x->type) > 16 || isn_type_bits(y->type) > 16)
        return ISN_NO_KERNEL("does that on %s", isn_type_name(x->type));
    ISN_REQUIRE_SUPPORTED((int64_t)plane->height.kernel * plane->width.kernel < INT32_MAX >>
                              isn_type_bits(x->type),
                          "its window is too large for 32-bit sums");
    if (node->op == ISN_OP_FIXED_POINT_POOL) {
        isn_begin_layer(unit, "q_format", "isn_pool", "isn_pool_params");
        isn_set_text(unit, "function", "isn_truncated_average");
        isn_set(unit, "per_call", (int64_t)plane->input_channels);
        isn_set_text(unit, "more", "(const int16_t[]){%d}", (int)attrs->divisor_shift);
        return ISONN_OK;
    }
    const bool is_alike = isn_tensor_same_encoding(x, y);
    const isn_int_range range = isn_clamp_quantized(attrs->clamp, y, node->rounding);
    isn_begin_layer(unit, is_alike ? "pool" : "pool_rescaled", "isn_pool", "isn_pool_params");
    isn_set_text(unit, "function", "isn_%s%s", kind,
                 is_plain_int8(node) ? "8"
                 : is_alike          ? ""
                                     : "_rescaled");
    const bool does_pixels = is_alike && (node->op == ISN_OP_AVERAGE_POOL || is_plain_int8(node));
    isn_set(unit, "per_call", does_pixels ? (int64_t)plane->input_channels : 1);
    isn_set_text(unit, "input_type", "%s", isn_element_name(x->type));
    isn_set(unit, "input_zero", isn_tensor_zero_point(x, 0));
    isn_set_text(unit, "rule", "%s", isn_rule_name(node->rounding));
    isn_set_storage(unit, "y", y, &range);
    if (!is_alike)
        isn_set_text(unit, "more", "(const float[]){%s, %s}",
                     isn_float_token(isn_tensor_scale(x, 0)).text,
                     isn_float_token(isn_tensor_scale(y, 0)).text);
    return ISONN_OK;
}

isonn_status isn_lower_pool(isn_unit *unit) {
    const isn_node *node = unit->node;
    const isn_tensor *x = node->inputs[0], *y = node->outputs[0];
    if (node->output_count > 1)
        return ISN_NO_KERNEL("gives the indices of a pool");
    const isn_window_geometry geometry = isn_pool_geometry_of(node);
    isn_plane plane;
    ISN_TRY(isn_plane_of(&geometry, &plane));
    ISN_TRY(begin_pool(unit, &plane));
    const isn_window_axis *height = &plane.height, *width = &plane.width;
    isn_set_plane(unit, "", &plane);
    isn_set(unit, "channels", (int64_t)plane.input_channels);
    if (((const isn_pool_attrs *)node->attrs)->count_padding) {
        isn_set(unit, "padded_height", height->input + height->pad_before + height->pad_after);
        isn_set(unit, "padded_width", width->input + width->pad_before + width->pad_after);
    }
    const uint64_t taps = (uint64_t)height->kernel * width->kernel;
    const uint64_t cost = node->op == ISN_OP_MAX_POOL && is_plain_int8(node)
                              ? taps * QUICK_TAP_COST
                              : taps * POOL_TAP_COST + POOL_OUTPUT_COST;
    const isn_micro_step step = {.task = {.cost = cost * (isn_tensor_elements(y) / plane.batch)},
                                 .places = {isn_place_of(unit, y), isn_place_of(unit, x)}};
    isn_add_plane_steps(unit, &plane, isn_type_size(x->type), isn_type_size(y->type), true, step);
    return ISONN_OK;
}

static int64_t nearest_position(const isn_node *node, int index, int64_t position) {
    const isn_resize_axis axis = isn_resize_axis_of(node, index);
    if (axis.input == axis.output && axis.scale == 1)
        return position;
    return isn_resize_nearest_to(node, &axis, isn_resize_source(node, &axis, (int32_t)position));
}

static void set_taps(isn_unit *unit, const char *name, int axis) {
    const isn_shape *from = &unit->node->inputs[0]->shape;
    const size_t count = (size_t)unit->node->outputs[0]->shape.dim[axis];
    const int step = (int)isn_shape_product(from, axis + 1, from->rank);
    isn_resize_tap *taps = isn_unit_memory(unit, count, sizeof *taps);
    if (!taps)
        return;
    isn_resize_taps(unit->node, axis, taps);
    isn_begin_items(unit, name, "isn_blend_tap");
    for (size_t i = 0; i < count; i++)
        isn_add_item(unit, TAP_BYTES, "%d, %d, %d, %s", (int)taps[i].low * step,
                     (int)taps[i].high * step, (int)taps[i].fixed_fraction,
                     isn_float_token(taps[i].fraction).text);
    isn_end_items(unit);
}

isonn_status isn_lower_resize(isn_unit *unit) {
    const isn_node *node = unit->node;
    const isn_resize_attrs *attrs = node->attrs;
    const isn_tensor *x = node->inputs[0], *y = node->outputs[0];
    if (attrs->mode == ISN_RESIZE_NEAREST && attrs->coordinates != ISN_COORDINATES_CROP) {
        isn_add_axis_gathers(unit, nearest_position);
        return ISONN_OK;
    }
    const bool is_fixed = x->type == ISONN_INT8 || x->type == ISONN_INT16;
    if (!isn_resize_is_plain(node) ||
        (x->type != ISONN_FLOAT32 &&
         (node->rounding != ISONN_ROUND_DOUBLE || (!is_fixed && x->type != ISONN_UINT8))))
        return ISN_NO_KERNEL("does this kind of resizing");
    isn_begin_layer(unit, "resize", "isn_resize", "isn_resize_params");
    isn_set_text(unit, "blend", "isn_blend_%s", is_fixed ? "fixed" : "real");
    isn_set(unit, "height", y->shape.dim[1]);
    isn_set(unit, "width", y->shape.dim[2]);
    isn_set(unit, "channels", y->shape.dim[3]);
    isn_set_text(unit, "type", "%s", isn_element_name(x->type));
    set_taps(unit, "rows", 1);
    set_taps(unit, "columns", 2);
    const size_t batch = (size_t)y->shape.dim[0];
    isn_micro_step step = {.task = {.cost = isn_tensor_elements(y) / batch * BLEND_COST},
                           .places = {isn_place_of(unit, y), isn_place_of(unit, x)}};
    for (size_t entry = 0; entry < batch && !unit->status; entry++) {
        isn_add_step(unit, step);
        step.places[0].offset += isn_tensor_bytes(y) / batch;
        step.places[1].offset += isn_tensor_bytes(x) / batch;
    }
    return ISONN_OK;
}
