#include "formats/tflite/operator.h"

const isn_tflite_builtin isn_tflite_move_ops[] = {{0}};
