#pragma once

#include "traces/log.hpp"

// With --contents, the host's side of each copy is hashed, after the call so that it cannot warm
// the cache for it.

namespace overlap::recorder {

/// For a copy whose call has just returned.
void hash_contents(const traces::log::Call& copy, bool is_async);

/// Hashes where this thread's asynchronous copies have landed. Call it after a sync.
void hash_landed_contents();

}  // namespace overlap::recorder
