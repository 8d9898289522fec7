/* The arithmetic under base/ is pasted into generated code too. This gives its external names the
 * prefix of the model. */
#ifndef ISN_KERNELS_MICRO_PRIVATE_H
#define ISN_KERNELS_MICRO_PRIVATE_H

#define isn_sigmoid_knots ISN_PRIVATE(sigmoid_knots)
#define isn_logistic_i16 ISN_PRIVATE(logistic_i16)
#define isn_tanh_i16 ISN_PRIVATE(tanh_i16)
#define isn_exp_negative ISN_PRIVATE(exp_negative)
#define isn_log_q12 ISN_PRIVATE(log_q12)
#define isn_rescale_apply ISN_PRIVATE(rescale_apply)

#endif
