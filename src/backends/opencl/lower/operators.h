/* The families of operators, and the launches that one family borrows from another. */
#ifndef ISN_BACKENDS_OPENCL_LOWER_OPERATORS_H
#define ISN_BACKENDS_OPENCL_LOWER_OPERATORS_H

#include "backends/opencl/lower/lowering.h"
#include "ir/ops/window.h"

extern const isn_cl_operator isn_cl_conv, isn_cl_matmul, isn_cl_pooling, isn_cl_reduction,
    isn_cl_normalization, isn_cl_quantized_normalization, isn_cl_integer_softmax,
    isn_cl_response_norm, isn_cl_resizing, isn_cl_lookup, isn_cl_unary, isn_cl_binary,
    isn_cl_select, isn_cl_conversion, isn_cl_view, isn_cl_rearrangement, isn_cl_concatenation,
    isn_cl_splitting, isn_cl_gathering, isn_cl_attending, isn_cl_padding;

/* ---- elementwise.c ---- */

/* The kernels' name for the node's operator, or ISN_CL_NO_FUNCTION. */
int isn_cl_function_of(const isn_node *node);
/* The alpha of LEAKY_RELU and ELU, or 0. */
float isn_cl_alpha_of(const isn_node *node);

/* ---- conv.c ---- */

/* Whether the node is a convolution that reads its input as well from planes as from pixels. */
bool isn_cl_conv_reads_planes(const isn_node *node);

/* ---- convert.c ---- */

/* The isn_cl_conversion that quantizes as isn_quantize() does. */
int32_t isn_cl_quantization_of(isonn_rounding rounding);
void isn_cl_cast(isn_cl_lowering *lowering, size_t count, int from, isn_cl_value *x, int to,
                 isn_cl_value *y);

/* ---- lookup.c: any elementwise operator on bytes is a table, filled by the reference ---- */

#define ISN_CL_BYTE_VALUES 256

/* Whether an input of such a node is an index into the table, and not a constant within it. */
bool isn_cl_indexes_table(const isn_node *node, size_t input);
/* The node's result for each value of the first input that indexes, plus 256 times each of the
 * second. The caller releases it. */
uint8_t *isn_cl_tabulate(isn_cl_lowering *lowering, const isn_node *node, size_t *bytes);

/* ---- lines.c ---- */

/* x is [outer][length / run][inner][run]. */
isn_cl_lines isn_cl_lines_of(const isn_cl_device *device, size_t outer, size_t length, size_t inner,
                             size_t run);
isn_cl_lines isn_cl_lines_along(const isn_cl_device *device, const isn_shape *shape, int first_axis,
                                int last_axis);
void isn_cl_run_lines(isn_cl_lowering *lowering, const char *kernel, const isn_cl_lines *lines);

/* ---- reduce.c ---- */

void isn_cl_add_reduction(isn_cl_lowering *lowering, int format, const isn_cl_reduce *params,
                          isn_cl_value *x, isn_cl_value *y);

/* ---- normalize.c ---- */

/* Rounds each of `count` rows to the values that its dynamic int8 quantization stands for. */
isn_cl_value *isn_cl_round_to_steps(isn_cl_lowering *lowering, int format, isn_cl_value *x,
                                    size_t count, size_t length, bool is_asymmetric);

/* ---- pool.c ---- */

/* Whether the kernels can slide the window: it has at most two axes, and small numbers. */
bool isn_cl_window_fits(const isn_window_geometry *window);
isn_cl_axis isn_cl_axis_of(const isn_window_axis *axis);

#endif
