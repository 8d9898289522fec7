/* Pictures, as uint8 arrays of [height, width, 3] in RGB. Messages leave the file's name to the
 * caller, unless the function is given one. */
#ifndef CLI_DATA_PICTURE_H
#define CLI_DATA_PICTURE_H

#include "cli/data/input.h"

#define CLI_MAX_PIXELS 300000000

bool cli_is_png(const isn_mapping *file);
bool cli_is_jpeg(const isn_mapping *file);

/* Decodes a PNG or a JPEG, and turns it upright. Alpha is dropped, and 16 bits become 8. */
isonn_status cli_decode_picture(const isn_mapping *file, cli_array *picture);
isonn_status cli_read_picture(const char *path, cli_array *picture);

/* For an input that takes pictures. It is zeroed if the pixels are to fill the type's range. */
isonn_status cli_choose_normalization(const cli_call *call, const cli_input *input,
                                      cli_normalization *result);

/* Resizes and normalizes as the options say. `map` may be NULL. */
isonn_status cli_picture_to_input(const cli_call *call, const cli_array *picture,
                                  const cli_input *input, cli_array *array, isonn_frame_map *map);

/* With a palette of 256 RGB colors, the picture is [height, width] of indices into it. */
isonn_status cli_write_png(cli_call *call, const char *path, const cli_array *picture,
                           const uint8_t *palette);

/* For the decoders, which also give the EXIF orientation, from 1 to 8. */
isonn_status cli_decode_png(const isn_mapping *file, cli_array *picture, int *orientation);
isonn_status cli_decode_jpeg(const isn_mapping *file, cli_array *picture, int *orientation);
isonn_status cli_create_picture(size_t width, size_t height, cli_array *picture);
/* `tiff` is an EXIF block from its byte-order mark. A damaged one gives 1: upright. */
int cli_exif_orientation(const uint8_t *tiff, size_t size);

#endif
