#include "formats/tflite/operator.h"

const isn_tflite_builtin isn_tflite_conv_ops[] = {{0}};
