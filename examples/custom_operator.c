/* Supplies an operator of its own, "Differences", which gives the steps between a list's values.
 * The same isonn_custom_op would serve a .tflite file that has a custom operator of that name. */
#include "check.h"

#include <isonn/builder.h>

static isonn_status infer(void *user, isonn_custom_call *call) {
    (void)user;
    const isonn_tensor_info *x = call->input_count == 1 ? call->inputs[0] : NULL;
    if (!x || x->type != ISONN_FLOAT32 || x->rank != 1 || x->shape[0] < 1 ||
        call->output_count != 1 || call->outputs[0]->type != ISONN_FLOAT32) {
        call->error = "it maps one list of floats to another";
        return ISONN_ERROR_MODEL;
    }
    call->outputs[0]->rank = 1;
    call->outputs[0]->shape[0] = x->shape[0] - 1;
    return ISONN_OK;
}

static isonn_status run(void *user, isonn_custom_call *call) {
    (void)user;
    const float *x = call->inputs[0]->data;
    float *y = call->outputs[0]->data;
    for (int64_t i = 0; i < call->outputs[0]->shape[0]; i++)
        y[i] = x[i + 1] - x[i];
    return ISONN_OK;
}

static isonn_model *build(void) {
    isonn_builder *builder;
    isonn_tensor x;
    isonn_tensor y;
    const isonn_tensor_spec input = {.struct_size = sizeof input,
                                     .role = ISONN_ROLE_INPUT,
                                     .type = ISONN_FLOAT32,
                                     .rank = 1,
                                     .shape = {4}};
    const isonn_tensor_spec output = {.struct_size = sizeof output, .role = ISONN_ROLE_OUTPUT};
    const isonn_op_spec node = {.struct_size = sizeof node,
                                .op = "Differences",
                                .is_custom = 1,
                                .inputs = &x,
                                .input_count = 1,
                                .outputs = &y,
                                .output_count = 1};
    isonn_model *model;
    check(isonn_builder_create(NULL, &builder));
    check(isonn_builder_add_tensor(builder, &input, &x));
    check(isonn_builder_add_tensor(builder, &output, &y));
    check(isonn_builder_add_op(builder, &node));
    check(isonn_builder_finish(builder, &model));
    isonn_builder_release(builder);
    return model;
}

int main(void) {
    const isonn_custom_op differences = {
        .struct_size = sizeof differences, .name = "Differences", .infer = infer, .run = run};
    const isonn_custom_op *const custom_ops[] = {&differences};
    const isonn_program_options options = {
        .struct_size = sizeof options, .custom_ops = custom_ops, .custom_op_count = 1};
    isonn_model *model = build();
    isonn_program *program;
    isonn_execution *execution;
    check(isonn_program_create(model, &options, &program));
    check(isonn_execution_create(program, NULL, &execution));

    const float squares[] = {1, 4, 9, 16};
    float steps[3];
    check(isonn_write_input(execution, 0, squares, sizeof squares));
    check(isonn_run(execution));
    check(isonn_read_output(execution, 0, steps, sizeof steps));
    printf("%g %g %g\n", steps[0], steps[1], steps[2]);

    isonn_execution_release(execution);
    isonn_program_release(program);
    isonn_model_release(model);
    return 0;
}
