/* Turns a graph into layers and steps. Each function lowers unit->node, whose shapes are static and
 * whose first output is not empty, or says with ISONN_ERROR_UNSUPPORTED why it cannot. */
#ifndef ISN_CODEGEN_LOWER_H
#define ISN_CODEGEN_LOWER_H

#include "codegen/fields.h"
#include "codegen/walk.h"

/* Lowers unit->graph. If any nodes cannot be compiled, the message lists them. */
isonn_status isn_lower_graph(isn_unit *unit);

isonn_status isn_lower_conv(isn_unit *unit);
isonn_status isn_lower_fully_connected(isn_unit *unit);
isonn_status isn_lower_matmul(isn_unit *unit);
isonn_status isn_lower_pool(isn_unit *unit);
isonn_status isn_lower_resize(isn_unit *unit);

isonn_status isn_lower_unary(isn_unit *unit);
isonn_status isn_lower_lookup(isn_unit *unit);
isonn_status isn_lower_binary(isn_unit *unit);
isonn_status isn_lower_select(isn_unit *unit);
isonn_status isn_lower_convert(isn_unit *unit);

isonn_status isn_lower_reduce(isn_unit *unit);
isonn_status isn_lower_softmax(isn_unit *unit);
isonn_status isn_lower_softmax2(isn_unit *unit);
isonn_status isn_lower_norm(isn_unit *unit);
isonn_status isn_lower_instance_norm(isn_unit *unit);

isonn_status isn_lower_transpose(isn_unit *unit);
isonn_status isn_lower_join(isn_unit *unit);
isonn_status isn_lower_slice(isn_unit *unit);
isonn_status isn_lower_update_slice(isn_unit *unit);
isonn_status isn_lower_pad(isn_unit *unit);
isonn_status isn_lower_repeat(isn_unit *unit);
isonn_status isn_lower_gather(isn_unit *unit);

isonn_status isn_lower_recurrent(isn_unit *unit);
isonn_status isn_lower_svdf(isn_unit *unit);
isonn_status isn_lower_cells(isn_unit *unit);

/* Writes the node's output, whose positions along each axis are those of its first input that
 * `source` gives. */
typedef int64_t isn_source_position(const isn_node *node, int axis, int64_t position);
void isn_add_axis_gathers(isn_unit *unit, isn_source_position *source);

/* A float32 layer over `walk`, without quantization. */
void isn_add_real_binary(isn_unit *unit, isn_micro_walk walk, const char *function);

#define ISN_NO_KERNEL(...)                                                                         \
    ISN_FAIL(ISONN_ERROR_UNSUPPORTED, "no microcontroller kernel " __VA_ARGS__)

#endif
