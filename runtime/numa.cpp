#include "runtime/numa.hpp"

#include <fmt/format.h>
#include <numa.h>
#include <sched.h>

#include "overlap/runtime/check.hpp"
#include "runtime/device.hpp"

namespace overlap::runtime {
namespace {

/// Runs this thread, and those that it starts, on a node's cores and memory. A negative node is
/// unknown. Returns what was done, in words.
std::string bind_to_numa_node(int node) {
  if (numa_available() < 0) return "not bound: this kernel or container gives no NUMA control";
  if (numa_num_configured_nodes() < 2) return "not bound: the machine shows one NUMA node";
  if (node < 0) return "not bound: the system does not say which node the GPU is on";

  // Within the cores that we were given, which a batch system may have narrowed.
  cpu_set_t cores;
  CPU_ZERO(&cores);
  sched_getaffinity(0, sizeof cores, &cores);
  for (int core = 0; core < CPU_SETSIZE; ++core) {
    if (CPU_ISSET(core, &cores) && numa_node_of_cpu(core) != node) CPU_CLR(core, &cores);
  }
  numa_set_preferred(node);
  if (CPU_COUNT(&cores) == 0 || sched_setaffinity(0, sizeof cores, &cores) != 0) {
    return fmt::format("memory prefers node {}, the GPU's, but none of its cores is allowed", node);
  }
  return fmt::format("bound to {} cores and the memory of node {}, the GPU's", CPU_COUNT(&cores),
                     node);
}

}  // namespace

machine::Machine open_device(int index) {
  // Before the context exists, so that the driver's own buffers land on the right node.
  std::string binding = bind_to_numa_node(describe_device(index).numa_node);
  OVERLAP_CUDA(cudaSetDevice(index));
  machine::Machine machine = current_device();  // with the cores that it is now bound to
  machine.numa_binding = std::move(binding);
  return machine;
}

}  // namespace overlap::runtime
