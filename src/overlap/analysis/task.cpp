#include "overlap/analysis/task.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <utility>

#include "overlap/analysis/history.hpp"
#include "overlap/records/quantity.hpp"

namespace overlap {
namespace {

std::size_t times(std::size_t count, double factor) {
  return std::max<std::size_t>(1, std::llround(static_cast<double>(count) * factor));
}

Dimensions grown(const SuiteKernel& kernel, Dimensions size, double factor) {
  constexpr double small_to_reference = 64;  // in bytes
  const Dimensions small = kernel.size_of(Preset::Small);
  const Dimensions reference = kernel.size_of(Preset::Reference);
  for (std::size_t i = 0; i < std::min(size.size(), small.size()); ++i) {
    const double growth = static_cast<double>(reference[i]) / static_cast<double>(small[i]);
    size[i] = times(size[i], std::pow(factor, std::log(growth) / std::log(small_to_reference)));
  }
  return parse_dimensions(to_string(size));  // holds it to the limits of a typed size
}

Instance suite_instance(const SuiteKernel& kernel, const Dimensions& size,
                        const DeviceShape& usual) {
  // It is kept, since a large sparse matrix takes longer to make than to rank.
  const std::shared_ptr<const Workload> made = kernel.make(size, usual);
  return {to_string(size), kernel.work(size), Volume::of(made->buffers()),
          [&kernel, size, usual, made](const DeviceShape& device) {
            const bool same = std::memcmp(&device, &usual, sizeof usual) == 0;
            return same ? made : std::shared_ptr<const Workload>{kernel.make(size, device)};
          }};
}

Instance by_bytes(const std::shared_ptr<const Workload>& workload) {
  const Volume volume = Volume::of(workload->buffers());
  const Bytes moved = volume.in + volume.out;
  return {format_bytes(moved), moved.real(), volume,
          [workload](const DeviceShape&) { return workload; }};
}

Task named_task(std::string name, const std::shared_ptr<const Workload>& workload) {
  Task task{std::move(name), by_bytes(workload)};
  task.work_of = [name = task.name](const ProblemRecord& problem) {
    const Bytes moved = problem.volume.in + problem.volume.out;
    return problem.kernel == name && moved ? std::optional{moved.real()} : std::nullopt;
  };
  return task;
}

}  // namespace

Task suite_task(const SuiteKernel& kernel, const Dimensions& size, const DeviceShape& usual) {
  return {std::string{kernel.name}, suite_instance(kernel, size, usual),
          [&kernel, size, usual](double factor) {
            return suite_instance(kernel, grown(kernel, size, factor), usual);
          },
          [&kernel](const ProblemRecord& problem) {
            const std::optional<Dimensions> recorded = suite_size(kernel, problem);
            return recorded ? std::optional{kernel.work(*recorded)} : std::nullopt;
          }};
}

Task sketched_task(std::string name, const std::vector<SketchedBuffer>& buffers) {
  Task task = named_task(std::move(name), std::make_shared<Sketch>(buffers));
  task.scaled = [buffers](double factor) {
    std::vector<SketchedBuffer> resized = buffers;
    for (SketchedBuffer& buffer : resized) {
      if (!buffer.shared) buffer.size = Bytes{times(buffer.size.count(), factor)};
      if (buffer.size > max_size) throw InputError("a buffer is past " + format_bytes(max_size));
    }
    return by_bytes(std::make_shared<Sketch>(std::move(resized)));
  };
  return task;
}

Task fixed_task(std::string name, const Workload& workload) {
  return named_task(std::move(name), {&workload, [](const Workload*) {}});
}

std::vector<SketchedBuffer> plain_buffers(Volume volume, Memory memory) {
  std::vector<SketchedBuffer> buffers{
      {.name = "in", .size = volume.in, .direction = Direction::In, .memory = memory},
      {.name = "out", .size = volume.out, .direction = Direction::Out, .memory = memory}};
  std::erase_if(buffers, [](const SketchedBuffer& buffer) { return !buffer.size; });
  if (buffers.empty()) throw InputError("the input and the output are both empty");
  return buffers;
}

}  // namespace overlap
