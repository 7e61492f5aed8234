cmake_minimum_required(VERSION 3.24)
project(bocage LANGUAGES CXX)

option(BOCAGE_PYTHON "Build the Python extension" ON)
option(BOCAGE_TESTS "Build the C++ unit tests" OFF)
option(BOCAGE_OPENMP "On Linux, follow OpenMP's limit on threads and their places" ON)
option(BOCAGE_SANITIZE "Build with the address and undefined-behaviour sanitizers" OFF)
option(BOCAGE_WERROR "Treat compiler warnings as errors" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)

include(cmake/compiler.cmake)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS cpp/src/*.cpp)
set(kernels ${sources})
list(FILTER kernels INCLUDE REGEX "\\.simd\\.cpp$")
list(REMOVE_ITEM sources ${kernels})

add_library(engine STATIC ${sources})
target_include_directories(engine PUBLIC cpp/src)
find_package(Threads REQUIRED)
target_link_libraries(engine PUBLIC Threads::Threads ${CMAKE_DL_LIBS})

# Each *.simd.cpp is compiled once for every instruction set; see cpp/src/base/isa.h.
foreach(isa BASELINE AVX2 AVX512)
  add_library(kernels_${isa} OBJECT ${kernels})
  target_include_directories(kernels_${isa} PRIVATE cpp/src)
  target_compile_definitions(kernels_${isa} PRIVATE BOCAGE_TARGET_${isa})
  target_sources(engine PRIVATE $<TARGET_OBJECTS:kernels_${isa}>)
endforeach()

# macOS and Windows have no OpenMP runtime for Clang, so a wheel would have to bring its own, and a
# second copy of LLVM's aborts a process that has PyTorch's or LightGBM's. GCC's copies coexist.
if(BOCAGE_OPENMP AND CMAKE_SYSTEM_NAME STREQUAL Linux)
  find_package(OpenMP COMPONENTS CXX)
  target_link_libraries(engine PRIVATE $<TARGET_NAME_IF_EXISTS:OpenMP::OpenMP_CXX>)
endif()

if(BOCAGE_PYTHON)
  find_package(Python REQUIRED COMPONENTS Development.Module OPTIONAL_COMPONENTS Interpreter)
  find_package(pybind11 CONFIG REQUIRED)
  file(GLOB bindings CONFIGURE_DEPENDS cpp/bindings/*.cpp)
  pybind11_add_module(_core NO_EXTRAS ${bindings})
  target_compile_options(_core PRIVATE ${gnu_flag}-O1) # glue code: a third of the compile time
  target_link_libraries(_core PRIVATE engine)
  install(TARGETS _core DESTINATION bocage)
endif()

if(BOCAGE_TESTS)
  enable_testing()
  add_subdirectory(cpp/tests)
endif()
