#include "codegen/code.h"
#include "kernels/micro/ports.h"

#include <string.h>

#define FLOAT_TOLERANCE 1e-3F
#define DYNAMIC_RANGE_TOLERANCE 1e-2F
#define RUNS_WITH_STATE 3

static uint32_t element_of(isonn_type type) {
    return type == ISONN_INT8      ? ISN_I8
           : type == ISONN_UINT8   ? ISN_U8
           : type == ISONN_INT16   ? ISN_I16
           : type == ISONN_INT32   ? ISN_I32
           : type == ISONN_INT64   ? ISN_I64
           : type == ISONN_FLOAT32 ? ISN_F32
                                   : ISN_BOOL;
}

static bool uses_source(const isn_unit *unit, const char *part) {
    for (size_t i = 0; i < unit->source_count; i++)
        if (strstr(unit->sources[i], part))
            return true;
    return false;
}

/* Floats may be off by a part of their largest. Integers are exact, unless floats that the firmware
 * works out in its own way may have gone into them. */
static float tolerance_of(const isn_unit *unit, const isn_tensor *output, const void *values) {
    const bool is_dynamic = uses_source(unit, "_dynamic");
    if (output->type != ISONN_FLOAT32)
        return isn_tensor_is_quantized(output) &&
               (is_dynamic || uses_source(unit, "_real") || uses_source(unit, "functions"));
    float largest = 0;
    for (size_t i = 0; i < isn_tensor_elements(output); i++)
        if (isfinite(((const float *)values)[i]))
            largest = fmaxf(largest, fabsf(((const float *)values)[i]));
    return largest * (is_dynamic ? DYNAMIC_RANGE_TOLERANCE : FLOAT_TOLERANCE);
}

static isonn_status run_on_noise(isonn_code *code, isonn_execution *execution) {
    isn_unit *unit = &code->unit;
    const isn_graph *graph = unit->graph;
    uint32_t seed = 0;
    for (int run = 0; run < code->test_runs; run++) {
        for (size_t i = 0; i < graph->input_count; i++) {
            const isn_tensor *input = graph->inputs[i];
            const isn_port port = {.count = (uint32_t)isn_tensor_elements(input),
                                   .type = element_of(input->type)};
            char *values = isn_unit_memory(unit, isn_tensor_bytes(input), 1);
            if (!values)
                return unit->status;
            isn_fill_with_noise(&port, values, &seed);
            ISN_TRY(isonn_set_input_shape(execution, i, input->shape.rank, input->shape.dim));
            ISN_TRY(isonn_write_input(execution, i, values, isn_tensor_bytes(input)));
        }
        ISN_TRY(isonn_run(execution));
    }
    code->expectations = isn_unit_memory(unit, graph->output_count, sizeof *code->expectations);
    for (size_t i = 0; i < graph->output_count; i++) {
        const isn_tensor *output = graph->outputs[i];
        void *values = isn_unit_memory(unit, isn_tensor_bytes(output), 1);
        if (!values)
            break;
        ISN_TRY(isonn_read_output(execution, i, values, isn_tensor_bytes(output)));
        code->expectations[i] = (isn_expectation){
            isn_new_constant(unit, "expected", output->type, values, isn_tensor_elements(output))
                .index,
            tolerance_of(unit, output, values)};
    }
    return unit->status;
}

isonn_status isn_prepare_self_test(isonn_code *code, const isonn_program_options *options) {
    const isonn_execution_options entry = {.struct_size = sizeof entry,
                                           .signature = options->shaped_signature};
    isonn_program *program = NULL;
    isonn_execution *execution = NULL;
    code->test_runs = code->unit.state_bytes ? RUNS_WITH_STATE : 1;
    isonn_status status = isonn_program_create(code->model, options, &program);
    if (status == ISONN_OK)
        status = isonn_execution_create(program, &entry, &execution);
    if (status == ISONN_OK)
        status = run_on_noise(code, execution);
    isonn_execution_release(execution);
    isonn_program_release(program);
    return status == ISONN_OK ? status : ISN_FAIL_AT(status, "the self-test");
}
