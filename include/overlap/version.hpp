#pragma once

// Within one major version, a program that built against an earlier release builds unchanged, and
// stored files open. Object files are not compatible: rebuild after an upgrade.
// NOLINTBEGIN(modernize-macro-to-enum): they are for #if, and CMake reads them
#define OVERLAP_VERSION_MAJOR 0
#define OVERLAP_VERSION_MINOR 2
#define OVERLAP_VERSION_PATCH 0
// NOLINTEND(modernize-macro-to-enum)

// The CMake target and overlap.pc define OVERLAP_CUDA_MAJOR.
#if defined(OVERLAP_CUDA_MAJOR) && defined(__CUDACC_VER_MAJOR__)
#if OVERLAP_CUDA_MAJOR != __CUDACC_VER_MAJOR__
#error "overlap was built with another major version of CUDA; build it with this toolkit"
#endif
#endif
