#include "ir/ops/pool.h"

#include "base/error.h"
#include "ir/graph.h"
#include "ir/ops/groups.h"

static isonn_status resolve(const isn_node *node, isn_window_geometry *geometry) {
    const isn_pool_attrs *attrs = node->attrs;
    const isn_tensor *x = node->inputs[0];
    *geometry = isn_window_begin(x, isn_tensor_dim(x, -1));
    for (int i = 0; i < x->shape.rank - 2; i++) {
        ISN_REQUIRE_VALID(attrs->kernel[i] > 0, "the window is empty");
        ISN_TRY(isn_window_resolve(&attrs->window, i, x->shape.dim[i + 1], attrs->kernel[i],
                                   attrs->ceil_mode, isn_window_axis_of(geometry, x, i)));
    }
    return ISONN_OK;
}

isn_window_geometry isn_pool_geometry_of(const isn_node *node) {
    isn_window_geometry geometry;
    (void)resolve(node, &geometry);
    return geometry;
}

bool isn_pool_dwarfs_input(const isn_node *node) {
    enum {
        SPARE_TAPS = 64
    };
    const isn_pool_attrs *attrs = node->attrs;
    const isn_shape *shape = &node->inputs[0]->shape;
    for (int i = 0; i < shape->rank - 2; i++)
        if (attrs->kernel[i] > 2 * shape->dim[i + 1] + SPARE_TAPS)
            return true;
    return false;
}

static isonn_status infer_pool(isn_node *node) {
    const isn_pool_attrs *attrs = node->attrs;
    const isn_tensor *x = node->inputs[0];
    const isn_tensor *y = node->outputs[0];
    ISN_TRY(isn_window_check(&attrs->window, x));
    ISN_TRY(isn_clamp_check(attrs->clamp));
    ISN_REQUIRE_SUPPORTED(
        y->type == x->type &&
            (isn_type_is_float(x->type) || isn_type_is_8bit(x->type) || x->type == ISONN_INT16),
        "pooling %s to %s is not supported", isn_type_name(x->type), isn_type_name(y->type));
    ISN_REQUIRE_SUPPORTED(x->quant.count <= 1 && y->quant.count == x->quant.count,
                          "its input and output need one scale each, or none");
    isn_window_geometry geometry;
    ISN_TRY(resolve(node, &geometry));
    for (size_t i = 0; i < node->output_count; i++)
        node->outputs[i]->shape = isn_window_output_shape(geometry, x);
    ISN_REQUIRE_VALID(node->output_count == 1 || node->outputs[1]->type == ISONN_INT32 ||
                          node->outputs[1]->type == ISONN_INT64,
                      "the indices must be int32 or int64");
    return ISONN_OK;
}

static isonn_status infer_fixed_point(isn_node *node) {
    const int32_t shift = ((const isn_pool_attrs *)node->attrs)->divisor_shift;
    const isn_tensor *x = node->inputs[0];
    ISN_TRY(infer_pool(node));
    ISN_REQUIRE_VALID(x->type == ISONN_INT8 && isn_tensor_zero_point(x, 0) == 0,
                      "the input must be int8, with a zero point of 0");
    ISN_REQUIRE_VALID(shift >= 0 && shift <= 30, "divisor_shift must be from 0 to 30");
    return ISONN_OK;
}

static void index_type(isn_node *node) {
    if (node->output_count > 1 && node->outputs[1]->type == ISONN_TYPE_NONE)
        node->outputs[1]->type = ISONN_INT64;
}

static const char *const index_names[] = {"row_major", "column_major", "window", NULL};
static const isn_pool_attrs defaults = {
    .window = ISN_DEFAULT_WINDOW, .kernel = {1, 1, 1}, .clamp = ISN_NO_CLAMP};
static const isn_attr_field fields[] = {ISN_WINDOW_FIELDS(isn_pool_attrs),
                                        ISN_INT_FIELD(isn_pool_attrs, kernel),
                                        ISN_INT_FIELD(isn_pool_attrs, ceil_mode),
                                        ISN_INT_FIELD(isn_pool_attrs, count_padding),
                                        ISN_CLAMP_FIELD(isn_pool_attrs),
                                        ISN_ENUM_FIELD(isn_pool_attrs, index, index_names),
                                        {0}};
static const isn_attr_layout layout = {sizeof defaults, &defaults, fields};
static const isn_attr_field fixed_point_fields[] = {ISN_WINDOW_FIELDS(isn_pool_attrs),
                                                    ISN_INT_FIELD(isn_pool_attrs, kernel),
                                                    ISN_INT_FIELD(isn_pool_attrs, divisor_shift),
                                                    {0}};
static const isn_attr_layout fixed_point_layout = {sizeof defaults, &defaults, fixed_point_fields};

const isn_op_def isn_pool_ops[] = {
    {ISN_OP_AVERAGE_POOL, "AVERAGE_POOL", 1, 1, 1, 1, &layout, infer_pool},
    {ISN_OP_MAX_POOL, "MAX_POOL", 1, 1, 1, 2, &layout, infer_pool, .default_types = index_type},
    {ISN_OP_L2_POOL, "L2_POOL", 1, 1, 1, 1, &layout, infer_pool},
    {ISN_OP_FIXED_POINT_POOL, "FIXED_POINT_POOL", 1, 1, 1, 1, &fixed_point_layout,
     infer_fixed_point},
    {0},
};
