/* Each new pixel is the mean of a window. One that is a pixel wide gives bilinear interpolation.
 * Rows are blended first, as plain bytes whatever the format, and then columns are picked from the
 * blend. Color is converted last, at the smaller size. Strips of columns bound the stack. */
#include "vision/resample.h"

#include "base/checked.h"

#include <math.h>
#include <string.h>

#define STRIP_COLUMNS 256
#define LINE_BYTES 4096
#define MAX_WINDOW 256
/* Blended samples have 8 bits of fraction, and weights and color factors 16 and 12. */
#define SAMPLE_BITS 8
#define WEIGHT_BITS 16
#define WEIGHT_ONE (1U << WEIGHT_BITS)
#define COLOR_BITS 12

/* Each sample between the first and the last has the middle weight. The weights sum to one. */
typedef struct window {
    int first, last;
    uint32_t first_weight, middle_weight, last_weight;
} window;

typedef struct strip {
    int begin, count;
    window columns[2][STRIP_COLUMNS]; /* by x_shift */
    uint16_t line[LINE_BYTES];
    uint16_t samples[3][STRIP_COLUMNS];
    uint8_t levels[3][STRIP_COLUMNS];
} strip;

static window find_window(const isn_resample_axis *axis, isonn_filter filter, int shift,
                          int index) {
    const double pitch = (axis->end - axis->begin) / axis->count / (1 << shift);
    const double width = filter == ISONN_FILTER_AREA ? ISN_MIN(ISN_MAX(pitch, 1), MAX_WINDOW) : 1;
    const double center = axis->begin / (1 << shift) + (index + 0.5) * pitch;
    const int low = axis->low >> shift;
    const int high = (axis->high + shift) >> shift;
    const double from = ISN_MAX(center - width / 2, low);
    const double to = ISN_MIN(center + width / 2, high);
    window found = {(int)from, (int)to - ((int)to == to), WEIGHT_ONE};
    if (found.last == found.first)
        return found;
    const double unit = WEIGHT_ONE / (to - from);
    found.first_weight = (uint32_t)((found.first + 1 - from) * unit);
    found.middle_weight = (uint32_t)unit;
    found.last_weight = WEIGHT_ONE - found.first_weight -
                        found.middle_weight * (uint32_t)(found.last - found.first - 1);
    return found;
}

/* Takes as many columns from `begin` as the line has room for. */
static void plan_strip(const isn_resample *job, int begin, strip *part) {
    /* No format has more bytes a pixel than its first component's step. */
    const int room = LINE_BYTES / job->components[0].step - 8;
    const int x_shift = job->components[job->component_count - 1].x_shift;
    part->begin = begin;
    for (part->count = 0; part->count < ISN_MIN(job->x.count - begin, STRIP_COLUMNS);
         part->count++) {
        const int i = part->count;
        for (int shift = 0; shift <= x_shift; shift++)
            part->columns[shift][i] = find_window(&job->x, job->filter, shift, begin + i);
        if (part->columns[0][i].last - part->columns[0][0].first > room)
            break;
    }
}

static uint16_t weigh(uint8_t byte, uint16_t weight) {
    return (uint16_t)((uint32_t)(uint16_t)(byte << SAMPLE_BITS) * weight >> WEIGHT_BITS);
}

static uint16_t narrow_weight(uint32_t weight) {
    return (uint16_t)ISN_MIN(weight, UINT16_MAX);
}

static void add_row(uint16_t *restrict line, const uint8_t *restrict row, size_t count,
                    uint16_t weight) {
    for (size_t i = 0; i < count; i++)
        line[i] += weigh(row[i], weight);
}

static void blend_rows(uint16_t *restrict line, const uint8_t *restrict bytes, size_t stride,
                       size_t count, const window *rows) {
    const uint8_t *first = bytes + (size_t)rows->first * stride;
    const uint8_t *last = bytes + (size_t)rows->last * stride;
    const uint16_t first_weight = narrow_weight(rows->first_weight);
    const uint16_t last_weight = narrow_weight(rows->last_weight);
    /* Each product is cut short by half a unit, on average. */
    const uint16_t rounding = (uint16_t)((rows->last - rows->first + 2) / 2);
    for (size_t i = 0; i < count; i++)
        line[i] = weigh(first[i], first_weight) + weigh(last[i], last_weight) + rounding;
    for (int row = rows->first + 1; row < rows->last; row++)
        add_row(line, bytes + (size_t)row * stride, count, narrow_weight(rows->middle_weight));
}

/* Sample s of component c is at line[s * step + offsets[c] - start]. `count` is a constant. */
static inline void blend_columns(strip *part, const isn_component *components, const int count,
                                 int start, uint16_t (*samples)[STRIP_COLUMNS]) {
    const window *columns = part->columns[components->x_shift];
    const ptrdiff_t step = components->step;
    ptrdiff_t offsets[3];
    for (int c = 0; c < count; c++)
        offsets[c] = components[c].offset - start;
    for (int i = 0; i < part->count; i++) {
        const window taps = columns[i];
        uint32_t sums[3] = {0};
        for (int middle = taps.first + 1; middle < taps.last; middle++)
            for (int c = 0; c < count; c++)
                sums[c] += part->line[middle * step + offsets[c]];
        for (int c = 0; c < count; c++)
            samples[c][i] =
                (uint16_t)((sums[c] * taps.middle_weight +
                            part->line[taps.first * step + offsets[c]] * taps.first_weight +
                            part->line[taps.last * step + offsets[c]] * taps.last_weight) >>
                           WEIGHT_BITS);
    }
}

/* Blends the bytes that components [begin, end), which share their rows, need for the strip.
 * Returns where in a row the line starts. */
static int fill_line(const isn_resample *job, strip *part, int begin, int end, int y) {
    int start = INT32_MAX;
    int stop = 0;
    for (const isn_component *one = job->components + begin; one < job->components + end; one++) {
        const window *columns = part->columns[one->x_shift];
        start = ISN_MIN(start, columns[0].first * one->step + one->offset);
        stop = ISN_MAX(stop, columns[part->count - 1].last * one->step + one->offset + 1);
    }
    const isn_component *first = &job->components[begin];
    const window rows = find_window(&job->y, job->filter, first->y_shift, y);
    blend_rows(part->line, first->plane + start, first->stride, (size_t)(stop - start), &rows);
    return start;
}

static void sample_row(const isn_resample *job, strip *part, int y) {
    const isn_component *components = job->components;
    const bool has_two_planes = job->component_count == 3 && components[1].y_shift;
    int start = fill_line(job, part, 0, has_two_planes ? 1 : job->component_count, y);
    if (job->component_count == 3 && !job->is_yuv) {
        blend_columns(part, components, 3, start, part->samples);
        return;
    }
    blend_columns(part, components, 1, start, part->samples);
    if (has_two_planes)
        start = fill_line(job, part, 1, 3, y);
    if (job->component_count == 3)
        blend_columns(part, components + 1, 2, start, part->samples + 1);
}

typedef struct color_factors {
    int32_t black;
    int16_t y, red_v, green_u, green_v, blue_u;
} color_factors;

/* From the shares of red and blue in luma that ITU-R BT.601 and BT.709 give. */
static color_factors find_color_factors(isonn_color_space space) {
    const bool is_709 = space == ISONN_BT709 || space == ISONN_BT709_FULL;
    const bool is_full = space == ISONN_BT601_FULL || space == ISONN_BT709_FULL;
    const double red = is_709 ? 0.2126 : 0.299;
    const double blue = is_709 ? 0.0722 : 0.114;
    const double green = 1 - red - blue;
    const double chroma = (2 << COLOR_BITS) * (is_full ? 1 : 255.0 / 224);
    return (color_factors){
        .black = is_full ? 0 : 16,
        .y = (int16_t)lround((1 << COLOR_BITS) * (is_full ? 1 : 255.0 / 219)),
        .red_v = (int16_t)lround(chroma * (1 - red)),
        .green_u = (int16_t)lround(chroma * (1 - blue) * blue / green),
        .green_v = (int16_t)lround(chroma * (1 - red) * red / green),
        .blue_u = (int16_t)lround(chroma * (1 - blue)),
    };
}

/* A sample gives up one bit of its fraction, so that products are of two int16_t. */
#define PRODUCT_BITS (SAMPLE_BITS - 1 + COLOR_BITS)

static int16_t centered(uint16_t sample, int32_t zero) {
    return (int16_t)((sample >> 1) - (zero << (SAMPLE_BITS - 1)));
}

static uint8_t level_of(int32_t product) {
    const int16_t level = (int16_t)((product + (1 << (PRODUCT_BITS - 1))) >> PRODUCT_BITS);
    return (uint8_t)(level < 0 ? 0 : level > UINT8_MAX ? UINT8_MAX : level);
}

static void convert_yuv(strip *part, int count, int components, color_factors factors) {
    for (int i = 0; i < count && components == 1; i++)
        part->levels[0][i] = level_of(centered(part->samples[0][i], factors.black) * factors.y);
    for (int i = 0; i < count && components == 3; i++) {
        const int32_t luma = centered(part->samples[0][i], factors.black) * factors.y;
        const int16_t u = centered(part->samples[1][i], 128);
        const int16_t v = centered(part->samples[2][i], 128);
        part->levels[0][i] = level_of(luma + v * factors.red_v);
        part->levels[1][i] = level_of(luma - u * factors.green_u - v * factors.green_v);
        part->levels[2][i] = level_of(luma + u * factors.blue_u);
    }
}

static void convert_to_gray(strip *part, int count) {
    enum {
        RED_SHARE = 1225, /* BT.601's, of 1 << COLOR_BITS */
        GREEN_SHARE = 2404,
        BLUE_SHARE = 467
    };
    for (int i = 0; i < count; i++)
        part->levels[0][i] = level_of(centered(part->samples[0][i], 0) * RED_SHARE +
                                      centered(part->samples[1][i], 0) * GREEN_SHARE +
                                      centered(part->samples[2][i], 0) * BLUE_SHARE);
}

static void round_samples(strip *part, int count, int components) {
    for (int c = 0; c < components; c++) {
        for (int i = 0; i < count; i++) {
            const uint16_t sample = ISN_MIN(part->samples[c][i], UINT8_MAX << SAMPLE_BITS);
            part->levels[c][i] = (uint8_t)((sample + (1 << (SAMPLE_BITS - 1))) >> SAMPLE_BITS);
        }
    }
}

static inline void store_levels(unsigned char *restrict to, ptrdiff_t step,
                                const unsigned char *restrict table, const uint8_t *restrict levels,
                                int count, const size_t size) {
#pragma GCC unroll 4
    for (int i = 0; i < count; i++)
        memcpy(to + i * step * (ptrdiff_t)size, table + levels[i] * size, size);
}

void isn_resample_store(const isn_resample *job, int channel, const uint8_t *levels, int count,
                        ptrdiff_t first, ptrdiff_t step) {
    unsigned char *to = job->tensor;
    to += (size_t)(first + channel * job->channel_step) * job->element_size;
    const unsigned char *table = (const unsigned char *)&job->tables[channel];
    switch (job->element_size) {
    case sizeof(uint8_t): store_levels(to, step, table, levels, count, sizeof(uint8_t)); break;
    case sizeof(uint16_t): store_levels(to, step, table, levels, count, sizeof(uint16_t)); break;
    case sizeof(uint32_t): store_levels(to, step, table, levels, count, sizeof(uint32_t)); break;
    default: store_levels(to, step, table, levels, count, sizeof(uint64_t));
    }
}

void isn_resample_run(const isn_resample *job) {
    const color_factors factors = find_color_factors(job->color_space);
    const bool has_color = job->component_count == 3 && job->channel_count == 3;
    strip part;
    for (int begin = 0; begin < job->x.count; begin += part.count) {
        plan_strip(job, begin, &part);
        for (int y = 0; y < job->y.count; y++) {
            sample_row(job, &part, y);
            if (job->is_yuv)
                convert_yuv(&part, part.count, job->component_count, factors);
            else if (job->component_count > job->channel_count)
                convert_to_gray(&part, part.count);
            else
                round_samples(&part, part.count, job->component_count);
            const ptrdiff_t first = job->origin + y * job->y.step + begin * job->x.step;
            for (int c = 0; c < job->channel_count; c++) {
                const int source = !has_color ? 0 : job->is_bgr ? 2 - c : c;
                isn_resample_store(job, c, part.levels[source], part.count, first, job->x.step);
            }
        }
    }
}
