/* Describing a model. */
#include "model.h"

#include "memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

int ANeuralNetworksModel_create(ANeuralNetworksModel **model) {
    ISNN_REQUIRE_POINTERS(model);
    *model = calloc(1, sizeof **model);
    ISNN_REQUIRE_MEMORY(*model);
    return 0;
}

void ANeuralNetworksModel_free(ANeuralNetworksModel *model) {
    if (!model)
        return;
    for (uint32_t i = 0; i < model->operand_count; i++) {
        free(model->operands[i].copy);
        free(model->operands[i].type.channel_scales);
    }
    for (uint32_t i = 0; i < model->operation_count; i++)
        free(model->operations[i].inputs.operands);
    free(model->operands);
    free(model->operations);
    free(model->order);
    free(model->inputs.operands);
    free(model);
}

static int check_open(const ANeuralNetworksModel *model) {
    ISNN_REQUIRE_STATE(!model->is_closed, "a finished model cannot change");
    return 0;
}

/* Room for one more item. An array's capacity is the next power of two. */
static void *grow(void *items, uint32_t count, size_t size) {
    if (count & (count - 1))
        return items;
    return count < INT32_MAX / size ? realloc(items, (count ? count * 2 : 1) * size) : NULL;
}

int ANeuralNetworksModel_addOperand(ANeuralNetworksModel *model,
                                    const ANeuralNetworksOperandType *type) {
    ISNN_REQUIRE_POINTERS(model && type);
    ISNN_TRY(check_open(model));
    isnn_operand operand = {0};
    ISNN_TRY(isnn_read_type(type, &operand.type));
    isnn_operand *operands = grow(model->operands, model->operand_count, sizeof operand);
    ISNN_REQUIRE_MEMORY(operands);
    model->operands = operands;
    operands[model->operand_count++] = operand;
    return 0;
}

static int find_operand(ANeuralNetworksModel *model, int32_t index, isnn_operand **operand) {
    ISNN_TRY(check_open(model));
    ISNN_REQUIRE_DATA((uint32_t)index < model->operand_count, "there is no operand %d", index);
    *operand = &model->operands[index];
    return 0;
}

static int set_value(ANeuralNetworksModel *model, int32_t index, isnn_source source,
                     const void *value, size_t length) {
    isnn_operand *operand;
    ISNN_TRY(find_operand(model, index, &operand));
    ISNN_REQUIRE_DATA(operand->source != ISNN_INPUT && operand->source != ISNN_OUTPUT,
                      "operand %d is an input or an output, so it takes no value", index);
    ISNN_REQUIRE_DATA((source == ISNN_SUBMODEL) == (operand->type.code == ANEURALNETWORKS_MODEL),
                      "operand %d has the wrong type for its value", index);
    void *copy = NULL;
    if (source == ISNN_CONSTANT) {
        const size_t bytes = isnn_bytes(operand->type.code, &operand->type.shape);
        ISNN_REQUIRE_DATA(bytes > 0, "operand %d needs its whole shape to take a value", index);
        ISNN_REQUIRE_DATA(bytes == length, "operand %d takes %zu bytes, not %zu", index, bytes,
                          length);
        if (length <= ANEURALNETWORKS_MAX_SIZE_OF_IMMEDIATELY_COPIED_VALUES) {
            copy = malloc(length);
            ISNN_REQUIRE_MEMORY(copy);
            value = memcpy(copy, value, length);
        }
    }
    free(operand->copy);
    *operand = (isnn_operand){operand->type, source, .value = value, .copy = copy};
    return 0;
}

int ANeuralNetworksModel_setOperandValue(ANeuralNetworksModel *model, int32_t index,
                                         const void *data, size_t length) {
    ISNN_REQUIRE_POINTERS(model && (data || length == 0));
    return set_value(model, index, data ? ISNN_CONSTANT : ISNN_OMITTED, data, length);
}

int ANeuralNetworksModel_setOperandValueFromMemory(ANeuralNetworksModel *model, int32_t index,
                                                   const ANeuralNetworksMemory *memory,
                                                   size_t offset, size_t length) {
    ISNN_REQUIRE_POINTERS(model && memory);
    ISNN_TRY(check_open(model));
    void *data;
    ISNN_TRY(isnn_memory_region(memory, false, offset, length, &data));
    return set_value(model, index, ISNN_CONSTANT, data, length);
}

int ANeuralNetworksModel_setOperandValueFromModel(ANeuralNetworksModel *model, int32_t index,
                                                  const ANeuralNetworksModel *value) {
    ISNN_REQUIRE_POINTERS(model && value);
    ISNN_REQUIRE_STATE(value->is_valid, "a model must be finished before another refers to it");
    return set_value(model, index, ISNN_SUBMODEL, value, 0);
}

int ANeuralNetworksModel_setOperandSymmPerChannelQuantParams(
    ANeuralNetworksModel *model, int32_t index,
    const ANeuralNetworksSymmPerChannelQuantParams *channels) {
    ISNN_REQUIRE_POINTERS(model && channels);
    isnn_operand *operand;
    ISNN_TRY(find_operand(model, index, &operand));
    isnn_type *type = &operand->type;
    ISNN_REQUIRE_DATA(type->code == ANEURALNETWORKS_TENSOR_QUANT8_SYMM_PER_CHANNEL &&
                          channels->scales && (int64_t)channels->channelDim < type->shape.rank &&
                          channels->scaleCount == type->shape.dim[channels->channelDim],
                      "operand %d does not take %u scales along axis %u", index,
                      channels->scaleCount, channels->channelDim);
    for (uint32_t i = 0; i < channels->scaleCount; i++)
        ISNN_REQUIRE_DATA(channels->scales[i] > 0 && isfinite(channels->scales[i]),
                          "scale %u of operand %d is not a positive number", i, index);
    float *scales = calloc(channels->scaleCount + 1, sizeof *scales);
    ISNN_REQUIRE_MEMORY(scales);
    free(type->channel_scales);
    type->channel_scales = memcpy(scales, channels->scales, channels->scaleCount * sizeof *scales);
    type->channel_axis = (int)channels->channelDim;
    return 0;
}

/* Copies both lists, whose counts are set, into one block that `inputs` owns. */
static int copy_lists(const ANeuralNetworksModel *model, const uint32_t *given_inputs,
                      const uint32_t *given_outputs, isnn_list *inputs, isnn_list *outputs) {
    ISNN_REQUIRE_DATA(inputs->count > 0 && outputs->count > 0, "an input and an output are needed");
    const size_t count = (size_t)inputs->count + outputs->count;
    for (size_t i = 0; i < count; i++) {
        const uint32_t index =
            i < inputs->count ? given_inputs[i] : given_outputs[i - inputs->count];
        ISNN_REQUIRE_DATA(index < model->operand_count, "there is no operand %u", index);
    }
    // NOLINTNEXTLINE(clang-analyzer-optin.portability.UnixAPI): the count is at least 2
    inputs->operands = calloc(count, sizeof(uint32_t));
    ISNN_REQUIRE_MEMORY(inputs->operands);
    outputs->operands = inputs->operands + inputs->count;
    memcpy(inputs->operands, given_inputs, inputs->count * sizeof(uint32_t));
    memcpy(outputs->operands, given_outputs, outputs->count * sizeof(uint32_t));
    return 0;
}

int ANeuralNetworksModel_addOperation(ANeuralNetworksModel *model, int32_t code,
                                      uint32_t input_count, const uint32_t *inputs,
                                      uint32_t output_count, const uint32_t *outputs) {
    ISNN_REQUIRE_POINTERS(model && inputs && outputs);
    ISNN_TRY(check_open(model));
    isnn_operation operation = {.inputs.count = input_count, .outputs.count = output_count};
    isnn_operation *operations = grow(model->operations, model->operation_count, sizeof operation);
    ISNN_REQUIRE_MEMORY(operations);
    model->operations = operations;
    ISNN_TRY(copy_lists(model, inputs, outputs, &operation.inputs, &operation.outputs));
    const int result = isnn_match_signature(model, code, &operation);
    if (result)
        free(operation.inputs.operands);
    else
        operations[model->operation_count++] = operation;
    return result;
}

/* Marks the listed operands as the model's ports, or else none of them. */
static int mark_ports(ANeuralNetworksModel *model, isnn_list inputs, isnn_list outputs) {
    for (size_t i = 0; i < (size_t)inputs.count + outputs.count; i++) {
        isnn_operand *operand = &model->operands[inputs.operands[i]];
        if (operand->source != ISNN_TEMPORARY || operand->type.code == ANEURALNETWORKS_MODEL) {
            isnn_log("operand %u has a value, or is listed twice", inputs.operands[i]);
            while (i-- > 0)
                model->operands[inputs.operands[i]].source = ISNN_TEMPORARY;
            return ANEURALNETWORKS_BAD_DATA;
        }
        operand->source = i < inputs.count ? ISNN_INPUT : ISNN_OUTPUT;
        operand->port = (uint32_t)(i < inputs.count ? i : i - inputs.count);
    }
    return 0;
}

int ANeuralNetworksModel_identifyInputsAndOutputs(ANeuralNetworksModel *model, uint32_t input_count,
                                                  const uint32_t *inputs, uint32_t output_count,
                                                  const uint32_t *outputs) {
    ISNN_REQUIRE_POINTERS(model && inputs && outputs);
    ISNN_TRY(check_open(model));
    ISNN_REQUIRE_DATA(model->inputs.count == 0, "the inputs and outputs are identified already");
    isnn_list input_list = {.count = input_count}, output_list = {.count = output_count};
    ISNN_TRY(copy_lists(model, inputs, outputs, &input_list, &output_list));
    const int result = mark_ports(model, input_list, output_list);
    if (result) {
        free(input_list.operands);
        return result;
    }
    model->inputs = input_list;
    model->outputs = output_list;
    return 0;
}

int ANeuralNetworksModel_relaxComputationFloat32toFloat16(ANeuralNetworksModel *model, bool allow) {
    ISNN_REQUIRE_POINTERS(model);
    ISNN_TRY(check_open(model));
    model->is_relaxed = allow;
    return 0;
}
