/* Elementwise operators on floats and plain int32, and SELECT. */
#include "backends/opencl/lower/operators.h"
#include "backends/opencl/lower/path.h"
#include "ir/ops/binary.h"
#include "ir/ops/unary.h"

int isn_cl_function_of(const isn_node *node) {
    static const uint8_t functions[ISN_OP_COUNT] = {[ISN_OP_ABS] = ISN_CL_ABS,
                                                    [ISN_OP_NEG] = ISN_CL_NEG,
                                                    [ISN_OP_SIGN] = ISN_CL_SIGN,
                                                    [ISN_OP_FLOOR] = ISN_CL_FLOOR,
                                                    [ISN_OP_CEIL] = ISN_CL_CEIL,
                                                    [ISN_OP_ROUND] = ISN_CL_ROUND,
                                                    [ISN_OP_SQUARE] = ISN_CL_SQUARE,
                                                    [ISN_OP_SQRT] = ISN_CL_SQRT,
                                                    [ISN_OP_RSQRT] = ISN_CL_RSQRT,
                                                    [ISN_OP_EXP] = ISN_CL_EXP,
                                                    [ISN_OP_LOG] = ISN_CL_LOG,
                                                    [ISN_OP_SIN] = ISN_CL_SIN,
                                                    [ISN_OP_COS] = ISN_CL_COS,
                                                    [ISN_OP_TANH] = ISN_CL_TANH,
                                                    [ISN_OP_ERF] = ISN_CL_ERF,
                                                    [ISN_OP_LOGISTIC] = ISN_CL_LOGISTIC,
                                                    [ISN_OP_CLAMP] = ISN_CL_CLAMP,
                                                    [ISN_OP_LEAKY_RELU] = ISN_CL_LEAKY_RELU,
                                                    [ISN_OP_ELU] = ISN_CL_ELU,
                                                    [ISN_OP_GELU] = ISN_CL_GELU,
                                                    [ISN_OP_GELU_TANH] = ISN_CL_GELU_TANH,
                                                    [ISN_OP_HARD_SWISH] = ISN_CL_HARD_SWISH,
                                                    [ISN_OP_SOFTPLUS] = ISN_CL_SOFTPLUS,
                                                    [ISN_OP_ADD] = ISN_CL_ADD,
                                                    [ISN_OP_SUB] = ISN_CL_SUB,
                                                    [ISN_OP_MUL] = ISN_CL_MUL,
                                                    [ISN_OP_DIV] = ISN_CL_DIV,
                                                    [ISN_OP_POW] = ISN_CL_POW,
                                                    [ISN_OP_MINIMUM] = ISN_CL_MINIMUM,
                                                    [ISN_OP_MAXIMUM] = ISN_CL_MAXIMUM,
                                                    [ISN_OP_SQUARED_DIFFERENCE] =
                                                        ISN_CL_SQUARED_DIFFERENCE,
                                                    [ISN_OP_PRELU] = ISN_CL_PRELU,
                                                    [ISN_OP_EQUAL] = ISN_CL_EQUAL,
                                                    [ISN_OP_NOT_EQUAL] = ISN_CL_NOT_EQUAL,
                                                    [ISN_OP_LESS] = ISN_CL_LESS,
                                                    [ISN_OP_LESS_EQUAL] = ISN_CL_LESS_EQUAL,
                                                    [ISN_OP_GREATER] = ISN_CL_GREATER,
                                                    [ISN_OP_GREATER_EQUAL] = ISN_CL_GREATER_EQUAL};
    return functions[node->op];
}

float isn_cl_alpha_of(const isn_node *node) {
    const bool has_alpha = node->op == ISN_OP_LEAKY_RELU || node->op == ISN_OP_ELU;
    return has_alpha ? ((const isn_alpha_attrs *)node->attrs)->alpha : 0;
}

static bool accepts_unary(const isn_cl_backend *backend, const isn_node *node) {
    return isn_cl_is_real(isn_cl_format(backend, node->inputs[0]->type)) &&
           node->outputs[0]->type == node->inputs[0]->type;
}

static void lower_unary(isn_cl_lowering *lowering, const isn_node *node) {
    const isn_tensor *x = node->inputs[0];
    const isn_clamp clamp = node->op == ISN_OP_CLAMP ? ((const isn_clamp_attrs *)node->attrs)->clamp
                                                     : (isn_clamp)ISN_NO_CLAMP;
    const isn_cl_elementwise params = {.walk.count = (uint32_t)isn_tensor_elements(x),
                                       .function = isn_cl_function_of(node),
                                       .min = clamp.min,
                                       .max = clamp.max,
                                       .alpha = isn_cl_alpha_of(node)};
    isn_cl_add_launch(
        lowering, isn_cl_format(lowering->backend, x->type), &params, sizeof params,
        ISN_CL_OPERANDS(isn_cl_input(lowering, x), isn_cl_output(lowering, node->outputs[0])));
    isn_cl_specialize(lowering, "FUNCTION", params.function);
    isn_cl_run_items(lowering, "unary", isn_divide_up(params.walk.count, 4), 1);
}

const isn_cl_operator isn_cl_unary = {accepts_unary, lower_unary};

static bool accepts_binary(const isn_cl_backend *backend, const isn_node *node) {
    const isn_tensor *a = node->inputs[0];
    const isn_tensor *b = node->inputs[1];
    if (a->type != b->type || isn_tensor_is_quantized(a) || isn_tensor_is_quantized(b) ||
        isn_tensor_is_quantized(node->outputs[0]))
        return false;
    const isn_clamp clamp = isn_binary_clamp_of(node);
    return isn_cl_is_real(isn_cl_format(backend, a->type)) ||
           (a->type == ISONN_INT32 && node->op != ISN_OP_DIV && node->op != ISN_OP_POW &&
            isn_clamp_is_none(clamp));
}

/* The node that alone reads y, if it is of that family and keeps y's type and size. */
static const isn_node *follower_of(const isn_cl_lowering *lowering, const isn_tensor *y,
                                   const isn_cl_operator *family) {
    const isn_node *next = isn_cl_sole_user(lowering, y);
    const bool follows = next && isn_type_is_float(y->type) &&
                         isn_cl_operator_for(lowering->backend, next) == family &&
                         next->outputs[0]->type == y->type &&
                         isn_tensor_elements(next->outputs[0]) == isn_tensor_elements(y);
    return follows ? next : NULL;
}

/* Moves *y past a binary node that can share the launch, and gives that node's other input. */
static const isn_tensor *fuse_second(isn_cl_lowering *lowering, const isn_tensor **y,
                                     isn_cl_chain *chain) {
    const isn_node *next = follower_of(lowering, *y, &isn_cl_binary);
    const isn_tensor *other = next ? next->inputs[next->inputs[0] == *y] : NULL;
    if (!other || isn_cl_state(lowering, other)->is_pending)
        return NULL;
    chain->second_function = isn_cl_function_of(next);
    chain->c_is_first = other == next->inputs[0];
    chain->second_min = isn_binary_clamp_of(next).min;
    chain->second_max = isn_binary_clamp_of(next).max;
    isn_cl_assign(lowering, *y, NULL);
    *y = next->outputs[0];
    return other;
}

/* The same for a unary node. Gives the activation. */
static int fuse_unary(isn_cl_lowering *lowering, const isn_tensor **y, isn_cl_chain *chain) {
    const isn_node *next = follower_of(lowering, *y, &isn_cl_unary);
    if (!next)
        return ISN_CL_NO_FUNCTION;
    isn_cl_assign(lowering, *y, NULL);
    *y = next->outputs[0];
    chain->first.alpha = isn_cl_alpha_of(next);
    if (next->op != ISN_OP_CLAMP)
        return isn_cl_function_of(next);
    const isn_clamp clamp = ((const isn_clamp_attrs *)next->attrs)->clamp;
    float *min = chain->second_function ? &chain->second_min : &chain->first.min;
    float *max = chain->second_function ? &chain->second_max : &chain->first.max;
    *min = isn_clamp_apply(clamp, *min);
    *max = isn_clamp_apply(clamp, *max);
    return ISN_CL_NO_FUNCTION;
}

static void lower_binary(isn_cl_lowering *lowering, const isn_node *node) {
    const isn_tensor *a = node->inputs[0];
    const isn_tensor *b = node->inputs[1];
    const isn_tensor *y = node->outputs[0];
    isn_cl_chain chain = {0};
    const isn_tensor *c = fuse_second(lowering, &y, &chain);
    chain.first = isn_cl_elementwise_of(&y->shape, a, b, c);
    chain.first.function = isn_cl_function_of(node);
    chain.first.min = isn_binary_clamp_of(node).min;
    chain.first.max = isn_binary_clamp_of(node).max;
    const int activation = fuse_unary(lowering, &y, &chain);
    isn_cl_add_launch(lowering, isn_cl_format(lowering->backend, a->type), &chain, sizeof chain,
                      ISN_CL_OPERANDS(isn_cl_input(lowering, a), isn_cl_input(lowering, b),
                                      isn_cl_input(lowering, c), isn_cl_output(lowering, y)));
    isn_cl_define(lowering, "ACTIVATION", activation);
    isn_cl_specialize(lowering, "FUNCTION", chain.first.function);
    isn_cl_specialize(lowering, "SECOND_FUNCTION", chain.second_function);
    isn_cl_specialize(lowering, "WIDTH", chain.first.width);
    isn_cl_run_items(lowering, "binary", chain.first.walk.count, 1);
}

const isn_cl_operator isn_cl_binary = {accepts_binary, lower_binary};

static bool accepts_select(const isn_cl_backend *backend, const isn_node *node) {
    (void)backend;
    const isn_tensor *y = node->outputs[0];
    return node->inputs[0]->type == ISONN_BOOL && isn_type_bits(y->type) % 8 == 0 &&
           isn_tensor_same_encoding(node->inputs[1], y) &&
           isn_tensor_same_encoding(node->inputs[2], y);
}

static void lower_select(isn_cl_lowering *lowering, const isn_node *node) {
    isn_tensor *const *x = node->inputs;
    const isn_tensor *y = node->outputs[0];
    const isn_cl_path path = isn_cl_broadcast_path(&y->shape, x[0], x[1], x[2]);
    const isn_cl_elementwise params = {.walk = isn_cl_walk_of(&path)};
    isn_cl_add_launch(lowering, ISN_CL_BYTE, &params, sizeof params,
                      ISN_CL_OPERANDS(isn_cl_input(lowering, x[0]), isn_cl_input(lowering, x[1]),
                                      isn_cl_input(lowering, x[2]), isn_cl_output(lowering, y)));
    isn_cl_define(lowering, "BLOCK_BYTES", (int)isn_cl_element_bytes(lowering->backend, y->type));
    isn_cl_run_items(lowering, "choose", params.walk.count, 1);
}

const isn_cl_operator isn_cl_select = {accepts_select, lower_select};
