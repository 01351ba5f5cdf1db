# Writes what one library takes from the toolkit's headers. Given: api (driver or runtime), compiler, headers, folder.
#
#   calls.cpp       every call as a weak symbol that says it is not implemented; a definition elsewhere overrides it
#   per_thread.cpp  each _ptsz and _ptds call, as the plain one with another default stream
#   tables.cpp      the names of the errors, and for the driver the versions of each call
cmake_minimum_required(VERSION 3.22)

if(api STREQUAL driver)
  set(main_header cuda.h)
  set(toolkit core/toolkit.h)
  set(other_headers cudaTypedefs.h cudaProfiler.h cudaProfilerTypedefs.h cudaGL.h cudaGLTypedefs.h cudaEGL.h
    cudaEGLTypedefs.h cudaVDPAU.h cudaVDPAUTypedefs.h)
  set(result CUresult)
  set(prefix cu)
  set(error_enum cudaError_enum)
else()
  set(main_header cuda_runtime_api.h)
  set(toolkit runtime/toolkit.h)
  set(other_headers cuda_profiler_api.h cuda_gl_interop.h cuda_egl_interop.h cuda_vdpau_interop.h)
  set(result cudaError_t)
  set(prefix cuda)
  set(error_enum cudaError)
  set(undeclared_calls __cudaGetProcAddress __cudaRegisterHostVar __cudaRegisterUnifiedTable)
endif()

# Only names are wanted from the graphics headers, so what they include may be empty.
foreach(header GL/gl.h EGL/egl.h EGL/eglext.h vdpau/vdpau.h)
  file(WRITE ${folder}/empty/${header} "")
endforeach()

# The headers as one line, with @ for each semicolon. Those that the toolkit lacks are left out.
function(preprocess variable)
  file(WRITE ${folder}/headers.c "")
  foreach(header ${ARGN})
    if(EXISTS ${headers}/${header})
      file(APPEND ${folder}/headers.c "#include <${header}>\n")
    endif()
  endforeach()
  execute_process(COMMAND ${compiler} -x c -E -P -D__CUDA_API_VERSION_INTERNAL -I${headers} -I${folder}/empty
    ${folder}/headers.c OUTPUT_VARIABLE text COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX REPLACE "[ \t\r\n]+" " " text "${text}")
  string(REPLACE ";" "@" text "${text}")
  set(${variable} "${text}" PARENT_SCOPE)
endfunction()

preprocess(main ${main_header})
preprocess(all ${main_header} ${other_headers})
set(name "${prefix}[A-Z][A-Za-z0-9_]*")
set(opening "// Written by cuda/generate.cmake.\n")

string(REGEX MATCHALL "${result} ${name} ?\\(" calls "${all}")
list(TRANSFORM calls REPLACE "^${result} (${name}).*" "\\1")
list(APPEND calls ${undeclared_calls})
list(REMOVE_DUPLICATES calls)
list(SORT calls)
set(text "${opening}#include \"cuda/generated.h\"\n\n")
set(rows "")
foreach(call ${calls})
  string(APPEND text "extern \"C\" [[gnu::weak, gnu::visibility(\"default\")]] int ${call}() {\n"
    "  return ptxemu::cuda::unimplemented(\"${call}\");\n}\n")
  string(APPEND rows "    {\"${call}\", &${call}},\n")
endforeach()
file(WRITE ${folder}/calls.cpp "${text}\nstatic const ptxemu::cuda::ExportedCall table[] = {\n${rows}};\n"
  "std::span<const ptxemu::cuda::ExportedCall> ptxemu::cuda::exported_calls() { return table; }\n")

string(REGEX MATCHALL "${result} ${name}_pt(sz|ds) ?\\([^()@]*\\) ?@" prototypes "${main}")
set(text "${opening}#include \"cuda/default_stream.h\"\n#include \"cuda/${toolkit}\"\n\n")
foreach(prototype ${prototypes})
  string(REGEX MATCH "(${name})(_pt..) ?\\((.*)\\)" matched "${prototype}")
  set(plain ${CMAKE_MATCH_1})
  set(signature "${result} ${plain}${CMAKE_MATCH_2}(${CMAKE_MATCH_3})")
  string(REGEX REPLACE "[^,]*[ *]([A-Za-z0-9_]+) ?(,|$)" "\\1\\2" arguments "${CMAKE_MATCH_3}")
  string(APPEND text "${signature} {\n  const ptxemu::cuda::PerThreadDefaultStream scope;\n"
    "  return ${plain}(${arguments});\n}\n")
endforeach()
file(WRITE ${folder}/per_thread.cpp "${text}")

string(REGEX MATCH "enum ${error_enum} {[^}]*}" errors "${main}")
string(REGEX MATCHALL "[A-Za-z0-9_]+ = [0-9]+" errors "${errors}")
list(TRANSFORM errors REPLACE "(.*) = (.*)" "    {\\2, \"\\1\"},\n")
list(JOIN errors "" errors)
set(text "${opening}#include \"cuda/generated.h\"\n\nnamespace ptxemu::cuda {\n\n")
string(APPEND text "static const ErrorName errors[] = {\n${errors}};\n"
  "std::span<const ErrorName> error_names() { return errors; }\n")
if(api STREQUAL driver)
  string(REGEX MATCHALL "PFN_${name}_v[0-9]+\\)" versions "${all}")
  list(REMOVE_DUPLICATES versions)
  list(TRANSFORM versions REPLACE "PFN_(.*)_v([0-9]+)\\)" "    {\"\\1\", \\2},\n")
  list(JOIN versions "" versions)
  string(APPEND text "static const CallVersion versions[] = {\n${versions}};\n"
    "std::span<const CallVersion> call_versions() { return versions; }\n")
endif()
file(WRITE ${folder}/tables.cpp "${text}\n}  // namespace ptxemu::cuda\n")
