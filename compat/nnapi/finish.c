/* Finishing a model: each operand has one source, and the operations have an order. */
#include "model.h"

#include <stdlib.h>

typedef struct visit {
    uint32_t next_input;
    uint32_t reader; /* the operation that waits for this one, plus 1 */
    bool is_started, is_placed;
} visit;

/* writers[operand] becomes the operation that writes it, plus 1. */
static int find_writers(const ANeuralNetworksModel *model, uint32_t *writers) {
    for (uint32_t i = 0; i < model->operation_count; i++) {
        const isnn_list outputs = model->operations[i].outputs;
        for (uint32_t j = 0; j < outputs.count; j++) {
            const uint32_t index = outputs.operands[j];
            const isnn_source source = model->operands[index].source;
            ISNN_REQUIRE_DATA(!writers[index] &&
                                  (source == ISNN_TEMPORARY || source == ISNN_OUTPUT),
                              "operation %u writes operand %u, which has another source", i, index);
            writers[index] = i + 1;
        }
    }
    for (uint32_t i = 0; i < model->operand_count; i++) {
        const isnn_operand *operand = &model->operands[i];
        ISNN_REQUIRE_DATA(writers[i] || operand->source != ISNN_OUTPUT,
                          "nothing writes output operand %u", i);
        ISNN_REQUIRE_DATA(operand->type.channel_scales ||
                              operand->type.code != ANEURALNETWORKS_TENSOR_QUANT8_SYMM_PER_CHANNEL,
                          "operand %u lacks its per-channel scales", i);
    }
    return 0;
}

/* Places each operation after the writers of its inputs, depth first and without recursion. */
static int sort_operations(ANeuralNetworksModel *model, const uint32_t *writers, visit *visits) {
    uint32_t placed = 0;
    for (uint32_t first = 0; first < model->operation_count; first++) {
        for (uint32_t at = visits[first].is_placed ? 0 : first + 1; at > 0;) {
            visit *current = &visits[at - 1];
            const isnn_list inputs = model->operations[at - 1].inputs;
            current->is_started = true;
            if (current->next_input == inputs.count) {
                model->order[placed++] = at - 1;
                current->is_placed = true;
                at = current->reader;
                continue;
            }
            const uint32_t index = inputs.operands[current->next_input++], writer = writers[index];
            ISNN_REQUIRE_DATA(writer || model->operands[index].source != ISNN_TEMPORARY,
                              "operation %u reads operand %u, which has no value", at - 1, index);
            if (!writer || visits[writer - 1].is_placed)
                continue;
            ISNN_REQUIRE_DATA(!visits[writer - 1].is_started, "operand %u depends on itself",
                              index);
            visits[writer - 1].reader = at;
            at = writer;
        }
    }
    return 0;
}

static int check_graph(ANeuralNetworksModel *model, uint32_t *writers, visit *visits) {
    ISNN_REQUIRE_MEMORY(writers && visits && model->order);
    ISNN_REQUIRE_DATA(model->inputs.count > 0, "the model's inputs and outputs are not identified");
    ISNN_TRY(find_writers(model, writers));
    return sort_operations(model, writers, visits);
}

int ANeuralNetworksModel_finish(ANeuralNetworksModel *model) {
    ISNN_REQUIRE_POINTERS(model);
    ISNN_REQUIRE_STATE(!model->is_closed, "the model is finished already");
    uint32_t *writers = calloc(model->operand_count + 1, sizeof *writers);
    visit *visits = calloc(model->operation_count + 1, sizeof *visits);
    model->order = calloc(model->operation_count + 1, sizeof *model->order);
    const int result = check_graph(model, writers, visits);
    free(writers);
    free(visits);
    model->is_closed = true;
    model->is_valid = !result;
    return result;
}
