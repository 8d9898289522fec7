/* Seeded random models, made through NNoM's interface alone. */
#ifndef ISN_TESTS_NNOM_STACKS_H
#define ISN_TESTS_NNOM_STACKS_H

#include "nnom.h"

#define STACK_MOST_BYTES 4096

typedef enum stack_kind {
    STACK_CONV,
    STACK_DEPTHWISE,
    STACK_TRANSPOSED,
    STACK_DENSE,
    STACK_POOL,
    STACK_SUM_POOL,
    STACK_ACTIVATION,
    STACK_ARITHMETIC,
    STACK_CONCAT,
    STACK_PAD,
    STACK_CROP,
    STACK_UPSAMPLE,
    STACK_STRETCH, /* upsampling by unequal factors */
    STACK_RESHAPE,
    STACK_SOFTMAX,
    STACK_RNN,
    STACK_KINDS
} stack_kind;

#define STACK_ALL_KINDS ((1U << STACK_KINDS) - 1)

extern int8_t stack_input[STACK_MOST_BYTES], stack_output[STACK_MOST_BYTES];

/* Makes and compiles a model of the kinds in the mask. It replaces the weights of the last one. */
nnom_status_t make_stack(nnom_model_t *model, uint32_t seed, unsigned kinds);
void fill_stack_input(void);

#endif
