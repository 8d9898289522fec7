# Writes OUTPUT: the table of texts.h, with every file in FOLDER.
file(GLOB names RELATIVE ${FOLDER} ${FOLDER}/*)
set(arrays "")
set(rows "")
foreach(name ${names})
  string(MAKE_C_IDENTIFIER ${name} identifier)
  file(READ ${FOLDER}/${name} bytes HEX)
  string(REGEX REPLACE "(..)" "0x\\1," bytes ${bytes})
  string(REPLACE "0x0a," "0x0a,\n" bytes ${bytes})
  string(APPEND arrays "static const char ${identifier}[] = {\n${bytes}0};\n")
  string(APPEND rows "    {\"${name}\", ${identifier}},\n")
endforeach()
file(WRITE ${OUTPUT} "#include \"backends/opencl/texts.h\"\n${arrays}"
                     "const isn_cl_text isn_cl_texts[] = {\n${rows}    {0, 0}};\n")
