#include "nnom_internal.h"
#include "nnom_target.h"

#define SLOPE_ONE 128
#define MOST_DEC_BITS 13
/* Scripts before NNoM 0.4.2 wrote the bits of a NaN, as a number, for "no maximum". */
#define OLD_NO_MAXIMUM ((float)0x7fc00000)

typedef struct activation {
    nnom_activation_t super;
    int32_t parameter; /* a slope in Q0.7, or the input's bits after the point */
} activation;

typedef struct limited_activation {
    activation super;
    float max, threshold;
} limited_activation;

static int32_t truncate_to_byte(float value) {
    return value < INT8_MIN ? INT8_MIN : value < INT8_MAX ? (int32_t)value : INT8_MAX;
}

static nnom_status_t run_relu(nnom_activation_t *act) {
    static const int8_t zeros[128] = {0};
    int8_t *x = act->tensor->p_data;
    const int32_t count = (int32_t)tensor_size(act->tensor), piece = sizeof zeros;
    for (int32_t i = 0; i < count; i += piece)
        isn_take_larger(x + i, x + i, zeros, isn_least(piece, count - i));
    return NN_SUCCESS;
}

static void bend(const nnom_tensor_t *tensor, int32_t slope, int32_t max, int32_t threshold) {
    int8_t *x = tensor->p_data;
    for (const int8_t *end = x + tensor_size(tensor); x != end; x++) {
        const int32_t value = isn_least(*x, max);
        *x = (int8_t)(value < threshold ? (value - threshold) * slope / SLOPE_ONE : value);
    }
}

static nnom_status_t run_leaky_relu(nnom_activation_t *act) {
    bend(act->tensor, ((activation *)act)->parameter, INT8_MAX, 0);
    return NN_SUCCESS;
}

/* NNoM scales the limits by the bits before the point. Where that overflows there, those after it
 * serve here. */
static nnom_status_t run_adv_relu(nnom_activation_t *act) {
    const limited_activation *own = (limited_activation *)act;
    const int32_t dec_bit = isn_bound(act->tensor->q_dec[0], -MOST_DEC_BITS, MOST_DEC_BITS);
    const int32_t bits = dec_bit >= 1 && dec_bit <= 7 ? 7 - dec_bit : dec_bit;
    const float steps = (float)((int32_t)1 << (MOST_DEC_BITS + bits)) / (1 << MOST_DEC_BITS);
    bend(act->tensor, own->super.parameter,
         own->max == OLD_NO_MAXIMUM ? INT8_MAX : truncate_to_byte(own->max * steps),
         truncate_to_byte(own->threshold * steps));
    return NN_SUCCESS;
}

/* NNoM keeps the bits before the point in an unsigned byte. */
static nnom_status_t run_curve(nnom_activation_t *act) {
    isn_nnom_curve8(act->type, (uint8_t)(7 - ((activation *)act)->parameter), act->tensor->p_data,
                    tensor_size(act->tensor));
    return NN_SUCCESS;
}

static int32_t scale_down(int32_t value, int32_t bits) {
    return bits < 0 ? value * ((int32_t)1 << -bits) : value >> bits;
}

static nnom_status_t run_hard_tanh(nnom_activation_t *act) {
    const int32_t dec_bit = ((activation *)act)->parameter;
    int8_t *x = act->tensor->p_data;
    for (const int8_t *end = x + tensor_size(act->tensor); x != end; x++)
        *x = isn_nnom_saturate(scale_down(*x, dec_bit - 7));
    return NN_SUCCESS;
}

/* 26/128 * x + 1/2, and flat from one step short of 2.5. */
static nnom_status_t run_hard_sigmoid(nnom_activation_t *act) {
    const int32_t dec_bit = ((activation *)act)->parameter;
    const int32_t limit = dec_bit < 0 ? INT16_MAX : ((int32_t)5 << dec_bit) / 2 - 1;
    int8_t *x = act->tensor->p_data;
    for (const int8_t *end = x + tensor_size(act->tensor); x != end; x++) {
        const int32_t line = isn_bound(scale_down(*x * 26, dec_bit) + 64, 0, INT8_MAX);
        *x = (int8_t)(*x <= -limit ? 0 : *x >= limit ? INT8_MAX : line);
    }
    return NN_SUCCESS;
}

static nnom_activation_t *new_activation(nnom_activation_type_t type, size_t size,
                                         nnom_status_t (*run)(nnom_activation_t *act)) {
    nnom_activation_t *act = nnom_mem(size);
    if (act)
        *act = (nnom_activation_t){run, NULL, type};
    return act;
}

static nnom_activation_t *with_parameter(nnom_activation_type_t type, int32_t parameter,
                                         nnom_status_t (*run)(nnom_activation_t *act)) {
    activation *act = (activation *)new_activation(type, sizeof *act, run);
    if (act)
        act->parameter = parameter;
    return (nnom_activation_t *)act;
}

static int32_t slope_of(float slope) {
    if (!(slope >= -1 && slope <= 1))
        isn_nnom_fail(NN_ARGUMENT_ERROR, "an activation's slope is not from -1 to 1");
    return slope == 1 ? SLOPE_ONE : truncate_to_byte(slope * SLOPE_ONE);
}

static int32_t bounded(int32_t dec_bit) {
    return isn_bound(dec_bit, -MOST_DEC_BITS, 2 * MOST_DEC_BITS);
}

nnom_activation_t *act_relu(void) {
    return new_activation(ACT_RELU, sizeof(nnom_activation_t), run_relu);
}

nnom_activation_t *act_leaky_relu(float slope) {
    return with_parameter(ACT_LEAKY_RELU, slope_of(slope), run_leaky_relu);
}

nnom_activation_t *act_adv_relu(float slope, float max, float threshold) {
    limited_activation *act =
        (limited_activation *)new_activation(ACT_ADV_RELU, sizeof *act, run_adv_relu);
    if (act) {
        act->super.parameter = slope_of(slope);
        act->max = max;
        act->threshold = threshold;
    }
    return (nnom_activation_t *)act;
}

nnom_activation_t *act_sigmoid(int32_t dec_bit) {
    return with_parameter(ACT_SIGMOID, bounded(dec_bit), run_curve);
}

nnom_activation_t *act_tanh(int32_t dec_bit) {
    return with_parameter(ACT_TANH, bounded(dec_bit), run_curve);
}

nnom_activation_t *act_hard_sigmoid(int32_t dec_bit) {
    return with_parameter(ACT_HARD_SIGMOID, bounded(dec_bit), run_hard_sigmoid);
}

nnom_activation_t *act_hard_tanh(int32_t dec_bit) {
    return with_parameter(ACT_HARD_TANH, bounded(dec_bit), run_hard_tanh);
}

nnom_status_t act_tensor_run(nnom_activation_t *act, nnom_tensor_t *tensor) {
    if (!act || !tensor || tensor->bitwidth > 8)
        return NN_ARGUMENT_ERROR;
    act->tensor = tensor;
    return act->run(act);
}

int32_t act_get_dec_bit(nnom_activation_type_t type, int32_t dec_bit) {
    return type >= ACT_TANH && type <= ACT_HARD_SIGMOID ? 7 : dec_bit;
}

void act_delete(nnom_activation_t *act) {
    if (act)
        nnom_free(act);
}

static nnom_status_t run_layer(nnom_layer_t *layer) {
    ISN_NNOM_TRY(default_run(layer));
    nnom_activation_t *act = ((nnom_activation_layer_t *)layer)->act;
    nnom_tensor_t values = *layer->in->tensor; /* the output may have a later activation's format */
    values.p_data = layer->out->tensor->p_data;
    const nnom_status_t status = act_tensor_run(act, &values);
    act->tensor = NULL;
    return status;
}

static nnom_status_t release_layer(nnom_layer_t *layer) {
    act_delete(((nnom_activation_layer_t *)layer)->act);
    return NN_SUCCESS;
}

static nnom_layer_t *new_layer(nnom_layer_type_t type, nnom_activation_t *act) {
    nnom_activation_layer_t *layer =
        isn_nnom_has(act) ? isn_nnom_new_layer(sizeof *layer, type, default_build, run_layer)
                          : NULL;
    if (!layer) {
        act_delete(act);
        return NULL;
    }
    layer->act = act;
    layer->super.free = release_layer;
    return isn_nnom_in_place(&layer->super);
}

nnom_layer_t *Activation(nnom_activation_t *act) {
    return new_layer(NNOM_ACTIVATION, act);
}

nnom_layer_t *ReLU(void) {
    return new_layer(NNOM_RELU, act_relu());
}

nnom_layer_t *LeakyReLU(float slope) {
    return new_layer(NNOM_LEAKY_RELU, act_leaky_relu(slope));
}

nnom_layer_t *AdvReLU(float slope, float max, float threshold) {
    return new_layer(NNOM_ADV_RELU, act_adv_relu(slope, max, threshold));
}

nnom_layer_t *Sigmoid(int32_t dec_bit) {
    return new_layer(NNOM_SIGMOID, act_sigmoid(dec_bit));
}

nnom_layer_t *TanH(int32_t dec_bit) {
    return new_layer(NNOM_TANH, act_tanh(dec_bit));
}
