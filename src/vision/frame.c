/* Checks a frame and a tensor, and works out where each pixel goes and what it is stored as. */
#include "base/checked.h"
#include "base/error.h"
#include "ir/ops/convert.h"
#include "runtime/api.h"
#include "vision/resample.h"
#include "vision/tensor.h"

#include <math.h>
#include <string.h>

enum {
    ACROSS,
    DOWN
};

typedef struct pixel_format {
    int offsets[3];
    int step;        /* of the first component */
    int chroma_step; /* 0: it is not YUV */
    bool has_two_planes;
} pixel_format;

static const pixel_format formats[] = {
    [ISONN_PIXELS_RGB] = {{0, 1, 2}, 3},           [ISONN_PIXELS_BGR] = {{2, 1, 0}, 3},
    [ISONN_PIXELS_RGBA] = {{0, 1, 2}, 4},          [ISONN_PIXELS_BGRA] = {{2, 1, 0}, 4},
    [ISONN_PIXELS_GRAY] = {{0, 0, 0}, 1},          [ISONN_PIXELS_NV12] = {{0, 0, 1}, 1, 2, true},
    [ISONN_PIXELS_NV21] = {{0, 1, 0}, 1, 2, true}, [ISONN_PIXELS_YUYV] = {{0, 1, 3}, 2, 4},
    [ISONN_PIXELS_UYVY] = {{1, 0, 2}, 2, 4},
};

/* The tensor as a picture, and the part of it that the frame fills. */
typedef struct canvas {
    int size[2];
    ptrdiff_t step[2];
    int start[2], length[2];
} canvas;

static isonn_status check_plane(const char *name, size_t size, size_t stride, size_t row_bytes,
                                size_t rows) {
    ISN_REQUIRE_ARGUMENT(stride >= row_bytes,
                         "the frame's %s has a stride of %zu, but a row takes %zu bytes", name,
                         stride, row_bytes);
    size_t needed = 0;
    if (!isn_mul_size(stride, rows - 1, &needed) || !isn_add_size(needed, row_bytes, &needed))
        needed = SIZE_MAX;
    ISN_REQUIRE_ARGUMENT(size >= needed && needed < SIZE_MAX,
                         "the frame's %s has %zu bytes, but needs %zu", name, size, needed);
    return ISONN_OK;
}

static isonn_status find_chroma_plane(const isonn_frame *frame, size_t stride,
                                      isn_component *chroma) {
    const size_t rows = (size_t)frame->height;
    size_t size = frame->chroma_size;
    chroma->plane = frame->chroma;
    chroma->stride = frame->chroma_stride ? frame->chroma_stride : isn_round_up(stride, 2);
    chroma->y_shift = 1;
    if (!chroma->plane) {
        const size_t start = stride <= frame->size / rows ? stride * rows : frame->size;
        chroma->plane = (const uint8_t *)frame->data + start;
        size = frame->size - start;
    }
    return check_plane("chroma plane", size, chroma->stride, isn_round_up((size_t)frame->width, 2),
                       isn_divide_up(rows, 2));
}

static isonn_status find_components(const isonn_frame *frame, isn_resample *job) {
    ISN_REQUIRE_ARGUMENT((unsigned)frame->format < ISN_COUNT_OF(formats), "%d is no pixel format",
                         frame->format);
    ISN_REQUIRE_ARGUMENT((unsigned)frame->color_space <= ISONN_BT709_FULL, "%d is no color space",
                         frame->color_space);
    ISN_REQUIRE_ARGUMENT(frame->data, "the frame's data is NULL");
    ISN_REQUIRE_ARGUMENT(ISN_MIN(frame->width, frame->height) > 0 &&
                             ISN_MAX(frame->width, frame->height) <= ISONN_MAX_FRAME_SIDE,
                         "the frame is %d x %d, but each side must be from 1 to %d", frame->width,
                         frame->height, ISONN_MAX_FRAME_SIDE);
    const pixel_format *format = &formats[frame->format];
    job->is_yuv = format->chroma_step > 0;
    job->color_space = frame->color_space;
    const bool is_paired = job->is_yuv && !format->has_two_planes;
    const size_t row_bytes = isn_round_up((size_t)frame->width, is_paired ? 2 : 1) * format->step;
    const size_t stride = frame->stride ? frame->stride : row_bytes;
    ISN_TRY(check_plane("data", frame->size, stride, row_bytes, (size_t)frame->height));

    job->components[0] = job->components[1] = (isn_component){frame->data, stride, 0, format->step};
    if (job->is_yuv) {
        job->components[1].step = format->chroma_step;
        job->components[1].x_shift = 1;
    }
    if (format->has_two_planes)
        ISN_TRY(find_chroma_plane(frame, stride, &job->components[1]));
    job->components[2] = job->components[1];
    for (int c = 0; c < 3; c++)
        job->components[c].offset = format->offsets[c];
    const bool is_gray = frame->format == ISONN_PIXELS_GRAY;
    job->component_count = is_gray || (job->is_yuv && job->channel_count == 1) ? 1 : 3;
    return ISONN_OK;
}

static isonn_status find_canvas(const isn_tensor *tensor, isonn_layout layout, isn_resample *job,
                                canvas *picture) {
    isn_picture_axes axes;
    ISN_TRY(isn_find_picture_axes(&tensor->shape, layout, &axes));
    ISN_REQUIRE_ARGUMENT(tensor->quant.count <= 1 || tensor->quant.axis == axes.channel,
                         "the tensor is quantized along axis %d, which is not its channels'",
                         tensor->quant.axis);
    size_t strides[ISONN_MAX_RANK];
    isn_shape_strides(&tensor->shape, strides);
    job->channel_count = axes.channel < 0 ? 1 : (int)tensor->shape.dim[axes.channel];
    job->channel_step = axes.channel < 0 ? 0 : (ptrdiff_t)strides[axes.channel];
    job->element_size = isn_type_size(tensor->type);
    for (int side = ACROSS; side <= DOWN; side++) {
        const int axis = side == ACROSS ? axes.width : axes.height;
        picture->size[side] = picture->length[side] = (int)tensor->shape.dim[axis];
        picture->step[side] = (ptrdiff_t)strides[axis];
        picture->start[side] = 0;
    }
    return ISONN_OK;
}

static isonn_status fill_tables(const isonn_frame_options *options, const isn_tensor *tensor,
                                isn_resample *job) {
    bool is_plain = true;
    for (int c = 0; c < 3; c++)
        is_plain = is_plain && options->mean[c] == 0 && options->std[c] == 0;
    const isonn_type type = tensor->type;
    for (int c = 0; c < job->channel_count; c++) {
        const float mean = is_plain && type == ISONN_INT8 ? -INT8_MIN : options->mean[c];
        const float std = is_plain ? 1 : options->std[c];
        ISN_REQUIRE_ARGUMENT(
            isfinite(mean) && isfinite(std) && std != 0,
            "channel %d has the mean %g and the std %g; both must be finite, and std not 0", c,
            mean, std);
        isn_encoding encoding = {0};
        if (!isn_type_is_float(type))
            encoding = isn_encoding_of(tensor, (size_t)c);
        for (size_t level = 0; level < ISN_PIXEL_LEVELS; level++) {
            const float value = ((float)level - mean) / std;
            if (is_plain || isn_type_is_float(type))
                isn_store_real(type, &job->tables[c], level, value);
            else
                isn_store_integer(type, &job->tables[c], level,
                                  isn_quantize(&encoding, value, ISONN_ROUND_DOUBLE));
        }
    }
    return ISONN_OK;
}

static isonn_status check_options(const isonn_frame *frame, isonn_frame_options *options) {
    isonn_rectangle *crop = &options->crop;
    if (!crop->x && !crop->y && !crop->width && !crop->height)
        *crop = (isonn_rectangle){0, 0, frame->width, frame->height};
    ISN_REQUIRE_ARGUMENT(crop->x >= 0 && crop->width > 0 && crop->width <= frame->width - crop->x &&
                             crop->y >= 0 && crop->height > 0 &&
                             crop->height <= frame->height - crop->y,
                         "the crop of %d x %d at (%d, %d) is not inside the frame of %d x %d",
                         crop->width, crop->height, crop->x, crop->y, frame->width, frame->height);
    ISN_REQUIRE_ARGUMENT(options->rotation >= 0 && options->rotation < 360 &&
                             options->rotation % 90 == 0,
                         "the rotation is %d, but must be 0, 90, 180 or 270", options->rotation);
    ISN_REQUIRE_ARGUMENT((unsigned)options->fit <= ISONN_FIT_CENTER, "%d is no fit", options->fit);
    ISN_REQUIRE_ARGUMENT((unsigned)options->filter <= ISONN_FILTER_BILINEAR, "%d is no filter",
                         options->filter);
    return ISONN_OK;
}

/* Lays each of the frame's axes along one of the picture's sides. */
static void place_frame(const isonn_frame_options *options, canvas *picture, isn_resample *job,
                        isonn_frame_map *map) {
    const int turns = options->rotation / 90;
    const int low[2] = {options->crop.x, options->crop.y};
    const int extent[2] = {options->crop.width, options->crop.height};
    const int sides[2] = {turns % 2, 1 - turns % 2};
    const bool runs_back[2] = {turns >= 2, turns == 1 || turns == 2};
    const double x_scale = (double)picture->size[sides[0]] / extent[0];
    const double y_scale = (double)picture->size[sides[1]] / extent[1];
    *map = (isonn_frame_map){.crop = options->crop};
    job->origin = 0;
    for (int axis = 0; axis < 2; axis++) {
        const int side = sides[axis];
        const int size = picture->size[side];
        double span = extent[axis];
        if (options->fit == ISONN_FIT_CENTER)
            span = ISN_MIN(span, size / ISN_MAX(x_scale, y_scale));
        if (options->fit == ISONN_FIT_LETTERBOX)
            picture->length[side] = (int)ISN_MAX(lround(span * ISN_MIN(x_scale, y_scale)), 1);
        const int length = picture->length[side];
        const int start = picture->start[side] = (size - length) / 2;
        const bool is_flipped = runs_back[axis] != (options->mirror && side == ACROSS);
        const double begin = low[axis] + (extent[axis] - span) / 2;
        const ptrdiff_t step = picture->step[side];
        *(axis == 0 ? &job->x : &job->y) =
            (isn_resample_axis){begin,     begin + span,
                                low[axis], low[axis] + extent[axis],
                                length,    is_flipped ? -step : step};
        job->origin += (start + (is_flipped ? length - 1 : 0)) * step;
        const double pitch = (is_flipped ? -span : span) / length;
        map->m[axis][side] = (float)(pitch * size);
        map->m[axis][2] = (float)(begin + (is_flipped ? span : 0) - pitch * start);
    }
}

static void pad_span(const isn_resample *job, const canvas *picture, const uint8_t *padding, int y,
                     int begin, int end) {
    uint8_t levels[ISN_PIXEL_LEVELS];
    for (int c = 0; c < job->channel_count && begin < end; c++) {
        memset(levels, padding[c], sizeof levels);
        for (int64_t x = begin; x < end; x += ISN_PIXEL_LEVELS)
            isn_resample_store(job, c, levels, (int)ISN_MIN(end - x, ISN_PIXEL_LEVELS),
                               y * picture->step[DOWN] + (ptrdiff_t)x * picture->step[ACROSS],
                               picture->step[ACROSS]);
    }
}

static void pad_picture(const isn_resample *job, const canvas *picture, const uint8_t *padding) {
    const int width = picture->size[ACROSS];
    for (int y = 0; y < picture->size[DOWN]; y++) {
        const int row = y - picture->start[DOWN];
        const int left = row >= 0 && row < picture->length[DOWN] ? picture->start[ACROSS] : width;
        pad_span(job, picture, padding, y, 0, left);
        if (left < width)
            pad_span(job, picture, padding, y, left + picture->length[ACROSS], width);
    }
}

/* A conversion that has been checked, and so cannot fail. */
typedef struct conversion {
    isonn_frame_options options;
    canvas picture;
    isn_resample job;
    size_t bytes;
} conversion;

static isonn_status prepare(const isonn_frame *frame, const isonn_frame_options *options,
                            const isonn_tensor_info *tensor, conversion *plan) {
    ISN_REQUIRE_POINTER(frame);
    isonn_frame source;
    isn_tensor target;
    ISN_TRY(ISN_READ_STRUCT(frame, &source));
    ISN_TRY(ISN_READ_STRUCT(options, &plan->options));
    ISN_TRY(isn_vision_tensor(tensor, &target));
    plan->bytes = isn_tensor_bytes(&target);
    ISN_TRY(find_canvas(&target, plan->options.layout, &plan->job, &plan->picture));
    ISN_TRY(find_components(&source, &plan->job));
    ISN_TRY(check_options(&source, &plan->options));
    return fill_tables(&plan->options, &target, &plan->job);
}

static void convert(conversion *plan, void *data, isonn_frame_map *map) {
    plan->job.tensor = data;
    plan->job.filter = plan->options.filter;
    plan->job.is_bgr = plan->options.bgr != 0;
    isonn_frame_map unused;
    place_frame(&plan->options, &plan->picture, &plan->job, map ? map : &unused);
    pad_picture(&plan->job, &plan->picture, plan->options.padding);
    isn_resample_run(&plan->job);
}

isonn_status isonn_convert_frame(const isonn_frame *frame, const isonn_frame_options *options,
                                 const isonn_tensor_info *tensor, void *data, size_t size,
                                 isonn_frame_map *map) {
    ISN_REQUIRE_POINTER(data);
    conversion plan;
    ISN_TRY(prepare(frame, options, tensor, &plan));
    ISN_REQUIRE_ARGUMENT(size >= plan.bytes, "the buffer has %zu bytes, but the tensor takes %zu",
                         size, plan.bytes);
    convert(&plan, data, map);
    return ISONN_OK;
}

isonn_status isonn_write_frame(isonn_execution *execution, size_t index, const isonn_frame *frame,
                               const isonn_frame_options *options, isonn_frame_map *map) {
    isonn_tensor_info input = {sizeof input};
    ISN_TRY(isonn_input_info(execution, index, &input));
    conversion plan;
    const isonn_status status = prepare(frame, options, &input, &plan);
    if (status != ISONN_OK)
        return ISN_FAIL_AT(status, "input %zu (\"%s\")", index, input.name);
    void *data = NULL;
    ISN_TRY(isonn_input_data(execution, index, &data));
    convert(&plan, data, map);
    return ISONN_OK;
}
