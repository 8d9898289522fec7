#include "cli/data/compare.h"

#include <math.h>
#include <string.h>

/* The target, as [batch, rows, columns], is the source with its last two axes swapped. */
typedef struct swap {
    size_t rows, columns;
} swap;

static isn_shape without_ones(const isn_shape *shape) {
    isn_shape squeezed = {0};
    for (int axis = 0; axis < shape->rank; axis++)
        if (shape->dim[axis] != 1)
            squeezed.dim[squeezed.rank++] = shape->dim[axis];
    return squeezed;
}

static bool has_channels_moved(const isn_shape *first, const isn_shape *last) {
    const int rank = first->rank;
    return rank >= 3 && rank == last->rank && first->dim[0] == last->dim[0] &&
           first->dim[1] == last->dim[rank - 1] &&
           memcmp(first->dim + 2, last->dim + 1, (size_t)(rank - 2) * sizeof(int64_t)) == 0;
}

static swap swap_towards(const isn_shape *target, bool has_channels_first) {
    const int split = has_channels_first ? 2 : target->rank - 1;
    return (swap){(size_t)isn_shape_product(target, 1, split),
                  (size_t)isn_shape_product(target, split, target->rank)};
}

static bool find_swap(const isn_shape *source, const isn_shape *target, swap *found) {
    const isn_shape from = without_ones(source);
    const isn_shape to = without_ones(target);
    *found = (swap){1, 1};
    if (isn_shape_equal(&from, &to))
        return true;
    const bool is_first = has_channels_moved(target, source);
    if (!is_first && !has_channels_moved(source, target))
        return false;
    *found = swap_towards(target, is_first);
    return true;
}

static size_t source_of(const swap *order, size_t index) {
    const size_t place = index % (order->rows * order->columns);
    return index - place + place % order->columns * order->rows + place / order->columns;
}

bool cli_shapes_correspond(const isn_shape *a, const isn_shape *b) {
    swap order;
    return find_swap(a, b, &order);
}

static bool are_equal(const cli_array *a, size_t i, const cli_array *b, size_t k, double error) {
    const size_t size = isn_type_size(a->type);
    /* A double holds neither all of a 64-bit integer, nor a complex number. */
    if (a->type == b->type && size == sizeof(int64_t) && a->type != ISONN_FLOAT64)
        return memcmp((const char *)a->data + i * size, (const char *)b->data + k * size, size) ==
               0;
    return error == 0;
}

static void compare_in_order(const cli_array *expected, const cli_array *actual, swap order,
                             cli_difference *difference) {
    const size_t count = cli_array_elements(actual);
    for (size_t i = 0; i < count; i++) {
        const size_t source = order.rows > 1 ? source_of(&order, i) : i;
        const double wanted = cli_array_real(expected, source);
        const double found = cli_array_real(actual, i);
        double error =
            wanted == found || (isnan(wanted) && isnan(found)) ? 0 : fabs(wanted - found);
        error = isnan(error) ? INFINITY : error;
        difference->signal += isfinite(wanted) ? wanted * wanted : 0;
        difference->noise += error * error;
        difference->largest_error = ISN_MAX(difference->largest_error, error);
        if (!are_equal(expected, source, actual, i, error) && difference->differing++ == 0) {
            difference->first = difference->count + i;
            difference->first_expected = wanted;
            difference->first_actual = found;
        }
    }
    difference->count += count;
}

void cli_compare(const cli_array *expected, const cli_array *actual, cli_difference *difference) {
    swap order;
    find_swap(&expected->shape, &actual->shape, &order);
    compare_in_order(expected, actual, order, difference);
}

cli_difference cli_compare_any_layout(const cli_array *expected, const cli_array *actual) {
    cli_difference least = {0};
    cli_compare(expected, actual, &least);
    const isn_shape *shape = &actual->shape;
    if (!isn_shape_equal(&expected->shape, shape) || !has_channels_moved(shape, shape))
        return least;
    for (int is_first = 0; is_first < 2 && least.differing > 0; is_first++) {
        cli_difference turned = {0};
        compare_in_order(expected, actual, swap_towards(shape, is_first), &turned);
        least = turned.noise < least.noise ? turned : least;
    }
    return least;
}

double cli_decibels(const cli_difference *difference) {
    return difference->noise == 0 ? INFINITY : 10 * log10(difference->signal / difference->noise);
}

isonn_status cli_rearrange(const cli_array *array, const isn_shape *shape, cli_array *result) {
    swap order;
    find_swap(&array->shape, shape, &order);
    ISN_TRY(cli_array_create(ISONN_FLOAT64, shape, result));
    const size_t count = cli_array_elements(result);
    for (size_t i = 0; i < count; i++)
        ((double *)result->buffer)[i] = cli_array_real(array, source_of(&order, i));
    return ISONN_OK;
}
