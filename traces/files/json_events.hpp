#pragma once

#include <array>
#include <functional>
#include <optional>
#include <string>

#include "overlap/plan/names.hpp"

namespace overlap::traces {

/// The fields of an event that we read, and from `Bytes` on those of its `args`.
enum class Key : std::uint8_t {
  Phase,
  Category,
  Name,
  Process,
  Thread,
  Start,
  Duration,
  Bytes,
  Correlation,
  Device,
  Stream,
  RecordedOn,
  RecordedBy,
  Event,
  Site,
  OwnProcess,
  HostAddress,
  DeviceAddress,
  Contents,
  OnDevice,
  Address,
  Faults,
  FaultsBefore
};

inline constexpr Names<Key, 23> key_names{"key",
                                          {"ph",
                                           "cat",
                                           "name",
                                           "pid",
                                           "tid",
                                           "ts",
                                           "dur",
                                           "bytes",
                                           "correlation",
                                           "device",
                                           "stream",
                                           "wait_on_stream",
                                           "wait_on_cuda_event_record_corr_id",
                                           "event",
                                           "site",
                                           "process",
                                           "host address",
                                           "device address",
                                           "contents",
                                           "on device",
                                           "address",
                                           "faults",
                                           "faults before"}};

/// An event in the Trace Event Format.
struct JsonEvent {
  struct Value {
    std::optional<long double> number;  // a double cannot hold nanoseconds since 1970
    std::string text;
  };
  std::array<Value, key_names.names.size()> values;

  [[nodiscard]] const Value& operator[](Key key) const {
    return values[static_cast<std::size_t>(key)];
  }
};

struct JsonListener {
  std::function<void(const JsonEvent&)> event;
  /// For the root's other fields: whether one is wanted, and then its value as JSON.
  std::function<bool(std::string_view key)> wants;
  std::function<void(std::string_view key, std::string value)> field;
};

/// Reads a list of events, bare or as `traceEvents`, without holding it. `first_block` has been
/// read already. Returns whether there was such a list. Throws `InputError`.
bool read_json_events(std::string_view first_block,
                      const std::function<std::string_view()>& next_block,
                      const JsonListener& listener);

}  // namespace overlap::traces
