#include "formats/tflite/operator.h"

const isn_tflite_builtin isn_tflite_normalize_ops[] = {{0}};
