/* Times a model of one input and one output on the default OpenCL device, for bench/gpu.py.
 *
 *   time_opencl MODEL BATCH RUNS float32|float16 [INPUT OUTPUT]
 *
 * INPUT and OUTPUT are files of raw elements. BATCH 0 keeps the model's shape. Prints JSON. With
 * RUNS 0 it prints each launch's time on the device instead, in microseconds. */
#include "backends/opencl/plan.h"
#include "base/file.h"
#include "base/mapping.h"
#include "isonn/opencl.h"
#include "runtime/execution.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define WARM_UP_RUNS 10
#define NS_PER_MS 1e6
#define NS_PER_US 1e3
#define MAX_LAUNCHES 8192

typedef struct port {
    isonn_tensor_info info;
    void *host;
    cl_mem buffer;
} port;

typedef struct session {
    isn_cl_device *device;
    cl_command_queue queue;
    isonn_execution *execution;
    port input, output;
    bool uses_cpu;
} session;

static void note_strays(void *user, isonn_log_level level, const char *message) {
    if (level == ISONN_LOG_WARNING) {
        ((session *)user)->uses_cpu = true;
        (void)fprintf(stderr, "%s\n", message);
    }
}

static isonn_status open_model(session *s, const char *path, int batch, bool allows_float16) {
    const isonn_model_options model_options = {sizeof model_options, .log = note_strays,
                                               .log_user = s};
    isonn_model *model = NULL;
    ISN_TRY(isonn_model_load(path, &model_options, &model));
    isonn_tensor_info info = {sizeof info};
    ISN_TRY(isonn_model_input_info(model, 0, &info));
    isonn_shape shape = {info.rank};
    memcpy(shape.dim, info.shape, sizeof shape.dim);
    shape.dim[0] = batch;
    const isonn_program_options options = {sizeof options,
                                           .backend = "opencl",
                                           .threads = 1,
                                           .flags = allows_float16 ? ISONN_ALLOW_FLOAT16 : 0,
                                           .input_shapes = &shape,
                                           .input_shape_count = batch > 0,
                                           .device_queue = s->queue};
    isonn_program *program = NULL;
    ISN_TRY(isonn_program_create(model, &options, &program));
    const isonn_status status = isonn_execution_create(program, NULL, &s->execution);
    isonn_program_release(program);
    isonn_model_release(model);
    return status;
}

static isonn_status open_port(session *s, port *p, bool is_output) {
    p->info.struct_size = sizeof p->info;
    ISN_TRY((is_output ? isonn_output_info : isonn_input_info)(s->execution, 0, &p->info));
    p->host = isn_allocate_zeroed(NULL, p->info.bytes, 1);
    return p->host ? ISONN_OK : ISONN_ERROR_MEMORY;
}

static isonn_status bind_host_memory(const session *s) {
    const isonn_buffer input = {sizeof input, s->input.host, s->input.info.bytes};
    const isonn_buffer output = {sizeof output, s->output.host, s->output.info.bytes};
    ISN_TRY(isonn_bind_input(s->execution, 0, &input));
    return isonn_bind_output(s->execution, 0, &output);
}

static isonn_status read_input(const port *input, const char *path) {
    isn_mapping file;
    ISN_TRY(isn_map_file(path, &file));
    ISN_REQUIRE(file.size == input->info.bytes, ISONN_ERROR_ARGUMENT,
                "the input has %zu bytes, and the model takes %zu", file.size, input->info.bytes);
    memcpy(input->host, file.data, file.size);
    isn_unmap(&file);
    return ISONN_OK;
}

static isonn_status move_to_device(session *s) {
    ISN_TRY(isn_cl_buffer_create(s->device, s->input.host, s->input.info.bytes, &s->input.buffer));
    ISN_TRY(isn_cl_buffer_create(s->device, NULL, s->output.info.bytes, &s->output.buffer));
    ISN_TRY(isonn_opencl_bind_input(s->execution, 0, s->input.buffer, 0));
    return isonn_opencl_bind_output(s->execution, 0, s->output.buffer, 0);
}

static int compare_times(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Each run is waited for. With `only_enqueue`, the wait is not counted. */
static isonn_status print_median(const session *s, const char *name, size_t runs,
                                 bool only_enqueue) {
    double *times = isn_allocate_zeroed(NULL, WARM_UP_RUNS + runs, sizeof *times);
    isonn_status status = times ? ISONN_OK : ISONN_ERROR_MEMORY;
    for (size_t i = 0; status == ISONN_OK && i < WARM_UP_RUNS + runs; i++) {
        const uint64_t start = isn_clock_ns();
        status = only_enqueue ? isonn_opencl_enqueue(s->execution, NULL) : isonn_run(s->execution);
        times[i] = (double)(isn_clock_ns() - start) / NS_PER_MS;
        isn_cl.clFinish(s->queue);
    }
    if (status == ISONN_OK) {
        qsort(times + WARM_UP_RUNS, runs, sizeof *times, compare_times);
        printf("\"%s\": %.4f, ", name, times[WARM_UP_RUNS + runs / 2]);
    }
    isn_release(NULL, times);
    return status;
}

/* The back end's launches pass through here while they are profiled. */
static __typeof__(clEnqueueNDRangeKernel) *launch_in_driver;
static cl_event launch_events[MAX_LAUNCHES];
static size_t launch_count;

static cl_int launch_with_event(cl_command_queue queue, cl_kernel kernel, cl_uint rank,
                                const size_t *offset, const size_t *all, const size_t *group,
                                cl_uint wait_count, const cl_event *waits, cl_event *event) {
    (void)event;
    return launch_in_driver(queue, kernel, rank, offset, all, group, wait_count, waits,
                            launch_count < MAX_LAUNCHES ? &launch_events[launch_count++] : NULL);
}

static void print_launch(const isn_cl_launch *launch, cl_event event) {
    cl_ulong start = 0;
    cl_ulong end = 0;
    isn_cl.clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof start, &start, NULL);
    isn_cl.clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL);
    isn_cl.clReleaseEvent(event);
    printf("%8.1f %-26s %s\n", (double)(end - start) / NS_PER_US,
           launch->chosen->name[0] ? launch->chosen->name : launch->chosen->kernel, launch->label);
}

static isonn_status print_launches(const session *s) {
    for (size_t i = 0; i < WARM_UP_RUNS; i++)
        ISN_TRY(isonn_run(s->execution));
    launch_in_driver = isn_cl.clEnqueueNDRangeKernel;
    isn_cl.clEnqueueNDRangeKernel = launch_with_event;
    ISN_TRY(isonn_run(s->execution));
    const isn_schedule *schedule = isn_execution_schedule(s->execution);
    size_t printed = 0;
    for (size_t i = 0; schedule && i < schedule->step_count; i++) {
        const isn_step *step = &schedule->steps[i].step;
        const isn_cl_plan *plan = strcmp(step->name, "opencl") == 0 ? step->params : NULL;
        if (!plan)
            printf("%8s %s\n", "on host", step->name);
        for (size_t j = 0; plan && j < plan->launch_count && printed < launch_count; j++)
            print_launch(&plan->launches[j], launch_events[printed++]);
    }
    return ISONN_OK;
}

static isonn_status measure(session *s, char **arguments, bool has_files) {
    const size_t runs = strtoul(arguments[3], NULL, 10);
    ISN_TRY(isn_cl_device_open(NULL, NULL, &s->device));
    cl_int code = CL_SUCCESS;
    s->queue = isn_cl.clCreateCommandQueue(s->device->context, s->device->id,
                                           runs ? 0 : CL_QUEUE_PROFILING_ENABLE, &code);
    ISN_TRY(isn_cl_check(code, "create a queue"));

    const uint64_t start = isn_clock_ns();
    ISN_TRY(open_model(s, arguments[1], (int)strtol(arguments[2], NULL, 10),
                       strcmp(arguments[4], "float16") == 0));
    const uint64_t opened = isn_clock_ns();
    ISN_TRY(open_port(s, &s->input, false));
    ISN_TRY(open_port(s, &s->output, true));
    if (has_files)
        ISN_TRY(read_input(&s->input, arguments[5]));
    ISN_TRY(isonn_write_input(s->execution, 0, s->input.host, s->input.info.bytes));
    ISN_TRY(isonn_run(s->execution));
    if (runs == 0)
        return print_launches(s);
    printf("{\"open_ms\": %.1f, \"ready_ms\": %.1f, ", (double)(opened - start) / NS_PER_MS,
           (double)(isn_clock_ns() - start) / NS_PER_MS);

    ISN_TRY(print_median(s, "pinned_ms", runs, false));
    ISN_TRY(bind_host_memory(s));
    ISN_TRY(print_median(s, "pageable_ms", runs, false));
    ISN_TRY(move_to_device(s));
    ISN_TRY(print_median(s, "enqueue_ms", runs, true));
    ISN_TRY(print_median(s, "on_device_ms", runs, false));
    printf("\"uses_cpu\": %s}\n", s->uses_cpu ? "true" : "false");
    const isn_bytes output = {s->output.host, s->output.info.bytes};
    memset(s->output.host, 0, output.size);
    ISN_TRY(isn_cl_check(isn_cl.clEnqueueReadBuffer(s->queue, s->output.buffer, CL_TRUE, 0,
                                                    output.size, s->output.host, 0, NULL, NULL),
                         "read the output"));
    return has_files ? isn_write_file(arguments[6], &output, 1) : ISONN_OK;
}

int main(int count, char **arguments) {
    static session s;
    if (count != 5 && count != 7) {
        (void)fputs("usage: time_opencl MODEL BATCH RUNS float32|float16 [INPUT OUTPUT]\n", stderr);
        return 2;
    }
    const isonn_status status = measure(&s, arguments, count == 7);
    if (status != ISONN_OK)
        (void)fprintf(stderr, "time_opencl: %s\n", isonn_error_message());
    isonn_execution_release(s.execution);
    return status != ISONN_OK;
}
