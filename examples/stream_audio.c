/* Streams sound through a model that keeps state: arecord -t raw -f S16_LE | stream_audio [MODEL]
 *
 * The model takes a block of samples from -1 to 1, and its first output is printed for each block.
 * Without one, a level meter is built: it remembers the peak, and lets it halve with each block. */
#include "check.h"

#include <isonn/builder.h>

enum {
    METER_SAMPLES = 512,
    MAX_VALUES = 65536
};

static isonn_tensor add_floats(isonn_builder *builder, isonn_role role, int64_t count,
                               const float *values) {
    const isonn_tensor_spec spec = {.struct_size = sizeof spec,
                                    .role = role,
                                    .type = ISONN_FLOAT32,
                                    .rank = count > 0,
                                    .shape = {count},
                                    .data = values,
                                    .size = values ? sizeof *values : 0};
    isonn_tensor tensor;
    check(isonn_builder_add_tensor(builder, &spec, &tensor));
    return tensor;
}

static void add_op(isonn_builder *builder, const char *op, isonn_tensor a, isonn_tensor b,
                   isonn_tensor output) {
    const isonn_tensor inputs[] = {a, b};
    const isonn_op_spec spec = {.struct_size = sizeof spec,
                                .op = op,
                                .inputs = inputs,
                                .input_count = b == ISONN_NO_TENSOR ? 1 : 2,
                                .outputs = &output,
                                .output_count = 1};
    check(isonn_builder_add_op(builder, &spec));
}

static isonn_model *build_meter(void) {
    isonn_builder *builder;
    check(isonn_builder_create(NULL, &builder));
    const isonn_tensor samples = add_floats(builder, ISONN_ROLE_INPUT, METER_SAMPLES, NULL);
    const isonn_tensor half = add_floats(builder, ISONN_ROLE_CONSTANT, 0, &(float){0.5F});
    const isonn_tensor sizes = add_floats(builder, ISONN_ROLE_TRANSIENT, 0, NULL);
    const isonn_tensor peak = add_floats(builder, ISONN_ROLE_TRANSIENT, 0, NULL);
    const isonn_tensor memory = add_floats(builder, ISONN_ROLE_VARIABLE, 0, NULL);
    const isonn_tensor level = add_floats(builder, ISONN_ROLE_OUTPUT, 0, NULL);
    add_op(builder, "ABS", samples, ISONN_NO_TENSOR, sizes);
    add_op(builder, "REDUCE_MAX", sizes, ISONN_NO_TENSOR, peak);
    add_op(builder, "MAXIMUM", peak, memory, level);
    add_op(builder, "MUL", level, half, memory);
    isonn_model *model;
    check(isonn_builder_finish(builder, &model));
    isonn_builder_release(builder);
    return model;
}

int main(int argc, char **argv) {
    isonn_model *model;
    isonn_program *program;
    isonn_execution *execution;
    if (argc > 1)
        check(isonn_model_load(argv[1], NULL, &model));
    else
        model = build_meter();
    /* Blocks are small and come slowly, so more threads would only cost power. */
    const isonn_program_options options = {.struct_size = sizeof options, .threads = 1};
    check(isonn_program_create(model, &options, &program));
    check(isonn_execution_create(program, NULL, &execution));

    /* The bindings convert, so the loop is the same for a float and a quantized model. */
    static int16_t samples[MAX_VALUES];
    static float results[MAX_VALUES];
    const isonn_buffer input = {.struct_size = sizeof input,
                                .data = samples,
                                .size = sizeof samples,
                                .type = ISONN_INT16,
                                .scale = ISONN_FIXED_POINT(15)};
    const isonn_buffer output = {.struct_size = sizeof output,
                                 .data = results,
                                 .size = sizeof results,
                                 .type = ISONN_FLOAT32};
    isonn_tensor_info info = {.struct_size = sizeof info};
    check(isonn_bind_input(execution, 0, &input));
    check(isonn_bind_output(execution, 0, &output));
    check(isonn_input_info(execution, 0, &info));

    const size_t block = info.bytes * 8 / isonn_type_bits(info.type);
    while (block > 0 && fread(samples, sizeof *samples, block, stdin) == block) {
        check(isonn_run(execution));
        printf("%.4f\n", results[0]);
    }

    isonn_execution_release(execution);
    isonn_program_release(program);
    isonn_model_release(model);
    return 0;
}
