#include "nnapi_model.h"

ANeuralNetworksOperandType type_of(const operand *given, uint32_t dimensions[8]) {
    const uint32_t rank = (uint32_t)strlen(given->shape);
    for (uint32_t axis = 0; axis < rank; axis++)
        dimensions[axis] = (uint32_t)(given->shape[axis] - '0');
    return (ANeuralNetworksOperandType){given->type, rank, rank ? dimensions : NULL, given->scale,
                                        given->zero_point};
}

static size_t width_of(int32_t type) {
    switch (type) {
    case ANEURALNETWORKS_FLOAT32:
    case ANEURALNETWORKS_TENSOR_FLOAT32:
    case ANEURALNETWORKS_INT32:
    case ANEURALNETWORKS_TENSOR_INT32: return 4;
    case ANEURALNETWORKS_FLOAT16:
    case ANEURALNETWORKS_TENSOR_FLOAT16:
    case ANEURALNETWORKS_TENSOR_QUANT16_SYMM:
    case ANEURALNETWORKS_TENSOR_QUANT16_ASYMM: return 2;
    default: return 1;
    }
}

static bool is_float32(int32_t type) {
    return type == ANEURALNETWORKS_FLOAT32 || type == ANEURALNETWORKS_TENSOR_FLOAT32;
}

/* float16 is given as its bits. */
size_t store_values(const operand *given, unsigned char bytes[MOST_BYTES]) {
    const size_t width = width_of(given->type);
    assert_true(given->count * width <= MOST_BYTES);
    for (size_t i = 0; i < given->count; i++) {
        if (is_float32(given->type))
            memcpy(bytes + i * width, &(float){(float)given->values[i]}, width);
        else
            memcpy(bytes + i * width, &(int32_t){(int32_t)given->values[i]}, width);
    }
    return given->count * width;
}

double stored_value(int32_t type, const unsigned char *bytes, size_t index) {
    union {
        float real;
        int32_t whole;
    } value = {0};
    memcpy(&value, bytes + index * width_of(type), width_of(type));
    if (type == ANEURALNETWORKS_TENSOR_QUANT8_ASYMM_SIGNED)
        return (int8_t)value.whole;
    return is_float32(type) ? (double)value.real : (double)value.whole;
}

draft begin_model(void) {
    draft self = {0};
    assert_done(ANeuralNetworksModel_create(&self.model));
    return self;
}

uint32_t add_operand(draft *self, operand given) {
    uint32_t dimensions[8];
    const ANeuralNetworksOperandType type = type_of(&given, dimensions);
    assert_done(ANeuralNetworksModel_addOperand(self->model, &type));
    return self->count++;
}

uint32_t add_constant(draft *self, operand given) {
    unsigned char bytes[MOST_BYTES];
    const size_t size = store_values(&given, bytes);
    const uint32_t index = add_operand(self, given);
    assert_done(ANeuralNetworksModel_setOperandValue(self->model, (int32_t)index,
                                                     size ? bytes : NULL, size));
    return index;
}

uint32_t add_floats(draft *self, const char *shape) {
    return add_operand(self, (operand){ANEURALNETWORKS_TENSOR_FLOAT32, shape});
}

ANeuralNetworksModel *finish_model(draft *self, uint32_t input_count, const uint32_t *inputs,
                                   uint32_t output_count, const uint32_t *outputs) {
    assert_done(ANeuralNetworksModel_identifyInputsAndOutputs(self->model, input_count, inputs,
                                                              output_count, outputs));
    assert_done(ANeuralNetworksModel_finish(self->model));
    return self->model;
}

ANeuralNetworksCompilation *compile_for(ANeuralNetworksModel *model, uint32_t device_index) {
    ANeuralNetworksDevice *device;
    assert_done(ANeuralNetworks_getDevice(device_index, &device));
    ANeuralNetworksCompilation *compilation;
    assert_done(ANeuralNetworksCompilation_createForDevices(
        model, (const ANeuralNetworksDevice *[]){device}, 1, &compilation));
    assert_done(ANeuralNetworksCompilation_finish(compilation));
    return compilation;
}
