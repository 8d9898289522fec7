#include "formats/tflite/operator.h"

const isn_tflite_builtin isn_tflite_resize_ops[] = {{0}};
