/* The part of inference that checks the types and scales of integer recurrent layers. */
#ifndef ISN_IR_OPS_RECURRENT_INTEGER_H
#define ISN_IR_OPS_RECURRENT_INTEGER_H

#include "ir/graph.h"

isonn_status isn_check_integer_lstm(const isn_node *node);
isonn_status isn_check_integer_svdf(const isn_node *node);

#endif
