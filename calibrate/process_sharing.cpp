#include "calibrate/process_sharing.hpp"

#include <algorithm>

#include <poll.h>
#include <unistd.h>

#include "calibrate/probe.hpp"
#include "calibrate/probe_kernels.hpp"
#include "calibrate/time_slices.hpp"
#include "runtime/delay.hpp"

namespace overlap::calibrate {
namespace {

/// A short operation is waited for, so its process gives the engine up after each. The others are
/// queued, and each takes a small part of a slice.
enum class Load : char { None, ShortKernel, ShortH2D, Kernels, H2D, D2H };

constexpr Bytes queued_copy = 4_MiB;

class Loads {
 public:
  explicit Loads(const DeviceShape& shape) : probe_(queued_copy, shape), shape_(shape) {}

  /// Returns while a queued load still has work in its stream.
  void keep_up(Load load) {
    if (load == Load::ShortKernel || load == Load::ShortH2D) {
      round_trip(load);
      return;
    }
    for (int i = 0; i < 64; ++i) enqueue(load);
    OVERLAP_CUDA(cudaEventRecord(batches_[0].get(), probe_.stream()));
    std::swap(batches_[0], batches_[1]);
    OVERLAP_CUDA(cudaEventSynchronize(batches_[0].get()));
  }
  void finish() const { OVERLAP_CUDA(cudaStreamSynchronize(probe_.stream())); }

  [[nodiscard]] Seconds median_round_trip(Load load) const {
    std::vector<Seconds> times(15);
    std::ranges::generate(times, [&] { return round_trip(load); });
    return plan::Spread::of(times).median;
  }

  /// The times from the end of each operation in a queue to that of the next.
  [[nodiscard]] std::vector<Seconds> periods(Load load) const {
    std::vector<runtime::Event> ends(256);
    std::ranges::generate(ends, runtime::make_timing_event);
    for (const runtime::Event& end : ends) {
      enqueue(load);
      OVERLAP_CUDA(cudaEventRecord(end.get(), probe_.stream()));
    }
    finish();
    std::vector<Seconds> times;
    for (std::size_t i = 1; i < ends.size(); ++i)
      times.push_back(runtime::elapsed(ends[i - 1], ends[i]));
    return times;
  }

 private:
  void enqueue(Load load) const {
    switch (load) {
      case Load::None: break;
      case Load::ShortKernel: return runtime::launch_delay(probe_.stream(), {});
      // Too large to be written into the command, which the SMs would carry out.
      case Load::ShortH2D: return probe_.enqueue(model::Path::H2D, 128_KiB);
      case Load::Kernels: return fill_sms(shape_, probe_.stream());
      case Load::H2D: return probe_.enqueue(model::Path::H2D, queued_copy);
      case Load::D2H: return probe_.enqueue(model::Path::D2H, queued_copy);
    }
  }

  Seconds round_trip(Load load) const {  // NOLINT(*-nodiscard): a load needs no time
    return runtime::time_on_host([&] { enqueue(load); }, [&] { finish(); }).total;
  }

  ProbeStream probe_;
  DeviceShape shape_;
  std::array<runtime::Event, 2> batches_{runtime::make_event(), runtime::make_event()};
};

/// A period that holds another process's turn is far longer than the rest.
Seconds time_away(std::vector<Seconds> periods) {
  const Seconds usual = plan::Spread::of(periods).median;
  std::erase_if(periods, [&](Seconds period) { return period < 2 * usual; });
  return periods.empty() ? Seconds{} : plan::Spread::of(periods).median - usual;
}

bool has_request() {
  pollfd input{.fd = STDIN_FILENO, .events = POLLIN};
  return poll(&input, 1, 0) != 0;
}

}  // namespace

model::ProcessSharing measure_process_sharing(SecondProcess& other, const DeviceShape& shape) {
  const Loads own{shape};
  const auto beside = [&](Load load) -> const Loads& {
    other.ask(static_cast<char>(load));
    return own;
  };
  const auto slices = [&](Load brief, Load queued) {
    static_cast<void>(beside(Load::None).periods(queued));  // which loads the kernel
    return time_slices_of({own.median_round_trip(brief), beside(brief).median_round_trip(brief),
                           beside(queued).median_round_trip(brief),
                           time_away(own.periods(queued))});
  };
  const auto kept = [&](Load way, Load opposite) {
    const Seconds alone = plan::Spread::of(beside(Load::None).periods(way)).median;
    return std::min(1.0, alone / plan::Spread::of(beside(opposite).periods(way)).median);
  };
  return {slices(Load::ShortKernel, Load::Kernels),
          slices(Load::ShortH2D, Load::H2D),
          {kept(Load::H2D, Load::D2H), kept(Load::D2H, Load::H2D)}};
}

void serve_loads(const DeviceShape& shape) {
  Loads loads{shape};
  for (char request = 0; read(STDIN_FILENO, &request, 1) == 1;) {
    const auto load = static_cast<Load>(request);
    loads.finish();
    if (load != Load::None) loads.keep_up(load);
    if (write(STDOUT_FILENO, &request, 1) != 1) break;
    while (load != Load::None && !has_request()) loads.keep_up(load);
  }
  loads.finish();
}

}  // namespace overlap::calibrate
