#include "formats/tflite/operator.h"

const isn_tflite_builtin isn_tflite_reduce_ops[] = {{0}};
