#include "support/giants.h"

#include "base/limits.h"
#include "isonn/quantize.h"
#include "support/onnx_file.h"
#include "support/test.h"
#include "support/tflite_file.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    OPSET = 21,
    CHANNELS = 4,
    DEPTH = 256,
    DOUBLINGS = 14,
    FIELD_MODEL_GRAPH = 7,
    FIELD_MODEL_OPSET = 8,
    FIELD_NODE_INPUT = 1,
    FIELD_TENSOR_RAW_DATA = 9,
    FIELD_FUNCTION_ATTRIBUTE = 6
};

/* The capacity is the size, rounded up to a power of two. */
static void append(giant_file *file, const void *data, size_t size) {
    size_t capacity = 1;
    while (capacity < file->size + size)
        capacity *= 2;
    if (!file->data || capacity / 2 >= file->size)
        file->data = realloc(file->data, capacity);
    assert_non_null(file->data);
    memcpy(file->data + file->size, data, size);
    file->size += size;
}

/* Appends `part` as a field, and frees it. */
static void append_field(giant_file *file, uint32_t field, giant_file part) {
    onnx_message head = {0};
    onnx_put_integer(&head, field, (int64_t)part.size);
    head.bytes[0] |= 2; /* the number is a length */
    append(file, head.bytes, head.size);
    append(file, part.data, part.size);
    free(part.data);
}

/* The fields of a message that is written piece by piece, to be moved on by flush(). */
static onnx_message piece;

static void flush(giant_file *file) {
    append(file, piece.bytes, piece.size);
    piece.size = 0;
}

static const char *name_of(char letter, size_t number) {
    static char names[4][32];
    static size_t turn;
    char *name = names[turn++ % ISN_COUNT_OF(names)];
    (void)snprintf(name, sizeof *names, "%c%zu", letter, number);
    return name;
}

static void add_node(giant_file *graph, const char *op, const char *a, const char *b,
                     const char *output) {
    char inputs[80];
    (void)snprintf(inputs, sizeof inputs, "%s %s", a, b);
    onnx_add_node(&piece, op, inputs, output, "");
    flush(graph);
}

/* The graph takes x0. */
static giant_file model_of(giant_file graph, const char *shape, const char *output) {
    onnx_add_input(&piece, "x0", shape);
    onnx_add_output(&piece, output);
    flush(&graph);
    giant_file file = {0};
    onnx_message opset = {0};
    onnx_put_integer(&piece, 1, 10);
    onnx_put_integer(&opset, 2, OPSET);
    onnx_put_message(&piece, FIELD_MODEL_OPSET, &opset);
    flush(&file);
    append_field(&file, FIELD_MODEL_GRAPH, graph);
    return file;
}

/* Residual blocks, each with weights of its own. */
static giant_file write_chain(size_t nodes) {
    giant_file graph = {0};
    for (size_t i = 0; i < nodes / 4; i++) {
        const float weights[CHANNELS * CHANNELS] = {1, (float)i / (float)nodes};
        onnx_add_weights(&piece, name_of('w', i), "4 4 1 1", weights, ISN_COUNT_OF(weights));
        add_node(&graph, "Conv", name_of('x', i), name_of('w', i), name_of('a', i));
        add_node(&graph, "Relu", name_of('a', i), "", name_of('b', i));
        add_node(&graph, "Add", name_of('b', i), name_of('x', i), name_of('c', i));
        add_node(&graph, "Tanh", name_of('c', i), "", name_of('x', i + 1));
    }
    return model_of(graph, "1 4 3 3", name_of('x', nodes / 4));
}

static giant_file write_tflite_chain(size_t nodes) {
    giant_file onnx = write_chain(nodes), file = {0};
    isonn_model *model;
    isonn_tflite *tflite;
    isonn_tflite_info info = {sizeof info};
    assert_ok(isonn_model_load_memory(onnx.data, onnx.size, NULL, &model));
    assert_ok(isonn_convert(model, NULL, &tflite));
    assert_ok(isonn_tflite_describe(tflite, &info));
    append(&file, info.data, info.size);
    isonn_tflite_release(tflite);
    isonn_model_release(model);
    free(onnx.data);
    return file;
}

/* Each shape depends on data, so each pair of nodes is planned by itself as the run comes to it. */
static giant_file write_segments(size_t nodes) {
    giant_file graph = {0};
    for (size_t i = 0; i < nodes / 2; i++) {
        add_node(&graph, "NonZero", name_of('x', i), "", name_of('a', i));
        onnx_add_node(&piece, "Cast", name_of('a', i), name_of('x', i + 1), "to=1");
    }
    return model_of(graph, "2 4", name_of('x', nodes / 2));
}

/* Every node reads the input, and every result is alive until the end. */
static giant_file write_fan(size_t nodes) {
    giant_file graph = {0}, join = {0};
    for (size_t i = 0; i < nodes; i++) {
        onnx_add_weights(&piece, name_of('w', i), "1", &(float){(float)i + 2}, 1);
        add_node(&graph, "Mul", "x0", name_of('w', i), name_of('a', i));
        onnx_put_bytes(&piece, FIELD_NODE_INPUT, name_of('a', i), strlen(name_of('a', i)));
        flush(&join);
    }
    piece = onnx_node("Concat", "", "y", "axis=1");
    flush(&join);
    append_field(&graph, ONNX_GRAPH_NODE, join);
    return model_of(graph, "2 4", "y");
}

/* Each node has an input and an output of the graph to itself. */
static giant_file write_ports(size_t nodes) {
    giant_file graph = {0};
    for (size_t i = 1; i <= nodes; i++) {
        onnx_add_input(&piece, name_of('x', i), "4");
        onnx_add_output(&piece, name_of('y', i));
        add_node(&graph, "Add", "x0", name_of('x', i), name_of('y', i));
    }
    return model_of(graph, "4", "x0");
}

static giant_file write_product(size_t rows, size_t columns) {
    giant_file graph = {0}, tensor = {0};
    onnx_put_integer(&piece, 1, DEPTH);
    onnx_put_integer(&piece, 1, (int64_t)columns);
    onnx_put_integer(&piece, 2, 1);
    onnx_put_bytes(&piece, 8, "w", 1);
    flush(&tensor);
    const size_t bytes = DEPTH * columns * sizeof(float);
    unsigned char *weights = malloc(bytes);
    assert_non_null(weights);
    append_field(&tensor, FIELD_TENSOR_RAW_DATA, (giant_file){memset(weights, 0x3c, bytes), bytes});
    append_field(&graph, ONNX_GRAPH_INITIALIZER, tensor);
    add_node(&graph, "MatMul", "x0", "w", "a");
    add_node(&graph, "Softmax", "a", "", "y");
    char shape[48];
    (void)snprintf(shape, sizeof shape, "%zu %d", rows, DEPTH);
    return model_of(graph, shape, "y");
}

static giant_file write_weights(size_t count) {
    return write_product(1, count / DEPTH);
}

static giant_file write_batch(size_t rows) {
    return write_product(rows, 64);
}

const growing_model growing_models[] = {
    {"nodes in a chain", 2000, write_chain},
    {"nodes in a .tflite", 2000, write_tflite_chain},
    {"shapes from data", 2000, write_segments},
    {"nodes side by side", 2000, write_fan},
    {"inputs and outputs", 2000, write_ports},
    {"weights", 1 << 20, write_weights},
    {"batch", 1000, write_batch},
    {0},
};

static giant_file write_relu(const char *shape) {
    giant_file graph = {0};
    add_node(&graph, "Relu", "x0", "", "y");
    return model_of(graph, shape, "y");
}

static giant_file write_high_rank(void) {
    return write_relu("1 1 1 1 1 1 1 1 1");
}

static giant_file write_many_elements(void) {
    return write_relu("65536 32768");
}

static giant_file write_many_bytes(void) {
    return write_relu("16384 16384");
}

static giant_file write_many_nodes(void) {
    giant_file graph = {0}, node = {0};
    add_node(&node, "Relu", "x0", "", "");
    for (size_t i = 0; i <= ISN_MAX_NODES; i++)
        append(&graph, node.data, node.size);
    free(node.data);
    return model_of(graph, "1", "x0");
}

/* Function i calls function i - 1 four times. The innermost may declare many attributes. */
static giant_file write_functions(size_t levels, size_t attributes) {
    giant_file graph = {0};
    char op[48];
    (void)snprintf(op, sizeof op, "local:%s", name_of('f', levels));
    add_node(&graph, op, "x0", "", "y");
    giant_file file = model_of(graph, "1", "y");
    for (size_t level = 0; level <= levels; level++) {
        static const char *const values[] = {"x", "a", "b", "c", "y"};
        giant_file function = {0};
        (void)snprintf(op, sizeof op, level ? "local:%s" : "Neg", name_of('f', level - 1));
        piece = onnx_function(name_of('f', level));
        for (size_t i = 1; i < ISN_COUNT_OF(values); i++) {
            const onnx_message node = onnx_node(op, values[i - 1], values[i], "");
            onnx_put_message(&piece, ONNX_FUNCTION_NODE, &node);
        }
        flush(&function);
        for (size_t i = 0; level == 0 && i < attributes; i++) {
            onnx_put_bytes(&piece, FIELD_FUNCTION_ATTRIBUTE, name_of('a', i),
                           strlen(name_of('a', i)));
            flush(&function);
        }
        append_field(&file, ONNX_MODEL_FUNCTION, function);
    }
    return file;
}

static giant_file write_doubling_functions(void) {
    return write_functions(DOUBLINGS, 0);
}

static giant_file write_wordy_functions(void) {
    return write_functions(8, 20000);
}

static giant_file write_deep_functions(void) {
    return write_functions(ISN_MAX_NESTING + 1, 0);
}

/* Subgraph i runs subgraph i + 1 four times, and the last one has the operator `innermost`. */
static giant_file write_subgraphs(int32_t caller, int32_t innermost) {
    tflite_file *file = calloc(1, sizeof *file);
    assert_non_null(file);
    const bool branches = caller == ISN_TFL_IF;
    const file_part codes[] = {file_opcode(file, caller, 1), file_opcode(file, innermost, 1)};
    const file_part x = INTS(file, 0), y = INTS(file, 1), both = INTS(file, 0, 0);
    for (int32_t level = 0; level <= DOUBLINGS; level++) {
        const bool calls = level < DOUBLINGS;
        for (int i = 0; i < 2; i++)
            file_tensor(file, "", ISN_TFL_TYPE_BOOL, 0, 0, 0);
        const file_part options =
            branches
                ? TABLE(file, NUMBER(ISN_TFL_IF_THEN_SUBGRAPH_INDEX, level + 1),
                        NUMBER(ISN_TFL_IF_ELSE_SUBGRAPH_INDEX, level + 1))
                : TABLE(file, NUMBER(ISN_TFL_COMPOSITE_DECOMPOSITION_SUBGRAPH_INDEX, level + 1));
        file_operator(file, codes[!calls], calls && branches ? both : x, y,
                      !calls     ? ISN_TFL_NO_OPTIONS
                      : branches ? ISN_TFL_OPTIONS_IF
                                 : ISN_TFL_OPTIONS_COMPOSITE,
                      calls ? options : 0);
        for (; file->operator_count < 4; file->operator_count++)
            file->operators[file->operator_count] = file->operators[0];
        file_close_subgraph(file, x, y);
    }
    giant_file result = {0};
    const unsigned char *data = file_finish(file, ISN_TFL_IDENTIFIER);
    append(&result, data, file->size);
    free(file);
    return result;
}

static giant_file write_doubling_branches(void) {
    return write_subgraphs(ISN_TFL_IF, ISN_TFL_LOGICAL_NOT);
}

static giant_file write_doubling_composites(void) {
    return write_subgraphs(ISN_TFL_STABLEHLO_COMPOSITE, ISN_TFL_LOGICAL_NOT);
}

static giant_file write_doubling_problems(void) {
    return write_subgraphs(ISN_TFL_STABLEHLO_COMPOSITE, ISN_TFL_CONV_2D);
}

const excessive_model excessive_models[] = {
    {"rank", write_high_rank, ISONN_ERROR_UNSUPPORTED, "rank 9 is past the limit of 8"},
    {"elements", write_many_elements, ISONN_ERROR_LIMIT, "past the limit of 2147483647 elements"},
    {"memory", write_many_bytes, ISONN_ERROR_MEMORY, "the limit is 1073741824 bytes"},
    {"nodes", write_many_nodes, ISONN_ERROR_LIMIT, "nodes"},
    {"nesting", write_deep_functions, ISONN_ERROR_LIMIT, "nest past the limit of 32"},
    {"functions that multiply", write_doubling_functions, ISONN_ERROR_LIMIT, "nodes", true},
    {"wordy functions", write_wordy_functions, ISONN_ERROR_LIMIT, "expand past the limit", true},
    {"branches that multiply", write_doubling_branches, ISONN_ERROR_LIMIT, "graphs", true},
    {"composites that multiply", write_doubling_composites, ISONN_ERROR_LIMIT,
     "tables expand past the limit", true},
    {"problems that multiply", write_doubling_problems, ISONN_ERROR_LIMIT,
     "tables expand past the limit", true},
    {0},
};

static isonn_status run_on_zeros(isonn_program *program) {
    isonn_execution *execution;
    ISN_TRY(isonn_execution_create(program, NULL, &execution));
    isonn_status status = ISONN_OK;
    void *data;
    for (size_t i = 0; i < isonn_input_count(execution) && status == ISONN_OK; i++)
        status = isonn_input_data(execution, i, &data);
    if (status == ISONN_OK)
        status = isonn_run(execution);
    isonn_execution_release(execution);
    return status;
}

isonn_status giant_use(giant_file file, const isonn_model_options *options, bool runs) {
    isonn_model *model;
    isonn_program *program = NULL;
    isonn_status status = isonn_model_load_memory(file.data, file.size, options, &model);
    if (status == ISONN_OK)
        status = isonn_program_create(
            model, &(isonn_program_options){sizeof(isonn_program_options), .threads = 1}, &program);
    if (status == ISONN_OK && runs)
        status = run_on_zeros(program);
    isonn_program_release(program);
    isonn_model_release(model);
    return status;
}
