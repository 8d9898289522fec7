#include "ir/ops/random.h"

#include "base/error.h"
#include "ir/graph.h"
#include "ir/list.h"
#include "ir/ops/groups.h"

#include <inttypes.h>

static void random_types(isn_node *node) {
    if (node->outputs[0]->type == ISONN_TYPE_NONE)
        node->outputs[0]->type = ISONN_FLOAT32;
}

static isonn_status infer_random(isn_node *node) {
    const isn_tensor *draw = node->inputs[1];
    isn_tensor *y = node->outputs[0];
    ISN_REQUIRE_VALID(y->type == ISONN_FLOAT32, "gives float32, not %s", isn_type_name(y->type));
    ISN_REQUIRE_VALID(
        isn_type_is_integer(draw->type) &&
            isn_dim_compatible(isn_shape_product(&draw->shape, 0, draw->shape.rank), 1),
        "the draw must be one integer");
    isn_list list;
    ISN_TRY(isn_list_read(node->inputs[0], "the shape", ISONN_MAX_RANK, &list));
    y->shape = isn_shape_unknown(list.count);
    for (int axis = 0; axis < list.count; axis++) {
        ISN_REQUIRE_VALID(list.value[axis] >= 0, "the shape has the dimension %" PRId64,
                          list.value[axis]);
        if (list.is_known[axis])
            y->shape.dim[axis] = list.value[axis];
    }
    return ISONN_OK;
}

static const isn_attr_layout random_attrs = {
    sizeof(isn_random_attrs), &(const isn_random_attrs){0},
    (const isn_attr_field[]){
        ISN_INT_FIELD(isn_random_attrs, seed), ISN_INT_FIELD(isn_random_attrs, normal), {0}}};

const isn_op_def isn_random_ops[] = {
    {ISN_OP_RANDOM, "RANDOM", 2, 2, 1, 1, &random_attrs, infer_random, 0, 1 << 0, random_types},
    {0},
};
