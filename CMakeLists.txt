cmake_minimum_required(VERSION 3.25)
project(muster VERSION 0.1.0 LANGUAGES CXX)

option(MUSTER_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(MUSTER_WERROR "Treat warnings as errors" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

# Fused multiply-adds would make the output's bytes depend on the processor.
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wno-missing-field-initializers -ffp-contract=off
                    -fno-math-errno $<$<BOOL:${MUSTER_WERROR}>:-Werror>)

find_package(CLI11 REQUIRED)
find_package(draco REQUIRED)
find_package(fmt REQUIRED)
find_package(glm REQUIRED)
find_package(hwy REQUIRED)
find_package(indicators REQUIRED)
find_package(libdeflate REQUIRED)
find_package(libjpeg-turbo REQUIRED)
find_package(meshoptimizer REQUIRED)
find_package(mimalloc REQUIRED)
find_package(PNG REQUIRED)
find_package(simdjson REQUIRED)
find_package(simdutf REQUIRED)
find_package(TBB REQUIRED)
find_package(WebP REQUIRED)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

add_subdirectory(src)
add_subdirectory(apps)
if(MUSTER_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
