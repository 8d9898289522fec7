/* Turns a model, loaded or built, into a standard .tflite file: as it is, or quantized to integers.
 * docs/quantization.md describes the methods. Structs follow the rules of isonn.h. */
#ifndef ISONN_QUANTIZE_H
#define ISONN_QUANTIZE_H

#include "isonn/isonn.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The bytes of a .tflite file, and the report on how they were made. */
typedef struct isonn_tflite isonn_tflite;

typedef struct isonn_convert_options {
    size_t struct_size;
    const char *signature; /* default: the main graph */
    /* Replaces the shapes of all the inputs. Without them, a free batch size becomes 1. */
    const isonn_shape *input_shapes;
    size_t input_shape_count;
    int allow_inexact; /* take the nearest arithmetic where .tflite lacks the model's own */
} isonn_convert_options;

/* With ISONN_ERROR_UNSUPPORTED, the message lists each node that .tflite cannot express exactly. */
ISONN_API isonn_status isonn_convert(isonn_model *model, const isonn_convert_options *options,
                                     isonn_tflite **tflite);

/* Fills `input->data` with one input of one sample, in the type and shape that `input` gives. A
 * sample may be asked for twice. Any status but ISONN_OK stops the work with that status. */
typedef isonn_status isonn_sample_callback(void *user, size_t sample, size_t input_index,
                                           const isonn_tensor_info *input);

/* How the range that a tensor's integers cover is chosen from the values that it took. */
typedef enum isonn_range_method {
    ISONN_RANGE_MIN_MAX = 0,
    ISONN_RANGE_PERCENTILE = 1,
    ISONN_RANGE_KL = 2 /* the range that changes their distribution least */
} isonn_range_method;

typedef enum isonn_quantize_flag {
    ISONN_NO_BIAS_CORRECTION = 1 << 0,
    ISONN_DENSE_PER_TENSOR = 1 << 1 /* one scale for fully connected weights, for old runtimes */
} isonn_quantize_flag;

typedef struct isonn_quantize_options {
    size_t struct_size;
    isonn_sample_callback *read_sample; /* required; called on the caller's thread */
    void *user;
    size_t sample_count;
    size_t measured_count;  /* how many of them measure each layer's error afterwards; default 8 */
    isonn_type activations; /* ISONN_INT8 (the default) or ISONN_INT16; weights are int8 */
    /* What float inputs and outputs become: the type of the activations, ISONN_FLOAT32, or with
     * int8 activations ISONN_UINT8. By default the first, but beside a float layer the second. */
    isonn_type input_type, output_type;
    isonn_range_method ranges;
    double percentile; /* the share of values that each end of the range keeps; default 99.99 */
    unsigned flags;    /* of isonn_quantize_flag */
    /* Layers to leave in float, each by the name of its output, its node or its operator. A `*`
     * stands for any text. One that matches nothing is an error. */
    const char *const *float_layers;
    size_t float_layer_count;
    int threads;           /* as for a program */
    const char *signature; /* these three are as for isonn_convert() */
    const isonn_shape *input_shapes;
    size_t input_shape_count;
} isonn_quantize_options;

/* The model must compute in float. Quantized weights are read as the reals that they stand for. */
ISONN_API isonn_status isonn_quantize(isonn_model *model, const isonn_quantize_options *options,
                                      isonn_tflite **tflite);

/* Pointers in these two are borrowed from the isonn_tflite. */
typedef struct isonn_tflite_info {
    size_t struct_size;
    const void *data; /* for isonn_model_load_memory() */
    size_t size;
    size_t inexact_count; /* where isonn_convert() took the nearest arithmetic, and why */
    const char *const *inexact;
    size_t layer_count; /* 0 after isonn_convert() */
} isonn_tflite_info;

typedef struct isonn_quantized_layer {
    size_t struct_size;
    const char *op, *name;   /* the name is its output's */
    isonn_type type;         /* of that output */
    const char *float_cause; /* why it was left in float, or NULL */
    int is_output;           /* of the model */
    float scale;
    int32_t zero_point;
    size_t weight_bytes;
    /* Against the float model, so with the errors of the layers before it. The signal-to-noise
     * ratio is infinite if nothing differs. */
    double largest_error, decibels;
} isonn_quantized_layer;

ISONN_API isonn_status isonn_tflite_describe(const isonn_tflite *tflite, isonn_tflite_info *info);
ISONN_API isonn_status isonn_tflite_layer(const isonn_tflite *tflite, size_t index,
                                          isonn_quantized_layer *layer);
/* Writes the file whole, or not at all. */
ISONN_API isonn_status isonn_tflite_save(const isonn_tflite *tflite, const char *path);
ISONN_API void isonn_tflite_release(isonn_tflite *tflite);

#ifdef __cplusplus
}
#endif

#endif
