#include "formats/tflite/operator.h"

const isn_tflite_builtin isn_tflite_signal_ops[] = {{0}};
