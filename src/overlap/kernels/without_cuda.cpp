// Stands in for the .cu files when there is no nvcc. Descriptions and references still work.

#include "overlap/kernels/buoydiff/buoydiff.hpp"
#include "overlap/kernels/convolution/convolution.hpp"
#include "overlap/kernels/matmul/matmul.hpp"
#include "overlap/kernels/sequences/normalize.hpp"
#include "overlap/kernels/spmv/spmv.hpp"
#include "overlap/kernels/state/state.hpp"
#include "overlap/kernels/synthetic/synthetic.hpp"
#include "overlap/plan/errors.hpp"

namespace overlap {

Launcher Buoydiff::launcher() const { throw NoDevice::built_without_cuda(); }
Launcher Convolution::launcher() const { throw NoDevice::built_without_cuda(); }
Launcher Matmul::launcher() const { throw NoDevice::built_without_cuda(); }
Launcher Normalize::launcher() const { throw NoDevice::built_without_cuda(); }
Launcher Spmv::launcher() const { throw NoDevice::built_without_cuda(); }
Launcher State::launcher() const { throw NoDevice::built_without_cuda(); }
Launcher Synthetic::launcher() const { throw NoDevice::built_without_cuda(); }

}  // namespace overlap
