/* A double-buffered camera loop: camera_loop MODEL
 *
 * Two executions share one program. While one runs, the next frame goes into the other. */
#include "check.h"

#include <isonn/vision.h>

#include <string.h>

enum {
    WIDTH = 320,
    HEIGHT = 240,
    STRIDE = 384,
    FRAME_COUNT = 8,
    MAX_CLASSES = 32768
};

typedef struct lane {
    isonn_execution *execution;
    size_t class_count;
    float scores[MAX_CLASSES];
} lane;

/* Stands for the camera: an NV12 frame of a bright square that moves to the right. */
static isonn_frame capture(int number) {
    static unsigned char pixels[STRIDE * HEIGHT * 3 / 2];
    memset(pixels, 40, STRIDE * HEIGHT);
    memset(pixels + STRIDE * HEIGHT, 128, STRIDE * HEIGHT / 2);
    for (int y = 60; y < 180; y++)
        memset(pixels + y * STRIDE + 80 + 2 * number, 220, 120);
    return (isonn_frame){.struct_size = sizeof(isonn_frame),
                         .format = ISONN_PIXELS_NV12,
                         .width = WIDTH,
                         .height = HEIGHT,
                         .data = pixels,
                         .size = sizeof pixels,
                         .stride = STRIDE};
}

static void open_lane(isonn_program *program, lane *opened) {
    const isonn_buffer output = {.struct_size = sizeof output,
                                 .data = opened->scores,
                                 .size = sizeof opened->scores,
                                 .type = ISONN_FLOAT32};
    isonn_tensor_info info = {.struct_size = sizeof info};
    check(isonn_execution_create(program, NULL, &opened->execution));
    check(isonn_bind_output(opened->execution, 0, &output));
    check(isonn_output_info(opened->execution, 0, &info));
    opened->class_count = info.bytes * 8 / isonn_type_bits(info.type);
}

static void report(const lane *finished, int number) {
    check(isonn_wait(finished->execution, ISONN_FOREVER));
    size_t best = 0;
    for (size_t i = 1; i < finished->class_count; i++)
        best = finished->scores[i] > finished->scores[best] ? i : best;
    printf("frame %d: class %zu\n", number, best);
}

int main(int argc, char **argv) {
    if (argc != 2) {
        fprintf(stderr, "usage: camera_loop MODEL\n");
        return 2;
    }
    isonn_model *model;
    isonn_program *program;
    static lane lanes[2];
    check(isonn_model_load(argv[1], NULL, &model));
    check(isonn_program_create(model, NULL, &program));
    open_lane(program, &lanes[0]);
    open_lane(program, &lanes[1]);

    const isonn_frame_options options = {.struct_size = sizeof options, .fit = ISONN_FIT_CENTER};
    for (int number = 0; number <= FRAME_COUNT; number++) {
        if (number < FRAME_COUNT) {
            isonn_execution *execution = lanes[number % 2].execution;
            const isonn_frame frame = capture(number);
            check(isonn_write_frame(execution, 0, &frame, &options, NULL));
            check(isonn_start(execution, NULL, NULL));
        }
        if (number > 0)
            report(&lanes[(number - 1) % 2], number - 1);
    }

    isonn_execution_release(lanes[0].execution);
    isonn_execution_release(lanes[1].execution);
    isonn_program_release(program);
    isonn_model_release(model);
    return 0;
}
