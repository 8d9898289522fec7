/* Builds an int8 convolution with two filters, which finds the edges in a row of pixels. */
#include "check.h"

#include <isonn/builder.h>

static isonn_tensor add_tensor(isonn_builder *builder, isonn_tensor_spec spec) {
    isonn_tensor tensor;
    spec.struct_size = sizeof spec;
    check(isonn_builder_add_tensor(builder, &spec, &tensor));
    return tensor;
}

static isonn_model *build(void) {
    static const int8_t weights[] = {-1, 1, 1, -1};
    static const float weight_scales[] = {1, 0.5F};
    isonn_builder *builder;
    check(isonn_builder_create(NULL, &builder));
    const isonn_tensor inputs[] = {
        add_tensor(builder, (isonn_tensor_spec){.name = "row",
                                                .role = ISONN_ROLE_INPUT,
                                                .type = ISONN_INT8,
                                                .rank = 3,
                                                .shape = {1, ISONN_UNKNOWN, 1},
                                                .scale = 1,
                                                .zero_point = -128}),
        add_tensor(builder, (isonn_tensor_spec){.role = ISONN_ROLE_CONSTANT,
                                                .type = ISONN_INT8,
                                                .rank = 3,
                                                .shape = {2, 2, 1},
                                                .scale_count = 2,
                                                .scales = weight_scales,
                                                .data = weights,
                                                .size = sizeof weights})};
    const isonn_tensor edges = add_tensor(
        builder, (isonn_tensor_spec){
                     .name = "edges", .role = ISONN_ROLE_OUTPUT, .type = ISONN_INT8, .scale = 1});
    const isonn_attribute attributes[] = {{.name = "padding", .choice = "same"},
                                          {.name = "clamp", .count = 2, .values = {0, 127}}};
    const isonn_op_spec convolution = {.struct_size = sizeof convolution,
                                       .op = "CONV",
                                       .inputs = inputs,
                                       .input_count = 2,
                                       .outputs = &edges,
                                       .output_count = 1,
                                       .attributes = attributes,
                                       .attribute_count = 2};
    check(isonn_builder_add_op(builder, &convolution));
    isonn_model *model;
    check(isonn_builder_finish(builder, &model));
    isonn_builder_release(builder);
    return model;
}

int main(void) {
    isonn_model *model = build();
    isonn_program *program;
    isonn_execution *execution;
    check(isonn_program_create(model, NULL, &program));
    check(isonn_execution_create(program, NULL, &execution));

    const int8_t row[] = {-128, -128, -28, -28, -128};
    int8_t edges[sizeof row][2];
    check(isonn_set_input_shape(execution, 0, 3, (const int64_t[]){1, sizeof row, 1}));
    check(isonn_write_tensor(execution, "row", row, sizeof row));
    check(isonn_run(execution));
    check(isonn_read_tensor(execution, "edges", edges, sizeof edges));
    for (size_t x = 0; x < sizeof row; x++)
        printf("%zu: rising %d, falling %d\n", x, edges[x][0], edges[x][1]);

    isonn_execution_release(execution);
    isonn_program_release(program);
    isonn_model_release(model);
    return 0;
}
