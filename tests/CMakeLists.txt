find_package(GTest REQUIRED CONFIG)

# nereid_gtest(<name> [MLIR] [DEPENDS <stage>...])
#
# Builds the current folder's sources as the GoogleTest program <name>-tests, which CTest runs.
# MLIR and DEPENDS are as in nereid_stage. The macro NEREID_TEST_FOLDER is the folder's path.
function(nereid_gtest name)
  cmake_parse_arguments(PARSE_ARGV 1 test "MLIR" "" "DEPENDS")
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  list(TRANSFORM test_DEPENDS PREPEND nereid-)
  add_executable(${name}-tests ${sources})
  # GoogleTest is a shared library, so the program has to share the C++ library with it. Its own
  # compiler flags would not agree with the precompiled headers.
  target_link_libraries(${name}-tests PRIVATE
    ${LLVM_LIBRARY_DIR}/libstdc++.so ${LLVM_LIBRARY_DIR}/libgcc_s.so.1
    $<LINK_ONLY:GTest::gtest_main> nereid-options ${test_DEPENDS})
  target_compile_definitions(${name}-tests PRIVATE NEREID_TEST_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}")
  if(test_MLIR)
    target_compile_options(${name}-tests PRIVATE ${NEREID_COLD_LEVEL} -fPIC)
    set_target_properties(${name}-tests PROPERTIES POSITION_INDEPENDENT_CODE OFF)
    target_precompile_headers(${name}-tests REUSE_FROM nereid-headers)
  endif()
  add_test(NAME ${name} COMMAND ${name}-tests --gtest_brief=1)
endfunction()

# nereid_api_test(<name>)
#
# The same for a user of libnereid, with a disk cache of its own.
function(nereid_api_test name)
  nereid_gtest(${name})
  target_link_libraries(${name}-tests PRIVATE nereid)
  nereid_sanitize(${name}-tests)
  set_tests_properties(${name} PROPERTIES
    ENVIRONMENT NEREID_CACHE=${CMAKE_CURRENT_BINARY_DIR}/cache LABELS runtime)
endfunction()

file(GLOB folders CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(file IN LISTS folders)
  cmake_path(GET file PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
