#include "formats/tflite/model.h"

#include "ir/ops/control.h"

#include <inttypes.h>
#include <string.h>

static isonn_status check_index(const isn_tflite_scope *scope, int64_t index) {
    ISN_REQUIRE_VALID((uint64_t)index < scope->tensors.count,
                      "tensor %" PRId64 " is not among the graph's %zu", index,
                      scope->tensors.count);
    return ISONN_OK;
}

static isonn_status read_shapes(isn_graph *graph, isn_flat_table table, isn_tensor *tensor) {
    const isn_flat_vector dims = isn_flat_array(table, ISN_TFL_TENSOR_SHAPE, sizeof(int32_t));
    const isn_flat_vector signature =
        isn_flat_array(table, ISN_TFL_TENSOR_SHAPE_SIGNATURE, sizeof(int32_t));
    ISN_REQUIRE_SUPPORTED(dims.count <= ISONN_MAX_RANK, "rank %zu is past the limit of %d",
                          dims.count, ISONN_MAX_RANK);
    isn_shape *declared = ISN_REGION_NEW(&graph->region, isn_shape, 1);
    if (!declared)
        return ISONN_ERROR_MEMORY;
    declared->rank = tensor->shape.rank = (int)dims.count;
    for (size_t i = 0; i < dims.count; i++) {
        const int64_t size = isn_flat_signed_at(dims, i);
        const bool is_free =
            size == -1 || (signature.count == dims.count && isn_flat_signed_at(signature, i) == -1);
        declared->dim[i] = size == -1 ? 1 : size;
        tensor->shape.dim[i] = is_free ? ISONN_UNKNOWN : size;
    }
    tensor->declared_shape = declared;
    return isn_shape_check(declared);
}

static isonn_status read_quantization(isn_tflite_scope *scope, isn_flat_table table,
                                      isn_tensor *tensor) {
    const isn_flat_vector scales = isn_flat_array(table, ISN_TFL_QUANT_SCALE, sizeof(float));
    const isn_flat_vector zeros = isn_flat_array(table, ISN_TFL_QUANT_ZERO_POINT, sizeof(int64_t));
    /* Converters leave quantization on float tensors, and a lone scale of 0 means none. */
    if (!isn_type_is_integer(tensor->type))
        return ISONN_OK;
    ISN_REQUIRE_SUPPORTED(isn_flat_int8(table, ISN_TFL_QUANT_DETAILS_TAG, 0) == 0,
                          "custom and blockwise quantization are not supported");
    if (scales.count == 0 || (scales.count == 1 && isn_flat_float_at(scales, 0) == 0))
        return ISONN_OK;
    ISN_REQUIRE_VALID(zeros.count <= 1 || zeros.count == scales.count,
                      "%zu zero points are given for %zu scales", zeros.count, scales.count);
    ISN_TRY(isn_tflite_check_file(scope->model, scales.count));
    float *own_scales = ISN_REGION_NEW(&scope->graph->region, float, scales.count);
    int32_t *own_zeros = ISN_REGION_NEW(&scope->graph->region, int32_t, scales.count);
    if (!own_scales || !own_zeros)
        return ISONN_ERROR_MEMORY;
    memcpy(own_scales, scales.data, scales.count * sizeof *own_scales);
    for (size_t i = 0; i < scales.count && zeros.count > 0; i++) {
        int64_t zero;
        memcpy(&zero, zeros.data + (zeros.count > 1 ? i : 0) * sizeof zero, sizeof zero);
        ISN_REQUIRE_VALID(zero >= INT32_MIN && zero <= INT32_MAX,
                          "zero point %" PRId64 " is outside int32", zero);
        own_zeros[i] = (int32_t)zero;
    }
    /* Old converters gave a bias the quantized axis of its filter. */
    const bool has_choice = scales.count > 1 && tensor->shape.rank > 1;
    const int axis = has_choice ? isn_flat_int32(table, ISN_TFL_QUANT_QUANTIZED_DIMENSION, 0) : 0;
    tensor->quant = (isn_quant){scales.count, axis, own_scales, own_zeros};
    return ISONN_OK;
}

static isonn_status describe(isn_tflite_scope *scope, isn_flat_table table, isn_tensor *tensor) {
    const int32_t type = isn_flat_int8(table, ISN_TFL_TENSOR_TYPE, ISN_TFL_TYPE_FLOAT32);
    ISN_REQUIRE_SUPPORTED(isn_tflite_type_name(type), "type %" PRId32 " is unknown", type);
    tensor->type = isn_tflite_type(type);
    ISN_REQUIRE_SUPPORTED(tensor->type != ISONN_TYPE_NONE, "type %s is not supported",
                          isn_tflite_type_name(type));
    ISN_TRY(read_shapes(scope->graph, table, tensor));
    return read_quantization(scope, isn_flat_child(table, ISN_TFL_TENSOR_QUANTIZATION), tensor);
}

static isonn_status fail_at_tensor(isonn_status status, int64_t index, const isn_tensor *tensor) {
    if (status == ISONN_OK)
        return status;
    return ISN_FAIL_AT(status, "tensor %" PRId64 " (\"%s\")", index, tensor->name);
}

isonn_status isn_tflite_declare(isn_tflite_scope *scope, int64_t index, isn_tensor **tensor) {
    ISN_TRY(check_index(scope, index));
    const isn_flat_table table = isn_flat_table_at(scope->tensors, (size_t)index);
    const char *name = isn_tflite_string(scope->model, table, ISN_TFL_TENSOR_NAME);
    isn_tensor *declared = scope->keeps_numbers ? scope->graph->tensors[index] : NULL;
    if (!declared || declared->type != ISONN_TYPE_NONE)
        declared = isn_graph_add_tensor(scope->graph, ISONN_TYPE_NONE);
    ISN_TRY(isn_graph_fail(scope->graph, name ? ISONN_OK : ISONN_ERROR_MEMORY));
    declared->name = name;
    const isonn_status status = describe(scope, table, declared);
    ISN_TRY(isn_tflite_check_file(scope->model, 1));
    ISN_TRY(fail_at_tensor(status, index, declared));
    *tensor = declared;
    return ISONN_OK;
}

bool isn_tflite_is_handle(const isn_tflite_scope *scope, int64_t index) {
    return (uint64_t)index < scope->tensors.count &&
           isn_flat_int8(isn_flat_table_at(scope->tensors, (size_t)index), ISN_TFL_TENSOR_TYPE,
                         0) == ISN_TFL_TYPE_RESOURCE;
}

isonn_status isn_tflite_define_variable(isn_module *module, isn_tflite_variable *variable,
                                        const isn_tensor *like) {
    if (variable->is_in_module)
        return ISONN_OK;
    const bool is_open = !isn_shape_is_static(&like->shape) && like->declared_shape;
    const isn_tensor tensor = {.name = variable->name,
                               .type = like->type,
                               .quant = like->quant,
                               .shape = is_open ? *like->declared_shape : like->shape};
    size_t index;
    ISN_TRY(isn_module_add_variable(module, &tensor, &index));
    variable->index = (int32_t)index;
    variable->is_in_module = true;
    return ISONN_OK;
}

static isonn_status load_state(isn_tflite_model *model, const isn_tensor *tensor,
                               isn_tflite_value *value) {
    isn_tflite_variable *variable = ISN_REGION_NEW(model->scratch, isn_tflite_variable, 1);
    if (!variable)
        return ISONN_ERROR_MEMORY;
    variable->name = tensor->name;
    ISN_TRY(isn_tflite_define_variable(model->module, variable, tensor));
    *value = (isn_tflite_value){.variable = variable, .is_state = true};
    return ISONN_OK;
}

static isonn_status load_constant(isn_tflite_scope *scope, isn_flat_table table,
                                  isn_tensor *tensor) {
    ISN_REQUIRE_SUPPORTED(scope->model->is_circle ||
                              isn_flat_int32(table, ISN_TFL_TENSOR_EXTERNAL_BUFFER, 0) == 0,
                          "weights in another file are not supported");
    isn_flat_vector bytes;
    ISN_TRY(
        isn_tflite_buffer(scope->model, isn_flat_int32(table, ISN_TFL_TENSOR_BUFFER, 0), &bytes));
    tensor->shape = *tensor->declared_shape;
    const isn_flat_table sparsity = isn_flat_child(table, ISN_TFL_TENSOR_SPARSITY);
    if (sparsity.is_present)
        return isn_tflite_densify(scope->graph, sparsity, bytes, tensor);
    ISN_REQUIRE_VALID(bytes.count > 0 || isn_tensor_elements(tensor) == 0,
                      "is read before anything writes it");
    /* Some writers pad their buffers, and TensorFlow Lite accepts that. */
    const uint64_t needed =
        ((uint64_t)isn_tensor_elements(tensor) * isn_type_bits(tensor->type) + 7) / 8;
    isn_tensor_borrow_data(scope->graph, tensor, bytes.count ? bytes.data : scope->model->file.data,
                           needed < bytes.count ? (size_t)needed : bytes.count);
    return scope->graph->status;
}

static isonn_status look_up(isn_tflite_scope *scope, int64_t index, isn_tflite_value **value) {
    ISN_TRY(check_index(scope, index));
    *value = &scope->values[index];
    if ((*value)->tensor || (*value)->variable)
        return ISONN_OK;
    isn_tensor *tensor;
    ISN_TRY(isn_tflite_declare(scope, index, &tensor));
    const isn_flat_table table = isn_flat_table_at(scope->tensors, (size_t)index);
    if (isn_flat_int8(table, ISN_TFL_TENSOR_IS_VARIABLE, 0))
        return load_state(scope->model, tensor, *value);
    ISN_TRY(fail_at_tensor(load_constant(scope, table, tensor), index, tensor));
    (*value)->tensor = tensor;
    return ISONN_OK;
}

isonn_status isn_tflite_read(isn_tflite_scope *scope, int64_t index, isn_tflite_value **value,
                             isn_tensor **tensor) {
    ISN_TRY(look_up(scope, index, value));
    *tensor = (*value)->tensor;
    if (!(*value)->is_state)
        return ISONN_OK;
    ISN_TRY(isn_tflite_declare(scope, index, tensor));
    const isn_variable_attrs attrs = {(*value)->variable->index};
    isn_emit(scope->graph, ISN_OP_READ_VARIABLE, &attrs, NULL, 0, *tensor);
    return scope->graph->status;
}
