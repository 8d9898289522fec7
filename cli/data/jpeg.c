#include "cli/data/optional.h"
#include "cli/data/picture.h"

#ifdef CLI_HAS_JPEG

#include <setjmp.h>
#include <stdio.h>
#include <string.h>

#include <jpeglib.h>

#include <jerror.h>

#if JPEG_LIB_VERSION >= 90
#define LIBRARY_FILE "libjpeg.so.9"
#elif JPEG_LIB_VERSION >= 80
#define LIBRARY_FILE "libjpeg.so.8"
#else
#define LIBRARY_FILE "libjpeg.so.62"
#endif

#define EXIF_MARKER (JPEG_APP0 + 1)
#define EXIF_PREFIX "Exif\0"

/* clang-format off */
#define FUNCTIONS(ROW) \
    ROW(jpeg_std_error) \
    ROW(jpeg_CreateDecompress) \
    ROW(jpeg_destroy_decompress) \
    ROW(jpeg_mem_src) \
    ROW(jpeg_save_markers) \
    ROW(jpeg_read_header) \
    ROW(jpeg_start_decompress) \
    ROW(jpeg_read_scanlines)
/* clang-format on */

static struct functions { FUNCTIONS(CLI_FUNCTION) } libjpeg;
static const isn_symbol symbols[] = {FUNCTIONS(CLI_SYMBOL)};
static cli_library library = {LIBRARY_FILE, symbols, ISN_COUNT_OF(symbols), &libjpeg};

typedef struct decoder {
    struct jpeg_decompress_struct jpeg; /* first, so that callbacks find the rest */
    struct jpeg_error_mgr errors;
    jmp_buf failure;
} decoder;

static void fail(j_common_ptr jpeg) {
    char message[JMSG_LENGTH_MAX];
    jpeg->err->format_message(jpeg, message);
    isn_error_set("is a damaged or unsupported JPEG: %s", message);
    longjmp(((decoder *)jpeg)->failure, 1);
}

/* After most warnings, libjpeg would go on and make the missing pixels up. */
static void warn(j_common_ptr jpeg, int level) {
    const int code = jpeg->err->msg_code;
    const bool is_harmless = code == JWRN_EXTRANEOUS_DATA || code == JWRN_JFIF_MAJOR ||
                             code == JWRN_ADOBE_XFORM || code == JWRN_NOT_SEQUENTIAL;
    if (level < 0 && !is_harmless)
        fail(jpeg);
}

/* JPEG files hold their inks inverted, as Adobe's programs write them. */
static void convert_inks(const uint8_t *inks, size_t width, uint8_t *rgb) {
    for (size_t x = 0; x < width; x++)
        for (size_t c = 0; c < 3; c++)
            rgb[3 * x + c] = (uint8_t)((inks[4 * x + c] * inks[4 * x + 3] + 127) / UINT8_MAX);
}

static isonn_status read_pixels(j_decompress_ptr jpeg, cli_array *picture, int *orientation) {
    libjpeg.jpeg_save_markers(jpeg, EXIF_MARKER, UINT16_MAX);
    libjpeg.jpeg_read_header(jpeg, TRUE);
    const size_t prefix = sizeof EXIF_PREFIX;
    for (jpeg_saved_marker_ptr marker = jpeg->marker_list; marker; marker = marker->next)
        if (marker->data_length > prefix && memcmp(marker->data, EXIF_PREFIX, prefix) == 0)
            *orientation =
                cli_exif_orientation(marker->data + prefix, marker->data_length - prefix);
    const size_t width = jpeg->image_width;
    ISN_TRY(cli_create_picture(width, jpeg->image_height, picture));

    const bool has_inks = jpeg->out_color_space == JCS_CMYK;
    jpeg->out_color_space = has_inks ? JCS_CMYK : JCS_RGB;
    libjpeg.jpeg_start_decompress(jpeg);
    JSAMPARRAY inks = jpeg->mem->alloc_sarray((j_common_ptr)jpeg, JPOOL_IMAGE, 4 * width, 1);
    while (jpeg->output_scanline < jpeg->output_height) {
        JSAMPROW row = (JSAMPROW)picture->buffer + jpeg->output_scanline * width * 3;
        libjpeg.jpeg_read_scanlines(jpeg, has_inks ? inks : &row, 1);
        if (has_inks)
            convert_inks(inks[0], width, row);
    }
    return ISONN_OK;
}

static isonn_status try_to_read(decoder *state, const isn_mapping *file, cli_array *picture,
                                int *orientation) {
    if (setjmp(state->failure))
        return ISONN_ERROR_ARGUMENT;
    libjpeg.jpeg_CreateDecompress(&state->jpeg, JPEG_LIB_VERSION, sizeof state->jpeg);
    libjpeg.jpeg_mem_src(&state->jpeg, file->data, file->size);
    return read_pixels(&state->jpeg, picture, orientation);
}

isonn_status cli_decode_jpeg(const isn_mapping *file, cli_array *picture, int *orientation) {
    ISN_TRY(cli_open_library(&library));
    decoder state = {0};
    state.jpeg.err = libjpeg.jpeg_std_error(&state.errors);
    state.errors.error_exit = fail;
    state.errors.emit_message = warn;
    const isonn_status status = try_to_read(&state, file, picture, orientation);
    libjpeg.jpeg_destroy_decompress(&state.jpeg);
    return status;
}

#else

isonn_status cli_decode_jpeg(const isn_mapping *file, cli_array *picture, int *orientation) {
    (void)file, (void)picture, (void)orientation;
    return CLI_BUILT_WITHOUT("libjpeg", "libjpeg-dev");
}

#endif
