/* The integer forms of LSTM and SVDF. */
#ifndef ISN_BACKENDS_REFERENCE_RECURRENT_INTEGER_H
#define ISN_BACKENDS_REFERENCE_RECURRENT_INTEGER_H

#include "backends/reference/ops.h"

/* Needs five int16 and one byte of scratch for each unit, and a byte for each output. */
void isn_reference_integer_lstm(const isn_reference_call *call);
void isn_reference_integer_svdf(const isn_reference_call *call);

#endif
