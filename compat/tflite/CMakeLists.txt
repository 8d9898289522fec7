isonn_add_compat_library(tensorflowlite_c interpreter.c model.c options.c runner.c signature.c tensor.c
                         unsupported.c variable.c)
target_include_directories(tensorflowlite_c INTERFACE .)
