/* Everything that prints a table. It needs no more of NNOM_LOG than integers and text. */
#include "nnom_internal.h"

/* NNOM_LOG may be empty, which leaves much here unused. */
#ifdef __GNUC__
#pragma GCC diagnostic ignored "-Wunused-variable"
#pragma GCC diagnostic ignored "-Wunused-parameter"
#pragma GCC diagnostic ignored "-Wunused-but-set-variable"
#endif

const char default_layer_names[][12] = {
    "Unknown",    "Base",       "Input",   "Output",     "Conv2D",   "DW_Conv2D",  "Conv2DTrsp",
    "BatchNorm",  "Dense",      "ZeroPad", "Cropping",   "RNN",      "Activation", "ReLU",
    "Leaky_ReLU", "Adv_ReLU",   "Sigmoid", "Tanh",       "Softmax",  "MaxPool",    "GL_MaxPool",
    "AvgPool",    "GL_AvgPool", "SumPool", "GL_SumPool", "UpSample", "Flatten",    "Reshape",
    "Lambda",     "Concat",     "Add",     "Sub",        "Mult"};
const char default_activation_names[][8] = {"Unknown", "ReLU",    "LkyReLU", "AdvReLU",
                                            "TanH",    "Sigmoid", "HrdTanH", "HrdSigd"};
const char default_cell_names[][8] = {"Unknown", "Simple", "GRU", "LSTM"};

const char *isn_nnom_layer_name(const nnom_layer_t *layer) {
    return layer->config && layer->config->name ? layer->config->name : "";
}

static void log_ratio(uint64_t part, uint64_t whole, const char *after) {
    const uint64_t hundredths = whole ? part * 100 / whole : 0;
    NNOM_LOG("%lu.%02d%s", (unsigned long)(hundredths / 100), (int)(hundredths % 100), after);
}

static void log_layer(const nnom_layer_t *layer, int number) {
    const char *kind = layer->type == NNOM_RNN
                           ? default_cell_names[((const nnom_rnn_layer_t *)layer)->cell->type]
                           : default_layer_names[layer->type];
    NNOM_LOG("#%-3d %-10s %-8s", number, kind,
             layer->actail ? default_activation_names[layer->actail->type] : "");
}

static bool is_compiled(const nnom_model_t *model) {
    return model && model->is_inited && model->status == NN_SUCCESS;
}

void model_stat(nnom_model_t *model) {
    if (!is_compiled(model))
        return;
    uint32_t time = 0;
    int number = 0;
    NNOM_LOG("\nLayer                     Time(us)       MACs  MACs/us\n");
    for (const nnom_layer_t *layer = model->head; layer; layer = layer->shortcut) {
        log_layer(layer, ++number);
        NNOM_LOG("%10lu %10lu  ", (unsigned long)layer->stat.time, (unsigned long)layer->stat.macc);
        log_ratio(layer->stat.macc, layer->stat.time, "\n");
        time += layer->stat.time;
    }
    NNOM_LOG("Total ops (MAC): %lu\n", (unsigned long)model->total_ops);
    NNOM_LOG("Prediction time: %lu us\n", (unsigned long)time);
    NNOM_LOG("Total memory: %lu\n", (unsigned long)nnom_mem_stat());
}

void model_io_format(nnom_model_t *model) {
    if (!is_compiled(model))
        return;
    int number = 0;
    NNOM_LOG("\nLayer                    Input, output and its shape\n");
    for (const nnom_layer_t *layer = model->head; layer; layer = layer->shortcut) {
        const nnom_tensor_t *output = layer->out->tensor;
        const int from = (int)layer->in->tensor->q_dec[0], to = (int)output->q_dec[0];
        log_layer(layer, ++number);
        NNOM_LOG(" Q%d.%d  Q%d.%d ", 7 - from, from, 7 - to, to);
        for (int i = 0; i < output->num_dim; i++) {
            NNOM_LOG("%s%d", i ? "x" : " ", output->dim[i]);
        }
        NNOM_LOG("\n");
    }
}

void prediction_matrix(nnom_predict_t *tally) {
    if (!tally)
        return;
    NNOM_LOG("\nConfusion matrix, with a row for each true label:\n");
    for (uint32_t label = 0; label < tally->label_num; label++) {
        const uint16_t *row = tally->confusion_mat + label * tally->label_num;
        uint32_t total = 0;
        NNOM_LOG("%4d |", (int)label);
        for (uint32_t i = 0; i < tally->label_num; i++) {
            NNOM_LOG("%6d", row[i]);
            total += row[i];
        }
        NNOM_LOG(" | ");
        log_ratio((uint64_t)row[label] * 100, total, "%\n");
    }
}

void prediction_top_k(nnom_predict_t *tally) {
    uint64_t hits = 0;
    for (uint32_t place = 0; tally && place < tally->top_k_size; place++) {
        hits += tally->top_k[place];
        NNOM_LOG("Top %d Accuracy: ", (int)place + 1);
        log_ratio(hits * 100, tally->predict_count, "%\n");
    }
}

void prediction_summary(nnom_predict_t *tally) {
    if (!tally)
        return;
    NNOM_LOG("\nTest frames: %lu\n", (unsigned long)tally->predict_count);
    NNOM_LOG("Test running time: %lu ms\n", (unsigned long)tally->t_predict_total);
    NNOM_LOG("Model running time: %lu ms, or for each frame ", (unsigned long)tally->t_run_total);
    log_ratio(tally->t_run_total, tally->predict_count, " ms\n");
    if (tally->label_num > 1) {
        prediction_top_k(tally);
        prediction_matrix(tally);
    }
}
