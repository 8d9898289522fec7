/* From a lowered float graph to an integer one. Each stage is one file, in the order below. */
#ifndef ISN_QUANTIZE_QUANTIZER_H
#define ISN_QUANTIZE_QUANTIZER_H

#include "quantize/draft.h"
#include "quantize/lower/lower.h"
#include "quantize/statistics.h"

/* How much finer than its operands' a sum's steps may be: int16 ones are shifted left by 15 bits.
 */
#define ISN_LARGEST_SUM_GAIN 0x1p13F

/* How an operator's integer kernel ties its result's encoding to its operands'. */
typedef enum isn_role {
    ISN_FLOAT_ONLY,
    ISN_LAYER,    /* has weights, and a scale of its own */
    ISN_RESCALES, /* has a scale of its own */
    ISN_FIXES,    /* has the scale that the builtin prescribes */
    ISN_PICKS,    /* gives values of its first input, in that encoding */
    ISN_BLENDS,   /* the same, but averages them */
    ISN_JOINS,    /* picks from several inputs, which all take its encoding */
    ISN_RANKS     /* gives positions */
} isn_role;

typedef struct isn_tensor_note {
    isn_statistics statistics;
    isn_range useful; /* beyond it, values make no difference to the readers */
    isonn_type type;  /* that it will have */
    bool is_whole;    /* counts or masks, which floats hold exactly */
    /* Tensors that share an encoding form a tree. The fields below are its root's. */
    size_t parent, member_count;
    isn_range range;
    float least_scale[2];     /* in 8 and 16 bits */
    const isn_node *fixed_by; /* an ISN_FIXES node, or NULL */
} isn_tensor_note;

typedef struct isn_node_note {
    isonn_type type;   /* that it computes in; ISONN_TYPE_NONE if it has no floats */
    const char *cause; /* of ISONN_FLOAT32 */
} isn_node_note;

typedef struct isn_quantizer {
    isonn_quantize_options options; /* with the defaults filled in, but for the ports' types */
    isn_region region;
    isn_draft draft;
    isn_graph *graph; /* the draft's. It stays in float */
    isn_lowering lowering;
    isn_tensor_note *tensors; /* by id */
    isn_node_note *nodes;
    isonn_execution *floats; /* of `graph`, observable */
    isn_module *integers;    /* a clone of the draft's, with the same ids */
} isn_quantizer;

/* ---- calibrate.c ---- */

/* An observable execution of a clone of the module. */
isonn_status isn_open_observable(const isn_quantizer *self, const isn_module *module,
                                 isonn_execution **execution);
/* Asks the caller for a sample, and leaves it in the inputs of `floats`. */
isonn_status isn_load_sample(const isn_quantizer *self, size_t sample);
isonn_status isn_calibrate(isn_quantizer *self);

/* ---- roles.c ---- */

isn_role isn_role_of(const isn_node *node);
/* Whether the inputs after the first are weights, state or sizes. */
bool isn_has_parameters(const isn_node *node);
/* Whether the input is a float that is quantized as activations are. */
bool isn_is_operand(const isn_node *node, size_t index);

/* ---- choose_ranges.c, choose_types.c, encodings.c ---- */

void isn_choose_ranges(isn_quantizer *self);
void isn_choose_types(isn_quantizer *self);
void isn_share_encodings(isn_quantizer *self);

typedef struct isn_grid {
    isonn_type type;
    float scale;
    int32_t zero_point;
} isn_grid;

/* How the tensor with this id is encoded in that type. */
isn_grid isn_grid_of(const isn_quantizer *self, size_t id, isonn_type type);

/* ---- apply.c, weights.c, lstm.c, measure.c ---- */

isonn_status isn_apply_encodings(isn_quantizer *self);

/* Gives a layer of `integers`, whose input and output are quantized, its weights and bias. *shared
 * is what the same weights became for an earlier layer, or NULL. */
void isn_quantize_layer(const isn_quantizer *self, isn_node *layer, const isn_statistics *input,
                        isn_tensor **shared);

/* The same for a plain LSTM, and for the variables of its state. */
void isn_quantize_lstm(const isn_quantizer *self, isn_node *lstm);

isonn_status isn_measure_layers(isn_quantizer *self, isonn_tflite *tflite);

#endif
