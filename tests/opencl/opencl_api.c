/* The OpenCL back end through the public interface, on the default device: bindings of every kind,
 * the caller's queue, steady runs, the disk cache and the driver's failures.
 *
 * The model is y = 2 * x + 1 on rows of four, as a FULLY_CONNECTED and then an ADD. The back end's
 * own table of driver functions is patched to count calls, and to make them fail. */
#include "backends/opencl/api.h"
#include "ir/emit.h"
#include "isonn/opencl.h"
#include "runtime/execution.h"
#include "support/test.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define WIDTH 4
#define ROWS 2
#define COUNT (ROWS * WIDTH)
#define BUFFER_BYTES 256

static const float x[COUNT] = {0, 1, 2, 3, 4, 5, 6, 7};
static const float y[COUNT] = {1, 3, 5, 7, 9, 11, 13, 15};
static const float twice[COUNT] = {3, 7, 11, 15, 19, 23, 27, 31};
static const isonn_pin add_on_cpu = {"ADD", "cpu"};

static isn_cl_functions driver;
static struct {
    atomic_size_t allocations, buffers, weight_uploads, builds, source_builds, reads, timings;
    bool lacks_memory;
    bool is_embedded; /* and without the extension for 64-bit integers */
} seen;

static cl_mem create_buffer(cl_context context, cl_mem_flags flags, size_t size, void *data,
                            cl_int *code) {
    seen.buffers++;
    seen.weight_uploads += data && size >= 4096;
    if (!seen.lacks_memory)
        return driver.clCreateBuffer(context, flags, size, data, code);
    *code = CL_MEM_OBJECT_ALLOCATION_FAILURE;
    return NULL;
}

static cl_int describe_device(cl_device_id device, cl_device_info what, size_t size, void *value,
                              size_t *written) {
    const cl_int code = driver.clGetDeviceInfo(device, what, size, value, written);
    if (what == CL_DEVICE_PROFILE && seen.is_embedded)
        (void)snprintf(value, size, "EMBEDDED_PROFILE");
    return code;
}

static cl_program from_source(cl_context context, cl_uint count, const char **texts,
                              const size_t *sizes, cl_int *code) {
    seen.source_builds++;
    return driver.clCreateProgramWithSource(context, count, texts, sizes, code);
}

static cl_kernel create_kernel(cl_program program, const char *name, cl_int *code) {
    seen.builds++;
    return driver.clCreateKernel(program, name, code);
}

static cl_int read_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t offset,
                          size_t size, void *data, cl_uint count, const cl_event *waits,
                          cl_event *event) {
    seen.reads++;
    return driver.clEnqueueReadBuffer(queue, buffer, blocks, offset, size, data, count, waits,
                                      event);
}

static cl_int read_clock(cl_event event, cl_profiling_info what, size_t size, void *value,
                         size_t *written) {
    seen.timings++;
    return driver.clGetEventProfilingInfo(event, what, size, value, written);
}

static void *allocate(void *user, size_t size, size_t alignment) {
    (void)user;
    seen.allocations++;
    return aligned_alloc(alignment, isn_round_up(size, alignment));
}

static void release(void *user, void *memory) {
    (void)user;
    free(memory);
}

static isonn_status create(isonn_program_options options, isonn_execution **execution) {
    static const isonn_allocator allocator = {allocate, release};
    static const float weights[WIDTH][WIDTH] = {{2}, {0, 2}, {0, 0, 2}, {0, 0, 0, 2}};
    static const isn_shape declared = {2, {ROWS, WIDTH}};
    isonn_model *model = NULL;
    isn_graph *graph = NULL;
    assert_ok(isn_model_create(&(isonn_model_options){sizeof(isonn_model_options), &allocator},
                               "line", &model));
    assert_ok(isn_module_add_graph(model->module, &graph));
    isn_tensor *input = isn_graph_add_tensor(graph, ISONN_FLOAT32);
    input->shape = ISN_SHAPE(ISONN_UNKNOWN, WIDTH);
    input->declared_shape = &declared;
    isn_graph_add_input(graph, input);
    isn_tensor *value = isn_emit_constant(graph, ISONN_FLOAT32, ISN_SHAPE(WIDTH, WIDTH), weights);
    value = isn_emit(graph, ISN_OP_FULLY_CONNECTED, NULL, ISN_TENSORS(input, value), NULL);
    /* Keeps the passes from making the ADD a bias. */
    value = isn_emit(graph, ISN_OP_ABS, NULL, &value, 1, NULL);
    isn_tensor *one = isn_emit_scalar(graph, ISONN_FLOAT32, 1);
    isn_graph_add_output(graph, isn_emit(graph, ISN_OP_ADD, NULL, ISN_TENSORS(value, one), NULL));
    options.struct_size = sizeof options;
    options.backend = options.backend ? options.backend : "opencl";
    options.threads = 1;
    isonn_program *program = NULL;
    isonn_status status = isonn_program_create(model, &options, &program);
    if (status == ISONN_OK)
        status = isonn_execution_create(program, NULL, execution);
    isonn_program_release(program);
    isonn_model_release(model);
    return status;
}

static isonn_execution *open_line(isonn_program_options options) {
    isonn_execution *execution = NULL;
    assert_ok(create(options, &execution));
    assert_ok(isonn_write_input(execution, 0, x, sizeof x));
    return execution;
}

static void assert_runs(isonn_execution *execution) {
    float output[COUNT];
    assert_ok(isonn_run(execution));
    assert_ok(isonn_read_output(execution, 0, output, sizeof output));
    assert_memory_equal(output, y, sizeof y);
}

/* An application's own OpenCL objects. */
typedef struct application {
    cl_context context;
    cl_command_queue queue;
    cl_mem buffers[2];
} application;

static application open_application(cl_command_queue_properties properties) {
    isonn_execution *execution = open_line((isonn_program_options){0});
    cl_device_id device = NULL;
    assert_ok(isonn_opencl_context(execution->machine.program, NULL, &device));
    isonn_execution_release(execution);
    application app = {driver.clCreateContext(NULL, 1, &device, NULL, NULL, NULL)};
    app.queue = driver.clCreateCommandQueue(app.context, device, properties, NULL);
    for (size_t i = 0; i < 2; i++)
        app.buffers[i] =
            driver.clCreateBuffer(app.context, CL_MEM_READ_WRITE, BUFFER_BYTES, NULL, NULL);
    return app;
}

static void close_application(const application *app) {
    for (size_t i = 0; i < 2; i++)
        driver.clReleaseMemObject(app->buffers[i]);
    driver.clReleaseCommandQueue(app->queue);
    driver.clReleaseContext(app->context);
}

/* Does not wait: the queue's order must be enough. */
static void put(const application *app, cl_mem buffer, size_t offset) {
    static const float zeros[BUFFER_BYTES / sizeof(float)];
    for (size_t i = 0; i < 2; i++)
        driver.clEnqueueWriteBuffer(app->queue, app->buffers[i], CL_FALSE, 0, sizeof zeros, zeros,
                                    0, NULL, NULL);
    driver.clEnqueueWriteBuffer(app->queue, buffer, CL_FALSE, offset, sizeof x, x, 0, NULL, NULL);
}

static void assert_holds(const application *app, cl_mem buffer, size_t offset,
                         const float *values) {
    float held[COUNT];
    driver.clEnqueueReadBuffer(app->queue, buffer, CL_TRUE, offset, sizeof held, held, 0, NULL,
                               NULL);
    assert_memory_equal(held, values, sizeof held);
}

static void device_buffers_work_at_any_offset_and_split(void **state) {
    (void)state;
    const application app = open_application(0);
    for (size_t pins = 0; pins < 2; pins++) {
        isonn_execution *execution = open_line((isonn_program_options){
            .pins = &add_on_cpu, .pin_count = pins, .device_queue = app.queue});
        for (size_t i = 0; i < 12; i++) {
            const size_t offset = (size_t[]){0, 48, 4}[i % 3];
            cl_mem input = app.buffers[i / 3 % 2];
            cl_mem output = app.buffers[i / 6];
            put(&app, input, offset);
            assert_ok(isonn_opencl_bind_input(execution, 0, input, offset));
            assert_ok(isonn_opencl_bind_output(execution, 0, output, offset));
            seen.reads = 0;
            assert_ok(isonn_run(execution));
            assert_int_equal(seen.reads, 2 * pins);
            assert_holds(&app, output, offset, y);
        }
        float output[COUNT];
        assert_fails(isonn_read_output(execution, 0, output, sizeof output), ISONN_ERROR_STATE,
                     "device's buffer");
        assert_ok(isonn_opencl_bind_output(execution, 0, NULL, 0));
        put(&app, app.buffers[1], 4);
        assert_runs(execution);
        put(&app, app.buffers[0], 0);
        assert_ok(isonn_write_input(execution, 0, x, sizeof x));
        assert_runs(execution);
        isonn_execution_release(execution);
    }
    close_application(&app);
}

static void enqueued_runs_chain_without_waiting(void **state) {
    (void)state;
    const application app = open_application(0);
    isonn_execution *execution = open_line((isonn_program_options){.device_queue = app.queue});
    cl_event done = NULL;
    put(&app, app.buffers[0], 0);
    for (size_t i = 0; i < 2; i++) {
        assert_ok(isonn_opencl_bind_input(execution, 0, app.buffers[i], 0));
        assert_ok(isonn_opencl_bind_output(execution, 0, app.buffers[1 - i], 0));
        assert_ok(isonn_opencl_enqueue(execution, i ? &done : NULL));
    }
    assert_int_equal(driver.clWaitForEvents(1, &done), CL_SUCCESS);
    driver.clReleaseEvent(done);
    isonn_execution_release(execution);
    assert_holds(&app, app.buffers[0], 0, twice);
    close_application(&app);
}

static void unsuitable_objects_are_refused(void **state) {
    (void)state;
    const application app = open_application(0);
    const application unordered = open_application(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    isonn_execution *execution = open_line((isonn_program_options){0});
    assert_fails(isonn_opencl_set_queue(execution, app.queue), ISONN_ERROR_ARGUMENT,
                 "another context");
    assert_fails(isonn_opencl_set_queue(execution, unordered.queue), ISONN_ERROR_ARGUMENT,
                 "in order");
    assert_fails(isonn_opencl_bind_input(execution, 0, app.buffers[0], 0), ISONN_ERROR_ARGUMENT,
                 "another context");
    assert_fails(isonn_opencl_enqueue(execution, NULL), ISONN_ERROR_STATE, "no queue");
    assert_runs(execution);
    isonn_execution_release(execution);
    execution = open_line((isonn_program_options){.device_queue = app.queue});
    assert_fails(isonn_opencl_bind_output(execution, 0, app.buffers[0], BUFFER_BYTES - 16),
                 ISONN_ERROR_ARGUMENT, "has 16 bytes, but float32 [2, 4] needs 32");
    assert_runs(execution);
    isonn_execution_release(execution);
    execution = open_line((isonn_program_options){.backend = "cpu"});
    assert_fails(isonn_opencl_set_queue(execution, app.queue), ISONN_ERROR_ARGUMENT,
                 "does not use");
    isonn_execution_release(execution);
    assert_fails(create((isonn_program_options){.backend = "cpu", .device = "gpu"}, &execution),
                 ISONN_ERROR_ARGUMENT, "choose opencl too");
    close_application(&unordered);
    close_application(&app);
}

static void descriptors_strides_and_conversions_work(void **state) {
    (void)state;
    static const uint8_t rows[] = {0, 1, 2, 3, 99, 4, 5, 6, 7};
    isonn_execution *execution = open_line((isonn_program_options){0});
    const int descriptor = memfd_create("output", 0);
    assert_int_equal(ftruncate(descriptor, sizeof y), 0);
    assert_ok(isonn_bind_input(execution, 0,
                               &(isonn_buffer){sizeof(isonn_buffer), (void *)rows, sizeof rows,
                                               .type = ISONN_UINT8, .row_stride = 5}));
    assert_ok(isonn_bind_output(execution, 0,
                                &(isonn_buffer){sizeof(isonn_buffer), .descriptor = descriptor}));
    assert_ok(isonn_run(execution));
    float output[COUNT];
    assert_int_equal(pread(descriptor, output, sizeof output, 0), sizeof output);
    assert_memory_equal(output, y, sizeof y);
    close(descriptor);
    isonn_execution_release(execution);
}

static void steady_runs_make_nothing_and_weights_go_up_once(void **state) {
    (void)state;
    seen.weight_uploads = 0;
    isonn_execution *executions[4];
    executions[0] = open_line((isonn_program_options){0});
    isonn_program *program = executions[0]->machine.program;
    for (size_t i = 1; i < ISN_COUNT_OF(executions); i++) {
        assert_ok(isonn_execution_create(program, NULL, &executions[i]));
        assert_ok(isonn_set_input_shape(executions[i], 0, 2, (int64_t[]){1, WIDTH}));
        assert_ok(isonn_write_input(executions[i], 0, x + i, WIDTH * sizeof(float)));
    }
    for (int round = 0; round < 20; round++) {
        seen.allocations = seen.buffers = seen.builds = 0;
        for (size_t i = 0; i < ISN_COUNT_OF(executions); i++)
            assert_ok(isonn_start(executions[i], NULL, NULL));
        for (size_t i = 0; i < ISN_COUNT_OF(executions); i++) {
            float output[COUNT];
            assert_ok(isonn_wait(executions[i], ISONN_FOREVER));
            assert_ok(isonn_read_output(executions[i], 0, output, sizeof output));
            assert_memory_equal(output, y + i, WIDTH * sizeof(float));
        }
        assert_true(round == 0 || seen.allocations + seen.buffers + seen.builds == 0);
    }
    assert_int_equal(seen.weight_uploads, 1);
    for (size_t i = 0; i < ISN_COUNT_OF(executions); i++)
        isonn_execution_release(executions[i]);
}

/* Counts what it takes to plan for enough rows that several tiles compete. */
static void start_afresh(void) {
    seen.source_builds = seen.timings = 0;
    isonn_execution *execution = open_line((isonn_program_options){0});
    assert_runs(execution);
    assert_ok(isonn_set_input_shape(execution, 0, 2, (int64_t[]){256, WIDTH}));
    assert_ok(isonn_prepare(execution));
    isonn_execution_release(execution);
}

/* Cuts the files short, or changes their last bytes. */
static void damage_cache(const char *names, bool cuts) {
    char pattern[4096];
    (void)snprintf(pattern, sizeof pattern, "%s/opencl/%s", getenv("ISONN_CACHE_DIR"), names);
    glob_t files;
    assert_int_equal(glob(pattern, 0, NULL, &files), 0);
    for (size_t i = 0; i < files.gl_pathc; i++) {
        FILE *file = fopen(files.gl_pathv[i], "r+");
        assert_non_null(file);
        assert_int_equal(fseek(file, -3, SEEK_END), 0);
        assert_int_equal(cuts ? ftruncate(fileno(file), 20) : fputs("bad", file) < 0, 0);
        assert_int_equal(fclose(file), 0);
    }
    globfree(&files);
}

static void kernels_and_choices_are_cached_and_rebuilt_if_damaged(void **state) {
    (void)state;
    setenv("ISONN_OPENCL_TUNING", "all", 1);
    start_afresh();
    for (int cuts = 0; cuts < 2; cuts++) {
        damage_cache("*.kernel", cuts);
        start_afresh();
        assert_true(seen.source_builds > 0 && seen.timings == 0);
        damage_cache("*.choice", cuts);
        start_afresh();
        assert_true(seen.timings > 0);
        start_afresh();
        assert_int_equal(seen.source_builds + seen.timings, 0);
    }
    unsetenv("ISONN_OPENCL_TUNING");
}

static void the_drivers_failures_are_explained(void **state) {
    (void)state;
    isonn_execution *execution = NULL;
    assert_fails(create((isonn_program_options){.device = "abacus"}, &execution),
                 ISONN_ERROR_DEVICE, "no OpenCL device matches \"abacus\"");
    seen.lacks_memory = true;
    const isonn_status starved = create((isonn_program_options){0}, &execution);
    seen.lacks_memory = false;
    assert_fails(starved, ISONN_ERROR_MEMORY, "the device is out of memory");
    setenv("ISONN_OPENCL_BUILD_OPTIONS", "-Dquotient=", 1);
    const isonn_status broken = create((isonn_program_options){0}, &execution);
    unsetenv("ISONN_OPENCL_BUILD_OPTIONS");
    assert_fails(broken, ISONN_ERROR_DEVICE, "could not build it");
    assert_fails(broken, ISONN_ERROR_DEVICE, "error");

    execution = open_line((isonn_program_options){0});
    cl_device_id device = NULL;
    cl_ulong largest = 0;
    assert_ok(isonn_opencl_context(execution->machine.program, NULL, &device));
    driver.clGetDeviceInfo(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE, sizeof largest, &largest, NULL);
    if (largest / sizeof(float) < 1 << 30) {
        assert_ok(isonn_set_input_shape(
            execution, 0, 2, (int64_t[]){(int64_t)(largest / sizeof(float) / WIDTH), WIDTH}));
        assert_fails(isonn_prepare(execution), ISONN_ERROR_MEMORY, "is out of memory");
        assert_ok(isonn_set_input_shape(execution, 0, 2, (int64_t[]){ROWS, WIDTH}));
        assert_ok(isonn_write_input(execution, 0, x, sizeof x));
    }
    assert_runs(execution);
    isonn_execution_release(execution);
}

static void a_device_without_long_integers_is_refused(void **state) {
    (void)state;
    isonn_execution *execution = NULL;
    seen.is_embedded = true;
    const isonn_status status = create((isonn_program_options){0}, &execution);
    seen.is_embedded = false;
    assert_fails(status, ISONN_ERROR_DEVICE, "64-bit integers");
}

int main(void) {
    if (!getenv("ISONN_CACHE_DIR") || isn_cl_load() != ISONN_OK) {
        (void)fputs("opencl_api needs a driver, and an ISONN_CACHE_DIR that it may damage\n",
                    stderr);
        return 2;
    }
    driver = isn_cl;
    isn_cl.clCreateBuffer = create_buffer;
    isn_cl.clCreateProgramWithSource = from_source;
    isn_cl.clCreateKernel = create_kernel;
    isn_cl.clGetDeviceInfo = describe_device;
    isn_cl.clGetEventProfilingInfo = read_clock;
    isn_cl.clEnqueueReadBuffer = read_buffer;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(device_buffers_work_at_any_offset_and_split),
        cmocka_unit_test(enqueued_runs_chain_without_waiting),
        cmocka_unit_test(unsuitable_objects_are_refused),
        cmocka_unit_test(descriptors_strides_and_conversions_work),
        cmocka_unit_test(steady_runs_make_nothing_and_weights_go_up_once),
        cmocka_unit_test(kernels_and_choices_are_cached_and_rebuilt_if_damaged),
        cmocka_unit_test(the_drivers_failures_are_explained),
        cmocka_unit_test(a_device_without_long_integers_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
