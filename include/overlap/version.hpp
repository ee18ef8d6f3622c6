#pragma once

// CHANGELOG.md says what an upgrade must change. Object files are not compatible, so rebuild.
// NOLINTBEGIN(modernize-macro-to-enum): they are for #if, and CMake reads them
#define OVERLAP_VERSION_MAJOR 0
#define OVERLAP_VERSION_MINOR 3
#define OVERLAP_VERSION_PATCH 0
// NOLINTEND(modernize-macro-to-enum)

// The CMake target and overlap.pc define OVERLAP_CUDA_MAJOR.
#if defined(OVERLAP_CUDA_MAJOR) && defined(__CUDACC_VER_MAJOR__)
#if OVERLAP_CUDA_MAJOR != __CUDACC_VER_MAJOR__
#error "overlap was built with another major version of CUDA; build it with this toolkit"
#endif
#endif
