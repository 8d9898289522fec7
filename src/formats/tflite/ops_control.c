#include "formats/tflite/operator.h"

const isn_tflite_builtin isn_tflite_control_ops[] = {{0}};
