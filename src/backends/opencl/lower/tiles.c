/* The tiles of the matrix product, and which of them a layer may try.
 *
 * The number of slices decides the order in which floats are added, so it follows from the layer's
 * shape alone. Timing then only chooses among tiles that give the same bits. */
#include "backends/opencl/lower/weighted.h"

#include <stdio.h>

typedef enum tile_kind {
    DIRECT,
    TILED,
    MATRIX,
    STAGED,
    SEPARABLE
} tile_kind;

/* The macros of kernels/gemm.cl. */
typedef struct tile {
    tile_kind kind;
    unsigned slices, row_lanes, column_lanes, rows, quads, staged;
} tile;

/* The first promising one that a layer's slices allow is the one to use untuned. */
/* clang-format off */
static const tile tiles[] = {
    {TILED, 1, 16, 8, 8, 1, 4},  {TILED, 1, 8, 16, 8, 2, 4},  {TILED, 1, 16, 8, 8, 2, 4},
    {TILED, 1, 8, 16, 8, 1, 4},  {TILED, 1, 32, 4, 4, 1, 4},
    {DIRECT, 1, 8, 8, 4, 1},     {DIRECT, 1, 32, 4, 4, 2},    {DIRECT, 1, 64, 2, 2, 1},
    {TILED, 4, 8, 8, 4, 1, 8},   {TILED, 4, 4, 8, 8, 2, 4},
    {DIRECT, 4, 4, 8, 4, 1},     {DIRECT, 4, 8, 4, 2, 1},
    {DIRECT, 32, 1, 8, 8, 1},    {DIRECT, 32, 4, 4, 4, 1},    {DIRECT, 32, 1, 2, 1, 1},

    {MATRIX, 1, 32, 4, 4, 2},    {MATRIX, 1, 16, 8, 8, 2},    {MATRIX, 1, 8, 4, 2, 2},
    {STAGED, 1, 16, 8, 4, 4, 4}, {STAGED, 1, 16, 8, 4, 2, 4},
    {MATRIX, 4, 8, 4, 2, 2},     {MATRIX, 4, 8, 4, 4, 2},     {MATRIX, 4, 8, 4, 4, 4},
    {MATRIX, 8, 8, 4, 2, 2},     {MATRIX, 16, 8, 4, 2, 2},

    {SEPARABLE, 1, 32, 8, 1, 1}, {SEPARABLE, 1, 64, 4, 1, 1},
    {SEPARABLE, 4, 16, 4, 2, 1}, {SEPARABLE, 4, 8, 8, 1, 1},
    {SEPARABLE, 16, 2, 8, 2, 1}, {SEPARABLE, 16, 1, 16, 2, 1},
    {SEPARABLE, 32, 1, 8, 2, 1}, {SEPARABLE, 32, 1, 16, 2, 1}, {SEPARABLE, 32, 1, 8, 8, 1},
};
/* clang-format on */

/* Where builds are kept few, they are kept small too. */
static const tile smallest_tile = {DIRECT, 1, 8, 4, 1, 1};

/* Slices are added while a compute unit has fewer work items than this, each of 4 by 4 results. */
#define ITEMS_PER_UNIT 2048
#define FEW_SLICES 4
#define MANY_SLICES 32
#define MANY_MATRIX_SLICES 16
#define MATRIX_STEP_VECTORS 4
#define SMALL_TILE_SIDE 16
#define THIN_VECTORS 8
#define LARGE_TILE_AREA 1024

typedef struct layer {
    const isn_cl_device *device;
    isn_cl_product_shape shape;
    tile_kind kind; /* DIRECT stands for TILED too, and MATRIX for STAGED */
    unsigned slices;
} layer;

static bool uses_matrix_units(tile_kind kind) {
    return kind == MATRIX || kind == STAGED;
}

static size_t items_of(const tile *t) {
    return (size_t)t->slices * t->row_lanes * t->column_lanes;
}

static size_t height_of(const tile *t) {
    return (size_t)t->row_lanes * t->rows;
}

static size_t width_of(const tile *t) {
    return (size_t)4 * t->column_lanes * t->quads;
}

static size_t count_of(const layer *l, const tile *t) {
    return isn_divide_up(l->shape.rows, height_of(t)) *
           isn_divide_up(l->shape.columns, width_of(t));
}

static size_t steps_of(const layer *l, tile_kind kind) {
    return isn_divide_up(l->shape.vectors, uses_matrix_units(kind) ? MATRIX_STEP_VECTORS : 1);
}

static size_t local_vectors_of(const layer *l, const tile *t) {
    const size_t per_quad = l->shape.format == ISN_CL_SHORT ? 2 : 1;
    const size_t exchanged = items_of(t) * ISN_MIN(t->rows * t->quads, 4) * per_quad;
    const size_t staged = t->kind == SEPARABLE ? ISN_CL_SEPARABLE_VECTORS
                                               : 2 * t->staged * (height_of(t) + width_of(t) + 4);
    return ISN_MAX(t->slices > 1 ? exchanged : 0, staged);
}

static bool can_run(const layer *l, const tile *t) {
    const bool suits =
        l->kind == SEPARABLE
            ? t->kind == SEPARABLE &&
                  height_of(t) * (l->shape.vectors + 1) <= ISN_CL_SEPARABLE_VECTORS
            : t->kind != SEPARABLE && (l->kind == MATRIX || !uses_matrix_units(t->kind));
    return suits && items_of(t) <= l->device->max_group_size &&
           local_vectors_of(l, t) * ISN_CL_VECTOR_BYTES <= l->device->local_bytes;
}

/* Whether the tile's way of reading and multiplying can be the best on this device. */
static bool is_right_kind(const layer *l, const tile *t) {
    const bool is_thin = l->shape.vectors <= THIN_VECTORS || l->shape.columns <= SMALL_TILE_SIDE;
    const bool stages = l->device->has_fast_local_memory;
    switch (t->kind) {
    case DIRECT:
        return l->kind == MATRIX ? is_thin && t->slices == 1
                                 : is_thin || !stages || t->slices == MANY_SLICES ||
                                       l->shape.rows < 2 * SMALL_TILE_SIDE;
    case TILED: return stages && l->kind != MATRIX;
    case STAGED: return !is_thin;
    default: return true;
    }
}

/* Leaves out the tiles that cannot win, since each costs a build. */
static bool is_promising(const layer *l, const tile *t) {
    const size_t units = l->device->info.compute_units;
    const size_t groups = count_of(l, t) * l->shape.groups;
    const size_t area = height_of(t) * width_of(t);
    const bool is_wasteful = count_of(l, t) * area > 3 * ISN_MAX(l->shape.rows, SMALL_TILE_SIDE) *
                                                         ISN_MAX(l->shape.columns, SMALL_TILE_SIDE);
    const bool is_starved = groups < units / 4 && area > LARGE_TILE_AREA;
    const bool is_oversliced = t->slices > 1 && (steps_of(l, t->kind) < t->slices ||
                                                 groups * items_of(t) > 4 * units * ITEMS_PER_UNIT);
    const bool is_too_narrow =
        t->slices == 1 && width_of(t) <= SMALL_TILE_SIDE && l->shape.columns > 4 * width_of(t);
    return is_right_kind(l, t) && !is_wasteful && !is_starved && !is_oversliced && !is_too_narrow;
}

static bool keeps_order(const layer *l, const tile *t) {
    return t->slices == l->slices && uses_matrix_units(t->kind) == (l->kind == MATRIX);
}

static bool needs_slices(const layer *l, unsigned slices) {
    const size_t items =
        isn_divide_up(l->shape.rows, 4) * isn_divide_up(l->shape.columns, 4) * l->shape.groups;
    return items <= (size_t)l->device->info.compute_units * ITEMS_PER_UNIT / slices &&
           steps_of(l, l->kind) >= slices;
}

/* Settles the layer's slices, with fewer if the device cannot run them. NULL if no tile fits. */
static const tile *first_tile(const isn_cl_backend *backend, const isn_cl_product_shape *shape,
                              layer *l) {
    const bool suits_matrix = shape->format == ISN_CL_BYTE || shape->format == ISN_CL_HALF;
    *l = (layer){backend->device, *shape,
                 shape->is_separable                                      ? SEPARABLE
                 : backend->device->info.has_matrix_units && suits_matrix ? MATRIX
                                                                          : DIRECT,
                 1};
    if (!backend->specializes)
        return &smallest_tile;
    const unsigned many = l->kind == MATRIX ? MANY_MATRIX_SLICES : MANY_SLICES;
    l->slices = needs_slices(l, many) ? many : needs_slices(l, FEW_SLICES) ? FEW_SLICES : 1;
    for (; l->slices > 0; l->slices /= 2) {
        const tile *possible = NULL;
        for (const tile *t = tiles; t < tiles + ISN_COUNT_OF(tiles); t++) {
            if (!keeps_order(l, t) || !can_run(l, t))
                continue;
            if (is_promising(l, t))
                return t;
            if (!possible || width_of(t) * height_of(t) < width_of(possible) * height_of(possible))
                possible = t;
        }
        if (possible)
            return possible;
    }
    l->slices = 1;
    return can_run(l, &smallest_tile) ? &smallest_tile : NULL;
}

bool isn_cl_has_tile(const isn_cl_backend *backend, const isn_cl_product_shape *shape) {
    layer l;
    return first_tile(backend, shape, &l);
}

static void add_tile(isn_cl_lowering *lowering, const layer *l, const tile *t) {
    static const char *const kernels[] = {"gemm_direct", "gemm_tiled", "gemm_matrix", "gemm_staged",
                                          "gemm_separable"};
    isn_cl_variant variant = {.kernel = kernels[t->kind],
                              .groups = {count_of(l, t), l->shape.groups},
                              .group_size = items_of(t),
                              .reorders_floats =
                                  isn_cl_is_real(l->shape.format) && !keeps_order(l, t)};
    (void)snprintf(variant.name, sizeof variant.name, "%s-%zux%zu-%ux%u-%u",
                   variant.kernel + sizeof "gemm", height_of(t), width_of(t), t->rows, 4 * t->quads,
                   t->slices);
    (void)snprintf(variant.options, sizeof variant.options,
                   " -DSLICES=%u -DROW_LANES=%u -DCOLUMN_LANES=%u -DROWS=%u -DQUADS=%u -DSTAGED=%u"
                   " -DIS_MATRIX=%d",
                   t->slices, t->row_lanes, t->column_lanes, t->rows, t->quads, t->staged,
                   uses_matrix_units(t->kind));
    isn_cl_add_variant(lowering, &variant);
}

void isn_cl_add_tiles(isn_cl_lowering *lowering, const isn_cl_product_shape *shape) {
    const isn_cl_backend *backend = lowering->backend;
    layer l;
    const tile *first = first_tile(backend, shape, &l);
    if (!first) {
        isn_cl_keep(lowering,
                    ISN_FAIL(ISONN_ERROR_DEVICE, "%s allows work groups of only %zu items",
                             backend->device->info.name, backend->device->max_group_size));
        return;
    }
    add_tile(lowering, &l, first);
    if (backend->tuning == ISN_CL_TUNE_NOTHING)
        return;
    for (const tile *t = tiles; t < tiles + ISN_COUNT_OF(tiles); t++)
        if (t != first && can_run(&l, t) &&
            (backend->tuning == ISN_CL_TUNE_BY_NAME || is_promising(&l, t)))
            add_tile(lowering, &l, t);
}
