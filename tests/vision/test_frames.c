/* Frames against the arithmetic that vision.h states, worked out here in double. */
#include "isonn/vision.h"
#include "support/random.h"
#include "support/test.h"

#include <math.h>
#include <stdlib.h>

#define RANDOM_CASES 600

static isonn_tensor_info picture_info(isonn_type type, int64_t d1, int64_t d2, int64_t d3) {
    return (isonn_tensor_info){sizeof(isonn_tensor_info), "", type, 4, {1, d1, d2, d3}};
}

static bool is_yuv(const isonn_frame *frame) {
    return frame->format >= ISONN_PIXELS_NV12;
}

static bool is_planar(const isonn_frame *frame) {
    return frame->format == ISONN_PIXELS_NV12 || frame->format == ISONN_PIXELS_NV21;
}

static int sample_at(const isonn_frame *frame, int c, int x, int y) {
    const uint8_t *row = (const uint8_t *)frame->data + y * frame->stride;
    const uint8_t *chroma = (const uint8_t *)frame->chroma;
    switch (frame->format) {
    case ISONN_PIXELS_RGB: return row[3 * x + c];
    case ISONN_PIXELS_BGR: return row[3 * x + 2 - c];
    case ISONN_PIXELS_RGBA: return row[4 * x + c];
    case ISONN_PIXELS_BGRA: return row[4 * x + 2 - c];
    case ISONN_PIXELS_GRAY: return row[x];
    case ISONN_PIXELS_NV12: return c ? chroma[y * frame->chroma_stride + 2 * x + c - 1] : row[x];
    case ISONN_PIXELS_NV21: return c ? chroma[y * frame->chroma_stride + 2 * x + 2 - c] : row[x];
    case ISONN_PIXELS_YUYV: return c ? row[4 * x + 2 * c - 1] : row[2 * x];
    default: return c ? row[4 * x + 2 * c - 2] : row[2 * x + 1];
    }
}

/* The mean of component c over a window, which is given in pixels as {x, y}. */
static double window_mean(const isonn_frame *frame, const isonn_rectangle *crop, int c,
                          const double center[2], const double size[2]) {
    const double pitch[2] = {c && is_yuv(frame) ? 2 : 1, c && is_planar(frame) ? 2 : 1};
    const int low[2] = {crop->x, crop->y};
    const int high[2] = {crop->x + crop->width, crop->y + crop->height};
    double from[2];
    double to[2];
    for (int a = 0; a < 2; a++) {
        const double half = fmin(fmax(size[a] / pitch[a], 1), 256) / 2;
        from[a] = fmax(center[a] / pitch[a] - half, floor(low[a] / pitch[a]));
        to[a] = fmin(center[a] / pitch[a] + half, ceil(high[a] / pitch[a]));
    }
    double sum = 0;
    for (int y = (int)from[1]; y < to[1]; y++)
        for (int x = (int)from[0]; x < to[0]; x++)
            sum += (fmin(x + 1, to[0]) - fmax(x, from[0])) *
                   (fmin(y + 1, to[1]) - fmax(y, from[1])) * sample_at(frame, c, x, y);
    return sum / ((to[0] - from[0]) * (to[1] - from[1]));
}

/* The factors are the usual published ones, for chroma that spans 255 levels. */
static void to_rgb(isonn_color_space space, double pixel[4]) {
    static const double factors[2][4] = {{1.402, 0.344136, 0.714136, 1.772},
                                         {1.5748, 0.187324, 0.468124, 1.8556}};
    const double *f = factors[space >= ISONN_BT709];
    const bool is_full = space == ISONN_BT601_FULL || space == ISONN_BT709_FULL;
    const double y = is_full ? pixel[0] : (pixel[0] - 16) * 255 / 219;
    const double u = (pixel[1] - 128) * (is_full ? 1 : 255.0 / 224);
    const double v = (pixel[2] - 128) * (is_full ? 1 : 255.0 / 224);
    pixel[0] = y + f[0] * v;
    pixel[1] = y - f[1] * u - f[2] * v;
    pixel[2] = y + f[3] * u;
    pixel[3] = y;
}

/* Red, green, blue and gray at (x, y) of a picture of `size`; false in a letterbox's padding. */
static bool expected_pixel(const isonn_frame *frame, const isonn_frame_options *options,
                           const int size[2], const int place[2], double pixel[4],
                           double center[2]) {
    const isonn_rectangle *crop = &options->crop;
    const bool is_sideways = options->rotation % 180;
    const double upright[2] = {is_sideways ? crop->height : crop->width,
                               is_sideways ? crop->width : crop->height};
    const double scales[2] = {size[0] / upright[0], size[1] / upright[1]};
    double at[2]; /* from the upright picture's middle */
    double step[2];
    for (int a = 0; a < 2; a++) {
        const int length = options->fit != ISONN_FIT_LETTERBOX
                               ? size[a]
                               : (int)fmax(round(upright[a] * fmin(scales[0], scales[1])), 1);
        const int index = place[a] - (size[a] - length) / 2;
        if (index < 0 || index >= length)
            return false;
        step[a] =
            options->fit == ISONN_FIT_CENTER ? 1 / fmax(scales[0], scales[1]) : upright[a] / length;
        at[a] = (index + 0.5 - length / 2.0) * step[a];
    }
    at[0] = options->mirror ? -at[0] : at[0];
    const double angle = -options->rotation * M_PI / 180;
    center[0] = crop->x + crop->width / 2.0 + at[0] * round(cos(angle)) - at[1] * round(sin(angle));
    center[1] =
        crop->y + crop->height / 2.0 + at[0] * round(sin(angle)) + at[1] * round(cos(angle));
    const bool is_area = options->filter == ISONN_FILTER_AREA;
    const double window[2] = {is_area * step[is_sideways], is_area * step[!is_sideways]};
    for (int c = 0; c < 3; c++)
        pixel[c] = window_mean(frame, crop, c, center, window);
    pixel[3] = 0.299 * pixel[0] + 0.587 * pixel[1] + 0.114 * pixel[2];
    if (is_yuv(frame))
        to_rgb(frame->color_space, pixel);
    return true;
}

/* No byte to spare, so that a sanitizer sees any read past the end. */
static void *random_plane(test_random *random, size_t row_bytes, size_t rows, size_t *stride,
                          size_t *size) {
    *stride = row_bytes + (size_t)random_int(random, 0, 5);
    *size = *stride * (rows - 1) + row_bytes;
    uint8_t *plane = malloc(*size);
    for (size_t i = 0; i < *size; i++)
        plane[i] = (uint8_t)random_bits(random);
    return plane;
}

static isonn_frame random_frame(test_random *random) {
    static const size_t pixel_bytes[] = {3, 3, 4, 4, 1, 1, 1, 2, 2};
    const int kind = random_int(random, 0, 9);
    isonn_frame frame = {sizeof frame, (isonn_pixel_format)random_int(random, 0, ISONN_PIXELS_UYVY),
                         random_int(random, 1, kind == 0 ? 5000 : 50),
                         random_int(random, 1,
                                    kind == 0   ? 3
                                    : kind == 1 ? 900
                                                : 50),
                         .color_space = (isonn_color_space)random_int(random, 0, 3)};
    const size_t even = isn_round_up((size_t)frame.width, 2);
    const size_t columns = frame.format >= ISONN_PIXELS_YUYV ? even : (size_t)frame.width;
    frame.data = random_plane(random, columns * pixel_bytes[frame.format], (size_t)frame.height,
                              &frame.stride, &frame.size);
    if (is_planar(&frame))
        frame.chroma = random_plane(random, even, isn_divide_up((size_t)frame.height, 2),
                                    &frame.chroma_stride, &frame.chroma_size);
    return frame;
}

static isonn_frame_options random_options(test_random *random, const isonn_frame *frame) {
    isonn_frame_options options = {
        sizeof options, {0, 0, frame->width, frame->height}, .padding = {7, 8, 9}};
    if (random_one_in(random, 2)) {
        options.crop.x = random_int(random, 0, frame->width - 1);
        options.crop.y = random_int(random, 0, frame->height - 1);
        options.crop.width = random_int(random, 1, frame->width - options.crop.x);
        options.crop.height = random_int(random, 1, frame->height - options.crop.y);
    }
    options.rotation = 90 * random_int(random, 0, 3);
    options.mirror = random_int(random, 0, 1);
    options.fit = (isonn_fit)random_int(random, 0, 2);
    options.filter = (isonn_filter)random_int(random, 0, 1);
    options.layout = random_one_in(random, 2) ? ISONN_LAYOUT_NHWC : ISONN_LAYOUT_NCHW;
    options.bgr = random_int(random, 0, 1);
    return options;
}

static void check_conversion(const isonn_frame *frame, const isonn_frame_options *options,
                             const int size[2], int channels) {
    const bool is_last = options->layout == ISONN_LAYOUT_NHWC;
    const isonn_tensor_info info = is_last ? picture_info(ISONN_UINT8, size[1], size[0], channels)
                                           : picture_info(ISONN_UINT8, channels, size[1], size[0]);
    const int pixels = size[0] * size[1];
    uint8_t *tensor = malloc((size_t)pixels * channels);
    isonn_frame_map map;
    assert_ok(isonn_convert_frame(frame, options, &info, tensor, (size_t)pixels * channels, &map));
    for (int i = 0; i < pixels; i++) {
        const int place[2] = {i % size[0], i / size[0]};
        double pixel[4];
        double center[2];
        const bool is_inside = expected_pixel(frame, options, size, place, pixel, center);
        for (int c = 0; c < channels; c++) {
            const double level = is_inside ? pixel[channels == 1  ? 3
                                                   : options->bgr ? 2 - c
                                                                  : c]
                                           : options->padding[c];
            assert_float_equal(tensor[is_last ? i * channels + c : c * pixels + i],
                               fmin(fmax(level, 0), 255), 1.2);
        }
        for (int a = 0; a < 2 && is_inside; a++)
            assert_float_equal(map.m[a][0] * (place[0] + 0.5) / size[0] +
                                   map.m[a][1] * (place[1] + 0.5) / size[1] + map.m[a][2],
                               center[a], 0.1);
    }
    free(tensor);
}

static void test_random_frames(void **state) {
    (void)state;
    test_random random = {1};
    for (int i = 0; i < RANDOM_CASES; i++) {
        const isonn_frame frame = random_frame(&random);
        const isonn_frame_options options = random_options(&random, &frame);
        const bool is_wide = random_one_in(&random, 8);
        const int size[2] = {random_int(&random, 1, is_wide ? 700 : 24),
                             random_int(&random, 1, is_wide ? 2 : 24)};
        check_conversion(&frame, &options, size, random_one_in(&random, 4) ? 1 : 3);
        free((void *)frame.data);
        free((void *)frame.chroma);
    }
}

static void test_every_level_is_stored_exactly(void **state) {
    (void)state;
    uint8_t levels[256];
    for (int i = 0; i < 256; i++)
        levels[i] = (uint8_t)i;
    const isonn_frame frame = {sizeof frame, ISONN_PIXELS_GRAY, 16, 16, levels, sizeof levels};
    isonn_frame_options options = {sizeof options, .mean = {10, 20, 30}, .std = {2, 4, 8}};
    float reals[3][256];
    isonn_tensor_info info = picture_info(ISONN_FLOAT32, 3, 16, 16);
    assert_ok(isonn_convert_frame(&frame, &options, &info, reals, sizeof reals, NULL));
    int8_t plain[256][3];
    int8_t quantized[256][3];
    info = picture_info(ISONN_INT8, 16, 16, 3);
    info.scale_count = 1;
    info.scales = &(float){0.5F};
    info.zero_points = &(int32_t){-100};
    assert_ok(isonn_convert_frame(&frame, NULL, &info, plain, sizeof plain, NULL));
    assert_ok(isonn_convert_frame(&frame, &options, &info, quantized, sizeof quantized, NULL));
    for (int i = 0; i < 256; i++) {
        for (int c = 0; c < 3; c++) {
            const double real = (i - 10.0 * (c + 1)) / (2 << c);
            assert_true(reals[c][i] == real);
            assert_int_equal(plain[i][c], i - 128);
            assert_int_equal(quantized[i][c], isn_clamp_i64(lround(real * 2) - 100, -128, 127));
        }
    }
}

static void test_chroma_follows_the_rows(void **state) {
    (void)state;
    /* BT.601's red, in rows of 2 pixels that are padded to 4 bytes. */
    const uint8_t bytes[] = {81, 81, 0, 0, 81, 81, 0, 0, 90, 240};
    isonn_frame frame = {sizeof frame, ISONN_PIXELS_NV12, 2, 2, bytes, sizeof bytes, 4};
    const isonn_tensor_info info = picture_info(ISONN_UINT8, 1, 1, 3);
    uint8_t pixel[3];
    assert_ok(isonn_convert_frame(&frame, NULL, &info, pixel, sizeof pixel, NULL));
    assert_memory_equal(pixel, ((uint8_t[]){254, 0, 0}), 3);
    frame.size--;
    assert_fails(isonn_convert_frame(&frame, NULL, &info, pixel, sizeof pixel, NULL),
                 ISONN_ERROR_ARGUMENT, "chroma plane has 1 bytes, but needs 2");
}

static void test_misuse_is_refused(void **state) {
    (void)state;
    const uint8_t bytes[12] = {0};
    const isonn_frame good = {sizeof good, ISONN_PIXELS_RGB, 2, 2, bytes, sizeof bytes};
    const isonn_tensor_info info = picture_info(ISONN_UINT8, 2, 2, 3);
    const size_t size = sizeof(isonn_frame_options);
    const struct {
        isonn_frame frame;
        isonn_frame_options options;
        isonn_tensor_info info;
        const char *message;
    } cases[] = {
        {{sizeof good, ISONN_PIXELS_RGB, 2, 2, bytes, 11}, {size}, info, "11 bytes, but needs 12"},
        {{sizeof good, ISONN_PIXELS_RGB, 2, 2, bytes, 12, 5}, {size}, info, "a stride of 5"},
        {{sizeof good, ISONN_PIXELS_RGB, 2, 3, bytes, 12, SIZE_MAX}, {size}, info, "but needs"},
        {{sizeof good, ISONN_PIXELS_RGB, 0, 2, bytes, 12}, {size}, info, "is 0 x 2"},
        {{sizeof good, ISONN_PIXELS_RGB, 2, 2, NULL, 12}, {size}, info, "NULL"},
        {{sizeof good, (isonn_pixel_format)9, 2, 2, bytes, 12}, {size}, info, "no pixel format"},
        {good, {size, {1, 0, 2, 2}}, info, "not inside the frame"},
        {good, {size, .rotation = 45}, info, "rotation is 45"},
        {good, {size, .mean = {1}}, info, "std not 0"},
        {good, {size}, picture_info(ISONN_UINT8, 2, 2, 2), "1 or 3 channels"},
        {good, {size}, picture_info(ISONN_UINT8, ISONN_UNKNOWN, 2, 3), "must be known"},
        {good, {size}, picture_info(ISONN_INT16, 2, 2, 3), "12 bytes, but the tensor takes 24"},
    };
    for (size_t i = 0; i < ISN_COUNT_OF(cases); i++) {
        uint8_t tensor[12] = {42};
        assert_fails(isonn_convert_frame(&cases[i].frame, &cases[i].options, &cases[i].info, tensor,
                                         sizeof tensor, NULL),
                     ISONN_ERROR_ARGUMENT, cases[i].message);
        assert_int_equal(tensor[0], 42);
    }
}

static void test_writing_into_an_execution(void **state) {
    (void)state;
    isonn_model *model = NULL;
    isonn_program *program = NULL;
    isonn_execution *execution = NULL;
    assert_ok(isonn_model_load(PROJECT_DIR "/demo/shapes.tflite", NULL, &model));
    assert_ok(isonn_program_create(model, NULL, &program));
    assert_ok(isonn_execution_create(program, NULL, &execution));
    isonn_frame frame = {sizeof frame, ISONN_PIXELS_BGR, 1, 1, (uint8_t[]){1, 128, 255}, 2};
    assert_fails(isonn_write_frame(execution, 0, &frame, NULL, NULL), ISONN_ERROR_ARGUMENT,
                 "input 0");
    assert_int_not_equal(isonn_run(execution), ISONN_OK); /* a refused frame supplies nothing */
    frame.size = 3;
    assert_ok(isonn_write_frame(execution, 0, &frame, NULL, NULL));
    assert_ok(isonn_run(execution));
    void *input = NULL;
    assert_ok(isonn_input_data(execution, 0, &input));
    for (int i = 0; i < 32 * 32; i++)
        assert_memory_equal((int8_t *)input + 3 * i, ((int8_t[]){127, 0, -127}), 3);
    isonn_execution_release(execution);
    isonn_program_release(program);
    isonn_model_release(model);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_random_frames),
        cmocka_unit_test(test_every_level_is_stored_exactly),
        cmocka_unit_test(test_chroma_follows_the_rows),
        cmocka_unit_test(test_misuse_is_refused),
        cmocka_unit_test(test_writing_into_an_execution),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
