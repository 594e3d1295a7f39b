# Compiles a folder's shaders for `target`, which includes them as NAME_shaders.hpp. cull.comp is `shaders::cull_comp`.
function(muster_shaders target name folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.vert ${folder}/*.frag ${folder}/*.comp)
  set(output ${CMAKE_CURRENT_BINARY_DIR}/generated/${name})
  set(header "#pragma once\n#include <cstdint>\nnamespace muster::${name}::shaders {\n")
  foreach(source ${sources})
    cmake_path(GET source FILENAME file)
    string(MAKE_C_IDENTIFIER ${file} symbol)
    string(APPEND header "inline constexpr uint32_t ${symbol}[] =\n#include \"${file}.inc\"\n;\n")
    add_custom_command(
      OUTPUT ${output}/${file}.inc
      COMMAND Vulkan::glslc --target-env=vulkan1.3 -O -Werror -mfmt=c -I ${PROJECT_SOURCE_DIR}/src
              -I ${PROJECT_SOURCE_DIR}/apps -MD -MF ${output}/${file}.d
              -o ${output}/${file}.inc ${source}
      DEPENDS ${source}
      DEPFILE ${output}/${file}.d)
    target_sources(${target} PRIVATE ${output}/${file}.inc)
  endforeach()
  file(CONFIGURE OUTPUT ${output}/${name}_shaders.hpp CONTENT "${header}}\n")
  target_include_directories(${target} SYSTEM PUBLIC $<BUILD_INTERFACE:${output}>)
endfunction()
