/* Sums of products with weights that stay in flash as NNoM's generator laid them out. isonn's DSP
 * loops want an order of their own, so on those cores these are built from their parts. */
#include "nnom_internal.h"
#include "nnom_target.h"

#define GROUP 4        /* rows that are multiplied together */
#define SPAN_OF_32 256 /* so many products of an int16 and an int8 fit 32 bits */

#ifdef ISN_NNOM_DSP
ISN_INLINE int32_t add_pairs(uint32_t a, uint32_t b, int32_t sum) {
    __asm__("smlad %0, %1, %2, %0" : "+r"(sum) : "r"(a), "r"(b));
    return sum;
}

ISN_INLINE int32_t add_word(uint32_t even, uint32_t odd, const int8_t *weights, int32_t sum) {
    const uint32_t word = isn_word(weights);
    return add_pairs(odd, isn_odd_bytes(word), add_pairs(even, isn_even_bytes(word), sum));
}

/* `count` and `length` are positive multiples of 4. */
ISN_OUTLINE void add_whole_groups(const int8_t *x, int32_t length, const int8_t *rows,
                                  int32_t row_step, int32_t count, int32_t *sums) {
    const int8_t *const end = x + length;
    for (const int32_t *last = sums + count; sums != last;
         sums += GROUP, rows += GROUP * row_step) {
        const int8_t *at = x, *row = rows, *third = rows + 2 * row_step;
        int32_t a = sums[0], b = sums[1], c = sums[2], d = sums[3];
        do {
            const uint32_t even = isn_even_bytes(isn_word(at)), odd = isn_odd_bytes(isn_word(at));
            b = add_word(even, odd, row + row_step, b);
            d = add_word(even, odd, third + row_step, d);
            a = add_word(even, odd, row, a);
            c = add_word(even, odd, third, c);
            at += 4, row += 4, third += 4;
            /* Keeps the compiler from spending registers on a pointer for each row. */
            __asm__("" : "+r"(at), "+r"(row), "+r"(third));
        } while (at != end);
        sums[0] = a, sums[1] = b, sums[2] = c, sums[3] = d;
    }
}
#endif

void isn_nnom_add_rows(const int8_t *x, int32_t length, const int8_t *rows, int32_t row_step,
                       int32_t count, int32_t *sums) {
#ifdef ISN_NNOM_DSP
    const int32_t whole = length & ~3, grouped = count & ~3;
    if (whole && grouped)
        add_whole_groups(x, whole, rows, row_step, grouped, sums);
    for (int32_t k = whole; k < length; k++)
        for (int32_t i = 0, value = x[k]; i < grouped; i++)
            sums[i] = isn_wrapping_add(sums[i], value * rows[k + i * row_step]);
#else
    const int32_t grouped = 0;
#endif
    /* Under four rows are plain on every target. */
    for (int32_t first = grouped, together; first < count; first += together) {
        int32_t more[GROUP];
        together = row_step == length ? isn_least(GROUP, count - first) : 1;
        isn_row_sums(x, rows + first * row_step, length, together, more);
        for (int32_t i = 0; i < together; i++)
            sums[first + i] = isn_wrapping_add(sums[first + i], more[i]);
    }
}

void isn_nnom_finish(const isn_nnom_scaling *scaling, const int32_t *sums, int32_t first,
                     int32_t count, int8_t *y, int32_t y_step) {
    const isn_nnom_scaling s = *scaling;
    if (s.biases && !s.step) {
        const int32_t left = s.bias_shifts[0], right = s.output_shifts[0];
        for (int32_t i = 0; i < count; i++)
            y[i * y_step] = isn_nnom_saturate(
                isn_nnom_shift((uint32_t)sums[i] + ((uint32_t)s.biases[first + i] << left), right));
        return;
    }
    for (int32_t i = 0, c = first; i < count; i++, c++)
        y[i * y_step] = isn_nnom_saturate(
            isn_nnom_shift((uint32_t)sums[i] + isn_nnom_bias(&s, c), s.output_shifts[c * s.step]));
}

int32_t isn_nnom_interleaved(int32_t block, int32_t rows, int32_t depth, int32_t row,
                             int32_t column) {
    if (row >= rows / GROUP * GROUP)
        return row * depth + column;
    const int32_t start = row / GROUP * GROUP * depth, within = column % block;
    if (column >= depth / block * block)
        return start + column * GROUP + row % GROUP;
    const int32_t place = block == 2 ? within * 2 : within % 2 * 8 + (within & 2);
    return start + (column - within) * GROUP + place + (row & 2) * 2 + row % 2;
}

/* Eight bytes hold two columns of four rows: a0 b0 a1 b1 c0 d0 c1 d1. */
#ifdef ISN_NNOM_DSP
typedef uint32_t pair;
#define EVEN_PAIR(x) isn_even_bytes(isn_word(x))
#define ODD_PAIR(x) isn_odd_bytes(isn_word(x))
#define WIDE_PAIR(x) isn_word(x)

ISN_INLINE void add_columns(pair x, const int8_t *weights, int32_t *sums) {
    const uint32_t low = isn_word(weights), high = isn_word(weights + 4);
    sums[0] = add_pairs(x, isn_even_bytes(low), sums[0]);
    sums[1] = add_pairs(x, isn_odd_bytes(low), sums[1]);
    sums[2] = add_pairs(x, isn_even_bytes(high), sums[2]);
    sums[3] = add_pairs(x, isn_odd_bytes(high), sums[3]);
}
#else
typedef struct pair {
    int32_t first, second;
} pair;
#define EVEN_PAIR(x) ((pair){(x)[0], (x)[2]})
#define ODD_PAIR(x) ((pair){(x)[1], (x)[3]})
#define WIDE_PAIR(x) ((pair){(x)[0], (x)[1]})

ISN_INLINE void add_columns(pair x, const int8_t *weights, int32_t *sums) {
    sums[0] += x.first * weights[0] + x.second * weights[2];
    sums[1] += x.first * weights[1] + x.second * weights[3];
    sums[2] += x.first * weights[4] + x.second * weights[6];
    sums[3] += x.first * weights[5] + x.second * weights[7];
}
#endif

ISN_INLINE void add_column(int32_t x, const int8_t *weights, int32_t *sums) {
    sums[0] += x * weights[0];
    sums[1] += x * weights[1];
    sums[2] += x * weights[2];
    sums[3] += x * weights[3];
}

/* The depth is at most 65535, so these sums fit. */
ISN_OUTLINE void sum_group8(const int8_t *x, int32_t depth, const int8_t *weights, int32_t *sums) {
    int32_t own[GROUP] = {0};
    for (const int8_t *end = x + (depth & ~3); x != end; x += 4, weights += 16) {
        add_columns(EVEN_PAIR(x), weights, own);
        add_columns(ODD_PAIR(x), weights + 8, own);
    }
    for (int32_t k = 0; k < (depth & 3); k++)
        add_column(x[k], weights + k * GROUP, own);
    sums[0] = own[0], sums[1] = own[1], sums[2] = own[2], sums[3] = own[3];
}

ISN_OUTLINE void sum_group16(const int16_t *x, int32_t depth, const int8_t *weights,
                             int32_t *sums) {
    int32_t own[GROUP] = {0};
    for (const int16_t *end = x + (depth & ~3); x != end; x += 4, weights += 16) {
        add_columns(WIDE_PAIR(x), weights, own);
        add_columns(WIDE_PAIR(x + 2), weights + 8, own);
    }
    if (depth & 2)
        add_columns(WIDE_PAIR(x), weights, own);
    if (depth & 1)
        add_column(x[depth & 2], weights + (depth & 2) * GROUP, own);
    sums[0] = own[0], sums[1] = own[1], sums[2] = own[2], sums[3] = own[3];
}

void isn_nnom_multiply8(const int8_t *x, int32_t depth, const int8_t *matrix, int32_t rows,
                        bool is_interleaved, const isn_nnom_scaling *scaling, int8_t *y) {
    for (int32_t first = 0; first < rows; first += GROUP) {
        const int32_t count = isn_least(GROUP, rows - first);
        int32_t sums[GROUP] = {0};
        if (is_interleaved && count == GROUP)
            sum_group8(x, depth, matrix + first * depth, sums);
        else
            isn_nnom_add_rows(x, depth, matrix + first * depth, depth, count, sums);
        isn_nnom_finish(scaling, sums, first, count, y + first, 1);
    }
}

ISN_INLINE int16_t finish16(const isn_nnom_scaling *scaling, int32_t row, int64_t sum) {
    const int32_t shift = scaling->output_shifts[0];
    sum += (int32_t)(isn_nnom_bias(scaling, row) + (uint32_t)NNOM_ROUND(shift));
    const int32_t value = sum == (int32_t)sum ? (int32_t)sum >> shift : isn_narrow(sum >> shift);
    return (int16_t)isn_bound(value, INT16_MIN, INT16_MAX);
}

void isn_nnom_multiply16(const int16_t *x, int32_t depth, const int8_t *matrix, int32_t rows,
                         const isn_nnom_scaling *scaling, int16_t *y) {
    const isn_nnom_scaling s = {scaling->biases, scaling->bias_shifts, scaling->output_shifts, 0};
    int32_t row = 0;
    for (; row + GROUP <= rows; row += GROUP, matrix += GROUP * depth) {
        int32_t sums[GROUP];
        sum_group16(x, isn_least(depth, SPAN_OF_32), matrix, sums);
        int64_t totals[GROUP] = {sums[0], sums[1], sums[2], sums[3]};
        for (int32_t k = SPAN_OF_32; k < depth; k += SPAN_OF_32) {
            sum_group16(x + k, isn_least(depth - k, SPAN_OF_32), matrix + k * GROUP, sums);
            for (int32_t i = 0; i < GROUP; i++)
                totals[i] += sums[i];
        }
        for (int32_t i = 0; i < GROUP; i++)
            y[row + i] = finish16(&s, row + i, totals[i]);
    }
    for (; row < rows; row++, matrix += depth)
        y[row] = finish16(&s, row, isn_dot16(x, matrix, depth));
}
