/* The loops here are written for the compiler to vectorize, and are compiled twice on x86-64. */
#include "runtime/convert.h"

#include "base/checked.h"
#include "base/processor.h"
#include "ir/type.h"

#include <math.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <string.h>

#define INLINE static inline __attribute__((always_inline))

enum {
    TILE = 512,     /* elements that are converted at a time */
    MAX_GROUP = 4,  /* channels that are interleaved at a time */
    MAX_ELEMENT = 8 /* bytes */
};

typedef float loose_float __attribute__((aligned(1), may_alias));
typedef int16_t loose_int16 __attribute__((aligned(1), may_alias));

INLINE bool has_fast_path(isonn_type type) {
    return type == ISONN_FLOAT32 || isn_type_is_8bit(type) || type == ISONN_INT16;
}

INLINE void dequantize(const isn_raster *from, const void *restrict in, loose_float *restrict out,
                       size_t count) {
    const float scale = from->scale;
    const int32_t zero_point = from->zero_point;
    if (from->type == ISONN_UINT8)
        for (size_t i = 0; i < count; i++)
            out[i] = (float)(((const uint8_t *)in)[i] - zero_point) * scale;
    else if (from->type == ISONN_INT8)
        for (size_t i = 0; i < count; i++)
            out[i] = (float)(((const int8_t *)in)[i] - zero_point) * scale;
    else
        for (size_t i = 0; i < count; i++)
            out[i] = (float)(((const loose_int16 *)in)[i] - zero_point) * scale;
}

/* Adding the largest float below a half, and truncating, takes ties away from zero. */
INLINE int32_t round_within(float steps, float low, float high) {
    steps = isnan(steps) ? 0 : steps;
    steps = steps > low ? steps : low;
    steps = steps < high ? steps : high;
    return (int32_t)(steps + copysignf(0x1.fffffep-2F, steps));
}

INLINE void quantize(const isn_raster *to, const loose_float *restrict in, void *restrict out,
                     size_t count) {
    const float scale = to->scale;
    const int32_t zero_point = to->zero_point;
    const float low = (float)(isn_type_min(to->type) - zero_point);
    const float high = (float)(isn_type_max(to->type) - zero_point);
    if (to->type == ISONN_INT16)
        for (size_t i = 0; i < count; i++)
            ((loose_int16 *)out)[i] =
                (int16_t)(round_within(in[i] / scale, low, high) + zero_point);
    else
        for (size_t i = 0; i < count; i++)
            ((uint8_t *)out)[i] = (uint8_t)(round_within(in[i] / scale, low, high) + zero_point);
}

static void convert_slowly(const isn_raster *from, const isn_raster *to, const unsigned char *in,
                           unsigned char *out, size_t count) {
    const size_t in_size = isn_type_size(from->type);
    const size_t out_size = isn_type_size(to->type);
    for (size_t i = 0; i < count; i++) {
        alignas(MAX_ELEMENT) unsigned char element[MAX_ELEMENT];
        memcpy(element, in + i * in_size, in_size);
        double value = (isn_load_real(from->type, element, 0) - from->zero_point) * from->scale;
        if (isn_type_is_integer(to->type)) {
            const double steps = to->scale == 1 ? value : (float)value / to->scale;
            value = (isnan(steps) ? 0 : round(steps)) + to->zero_point;
        }
        isn_store_real(to->type, element, 0, value);
        memcpy(out + i * out_size, element, out_size);
    }
}

INLINE void convert_run(const isn_raster *from, const isn_raster *to,
                        const unsigned char *restrict in, unsigned char *restrict out,
                        size_t count) {
    if (isn_raster_same_encoding(from, to)) {
        memcpy(out, in, count * isn_type_size(from->type));
    } else if (!has_fast_path(from->type) || !has_fast_path(to->type)) {
        convert_slowly(from, to, in, out, count);
    } else if (from->type == ISONN_FLOAT32) {
        quantize(to, (const loose_float *)in, out, count);
    } else if (to->type == ISONN_FLOAT32) {
        dequantize(from, in, (loose_float *)out, count);
    } else {
        float reals[TILE];
        for (size_t done = 0; done < count; done += TILE) {
            const size_t length = ISN_MIN(count - done, (size_t)TILE);
            dequantize(from, in + done * isn_type_size(from->type), reals, length);
            quantize(to, reals, out + done * isn_type_size(to->type), length);
        }
    }
}

/* Each instruction set has one copy of convert_run(), which is large. */
typedef void run_converter(const isn_raster *from, const isn_raster *to,
                           const unsigned char *restrict in, unsigned char *restrict out,
                           size_t count);

/* A group of channels of `count` pixels, both as planes and among the pixels' other channels. */
typedef struct shuffle {
    unsigned char *planes, *pixels;
    size_t plane_stride, count;
    bool to_pixels;
} shuffle;

INLINE void weave(unsigned char *restrict pixels, const unsigned char *restrict planes,
                  size_t plane_stride, size_t count, size_t group, size_t channels, size_t size) {
    for (size_t x = 0; x < count; x++)
        for (size_t c = 0; c < group; c++)
            memcpy(pixels + (x * channels + c) * size, planes + c * plane_stride + x * size, size);
}

INLINE void unweave(const unsigned char *restrict pixels, unsigned char *restrict planes,
                    size_t plane_stride, size_t count, size_t group, size_t channels, size_t size) {
    for (size_t x = 0; x < count; x++)
        for (size_t c = 0; c < group; c++)
            memcpy(planes + c * plane_stride + x * size, pixels + (x * channels + c) * size, size);
}

INLINE void shuffle_as(const shuffle *job, size_t group, size_t channels, size_t size) {
    if (job->to_pixels)
        weave(job->pixels, job->planes, job->plane_stride, job->count, group, channels, size);
    else
        unweave(job->pixels, job->planes, job->plane_stride, job->count, group, channels, size);
}

/* Constant arguments are what lets the compiler use shuffle instructions. */
INLINE void shuffle_sized(const shuffle *job, size_t group, size_t channels, size_t size) {
    if (channels == 3)
        shuffle_as(job, 3, 3, size);
    else if (channels == MAX_GROUP)
        shuffle_as(job, MAX_GROUP, MAX_GROUP, size);
    else
        shuffle_as(job, group, channels, size);
}

INLINE void shuffle_group(const shuffle *job, size_t group, size_t channels, size_t size) {
    if (size == 1)
        shuffle_sized(job, group, channels, 1);
    else if (size == sizeof(float))
        shuffle_sized(job, group, channels, sizeof(float));
    else if (size == sizeof(int16_t))
        shuffle_as(job, group, channels, sizeof(int16_t));
    else
        shuffle_as(job, group, channels, MAX_ELEMENT);
}

/* If the encodings differ, the planes pass through a tile that has the pixels' encoding. */
INLINE void convert_group(const isn_raster *from, const isn_raster *to, const shuffle *job,
                          size_t group, size_t channels, run_converter *run) {
    unsigned char tile[MAX_GROUP][TILE * MAX_ELEMENT];
    const bool uses_tile = !isn_raster_same_encoding(from, to);
    const shuffle tiled = {&tile[0][0], job->pixels, sizeof tile[0], job->count, job->to_pixels};
    for (size_t c = 0; uses_tile && job->to_pixels && c < group; c++)
        run(from, to, job->planes + c * job->plane_stride, tile[c], job->count);
    shuffle_group(uses_tile ? &tiled : job, group, channels,
                  isn_type_size((job->to_pixels ? to : from)->type));
    for (size_t c = 0; uses_tile && !job->to_pixels && c < group; c++)
        run(from, to, tile[c], job->planes + c * job->plane_stride, job->count);
}

INLINE void convert_row(const isn_raster *from, const isn_raster *to, const isn_extent *extent,
                        size_t image, size_t y, run_converter *run) {
    const isn_raster *planar = from->is_planar ? from : to;
    const isn_raster *packed = from->is_planar ? to : from;
    const size_t channels = extent->channels;
    const size_t plane_stride = extent->height * planar->row_stride;
    unsigned char *planes = planar->data + image * channels * plane_stride + y * planar->row_stride;
    unsigned char *pixels = packed->data + (image * extent->height + y) * packed->row_stride;
    for (size_t x = 0; x < extent->width; x += TILE) {
        for (size_t c = 0; c < channels; c += MAX_GROUP) {
            const shuffle job = {planes + c * plane_stride + x * isn_type_size(planar->type),
                                 pixels + (x * channels + c) * isn_type_size(packed->type),
                                 plane_stride, ISN_MIN(extent->width - x, (size_t)TILE),
                                 from->is_planar};
            convert_group(from, to, &job, ISN_MIN(channels - c, (size_t)MAX_GROUP), channels, run);
        }
    }
}

INLINE void convert(const isn_raster *from, const isn_raster *to, const isn_extent *extent,
                    run_converter *run) {
    if (from->is_planar != to->is_planar) {
        for (size_t image = 0; image < extent->images; image++)
            for (size_t y = 0; y < extent->height; y++)
                convert_row(from, to, extent, image, y, run);
        return;
    }
    size_t rows = extent->images * extent->height * (from->is_planar ? extent->channels : 1);
    size_t length = extent->width * (from->is_planar ? 1 : extent->channels);
    if (from->row_stride == length * isn_type_size(from->type) &&
        to->row_stride == length * isn_type_size(to->type)) {
        length *= rows;
        rows = 1;
    }
    for (size_t row = 0; row < rows; row++)
        run(from, to, from->data + row * from->row_stride, to->data + row * to->row_stride, length);
}

/* Few x86-64 processors lack AVX2, so there these two are compiled for size. */
#if defined(__x86_64__)
#define PLAIN __attribute__((cold, noinline)) static
#else
#define PLAIN __attribute__((noinline)) static
#endif

PLAIN void run_plainly(const isn_raster *from, const isn_raster *to,
                       const unsigned char *restrict in, unsigned char *restrict out,
                       size_t count) {
    convert_run(from, to, in, out, count);
}

PLAIN void convert_plainly(const isn_raster *from, const isn_raster *to, const isn_extent *extent) {
    convert(from, to, extent, run_plainly);
}

#if defined(__x86_64__)
__attribute__((target("avx2"), noinline)) static void
run_with_avx2(const isn_raster *from, const isn_raster *to, const unsigned char *restrict in,
              unsigned char *restrict out, size_t count) {
    convert_run(from, to, in, out, count);
}

__attribute__((target("avx2"))) static void
convert_with_avx2(const isn_raster *from, const isn_raster *to, const isn_extent *extent) {
    convert(from, to, extent, run_with_avx2);
}

/* Asking the processor can take microseconds under a hypervisor. */
static bool has_avx2(void) {
    static atomic_int answer = -1;
    if (atomic_load_explicit(&answer, memory_order_relaxed) < 0)
        atomic_store(&answer, (isn_processor_features() & ISN_FEATURE_AVX2) != 0);
    return atomic_load_explicit(&answer, memory_order_relaxed);
}
#endif

void isn_convert(const isn_raster *from, const isn_raster *to, const isn_extent *extent) {
    if (!extent->images || !extent->height || !extent->width || !extent->channels)
        return;
#if defined(__x86_64__)
    if (has_avx2()) {
        convert_with_avx2(from, to, extent);
        return;
    }
#endif
    convert_plainly(from, to, extent);
}
