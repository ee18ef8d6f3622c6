#include "traces/recorder/contents.hpp"

#include <algorithm>
#include <cstdlib>
#include <functional>
#include <string_view>
#include <utility>
#include <vector>

#include <sys/uio.h>
#include <unistd.h>

// Twice as fast as std::hash, but machines that we cannot install on must still record.
#if __has_include(<xxhash.h>)
#define XXH_INLINE_ALL
#include <xxhash.h>
#endif

#include "traces/recorder/log_writer.hpp"

namespace overlap::recorder {
namespace {

bool is_wanted() {
  static const bool wanted = std::getenv(log::contents_variable) != nullptr;
  return wanted;
}

/// Never destroyed, since destructors of static objects make CUDA calls too.
std::vector<log::Call>& in_flight() {
  thread_local auto& copies = *new std::vector<log::Call>;
  return copies;
}

std::uint64_t hash_of(const char* bytes, std::size_t size) {
#ifdef XXH_VERSION_NUMBER
  return XXH3_64bits(bytes, size);
#else
  return std::hash<std::string_view>{}({bytes, size});
#endif
}

/// The kernel reads the first block for us. So an address that is the device's, or has been freed,
/// gives false where a load would crash. During its own call, the rest of a copy is sure to be
/// there, and is hashed in place: the copies after a long pause run slower.
bool log_hash(std::uint64_t address, const log::Call& copy, bool is_in_call) {
  const log::Time time = now();
  std::vector<char> block(std::min<std::size_t>(copy.bytes, 1U << 16U));
  std::uint64_t hash = copy.bytes;
  for (std::size_t done = 0; done < copy.bytes; done += block.size()) {
    const std::size_t size = std::min<std::size_t>(block.size(), copy.bytes - done);
    char* bytes = reinterpret_cast<char*>(address + done);  // NOLINT(*-no-int-to-ptr)
    if (done == 0 || !is_in_call) {
      const iovec from{std::exchange(bytes, block.data()), size};
      const iovec to{bytes, size};
      if (process_vm_readv(getpid(), &to, 1, &from, 1, 0) != static_cast<ssize_t>(size))
        return false;
    }
    constexpr std::uint64_t odd = 0x9e3779b97f4a7c15;  // so that the order of blocks counts
    hash = hash * odd + hash_of(bytes, size);
  }
  append(log::Contents{time, hash, copy.correlation});
  return true;
}

}  // namespace

void hash_contents(const log::Call& copy, bool is_async) {
  if (!is_wanted() || copy.bytes == 0) return;
  const Pause pause;
  if (log_hash(copy.source, copy, true)) return;
  if (is_async) {
    in_flight().push_back(copy);
  } else {
    log_hash(copy.handle, copy, true);
  }
}

void hash_landed_contents() {
  if (!is_wanted() || in_flight().empty()) return;
  const Pause pause;
  for (const log::Call& copy : in_flight()) log_hash(copy.handle, copy, false);
  in_flight().clear();
}

}  // namespace overlap::recorder
