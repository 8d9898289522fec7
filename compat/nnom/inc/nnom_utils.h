/* NNoM's predictions and statistics. What is printed goes to NNOM_LOG. */
#ifndef ISN_NNOM_UTILS_H
#define ISN_NNOM_UTILS_H

#include "nnom.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Runs the model, and gives its first largest output, over 127. A lone output has label 1 from a
 * probability of one half. */
nnom_status_t nnom_predict(nnom_model_t *model, uint32_t *label, float *probability);

/* A tally of predictions against their true labels. Times are in milliseconds. */
typedef struct nnom_predict_t {
    uint16_t *confusion_mat; /* [true][predicted] */
    uint32_t *top_k;         /* how often the true label took each place */
    nnom_model_t *model;
    int8_t *buf_prediction;
    uint32_t label_num, top_k_size, predict_count;
    uint32_t t_run_total, t_predict_start, t_predict_total;
} nnom_predict_t;

nnom_predict_t *prediction_create(nnom_model_t *model, int8_t *scores, size_t label_count,
                                  size_t places);
nnom_status_t prediction_run(nnom_predict_t *tally, uint32_t true_label, uint32_t *label,
                             float *probability);
void prediction_end(nnom_predict_t *tally);
void prediction_delete(nnom_predict_t *tally);
void prediction_matrix(nnom_predict_t *tally);
void prediction_top_k(nnom_predict_t *tally);
void prediction_summary(nnom_predict_t *tally);

/* Print each layer's time and multiply-adds; and its Q formats and shape. */
void model_stat(nnom_model_t *model);
void model_io_format(nnom_model_t *model);

#ifdef __cplusplus
}
#endif

#endif
