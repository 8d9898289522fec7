/* Recognises GELU, its tanh form and hard swish, however their arithmetic is ordered. Each is
 * a(x) + b(x) * gate(u(x)) for some polynomials, so those are worked out and compared. */
#include "passes/rewrite.h"

#define TERMS 4
#define MAX_DEPTH 12
#define MAX_VISITS 32
/* Exporters round the constants, at worst to float16. */
#define TOLERANCE 5e-4

#define SQRT_HALF 0.70710678118654752
#define SQRT_2_OVER_PI 0.79788456080286536
#define GELU_CUBIC 0.044715

typedef struct polynomial {
    double term[TERMS];
} polynomial;

typedef struct expression {
    polynomial plain, gated;
} expression;

typedef struct reading {
    isn_tensor *x;
    const isn_node *gate;
    polynomial gate_input;
    int visits;
} reading;

static bool is_near(double value, double wanted) {
    return fabs(value - wanted) <= TOLERANCE * fabs(wanted);
}

static bool matches(polynomial p, double scale, polynomial wanted) {
    for (int i = 0; i < TERMS; i++)
        if (!is_near(p.term[i] * scale, wanted.term[i]))
            return false;
    return true;
}

static bool is_zero(polynomial p) {
    return matches(p, 1, (polynomial){{0}});
}

/* Adds a * b to `sum`, unless the degree gets too high. */
static bool add_product(polynomial *sum, polynomial a, polynomial b) {
    for (int i = 0; i < TERMS; i++) {
        for (int j = 0; j < TERMS; j++) {
            if (i + j < TERMS)
                sum->term[i + j] += a.term[i] * b.term[j];
            else if (a.term[i] != 0 && b.term[j] != 0)
                return false;
        }
    }
    return true;
}

static bool multiply(expression a, expression b, expression *product) {
    *product = (expression){0};
    return (is_zero(a.gated) || is_zero(b.gated)) &&
           add_product(&product->plain, a.plain, b.plain) &&
           add_product(&product->gated, a.plain, b.gated) &&
           add_product(&product->gated, a.gated, b.plain);
}

static bool read_tensor(reading *state, isn_tensor *tensor, int depth, expression *result);

static bool read_gate(reading *state, const isn_node *node, expression input, expression *result) {
    if (state->gate)
        return false;
    state->gate = node;
    state->gate_input = input.plain;
    *result = (expression){.gated = {{1}}};
    return true;
}

static bool read_node(reading *state, const isn_node *node, int depth, expression *result) {
    expression a, b = {0};
    double constant = NAN;
    if (!read_tensor(state, node->inputs[0], depth, &a) ||
        (node->input_count > 1 && !read_tensor(state, node->inputs[1], depth, &b)))
        return false;
    if (node->input_count > 1)
        isn_scalar_value(node->inputs[1], &constant);
    switch (node->op) {
    case ISN_OP_ADD:
        *result = a;
        return add_product(&result->plain, b.plain, (polynomial){{1}}) &&
               add_product(&result->gated, b.gated, (polynomial){{1}});
    case ISN_OP_MUL: return multiply(a, b, result);
    case ISN_OP_DIV:
        return isnormal(constant) && multiply(a, (expression){{{1 / constant}}}, result);
    case ISN_OP_SQUARE: return multiply(a, a, result);
    case ISN_OP_POW: return constant == 3 && multiply(a, a, &b) && multiply(a, b, result);
    default: return read_gate(state, node, a, result);
    }
}

static bool is_readable(const isn_node *node) {
    switch (node->op) {
    case ISN_OP_ADD:
    case ISN_OP_MUL:
    case ISN_OP_DIV: return !isn_node_clamps(node);
    case ISN_OP_SQUARE:
    case ISN_OP_POW:
    case ISN_OP_ERF:
    case ISN_OP_TANH:
    case ISN_OP_CLAMP: return true;
    default: return false;
    }
}

/* x is read at least twice, so whatever is read once is a part of the expression. */
static bool read_tensor(reading *state, isn_tensor *tensor, int depth, expression *result) {
    *result = (expression){0};
    if (isn_scalar_value(tensor, &result->plain.term[0]))
        return true;
    if (isn_tensor_sole_user(tensor))
        return tensor->producer && is_readable(tensor->producer) && depth < MAX_DEPTH &&
               state->visits++ < MAX_VISITS &&
               read_node(state, tensor->producer, depth + 1, result);
    if (state->x && state->x != tensor)
        return false;
    state->x = tensor;
    result->plain.term[1] = 1;
    return true;
}

static bool is_hard_swish(const reading *state, expression found) {
    const isn_clamp *clamp = isn_node_clamp(state->gate);
    const double height = clamp->max;
    return clamp->min == 0 && is_zero(found.plain) &&
           matches(found.gated, height, (polynomial){{0, 1}}) &&
           matches(state->gate_input, 6 / height, (polynomial){{3, 1}});
}

static isn_op identify(const reading *state, expression found) {
    static const polynomial half = {{0, 0.5}}, erf_input = {{0, SQRT_HALF}};
    static const polynomial tanh_input = {{0, SQRT_2_OVER_PI, 0, SQRT_2_OVER_PI * GELU_CUBIC}};
    if (state->gate->op == ISN_OP_CLAMP)
        return is_hard_swish(state, found) ? ISN_OP_HARD_SWISH : ISN_OP_COUNT;
    const bool is_exact = state->gate->op == ISN_OP_ERF;
    if (!matches(found.plain, 1, half) || !matches(found.gated, 1, half) ||
        !matches(state->gate_input, 1, is_exact ? erf_input : tanh_input))
        return ISN_OP_COUNT;
    return is_exact ? ISN_OP_GELU : ISN_OP_GELU_TANH;
}

static void fuse(isn_node *node, void *context) {
    (void)context;
    reading state = {0};
    expression found;
    if (node->outputs[0]->type != ISONN_FLOAT32 || !is_readable(node) ||
        !read_node(&state, node, 0, &found) || !state.gate || !state.x)
        return;
    const isn_op op = identify(&state, found);
    if (op != ISN_OP_COUNT)
        isn_try_replace(node, op, NULL, &state.x, 1);
}

isonn_status isn_fuse_activations(isn_graph *graph) {
    return isn_rewrite_graph(graph, fuse, NULL);
}
