# Cross-compiles for macOS or Windows with Zig's Clang, which brings those systems' headers and
# libraries: pip install ziglang. Set ZIG_TARGET to aarch64-macos.13.0 or x86_64-windows-gnu.
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES ZIG_TARGET)
if(ZIG_TARGET MATCHES macos)
  set(CMAKE_SYSTEM_NAME Darwin)
  set(CMAKE_INSTALL_NAME_TOOL false) # nothing is installed
else()
  set(CMAKE_SYSTEM_NAME Windows)
endif()
string(REGEX MATCH "^[^-]+" CMAKE_SYSTEM_PROCESSOR ${ZIG_TARGET})

set(CMAKE_CXX_COMPILER python-zig c++ -target ${ZIG_TARGET})
# Unoptimised, Zig adds debugging information and a sanitizer unless it is told not to.
# Its copy of Apple's math.h takes a part of float.h, and so hides the rest from later includes.
set(CMAKE_CXX_FLAGS_INIT "-g0 -fno-sanitize=undefined -include float.h")
set(CMAKE_CXX_ARCHIVE_CREATE "python-zig ar qcs <TARGET> <OBJECTS>")
set(CMAKE_CXX_ARCHIVE_FINISH "")
set(CMAKE_LINK_DEPENDS_USE_LINKER OFF)
set(CMAKE_MODULE_LINKER_FLAGS_INIT -shared) # without it, Zig's linker crashes on -bundle
