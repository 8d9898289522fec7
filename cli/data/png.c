#include "cli/data/optional.h"
#include "cli/data/picture.h"
#include "cli/frame/files.h"

#ifdef CLI_HAS_PNG

#include <png.h>
#include <setjmp.h>
#include <string.h>

/* clang-format off */
#define FUNCTIONS(ROW) \
    ROW(png_create_read_struct) \
    ROW(png_create_info_struct) \
    ROW(png_destroy_read_struct) \
    ROW(png_get_error_ptr) \
    ROW(png_set_read_fn) \
    ROW(png_read_info) \
    ROW(png_read_update_info) \
    ROW(png_read_row) \
    ROW(png_get_image_width) \
    ROW(png_get_image_height) \
    ROW(png_get_eXIf_1) \
    ROW(png_set_expand) \
    ROW(png_set_scale_16) \
    ROW(png_set_strip_alpha) \
    ROW(png_set_gray_to_rgb) \
    ROW(png_set_interlace_handling) \
    ROW(png_image_write_to_stdio)
/* clang-format on */

static struct functions { FUNCTIONS(CLI_FUNCTION) } libpng;
static const isn_symbol symbols[] = {FUNCTIONS(CLI_SYMBOL)};
static cli_library library = {"libpng16.so.16", symbols, ISN_COUNT_OF(symbols), &libpng};

typedef struct decoder {
    png_structp png;
    png_infop info;
    const isn_mapping *file;
    size_t position;
    jmp_buf failure;
} decoder;

static void fail(png_structp png, png_const_charp message) {
    isn_error_set("is a damaged PNG: %s", message);
    longjmp(((decoder *)libpng.png_get_error_ptr(png))->failure, 1);
}

/* Warnings are about chunks that do not hold pixels. */
static void ignore(png_structp png, png_const_charp message) {
    (void)png;
    (void)message;
}

static void read_bytes(png_structp png, png_bytep bytes, size_t count) {
    decoder *state = libpng.png_get_error_ptr(png);
    if (count > state->file->size - state->position)
        fail(png, "it is cut short");
    memcpy(bytes, state->file->data + state->position, count);
    state->position += count;
}

static isonn_status read_pixels(decoder *state, cli_array *picture, int *orientation) {
    png_structp png = state->png;
    libpng.png_set_read_fn(png, state, read_bytes);
    libpng.png_read_info(png, state->info);
    const size_t width = libpng.png_get_image_width(png, state->info);
    const size_t height = libpng.png_get_image_height(png, state->info);
    ISN_TRY(cli_create_picture(width, height, picture));
    png_uint_32 exif_size = 0;
    png_bytep exif = NULL;
    if (libpng.png_get_eXIf_1(png, state->info, &exif_size, &exif))
        *orientation = cli_exif_orientation(exif, exif_size);

    libpng.png_set_expand(png);
    libpng.png_set_scale_16(png);
    libpng.png_set_strip_alpha(png);
    libpng.png_set_gray_to_rgb(png);
    const int passes = libpng.png_set_interlace_handling(png);
    libpng.png_read_update_info(png, state->info);
    for (int pass = 0; pass < passes; pass++)
        for (size_t y = 0; y < height; y++)
            libpng.png_read_row(png, (png_bytep)picture->buffer + y * width * 3, NULL);
    return ISONN_OK;
}

static isonn_status try_to_read(decoder *state, cli_array *picture, int *orientation) {
    if (setjmp(state->failure))
        return ISONN_ERROR_ARGUMENT;
    state->png = libpng.png_create_read_struct(PNG_LIBPNG_VER_STRING, state, fail, ignore);
    state->info = libpng.png_create_info_struct(state->png);
    return state->info ? read_pixels(state, picture, orientation) : ISN_OUT_OF_MEMORY();
}

isonn_status cli_decode_png(const isn_mapping *file, cli_array *picture, int *orientation) {
    ISN_TRY(cli_open_library(&library));
    decoder state = {.file = file};
    const isonn_status status = try_to_read(&state, picture, orientation);
    libpng.png_destroy_read_struct(&state.png, &state.info, NULL);
    return status;
}

static isonn_status encode(FILE *stream, const cli_array *picture, const uint8_t *palette) {
    ISN_TRY(cli_open_library(&library));
    png_image image = {
        .version = PNG_IMAGE_VERSION,
        .width = (png_uint_32)picture->shape.dim[1],
        .height = (png_uint_32)picture->shape.dim[0],
        .format = palette ? PNG_FORMAT_RGB_COLORMAP : PNG_FORMAT_RGB,
        .colormap_entries = palette ? UINT8_MAX + 1 : 0,
    };
    const bool is_done =
        libpng.png_image_write_to_stdio(&image, stream, 0, picture->data, 0, palette);
    /* Closing the file gives a failed write its cause. */
    ISN_REQUIRE(is_done || ferror(stream), ISONN_ERROR_IO, "%s", image.message);
    return ISONN_OK;
}

#else

isonn_status cli_decode_png(const isn_mapping *file, cli_array *picture, int *orientation) {
    (void)file, (void)picture, (void)orientation;
    return CLI_BUILT_WITHOUT("libpng", "libpng-dev");
}

static isonn_status encode(FILE *stream, const cli_array *picture, const uint8_t *palette) {
    (void)stream, (void)picture, (void)palette;
    return CLI_BUILT_WITHOUT("libpng", "libpng-dev");
}

#endif

isonn_status cli_write_png(cli_call *call, const char *path, const cli_array *picture,
                           const uint8_t *palette) {
    FILE *stream = NULL;
    ISN_TRY(cli_create_file(call, path, &stream));
    const isonn_status status = encode(stream, picture, palette);
    return status == ISONN_OK ? cli_close_file(call, stream) : ISN_FAIL_AT(status, "%s", path);
}
