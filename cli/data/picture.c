#include "cli/data/picture.h"

#include "cli/frame/print.h"
#include "vision/tensor.h"

#include <string.h>

#define MID_LEVEL 127.5F
#define LETTERBOX_LEVEL 114 /* the gray that YOLO models are trained with */

const cli_option cli_picture_options[] = {
    {"mean", CLI_REALS, "M[,M,M]",
     "A pixel p from 0 to 255 becomes (p - mean) / std, for all channels or for each",
     .maximum = 3},
    {"std", CLI_REALS, "S[,S,S]", "See --mean. If every std is below 1, p runs from 0 to 1",
     .maximum = 3},
    {"fit", CLI_CHOICE, "stretch|letterbox|center",
     "How a picture of other proportions fills the input (default: stretch)"},
    {"filter", CLI_CHOICE, "area|bilinear", "How a picture shrinks (default: area)"},
    {"bgr", CLI_FLAG, NULL, "The model takes blue, green, red"},
    {0},
};

bool cli_is_png(const isn_mapping *file) {
    return file->size >= 4 && memcmp(file->data, "\x89PNG", 4) == 0;
}

bool cli_is_jpeg(const isn_mapping *file) {
    return file->size >= 3 && memcmp(file->data, "\xff\xd8\xff", 3) == 0;
}

isonn_status cli_create_picture(size_t width, size_t height, cli_array *picture) {
    ISN_REQUIRE(ISN_MAX(width, height) <= ISONN_MAX_FRAME_SIDE &&
                    (uint64_t)width * height <= CLI_MAX_PIXELS,
                ISONN_ERROR_LIMIT, "is %zu x %zu, past the limits of %d a side and %d pixels",
                width, height, ISONN_MAX_FRAME_SIDE, CLI_MAX_PIXELS);
    return cli_array_create(ISONN_UINT8, &ISN_SHAPE((int64_t)height, (int64_t)width, 3), picture);
}

static size_t tiff_number(const uint8_t *tiff, size_t offset, size_t bytes) {
    size_t value = 0;
    for (size_t i = 0; i < bytes; i++)
        value = value << 8 | tiff[offset + (tiff[0] == 'M' ? i : bytes - 1 - i)];
    return value;
}

int cli_exif_orientation(const uint8_t *tiff, size_t size) {
    enum {
        HEADER_BYTES = 8,
        ENTRY_BYTES = 12,
        VALUE_OFFSET = 8,
        ORIENTATION_TAG = 0x112
    };
    const size_t directory = size < HEADER_BYTES ? size : tiff_number(tiff, 4, 4);
    if (directory >= size || size - directory < 2)
        return 1;
    const size_t count =
        ISN_MIN(tiff_number(tiff, directory, 2), (size - directory - 2) / ENTRY_BYTES);
    for (size_t i = 0; i < count; i++) {
        const size_t entry = directory + 2 + i * ENTRY_BYTES;
        const size_t value = tiff_number(tiff, entry + VALUE_OFFSET, 2);
        if (tiff_number(tiff, entry, 2) == ORIENTATION_TAG && value >= 1 && value <= 8)
            return (int)value;
    }
    return 1;
}

static isonn_status convert(const cli_array *picture, const isonn_frame_options *options,
                            cli_array *array, isonn_frame_map *map) {
    const isonn_frame frame = {
        .struct_size = sizeof frame,
        .format = ISONN_PIXELS_RGB,
        .width = (int)picture->shape.dim[1],
        .height = (int)picture->shape.dim[0],
        .data = picture->data,
        .size = picture->bytes,
    };
    const isonn_tensor_info info = cli_array_info(array);
    return isonn_convert_frame(&frame, options, &info, array->buffer, array->bytes, map);
}

static isonn_status turn_upright(cli_array *picture, int orientation) {
    static const int rotations[] = {0, 0, 180, 180, 90, 90, 270, 270};
    static const bool mirrors[] = {false, true, false, true, true, false, true, false};
    const isonn_frame_options options = {
        .struct_size = sizeof options,
        .rotation = rotations[orientation - 1],
        .mirror = mirrors[orientation - 1],
    };
    const bool is_sideways = options.rotation % 180 != 0;
    cli_array stored = *picture;
    *picture = (cli_array){0};
    isonn_status status = cli_create_picture((size_t)stored.shape.dim[!is_sideways],
                                             (size_t)stored.shape.dim[is_sideways], picture);
    if (status == ISONN_OK)
        status = convert(&stored, &options, picture, NULL);
    cli_array_release(&stored);
    return status;
}

isonn_status cli_decode_picture(const isn_mapping *file, cli_array *picture) {
    *picture = (cli_array){0};
    CLI_REQUIRE_INPUT(cli_is_png(file) || cli_is_jpeg(file), "is not a PNG or JPEG picture");
    int orientation = 1;
    ISN_TRY((cli_is_png(file) ? cli_decode_png : cli_decode_jpeg)(file, picture, &orientation));
    return orientation == 1 ? ISONN_OK : turn_upright(picture, orientation);
}

isonn_status cli_read_picture(const char *path, cli_array *picture) {
    isn_mapping file;
    isonn_status status = isn_map_file(path, &file);
    if (status == ISONN_OK)
        status = cli_decode_picture(&file, picture);
    isn_unmap(&file);
    return status == ISONN_OK ? status : ISN_FAIL_AT(status, "%s", path);
}

static isonn_status read_channels(const cli_call *call, const char *name, float fallback,
                                  float channels[3]) {
    double values[3] = {fallback};
    const size_t count = cli_reals(call, name, values);
    CLI_REQUIRE_USAGE(count != 2, "--%s takes one number or three", name);
    for (size_t c = 0; c < 3; c++)
        channels[c] = (float)values[count == 3 ? c : 0];
    return ISONN_OK;
}

isonn_status cli_choose_normalization(const cli_call *call, const cli_input *input,
                                      cli_normalization *result) {
    static const cli_normalization imagenet = {{123.675F, 116.28F, 103.53F},
                                               {58.395F, 57.12F, 57.375F}};
    static const cli_normalization symmetric = {{MID_LEVEL, MID_LEVEL, MID_LEVEL},
                                                {MID_LEVEL, MID_LEVEL, MID_LEVEL}};
    const isonn_tensor_info *info = &input->info;
    const isn_shape shape = cli_info_shape(info);
    isn_picture_axes axes;
    ISN_TRY(isn_find_picture_axes(&shape, ISONN_LAYOUT_NONE, &axes));
    const bool is_channels_first =
        axes.channel >= 0 && axes.channel < axes.height && shape.dim[axes.channel] == 3;
    cli_normalization chosen = *result = (cli_normalization){0};
    if (cli_has(call, "mean") || cli_has(call, "std")) {
        ISN_TRY(read_channels(call, "mean", 0, chosen.mean));
        ISN_TRY(read_channels(call, "std", 1, chosen.std));
        const bool is_unit_range = chosen.std[0] < 1 && chosen.std[1] < 1 && chosen.std[2] < 1;
        for (size_t c = 0; c < 3; c++) {
            CLI_REQUIRE_USAGE(chosen.std[c] > 0, "--std must be above 0");
            chosen.mean[c] *= is_unit_range ? UINT8_MAX : 1;
            chosen.std[c] *= is_unit_range ? UINT8_MAX : 1;
        }
    } else if (isn_type_is_8bit(info->type) && !input->was_calibrated_so) {
        return ISONN_OK; /* calibration spread the pixels over the type's range */
    } else if (input->normalization.std[0] != 0) {
        chosen = input->normalization;
    } else if (isn_type_is_float(info->type) || info->scale_count > 0) {
        chosen = is_channels_first ? imagenet : symmetric;
        cli_note("input \"%s\" does not say how to scale pixels; assuming %s",
                 cli_name_text(info->name).text,
                 is_channels_first ? "--mean 0.485,0.456,0.406 --std 0.229,0.224,0.225"
                                   : "--mean 127.5 --std 127.5");
    }
    *result = chosen;
    return ISONN_OK;
}

isonn_status cli_picture_to_input(const cli_call *call, const cli_array *picture,
                                  const cli_input *input, cli_array *array, isonn_frame_map *map) {
    const cli_array wanted = cli_array_view(&input->info, NULL);
    isn_shape shape = wanted.shape;
    isn_picture_axes axes;
    if (isn_find_picture_axes(&shape, ISONN_LAYOUT_NONE, &axes) != ISONN_OK)
        return ISN_FAIL_AT(ISONN_ERROR_ARGUMENT, "is a picture, which input \"%s\" does not take",
                           input->info.name);
    const bool is_channels_first = axes.channel < axes.height;
    for (int axis = 0; axis < shape.rank; axis++)
        if (shape.dim[axis] == ISONN_UNKNOWN)
            shape.dim[axis] = axis == axes.height  ? picture->shape.dim[0]
                              : axis == axes.width ? picture->shape.dim[1]
                                                   : 1;
    isonn_frame_options options = {
        .struct_size = sizeof options,
        .fit = (isonn_fit)cli_choice(call, "fit", ISONN_FIT_STRETCH),
        .filter = (isonn_filter)cli_choice(call, "filter", ISONN_FILTER_AREA),
        .layout = is_channels_first ? ISONN_LAYOUT_NCHW : ISONN_LAYOUT_NHWC,
        .bgr = cli_has(call, "bgr"),
        .padding = {LETTERBOX_LEVEL, LETTERBOX_LEVEL, LETTERBOX_LEVEL},
    };
    cli_normalization chosen;
    ISN_TRY(cli_choose_normalization(call, input, &chosen));
    memcpy(options.mean, chosen.mean, sizeof chosen.mean);
    memcpy(options.std, chosen.std, sizeof chosen.std);
    ISN_TRY(cli_array_create(wanted.type, &shape, array));
    array->quant = wanted.quant;
    return convert(picture, &options, array, map);
}
