#include "formats/tflite/operator.h"

const isn_tflite_builtin isn_tflite_unary_ops[] = {{0}};
