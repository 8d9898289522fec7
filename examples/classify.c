/* Classifies a picture: classify MODEL PICTURE.png */
#include "check.h"

#include <isonn/vision.h>

#include <png.h>

enum {
    MAX_CLASSES = 32768
};

static isonn_frame read_png(const char *path) {
    png_image image = {.version = PNG_IMAGE_VERSION};
    void *pixels = NULL;
    size_t size = 0;
    if (png_image_begin_read_from_file(&image, path)) {
        image.format = PNG_FORMAT_RGB;
        size = (size_t)image.width * image.height * 3;
        pixels = calloc(size, 1);
    }
    if (!pixels || !png_image_finish_read(&image, NULL, pixels, 0, NULL)) {
        fprintf(stderr, "%s: %s\n", path, image.message);
        exit(1);
    }
    return (isonn_frame){.struct_size = sizeof(isonn_frame),
                         .format = ISONN_PIXELS_RGB,
                         .width = (int)image.width,
                         .height = (int)image.height,
                         .data = pixels,
                         .size = size};
}

int main(int argc, char **argv) {
    if (argc != 3) {
        fprintf(stderr, "usage: classify MODEL PICTURE.png\n");
        return 2;
    }
    isonn_model *model;
    isonn_program *program;
    isonn_execution *execution;
    check(isonn_model_load(argv[1], NULL, &model));
    check(isonn_program_create(model, NULL, &program));
    check(isonn_execution_create(program, NULL, &execution));

    /* The picture is resized to the input. The scores arrive as floats, whatever the model's type.
     */
    static float scores[MAX_CLASSES];
    const isonn_frame picture = read_png(argv[2]);
    const isonn_buffer output = {
        .struct_size = sizeof output, .data = scores, .size = sizeof scores, .type = ISONN_FLOAT32};
    check(isonn_write_frame(execution, 0, &picture, NULL, NULL));
    check(isonn_bind_output(execution, 0, &output));
    check(isonn_run(execution));

    isonn_tensor_info info = {.struct_size = sizeof info};
    check(isonn_output_info(execution, 0, &info));
    size_t best = 0;
    for (size_t i = 1; i < info.bytes * 8 / isonn_type_bits(info.type); i++)
        best = scores[i] > scores[best] ? i : best;
    printf("class %zu, score %.2f\n", best, scores[best]);

    free((void *)picture.data);
    isonn_execution_release(execution);
    isonn_program_release(program);
    isonn_model_release(model);
    return 0;
}
