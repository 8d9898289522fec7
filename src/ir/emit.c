#include "ir/emit.h"

#include "base/checked.h"
#include "base/error.h"

#include <string.h>

isn_tensor *isn_emit(isn_graph *graph, isn_op op, const void *attrs, isn_tensor *const *inputs,
                     size_t input_count, isn_tensor *output) {
    if (!output)
        output = isn_graph_add_tensor(graph, ISONN_TYPE_NONE);
    isn_graph_add_node(graph, op, attrs, inputs, input_count, &output, 1);
    return output;
}

isn_tensor *isn_emit_tensor_like(isn_graph *graph, const isn_tensor *like) {
    const isn_quant quant = like->quant;
    isn_tensor *tensor = isn_graph_add_tensor(graph, like->type);
    tensor->quant = quant;
    return tensor;
}

static isonn_status check_constant(const isn_tensor *tensor) {
    ISN_TRY(isn_tensor_check(tensor));
    ISN_REQUIRE_VALID(isn_shape_is_static(&tensor->shape), "constant \"%s\" has the open shape %s",
                      tensor->name, isn_shape_text(&tensor->shape).text);
    return ISONN_OK;
}

/* Whether an allocation succeeded, noting in the graph if it did not. */
static bool was_allocated(isn_graph *graph, const void *memory) {
    return isn_graph_fail(graph, memory ? ISONN_OK : ISONN_ERROR_MEMORY) == ISONN_OK;
}

isn_tensor *isn_emit_blank_constant(isn_graph *graph, isonn_type type, isn_shape shape,
                                    void **data) {
    *data = NULL;
    isn_tensor *tensor = isn_graph_add_tensor(graph, type);
    if (graph->status != ISONN_OK)
        return tensor;
    tensor->shape = shape;
    if (isn_graph_fail(graph, check_constant(tensor)) != ISONN_OK)
        return isn_graph_add_tensor(graph, type);
    tensor->data = *data = isn_region_array(&graph->region, isn_tensor_bytes(tensor), 1);
    was_allocated(graph, *data);
    return tensor;
}

isn_tensor *isn_emit_constant(isn_graph *graph, isonn_type type, isn_shape shape,
                              const void *data) {
    void *copy;
    isn_tensor *tensor = isn_emit_blank_constant(graph, type, shape, &copy);
    if (copy && isn_tensor_bytes(tensor) > 0)
        memcpy(copy, data, isn_tensor_bytes(tensor));
    return tensor;
}

isn_tensor *isn_emit_scalar(isn_graph *graph, isonn_type type, double value) {
    void *data;
    isn_tensor *tensor = isn_emit_blank_constant(graph, type, (isn_shape){.rank = 0}, &data);
    if (data)
        isn_store_real(type, data, 0, value);
    return tensor;
}

isn_tensor *isn_emit_integers(isn_graph *graph, const int64_t *values, size_t count) {
    return isn_emit_constant(graph, ISONN_INT64, ISN_SHAPE((int64_t)count), values);
}

static isonn_status check_data_size(const isn_tensor *tensor, size_t size) {
    ISN_TRY(check_constant(tensor));
    ISN_REQUIRE_VALID(size == isn_tensor_bytes(tensor),
                      "constant \"%s\" has %zu bytes, but %s %s takes %zu", tensor->name, size,
                      isn_type_name(tensor->type), isn_shape_text(&tensor->shape).text,
                      isn_tensor_bytes(tensor));
    return ISONN_OK;
}

void isn_tensor_borrow_data(isn_graph *graph, isn_tensor *tensor, const void *data, size_t size) {
    if (graph->status != ISONN_OK || isn_graph_fail(graph, check_data_size(tensor, size)))
        return;
    const bool is_usable = data && (uintptr_t)data % isn_type_size(tensor->type) == 0;
    tensor->data = is_usable ? data : isn_region_copy(&graph->region, data, size);
    was_allocated(graph, tensor->data);
}

void isn_tensor_set_name(isn_graph *graph, isn_tensor *tensor, const char *name, size_t length) {
    const char *copy = isn_region_string(&graph->region, name, length);
    if (was_allocated(graph, copy))
        tensor->name = copy;
}

void isn_tensor_set_quant(isn_graph *graph, isn_tensor *tensor, const float *scales,
                          const int32_t *zero_points, size_t count, int axis) {
    float *own_scales = ISN_REGION_NEW(&graph->region, float, count);
    int32_t *own_zero_points = ISN_REGION_NEW(&graph->region, int32_t, count);
    if (!was_allocated(graph, own_scales) || !was_allocated(graph, own_zero_points))
        return;
    if (count > 0)
        memcpy(own_scales, scales, count * sizeof *scales);
    if (count > 0 && zero_points)
        memcpy(own_zero_points, zero_points, count * sizeof *zero_points);
    tensor->quant = (isn_quant){count, count > 1 ? axis : 0, own_scales, own_zero_points};
}
