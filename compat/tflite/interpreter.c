/* The interpreter: the main graph's runner, and its tensors by number. */
#include "objects.h"

#include <stdlib.h>

static TfLiteStatus describe(const TfLiteInterpreter *interpreter, size_t number,
                             isonn_tensor_info *info) {
    *info = (isonn_tensor_info){.struct_size = sizeof *info};
    return tfl_check(interpreter->options.reporter,
                     isonn_model_tensor_info(interpreter->model->model, number, info));
}

static TfLiteStatus open_interpreter(TfLiteInterpreter *interpreter) {
    const tfl_reporter reporter = interpreter->options.reporter;
    if (interpreter->options.asks_for_nnapi)
        interpreter->options.unsupported = "the NNAPI delegate";
    if (interpreter->options.unsupported)
        return tfl_fail(reporter, "isonn's TensorFlow Lite interface does not support %s",
                        interpreter->options.unsupported);
    const isonn_program_options options = {.struct_size = sizeof options,
                                           .threads = interpreter->options.threads};
    TFL_TRY(tfl_check(reporter, isonn_program_create(interpreter->model->model, &options,
                                                     &interpreter->program)));
    const size_t count = isonn_model_tensor_count(interpreter->model->model);
    interpreter->others = calloc(count + 1, sizeof(tfl_tensor *));
    if (!interpreter->others)
        return tfl_fail(reporter, "out of memory");
    interpreter->tensor_count = count;
    for (interpreter->first_variable = count; interpreter->first_variable > 0;
         interpreter->first_variable--) {
        isonn_tensor_info info;
        TFL_TRY(describe(interpreter, interpreter->first_variable - 1, &info));
        if (info.role != ISONN_ROLE_VARIABLE)
            break;
    }
    interpreter->state_size = isonn_program_state_size(interpreter->program);
    interpreter->state = malloc(interpreter->state_size);
    if (!interpreter->state)
        return tfl_fail(reporter, "out of memory");
    return tfl_runner_open(&interpreter->main);
}

TfLiteInterpreter *TfLiteInterpreterCreate(const TfLiteModel *model,
                                           const TfLiteInterpreterOptions *options) {
    TfLiteInterpreter *interpreter = model ? calloc(1, sizeof *interpreter) : NULL;
    if (!interpreter)
        return NULL;
    interpreter->model = (TfLiteModel *)model;
    atomic_fetch_add(&interpreter->model->references, 1);
    interpreter->main.interpreter = interpreter;
    if (options)
        interpreter->options = *options;
    if (interpreter->options.delegate_threads > 0)
        interpreter->options.threads = interpreter->options.delegate_threads;
    /* TensorFlow Lite's default is one thread. */
    if (interpreter->options.threads < 1)
        interpreter->options.threads = 1;
    if (!interpreter->options.reporter.report)
        interpreter->options.reporter = model->reporter;
    if (open_interpreter(interpreter) == kTfLiteOk)
        return interpreter;
    TfLiteInterpreterDelete(interpreter);
    return NULL;
}

void TfLiteInterpreterDelete(TfLiteInterpreter *interpreter) {
    if (!interpreter)
        return;
    for (tfl_runner *runner = interpreter->main.next, *next; runner; runner = next) {
        next = runner->next;
        tfl_runner_close(runner);
        free(runner);
    }
    tfl_runner_close(&interpreter->main);
    for (size_t i = 0; i < interpreter->tensor_count; i++) {
        if (interpreter->others[i])
            tfl_tensor_close(interpreter->others[i]);
        free(interpreter->others[i]);
    }
    free(interpreter->others);
    free(interpreter->state);
    isonn_execution_release(interpreter->sharer);
    isonn_program_release(interpreter->program);
    TfLiteModelDelete(interpreter->model);
    free(interpreter);
}

int32_t TfLiteInterpreterGetInputTensorCount(const TfLiteInterpreter *interpreter) {
    return (int32_t)interpreter->main.input_count;
}

int32_t TfLiteInterpreterGetOutputTensorCount(const TfLiteInterpreter *interpreter) {
    return (int32_t)interpreter->main.output_count;
}

int32_t TfLiteInterpreterGetVariableTensorCount(const TfLiteInterpreter *interpreter) {
    return (int32_t)(interpreter->tensor_count - interpreter->first_variable);
}

const int *TfLiteInterpreterInputTensorIndices(const TfLiteInterpreter *interpreter) {
    return interpreter->main.numbers;
}

const int *TfLiteInterpreterOutputTensorIndices(const TfLiteInterpreter *interpreter) {
    return interpreter->main.numbers + interpreter->main.input_count;
}

int32_t TfLiteInterpreterGetInputTensorIndex(const TfLiteInterpreter *interpreter, int32_t index) {
    return (size_t)index < interpreter->main.input_count ? interpreter->main.numbers[index] : -1;
}

int32_t TfLiteInterpreterGetOutputTensorIndex(const TfLiteInterpreter *interpreter, int32_t index) {
    return (size_t)index < interpreter->main.output_count
               ? TfLiteInterpreterOutputTensorIndices(interpreter)[index]
               : -1;
}

TfLiteTensor *TfLiteInterpreterGetInputTensor(const TfLiteInterpreter *interpreter, int32_t index) {
    return (size_t)index < interpreter->main.input_count ? &interpreter->main.inputs[index].visible
                                                         : NULL;
}

const TfLiteTensor *TfLiteInterpreterGetOutputTensor(const TfLiteInterpreter *interpreter,
                                                     int32_t index) {
    return (size_t)index < interpreter->main.output_count
               ? &interpreter->main.outputs[index].visible
               : NULL;
}

static tfl_tensor *find_port(const TfLiteInterpreter *interpreter, int number) {
    const tfl_runner *main = &interpreter->main;
    for (size_t port = 0; port < main->input_count + main->output_count; port++)
        if (main->numbers[port] == number)
            return &main->inputs[port];
    return NULL;
}

static TfLiteStatus open_other(const TfLiteInterpreter *interpreter, size_t number,
                               tfl_tensor *tensor) {
    isonn_tensor_info info;
    TFL_TRY(describe(interpreter, number, &info));
    if (!tensor || !tfl_tensor_open(tensor, &info))
        return tfl_fail(interpreter->options.reporter, "out of memory");
    if (number < interpreter->first_variable)
        return kTfLiteOk;
    TFL_TRY(tfl_tensor_reserve(tensor, interpreter->options.reporter));
    return tfl_read_variable(interpreter, tensor);
}

/* A transient tensor is described, but has no data. */
TfLiteTensor *TfLiteInterpreterGetTensor(const TfLiteInterpreter *interpreter, int number) {
    if ((size_t)number >= interpreter->tensor_count)
        return NULL;
    tfl_tensor *tensor = find_port(interpreter, number);
    if (tensor || (tensor = interpreter->others[number]) != NULL)
        return &tensor->visible;
    tensor = calloc(1, sizeof *tensor);
    if (open_other(interpreter, (size_t)number, tensor) == kTfLiteOk && tensor) {
        interpreter->others[number] = tensor;
        return &tensor->visible;
    }
    if (tensor)
        tfl_tensor_close(tensor);
    free(tensor);
    return NULL;
}

TfLiteTensor *TfLiteInterpreterGetVariableTensor(const TfLiteInterpreter *interpreter,
                                                 int32_t index) {
    if (index < 0 || index >= TfLiteInterpreterGetVariableTensorCount(interpreter))
        return NULL;
    return TfLiteInterpreterGetTensor(interpreter, (int)interpreter->first_variable + index);
}

TfLiteStatus TfLiteInterpreterResizeInputTensor(TfLiteInterpreter *interpreter, int32_t index,
                                                const int *dims, int32_t rank) {
    return tfl_runner_resize(&interpreter->main, (size_t)index, dims, rank);
}

TfLiteStatus TfLiteInterpreterSetCustomAllocationForTensor(TfLiteInterpreter *interpreter,
                                                           int number,
                                                           const TfLiteCustomAllocation *allocation,
                                                           int64_t flags) {
    (void)flags; /* the only one waives an alignment that is never needed here */
    tfl_tensor *port = find_port(interpreter, number);
    if (!port || !allocation || !allocation->data ||
        port->visible.allocation_type == kTfLiteDynamic)
        return tfl_fail(interpreter->options.reporter,
                        "only an input, or an output of known size, takes a custom allocation");
    port->visible.allocation_type = kTfLiteCustom;
    port->visible.data = allocation->data;
    port->capacity = allocation->bytes;
    /* A buffer that is too small is refused when the tensors are allocated again. */
    interpreter->main.is_allocated &= allocation->bytes >= port->visible.bytes;
    return kTfLiteOk;
}

TfLiteStatus TfLiteInterpreterModifyGraphWithDelegate(const TfLiteInterpreter *interpreter,
                                                      TfLiteDelegate *delegate) {
    const int threads = tfl_delegate_threads(delegate);
    if (threads == 0 || threads == interpreter->options.threads)
        return kTfLiteOk;
    if (threads > 0)
        return tfl_set_threads((TfLiteInterpreter *)interpreter, threads);
    tfl_fail(interpreter->options.reporter, "no delegate other than XNNPACK is supported");
    return kTfLiteDelegateError;
}

TfLiteStatus TfLiteInterpreterAllocateTensors(TfLiteInterpreter *interpreter) {
    return tfl_runner_allocate(&interpreter->main);
}

TfLiteStatus TfLiteInterpreterInvoke(TfLiteInterpreter *interpreter) {
    return tfl_runner_invoke(&interpreter->main);
}

TfLiteStatus TfLiteInterpreterCancel(const TfLiteInterpreter *interpreter) {
    for (const tfl_runner *runner = &interpreter->main; runner; runner = runner->next)
        TFL_TRY(tfl_runner_cancel(runner));
    return kTfLiteOk;
}

TfLiteStatus TfLiteInterpreterResetVariableTensors(TfLiteInterpreter *interpreter) {
    for (const tfl_runner *runner = &interpreter->main; runner; runner = runner->next)
        TFL_TRY(tfl_check(interpreter->options.reporter, isonn_reset_state(runner->execution)));
    return tfl_exchange_variables(interpreter, false);
}
