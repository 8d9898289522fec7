/* A back-end plug-in that hands float32 matrix work to OpenBLAS: FULLY_CONNECTED, MATMUL, and CONV
 * as a product of patches.
 *
 *   isonn run model.onnx input.npy --plugin libisonn_openblas.so */
#include "isonn/plugin.h"

#include <cblas.h>
#include <limits.h>
#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* A convolution is done this many output pixels at a time, which bounds its working memory. */
#define PATCH_ROWS 256

enum {
    HEIGHT = 1,
    WIDTH = 2
};

/* y [rows, columns] = a [rows, depth] * b [depth, columns], for each of y's matrices. */
typedef struct product {
    const isonn_plugin_node *node;
    int rows, depth, columns;
    bool transpose_a, transpose_b;
    float min, max;
    float *constants[3]; /* aligned copies of the inputs that have data; a filter is rearranged */
} product;

typedef struct compiled {
    const isonn_plugin_host *host;
    const isonn_plugin_subgraph *subgraph;
    size_t patch_floats;
    product products[];
} compiled;

/* By tensor id: where each tensor is in this run, and the memory for those inside the subgraph. */
typedef struct instance {
    float **places, **owned;
    float *patches;
} instance;

static int fail(const isonn_plugin_host *host) {
    host->report("out of memory");
    return 1;
}

static int open_plugin(const isonn_plugin_host *host, void **state) {
    openblas_set_num_threads(host->threads);
    *state = (void *)host;
    return 0;
}

static bool is_op(const isonn_plugin_node *node, const char *op) {
    return strcmp(node->op, op) == 0;
}

static bool is_usable(const isonn_plugin_tensor *tensor) {
    return !tensor ||
           (tensor->type == ISONN_PLUGIN_FLOAT32 && tensor->bytes > 0 && tensor->bytes <= INT_MAX);
}

static isonn_plugin_claim claim(void *state, const isonn_plugin_node *node) {
    (void)state;
    bool takes = is_op(node, "FULLY_CONNECTED") || is_op(node, "MATMUL") ||
                 (is_op(node, "CONV") && node->window->groups == 1 && node->inputs[0]->rank <= 4 &&
                  node->inputs[1]->data);
    for (size_t i = 0; takes && i < node->input_count; i++)
        takes = is_usable(node->inputs[i]);
    return takes && is_usable(node->outputs[0]) ? ISONN_PLUGIN_APPROXIMATE : ISONN_PLUGIN_DECLINES;
}

static const isonn_plugin_attribute *attribute(const isonn_plugin_node *node, const char *name) {
    for (size_t i = 0; i < node->attribute_count; i++)
        if (strcmp(node->attributes[i].name, name) == 0)
            return &node->attributes[i];
    return NULL;
}

static bool is_set(const isonn_plugin_node *node, const char *name) {
    return attribute(node, name) && attribute(node, name)->integers[0];
}

/* Counts from the end; axes that the tensor lacks have size 1. */
static size_t dim(const isonn_plugin_tensor *tensor, int axis) {
    return -axis <= tensor->rank ? (size_t)tensor->shape[tensor->rank + axis] : 1;
}

static size_t elements(const isonn_plugin_tensor *tensor) {
    return tensor->bytes / sizeof(float);
}

static product product_of(const isonn_plugin_node *node) {
    const isonn_plugin_tensor *b = node->inputs[1];
    const isonn_plugin_tensor *y = node->outputs[0];
    const isonn_plugin_attribute *clamp = attribute(node, "clamp");
    product p = {.node = node,
                 .columns = (int)dim(y, -1),
                 .min = clamp ? clamp->reals[0] : -INFINITY,
                 .max = clamp ? clamp->reals[1] : INFINITY};
    if (is_op(node, "MATMUL")) {
        p.transpose_a = is_set(node, "transpose_a");
        p.transpose_b = is_set(node, "transpose_b");
        p.rows = (int)dim(y, -2);
        p.depth = (int)dim(b, p.transpose_b ? -1 : -2);
    } else {
        p.transpose_b = !is_set(node, "weights_transposed");
        p.rows = (int)elements(y) / p.columns;
        p.depth = (int)elements(b) / p.columns;
    }
    return p;
}

/* To [output channel][tap][input channel], whatever the file's layout. */
static void arrange_filter(const product *p, float *filter) {
    const isonn_plugin_window *window = p->node->window;
    const size_t channels = dim(p->node->inputs[0], -1);
    for (size_t column = 0; column < (size_t)p->columns; column++) {
        for (size_t k = 0; k < (size_t)p->depth; k++) {
            const size_t from = column * window->output_stride + k / channels * window->tap_stride +
                                k % channels * window->input_stride;
            memcpy(filter++, (const char *)p->node->inputs[1]->data + from * sizeof(float),
                   sizeof(float));
        }
    }
}

static void discard(void *state, void *handle) {
    (void)state;
    compiled *own = handle;
    for (size_t i = 0; i < own->subgraph->node_count; i++)
        for (size_t input = 0; input < 3; input++)
            free(own->products[i].constants[input]);
    free(own);
}

static bool copy_constants(product *p) {
    for (size_t i = 0; i < p->node->input_count; i++) {
        const isonn_plugin_tensor *input = p->node->inputs[i];
        if (!input || !input->data)
            continue;
        p->constants[i] = malloc(input->bytes);
        if (!p->constants[i])
            return false;
        if (p->node->window && i == 1)
            arrange_filter(p, p->constants[i]);
        else
            memcpy(p->constants[i], input->data, input->bytes);
    }
    return true;
}

static int compile(void *state, const isonn_plugin_subgraph *subgraph, void **handle) {
    compiled *own = calloc(1, sizeof *own + subgraph->node_count * sizeof(product));
    if (!own)
        return fail(state);
    own->host = state;
    own->subgraph = subgraph;
    for (size_t i = 0; i < subgraph->node_count; i++) {
        product *p = &own->products[i];
        *p = product_of(subgraph->nodes[i]);
        if (!copy_constants(p)) {
            discard(state, own);
            return fail(state);
        }
        if (p->node->window && (size_t)p->depth * PATCH_ROWS > own->patch_floats)
            own->patch_floats = (size_t)p->depth * PATCH_ROWS;
    }
    *handle = own;
    return 0;
}

static void close_instance(void *handle, void *opened) {
    const compiled *own = handle;
    instance *run = opened;
    for (size_t id = 0; run->owned && id < own->subgraph->tensor_count; id++)
        free(run->owned[id]);
    free(run->owned);
    free(run->places);
    free(run->patches);
    free(run);
}

static bool is_output(const isonn_plugin_subgraph *subgraph, const isonn_plugin_tensor *tensor) {
    for (size_t i = 0; i < subgraph->output_count; i++)
        if (subgraph->outputs[i] == tensor)
            return true;
    return false;
}

static int open_instance(void *handle, void **opened) {
    const compiled *own = handle;
    const isonn_plugin_subgraph *subgraph = own->subgraph;
    instance *run = calloc(1, sizeof *run);
    if (!run)
        return fail(own->host);
    run->places = calloc(subgraph->tensor_count, sizeof(float *));
    run->owned = calloc(subgraph->tensor_count, sizeof(float *));
    run->patches = calloc(own->patch_floats + 1, sizeof(float));
    bool has_memory = run->places && run->owned && run->patches;
    for (size_t i = 0; has_memory && i < subgraph->node_count; i++) {
        const isonn_plugin_tensor *y = subgraph->nodes[i]->outputs[0];
        if (!is_output(subgraph, y))
            has_memory = (run->places[y->id] = run->owned[y->id] = malloc(y->bytes));
    }
    if (!has_memory) {
        close_instance(handle, run);
        return fail(own->host);
    }
    *opened = run;
    return 0;
}

static void multiply(const product *p, int rows, const float *a, const float *b, float *y) {
    cblas_sgemm(CblasRowMajor, p->transpose_a ? CblasTrans : CblasNoTrans,
                p->transpose_b ? CblasTrans : CblasNoTrans, rows, p->columns, p->depth, 1, a,
                p->transpose_a ? rows : p->depth, b, p->transpose_b ? p->depth : p->columns, 0, y,
                p->columns);
}

/* Copies what one output pixel's window covers. */
static void gather_patch(const product *p, const float *x, int pixel, float *patch) {
    const isonn_plugin_window *w = p->node->window;
    const size_t channels = dim(p->node->inputs[0], -1);
    const long entry = pixel / w->output[WIDTH] / w->output[HEIGHT];
    const long top = (long)(pixel / w->output[WIDTH] % w->output[HEIGHT]) * w->stride[HEIGHT];
    const long left = (long)(pixel % w->output[WIDTH]) * w->stride[WIDTH];
    for (long tap = 0; tap < (long)w->kernel[HEIGHT] * w->kernel[WIDTH]; tap++, patch += channels) {
        const long row = top + tap / w->kernel[WIDTH] * w->dilation[HEIGHT] - w->pad_before[HEIGHT];
        const long column =
            left + tap % w->kernel[WIDTH] * w->dilation[WIDTH] - w->pad_before[WIDTH];
        const long source = (entry * w->input[HEIGHT] + row) * w->input[WIDTH] + column;
        if (row >= 0 && row < w->input[HEIGHT] && column >= 0 && column < w->input[WIDTH])
            memcpy(patch, x + (size_t)source * channels, channels * sizeof(float));
        else
            memset(patch, 0, channels * sizeof(float));
    }
}

static void convolve(const product *p, const float *x, const float *filter, float *patches,
                     float *y) {
    for (int first = 0; first < p->rows; first += PATCH_ROWS) {
        const int rows = p->rows - first < PATCH_ROWS ? p->rows - first : PATCH_ROWS;
        for (int row = 0; row < rows; row++)
            gather_patch(p, x, first + row, patches + (size_t)row * (size_t)p->depth);
        multiply(p, rows, patches, filter, y + (size_t)first * (size_t)p->columns);
    }
}

/* Which of an input's matrices broadcasting pairs with matrix `index` of y. */
static size_t matrix_of(const isonn_plugin_tensor *input, const isonn_plugin_tensor *y,
                        size_t index) {
    size_t matrix = 0;
    size_t stride = 1;
    for (int axis = -3; index > 0; axis--) {
        matrix += index % dim(y, axis) % dim(input, axis) * stride;
        stride *= dim(input, axis);
        index /= dim(y, axis);
    }
    return matrix;
}

static void run_product(const product *p, const instance *run) {
    const isonn_plugin_node *node = p->node;
    const isonn_plugin_tensor *output = node->outputs[0];
    const float *x[3] = {NULL};
    for (size_t i = 0; i < node->input_count; i++)
        if (node->inputs[i])
            x[i] = p->constants[i] ? p->constants[i] : run->places[node->inputs[i]->id];
    float *y = run->places[output->id];
    const size_t rows = (size_t)p->rows;
    const size_t depth = (size_t)p->depth;
    const size_t columns = (size_t)p->columns;
    if (node->window)
        convolve(p, x[0], x[1], run->patches, y);
    else
        for (size_t i = 0; i < elements(output) / (rows * columns); i++)
            multiply(p, p->rows, x[0] + matrix_of(node->inputs[0], output, i) * rows * depth,
                     x[1] + matrix_of(node->inputs[1], output, i) * depth * columns,
                     y + i * rows * columns);
    for (const float *end = y + elements(output); y < end;) {
        for (size_t column = 0; column < columns; column++, y++) {
            const float value = *y + (x[2] ? x[2][column] : 0);
            *y = value < p->min ? p->min : value > p->max ? p->max : value;
        }
    }
}

static int run_subgraph(void *handle, void *opened, const isonn_plugin_buffer *inputs,
                        const isonn_plugin_buffer *outputs) {
    const compiled *own = handle;
    const isonn_plugin_subgraph *subgraph = own->subgraph;
    const instance *run = opened;
    for (size_t i = 0; i < subgraph->input_count; i++)
        run->places[subgraph->inputs[i]->id] = inputs[i].data;
    for (size_t i = 0; i < subgraph->output_count; i++)
        run->places[subgraph->outputs[i]->id] = outputs[i].data;
    for (size_t i = 0; i < subgraph->node_count; i++)
        run_product(&own->products[i], run);
    return 0;
}

const isonn_plugin *isonn_plugin_entry(uint32_t host_version) {
    static const isonn_plugin plugin = {.version = ISONN_PLUGIN_VERSION,
                                        .struct_size = sizeof plugin,
                                        .name = "openblas",
                                        .open = open_plugin,
                                        .claim = claim,
                                        .compile = compile,
                                        .discard = discard,
                                        .open_instance = open_instance,
                                        .close_instance = close_instance,
                                        .run = run_subgraph};
    (void)host_version;
    return &plugin;
}
