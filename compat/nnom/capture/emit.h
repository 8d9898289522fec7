/* NNoM's integer arithmetic, as operators of the builder. Every int8 and int16 value has a scale of
 * 1, since NNoM shifts by what it is told, whatever the Q formats. int32 values are plain. */
#ifndef ISN_NNOM_EMIT_H
#define ISN_NNOM_EMIT_H

#include "../src/nnom_internal.h"
#include "isonn/builder.h"

/* After a failure, each function does nothing and returns ISONN_NO_TENSOR. */
typedef struct isn_emitter {
    isonn_builder *builder;
    isonn_status status;
    const char *cause; /* of a failure that is not the builder's */
    const char *name;  /* for the nodes */
} isn_emitter;

#define ISN_LIST(type, ...)                                                                        \
    (const type[]){__VA_ARGS__}, sizeof((const type[]){__VA_ARGS__}) / sizeof(type)
#define ISN_INPUTS(...) ISN_LIST(isonn_tensor, __VA_ARGS__)
#define ISN_ATTRIBUTES(...) ISN_LIST(isonn_attribute, __VA_ARGS__)
#define ISN_NUMBERS(...) ISN_LIST(int32_t, __VA_ARGS__)
#define ISN_NONE NULL, 0

isonn_tensor isn_nnom_refuse(isn_emitter *e, isonn_status status, const char *cause);
/* Zeroed memory for the caller to free, or NULL after any failure. */
void *isn_nnom_temporary(isn_emitter *e, size_t count, size_t size);

/* Describe values of a type: without a shape, or with one. */
isonn_tensor_spec isn_nnom_values(isonn_type type);
isonn_tensor_spec isn_nnom_shaped(isonn_type type, const int32_t *dims, size_t rank);

isonn_tensor isn_nnom_tensor(isn_emitter *e, isonn_tensor_spec spec);
isonn_tensor isn_nnom_constant(isn_emitter *e, isonn_tensor_spec spec, const void *data);
isonn_tensor isn_nnom_numbers(isn_emitter *e, const int32_t *numbers, size_t count);

/* Adds an operator with ISONN_ROUND_SHIFT, and returns its new output of `type`. */
isonn_tensor isn_nnom_op(isn_emitter *e, const char *op, isonn_type type,
                         const isonn_tensor *inputs, size_t input_count,
                         const isonn_attribute *attributes, size_t attribute_count);
/* The same bytes, described otherwise. */
isonn_tensor isn_nnom_relabel(isn_emitter *e, isonn_tensor x, isonn_tensor_spec spec);
isonn_tensor isn_nnom_reshape(isn_emitter *e, isonn_tensor x, const int32_t *dims, size_t rank);

/* ADD, SUB or MUL of int8 values of one shape, then one rounding shift. */
isonn_tensor isn_nnom_combine(isn_emitter *e, const char *op, int32_t shift,
                              const isonn_tensor *inputs, size_t count);

/* x and constant weights, whose output channels lie along `axis`, to int8. */
typedef struct isn_nnom_product {
    const char *op;
    isonn_tensor x;
    isonn_tensor_spec weights;
    const int8_t *data;
    int axis;
    isn_nnom_scaling scaling;
} isn_nnom_product;

isonn_tensor isn_nnom_weigh(isn_emitter *e, isn_nnom_product product,
                            const isonn_attribute *attributes, size_t attribute_count);
/* A temporary copy. `block` is as for isn_nnom_interleaved(), or 0 if the rows are plain already.
 */
int8_t *isn_nnom_plain_rows(isn_emitter *e, const int8_t *matrix, int32_t rows, int32_t depth,
                            int32_t block);

/* These take and give [1, height, width, channels]. */
isonn_tensor isn_nnom_tabulate(isn_emitter *e, isonn_tensor x, nnom_activation_t *act,
                               int32_t dec_bit);
isonn_tensor isn_nnom_capture_conv(isn_emitter *e, const nnom_layer_t *layer, isonn_tensor input);
isonn_tensor isn_nnom_capture_pool(isn_emitter *e, const nnom_layer_t *layer, isonn_tensor input);
/* From [steps, features] to [steps, units], or to [1, units]. */
isonn_tensor isn_nnom_capture_rnn(isn_emitter *e, const nnom_layer_t *layer, isonn_tensor x);

#endif
