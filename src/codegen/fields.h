/* Parameters that many kernels share, under the names that kernels/micro gives them. */
#ifndef ISN_CODEGEN_FIELDS_H
#define ISN_CODEGEN_FIELDS_H

#include "codegen/unit.h"
#include "ir/ops/window.h"

/* The name of the type's isn_element, or NULL if it has none. */
const char *isn_element_name(isonn_type type);
/* Refuses a type that has none. */
isonn_status isn_require_element(const isn_tensor *tensor);
const char *isn_rule_name(isonn_rounding rounding);

/* An isn_factor. Its rule is the one that isn_rule_name() gives for `rounding`. */
typedef struct isn_micro_factor {
    int32_t multiplier, exponent;
    isonn_rounding rounding;
} isn_micro_factor;

#define ISN_UNIT_FACTOR ((isn_micro_factor){1, 0, ISONN_ROUND_SHIFT})

/* What repeats isn_rescale_apply(), or with `is_wide` isn_rescale_apply_wide(). */
isn_micro_factor isn_factor_of(isn_rescale rescale, bool is_wide);
void isn_set_factor(isn_unit *unit, const char *name, isn_micro_factor factor);

/* An isn_storage for the tensor, within `range` if that is not NULL. */
void isn_set_storage(isn_unit *unit, const char *name, const isn_tensor *tensor,
                     const isn_int_range *range);

/* A window over at most two axes, whose longer form has its positions as rows. */
typedef struct isn_plane {
    isn_window_axis height, width;
    size_t batch, input_channels, output_channels;
} isn_plane;

isonn_status isn_plane_of(const isn_window_geometry *geometry, isn_plane *plane);
/* `prefix` goes in front of the names `height` and `width`. */
void isn_set_plane(isn_unit *unit, const char *prefix, const isn_plane *plane);
/* A step for each entry of the batch, by output rows, made from `step` and its places. */
void isn_add_plane_steps(isn_unit *unit, const isn_plane *plane, size_t x_size, size_t y_size,
                         bool reads_by_rows, isn_micro_step step);

/* The real values of a constant, or NULL. Scales lie along its first axis. */
const float *isn_real_values(isn_unit *unit, const isn_tensor *tensor);

#endif
