#include "formats/tflite/operator.h"

const isn_tflite_builtin isn_tflite_pool_ops[] = {{0}};
