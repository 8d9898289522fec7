/* Predictions, and their tally against true labels. */
#include "nnom_internal.h"

#define MOST_LABELS 16384

static uint32_t choose(const int8_t *scores, size_t count, uint32_t *label, float *probability) {
    uint32_t best = 0;
    for (uint32_t i = 1; i < count; i++)
        best = scores[i] > scores[best] ? i : best;
    if (probability)
        *probability = (float)scores[best] / INT8_MAX;
    if (label)
        *label = count > 1 ? best : 2 * scores[0] >= INT8_MAX;
    return best;
}

nnom_status_t nnom_predict(nnom_model_t *model, uint32_t *label, float *probability) {
    ISN_NNOM_TRY(model_run(model));
    const nnom_tensor_t *scores = model->tail->out->tensor;
    choose(scores->p_data, tensor_size(scores), label, probability);
    return NN_SUCCESS;
}

nnom_predict_t *prediction_create(nnom_model_t *model, int8_t *scores, size_t label_count,
                                  size_t places) {
    if (!model || !scores || label_count == 0 || label_count > MOST_LABELS || places > MOST_LABELS)
        return NULL;
    const size_t size = sizeof(nnom_predict_t) + places * sizeof(uint32_t) +
                        label_count * label_count * sizeof(uint16_t);
    nnom_predict_t *tally = nnom_malloc(size);
    if (!tally)
        return NULL;
    nnom_memset(tally, 0, size);
    tally->top_k = (uint32_t *)(tally + 1);
    tally->confusion_mat = (uint16_t *)(tally->top_k + places);
    tally->model = model;
    tally->buf_prediction = scores;
    tally->label_num = (uint32_t)label_count;
    tally->top_k_size = (uint32_t)places;
    tally->t_predict_start = nnom_ms_get();
    return tally;
}

/* Of equal scores, the earlier label comes first. */
static uint32_t place_of(const int8_t *scores, uint32_t count, uint32_t label) {
    uint32_t place = 0;
    for (uint32_t i = 0; i < count; i++)
        place += scores[i] > scores[label] || (scores[i] == scores[label] && i < label);
    return place;
}

nnom_status_t prediction_run(nnom_predict_t *tally, uint32_t true_label, uint32_t *label,
                             float *probability) {
    if (!tally || (tally->label_num > 1 && true_label >= tally->label_num))
        return NN_ARGUMENT_ERROR;
    const uint32_t start = nnom_ms_get(), count = tally->label_num;
    ISN_NNOM_TRY(model_run(tally->model));
    tally->t_run_total += nnom_ms_get() - start;
    tally->predict_count++;
    const uint32_t best = choose(tally->buf_prediction, count, label, probability);
    if (count == 1)
        return NN_SUCCESS;
    const uint32_t place = place_of(tally->buf_prediction, count, true_label);
    if (place < tally->top_k_size)
        tally->top_k[place]++;
    uint16_t *cell = &tally->confusion_mat[true_label * count + best];
    *cell += *cell < UINT16_MAX;
    return NN_SUCCESS;
}

void prediction_end(nnom_predict_t *tally) {
    if (tally)
        tally->t_predict_total = nnom_ms_get() - tally->t_predict_start;
}

void prediction_delete(nnom_predict_t *tally) {
    if (tally)
        nnom_free(tally);
}
