/* Checking an operation's operands against its signatures.
 *
 * Signatures are separated by ';', and each is INPUTS>OUTPUTS, with a letter for each operand. A
 * count may come before a letter, and '*' after it allows more. The list may end at a '|'.
 *
 *   T  the first T's type, which is one of the definition's    S  T, with its quantization too
 *   W  weights: T, or per channel if T is quantized            C  a bias: T, or else int32
 *   R  boxes: T, or else unsigned 16 bits                      A  anchors: T, or else signed 16
 *   I  a tensor of int32                                       B  of bools
 *   H  of signed 16 bits                                       Y  of symmetric 8 bits
 *   F  of floats                                               Q  of asymmetric 8 bits
 *   f  a float scalar as wide as a float T                     v  f, or int32 if T is quantized
 *   i, b, m  an int32, a bool, a model                         .  anything but a model */
#include "ops/op.h"

#include <stdlib.h>
#include <string.h>

static const isnn_definition *const groups[] = {
    isnn_elementwise_ops, isnn_reducing_ops, isnn_window_ops, isnn_moving_ops,
    isnn_recurrent_ops,   isnn_control_ops,  isnn_region_ops, isnn_box_ops};

typedef struct matcher {
    const ANeuralNetworksModel *model;
    unsigned allowed;
    const isnn_type *first; /* the first T */
} matcher;

static unsigned types_for(const matcher *self, char letter) {
    const unsigned main = self->first ? 1U << self->first->code : self->allowed;
    const bool is_float = main & ISNN_FLOATS;
    const unsigned real =
        main == ISNN_TYPE(TENSOR_FLOAT16) ? ISNN_TYPE(FLOAT16) : ISNN_TYPE(FLOAT32);
    switch (letter) {
    case 'T':
    case 'S': return main;
    case 'W': return is_float ? main : main | ISNN_TYPE(TENSOR_QUANT8_SYMM_PER_CHANNEL);
    case 'C': return is_float ? main : ISNN_INTS;
    case 'R': return is_float ? main : ISNN_TYPE(TENSOR_QUANT16_ASYMM);
    case 'A': return is_float ? main : ISNN_TYPE(TENSOR_QUANT16_SYMM);
    case 'I': return ISNN_INTS;
    case 'B': return ISNN_BOOLS;
    case 'H': return ISNN_TYPE(TENSOR_QUANT16_SYMM);
    case 'Y': return ISNN_TYPE(TENSOR_QUANT8_SYMM);
    case 'F': return ISNN_FLOATS;
    case 'Q': return ISNN_BYTES;
    case 'i': return ISNN_TYPE(INT32);
    case 'b': return ISNN_TYPE(BOOL);
    case 'm': return ISNN_TYPE(MODEL);
    case 'f': return real;
    case 'v': return is_float ? real : ISNN_TYPE(INT32);
    default: return ~ISNN_TYPE(MODEL);
    }
}

/* Takes the next operand of the list, if it fits the letter. */
static bool take(matcher *self, char letter, isnn_list *list) {
    if (list->count == 0)
        return false;
    const isnn_type *type = &isnn_listed(self->model, *list, 0)->type;
    if (!(types_for(self, letter) >> type->code & 1))
        return false;
    if (letter == 'T' && self->allowed & ISNN_4D && type->shape.rank > 4)
        return false;
    if (letter == 'T' && !self->first)
        self->first = type;
    if (letter == 'S' && self->first && type->code != ANEURALNETWORKS_TENSOR_INT32 &&
        !isnn_same_encoding(self->first, type))
        return false;
    *list = (isnn_list){list->operands + 1, list->count - 1};
    return true;
}

static bool matches(matcher *self, const char *pattern, isnn_list list) {
    while (!strchr(">;", *pattern)) {
        if (*pattern == '|' && list.count == 0)
            return true;
        char *letter;
        const long count = strtol(pattern + (*pattern == '|'), &letter, 10);
        for (long i = 0; i < (count ? count : 1); i++)
            if (!take(self, *letter, &list))
                return false;
        const bool repeats = letter[1] == '*';
        while (repeats && take(self, *letter, &list)) {
        }
        pattern = letter + 1 + repeats;
    }
    return list.count == 0;
}

static const isnn_definition *find_definition(int32_t code) {
    for (size_t i = 0; i < sizeof groups / sizeof *groups; i++)
        for (const isnn_definition *row = groups[i]; row->signatures; row++)
            if (row->code == code)
                return row;
    return NULL;
}

int isnn_match_signature(const ANeuralNetworksModel *model, int32_t code,
                         isnn_operation *operation) {
    const isnn_definition *definition = operation->definition = find_definition(code);
    ISNN_REQUIRE_DATA(definition, "there is no operation type %d", code);
    for (const char *next = definition->signatures; next; operation->form++) {
        next += *next == ';';
        matcher self = {model, definition->types};
        if (matches(&self, next, operation->inputs) &&
            matches(&self, strchr(next, '>') + 1, operation->outputs))
            return 0;
        next = strchr(next, ';');
    }
    isnn_log("operation %u, of type %d, does not take operands of that number, type, rank or "
             "quantization",
             model->operation_count, code);
    return ANEURALNETWORKS_BAD_DATA;
}
