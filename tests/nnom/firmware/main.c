/* Runs weights.h as NNoM's interface does and as compiled, then prints a hash of random models. */
#include "board.h"
#include "net.h"
#include "stacks.h"
#include "weights.h"

#ifndef __arm__
#define board_print(text) fputs(text, stdout)
#define board_print_number(value) printf("%ld", (long)(value))
#endif

static char memory[1 << 16], arena[NET_ARENA_BYTES] __attribute__((aligned(16)));

int main(void) {
    /* It rises by at most 9 and then 20, and falls by 6 and 30; the biases add 1 to falls thrice.
     */
    const int8_t signal[] = {1, 10, 4, 24, -6}, wanted[] = {29, 39};
    nnom_set_static_buf(memory, sizeof memory);
    memcpy(nnom_input_data, signal, sizeof signal);
    if (model_run(nnom_model_create()) != NN_SUCCESS || memcmp(nnom_output_data, wanted, 2) != 0)
        return 1;
    net_init(arena);
    memcpy(net_input(arena, 0), signal, sizeof signal);
    if (net_run(arena) != 0 || memcmp(net_output(arena, 0), wanted, 2) != 0)
        return 2;
    uint32_t hash = 0;
    for (uint32_t seed = 0; seed < 200; seed++) {
        nnom_model_t model;
        nnom_set_static_buf(memory, sizeof memory);
        make_stack(&model, seed, STACK_ALL_KINDS);
        fill_stack_input();
        if (model_run(&model) != NN_SUCCESS)
            return 3;
        for (size_t i = 0; i < tensor_size(model.tail->out->tensor); i++)
            hash = hash * 16777619U ^ (uint8_t)stack_output[i];
    }
    board_print_number((int32_t)hash);
    board_print("\n");
    return 0;
}
