/* The client's copies of variables. They pass through the saved state, since names need not tell
 * variables apart. */
#include "objects.h"

#include <string.h>

/* The values follow a fingerprint, in the order of their numbers. */
#define FIRST_VALUE sizeof(uint64_t)

static size_t size_of(const TfLiteInterpreter *interpreter, size_t number) {
    isonn_tensor_info info = {.struct_size = sizeof info};
    return isonn_model_tensor_info(interpreter->model->model, number, &info) == ISONN_OK
               ? info.bytes
               : 0;
}

static TfLiteStatus save(const TfLiteInterpreter *interpreter) {
    return tfl_check(
        interpreter->options.reporter,
        isonn_save_state(interpreter->main.execution, interpreter->state, interpreter->state_size));
}

TfLiteStatus tfl_read_variable(const TfLiteInterpreter *interpreter, const tfl_tensor *variable) {
    TFL_TRY(save(interpreter));
    size_t offset = FIRST_VALUE;
    for (size_t i = interpreter->first_variable; i < variable->number; i++)
        offset += size_of(interpreter, i);
    memcpy(variable->visible.data, interpreter->state + offset, variable->visible.bytes);
    return kTfLiteOk;
}

TfLiteStatus tfl_exchange_variables(const TfLiteInterpreter *interpreter, bool is_inward) {
    size_t end = interpreter->tensor_count;
    while (end > interpreter->first_variable && !interpreter->others[end - 1])
        end--;
    if (end == interpreter->first_variable)
        return kTfLiteOk;
    TFL_TRY(save(interpreter));
    unsigned char *value = interpreter->state + FIRST_VALUE;
    for (size_t i = interpreter->first_variable; i < end; value += size_of(interpreter, i++)) {
        if (!interpreter->others[i])
            continue;
        const TfLiteTensor *seen = &interpreter->others[i]->visible;
        memcpy(is_inward ? value : seen->data, is_inward ? seen->data : value, seen->bytes);
    }
    if (!is_inward)
        return kTfLiteOk;
    return tfl_check(interpreter->options.reporter,
                     isonn_restore_state(interpreter->main.execution, interpreter->state,
                                         interpreter->state_size));
}
