/* Signature runners, which reach a graph's tensors by name. The interpreter owns the tensors. */
#include "objects.h"

#include <stdlib.h>
#include <string.h>

typedef struct named_port {
    const char *name;
    size_t index;
} named_port;

/* Sorted by name, as TensorFlow Lite lists them. */
typedef struct port_list {
    named_port *ports;
    size_t count;
} port_list;

struct TfLiteSignatureRunner {
    tfl_runner *graph;
    port_list inputs, outputs;
    named_port ports[];
};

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

/* Without a key it is the main graph's first signature, or in a model with none a zeroed one. */
static bool find_signature(const TfLiteInterpreter *interpreter, const char *key,
                           isonn_signature_info *found) {
    *found = (isonn_signature_info){0};
    const int32_t count = TfLiteInterpreterGetSignatureCount(interpreter);
    for (int32_t i = 0; i < count; i++) {
        *found = signature_at(interpreter, i);
        if (found->name && (key ? strcmp(found->name, key) == 0 : found->graph == 0))
            return true;
    }
    return !key && count == 0;
}

static tfl_runner *runner_for(TfLiteInterpreter *interpreter,
                              const isonn_signature_info *signature) {
    for (tfl_runner *runner = &interpreter->main; runner; runner = runner->next)
        if (runner->graph == signature->graph)
            return runner;
    tfl_runner *runner = malloc(sizeof *runner);
    if (!runner)
        return NULL;
    *runner = (tfl_runner){interpreter, signature->graph, signature->name,
                           .next = interpreter->main.next};
    if (tfl_runner_open(runner) == kTfLiteOk)
        return interpreter->main.next = runner;
    tfl_runner_close(runner);
    free(runner);
    return NULL;
}

static int compare_names(const void *a, const void *b) {
    return strcmp(((const named_port *)a)->name, ((const named_port *)b)->name);
}

/* Without `names`, the tensors go by their own. */
static port_list list_ports(named_port *room, const tfl_tensor *tensors, const char *const *names,
                            size_t count) {
    port_list list = {room, 0};
    for (size_t i = 0; i < count; i++) {
        const char *name = names ? names[i] : tensors[i].visible.name;
        if (name)
            room[list.count++] = (named_port){name, i};
    }
    qsort(room, list.count, sizeof *room, compare_names);
    return list;
}

TfLiteSignatureRunner *TfLiteInterpreterGetSignatureRunner(const TfLiteInterpreter *interpreter,
                                                           const char *key) {
    isonn_signature_info signature;
    if (!find_signature(interpreter, key, &signature))
        return NULL;
    tfl_runner *graph = runner_for((TfLiteInterpreter *)interpreter, &signature);
    if (!graph)
        return NULL;
    TfLiteSignatureRunner *runner =
        malloc(sizeof *runner + (graph->input_count + graph->output_count) * sizeof(named_port));
    if (!runner)
        return NULL;
    runner->graph = graph;
    runner->inputs =
        list_ports(runner->ports, graph->inputs, signature.input_names, graph->input_count);
    runner->outputs = list_ports(runner->ports + graph->input_count, graph->outputs,
                                 signature.output_names, graph->output_count);
    return runner;
}

void TfLiteSignatureRunnerDelete(TfLiteSignatureRunner *runner) {
    free(runner);
}

size_t TfLiteSignatureRunnerGetInputCount(const TfLiteSignatureRunner *runner) {
    return runner->inputs.count;
}

size_t TfLiteSignatureRunnerGetOutputCount(const TfLiteSignatureRunner *runner) {
    return runner->outputs.count;
}

const char *TfLiteSignatureRunnerGetInputName(const TfLiteSignatureRunner *runner, int32_t index) {
    return (size_t)index < runner->inputs.count ? runner->inputs.ports[index].name : NULL;
}

const char *TfLiteSignatureRunnerGetOutputName(const TfLiteSignatureRunner *runner, int32_t index) {
    return (size_t)index < runner->outputs.count ? runner->outputs.ports[index].name : NULL;
}

static const named_port *find_port(const TfLiteSignatureRunner *runner, bool is_output,
                                   const char *name) {
    const port_list list = is_output ? runner->outputs : runner->inputs;
    const named_port wanted = {name ? name : ""};
    const named_port *found =
        bsearch(&wanted, list.ports, list.count, sizeof wanted, compare_names);
    if (!found)
        tfl_fail(runner->graph->interpreter->options.reporter, "the signature has no %s \"%s\"",
                 is_output ? "output" : "input", wanted.name);
    return found;
}

TfLiteTensor *TfLiteSignatureRunnerGetInputTensor(TfLiteSignatureRunner *runner, const char *name) {
    const named_port *port = find_port(runner, false, name);
    return port ? &runner->graph->inputs[port->index].visible : NULL;
}

const TfLiteTensor *TfLiteSignatureRunnerGetOutputTensor(const TfLiteSignatureRunner *runner,
                                                         const char *name) {
    const named_port *port = find_port(runner, true, name);
    return port ? &runner->graph->outputs[port->index].visible : NULL;
}

TfLiteStatus TfLiteSignatureRunnerResizeInputTensor(TfLiteSignatureRunner *runner, const char *name,
                                                    const int *dims, int32_t rank) {
    const named_port *port = find_port(runner, false, name);
    return port ? tfl_runner_resize(runner->graph, port->index, dims, rank) : kTfLiteError;
}

TfLiteStatus TfLiteSignatureRunnerAllocateTensors(TfLiteSignatureRunner *runner) {
    return tfl_runner_allocate(runner->graph);
}

TfLiteStatus TfLiteSignatureRunnerInvoke(TfLiteSignatureRunner *runner) {
    return tfl_runner_invoke(runner->graph);
}

TfLiteStatus TfLiteSignatureRunnerCancel(TfLiteSignatureRunner *runner) {
    return tfl_runner_cancel(runner->graph);
}
