#include "backends/cpu/requant.h"

#include "base/half.h"

#include <string.h>

enum {
    LARGEST_SPLIT_SHIFT = 14,
    LOW_BITS = 24,
    /* From here on any sum but 0 saturates 16 bits, so a larger shift would change nothing. */
    LARGEST_LEFT_SHIFT = 20
};

bool isn_cpu_can_rescale(isn_rescale rescale) {
    return rescale.rounding != ISONN_ROUND_SHIFT || rescale.multiplier == 1 << 30;
}

bool isn_cpu_rescale_is_tiny(isn_rescale rescale) {
    return rescale.rounding == ISONN_ROUND_DOUBLE && rescale.exponent < -LARGEST_SPLIT_SHIFT;
}

isn_output_range isn_cpu_output_range(const isn_tensor *output, isn_clamp clamp,
                                      isonn_rounding rounding) {
    const isn_int_range range = isn_clamp_quantized(clamp, output, rounding);
    const uint8_t flip = isn_cpu_flip(output, true);
    return (isn_output_range){(int16_t)isn_cpu_zero_point(output, 0, true),
                              (int8_t)(range.min - flip), (int8_t)(range.max - flip), flip};
}

/* A right shift with ties upward is a Q31 multiplication by a power of two, with no shift after. */
static isn_rescale as_double_rounding(isn_rescale rescale) {
    if (rescale.rounding == ISONN_ROUND_SHIFT && rescale.exponent < 0) {
        rescale.multiplier >>= -rescale.exponent;
        rescale.exponent = 0;
    }
    return rescale;
}

static bool is_exact_in(isn_requant_form form, const isn_lane_rescale *lane) {
    if (!isn_requant_is_split(form))
        return lane->rescale.exponent <= 0;
    return lane->is_constant ||
           (lane->rescale.exponent <= 0 && !isn_cpu_rescale_is_tiny(lane->rescale));
}

static void split_words(const isn_lane_rescale *lane, int32_t words[ISN_REQUANT_WORDS]) {
    float values[ISN_REQUANT_WORDS] = {0, 0, (float)lane->constant, (float)lane->constant};
    if (!lane->is_constant) {
        const isn_rescale rescale = as_double_rounding(lane->rescale);
        const float step = 1.0F / (float)(1 << -rescale.exponent);
        const int32_t low = rescale.multiplier & ((1 << LOW_BITS) - 1);
        const float first_half = rescale.exponent < 0 ? step / 2 : 0;
        values[0] = (float)(rescale.multiplier - low) * 0x1p-31F * step;
        values[1] = (float)low * 0x1p-31F * step;
        values[2] = 0.5F + first_half;
        values[3] = 0.5F - first_half;
    }
    memcpy(words, values, sizeof values);
}

static void lane_words(const isn_lane_rescale *lane, isn_requant_form form,
                       int32_t words[ISN_REQUANT_WORDS]) {
    if (form == ISN_REQUANT_NEAREST) {
        words[0] = (int32_t)isn_float_bits(lane->rescale.factor);
    } else if (!isn_requant_is_split(form)) {
        const isn_rescale rescale = as_double_rounding(lane->rescale);
        words[0] = rescale.multiplier;
        words[1] = (int32_t)isn_clamp_i64(rescale.exponent, 0, LARGEST_LEFT_SHIFT);
        words[2] = ISN_MAX(-rescale.exponent, 0);
        words[3] = INT32_MAX >> words[1];
    } else {
        split_words(lane, words);
    }
}

typedef struct block_writer {
    size_t lanes;
    int32_t *blocks;
    uint8_t *forms;
    isn_requant *requant;
} block_writer;

static isonn_status start_blocks(const isn_cpu *cpu, isn_region *region, size_t count,
                                 isn_output_range range, isn_requant *requant,
                                 block_writer *writer) {
    const size_t lanes = cpu->vectors->lanes;
    *writer = (block_writer){
        lanes, isn_region_buffer(region, count * ISN_REQUANT_WORDS * lanes * sizeof(int32_t)),
        ISN_REGION_NEW(region, uint8_t, count), requant};
    *requant = (isn_requant){.blocks = writer->blocks, .forms = writer->forms, .range = range};
    return writer->blocks && writer->forms ? ISONN_OK : ISONN_ERROR_MEMORY;
}

/* `lane_step` is 0 if one lane stands for all. `fast` is the form to use where it is exact. */
static void write_block(const block_writer *writer, size_t block, const isn_lane_rescale *lanes,
                        size_t lane_step, isn_requant_form fast) {
    isn_requant_form form = fast;
    for (size_t i = 0; i < writer->lanes; i++)
        if (!is_exact_in(fast, &lanes[i * lane_step]))
            form = ISN_REQUANT_FIXED;
    if (lanes[0].rescale.rounding == ISONN_ROUND_NEAREST_EVEN)
        form = ISN_REQUANT_NEAREST;
    writer->forms[block] = (uint8_t)form;
    writer->requant->rounds_down |= isn_requant_is_split(form);
    for (size_t i = 0; i < writer->lanes; i++) {
        int32_t words[ISN_REQUANT_WORDS] = {0};
        lane_words(&lanes[i * lane_step], form, words);
        for (size_t word = 0; word < ISN_REQUANT_WORDS; word++)
            writer->blocks[(block * ISN_REQUANT_WORDS + word) * writer->lanes + i] = words[word];
    }
}

isonn_status isn_cpu_build_requant(const isn_cpu *cpu, isn_region *region,
                                   const isn_lane_rescale *lanes, size_t block_count,
                                   isn_output_range range, isn_requant *requant) {
    block_writer writer;
    ISN_TRY(start_blocks(cpu, region, block_count, range, requant, &writer));
    const bool is_positive = range.min >= range.zero_point;
    isn_requant_form fast = is_positive ? ISN_REQUANT_RIGHT_POSITIVE : ISN_REQUANT_RIGHT;
    if (cpu->vectors->has_split_requant)
        fast = is_positive ? ISN_REQUANT_SPLIT_POSITIVE : ISN_REQUANT_SPLIT;
    for (size_t block = 0; block < block_count; block++)
        write_block(&writer, block, lanes + block * writer.lanes, 1, fast);
    return ISONN_OK;
}

isonn_status isn_cpu_build_uniform_requant(const isn_lowering *lowering,
                                           const isn_rescale *rescales, size_t count,
                                           isn_split_use split, isn_output_range range,
                                           isn_requant *requant) {
    block_writer writer;
    ISN_TRY(start_blocks(lowering->cpu, lowering->region, count, range, requant, &writer));
    const bool may_split = split == ISN_SPLIT_FIRST && lowering->cpu->vectors->has_split_requant;
    for (size_t block = 0; block < count; block++)
        write_block(&writer, block, &(isn_lane_rescale){.rescale = rescales[block]}, 0,
                    may_split && block == 0 ? ISN_REQUANT_SPLIT : ISN_REQUANT_FIXED);
    return ISONN_OK;
}
