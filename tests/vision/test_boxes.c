#include "isonn/vision.h"
#include "support/test.h"

#include <math.h>

#define VIEW(values, ...)                                                                          \
    ((isonn_tensor_view){&(isonn_tensor_info){sizeof(isonn_tensor_info),                           \
                                              "",                                                  \
                                              ISONN_FLOAT32,                                       \
                                              sizeof((int[]){__VA_ARGS__}) / sizeof(int),          \
                                              {__VA_ARGS__}},                                      \
                         values})

static void check_box(const isonn_box *box, isonn_box expected) {
    assert_float_equal(box->left, expected.left, 1e-5);
    assert_float_equal(box->top, expected.top, 1e-5);
    assert_float_equal(box->right, expected.right, 1e-5);
    assert_float_equal(box->bottom, expected.bottom, 1e-5);
    assert_float_equal(box->score, expected.score, 1e-5);
    assert_int_equal(box->class_index, expected.class_index);
}

static void test_ssd_with_anchors(void **state) {
    (void)state;
    const float offsets[] = {0, 0, 0, 0, 5, -10, 5 * logf(2), 0};
    const float anchors[] = {0.5F, 0.5F, 1, 1, 0.4F, 0.5F, 0.2F, 0.1F};
    const float logits[] = {9, -1, -2, 9, -3, logf(3)};
    isonn_ssd_outputs ssd = {sizeof ssd,
                             VIEW(offsets, 1, 2, 4),
                             VIEW(logits, 1, 2, 3),
                             .anchors = VIEW(anchors, 2, 4),
                             .has_background = 1,
                             .has_logits = 1};
    isonn_box boxes[2];
    size_t count = 0;
    assert_ok(isonn_decode_ssd(&ssd, 0.5F, boxes, 2, &count));
    assert_int_equal(count, 1);
    check_box(boxes, (isonn_box){0.35F, 0.3F, 0.45F, 0.7F, 0.75F, 2});
    ssd.x_first = 1;
    assert_ok(isonn_decode_ssd(&ssd, 0.5F, boxes, 2, &count));
    check_box(boxes, (isonn_box){0.3F, 0.35F, 0.7F, 0.45F, 0.75F, 2});
    ssd.anchors = VIEW(anchors, 1, 4);
    assert_fails(isonn_decode_ssd(&ssd, 0.5F, boxes, 2, &count), ISONN_ERROR_ARGUMENT, "anchors");
}

static void test_ssd_that_chose_its_boxes(void **state) {
    (void)state;
    const float corners[] = {0.1F, 0.2F, 0.3F, 0.4F, 0, 0, 1, 1};
    const float scores[] = {0.6F, 0.9F};
    const float classes[] = {17, 3};
    float used = 1;
    const isonn_ssd_outputs ssd = {sizeof ssd, VIEW(corners, 1, 2, 4), VIEW(scores, 1, 2),
                                   VIEW(classes, 1, 2), VIEW(&used, 1)};
    isonn_box boxes[2];
    size_t count = 0;
    assert_ok(isonn_decode_ssd(&ssd, 0.5F, boxes, 2, &count));
    assert_int_equal(count, 1);
    check_box(boxes, (isonn_box){0.2F, 0.1F, 0.4F, 0.3F, 0.6F, 17});
    used = 3;
    assert_fails(isonn_decode_ssd(&ssd, 0.5F, boxes, 2, &count), ISONN_ERROR_DATA, "count is 3");
}

static void test_yolo_versions(void **state) {
    (void)state;
    const float v5[] = {40, 30, 20, 10, 0.8F, 0.1F, 0.75F, 1, 1, 1, 1, 0.6F, 0.6F, 0};
    const float v8[] = {40, NAN, 30, 1, 20, 1, 10, 1, 0.1F, 0.9F, 0.6F, 0};
    const float v10[] = {30, 25, 50, 35, 0.6F, 1, 0, 0, 1, 1, 0.4F, 0};
    const uint8_t bytes[] = {202, 152, 102, 52, 2, 5};
    const isonn_tensor_info quantized = {
        sizeof quantized, "", ISONN_UINT8, 2, {1, 6}, 6, 1, 0, &(float){0.2F}, &(int32_t){2}};
    const size_t size = sizeof(isonn_yolo_output);
    const isonn_yolo_output outputs[] = {
        {size, VIEW(v5, 1, 2, 7), ISONN_YOLO_V5, 0, 100, 50},
        {size, VIEW(v8, 1, 6, 2), ISONN_YOLO_V8, 0, 100, 50},
        {size, VIEW(v10, 1, 2, 6), ISONN_YOLO_V10, 0, 100, 50},
        {size, {&quantized, bytes}, ISONN_YOLO_V8, 1, 100, 50},
    };
    for (size_t i = 0; i < ISN_COUNT_OF(outputs); i++) {
        isonn_box boxes[2];
        size_t count = 0;
        assert_ok(isonn_decode_yolo(&outputs[i], 0.5F, boxes, 2, &count));
        assert_int_equal(count, 1);
        check_box(boxes, (isonn_box){0.3F, 0.5F, 0.5F, 0.7F, 0.6F, 1});
    }
}

static void test_a_short_array_gets_the_best(void **state) {
    (void)state;
    enum {
        COUNT = 101,
        KEPT = 13
    };
    float rows[COUNT][6] = {{0}};
    for (int i = 0; i < COUNT; i++)
        rows[i][4] = (float)(i * 37 % COUNT);
    const isonn_yolo_output yolo = {sizeof yolo, VIEW(rows, COUNT, 6), ISONN_YOLO_V10};
    isonn_box boxes[KEPT];
    size_t count = 0;
    isonn_yolo_output lopsided = yolo;
    lopsided.input_width = 640;
    assert_fails(isonn_decode_yolo(&lopsided, 0, boxes, KEPT, &count), ISONN_ERROR_ARGUMENT,
                 "640 x 0: give both sides");
    assert_ok(isonn_decode_yolo(&yolo, 0, boxes, KEPT, &count));
    assert_int_equal(count, KEPT);
    for (int i = 0; i < KEPT; i++)
        assert_int_equal(boxes[i].score, COUNT - 1 - i);
}

static void test_suppression(void **state) {
    (void)state;
    /* Neighbours overlap by 1/3. The third survives, since what covers it is itself dropped. */
    const isonn_box given[] = {
        {2, 0, 4, 1, 0.7F, 0}, {0, 0, 2, 1, 0.9F, 0}, {1, 0, 3, 1, 0.8F, 0}, {0, 0, 2, 1, 0.6F, 5}};
    isonn_box boxes[4];
    assert_int_equal(isonn_suppress_boxes(memcpy(boxes, given, sizeof given), 4, 0.3F, 0), 3);
    check_box(&boxes[0], given[1]);
    check_box(&boxes[1], given[0]);
    check_box(&boxes[2], given[3]);
    assert_int_equal(isonn_suppress_boxes(memcpy(boxes, given, sizeof given), 4, 0.3F, 1), 2);
    assert_int_equal(isonn_suppress_boxes(memcpy(boxes, given, sizeof given), 4, 0.34F, 0), 4);
}

static void test_mapping_undoes_a_turned_letterbox(void **state) {
    (void)state;
    static const uint8_t pixels[40 * 20] = {0};
    const isonn_frame frame = {sizeof frame, ISONN_PIXELS_GRAY, 40, 20, pixels, sizeof pixels};
    const isonn_frame_options options = {sizeof options, .rotation = 90,
                                         .fit = ISONN_FIT_LETTERBOX};
    float input[8 * 8];
    isonn_frame_map map;
    assert_ok(
        isonn_convert_frame(&frame, &options, VIEW(input, 8, 8).info, input, sizeof input, &map));
    /* The input's top left quarter, half of which is padding, shows the frame's bottom left. */
    isonn_box box = {0, 0, 0.5F, 0.5F, 1, 0};
    assert_ok(isonn_map_boxes(&map, &box, 1));
    check_box(&box, (isonn_box){0, 10, 20, 20, 1, 0});
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_ssd_with_anchors),
        cmocka_unit_test(test_ssd_that_chose_its_boxes),
        cmocka_unit_test(test_yolo_versions),
        cmocka_unit_test(test_a_short_array_gets_the_best),
        cmocka_unit_test(test_suppression),
        cmocka_unit_test(test_mapping_undoes_a_turned_letterbox),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
