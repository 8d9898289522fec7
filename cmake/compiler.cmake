# The flags that all of the project's C is built with.
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
string(REPLACE "-O3" "-O2" CMAKE_C_FLAGS_RELEASE "${CMAKE_C_FLAGS_RELEASE}")
# A project that includes this one may have no build type, which must not mean slow kernels.
if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES AND NOT CMAKE_C_FLAGS MATCHES "(^| )-O")
  set(CMAKE_BUILD_TYPE Release)
endif()

add_compile_definitions(_GNU_SOURCE _FILE_OFFSET_BITS=64)
# A fused multiply-add rounds differently, so only a kernel that asks for one may get one.
add_compile_options(-ffp-contract=off -fno-math-errno -ffunction-sections -fdata-sections)
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wvla -Wstrict-prototypes
                    -Wmissing-prototypes -Wno-missing-field-initializers)
if(ISONN_WERROR)
  add_compile_options(-Werror)
endif()
if(ISONN_SANITIZE)
  add_compile_definitions(ISN_SANITIZED)
  add_compile_options(-fsanitize=${ISONN_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${ISONN_SANITIZE})
endif()
if(NOT APPLE)
  add_link_options(-Wl,--gc-sections)
endif()
