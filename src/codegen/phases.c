/* A transposed convolution, as an ordinary one for each phase of its strides: the outputs at
 * phase + stride * j all meet the same taps, in reverse order. */
#include "codegen/product.h"
#include "codegen/walk.h"

#define MOST_PHASES 64

typedef struct phase {
    isn_window_axis axis;       /* of the ordinary convolution */
    int32_t last_tap, tap_step; /* with no taps, the first is negative */
} phase;

static phase phase_of(const isn_window_axis *axis, int32_t position) {
    phase found = {
        {axis->input, (axis->output - position + axis->stride - 1) / axis->stride, 0, 1, 1}, -1};
    for (int32_t tap = 0; tap < axis->kernel; tap++) {
        const int32_t spread = position + axis->pad_before - tap * axis->dilation;
        if (spread % axis->stride != 0)
            continue;
        if (found.axis.kernel++ > 0) {
            found.tap_step = tap - found.last_tap;
            found.axis.dilation = found.tap_step * axis->dilation / axis->stride;
        }
        found.last_tap = tap;
        found.axis.pad_before = -spread / axis->stride;
    }
    found.axis.kernel = ISN_MAX(found.axis.kernel, 1);
    return found;
}

static int32_t phase_count(const isn_window_axis *axis) {
    return ISN_MIN(axis->stride, axis->output);
}

static bool begins_inside(const isn_window_axis *axis) {
    for (int32_t position = 0; position < phase_count(axis); position++)
        if (phase_of(axis, position).axis.pad_before < 0)
            return false;
    return true;
}

bool isn_product_has_phases(const isn_node *node, const isn_product *product) {
    const isn_plane *plane = &product->plane;
    isn_product plain = *product;
    plain.is_transposed = false;
    return product->is_transposed && product->groups == 1 &&
           (int64_t)phase_count(&plane->height) * phase_count(&plane->width) <= MOST_PHASES &&
           begins_inside(&plane->height) && begins_inside(&plane->width) &&
           isn_product_is_tiled(node, &plain);
}

/* Writes [outputs][height][width][inputs], which is the zero point where a phase has no taps. */
static void pick_taps(const isn_product *whole, const phase *down, const phase *across,
                      isonn_type type, void *filter) {
    const isn_tensor *weights = whole->weights;
    const size_t inputs = whole->plane.input_channels;
    const int32_t taps = down->axis.kernel * across->axis.kernel;
    for (size_t c = 0, to = 0; c < whole->plane.output_channels; c++)
        for (int32_t tap = 0; tap < taps; tap++) {
            const int32_t y = down->last_tap - tap / across->axis.kernel * down->tap_step;
            const int32_t x = across->last_tap - tap % across->axis.kernel * across->tap_step;
            const size_t first = (size_t)(y * whole->plane.width.kernel + x) * inputs;
            for (size_t k = 0; k < inputs; k++)
                isn_store_integer(
                    type, filter, to++,
                    y < 0 || x < 0
                        ? isn_tensor_zero_point(weights, isn_product_scale_index(whole, c))
                        : isn_load_integer(weights->type, weights->data,
                                           isn_product_index(whole, c, first + k)));
        }
}

static void add_phase(isn_unit *unit, const isn_product *whole, int32_t row, int32_t column) {
    const isn_plane *plane = &whole->plane;
    const phase down = phase_of(&plane->height, row), across = phase_of(&plane->width, column);
    isn_tensor weights = *whole->weights;
    isn_product part = *whole;
    part.plane.height = down.axis;
    part.plane.width = across.axis;
    part.is_transposed = false;
    part.weights = &weights;
    part.input_stride = 1;
    part.tap_stride = plane->input_channels;
    part.output_stride = isn_product_depth(&part);
    void *filter = isn_unit_memory(unit, plane->output_channels, part.output_stride);
    if (!filter)
        return;
    weights.type = weights.type == ISONN_UINT8 ? ISONN_UINT8 : ISONN_INT8;
    weights.data = filter;
    pick_taps(whole, &down, &across, weights.type, filter);
    if (plane->height.stride == 1 && plane->width.stride == 1) {
        isn_add_tiled_product(unit, &part);
        return;
    }
    const size_t pixel = plane->output_channels * isn_type_size(whole->y->type);
    const isn_shape shape = ISN_SHAPE((int64_t)plane->batch, down.axis.output, across.axis.output);
    part.output = isn_new_buffer(unit, (size_t)isn_shape_product(&shape, 0, shape.rank) * pixel);
    isn_add_tiled_product(unit, &part);
    isn_micro_walk walk = isn_walk_over(&shape);
    const size_t start = (size_t)row * (size_t)plane->width.output + (size_t)column;
    isn_walk_set_buffer(
        &walk, 0, isn_place_at(whole->output, start * pixel),
        &ISN_SHAPE((int64_t)plane->batch, plane->height.output, plane->width.output), pixel);
    walk.steps[0][1] *= plane->height.stride;
    walk.steps[0][2] *= plane->width.stride;
    isn_walk_set_buffer(&walk, 1, part.output, &shape, pixel);
    isn_add_copy(unit, walk, pixel);
}

void isn_add_phases(isn_unit *unit, const isn_product *product) {
    for (int32_t row = 0; row < phase_count(&product->plane.height); row++)
        for (int32_t column = 0; column < phase_count(&product->plane.width); column++)
            add_phase(unit, product, row, column);
}
