set(synthetic_launcher synthetic/without_cuda.cpp)
set(launchers without_cuda.cpp)
if(OVERLAP_HAS_CUDA)
  set(synthetic_launcher synthetic/synthetic.cu)
  set(launchers buoydiff/buoydiff.cu convolution/convolution.cu matmul/matmul.cu
      sequences/normalize.cu spmv/spmv.cu state/state.cu)
endif()

# Calibration runs this one, so it is part of the library.
overlap_component(synthetic
  SOURCES synthetic/random_workload.cpp synthetic/synthetic.cpp ${synthetic_launcher}
  USES plan runtime)

overlap_component(matrix PROGRAM
  SOURCES spmv/matrix/archive.cpp spmv/matrix/entries.cpp spmv/matrix/header.cpp
          spmv/matrix/line_reader.cpp spmv/matrix/matrix_market.cpp spmv/matrix/summary.cpp
          spmv/matrix/words.cpp
  USES formats plan)

overlap_component(kernels PROGRAM
  SOURCES buoydiff/buoydiff.cpp convolution/convolution.cpp convolution/tile.cpp matmul/matmul.cpp
          seawater/ocean.cpp seawater/reference.cpp sequences/normalize.cpp sequences/sequences.cpp
          spmv/sources.cpp spmv/spmv.cpp spmv/tiles.cpp state/state.cpp suite.cpp ${launchers}
  USES matrix plan runtime synthetic)

# Only sm_90a has its instructions, so it is built for that, whatever the rest is built for.
overlap_component(tensor CUDA PROGRAM SOURCES matmul/tensor.cu USES plan runtime)
if(TARGET overlap_tensor)
  set_target_properties(overlap_tensor PROPERTIES CUDA_ARCHITECTURES OFF)
  target_compile_options(overlap_tensor PRIVATE -gencode=arch=compute_90a,code=sm_90a)
  target_link_libraries(overlap_kernels PRIVATE overlap_tensor)
endif()
