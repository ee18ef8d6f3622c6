if(NOT OVERLAP_HAS_CUDA)
  return()
endif()

overlap_component(library
  SOURCES chooser.cpp job.cpp located.cpp memory.cpp probe.cpp profile_cache.cpp runner.cpp
          sequence.cpp sweep.cpp
  USES analysis bench calibrate model plan records runtime strategies
  PRIVATE fmt::fmt)
# CMake holds CUDA sources to the same standard, unless a project sets another for them.
target_compile_features(overlap_library INTERFACE cxx_std_20)
target_compile_options(overlap_library INTERFACE
  $<$<COMPILE_LANG_AND_ID:CUDA,NVIDIA>:--extended-lambda --expt-relaxed-constexpr>)
set_target_properties(overlap_library PROPERTIES EXPORT_NAME overlap)
add_library(overlap::overlap ALIAS overlap_library)
