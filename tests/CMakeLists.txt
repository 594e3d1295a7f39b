find_package(GTest REQUIRED)
include(GoogleTest)

file(GLOB sources CONFIGURE_DEPENDS *.cpp */*_test.cpp)
list(FILTER sources EXCLUDE REGEX "/render/[a-z_]+.cpp$")
add_executable(muster-tests ${sources})
target_link_libraries(muster-tests PRIVATE muster_auditor muster_baker muster_battle hwy::hwy GTest::gtest_main)
target_include_directories(muster-tests PRIVATE .)
if(MUSTER_RENDERER)
  file(GLOB sources CONFIGURE_DEPENDS render/*.cpp)
  target_sources(muster-tests PRIVATE ${sources})
  target_link_libraries(muster-tests PRIVATE muster_viewer)
endif()
target_compile_definitions(muster-tests PRIVATE MUSTER_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                                                MUSTER_TEST_OUTPUT_DIR="${PROJECT_BINARY_DIR}/test-output")
# Test bodies run once, and optimizing them takes longer than it saves.
target_compile_options(muster-tests PRIVATE -O0)
gtest_discover_tests(muster-tests DISCOVERY_MODE PRE_TEST)

# Each finding of the fuzzer is a test that calls its target.
file(GLOB fuzz_sources CONFIGURE_DEPENDS fuzz/*.cpp)
add_library(muster_fuzz STATIC ${fuzz_sources})
target_link_libraries(muster_fuzz PRIVATE muster_auditor muster_baker)
target_link_libraries(muster-tests PRIVATE muster_fuzz libjpeg-turbo::turbojpeg PNG::PNG)
