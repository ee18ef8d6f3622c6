set(sources
  buoydiff/buoydiff.cpp convolution/convolution.cpp convolution/tile.cpp matmul/matmul.cpp
  seawater/ocean.cpp seawater/reference.cpp sequences/normalize.cpp sequences/sequences.cpp
  spmv/sources.cpp spmv/spmv.cpp spmv/tiles.cpp state/state.cpp suite.cpp
  synthetic/random_workload.cpp synthetic/synthetic.cpp)

if(OVERLAP_HAS_CUDA)
  overlap_component(kernels
    SOURCES ${sources} buoydiff/buoydiff.cu convolution/convolution.cu matmul/matmul.cu
            sequences/normalize.cu spmv/spmv.cu state/state.cu synthetic/synthetic.cu
    USES plan matrix runtime
    PRIVATE fmt::fmt)
else()
  overlap_component(kernels SOURCES ${sources} without_cuda.cpp USES plan matrix PRIVATE fmt::fmt)
endif()
