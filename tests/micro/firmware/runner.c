/* Runs the model `net` on each record of inputs.bin: a byte that asks for a reset, then each input.
 * The outputs go to outputs.bin. With EMPTY it has no model, which measures the rest. */
#include "board.h"
#include "net.h"
#include "sizes.h"

#define GUARD_BYTES 256
#define GUARD 0x5a

static unsigned char memory[GUARD_BYTES + NET_ARENA_BYTES + GUARD_BYTES]
    __attribute__((aligned(16)));

#ifdef EMPTY
#define net_init(arena) (void)(arena)
#define net_run(arena) 0
#define net_input(arena, i) (arena)
#define net_output(arena, j) (arena)
#endif

#ifdef NET_PROFILE
static uint32_t began, counts[NET_LAYER_COUNT];

void net_layer_begin(int layer) {
    (void)layer;
    began = board_instructions();
}

void net_layer_end(int layer) {
    counts[layer] += board_instructions() - began;
}
#endif

static void report(const char *name, uint32_t value) {
    board_print(name);
    board_print(" ");
    board_print_number((int32_t)value);
    board_print("\n");
}

int main(void) {
    unsigned char *arena = memory + GUARD_BYTES;
    const int inputs = board_open("inputs.bin", 0), outputs = board_open("outputs.bin", 1);
    for (size_t i = 0; i < sizeof memory; i++)
        memory[i] = GUARD;
    for (char resets; board_read(inputs, &resets, 1) == 1;) {
        if (resets)
            net_init(arena);
        for (int i = 0; i < NET_INPUT_COUNT; i++)
            board_read(inputs, net_input(arena, i), input_bytes[i]);
        board_paint_stack();
        board_start_stopwatch();
        const int status = net_run(arena);
        const uint32_t instructions = board_instructions(), stack = board_stack_used();
        if (status != 0)
            return 1;
        report("instructions", instructions);
        report("stack", stack);
        for (int j = 0; j < NET_OUTPUT_COUNT; j++)
            board_write(outputs, net_output(arena, j), output_bytes[j]);
#ifdef NET_PROFILE
        for (int layer = 0; layer < NET_LAYER_COUNT; counts[layer++] = 0)
            report(net_layer_names[layer], counts[layer]);
#endif
    }
    for (size_t i = 0; i < GUARD_BYTES; i++)
        if (memory[i] != GUARD || arena[NET_ARENA_BYTES + i] != GUARD)
            return 2;
    return 0;
}
