/* The operators that only move elements, of any type of whole bytes. */
#include "ir/ops/move.h"
#include "backends/opencl/lower/constants.h"
#include "backends/opencl/lower/operators.h"
#include "backends/opencl/lower/path.h"

#include <string.h>

static bool has_whole_bytes(const isn_cl_backend *backend, const isn_node *node) {
    (void)backend;
    return isn_type_bits(node->inputs[0]->type) % 8 == 0;
}

static size_t element_bytes(const isn_cl_lowering *lowering, const isn_node *node) {
    return isn_cl_element_bytes(lowering->backend, node->inputs[0]->type);
}

static void lower_view(isn_cl_lowering *lowering, const isn_node *node) {
    isn_cl_assign(lowering, node->outputs[0], isn_cl_input(lowering, node->inputs[0]));
}

const isn_cl_operator isn_cl_view = {has_whole_bytes, lower_view};

/* ---- One input, rearranged ---- */

/* Each axis of a TILE may take two of a path's. */
static bool accepts_rearrangement(const isn_cl_backend *backend, const isn_node *node) {
    const isn_shape *x = &node->inputs[0]->shape;
    int axes = 0;
    for (int axis = 0; node->op == ISN_OP_TILE && axis < x->rank; axis++)
        axes += (x->dim[axis] > 1) + (node->outputs[0]->shape.dim[axis] > x->dim[axis]);
    return has_whole_bytes(backend, node) && axes <= ISN_CL_MAX_RANK;
}

static isn_cl_path path_of(const isn_node *node) {
    const isn_shape *x = &node->inputs[0]->shape;
    const isn_shape *y = &node->outputs[0]->shape;
    if (node->op == ISN_OP_BROADCAST)
        return isn_cl_broadcast_path(y, node->inputs[0], NULL, NULL);
    const isn_slice_geometry slice =
        node->op == ISN_OP_SLICE ? isn_slice_geometry_of(node) : (isn_slice_geometry){0};
    isn_cl_path path = {0};
    int64_t stride = 1;
    for (int axis = x->rank - 1; axis >= 0; stride *= x->dim[axis--]) {
        if (node->op == ISN_OP_TILE) {
            isn_cl_path_add(&path, (isn_cl_path_axis){x->dim[axis], {stride}});
            isn_cl_path_add(&path, (isn_cl_path_axis){y->dim[axis] / x->dim[axis]});
        } else {
            isn_cl_path_add(&path, (isn_cl_path_axis){y->dim[axis], {slice.step[axis] * stride}});
            path.start[0] += slice.start[axis] * stride;
        }
    }
    return path;
}

/* Whether the transpose only brings a picture's planes to a convolution, which can read them. */
static bool feeds_planes(const isn_cl_lowering *lowering, const isn_node *node) {
    static const int to_channels_last[] = {0, 2, 3, 1};
    const isn_permutation permutation = isn_transpose_permutation_of(node);
    const isn_node *user = isn_cl_sole_user(lowering, node->outputs[0]);
    return permutation.rank == 4 &&
           memcmp(permutation.axis, to_channels_last, sizeof to_channels_last) == 0 && user &&
           user->inputs[0] == node->outputs[0] && isn_cl_conv_reads_planes(user);
}

static void lower_rearrangement(isn_cl_lowering *lowering, const isn_node *node) {
    isn_cl_value *x = isn_cl_input(lowering, node->inputs[0]);
    const isn_tensor *y = node->outputs[0];
    const size_t bytes = element_bytes(lowering, node);
    if (node->op != ISN_OP_TRANSPOSE) {
        isn_cl_assign(lowering, y, isn_cl_gather(lowering, x, path_of(node), bytes));
    } else if (feeds_planes(lowering, node)) {
        *isn_cl_state(lowering, y) = (isn_cl_tensor_state){.value = x, .is_planar = true};
    } else {
        const isn_permutation permutation = isn_transpose_permutation_of(node);
        isn_cl_assign(
            lowering, y,
            isn_cl_permute(lowering, x, &node->inputs[0]->shape, permutation.axis, bytes));
    }
}

const isn_cl_operator isn_cl_rearrangement = {accepts_rearrangement, lower_rearrangement};

/* ---- CONCAT and SPLIT: each row of the whole has one row of every part ---- */

static size_t rows_of(const isn_node *node, const isn_tensor *whole) {
    return (size_t)isn_shape_product(&whole->shape, 0, isn_join_axis_of(node));
}

static bool accepts_concat(const isn_cl_backend *backend, const isn_node *node) {
    for (size_t i = 0; i < node->input_count; i++)
        if (isn_concat_rescales(node, i) && !isn_type_is_8bit(node->inputs[i]->type))
            return false;
    return has_whole_bytes(backend, node);
}

static void fill_rescaling_table(const isn_node *node, size_t input, uint8_t *table) {
    const int32_t lowest = (int32_t)isn_type_min(node->inputs[input]->type);
    for (int32_t stored = lowest; stored < lowest + ISN_CL_BYTE_VALUES; stored++)
        table[(uint8_t)stored] = (uint8_t)isn_concat_rescale(node, input, stored);
}

/* Joins one launch's share of the inputs, from `first` on, and moves *start past their bytes. */
static void join_parts(isn_cl_lowering *lowering, const isn_node *node, size_t first,
                       isn_cl_value *y, size_t *start) {
    const size_t rows = rows_of(node, node->outputs[0]);
    const size_t bytes = element_bytes(lowering, node);
    const size_t y_row = isn_tensor_elements(node->outputs[0]) / rows * bytes;
    isn_cl_value *operands[ISN_CL_JOINED_PARTS + 2] = {[ISN_CL_JOINED_PARTS + 1] = y};
    uint8_t tables[ISN_CL_JOINED_PARTS][ISN_CL_BYTE_VALUES] = {0};
    size_t widths[ISN_CL_JOINED_PARTS] = {0};
    size_t all_sizes = y_row | *start;
    isn_cl_join_rows params = {0};
    for (size_t i = 0; i < ISN_CL_JOINED_PARTS && first + i < node->input_count; i++) {
        operands[i] = isn_cl_input(lowering, node->inputs[first + i]);
        widths[i] = isn_tensor_elements(node->inputs[first + i]) / rows * bytes;
        all_sizes |= widths[i];
        if (isn_concat_rescales(node, first + i)) {
            params.rescaled |= 1U << i;
            fill_rescaling_table(node, first + i, tables[i]);
        }
    }
    if (params.rescaled)
        operands[ISN_CL_JOINED_PARTS] = isn_cl_upload(lowering, tables, sizeof tables);
    const size_t block_bytes = isn_cl_widest_block(all_sizes);
    for (size_t i = 0; i < ISN_CL_JOINED_PARTS; i++)
        params.starts[i + 1] = params.starts[i] + (uint32_t)(widths[i] / block_bytes);
    params.width = isn_cl_divide_by(params.starts[ISN_CL_JOINED_PARTS]);
    params.blocks = (uint32_t)rows * params.width.divisor;
    params.y_width = (uint32_t)(y_row / block_bytes);
    params.y_start = (uint32_t)(*start / block_bytes);
    *start += params.width.divisor * block_bytes;
    isn_cl_add_launch(lowering, ISN_CL_BYTE, &params, sizeof params, operands,
                      ISN_COUNT_OF(operands));
    isn_cl_define(lowering, "BLOCK_BYTES", (int)block_bytes);
    isn_cl_run_items(lowering, "join", params.blocks, 1);
}

static void lower_concat(isn_cl_lowering *lowering, const isn_node *node) {
    isn_cl_value *y = isn_cl_output(lowering, node->outputs[0]);
    size_t start = 0;
    for (size_t first = 0; first < node->input_count; first += ISN_CL_JOINED_PARTS)
        join_parts(lowering, node, first, y, &start);
}

const isn_cl_operator isn_cl_concatenation = {accepts_concat, lower_concat};

static void lower_split(isn_cl_lowering *lowering, const isn_node *node) {
    const isn_tensor *whole = node->inputs[0];
    isn_cl_value *x = isn_cl_input(lowering, whole);
    const int64_t rows = (int64_t)rows_of(node, whole);
    int64_t start = 0;
    for (size_t i = 0; i < node->output_count; i++) {
        const int64_t width = (int64_t)isn_tensor_elements(node->outputs[i]) / rows;
        isn_cl_path path = {.start = {start}};
        isn_cl_path_add(&path, (isn_cl_path_axis){width, {1}});
        isn_cl_path_add(&path,
                        (isn_cl_path_axis){rows, {(int64_t)isn_tensor_elements(whole) / rows}});
        isn_cl_assign(lowering, node->outputs[i],
                      isn_cl_gather(lowering, x, path, element_bytes(lowering, node)));
        start += width;
    }
}

const isn_cl_operator isn_cl_splitting = {has_whole_bytes, lower_split};

/* ---- PAD ---- */

static bool accepts_pad(const isn_cl_backend *backend, const isn_node *node) {
    const isn_tensor *value = isn_node_input(node, 2);
    return has_whole_bytes(backend, node) && (!value || value->data) &&
           node->outputs[0]->quant.count <= 1;
}

static void fill_pad_value(const isn_node *node, size_t bytes, isn_cl_pad *params) {
    const isn_tensor *value = isn_node_input(node, 2);
    const isn_tensor *y = node->outputs[0];
    uint64_t stored = 0;
    if (value && bytes != isn_type_size(y->type))
        isn_store_real(ISONN_FLOAT16, &stored, 0, isn_load_real(value->type, value->data, 0));
    else if (value)
        memcpy(&stored, value->data, bytes);
    else if (isn_tensor_is_quantized(y))
        isn_store_integer(y->type, &stored, 0, isn_tensor_zero_point(y, 0));
    for (size_t offset = 0; offset < sizeof params->value; offset += bytes)
        memcpy((char *)params->value + offset, &stored, bytes);
}

static void lower_pad(isn_cl_lowering *lowering, const isn_node *node) {
    static const int32_t modes[] = {[ISN_PAD_CONSTANT] = ISN_CL_PAD_CONSTANT,
                                    [ISN_PAD_REFLECT] = ISN_CL_PAD_REFLECT,
                                    [ISN_PAD_SYMMETRIC] = ISN_CL_PAD_SYMMETRIC,
                                    [ISN_PAD_EDGE] = ISN_CL_PAD_EDGE,
                                    [ISN_PAD_WRAP] = ISN_CL_PAD_WRAP};
    isn_cl_pad params = {.walk.count = 1,
                         .mode = modes[((const isn_pad_attrs *)node->attrs)->mode]};
    size_t bytes = element_bytes(lowering, node);
    fill_pad_value(node, bytes, &params);
    isn_shape x = node->inputs[0]->shape;
    isn_pad_geometry pad = isn_pad_geometry_of(node);
    for (int last = x.rank - 1; last >= 0 && bytes < ISN_CL_VECTOR_BYTES; bytes *= 2) {
        const int64_t padding = pad.before[last] | pad.after[last];
        if ((x.dim[last] | padding) % 2 || (padding && params.mode != ISN_CL_PAD_CONSTANT))
            break;
        x.dim[last] /= 2;
        pad.before[last] /= 2;
        pad.after[last] /= 2;
    }
    int64_t stride = 1;
    for (int axis = x.rank - 1; axis >= 0; stride *= x.dim[axis--]) {
        const uint32_t i = params.walk.rank++;
        const int64_t cropped = ISN_MAX(-pad.before[axis], 0);
        const int64_t size = pad.before[axis] + x.dim[axis] + pad.after[axis];
        params.walk.size[i] = isn_cl_divide_by((size_t)size);
        params.walk.count *= (uint32_t)size;
        params.walk.stride[0][i] = (int32_t)stride;
        params.walk.start[0] += (int32_t)(ISN_MIN(cropped, x.dim[axis] - 1) * stride);
        params.before[i] = (int32_t)ISN_MAX(pad.before[axis], 0);
        params.length[i] = (int32_t)(x.dim[axis] - cropped + ISN_MIN(pad.after[axis], 0));
    }
    isn_cl_add_launch(lowering, ISN_CL_BYTE, &params, sizeof params,
                      ISN_CL_OPERANDS(isn_cl_input(lowering, node->inputs[0]),
                                      isn_cl_output(lowering, node->outputs[0])));
    isn_cl_define(lowering, "BLOCK_BYTES", (int)bytes);
    isn_cl_run_items(lowering, "pad", params.walk.count, 1);
}

const isn_cl_operator isn_cl_padding = {accepts_pad, lower_pad};
