find_path(DOCTEST_INCLUDE_DIR doctest/doctest.h)
if(NOT DOCTEST_INCLUDE_DIR)
  include(FetchContent)
  FetchContent_Declare(doctest
    GIT_REPOSITORY https://github.com/doctest/doctest.git
    GIT_TAG ae7a13539fb71f270b87eb2e874fbac80bc8dda2 # v2.4.11
    SOURCE_SUBDIR doctest) # only the header: this folder has no CMakeLists.txt
  FetchContent_MakeAvailable(doctest)
  set(DOCTEST_INCLUDE_DIR ${doctest_SOURCE_DIR})
endif()
# A copy, because /usr/include on a cross compiler's path would bring the host's C library with it.
configure_file(${DOCTEST_INCLUDE_DIR}/doctest/doctest.h include/doctest/doctest.h COPYONLY)

find_package(Threads REQUIRED)
file(GLOB tests CONFIGURE_DEPENDS *.cpp)
add_executable(engine_tests ${tests})
target_compile_options(engine_tests PRIVATE ${gnu_flag}-O0)
target_include_directories(engine_tests SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/include)
target_link_libraries(engine_tests PRIVATE engine Threads::Threads)

add_executable(fingerprints tools/fingerprints.cpp)
target_compile_options(fingerprints PRIVATE ${gnu_flag}-O1)
target_link_libraries(fingerprints PRIVATE engine)

# One thread with baseline instructions sets the bits that every other run must find.
add_test(NAME fingerprints_record COMMAND fingerprints record fingerprints.txt)
set_tests_properties(fingerprints_record PROPERTIES
  ENVIRONMENT BOCAGE_ISA=baseline FIXTURES_SETUP fingerprints)

set(instruction_sets baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  list(APPEND instruction_sets avx2 avx512)
endif()
set(threads 2)
foreach(isa IN LISTS instruction_sets)
  add_test(NAME engine_${isa} COMMAND engine_tests)
  set_tests_properties(engine_${isa} PROPERTIES ENVIRONMENT BOCAGE_ISA=${isa})
  add_test(NAME fingerprints_${isa} COMMAND fingerprints check fingerprints.txt ${threads})
  set_tests_properties(fingerprints_${isa} PROPERTIES
    ENVIRONMENT BOCAGE_ISA=${isa} FIXTURES_REQUIRED fingerprints)
  math(EXPR threads "${threads} + 1")
endforeach()
