/* Seeded random layers of odd shapes and scales, with the reference's results for them: the cases
 * that check every kernel of every back end. */
#ifndef TESTS_SUPPORT_LAYERS_H
#define TESTS_SUPPORT_LAYERS_H

#include "ir/module.h"
#include "support/random.h"

typedef struct test_layer test_layer;

typedef struct test_layer_kind {
    const char *name;
    void (*build)(test_layer *layer);
} test_layer_kind;

/* Each ends with a zeroed row. */
extern const test_layer_kind weighted_layer_kinds[], mobile_layer_kinds[], plain_layer_kinds[];

struct test_layer {
    const test_layer_kind *kind;
    uint64_t seed;
    test_random random;
    isonn_type type; /* of its activations: float32, int8 or uint8 */
    isn_module *module;
    isn_graph *graph;
    void **values; /* by tensor id: the graph's inputs, and all that the reference computes */
};

/* The seed also picks the type, and the rounding in graph->rounding. */
void layer_open(test_layer *layer, const test_layer_kind *kind, uint64_t seed);
void layer_close(test_layer *layer);

/* Fails the test, printing the layer, unless `data` is the tensor's reference value: integers bit
 * for bit, and floats within `tolerance` of the largest magnitude. `who` names what computed it. */
void layer_check(const test_layer *layer, const isn_tensor *tensor, const void *data,
                 double tolerance, const char *who);

/* ---- For building ---- */

static inline int32_t layer_int(test_layer *layer, int32_t low, int32_t high) {
    return random_int(&layer->random, low, high);
}

static inline bool layer_one_in(test_layer *layer, int32_t count) {
    return random_one_in(&layer->random, count);
}

/* Mostly a few, sometimes a whole number of vectors, sometimes up to `most`. */
int32_t layer_channels(test_layer *layer, int32_t most);
/* A scale near `typical`; a power of two for ISONN_ROUND_SHIFT. */
float layer_scale(test_layer *layer, float typical);
/* A new tensor of the layer's type; if that is quantized, with a scale near `typical`. */
isn_tensor *layer_tensor(test_layer *layer, float typical);
/* Gives the tensor its shape, and makes it an input of the graph or a random constant. */
isn_tensor *layer_input(test_layer *layer, isn_tensor *tensor, isn_shape shape);
isn_tensor *layer_constant(test_layer *layer, isn_tensor *tensor, isn_shape shape);
/* An input of the layer's type, whose real values are about 1 in size. */
isn_tensor *layer_activations(test_layer *layer, isn_shape shape);
/* None, ReLU, ReLU6 or from -1 to 1. */
void layer_clamp(test_layer *layer, float *min, float *max);

#endif
