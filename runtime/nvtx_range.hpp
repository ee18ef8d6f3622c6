#pragma once

#include <string>

#include <nvtx3/nvToolsExt.h>

namespace overlap::runtime {

/// Names a part of the run for a profiler. Without one attached, it does nothing.
class NvtxRange {
 public:
  explicit NvtxRange(const std::string& name) { nvtxRangePushA(name.c_str()); }
  NvtxRange(const NvtxRange&) = delete;
  NvtxRange& operator=(const NvtxRange&) = delete;
  ~NvtxRange() { nvtxRangePop(); }
};

}  // namespace overlap::runtime
