/* What libtensorflowlite_c.so adds to a run on one thread: tflite_layer MODEL. Each side copies its
 * first input in and its first output out, and they take turns. */
#include "base/thread.h"
#include "isonn/isonn.h"
#include "tflite_c.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    ROUNDS = 301
};

typedef struct contest {
    isonn_execution *execution;
    TfLiteInterpreter *interpreter;
    unsigned char *input, *output;
    size_t input_size, output_size;
} contest;

static void require(bool condition) {
    if (condition)
        return;
    fprintf(stderr, "tflite_layer: the model does not run. %s\n", isonn_error_message());
    exit(1);
}

static double time_direct(const contest *self) {
    const uint64_t start = isn_clock_ns();
    require(!isonn_write_input(self->execution, 0, self->input, self->input_size) &&
            !isonn_run(self->execution) &&
            !isonn_read_output(self->execution, 0, self->output, self->output_size));
    return (double)(isn_clock_ns() - start);
}

static double time_layered(const contest *self) {
    const uint64_t start = isn_clock_ns();
    require(!TfLiteTensorCopyFromBuffer(TfLiteInterpreterGetInputTensor(self->interpreter, 0),
                                        self->input, self->input_size) &&
            !TfLiteInterpreterInvoke(self->interpreter) &&
            !TfLiteTensorCopyToBuffer(TfLiteInterpreterGetOutputTensor(self->interpreter, 0),
                                      self->output, self->output_size));
    return (double)(isn_clock_ns() - start);
}

static int compare_times(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void measure(contest self) {
    self.input_size = TfLiteTensorByteSize(TfLiteInterpreterGetInputTensor(self.interpreter, 0));
    self.output_size = TfLiteTensorByteSize(TfLiteInterpreterGetOutputTensor(self.interpreter, 0));
    self.input = calloc(self.input_size + self.output_size, 1);
    require(self.input);
    self.output = self.input + self.input_size;
    double direct[ROUNDS], added[ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        direct[round] = time_direct(&self);
        added[round] = time_layered(&self) - direct[round];
    }
    qsort(direct, ROUNDS, sizeof *direct, compare_times);
    qsort(added, ROUNDS, sizeof *added, compare_times);
    printf("a run takes %.2f us, and the layer adds %+.2f us, %+.2f%%\n", direct[ROUNDS / 2] / 1e3,
           added[ROUNDS / 2] / 1e3, 100 * added[ROUNDS / 2] / direct[ROUNDS / 2]);
    free(self.input);
}

int main(int argc, char **argv) {
    if (argc != 2) {
        fprintf(stderr, "usage: tflite_layer MODEL\n");
        return 2;
    }
    const isonn_program_options one_thread = {.struct_size = sizeof one_thread, .threads = 1};
    isonn_model *model;
    isonn_program *program;
    contest self = {0};
    require(!isonn_model_load(argv[1], NULL, &model));
    require(!isonn_program_create(model, &one_thread, &program));
    require(!isonn_execution_create(program, NULL, &self.execution));
    TfLiteModel *wrapped = TfLiteModelCreateFromFile(argv[1]);
    self.interpreter = TfLiteInterpreterCreate(wrapped, NULL);
    require(self.interpreter && !TfLiteInterpreterAllocateTensors(self.interpreter));
    measure(self);
    TfLiteInterpreterDelete(self.interpreter);
    TfLiteModelDelete(wrapped);
    isonn_execution_release(self.execution);
    isonn_program_release(program);
    isonn_model_release(model);
    return 0;
}
