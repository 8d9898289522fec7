/* Compiles a model, loaded or built, to C99 for a microcontroller: no interpreter, no heap, and the
 * same bits as the library gives for integer models. docs/microcontrollers.md describes the code.
 */
#ifndef ISONN_COMPILE_H
#define ISONN_COMPILE_H

#include "isonn/isonn.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct isonn_code isonn_code;

typedef enum isonn_features {
    ISONN_FEATURES_LOG_MEL = 1,      /* as tf.signal: Hann, magnitudes, log(bands + 1e-6) */
    ISONN_FEATURES_MFCC = 2,         /* tf.signal's cosine transform of those */
    ISONN_FEATURES_MICROFRONTEND = 3 /* TensorFlow's audio_microfrontend with PCAN, over 25.6 */
} isonn_features;

typedef struct isonn_audio_options {
    size_t struct_size;
    isonn_features features;
    int sample_rate;  /* default 16000 */
    int window, hop;  /* in samples; default 30 ms and 20 ms */
    int bands;        /* default 40 */
    int coefficients; /* of an MFCC; default 10 */
    /* Without a `high_hertz`: 20 to 4000, or for the microfrontend 125 to 7500. */
    float low_hertz, high_hertz;
    float gain; /* on samples whose full scale is 1; default 1 */
} isonn_audio_options;

typedef struct isonn_code_options {
    size_t struct_size;
    const char *target; /* "portable" (the default), "cortex-m4" or "cortex-m55" */
    const char *name; /* a C identifier that begins each file's and symbol's name; default "net" */
    /* Asks for the fastest plan whose arena fits. If none does, compiling fails with
     * ISONN_ERROR_LIMIT and names the least that would. 0 weighs memory against speed. */
    size_t ram_bytes;
    int self_test;         /* adds NAME_self_test(), and the outputs that it expects */
    const char *signature; /* default: the main graph */
    /* Replaces the shapes of all the inputs. Only a free batch size with a default needs none. */
    const isonn_shape *input_shapes;
    size_t input_shape_count;
    const isonn_audio_options *audio; /* adds a front end that turns sound into input 0 */
} isonn_code_options;

/* Pointers in it are borrowed from the code. */
typedef struct isonn_code_info {
    size_t struct_size;
    size_t arena_bytes, state_bytes; /* the arena includes the state */
    size_t constant_bytes;           /* weights, tables and steps: all flash but the instructions */
    size_t file_count;
    const char *const *file_names, *const *file_texts;
    const char *report; /* a table of each layer's RAM and flash */
} isonn_code_info;

/* With ISONN_ERROR_UNSUPPORTED, the message lists each open shape and each node without a kernel.
 */
ISONN_API isonn_status isonn_compile(isonn_model *model, const isonn_code_options *options,
                                     isonn_code **code);
ISONN_API isonn_status isonn_code_describe(const isonn_code *code, isonn_code_info *info);
ISONN_API void isonn_code_release(isonn_code *code);

#ifdef __cplusplus
}
#endif

#endif
