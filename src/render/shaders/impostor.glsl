// The impostor pass's distances take 16 bits: those of a float from 1 to 65,536 m, to one part in 4,096.

uint pack_distance(float metres) { return min(floatBitsToUint(max(metres, 1)) - floatBitsToUint(1.0) >> 11, 0xfffe); }
float unpack_distance(uint bits) { return uintBitsToFloat((bits << 11) + floatBitsToUint(1.0)); }
