// Stands in for synthetic.cu when there is no nvcc.

#include "kernels/synthetic/synthetic.hpp"
#include "overlap/plan/errors.hpp"

namespace overlap::kernels {

Launcher Synthetic::launcher() const { throw NoDevice::built_without_cuda(); }

}  // namespace overlap::kernels
