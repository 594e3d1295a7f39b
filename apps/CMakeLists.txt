option(MUSTER_MIMALLOC "Allocate with mimalloc in the programs" ON)

file(READ muster/audit_page.html AUDIT_PAGE)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS muster/audit_page.html)
file(CONFIGURE OUTPUT generated/audit_page.hpp @ONLY CONTENT
     "#pragma once\n#include <string_view>\ninline constexpr std::string_view kAuditPage = R\"page(@AUDIT_PAGE@)page\";\n")

file(GLOB sources CONFIGURE_DEPENDS muster/*.cpp)
add_executable(muster ${sources})
target_include_directories(muster PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
target_link_libraries(muster PRIVATE muster_audit muster_bake muster_battle CLI11::CLI11 indicators::indicators)
if(MUSTER_MIMALLOC)
  target_link_libraries(muster PRIVATE mimalloc)
  target_compile_definitions(muster PRIVATE MUSTER_MIMALLOC)
endif()

add_library(muster_samples STATIC samples/builder.cpp samples/scenes.cpp samples/soldier.cpp)
target_include_directories(muster_samples PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(muster_samples PUBLIC muster_tiles)
add_executable(muster-samples samples/main.cpp)
target_link_libraries(muster-samples PRIVATE muster_samples)

add_executable(muster-floor ../bench/floor.cpp)
target_link_libraries(muster-floor PRIVATE muster_tiles)

add_library(muster_battle STATIC battle/war.cpp)
target_link_libraries(muster_battle PUBLIC muster_crowd muster_samples)
