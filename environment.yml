# All that building and testing need, nvcc included, for users without root:
#   conda env create -f environment.yml && conda activate overlap && scripts/run
name: overlap
channels:
  - conda-forge
  - nodefaults
dependencies:
  - cmake >=3.22
  - ninja
  - nodejs >=20 # its npm fetches Vega, so that reports open offline
  - gxx 13.*
  # CUDA 12 runs on drivers from 525 on; CUDA 13 needs 580.
  - cuda-version 12.*
  - cuda-nvcc
  - cuda-cudart-dev
  - cuda-cudart-static
  - cuda-nvtx-dev
  - libcublas-dev
  - libcusparse-dev
  - benchmark
  - cli11
  - eigen
  - fmt
  - libnuma
  - nlohmann_json
  - zlib
  - gtest
  - gmock
