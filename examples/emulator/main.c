/* Runs a model once on the host's files input0, input1 and so on, and prints its outputs as they
 * are stored. run.sh writes the-model.h, which names the model and lists its tensors. */
#include "board.h"
#include "the-model.h"

#include <string.h>

#define NPY_START "\x93NUMPY\x01"
#define NPY_START_BYTES 10 /* with the minor version, and the length of the header */
#define MOST_SHOWN 64
#define MILLION 1000000

/* As NumPy names a type's kind. */
#define KIND_OF(type) ((type)0.5 > 0 ? 'f' : (type)(-1) > 0 ? 'u' : 'i')

static unsigned char arena[MODEL_SIZE(ARENA_BYTES)] __attribute__((aligned(16)));

static void print_figure(const char *before, int32_t value, const char *after) {
    board_print(before);
    board_print_number(value);
    board_print(after);
}

/* Opens a file at its values, or returns -1 if it is an .npy of another type or order. */
static int open_values(const char *path, char kind, size_t size) {
    char header[256] = "";
    const int file = board_open(path, 0);
    board_read(file, header, NPY_START_BYTES);
    if (strcmp(header, NPY_START) != 0)
        return board_open(path, 0);
    const size_t length = (uint8_t)header[8] + 256U * (uint8_t)header[9];
    if (length >= sizeof header || board_read(file, header, length) != length)
        return -1;
    const char type[] = {size == 1 ? '|' : '<', kind, (char)('0' + size), '\0'};
    const int fits = strstr(header, type) || (size == 1 && kind == 'u' && strstr(header, "|b1"));
    return fits && !strstr(header, "True") ? file : -1;
}

static int load(int index, const char *path, char kind, size_t size, size_t bytes) {
    const int file = open_values(path, kind, size);
    char more;
    if (file >= 0 && board_read(file, MODEL(input)(arena, index), bytes) == bytes &&
        board_read(file, &more, 1) == 0)
        return 1;
    print_figure("input ", index, " must hold ");
    print_figure("", (int32_t)(bytes / size), " values in C order, of type ");
    print_figure(kind == 'f' ? "float" : kind == 'u' ? "uint" : "int", (int32_t)size * 8, "\n");
    return 0;
}

static void print_real(double value) {
    board_print(value < 0 ? " -" : " ");
    value = value < 0 ? -value : value;
    if (!(value < INT32_MAX)) {
        board_print(value > 0 ? "huge" : "nan");
        return;
    }
    const int64_t millionths = (int64_t)(value * MILLION + 0.5);
    print_figure("", (int32_t)(millionths / MILLION), ".");
    for (int32_t place = MILLION / 10; place > 0; place /= 10)
        board_print_number((int32_t)(millionths / place % 10));
}

#define LOAD(i)                                                                                    \
    if (!load(i, "input" #i, KIND_OF(MODEL(input##i##_t)), sizeof(MODEL(input##i##_t)),            \
              MODEL_SIZE(INPUT##i##_BYTES)))                                                       \
        return 1;

#define SHOW(j)                                                                                    \
    {                                                                                              \
        const MODEL(output##j##_t) *values = MODEL(output)(arena, j);                              \
        int32_t best = 0;                                                                          \
        board_print("output " #j ":");                                                             \
        for (int32_t i = 0; i < MODEL_SIZE(OUTPUT##j##_ELEMENTS); i++) {                           \
            best = values[i] > values[best] ? i : best;                                            \
            if (i >= MOST_SHOWN)                                                                   \
                board_print(i == MOST_SHOWN ? " ..." : "");                                        \
            else if (KIND_OF(MODEL(output##j##_t)) == 'f')                                         \
                print_real((double)values[i]);                                                     \
            else                                                                                   \
                print_figure(" ", (int32_t)values[i], "");                                         \
        }                                                                                          \
        print_figure("\n  the largest is at index ", best, "\n");                                  \
    }

int main(void) {
    if (GIVEN_INPUTS != MODEL_SIZE(INPUT_COUNT)) {
        print_figure("give one file for each input: the model has ", MODEL_SIZE(INPUT_COUNT), "\n");
        return 2;
    }
    MODEL(init)(arena);
    EACH_INPUT(LOAD)
    board_paint_stack();
    board_start_stopwatch();
    const int status = MODEL(run)(arena);
    const uint32_t instructions = board_instructions(), stack = board_stack_used();
    if (status != 0) {
        print_figure("the run failed with ", status, "\n");
        return 1;
    }
    EACH_OUTPUT(SHOW)
    print_figure("", (int32_t)instructions, " instructions (not cycles), ");
    print_figure("arena ", MODEL_SIZE(ARENA_BYTES), " bytes, ");
    print_figure("stack ", (int32_t)stack, " bytes\n");
    return 0;
}
