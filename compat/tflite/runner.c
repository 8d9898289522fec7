/* Running one graph. Its tensors' memory is bound to an execution, so a run copies nothing. */
#include "objects.h"

#include <stdlib.h>
#include <string.h>

static tfl_reporter reporter_of(const tfl_runner *runner) {
    return runner->interpreter->options.reporter;
}

static TfLiteStatus port_info(const tfl_runner *runner, size_t port, isonn_tensor_info *info) {
    *info = (isonn_tensor_info){.struct_size = sizeof *info};
    return tfl_check(reporter_of(runner),
                     port < runner->input_count
                         ? isonn_input_info(runner->execution, port, info)
                         : isonn_output_info(runner->execution, port - runner->input_count, info));
}

/* Only the main graph's tensors can be had as declared, with their free dimensions. */
static TfLiteStatus open_port(tfl_runner *runner, size_t port) {
    isonn_tensor_info info;
    TFL_TRY(port_info(runner, port, &info));
    isonn_tensor_info declared = info;
    if (!runner->signature)
        TFL_TRY(tfl_check(
            reporter_of(runner),
            isonn_model_tensor_info(runner->interpreter->model->model, info.number, &declared)));
    declared.role = ISONN_ROLE_TRANSIENT;
    if (!tfl_tensor_open(&runner->inputs[port], &declared))
        return tfl_fail(reporter_of(runner), "out of memory");
    runner->numbers[port] = (int)info.number;
    tfl_tensor_set_shape(&runner->inputs[port], &info);
    return kTfLiteOk;
}

static TfLiteStatus create_execution(tfl_runner *runner) {
    TfLiteInterpreter *interpreter = runner->interpreter;
    const isonn_execution_options options = {.struct_size = sizeof options,
                                             .signature = runner->signature,
                                             .share_state = interpreter->sharer};
    isonn_execution *execution;
    TFL_TRY(tfl_check(reporter_of(runner),
                      isonn_execution_create(interpreter->program, &options, &execution)));
    runner->execution = execution;
    if (!interpreter->sharer)
        interpreter->sharer = execution;
    return kTfLiteOk;
}

TfLiteStatus tfl_runner_open(tfl_runner *runner) {
    TFL_TRY(create_execution(runner));
    const size_t inputs = isonn_input_count(runner->execution);
    const size_t outputs = isonn_output_count(runner->execution);
    runner->inputs = calloc(inputs + outputs + 1, sizeof *runner->inputs);
    runner->numbers = calloc(inputs + outputs + 1, sizeof *runner->numbers);
    if (!runner->inputs || !runner->numbers)
        return tfl_fail(reporter_of(runner), "out of memory");
    runner->outputs = runner->inputs + inputs;
    runner->input_count = inputs;
    runner->output_count = outputs;
    /* A model whose own shapes do not fit together may still run once they are resized. */
    (void)isonn_prepare(runner->execution);
    for (size_t port = 0; port < inputs + outputs; port++)
        TFL_TRY(open_port(runner, port));
    return kTfLiteOk;
}

static void release_execution(const tfl_runner *runner) {
    if (runner->execution != runner->interpreter->sharer)
        isonn_execution_release(runner->execution);
}

void tfl_runner_close(tfl_runner *runner) {
    release_execution(runner);
    for (size_t port = 0; port < runner->input_count + runner->output_count; port++)
        tfl_tensor_close(&runner->inputs[port]);
    free(runner->inputs);
    free(runner->numbers);
}

TfLiteStatus tfl_runner_resize(tfl_runner *runner, size_t index, const int *dims, int32_t rank) {
    if (index >= runner->input_count)
        return tfl_fail(reporter_of(runner), "there is no such input to resize");
    if (rank < 0 || rank > ISONN_MAX_RANK || (rank > 0 && !dims))
        return tfl_fail(reporter_of(runner), "a shape has from 0 to %d dimensions", ISONN_MAX_RANK);
    isonn_tensor_info info;
    TFL_TRY(port_info(runner, index, &info));
    info.rank = rank;
    double bytes = (double)isonn_type_bits(info.type) / 8;
    for (int axis = 0; axis < rank; axis++) {
        bytes *= (double)(info.shape[axis] = dims[axis]);
        if (dims[axis] < 0 || bytes > (double)(PTRDIFF_MAX / 2))
            return tfl_fail(reporter_of(runner), "input \"%s\" cannot have a dimension of %d",
                            info.name, dims[axis]);
    }
    info.bytes = (size_t)(bytes + 0.5);
    tfl_tensor *input = &runner->inputs[index];
    const TfLiteIntArray *before = input->visible.dims;
    if (before->size == rank &&
        (rank == 0 || memcmp(before->data, dims, (size_t)rank * sizeof *dims) == 0))
        return kTfLiteOk;
    tfl_tensor_set_shape(input, &info);
    if (input->visible.bytes > input->capacity && input->visible.allocation_type != kTfLiteCustom)
        input->visible.data = NULL;
    runner->is_allocated = false;
    return kTfLiteOk;
}

static isonn_shape shape_of(const tfl_tensor *tensor) {
    isonn_shape shape = {.rank = tensor->visible.dims->size};
    for (int axis = 0; axis < shape.rank; axis++)
        shape.dim[axis] = tensor->visible.dims->data[axis];
    return shape;
}

static isonn_status set_input_shapes(const tfl_runner *runner) {
    isonn_status status = ISONN_OK;
    for (size_t i = 0; i < runner->input_count && status == ISONN_OK; i++) {
        const isonn_shape shape = shape_of(&runner->inputs[i]);
        status = isonn_set_input_shape(runner->execution, i, shape.rank, shape.dim);
    }
    return status;
}

/* TensorFlow Lite resizes any input, even where the file fixes its shape. That takes a program of
 * the runner's own, whose variables start afresh. */
static TfLiteStatus compile_for_shapes(tfl_runner *runner) {
    isonn_shape *shapes = calloc(runner->input_count + 1, sizeof *shapes);
    if (!shapes)
        return tfl_fail(reporter_of(runner), "out of memory");
    for (size_t i = 0; i < runner->input_count; i++)
        shapes[i] = shape_of(&runner->inputs[i]);
    const isonn_program_options options = {.struct_size = sizeof options,
                                           .threads = runner->interpreter->options.threads,
                                           .input_shapes = shapes,
                                           .input_shape_count = runner->input_count,
                                           .shaped_signature = runner->signature};
    const isonn_execution_options graph = {.struct_size = sizeof graph,
                                           .signature = runner->signature};
    isonn_program *program = NULL;
    isonn_execution *execution = NULL;
    isonn_status status =
        isonn_program_create(runner->interpreter->model->model, &options, &program);
    if (status == ISONN_OK)
        status = isonn_execution_create(program, &graph, &execution);
    const TfLiteStatus result = tfl_check(reporter_of(runner), status);
    isonn_program_release(program);
    free(shapes);
    if (execution) {
        release_execution(runner);
        runner->execution = execution;
    }
    return result;
}

static isonn_status bind_port(const tfl_runner *runner, size_t port) {
    const TfLiteTensor *tensor = &runner->inputs[port].visible;
    const isonn_buffer buffer = {
        .struct_size = sizeof buffer, .data = tensor->data, .size = tensor->bytes};
    if (port < runner->input_count)
        return isonn_bind_input(runner->execution, port, &buffer);
    const bool is_bound = tensor->allocation_type != kTfLiteDynamic;
    return isonn_bind_output(runner->execution, port - runner->input_count,
                             is_bound ? &buffer : NULL);
}

TfLiteStatus tfl_runner_allocate(tfl_runner *runner) {
    if (runner->is_allocated)
        return kTfLiteOk;
    const tfl_reporter reporter = reporter_of(runner);
    for (size_t i = 0; i < runner->input_count; i++)
        TFL_TRY(tfl_check(reporter, isonn_bind_input(runner->execution, i, NULL)));
    for (size_t i = 0; i < runner->output_count; i++)
        TFL_TRY(tfl_check(reporter, isonn_bind_output(runner->execution, i, NULL)));
    if (set_input_shapes(runner) != ISONN_OK)
        TFL_TRY(compile_for_shapes(runner));
    TFL_TRY(tfl_check(reporter, isonn_prepare(runner->execution)));
    for (size_t port = 0; port < runner->input_count + runner->output_count; port++) {
        isonn_tensor_info info;
        TFL_TRY(port_info(runner, port, &info));
        tfl_tensor_set_shape(&runner->inputs[port], &info);
        TFL_TRY(tfl_tensor_reserve(&runner->inputs[port], reporter));
    }
    runner->is_allocated = true;
    return kTfLiteOk;
}

/* Gives the runner an execution of the interpreter's program, in place of one of an earlier
 * program. */
static TfLiteStatus move_runner(tfl_runner *runner, const isonn_execution *old_sharer) {
    isonn_execution *old = runner->execution;
    TFL_TRY(create_execution(runner));
    if (old != old_sharer)
        isonn_execution_release(old);
    const bool was_allocated = runner->is_allocated;
    runner->is_allocated = false;
    return was_allocated ? tfl_runner_allocate(runner) : kTfLiteOk;
}

TfLiteStatus tfl_set_threads(TfLiteInterpreter *interpreter, int threads) {
    const tfl_reporter reporter = interpreter->options.reporter;
    const isonn_program_options options = {.struct_size = sizeof options, .threads = threads};
    TFL_TRY(tfl_check(reporter, isonn_save_state(interpreter->main.execution, interpreter->state,
                                                 interpreter->state_size)));
    isonn_program *program;
    TFL_TRY(
        tfl_check(reporter, isonn_program_create(interpreter->model->model, &options, &program)));
    isonn_program_release(interpreter->program);
    interpreter->program = program;
    interpreter->options.threads = threads;
    isonn_execution *old_sharer = interpreter->sharer;
    interpreter->sharer = NULL;
    TfLiteStatus status = kTfLiteOk;
    for (tfl_runner *runner = &interpreter->main; runner && status == kTfLiteOk;
         runner = runner->next)
        status = move_runner(runner, old_sharer);
    if (interpreter->main.execution != old_sharer)
        isonn_execution_release(old_sharer);
    TFL_TRY(status);
    return tfl_check(reporter, isonn_restore_state(interpreter->main.execution, interpreter->state,
                                                   interpreter->state_size));
}

static TfLiteStatus fetch_dynamic_output(const tfl_runner *runner, size_t index) {
    tfl_tensor *output = &runner->outputs[index];
    isonn_tensor_info info;
    TFL_TRY(port_info(runner, runner->input_count + index, &info));
    tfl_tensor_set_shape(output, &info);
    TFL_TRY(tfl_tensor_reserve(output, reporter_of(runner)));
    return tfl_check(
        reporter_of(runner),
        isonn_read_output(runner->execution, index, output->visible.data, output->capacity));
}

/* Binding is cheap, and each run does it, since clients may point a tensor's `data` elsewhere. */
TfLiteStatus tfl_runner_invoke(tfl_runner *runner) {
    const tfl_reporter reporter = reporter_of(runner);
    if (!runner->is_allocated)
        return tfl_fail(reporter, "the tensors must be allocated before a run");
    for (size_t port = 0; port < runner->input_count + runner->output_count; port++)
        TFL_TRY(tfl_check(reporter, bind_port(runner, port)));
    TFL_TRY(tfl_exchange_variables(runner->interpreter, true));
    TFL_TRY(tfl_check(reporter, isonn_run(runner->execution)));
    for (size_t i = 0; i < runner->output_count; i++)
        if (runner->outputs[i].visible.allocation_type == kTfLiteDynamic)
            TFL_TRY(fetch_dynamic_output(runner, i));
    return tfl_exchange_variables(runner->interpreter, false);
}

TfLiteStatus tfl_runner_cancel(const tfl_runner *runner) {
    if (!runner->interpreter->options.may_cancel)
        return kTfLiteError;
    return tfl_check(reporter_of(runner), isonn_cancel(runner->execution));
}
