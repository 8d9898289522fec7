#include "kernels/copy.h"

#define ALWAYS_INLINE static inline __attribute__((always_inline))

ALWAYS_INLINE void copy_runs(const isn_walk *walk, const isn_call *call, size_t item_bytes) {
    const ptrdiff_t source_step = walk->axis[walk->rank - 1].stride[0];
    const ptrdiff_t target_step = walk->axis[walk->rank - 1].stride[1];
    isn_run run;
    for (isn_first_run(walk, call, &run); run.length > 0; isn_next_run(walk, &run)) {
        const uint8_t *source = (const uint8_t *)call->buffers[0] + run.offset[0];
        uint8_t *target = (uint8_t *)call->buffers[1] + run.offset[1];
        const ptrdiff_t length = (ptrdiff_t)run.length;
        if (source_step == target_step && source_step == (ptrdiff_t)item_bytes)
            isn_copy_bytes(target, source, run.length * item_bytes);
        else
            for (ptrdiff_t i = 0; i < length; i++)
                isn_copy_bytes(target + i * target_step, source + i * source_step, item_bytes);
    }
}

int isn_copy_kernel(const void *params, const isn_call *call) {
    const isn_copy_params *copy = params;
    switch (copy->item_bytes) {
    case 1: copy_runs(&copy->walk, call, 1); break;
    case 4: copy_runs(&copy->walk, call, 4); break;
    case 8: copy_runs(&copy->walk, call, 8); break;
    default: copy_runs(&copy->walk, call, copy->item_bytes); break;
    }
    return ISN_KERNEL_OK;
}

int isn_copy_dense_kernel(const void *params, const isn_call *call) {
    const size_t item_bytes = ((const isn_copy_params *)params)->item_bytes;
    isn_copy_bytes((uint8_t *)call->buffers[1] + call->begin * item_bytes,
                   (const uint8_t *)call->buffers[0] + call->begin * item_bytes,
                   (call->end - call->begin) * item_bytes);
    return ISN_KERNEL_OK;
}

typedef uint32_t quad __attribute__((vector_size(16)));

ALWAYS_INLINE void transpose_quads(const uint8_t *source, ptrdiff_t source_stride, uint8_t *target,
                                   ptrdiff_t target_stride) {
    quad a;
    quad b;
    quad c;
    quad d;
    memcpy(&a, source, sizeof a);
    memcpy(&b, source + source_stride, sizeof b);
    memcpy(&c, source + 2 * source_stride, sizeof c);
    memcpy(&d, source + 3 * source_stride, sizeof d);
    const quad ab[2] = {{a[0], b[0], a[1], b[1]}, {a[2], b[2], a[3], b[3]}};
    const quad cd[2] = {{c[0], d[0], c[1], d[1]}, {c[2], d[2], c[3], d[3]}};
    a = (quad){ab[0][0], ab[0][1], cd[0][0], cd[0][1]};
    b = (quad){ab[0][2], ab[0][3], cd[0][2], cd[0][3]};
    c = (quad){ab[1][0], ab[1][1], cd[1][0], cd[1][1]};
    d = (quad){ab[1][2], ab[1][3], cd[1][2], cd[1][3]};
    memcpy(target, &a, sizeof a);
    memcpy(target + target_stride, &b, sizeof b);
    memcpy(target + 2 * target_stride, &c, sizeof c);
    memcpy(target + 3 * target_stride, &d, sizeof d);
}

ALWAYS_INLINE void transpose_band(const isn_transpose_params *transpose, const uint8_t *source,
                                  uint8_t *target, ptrdiff_t height, ptrdiff_t item) {
    const ptrdiff_t width = (ptrdiff_t)transpose->width;
    const ptrdiff_t source_stride = transpose->source_stride;
    const ptrdiff_t target_stride = transpose->target_stride;
    const ptrdiff_t quad_height = item == sizeof(uint32_t) ? height / 4 * 4 : 0;
    for (ptrdiff_t x = 0; x < width / 4 * 4 && quad_height > 0; x += 4)
        for (ptrdiff_t y = 0; y < quad_height; y += 4)
            transpose_quads(source + y * source_stride + x * item, source_stride,
                            target + x * target_stride + y * item, target_stride);
    for (ptrdiff_t y = 0; y < height; y++)
        for (ptrdiff_t x = y < quad_height ? width / 4 * 4 : 0; x < width; x++)
            memcpy(target + x * target_stride + y * item, source + y * source_stride + x * item,
                   (size_t)item);
}

int isn_transpose_kernel(const void *params, const isn_call *call) {
    const isn_transpose_params *transpose = params;
    const isn_walk *walk = &transpose->walk;
    const ptrdiff_t *step = walk->axis[walk->rank - 1].stride;
    isn_run run;
    for (isn_first_run(walk, call, &run); run.length > 0; isn_next_run(walk, &run)) {
        for (ptrdiff_t i = 0; i < (ptrdiff_t)run.length; i++) {
            const uint8_t *source = (const uint8_t *)call->buffers[0] + run.offset[0] + i * step[0];
            uint8_t *target = (uint8_t *)call->buffers[1] + run.offset[1] + i * step[1];
            const size_t left =
                transpose->height - (run.index[walk->rank - 1] + (size_t)i) * ISN_TRANSPOSE_TILE;
            const ptrdiff_t height =
                left < ISN_TRANSPOSE_TILE ? (ptrdiff_t)left : ISN_TRANSPOSE_TILE;
            switch (transpose->item_bytes) {
            case 1: transpose_band(transpose, source, target, height, 1); break;
            case 2: transpose_band(transpose, source, target, height, 2); break;
            case 4: transpose_band(transpose, source, target, height, 4); break;
            default: transpose_band(transpose, source, target, height, 8); break;
            }
        }
    }
    return ISN_KERNEL_OK;
}

ALWAYS_INLINE void fill_gap(const isn_fill_params *fill, uint8_t *start, const uint8_t *end) {
    for (; (size_t)(end - start) >= sizeof fill->pattern; start += sizeof fill->pattern)
        memcpy(start, fill->pattern, sizeof fill->pattern);
    isn_copy_bytes(start, fill->pattern, (size_t)(end - start) % sizeof fill->pattern);
}

int isn_fill_kernel(const void *params, const isn_call *call) {
    const isn_fill_params *fill = params;
    const isn_walk *walk = &fill->items.walk;
    const ptrdiff_t step = walk->axis[walk->rank - 1].stride[1];
    const size_t item_bytes = fill->items.item_bytes;
    uint8_t *target = call->buffers[0];
    uint8_t *filled = target;
    isn_run run;
    for (isn_first_run(walk, &(isn_call){.end = fill->item_count}, &run); run.length > 0;
         isn_next_run(walk, &run)) {
        uint8_t *items = target + fill->first_item + run.offset[1];
        for (ptrdiff_t i = 0, count = (ptrdiff_t)run.length; i < count; i++) {
            fill_gap(fill, filled, items + i * step);
            filled = items + i * step + item_bytes;
        }
    }
    fill_gap(fill, filled, target + fill->bytes);
    return ISN_KERNEL_OK;
}

int isn_gather_kernel(const void *params, const isn_call *call) {
    const isn_gather_params gather = *(const isn_gather_params *)params;
    for (size_t row = call->begin; row < call->end;) {
        const size_t slab = row / gather.count;
        const size_t first = slab / gather.outer * gather.count;
        const uint8_t *items =
            (const uint8_t *)call->buffers[0] + slab * gather.length * gather.item_bytes;
        for (size_t i = row % gather.count; i < gather.count && row < call->end; i++, row++) {
            int64_t index = gather.is_int64 ? ((const int64_t *)call->buffers[1])[first + i]
                                            : ((const int32_t *)call->buffers[1])[first + i];
            if (index < 0 && gather.wraps)
                index += (int64_t)gather.length;
            if ((uint64_t)index >= gather.length)
                return ISN_KERNEL_BAD_INDEX;
            isn_copy_bytes((uint8_t *)call->buffers[2] + row * gather.item_bytes,
                           items + (size_t)index * gather.item_bytes, gather.item_bytes);
        }
    }
    return ISN_KERNEL_OK;
}
