# Flags for every target.

if(NOT CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang")
  message(FATAL_ERROR
    "bocage's kernels use the vector types of GCC and Clang, which ${CMAKE_CXX_COMPILER_ID} lacks. "
    "On Windows, add \"C++ Clang tools for Windows\" in the Visual Studio Installer.")
endif()

if(MSVC)
  # clang-cl takes GCC's flags behind a prefix, and reads a plain -Wall as every warning it has.
  set(gnu_flag /clang:)
  set(warnings /W4 -Wno-psabi)
  add_compile_options(/utf-8 "$<$<CONFIG:Release>:/clang:-O3>")
  add_compile_definitions(_CRT_SECURE_NO_WARNINGS NOMINMAX)
else()
  set(gnu_flag "")
  set(warnings -Wall -Wextra -Wno-psabi)
endif()

# A fused multiply-add rounds differently, so allowing it would tie a model's bits to the processor.
# The other two flags change no result and let branch-free loops vectorise.
set(arithmetic -ffp-contract=off -fno-math-errno -fno-trapping-math)
list(TRANSFORM arithmetic PREPEND "${gnu_flag}")
add_compile_options(${arithmetic} ${warnings})

if(BOCAGE_WERROR)
  set(CMAKE_COMPILE_WARNING_AS_ERROR ON)
endif()

if(BOCAGE_SANITIZE)
  set(sanitizers -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all)
  add_compile_options(${sanitizers} -O1 -g1 -fno-omit-frame-pointer -D_GLIBCXX_ASSERTIONS)
  add_link_options(${sanitizers})
endif()
