/* The operator table, in groups. Each group's rows end with a zeroed one. */
#ifndef ISN_IR_OPS_GROUPS_H
#define ISN_IR_OPS_GROUPS_H

#include "ir/op.h"

extern const isn_op_def isn_attention_ops[];
extern const isn_op_def isn_binary_ops[];
extern const isn_op_def isn_control_ops[];
extern const isn_op_def isn_conv_ops[];
extern const isn_op_def isn_convert_ops[];
extern const isn_op_def isn_detection_ops[];
extern const isn_op_def isn_index_ops[];
extern const isn_op_def isn_matmul_ops[];
extern const isn_op_def isn_move_ops[];
extern const isn_op_def isn_normalize_ops[];
extern const isn_op_def isn_pool_ops[];
extern const isn_op_def isn_q_format_ops[];
extern const isn_op_def isn_random_ops[];
extern const isn_op_def isn_recurrent_ops[];
extern const isn_op_def isn_reduce_ops[];
extern const isn_op_def isn_reshape_ops[];
extern const isn_op_def isn_resize_ops[];
extern const isn_op_def isn_sample_ops[];
extern const isn_op_def isn_signal_ops[];
extern const isn_op_def isn_unary_ops[];

#endif
