# The real runtime and library, with each CUDA call that fake_cuda.cpp defines sent there instead.
overlap_test_sources(sources .)
overlap_test(fake_cuda SOURCES fake_cuda.cpp fake_driver.cpp ${sources} USES runner)

file(READ fake_cuda.cpp text)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS fake_cuda.cpp)
string(REGEX MATCHALL "FAKE\\(cuda[A-Za-z0-9]+" calls "${text}")
list(TRANSFORM calls REPLACE "FAKE\\((.+)" "LINKER:--wrap=\\1,--wrap=\\1_v2")
target_link_options(fake_cuda_test PRIVATE ${calls})
