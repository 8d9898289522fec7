/* Turns a compiled NNoM model into an isonn model with the same bits, on the host. */
#ifndef ISONN_NNOM_H
#define ISONN_NNOM_H

#include "isonn/isonn.h"
#include "nnom.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The input is int8 [1, height, width, channels]. Each output holds what NNoM writes to its
 * buffer: first the one given to model_compile(), then the others in the order of a run. The state
 * of recurrent layers starts at zero. The result borrows nothing from `source`.
 *
 * The user's own layers, activations and cells are ISONN_ERROR_UNSUPPORTED, and a model that did
 * not compile is ISONN_ERROR_MODEL. The cause of any failure goes to NNOM_LOG. */
isonn_status isonn_nnom_capture(nnom_model_t *source, isonn_model **model);

#ifdef __cplusplus
}
#endif

#endif
