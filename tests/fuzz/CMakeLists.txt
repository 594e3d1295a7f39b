file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(muster-fuzz ${sources})
target_link_libraries(muster-fuzz PRIVATE muster_auditor muster_baker)
target_link_options(muster-fuzz PRIVATE -fsanitize=fuzzer)
# Coverage of the mutator says nothing about an input.
set_source_files_properties(mutate.cpp PROPERTIES COMPILE_OPTIONS -fno-sanitize=fuzzer-no-link)
