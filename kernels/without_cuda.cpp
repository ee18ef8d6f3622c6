// Stands in for the .cu files when there is no nvcc. Descriptions and references still work.

#include "kernels/buoydiff/buoydiff.hpp"
#include "kernels/convolution/convolution.hpp"
#include "kernels/matmul/matmul.hpp"
#include "kernels/sequences/normalize.hpp"
#include "kernels/spmv/spmv.hpp"
#include "kernels/state/state.hpp"
#include "overlap/plan/errors.hpp"

namespace overlap::kernels {

Launcher Buoydiff::launcher() const { throw NoDevice::built_without_cuda(); }
Launcher Convolution::launcher() const { throw NoDevice::built_without_cuda(); }
Launcher Matmul::launcher() const { throw NoDevice::built_without_cuda(); }
Launcher Normalize::launcher() const { throw NoDevice::built_without_cuda(); }
Launcher Spmv::launcher() const { throw NoDevice::built_without_cuda(); }
Launcher State::launcher() const { throw NoDevice::built_without_cuda(); }

}  // namespace overlap::kernels
