cmake_minimum_required(VERSION 3.24)
project(ext_dialects LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")

option(EXT_DIALECTS_WERROR "Treat compiler warnings as errors" OFF)
option(EXT_DIALECTS_SANITIZE "Build with AddressSanitizer and UBSan" OFF)

find_package(Python 3.11...<3.15 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED)
include(cmake/MLIR.cmake)

set(native src/ext_dialects/_native)
file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS ${native}/core/*.cpp)
file(GLOB_RECURSE bindings_sources CONFIGURE_DEPENDS ${native}/bindings/*.cpp)

add_library(settings INTERFACE)
target_include_directories(settings INTERFACE ${native})
target_link_libraries(settings INTERFACE mlir)
target_compile_options(settings INTERFACE
  -Wall -Wextra -Wno-unused-parameter -Wno-missing-field-initializers
  $<$<STREQUAL:${CMAKE_EXECUTABLE_FORMAT},ELF>:-fno-plt>
  $<$<BOOL:${EXT_DIALECTS_WERROR}>:-Werror>)

if(EXT_DIALECTS_SANITIZE)
  # The vptr check needs RTTI, and a forced unwind is caught by a null reference.
  set(sanitizers -fsanitize=address,undefined -fno-sanitize=vptr,null -fno-sanitize-recover=all)
  target_compile_options(settings INTERFACE ${sanitizers} -O1 -g1 -fno-omit-frame-pointer)
  target_link_options(settings INTERFACE ${sanitizers})
endif()

# MLIR has no RTTI, so code that subclasses its classes can have none either.
add_library(core OBJECT ${core_sources})
target_compile_options(core PRIVATE -fno-rtti)
target_link_libraries(core PRIVATE settings)
target_precompile_headers(core PRIVATE ${native}/core/support.h)

nanobind_add_module(_module NB_DOMAIN mlir NOMINSIZE NOSTRIP NB_SUPPRESS_WARNINGS
  ${bindings_sources})
target_link_libraries(_module PRIVATE core settings)
target_precompile_headers(_module PRIVATE ${native}/bindings/support.h)

install(TARGETS _module LIBRARY DESTINATION ext_dialects/_native)

# Writing the stubs imports the module, which needs its processor and its sanitizers' runtime.
if(NOT EXT_DIALECTS_SANITIZE AND NOT CMAKE_CROSSCOMPILING)
  if(SKBUILD_STATE STREQUAL "editable")
    # Type checkers then read the source tree.
    set(stubs ${PROJECT_SOURCE_DIR}/${native}/_module)
  else()
    set(stubs ${PROJECT_BINARY_DIR}/stubs/_module)
    install(DIRECTORY ${stubs} DESTINATION ext_dialects/_native)
  endif()
  add_custom_target(stubs ALL
    COMMAND Python::Interpreter ${PROJECT_SOURCE_DIR}/cmake/stubs.py $<TARGET_FILE:_module> ${stubs})
endif()
