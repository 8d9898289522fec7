/* NNoM's sigmoid and tanh. */
#include "nnom_internal.h"

#define LAST_KNOT 127
#define ONE 32768

/* round(32768 * f(i / 16)), for i from 0 to 128. */
static const uint16_t sigmoid_knots[] = {
    16384, 16896, 17407, 17916, 18421, 18923, 19420, 19912, 20397, 20874, 21344, 21804, 22255,
    22696, 23127, 23547, 23955, 24352, 24737, 25110, 25471, 25819, 26155, 26479, 26790, 27090,
    27377, 27653, 27917, 28169, 28411, 28642, 28862, 29072, 29272, 29462, 29644, 29816, 29979,
    30135, 30282, 30422, 30555, 30680, 30799, 30912, 31018, 31119, 31214, 31304, 31389, 31469,
    31545, 31616, 31684, 31747, 31807, 31864, 31917, 31968, 32015, 32060, 32102, 32141, 32179,
    32214, 32247, 32278, 32307, 32335, 32361, 32385, 32408, 32430, 32450, 32469, 32487, 32504,
    32520, 32535, 32549, 32562, 32574, 32586, 32597, 32607, 32617, 32626, 32635, 32643, 32650,
    32657, 32664, 32670, 32676, 32682, 32687, 32692, 32696, 32701, 32705, 32709, 32712, 32716,
    32719, 32722, 32725, 32727, 32730, 32732, 32734, 32736, 32738, 32740, 32742, 32743, 32745,
    32746, 32747, 32749, 32750, 32751, 32752, 32753, 32754, 32755, 32756, 32756, 32757};
static const uint16_t tanh_knots[] = {
    0,     2045,  4075,  6073,  8025,  9919,  11743, 13486, 15143, 16706, 18173, 19542, 20813,
    21986, 23066, 24054, 24956, 25776, 26519, 27191, 27797, 28341, 28830, 29268, 29660, 30010,
    30322, 30600, 30847, 31067, 31262, 31435, 31589, 31726, 31846, 31953, 32048, 32132, 32206,
    32271, 32329, 32381, 32426, 32466, 32501, 32532, 32560, 32584, 32606, 32625, 32642, 32657,
    32670, 32681, 32691, 32700, 32708, 32715, 32721, 32727, 32732, 32736, 32740, 32743, 32746,
    32749, 32751, 32753, 32755, 32756, 32758, 32759, 32760, 32761, 32762, 32762, 32763, 32764,
    32764, 32765, 32765, 32765, 32766, 32766, 32766, 32766, 32767, 32767, 32767, 32767, 32767,
    32767, 32767, 32767, 32767, 32768, 32768, 32768, 32768, 32768, 32768, 32768, 32768, 32768,
    32768, 32768, 32768, 32768, 32768, 32768, 32768, 32768, 32768, 32768, 32768, 32768, 32768,
    32768, 32768, 32768, 32768, 32768, 32768, 32768, 32768, 32768, 32768, 32768, 32768};

static inline int32_t knot_of(nnom_activation_type_t curve, int32_t index) {
    const int32_t at = (int8_t)index;
    if (curve == ACT_SIGMOID)
        return at < 0 ? ONE - sigmoid_knots[-at] : sigmoid_knots[at];
    return at < 0 ? -tanh_knots[-at] : MIN(tanh_knots[at], INT16_MAX);
}

int32_t isn_nnom_knot(nnom_activation_type_t curve, int32_t index) {
    return knot_of(curve, index);
}

/* An input whose range passes the knots' makes the curve a step. Otherwise the result is the
 * function rounded once: where a knot is a tie, the function lies further from the centre. */
void isn_nnom_curve8(nnom_activation_type_t curve, int32_t whole_bits, int8_t *x, size_t count) {
    const int32_t shift = MIN(3 - whole_bits, 7), lowest = curve == ACT_TANH ? INT8_MIN : 0;
    for (size_t i = 0; i < count; i++)
        if (shift < 0)
            x[i] = (int8_t)(x[i] > 0 ? INT8_MAX : x[i] < 0 ? lowest : 0);
        else
            x[i] = isn_nnom_saturate((knot_of(curve, x[i] >> shift) + 127 + (x[i] >= 0)) >> 8);
}

/* Interpolates, rounding down. As in NNoM, an input past the knots wraps round. */
void isn_nnom_curve16(nnom_activation_type_t curve, int32_t whole_bits, int16_t *x, size_t count) {
    const int32_t bits = ISN_NNOM_KNOT_BITS(whole_bits);
    for (size_t i = 0; i < count; i++) {
        const int32_t index = x[i] >> bits, left = knot_of(curve, index);
        const int32_t rise = index == LAST_KNOT ? 0 : knot_of(curve, index + 1) - left;
        x[i] = (int16_t)(left + ((rise * (x[i] & ((1 << bits) - 1))) >> bits));
    }
}
