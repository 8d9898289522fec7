/* Large 3 by 3 convolutions in float32, with a quarter of the multiplications: see isn_cl_winograd.
 */
#include "backends/opencl/lower/constants.h"
#include "backends/opencl/lower/operators.h"
#include "backends/opencl/lower/weighted.h"
#include "ir/ops/conv.h"

#include <string.h>

#define TAPS 3
#define SIDE ISN_CL_WINOGRAD_SIDE
#define POINTS ((size_t)SIDE * SIDE)
#define OUTPUT_GROUP_SIZE 64
/* Below these, the transforms, their launches and the larger weights cost more than is saved. */
#define MIN_CHANNELS 64
#define MIN_TILES 32
#define MIN_PRODUCTS_PER_UNIT 2e6
/* Of the tiles' pixels, the share that must be y's. */
#define MIN_COVERAGE 0.6

static bool axis_suits(const isn_window_axis *axis) {
    return axis->kernel == TAPS && axis->stride == 1 && axis->dilation == 1;
}

static size_t tiles_along(const isn_window_axis *axis) {
    return isn_divide_up((size_t)axis->output, ISN_CL_WINOGRAD_TILE);
}

static size_t tiles_of(const isn_window_geometry *window) {
    return (size_t)window->batch * tiles_along(&window->height) * tiles_along(&window->width);
}

static bool is_possible(const isn_cl_backend *backend, const isn_node *node,
                        const isn_conv_geometry *geometry) {
    const isn_window_geometry *window = &geometry->window;
    const double channels = (double)window->input_channels + ISN_CL_WEIGHT_COLUMNS;
    const double columns = (double)window->output_channels + ISN_CL_WEIGHT_COLUMNS;
    const double rows = ISN_MAX((double)tiles_of(window), ISN_MIN(channels, columns));
    return node->op == ISN_OP_CONV && geometry->groups == 1 &&
           isn_cl_format(backend, node->inputs[0]->type) == ISN_CL_FLOAT &&
           node->inputs[1]->type == ISONN_FLOAT32 && axis_suits(&window->height) &&
           axis_suits(&window->width) && window->output_channels % 4 == 0 &&
           window->input_channels % 4 == 0 &&
           POINTS * rows * ISN_MAX(channels, columns) <= ISN_CL_MAX_ELEMENTS;
}

static bool is_worthwhile(const isn_cl_backend *backend, const isn_window_geometry *window) {
    if (backend->tuning == ISN_CL_TUNE_BY_NAME)
        return strcmp(backend->tuning_name, "winograd") == 0;
    const double pixels = (double)window->batch * window->height.output * window->width.output;
    const double tiles = (double)tiles_of(window);
    const double products = pixels * TAPS * TAPS * window->input_channels * window->output_channels;
    return backend->device->is_gpu && !backend->options.save_memory &&
           ISN_MIN(window->input_channels, window->output_channels) >= MIN_CHANNELS &&
           tiles >= MIN_TILES &&
           pixels >= MIN_COVERAGE * tiles * ISN_CL_WINOGRAD_TILE * ISN_CL_WINOGRAD_TILE &&
           products >= MIN_PRODUCTS_PER_UNIT * backend->device->info.compute_units;
}

/* From three taps to six points. */
static void transform(const float *taps, size_t tap_step, float *points, size_t point_step) {
    const float first = taps[0];
    const float middle = taps[tap_step];
    const float last = taps[2 * tap_step];
    points[0] = first / 4;
    points[point_step] = (first + last + middle) / -6;
    points[2 * point_step] = (first + last - middle) / -6;
    points[3 * point_step] = (first + 4 * last + 2 * middle) / 24;
    points[4 * point_step] = (first + 4 * last - 2 * middle) / 24;
    points[5 * point_step] = last;
}

static void transform_filter(const isn_tensor *filter, size_t start, size_t tap_stride,
                             float *points, size_t point_step) {
    float taps[TAPS * TAPS];
    float rows[TAPS * SIDE];
    for (size_t i = 0; i < ISN_COUNT_OF(taps); i++)
        memcpy(&taps[i], (const char *)filter->data + (start + i * tap_stride) * sizeof(float),
               sizeof(float));
    for (size_t y = 0; y < TAPS; y++)
        transform(taps + y * TAPS, 1, rows + y * SIDE, 1);
    for (size_t x = 0; x < SIDE; x++)
        transform(rows + x, SIDE, points + x * point_step, SIDE * point_step);
}

/* One row of every point's matrix is made at a time, where the cache holds them all. */
static void transform_filters(const isn_tensor *filter, const isn_conv_geometry *geometry,
                              const isn_cl_weights *layout, float *rows, float *packed) {
    const size_t columns = (size_t)geometry->window.output_channels;
    for (size_t channel = 0; channel < (size_t)geometry->window.input_channels; channel++) {
        for (size_t column = 0; column < columns; column++)
            transform_filter(filter,
                             column * geometry->output_stride + channel * geometry->input_stride,
                             geometry->tap_stride, rows + column * POINTS, 1);
        for (size_t point = 0; point < POINTS; point++) {
            float *row = packed + (point * layout->padded_words + channel) * layout->padded_columns;
            for (size_t column = 0; column < columns; column++)
                row[column] = rows[column * POINTS + point];
        }
    }
}

static isn_cl_weights pack(isn_cl_lowering *lowering, const isn_tensor *filter,
                           const isn_conv_geometry *geometry) {
    const size_t columns = (size_t)geometry->window.output_channels;
    const size_t layout[] = {POINTS, geometry->output_stride, geometry->tap_stride,
                             geometry->input_stride, columns};
    const isn_cl_recipe recipe = {filter, layout, sizeof layout};
    isn_cl_weights weights = {
        .padded_columns = isn_round_up(columns, ISN_CL_WEIGHT_COLUMNS),
        .padded_words = isn_round_up((size_t)geometry->window.input_channels,
                                     ISN_CL_WEIGHT_VECTORS * ISN_CL_VECTOR_BYTES / sizeof(float))};
    isn_cl_constant *constant = isn_cl_find_constant(lowering, &recipe);
    const size_t row_bytes = POINTS * weights.padded_columns * sizeof(float);
    float *rows = isn_cl_allocate(lowering, 1, row_bytes);
    /* Still zeros: the products have no bias. */
    weights.channels = isn_cl_upload(lowering, rows, row_bytes);
    float *packed = constant ? NULL : isn_cl_allocate(lowering, weights.padded_words, row_bytes);
    if (packed) {
        transform_filters(filter, geometry, &weights, rows, packed);
        constant = isn_cl_keep_constant(
            lowering, &recipe, (isn_bytes){packed, weights.padded_words * row_bytes}, NULL, 0);
    }
    isn_cl_release(lowering, packed);
    isn_cl_release(lowering, rows);
    weights.packed = constant ? &constant->value : NULL;
    return weights;
}

static isn_cl_value *upload_bias(isn_cl_lowering *lowering, const isn_tensor *bias, size_t count) {
    float *values = isn_cl_allocate(lowering, count, sizeof *values);
    for (size_t i = 0; values && bias && i < count; i++)
        values[i] = (float)isn_load_real(bias->type, bias->data, i);
    isn_cl_value *value = isn_cl_upload(lowering, values, count * sizeof *values);
    isn_cl_release(lowering, values);
    return value;
}

static void add_output(isn_cl_lowering *lowering, const isn_node *node, isn_cl_winograd params,
                       isn_cl_value *products) {
    const size_t columns = (size_t)4 * params.quads.divisor;
    isn_cl_value *bias = upload_bias(lowering, isn_node_input(node, 2), columns);
    const isn_cl_ending ending =
        isn_cl_end_layer(lowering, node, ((const isn_conv_attrs *)node->attrs)->clamp, columns);
    params.finish = ending.params;
    isn_cl_add_launch(lowering, ISN_CL_FLOAT, &params, sizeof params,
                      ISN_CL_OPERANDS(products, bias, ending.addend, ending.table, ending.y));
    isn_cl_define_ending(lowering, &ending);
    const size_t size = ISN_MIN(lowering->backend->device->group_size, OUTPUT_GROUP_SIZE);
    const size_t groups = isn_divide_up((size_t)params.tiles * params.quads.divisor, size);
    isn_cl_define(lowering, "ITEMS", (int)size);
    isn_cl_add_variant(
        lowering, &(isn_cl_variant){"winograd_output", .groups = {groups, 1}, .group_size = size});
}

bool isn_cl_add_winograd(isn_cl_lowering *lowering, const isn_node *node) {
    const isn_conv_geometry geometry = isn_conv_geometry_of(node);
    const isn_window_geometry *window = &geometry.window;
    if (!is_possible(lowering->backend, node, &geometry) ||
        !is_worthwhile(lowering->backend, window))
        return false;
    const size_t tiles = tiles_of(window);
    const size_t channels = (size_t)window->input_channels;
    const size_t columns = (size_t)window->output_channels;
    const isn_cl_winograd params = {(uint32_t)tiles,
                                    isn_cl_divide_by(tiles_along(&window->width)),
                                    isn_cl_divide_by(tiles_along(&window->height)),
                                    isn_cl_divide_by(channels),
                                    isn_cl_divide_by(columns / 4),
                                    isn_cl_axis_of(&window->height),
                                    isn_cl_axis_of(&window->width)};
    isn_cl_value *x = isn_cl_input(lowering, node->inputs[0]);
    isn_cl_product product = isn_cl_dense_product(POINTS, tiles, columns, channels);
    product.weights = pack(lowering, node->inputs[1], &geometry);
    product.x = isn_cl_temporary(lowering, POINTS * tiles * channels * sizeof(float));
    isn_cl_add_launch(lowering, ISN_CL_FLOAT, &params, sizeof params,
                      ISN_CL_OPERANDS(x, product.x));
    isn_cl_run_items(lowering, "winograd_input", tiles * channels, 1);

    const isn_cl_ending bare = {
        isn_cl_finish_of(node, (isn_clamp)ISN_NO_CLAMP, columns),
        .y = isn_cl_temporary(lowering, POINTS * tiles * columns * sizeof(float))};
    isn_cl_launch_product(lowering, node, &product, &bare);
    add_output(lowering, node, params, bare.y);
    return true;
}
