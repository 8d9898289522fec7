/* Every quantized elementwise operator, in every rounding mode, against its real function. */
#include "ir/ops/unary.h"
#include "support/constants.h"
#include "support/random.h"

#define ELEMENTS 70
#define ROUNDS 4

static const isonn_type types[] = {ISONN_INT8, ISONN_UINT8, ISONN_INT16};

/* Its values span from 4 to 8, or with `is_extreme` have any scale at all. */
static isn_tensor *encode(isn_graph *graph, test_random *random, isn_tensor *tensor,
                          bool is_extreme) {
    const int32_t min = (int32_t)isn_type_min(tensor->type),
                  max = (int32_t)isn_type_max(tensor->type);
    const float scale = is_extreme ? ldexpf(1, random_int(random, -149, 127))
                                   : random_float(random, 4, 8) / (float)(max - min);
    return with_scale(graph, tensor, scale, random_int(random, min, max));
}

static isn_tensor *operand(isn_graph *graph, test_random *random, isonn_type type,
                           bool is_extreme) {
    double values[ELEMENTS] = {(double)isn_type_min(type), (double)isn_type_max(type)};
    for (size_t i = 2; i < ELEMENTS; i++)
        values[i] = random_int(random, (int32_t)values[0], (int32_t)values[1]);
    return encode(graph, random, list_of(graph, type, values, ELEMENTS), is_extreme);
}

static isn_tensor *real_values(isn_graph *graph, isn_tensor *x) {
    return isn_emit(graph, ISN_OP_DEQUANTIZE, NULL, &x, 1, NULL);
}

static void check_operator(isn_graph *graph, test_random *random, isn_op op, isonn_type type,
                           double tolerance) {
    const size_t count = isn_op_definition(op)->min_inputs;
    isn_tensor *inputs[] = {operand(graph, random, type, false),
                            operand(graph, random, type, false)};
    isn_tensor *reals[] = {real_values(graph, inputs[0]), real_values(graph, inputs[1])};
    isn_tensor *y = encode(graph, random, isn_graph_add_tensor(graph, type), false);
    isn_tensor *exact = isn_emit(graph, op, NULL, reals, count, NULL);
    exact = isn_emit(graph, ISN_OP_QUANTIZE, NULL, &exact, 1, isn_emit_tensor_like(graph, y));
    isn_emit(graph, op, NULL, inputs, count, y);
    assert_ok(evaluate_graph(graph));
    for (size_t i = 0; i < ELEMENTS; i++) {
        const double actual = isn_load_real(type, y->data, i),
                     expected = isn_load_real(type, exact->data, i);
        if (fabs(actual - expected) > tolerance)
            fail_msg("%s on %s in mode %d gives %g, not %g", isn_op_definition(op)->name,
                     isn_type_name(type), graph->rounding, actual, expected);
    }
}

static void results_are_within_a_step_or_two(void **state) {
    static const isn_op ops[] = {ISN_OP_ABS,      ISN_OP_NEG,        ISN_OP_SQUARE,
                                 ISN_OP_SIN,      ISN_OP_TANH,       ISN_OP_ERF,
                                 ISN_OP_LOGISTIC, ISN_OP_CLAMP,      ISN_OP_LEAKY_RELU,
                                 ISN_OP_ELU,      ISN_OP_HARD_SWISH, ISN_OP_SOFTPLUS,
                                 ISN_OP_ADD,      ISN_OP_SUB,        ISN_OP_MUL,
                                 ISN_OP_MINIMUM,  ISN_OP_MAXIMUM,    ISN_OP_SQUARED_DIFFERENCE,
                                 ISN_OP_PRELU};
    isn_graph *graph = *state;
    test_random random = {7};
    for (graph->rounding = 0; graph->rounding <= ISONN_ROUND_SHIFT; graph->rounding++) {
        /* That mode is defined as the float operation. */
        const double tolerance = graph->rounding == ISONN_ROUND_NEAREST_EVEN ? 0 : 2;
        for (size_t i = 0; i < ISN_COUNT_OF(ops); i++)
            for (size_t round = 0; round < ROUNDS * ISN_COUNT_OF(types); round++)
                check_operator(graph, &random, ops[i], types[round % ISN_COUNT_OF(types)],
                               tolerance);
    }
}

/* The sanitizers make this a test that no scale leads to undefined behaviour. */
static void any_scale_gives_a_result(void **state) {
    isn_graph *graph = *state;
    test_random random = {8};
    for (isn_op op = ISN_OP_ABS; op <= ISN_OP_REDUCE_MIN; op++) {
        const bool takes_no_scales = op == ISN_OP_NOT || op == ISN_OP_LOOKUP ||
                                     op == ISN_OP_ATAN2 || op == ISN_OP_DEQUANTIZE ||
                                     (op >= ISN_OP_AND && op <= ISN_OP_BITCAST);
        for (size_t round = 0; round < 30 && !takes_no_scales; round++) {
            const isonn_type type = types[round % ISN_COUNT_OF(types)];
            graph->rounding = (isonn_rounding)random_int(&random, 0, ISONN_ROUND_SHIFT);
            isn_tensor *inputs[] = {operand(graph, &random, type, true),
                                    operand(graph, &random, type, true)};
            isn_tensor *y = encode(graph, &random, isn_graph_add_tensor(graph, type), true);
            isn_emit(graph, op, NULL, inputs, isn_op_definition(op)->min_inputs, y);
            const isonn_status status = evaluate_graph(graph);
            if (op != ISN_OP_DIV || status != ISONN_ERROR_DATA)
                assert_ok(status);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        graph_test(results_are_within_a_step_or_two),
        graph_test(any_scale_gives_a_result),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
