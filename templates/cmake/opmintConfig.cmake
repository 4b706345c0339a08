# find_package(opmint) gives:
#
#   opmint_add_library(<target> [REGISTRY <file>] [NAMESPACE <name>] [ONLY <operator>...]
#                      [SOURCES <file>...] [OUT <folder>] [CUDA auto|on|off] [ABI aten|stable]
#                      [PYTHON])

cmake_policy(PUSH)
cmake_policy(VERSION 3.20...3.25)

# The CMake files of a torch with CUDA stop unless the whole toolkit is there, though opmint needs at
# most nvcc. This defines the `torch` target in their place then.
function(_opmint_torch_without_toolkit hint)
  find_path(_opmint_config TorchConfig.cmake HINTS "${hint}" PATH_SUFFIXES Torch share/cmake/Torch)
  find_program(_opmint_nvcc nvcc)
  cmake_path(GET _opmint_nvcc PARENT_PATH nvcc_folder)
  find_path(_opmint_toolkit cublas_v2.h
    HINTS ${CUDA_TOOLKIT_ROOT_DIR} ${CUDAToolkit_ROOT} ${CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES}
      "${nvcc_folder}/.." ENV CUDA_HOME ENV CUDA_PATH
    PATHS /usr/local/cuda PATH_SUFFIXES include "targets/${CMAKE_SYSTEM_PROCESSOR}-linux/include")
  set(config "${_opmint_config}")
  if(Torch_DIR)
    set(config "${Torch_DIR}")
  endif()
  cmake_path(SET root NORMALIZE "${config}/../../..")
  if(NOT _opmint_nvcc AND NOT EXISTS "${_opmint_toolkit}/../bin/nvcc")
    set(_opmint_toolkit FALSE)
  endif()
  if(NOT _opmint_toolkit AND EXISTS "${root}/lib/libtorch_cuda.so")
    message(STATUS "opmint: there is no whole CUDA toolkit, so torch's CMake files are not used")
    file(READ "${config}/TorchConfig.cmake" text)
    string(REGEX MATCH "CXX_STANDARD ([0-9]+)" _ "${text}")
    set(libraries torch_cpu torch_cuda c10 c10_cuda)
    list(TRANSFORM libraries REPLACE ".+" "${root}/lib/lib\\0.so")
    add_library(torch SHARED IMPORTED GLOBAL)
    set_target_properties(torch PROPERTIES
      IMPORTED_LOCATION "${root}/lib/libtorch.so" CXX_STANDARD "${CMAKE_MATCH_1}"
      INTERFACE_INCLUDE_DIRECTORIES "${root}/include;${root}/include/torch/csrc/api/include"
      INTERFACE_LINK_LIBRARIES "${libraries}")
  endif()
  foreach(each IN ITEMS config nvcc toolkit)
    unset(_opmint_${each} CACHE)
  endforeach()
endfunction()

# This file is in <prefix>/share/cmake/opmint, or in the package under <prefix>/lib/python3.X.
find_program(OPMINT_EXECUTABLE opmint
  HINTS "${CMAKE_CURRENT_LIST_DIR}/../../../bin" "${CMAKE_CURRENT_LIST_DIR}/../../../../../../bin")
if(NOT OPMINT_EXECUTABLE)
  set(opmint_FOUND FALSE)
  set(opmint_NOT_FOUND_MESSAGE "The opmint command is not on the path. Set OPMINT_EXECUTABLE.")
elseif(NOT TARGET torch)
  execute_process(COMMAND "${OPMINT_EXECUTABLE}" cmake --torch
    OUTPUT_VARIABLE _opmint_torch OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  _opmint_torch_without_toolkit("${_opmint_torch}")
  if(NOT TARGET torch)
    find_package(Torch QUIET HINTS "${_opmint_torch}")
  endif()
  if(NOT TARGET torch)
    set(opmint_FOUND FALSE)
    set(opmint_NOT_FOUND_MESSAGE "opmint needs torch. Install it, or add libtorch to CMAKE_PREFIX_PATH.")
  endif()
  # A target in another folder that links the library needs torch's targets too.
  foreach(_opmint_target IN ITEMS torch torch_cpu torch_cuda c10 c10_cuda headeronly)
    if(TARGET ${_opmint_target})
      set_target_properties(${_opmint_target} PROPERTIES IMPORTED_GLOBAL TRUE)
    endif()
  endforeach()
endif()

function(opmint_add_library target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "PYTHON" "REGISTRY;NAMESPACE;OUT;CUDA;ABI" "ONLY;SOURCES")
  if(arg_UNPARSED_ARGUMENTS OR arg_KEYWORDS_MISSING_VALUES)
    message(FATAL_ERROR
      "opmint_add_library: cannot read ${arg_UNPARSED_ARGUMENTS} ${arg_KEYWORDS_MISSING_VALUES}")
  endif()
  if(NOT arg_OUT)
    set(arg_OUT generated)
  endif()
  cmake_path(ABSOLUTE_PATH arg_OUT BASE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}" NORMALIZE)
  set(request "--out=${arg_OUT}")
  if(arg_REGISTRY)
    cmake_path(ABSOLUTE_PATH arg_REGISTRY NORMALIZE)
    list(APPEND request "${arg_REGISTRY}")
  endif()
  if(arg_NAMESPACE)
    list(APPEND request "--namespace=${arg_NAMESPACE}")
  endif()
  if(arg_ABI)
    list(APPEND request "--abi=${arg_ABI}")
  endif()
  list(TRANSFORM arg_ONLY PREPEND "--only=")
  list(APPEND request ${arg_ONLY})

  # An edit may change the list of files, so it makes CMake ask for that list again.
  set(plan "${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/${target}.opmint.cmake")
  execute_process(COMMAND "${OPMINT_EXECUTABLE}" cmake --plan ${request}
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}" OUTPUT_FILE "${plan}" RESULT_VARIABLE status)
  if(NOT status EQUAL 0)
    message(FATAL_ERROR "opmint cannot generate ${target}. Its messages are above.")
  endif()
  include("${plan}")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${opmint_inputs})

  # As byproducts, the files that keep their text keep their times, and are not compiled again.
  set(stamp "${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/${target}.opmint.stamp")
  set(arguments "${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/${target}.opmint.arguments")
  file(CONFIGURE OUTPUT "${arguments}" CONTENT "@request@" @ONLY)
  foreach(output IN LISTS opmint_outputs)
    if(NOT EXISTS "${output}")
      file(REMOVE "${stamp}")
    endif()
  endforeach()
  add_custom_command(OUTPUT "${stamp}"
    BYPRODUCTS ${opmint_outputs}
    COMMAND "${OPMINT_EXECUTABLE}" generate ${request}
    COMMAND "${CMAKE_COMMAND}" -E touch "${stamp}"
    DEPENDS ${opmint_inputs} "${arguments}"
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
    COMMENT "Generating ${opmint_namespace} with opmint"
    VERBATIM)
  add_custom_target(${target}_generate DEPENDS "${stamp}")

  if(DEFINED arg_CUDA)
    set(opmint_cuda "${arg_CUDA}")
  endif()
  string(TOLOWER "${opmint_cuda}" opmint_cuda)
  get_property(languages GLOBAL PROPERTY ENABLED_LANGUAGES)
  if(opmint_cuda STREQUAL "auto")
    string(REGEX MATCH CUDA opmint_cuda "${languages}")
  elseif(opmint_cuda AND NOT "CUDA" IN_LIST languages)
    message(FATAL_ERROR "CUDA kernels need enable_language(CUDA) before opmint_add_library.")
  endif()

  set(by_hand ${opmint_by_hand} ${opmint_cuda_by_hand} ${arg_SOURCES})
  if(NOT opmint_cuda)
    list(FILTER by_hand EXCLUDE REGEX "\\.cu$")
    set(opmint_cuda_loops)
  endif()
  list(LENGTH opmint_stable_macros is_stable)
  set(folder "${arg_OUT}/${opmint_namespace}")
  # With flags for single files, Make would compile them all again whenever their list changed.
  add_library(${target}_loops OBJECT ${opmint_loops} ${opmint_cuda_loops})
  add_dependencies(${target}_loops ${target}_generate)
  _opmint_set_up(${target}_loops "${folder}")
  target_link_libraries(${target}_loops PRIVATE torch)
  string(REGEX MATCH "GNU|Clang" compiler "${CMAKE_CXX_COMPILER_ID}")
  target_compile_options(${target}_loops PRIVATE
    "$<$<COMPILE_LANGUAGE:CXX>:-fno-fast-math;${opmint_loop_options_${compiler}}>"
    "$<$<COMPILE_LANGUAGE:CUDA>:-O3;${opmint_cuda_loop_options}>")

  add_library(${target} SHARED ${opmint_glue} ${by_hand} $<TARGET_OBJECTS:${target}_loops>)
  add_dependencies(${target} ${target}_generate)
  _opmint_set_up(${target} "${folder}")
  set_target_properties(${target} PROPERTIES OUTPUT_NAME "${opmint_namespace}_ops")
  target_include_directories(${target}
    PUBLIC "$<BUILD_INTERFACE:${arg_OUT}>" PRIVATE ${opmint_include_dirs})
  target_compile_definitions(${target} PRIVATE ${opmint_stable_macros})
  target_link_libraries(${target} PUBLIC torch PRIVATE ${opmint_link_flags})
  # A kernel that is missing is an error now. A program that only uses the dispatcher keeps the library.
  target_link_options(${target} PRIVATE LINKER:--no-undefined INTERFACE LINKER:--no-as-needed)

  set_property(SOURCE ${opmint_glue} ${opmint_binding} PROPERTY COMPILE_OPTIONS -O2)
  foreach(source IN LISTS by_hand)
    if(source MATCHES "\\.cu$")
      set(options --expt-relaxed-constexpr ${opmint_nvcc_flags}
        $<$<BOOL:${is_stable}>:-DUSE_CUDA>)
    else()
      set(options $<$<CXX_COMPILER_ID:GNU>:-fopenmp> ${opmint_cxx_flags})
      target_link_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fopenmp>)
    endif()
    set_property(SOURCE "${source}" APPEND PROPERTY COMPILE_OPTIONS ${options})
    set_property(SOURCE "${source}" APPEND PROPERTY COMPILE_DEFINITIONS ${opmint_macros})
  endforeach()
  foreach(each IN ITEMS ${target} ${target}_loops)
    target_compile_definitions(${each} PRIVATE $<$<BOOL:${opmint_cuda}>:OPMINT_CUDA>)
    # A torch with CUDA has put the architectures into the flags already.
    if(opmint_cuda AND opmint_architectures AND NOT CMAKE_CUDA_FLAGS MATCHES gencode)
      set_target_properties(${each} PROPERTIES CUDA_ARCHITECTURES OFF)
      target_compile_options(${each} PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:${opmint_architectures}>")
    endif()
  endforeach()

  if(arg_PYTHON)
    get_target_property(torch_library torch IMPORTED_LOCATION)
    if(NOT torch_library)
      get_target_property(torch_library torch IMPORTED_LOCATION_RELEASE)
    endif()
    cmake_path(REPLACE_FILENAME torch_library libtorch_python.so)
    add_library(${target}_python MODULE ${opmint_binding})
    _opmint_set_up(${target}_python "${folder}")
    set_target_properties(${target}_python PROPERTIES
      PREFIX "" SUFFIX "" OUTPUT_NAME "${opmint_module}" BUILD_RPATH "$ORIGIN" INSTALL_RPATH "$ORIGIN")
    target_include_directories(${target}_python SYSTEM PRIVATE "${opmint_python_headers}")
    target_link_libraries(${target}_python PRIVATE ${target})
    target_compile_definitions(${target}_python PRIVATE ${opmint_stable_macros})
    if(NOT is_stable)
      target_link_libraries(${target}_python PRIVATE "${torch_library}")
    endif()
  endif()
endfunction()

function(_opmint_set_up target folder)
  get_target_property(standard torch CXX_STANDARD)
  if(NOT standard)
    set(standard 17)
  endif()
  target_compile_features(${target} PUBLIC cxx_std_${standard})
  # The expression keeps a generator from adding a folder for each configuration.
  set_target_properties(${target} PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY "$<1:${folder}>" CUDA_STANDARD ${standard} POSITION_INDEPENDENT_CODE ON
    CXX_VISIBILITY_PRESET hidden CUDA_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
endfunction()

cmake_policy(POP)
