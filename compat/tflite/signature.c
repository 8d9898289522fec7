/* Signature runners, which reach a graph's tensors by name. The interpreter owns them. */
#include "objects.h"

#include <stdlib.h>
#include <string.h>

int32_t TfLiteInterpreterGetSignatureCount(const TfLiteInterpreter *interpreter) {
    return (int32_t)isonn_model_signature_count(interpreter->model->model);
}

static isonn_signature_info signature_at(const TfLiteInterpreter *interpreter, int32_t index) {
    isonn_signature_info info = {.struct_size = sizeof info};
    if (isonn_model_signature_info(interpreter->model->model, (size_t)index, &info) != ISONN_OK)
        info.name = NULL;
    return info;
}

const char *TfLiteInterpreterGetSignatureKey(const TfLiteInterpreter *interpreter, int32_t index) {
    return signature_at(interpreter, index).name;
}

static TfLiteSignatureRunner *add_runner(TfLiteInterpreter *interpreter,
                                         isonn_signature_info signature) {
    TfLiteSignatureRunner *runner = malloc(sizeof *runner);
    if (!runner)
        return NULL;
    *runner = (TfLiteSignatureRunner){
        .interpreter = interpreter, .signature = signature, .next = interpreter->main.next};
    if (tfl_runner_open(runner) == kTfLiteOk)
        return interpreter->main.next = runner;
    tfl_runner_close(runner);
    free(runner);
    return NULL;
}

TfLiteSignatureRunner *TfLiteInterpreterGetSignatureRunner(const TfLiteInterpreter *interpreter,
                                                           const char *key) {
    if (!key)
        key = TfLiteInterpreterGetSignatureKey(interpreter, 0);
    for (TfLiteSignatureRunner *runner = interpreter->main.next; key && runner;
         runner = runner->next)
        if (strcmp(runner->signature.name, key) == 0)
            return runner;
    for (int32_t i = 0; key && i < TfLiteInterpreterGetSignatureCount(interpreter); i++) {
        const isonn_signature_info signature = signature_at(interpreter, i);
        if (signature.name && strcmp(signature.name, key) == 0)
            return add_runner((TfLiteInterpreter *)interpreter, signature);
    }
    return NULL;
}

/* As in TensorFlow Lite, its tensors live on until the interpreter is deleted. */
void TfLiteSignatureRunnerDelete(TfLiteSignatureRunner *runner) {
    (void)runner;
}

typedef struct name_list {
    const char *const *names; /* NULL where the signature gives none */
    size_t count;
} name_list;

static name_list inputs_of(const TfLiteSignatureRunner *runner) {
    return (name_list){runner->signature.input_names, runner->signature.input_count};
}

static name_list outputs_of(const TfLiteSignatureRunner *runner) {
    return (name_list){runner->signature.output_names, runner->signature.output_count};
}

/* How many names sort before `name`, or with NULL how many there are. */
static size_t count_before(name_list list, const char *name) {
    size_t count = 0;
    for (size_t i = 0; i < list.count; i++)
        count += list.names[i] && (!name || strcmp(list.names[i], name) < 0);
    return count;
}

/* TensorFlow Lite lists a signature's names in sorted order. */
static const char *sorted_name(name_list list, int32_t index) {
    for (size_t i = 0; i < list.count; i++)
        if (list.names[i] && count_before(list, list.names[i]) == (size_t)index)
            return list.names[i];
    return NULL;
}

/* Returns the list's count if the name is not in it. */
static size_t find_name(const TfLiteSignatureRunner *runner, name_list list, const char *name) {
    for (size_t i = 0; name && i < list.count; i++)
        if (list.names[i] && strcmp(list.names[i], name) == 0)
            return i;
    tfl_fail(runner->interpreter->options.reporter, "signature \"%s\" has nothing named \"%s\"",
             runner->signature.name, name ? name : "");
    return list.count;
}

size_t TfLiteSignatureRunnerGetInputCount(const TfLiteSignatureRunner *runner) {
    return count_before(inputs_of(runner), NULL);
}

size_t TfLiteSignatureRunnerGetOutputCount(const TfLiteSignatureRunner *runner) {
    return count_before(outputs_of(runner), NULL);
}

const char *TfLiteSignatureRunnerGetInputName(const TfLiteSignatureRunner *runner, int32_t index) {
    return sorted_name(inputs_of(runner), index);
}

const char *TfLiteSignatureRunnerGetOutputName(const TfLiteSignatureRunner *runner, int32_t index) {
    return sorted_name(outputs_of(runner), index);
}

TfLiteTensor *TfLiteSignatureRunnerGetInputTensor(TfLiteSignatureRunner *runner, const char *name) {
    const size_t index = find_name(runner, inputs_of(runner), name);
    return index < runner->input_count ? &runner->inputs[index].visible : NULL;
}

const TfLiteTensor *TfLiteSignatureRunnerGetOutputTensor(const TfLiteSignatureRunner *runner,
                                                         const char *name) {
    const size_t index = find_name(runner, outputs_of(runner), name);
    return index < runner->output_count ? &runner->outputs[index].visible : NULL;
}

TfLiteStatus TfLiteSignatureRunnerResizeInputTensor(TfLiteSignatureRunner *runner, const char *name,
                                                    const int *dims, int32_t rank) {
    const size_t index = find_name(runner, inputs_of(runner), name);
    return index < runner->input_count ? tfl_runner_resize(runner, index, dims, rank)
                                       : kTfLiteError;
}
