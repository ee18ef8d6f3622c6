#pragma once

#include "traces/advice/advice.hpp"

namespace overlap::traces {

struct TitledPicture {
  std::string title;
  const Picture& picture;
};

/// Writes timelines in the Trace Event Format, each as a process. Their bars name `texts`.
std::string to_perfetto(std::initializer_list<TitledPicture> pictures,
                        const std::vector<std::string>& texts);

/// The recorded and the advised timeline. `texts` are the trace's.
std::string to_perfetto(const TraceAnswer& answer, const std::vector<std::string>& texts);

}  // namespace overlap::traces
