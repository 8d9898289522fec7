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
    int count;
    bool has_middles; /* some window covers more than two samples */
    int origins[2];   /* by x_shift: the first sample, which `columns` count from */
    window columns[2][STRIP_COLUMNS];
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
    const int x_shift = job->is_yuv && job->component_count == 3;
    part->has_middles = false;
    for (int shift = 0; shift <= x_shift; shift++)
        part->origins[shift] = find_window(&job->x, job->filter, shift, begin).first;
    const int most = ISN_MIN(job->x.count - begin, STRIP_COLUMNS);
    for (part->count = 0; part->count < most; part->count++) {
        for (int shift = 0; shift <= x_shift; shift++) {
            window *taps = &part->columns[shift][part->count];
            *taps = find_window(&job->x, job->filter, shift, begin + part->count);
            taps->first -= part->origins[shift];
            taps->last -= part->origins[shift];
            part->has_middles = part->has_middles || taps->last - taps->first > 1;
        }
        if (part->columns[0][part->count].last > room)
            break;
    }
}

static uint16_t weigh(uint8_t byte, uint16_t weight) {
    return (uint16_t)((uint32_t)(uint16_t)(byte << SAMPLE_BITS) * weight >> WEIGHT_BITS);
}

static uint16_t narrow_weight(uint32_t weight) {
    return (uint16_t)ISN_MIN(weight, UINT16_MAX);
}

/* Inlined, these two would have their weights widened, and lose the 16-bit vector multiply. */
__attribute__((noinline)) static void start_line(uint16_t *restrict line, const uint8_t *first,
                                                 const uint8_t *last, size_t count,
                                                 uint16_t first_weight, uint16_t last_weight,
                                                 uint16_t rounding) {
    for (size_t i = 0; i < count; i++)
        line[i] = weigh(first[i], first_weight) + weigh(last[i], last_weight) + rounding;
}

__attribute__((noinline)) static void add_row(uint16_t *restrict line, const uint8_t *row,
                                              size_t count, uint16_t weight) {
    for (size_t i = 0; i < count; i++)
        line[i] += weigh(row[i], weight);
}

static void blend_rows(uint16_t *restrict line, const uint8_t *restrict bytes, size_t stride,
                       size_t count, const window *rows) {
    /* Each product is cut short by half a unit, on average. */
    const uint16_t rounding = (uint16_t)((rows->last - rows->first + 2) / 2);
    start_line(line, bytes + (size_t)rows->first * stride, bytes + (size_t)rows->last * stride,
               count, narrow_weight(rows->first_weight), narrow_weight(rows->last_weight),
               rounding);
    for (int row = rows->first + 1; row < rows->last; row++)
        add_row(line, bytes + (size_t)row * stride, count, narrow_weight(rows->middle_weight));
}

/* Makes `count` components, whose samples lie `spacing` apart from `line`. */
static inline void blend_columns(const uint16_t *line, ptrdiff_t step, const int count,
                                 const int spacing, const window *columns, const strip *part,
                                 uint16_t (*restrict samples)[STRIP_COLUMNS]) {
    const int width = part->count;
    for (int i = 0; i < width && !part->has_middles; i++) {
        const uint16_t *first = line + columns[i].first * step;
        const uint16_t *last = line + columns[i].last * step;
        const int64_t weight = columns[i].last_weight;
        for (int c = 0; c < count; c++)
            samples[c][i] =
                (uint16_t)(first[c * spacing] +
                           ((last[c * spacing] - first[c * spacing]) * weight >> WEIGHT_BITS));
    }
    for (int i = 0; i < width && part->has_middles; i++) {
        const window *taps = &columns[i];
        const uint16_t *first = line + taps->first * step;
        const uint16_t *last = line + taps->last * step;
        uint32_t sums[3] = {0};
        for (const uint16_t *middle = first + step; middle < last; middle += step)
            for (int c = 0; c < count; c++)
                sums[c] += middle[c * spacing];
        for (int c = 0; c < count; c++)
            samples[c][i] = (uint16_t)((sums[c] * taps->middle_weight +
                                        first[c * spacing] * taps->first_weight +
                                        last[c * spacing] * taps->last_weight) >>
                                       WEIGHT_BITS);
    }
}

/* Blends the bytes that components [begin, end), which share their rows, need for the strip.
 * Returns where in a row the line starts. */
static int fill_line(const isn_resample *job, strip *part, int begin, int end, int y) {
    int start = INT32_MAX;
    int stop = 0;
    for (const isn_component *one = job->components + begin; one < job->components + end; one++) {
        const int first = part->origins[one->x_shift] * one->step + one->offset;
        start = ISN_MIN(start, first);
        stop = ISN_MAX(stop,
                       first + part->columns[one->x_shift][part->count - 1].last * one->step + 1);
    }
    const isn_component *first = &job->components[begin];
    const window rows = find_window(&job->y, job->filter, first->y_shift, y);
    blend_rows(part->line, first->plane + start, first->stride, (size_t)(stop - start), &rows);
    return start;
}

static const uint16_t *find_samples(const strip *part, const isn_component *component, int start) {
    return part->line +
           (part->origins[component->x_shift] * component->step + component->offset - start);
}

static void sample_row(const isn_resample *job, strip *part, int y) {
    const isn_component *components = job->components;
    const bool has_two_planes = job->component_count == 3 && components[1].y_shift;
    int start = fill_line(job, part, 0, has_two_planes ? 1 : job->component_count, y);
    const uint16_t *line = find_samples(part, components, start);
    const window *columns = part->columns[0];
    if (job->component_count == 1 || job->is_yuv)
        blend_columns(line, components->step, 1, 0, columns, part, part->samples);
    else if (components->offset == 0)
        blend_columns(line, components->step, 3, 1, columns, part, part->samples);
    else
        blend_columns(line, components->step, 3, -1, columns, part, part->samples);
    if (job->component_count == 1 || !job->is_yuv)
        return;
    if (has_two_planes)
        start = fill_line(job, part, 1, 3, y);
    blend_columns(find_samples(part, &components[1], start), components[1].step, 2,
                  components[2].offset - components[1].offset, part->columns[1], part,
                  part->samples + 1);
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
