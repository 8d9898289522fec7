#include "support/constants.h"

#include "backends/reference/reference.h"
#include "ir/infer.h"
#include "ir/module.h"

int open_graph(void **state) {
    isn_module *module = isn_module_create(NULL, isn_reference_evaluate, "test");
    isn_graph *graph;
    if (!module || isn_module_add_graph(module, &graph) != ISONN_OK)
        return -1;
    *state = graph;
    return 0;
}

int close_graph(void **state) {
    isn_module_destroy(((isn_graph *)*state)->module);
    return 0;
}

isn_tensor *constant_of(isn_graph *graph, isonn_type type, isn_shape shape, const double *values,
                        size_t count) {
    void *data;
    isn_tensor *tensor = isn_emit_blank_constant(graph, type, shape, &data);
    assert_ok(graph->status);
    for (size_t i = 0; i < isn_tensor_elements(tensor); i++)
        isn_store_real(type, data, i, values[i % count]);
    return tensor;
}

isn_tensor *list_of(isn_graph *graph, isonn_type type, const double *values, size_t count) {
    return constant_of(graph, type, ISN_SHAPE((int64_t)count), values, count);
}

isn_tensor *with_scale(isn_graph *graph, isn_tensor *tensor, float scale, int32_t zero_point) {
    isn_tensor_set_quant(graph, tensor, &scale, &zero_point, 1, 0);
    return tensor;
}

isn_tensor *scaled_output(isn_graph *graph, isonn_type type, float scale, int32_t zero_point) {
    return with_scale(graph, isn_graph_add_tensor(graph, type), scale, zero_point);
}

static isonn_status evaluate_node(isn_node *node) {
    ISN_TRY(isn_infer_node(node));
    ISN_REQUIRE_VALID(isn_node_can_be_evaluated(node), "%s has unknown inputs", node->def->name);
    return isn_node_evaluate(node);
}

isonn_status evaluate_graph(isn_graph *graph) {
    isonn_status status = graph->status;
    graph->status = ISONN_OK;
    while (graph->first) {
        if (status == ISONN_OK)
            status = evaluate_node(graph->first);
        isn_node_remove(graph->first);
    }
    return status;
}

void check_holds(const isn_tensor *tensor, double tolerance, const double *expected, size_t count,
                 const char *file, int line) {
    if (tensor->producer)
        check_status(evaluate_graph(tensor->producer->graph), ISONN_OK, "", file, line);
    if (!tensor->data || isn_tensor_elements(tensor) != count) {
        print_error("expected %zu values, got %s \"%s\"\n", count,
                    isn_shape_text(&tensor->shape).text, isn_error_message());
        _fail(file, line);
    }
    for (size_t i = 0; i < count; i++) {
        const double actual = isn_load_real(tensor->type, tensor->data, i);
        if (actual == expected[i] || fabs(actual - expected[i]) <= tolerance ||
            (isnan(actual) && isnan(expected[i])))
            continue;
        print_error("element %zu is %.17g, not %.17g\n", i, actual, expected[i]);
        _fail(file, line);
    }
}
