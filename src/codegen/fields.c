#include "codegen/fields.h"

#include <stdio.h>

#define FLOAT_BITS 24
#define LEAST_EXPONENT (-120) /* any product is then 0 */

const char *isn_element_name(isonn_type type) {
    switch (type) {
    case ISONN_INT8: return "ISN_I8";
    case ISONN_UINT8: return "ISN_U8";
    case ISONN_INT16: return "ISN_I16";
    case ISONN_INT32: return "ISN_I32";
    case ISONN_INT64: return "ISN_I64";
    case ISONN_BOOL: return "ISN_BOOL";
    case ISONN_FLOAT32: return "ISN_F32";
    default: return NULL;
    }
}

isonn_status isn_require_element(const isn_tensor *tensor) {
    ISN_REQUIRE_SUPPORTED(isn_element_name(tensor->type), "no microcontroller kernel takes %s",
                          isn_type_name(tensor->type));
    return ISONN_OK;
}

const char *isn_rule_name(isonn_rounding rounding) {
    return rounding == ISONN_ROUND_DOUBLE  ? "ISN_TWICE"
           : rounding == ISONN_ROUND_SHIFT ? "ISN_ONCE"
                                           : "ISN_EVEN";
}

isn_micro_factor isn_factor_of(isn_rescale rescale, bool is_wide) {
    if (rescale.rounding == ISONN_ROUND_NEAREST_EVEN) {
        int exponent;
        const int32_t multiplier = (int32_t)ldexpf(frexpf(rescale.factor, &exponent), FLOAT_BITS);
        return (isn_micro_factor){multiplier, ISN_MAX(exponent - FLOAT_BITS, LEAST_EXPONENT),
                                  rescale.rounding};
    }
    if (rescale.rounding == ISONN_ROUND_DOUBLE && !is_wide)
        return (isn_micro_factor){rescale.multiplier, rescale.exponent, rescale.rounding};
    if (rescale.rounding == ISONN_ROUND_SHIFT && rescale.multiplier == 1 << 30)
        return (isn_micro_factor){1, rescale.exponent - 1, ISONN_ROUND_SHIFT};
    const int64_t cut = ISN_MIN(((int64_t)rescale.multiplier + (1 << 15)) >> 16, INT16_MAX);
    return (isn_micro_factor){(int32_t)cut, rescale.exponent - 15, ISONN_ROUND_SHIFT};
}

void isn_set_factor(isn_unit *unit, const char *name, isn_micro_factor factor) {
    isn_set_text(unit, name, "{%d, %d, %s}", (int)factor.multiplier, (int)factor.exponent,
                 isn_rule_name(factor.rounding));
}

void isn_set_storage(isn_unit *unit, const char *name, const isn_tensor *tensor,
                     const isn_int_range *range) {
    isn_int_range limits = {INT32_MIN, INT32_MAX};
    if (range)
        limits = *range;
    else if (isn_type_is_integer(tensor->type))
        limits = (isn_int_range){isn_type_min(tensor->type), isn_type_max(tensor->type)};
    isn_set_text(unit, name, "{%s, %d, %s, %s}", isn_element_name(tensor->type),
                 (int)isn_tensor_zero_point(tensor, 0),
                 isn_integer_token(isn_saturate_i32(limits.min)).text,
                 isn_integer_token(isn_saturate_i32(limits.max)).text);
}

static bool is_single(const isn_window_axis *axis) {
    return axis->input == 1 && axis->output == 1 && axis->kernel == 1 && axis->pad_before == 0;
}

/* How far from 0 a kernel's arithmetic on the axis may go. */
static double extent_of(const isn_window_axis *axis) {
    return (double)ISN_MAX(axis->input, axis->output) * axis->stride +
           (double)axis->kernel * axis->dilation + fabs((double)axis->pad_before) +
           fabs((double)axis->pad_after);
}

isonn_status isn_plane_of(const isn_window_geometry *geometry, isn_plane *plane) {
    ISN_REQUIRE_SUPPORTED(is_single(&geometry->depth),
                          "microcontroller kernels take at most two spatial axes");
    const bool is_line = is_single(&geometry->height);
    *plane = (isn_plane){is_line ? geometry->width : geometry->height,
                         is_line ? geometry->height : geometry->width, (size_t)geometry->batch,
                         (size_t)geometry->input_channels, (size_t)geometry->output_channels};
    ISN_REQUIRE_SUPPORTED(plane->height.input > 0 && plane->width.input > 0 &&
                              plane->input_channels > 0,
                          "its input is empty");
    ISN_REQUIRE_SUPPORTED(
        (extent_of(&plane->height) * plane->width.input + extent_of(&plane->width)) *
                (double)plane->input_channels <
            INT32_MAX,
        "its window reaches too far for 32 bits");
    return ISONN_OK;
}

static void set_axis(isn_unit *unit, const char *prefix, const char *name,
                     const isn_window_axis *axis) {
    isn_token field;
    snprintf(field.text, sizeof field.text, "%s%s", prefix, name);
    isn_set_text(unit, field.text, "{%d, %d, %d, %d, %d, %d}", (int)axis->input, (int)axis->output,
                 (int)axis->kernel, (int)axis->stride, (int)axis->dilation, (int)axis->pad_before);
}

void isn_set_plane(isn_unit *unit, const char *prefix, const isn_plane *plane) {
    set_axis(unit, prefix, "height", &plane->height);
    set_axis(unit, prefix, "width", &plane->width);
}

void isn_add_plane_steps(isn_unit *unit, const isn_plane *plane, size_t x_size, size_t y_size,
                         bool reads_by_rows, isn_micro_step step) {
    const isn_window_axis *height = &plane->height;
    const size_t x_row = (size_t)plane->width.input * plane->input_channels * x_size;
    const size_t y_row = (size_t)plane->width.output * plane->output_channels * y_size;
    step.task.rows = (size_t)height->output;
    step.task.operands[0] = isn_by_rows(step.task.rows, y_row);
    if (reads_by_rows)
        step.task.operands[1] =
            (isn_row_operand){.row_bytes = x_row,
                              .rows = (size_t)height->input,
                              .stride = (size_t)height->stride,
                              .padding = (size_t)height->pad_before,
                              .reach = (size_t)(height->kernel - 1) * (size_t)height->dilation + 1};
    for (size_t entry = 0; entry < plane->batch && !unit->status; entry++) {
        isn_add_step(unit, step);
        step.places[0].offset += y_row * (size_t)height->output;
        step.places[1].offset += x_row * (size_t)height->input;
    }
}

const float *isn_real_values(isn_unit *unit, const isn_tensor *tensor) {
    const size_t count = isn_tensor_elements(tensor);
    float *values = isn_unit_memory(unit, count, sizeof *values);
    const size_t row = ISN_MAX(count / ISN_MAX(tensor->quant.count, 1), 1);
    for (size_t i = 0; values && i < count; i++)
        values[i] = (float)((isn_load_real(tensor->type, tensor->data, i) -
                             isn_tensor_zero_point(tensor, i / row)) *
                            isn_tensor_scale(tensor, i / row));
    return values;
}
