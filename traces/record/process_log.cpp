#include "traces/record/process_log.hpp"

#include <fstream>
#include <string_view>

namespace overlap::traces {
namespace {

template <class Entry>
Entry entry_in(std::string_view bytes) {
  Entry entry{};
  bytes.copy(reinterpret_cast<char*>(&entry), sizeof entry);
  return entry;
}

void add_entry(ProcessLog& read, log::Type type, std::string_view body) {
  const auto add = [&]<class Entry>(std::vector<Entry>& entries) {
    if (type == Entry::type) entries.push_back(entry_in<Entry>(body));
  };
  if (type == log::Type::Process) read.process = entry_in<log::Process>(body);
  if (type == log::Type::Text && body.size() >= sizeof(log::Text)) {
    const auto [id, length] = entry_in<log::Text>(body);
    read.texts[id] = body.substr(sizeof(log::Text), length);
  }
  add(read.stacks);
  add(read.calls);
  add(read.activities);
  add(read.batched_copies);
  add(read.page_faults);
  add(read.contents);
  add(read.read_backs);
  add(read.ranges);
  add(read.python_lines);
  add(read.pauses);
  add(read.devices);
  add(read.failures);
}

}  // namespace

ProcessLog ProcessLog::read(const std::filesystem::path& path) {
  ProcessLog read;
  std::ifstream file{path, std::ios::binary};
  for (std::string block(log::block_size, '\0'); file.read(block.data(), log::block_size);) {
    for (std::string_view rest = block; rest.size() >= sizeof(log::Header);) {
      const auto [type, size] = entry_in<log::Header>(rest);
      if (type == log::Type::None || size < sizeof(log::Header) || size > rest.size()) break;
      add_entry(read, type, rest.substr(sizeof(log::Header), size - sizeof(log::Header)));
      rest.remove_prefix(size);
    }
  }
  return read;
}

const std::string& ProcessLog::text(log::TextId id) const {
  static const std::string unknown = "?";
  const auto found = texts.find(id);
  return found != texts.end() ? found->second : unknown;
}

}  // namespace overlap::traces
