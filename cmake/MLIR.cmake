# The one place that knows where MLIR lives; defines the target `mlir`.
#
# The defaults are the installed wheels. To use another build of MLIR 22 with
# exported C++ symbols, set the three cache variables below.

function(find_in_python_path variable relative_path)
  execute_process(
    COMMAND ${Python_EXECUTABLE} -c "import os, sys; print(*sys.path, sep=';', end='')"
    OUTPUT_VARIABLE python_path
    COMMAND_ERROR_IS_FATAL ANY)
  find_path(root ${relative_path} PATHS ${python_path} NO_DEFAULT_PATH NO_CACHE REQUIRED)
  set(${variable} ${root} PARENT_SCOPE)
endfunction()

set(EXT_MLIR_INCLUDE_DIRS "" CACHE STRING "MLIR's and LLVM's header directories")
set(EXT_MLIR_PYTHON_LIBS_DIR "" CACHE PATH "The bindings' _mlir_libs directory")
set(EXT_LLVM_LIBRARY "" CACHE FILEPATH "The libLLVM that the bindings load")

set(suffix ${CMAKE_SHARED_LIBRARY_SUFFIX})

if(NOT EXT_MLIR_INCLUDE_DIRS)
  find_in_python_path(site mlir/include/mlir/IR/Operation.h)
  set(EXT_MLIR_INCLUDE_DIRS ${site}/mlir/include ${site}/llvm/include)
endif()
if(NOT EXT_MLIR_PYTHON_LIBS_DIR)
  find_in_python_path(site mlir/_mlir_libs/libMLIRPythonCAPI${suffix})
  set(EXT_MLIR_PYTHON_LIBS_DIR ${site}/mlir/_mlir_libs)
endif()
if(NOT EXT_LLVM_LIBRARY)
  find_in_python_path(site llvm/lib/libLLVM${suffix})
  set(EXT_LLVM_LIBRARY ${site}/llvm/lib/libLLVM${suffix})
endif()

# Only the libraries that `import mlir.ir` has already loaded: any other would
# put a second MLIR in the process.
add_library(mlir INTERFACE)
target_include_directories(mlir SYSTEM INTERFACE ${EXT_MLIR_INCLUDE_DIRS})
target_link_libraries(mlir INTERFACE
  ${EXT_MLIR_PYTHON_LIBS_DIR}/libMLIRPythonSupport-mlir${suffix}
  ${EXT_MLIR_PYTHON_LIBS_DIR}/libMLIRPythonCAPI${suffix}
  ${EXT_LLVM_LIBRARY})
target_compile_definitions(mlir INTERFACE MLIR_BINDINGS_PYTHON_DOMAIN=mlir)
