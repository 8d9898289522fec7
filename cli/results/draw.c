#include "cli/results/draw.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#define GOLDEN_TURN 0.381966
#define PIXELS_PER_STROKE 300
#define DIGIT_WIDTH 3
#define DIGIT_HEIGHT 5

void cli_class_color(size_t index, uint8_t color[3]) {
    for (int c = 0; c < 3; c++) {
        const double wave = cos(2 * M_PI * ((double)(index + 1) * GOLDEN_TURN - c / 3.0));
        color[c] = (uint8_t)fmin(150 + 130 * wave, UINT8_MAX);
    }
}

static void fill(cli_array *picture, int left, int top, int width, int height,
                 const uint8_t color[3]) {
    const int64_t columns = picture->shape.dim[1];
    for (int y = ISN_MAX(top, 0); y < ISN_MIN(top + height, picture->shape.dim[0]); y++)
        for (int x = ISN_MAX(left, 0); x < ISN_MIN(left + width, columns); x++)
            memcpy((uint8_t *)picture->buffer + 3 * (y * columns + x), color, 3);
}

static void draw_digit(cli_array *picture, int digit, int left, int top, int dot) {
    /* An octal digit for each row, from the top. */
    static const uint16_t glyphs[] = {075557, 026227, 071747, 071317, 055711,
                                      074717, 074757, 071122, 075757, 075717};
    static const uint8_t black[3] = {0};
    for (int i = 0; i < DIGIT_WIDTH * DIGIT_HEIGHT; i++)
        if (glyphs[digit] >> (DIGIT_WIDTH * DIGIT_HEIGHT - 1 - i) & 1)
            fill(picture, left + i % DIGIT_WIDTH * dot, top + i / DIGIT_WIDTH * dot, dot, dot,
                 black);
}

void cli_draw_box(cli_array *picture, const isonn_box *box, size_t number) {
    uint8_t color[3];
    cli_class_color((size_t)box->class_index, color);
    const int stroke =
        1 + (int)(ISN_MAX(picture->shape.dim[0], picture->shape.dim[1]) / PIXELS_PER_STROKE);
    const int left = (int)lroundf(box->left);
    const int top = (int)lroundf(box->top);
    const int width = (int)lroundf(box->right) - left;
    const int height = (int)lroundf(box->bottom) - top;
    fill(picture, left, top, width, stroke, color);
    fill(picture, left, top + height - stroke, width, stroke, color);
    fill(picture, left, top, stroke, height, color);
    fill(picture, left + width - stroke, top, stroke, height, color);

    char digits[sizeof "18446744073709551615"];
    const int count = snprintf(digits, sizeof digits, "%zu", number);
    const int dot = stroke + 1;
    const int pitch = (DIGIT_WIDTH + 1) * dot;
    fill(picture, left, top, count * pitch + dot, (DIGIT_HEIGHT + 2) * dot, color);
    for (int i = 0; i < count; i++)
        draw_digit(picture, digits[i] - '0', left + dot + i * pitch, top + dot, dot);
}
