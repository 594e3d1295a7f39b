#version 460
#include "render/shaders/cutout.glsl"

void main() { base_colour(); }
