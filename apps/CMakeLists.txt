option(MUSTER_MIMALLOC "Allocate with mimalloc in the programs" ON)

file(GLOB sources CONFIGURE_DEPENDS muster/*.cpp)
add_executable(muster ${sources})
target_link_libraries(muster PRIVATE muster::optimize CLI11::CLI11 $<$<BOOL:${MUSTER_MIMALLOC}>:mimalloc>)
