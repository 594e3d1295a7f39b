# One static library per folder. The links below are the architecture: see docs/architecture.md.
function(muster_module name)
  cmake_parse_arguments(MODULE "" "" "USES;LIBRARIES" ${ARGN})
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*.cpp)
  add_library(muster_${name} STATIC ${sources})
  list(TRANSFORM MODULE_USES PREPEND muster_)
  target_link_libraries(muster_${name} PUBLIC ${MODULE_USES} PRIVATE ${MODULE_LIBRARIES})
endfunction()

muster_module(base LIBRARIES simdjson::simdjson TBB::tbb)
target_include_directories(muster_base PUBLIC ${PROJECT_SOURCE_DIR}/include ${CMAKE_CURRENT_SOURCE_DIR})
target_include_directories(muster_base SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
target_link_libraries(muster_base PUBLIC fmt::fmt glm::glm-header-only)
target_compile_definitions(muster_base PUBLIC MUSTER_VERSION="${PROJECT_VERSION}")

muster_module(image USES base LIBRARIES libdeflate::libdeflate_shared libjpeg-turbo::turbojpeg PNG::PNG WebP::webp)
muster_module(gltf USES image LIBRARIES draco::draco meshoptimizer::meshoptimizer simdjson::simdjson simdutf::simdutf)
muster_module(geometry USES base LIBRARIES meshoptimizer::meshoptimizer)
muster_module(scene USES gltf geometry)
muster_module(optimize USES scene)

add_library(muster::optimize ALIAS muster_optimize)
