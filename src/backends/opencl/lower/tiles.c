/* The tiles of the matrix product, and which of them a layer may try.
 *
 * The number of slices decides the order in which floats are added, so it follows from the layer's
 * shape alone. Timing then only chooses among tiles that give the same bits. */
#include "backends/opencl/lower/weighted.h"

#include <stdio.h>

typedef enum tile_kind {
    DIRECT,
    TILED,
    MATRIX
} tile_kind;

/* The macros of kernels/gemm.cl. */
typedef struct tile {
    tile_kind kind;
    unsigned slices, row_lanes, column_lanes, rows, quads, staged;
} tile;

/* The first of a kind and a number of slices is the one to use untuned. */
static const tile tiles[] = {
    {DIRECT, 1, 8, 8, 4, 1},     {DIRECT, 1, 32, 4, 2, 1},   {DIRECT, 1, 16, 8, 2, 1},
    {DIRECT, 1, 16, 8, 4, 1},    {DIRECT, 1, 32, 4, 4, 2},   {TILED, 1, 16, 8, 8, 2, 4},
    {TILED, 1, 16, 16, 8, 2, 2}, {TILED, 1, 8, 16, 8, 2, 4}, {TILED, 1, 8, 8, 8, 2, 4},
    {TILED, 1, 8, 16, 8, 1, 4},  {TILED, 1, 16, 8, 8, 1, 4}, {TILED, 1, 16, 8, 4, 1, 4},
    {TILED, 1, 32, 4, 4, 1, 4},  {DIRECT, 4, 4, 8, 4, 1},    {DIRECT, 4, 8, 4, 2, 1},
    {DIRECT, 4, 8, 8, 4, 1},     {TILED, 4, 8, 8, 4, 1, 8},  {TILED, 4, 8, 8, 4, 2, 8},
    {TILED, 4, 8, 8, 8, 2, 4},   {TILED, 4, 4, 8, 8, 2, 4},  {TILED, 8, 4, 8, 8, 1, 8},
    {DIRECT, 16, 4, 4, 4, 1},    {DIRECT, 16, 4, 4, 2, 1},   {DIRECT, 16, 4, 8, 4, 1},
    {DIRECT, 16, 2, 8, 8, 1},    {DIRECT, 16, 1, 8, 1, 1},   {DIRECT, 32, 2, 4, 4, 1},
    {DIRECT, 32, 4, 4, 4, 1},    {DIRECT, 32, 1, 8, 8, 1},   {DIRECT, 64, 1, 4, 4, 1},
    {DIRECT, 64, 1, 2, 1, 1},    {MATRIX, 1, 32, 4, 2, 2},   {MATRIX, 1, 32, 4, 4, 2},
    {MATRIX, 1, 32, 4, 4, 4},    {MATRIX, 1, 16, 8, 8, 2},   {MATRIX, 1, 16, 8, 8, 4},
    {MATRIX, 1, 8, 4, 2, 2},     {MATRIX, 4, 8, 4, 2, 2},    {MATRIX, 4, 8, 4, 4, 2},
    {MATRIX, 4, 8, 4, 4, 4},     {MATRIX, 8, 8, 4, 2, 2},    {MATRIX, 16, 8, 4, 2, 2},
};

/* Work items that one compute unit needs to hide its memory's latency. */
#define ITEMS_PER_UNIT 512
#define MATRIX_STEP_VECTORS 4

typedef struct layer {
    const isn_cl_backend *backend;
    const isn_cl_gemm *params;
    size_t groups;
    int format;
    bool uses_matrix_units;
    unsigned slices;
} layer;

static size_t items_of(const tile *t) {
    return (size_t)t->slices * t->row_lanes * t->column_lanes;
}

static size_t groups_of(const layer *l, const tile *t) {
    return isn_divide_up(l->params->rows, (size_t)t->row_lanes * t->rows) *
           isn_divide_up(l->params->columns, (size_t)4 * t->column_lanes * t->quads);
}

static size_t local_bytes_of(const layer *l, const tile *t) {
    const size_t quad_bytes = l->format == ISN_CL_SHORT ? 32 : 16;
    const size_t exchanged = items_of(t) * ISN_MIN(t->rows * t->quads, 4) * quad_bytes;
    const size_t stage = t->staged * (t->row_lanes * t->rows + 4 * t->column_lanes * t->quads) + 8;
    return ISN_MAX(t->slices > 1 ? exchanged : 0, 2 * stage * ISN_CL_VECTOR_BYTES);
}

static bool can_run(const layer *l, const tile *t) {
    const isn_cl_device *device = l->backend->device;
    return (t->kind == MATRIX ? l->uses_matrix_units : true) &&
           items_of(t) <= device->max_group_size && local_bytes_of(l, t) <= device->local_bytes;
}

/* Leaves out the tiles that cannot win, since each costs a build. */
static bool is_promising(const layer *l, const tile *t) {
    const isn_cl_gemm *p = l->params;
    const size_t units = l->backend->device->info.compute_units;
    const size_t groups = groups_of(l, t) * l->groups;
    const size_t steps = isn_divide_up(p->vectors, t->kind == MATRIX ? MATRIX_STEP_VECTORS : 1);
    const size_t area = (size_t)t->row_lanes * t->rows * 4 * t->column_lanes * t->quads;
    const bool is_wasteful =
        groups_of(l, t) * area > 3 * (size_t)ISN_MAX(p->rows, 16) * ISN_MAX(p->columns, 16);
    const bool is_starved = groups < units / 4 && area > 1024;
    const bool is_oversliced =
        t->slices > 1 && (steps < t->slices || groups * items_of(t) > 16 * units * ITEMS_PER_UNIT);
    return !is_wasteful && !is_starved && !is_oversliced &&
           !(l->uses_matrix_units && t->kind == TILED);
}

static unsigned choose_slices(const layer *l) {
    const isn_cl_gemm *p = l->params;
    const size_t wanted = (size_t)l->backend->device->info.compute_units * ITEMS_PER_UNIT;
    const size_t items = isn_divide_up(p->rows, 4) * isn_divide_up(p->columns, 4) * l->groups;
    const size_t steps = isn_divide_up(p->vectors, l->uses_matrix_units ? MATRIX_STEP_VECTORS : 1);
    unsigned slices = 1;
    while (slices < 16 && items * slices * 2 <= wanted && steps >= 6 * slices)
        slices *= 4;
    return slices;
}

static bool keeps_order(const layer *l, const tile *t) {
    return t->slices == l->slices && (t->kind == MATRIX) == l->uses_matrix_units;
}

static void add_tile(isn_cl_lowering *lowering, const layer *l, const tile *t) {
    static const char *const kernels[] = {"gemm_direct", "gemm_tiled", "gemm_matrix"};
    isn_cl_variant variant = {.kernel = kernels[t->kind],
                              .groups = {groups_of(l, t), l->groups},
                              .group_size = items_of(t),
                              .reorders_floats = isn_cl_is_real(l->format) && !keeps_order(l, t)};
    (void)snprintf(variant.name, sizeof variant.name, "%s-%ux%u-%ux%u-%u",
                   variant.kernel + sizeof "gemm", t->row_lanes * t->rows,
                   4 * t->column_lanes * t->quads, t->rows, 4 * t->quads, t->slices);
    (void)snprintf(variant.options, sizeof variant.options,
                   " -DSLICES=%u -DROW_LANES=%u -DCOLUMN_LANES=%u -DROWS=%u -DQUADS=%u -DSTAGED=%u",
                   t->slices, t->row_lanes, t->column_lanes, t->rows, t->quads, t->staged);
    isn_cl_add_variant(lowering, &variant);
}

/* The first tile that keeps the order; with fewer slices, if the device can run none. */
static const tile *untuned_tile(layer *l) {
    for (; l->slices > 0; l->slices /= 2)
        for (size_t i = 0; i < ISN_COUNT_OF(tiles); i++)
            if (keeps_order(l, &tiles[i]) && can_run(l, &tiles[i]))
                return &tiles[i];
    return NULL;
}

/* Where builds are kept few, they are kept small too. */
static const tile smallest_tile = {DIRECT, 1, 8, 4, 1, 1};

void isn_cl_add_tiles(isn_cl_lowering *lowering, int format, const isn_cl_gemm *params,
                      size_t groups) {
    const isn_cl_backend *backend = lowering->backend;
    layer l = {backend, params, groups, format,
               backend->device->info.has_matrix_units &&
                   (format == ISN_CL_BYTE || format == ISN_CL_HALF)};
    l.slices = choose_slices(&l);
    const tile *first = backend->specializes ? untuned_tile(&l) : &smallest_tile;
    if (!first) {
        isn_cl_keep(lowering,
                    ISN_FAIL(ISONN_ERROR_DEVICE, "%s allows work groups of only %zu items",
                             backend->device->info.name, backend->device->max_group_size));
        return;
    }
    add_tile(lowering, &l, first);
    for (const tile *t = tiles;
         backend->tuning != ISN_CL_TUNE_NOTHING && t < tiles + ISN_COUNT_OF(tiles); t++)
        if (t != first && can_run(&l, t) &&
            (backend->tuning == ISN_CL_TUNE_BY_NAME || is_promising(&l, t)))
            add_tile(lowering, &l, t);
}
