# Links the engine to OpenMP. Clang's runtime is outside the search path on macOS and Windows.

cmake_path(GET CMAKE_CXX_COMPILER PARENT_PATH compiler_folder)
if(APPLE)
  list(APPEND CMAKE_PREFIX_PATH /opt/homebrew/opt/libomp /usr/local/opt/libomp)
  set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
elseif(MSVC)
  list(APPEND CMAKE_LIBRARY_PATH ${compiler_folder}/../lib)
endif()

find_package(OpenMP COMPONENTS CXX)
if(NOT OpenMP_CXX_FOUND)
  message(WARNING "No OpenMP was found, so n_jobs will default to 1. See docs/install.md.")
  return()
endif()

target_link_libraries(engine PRIVATE OpenMP::OpenMP_CXX)
if(MSVC)
  # Python looks for an extension's libraries beside it, and not on PATH.
  install(FILES ${compiler_folder}/libomp.dll DESTINATION bocage)
endif()
