# Instruction-set flags are per file, so that one binary runs on any x86-64.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$" AND CMAKE_SIZEOF_VOID_P EQUAL 8)
  isonn_add_folders(kernels/x86)
  target_compile_definitions(isonn_objects PRIVATE ISN_HAS_X86_TIERS)
  file(GLOB avx2_sources ${CMAKE_CURRENT_LIST_DIR}/avx2_*.c ${CMAKE_CURRENT_LIST_DIR}/avx_vnni_*.c)
  file(GLOB avx512_sources ${CMAKE_CURRENT_LIST_DIR}/avx512_*.c)
  set_source_files_properties(${avx2_sources} PROPERTIES COMPILE_OPTIONS
    "-mavx2;-mfma;-mtune=skylake")
  set_source_files_properties(${avx512_sources} PROPERTIES COMPILE_OPTIONS
    "-mavx512f;-mavx512bw;-mavx512dq;-mavx512vl;-mavx512vnni;-mfma;-mtune=skylake")
endif()
