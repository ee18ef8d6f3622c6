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
  - binutils # its addr2line names the lines of a recorded program
  # With CUDA 12, overlap needs driver 530 or later, for kernel parameters over 4 KB. CUDA 13 needs 580.
  - cuda-version 12.*
  - cuda-nvcc
  - cuda-cccl
  - cuda-cudart-dev
  - cuda-cudart-static
  - cuda-cupti-dev
  - cuda-nvtx-dev
  - libcublas-dev
  - libcufft-dev
  - libcusparse-dev
  - benchmark
  - cli11
  - eigen
  - fmt
  - libnuma
  - libsqlite
  - xxhash
  - nlohmann_json
  - zlib
  - gtest
  - gmock
  # The Python package, and its checks.
  - python >=3.10
  - pip
  - nanobind >=2.5
  - scikit-build-core >=0.11
  - numpy
  - pytest
  - mypy
  - ruff
