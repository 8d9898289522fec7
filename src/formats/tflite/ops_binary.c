#include "formats/tflite/operator.h"

const isn_tflite_builtin isn_tflite_binary_ops[] = {{0}};
