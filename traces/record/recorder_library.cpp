#include "traces/record/recording.hpp"

#ifdef OVERLAP_RECORDER
// Within the program, it is there wherever the program is copied to.
asm(".pushsection .rodata\noverlap_recorder: .incbin \"" OVERLAP_RECORDER
    "\"\noverlap_recorder_end:\n.popsection");
extern "C" const char overlap_recorder[];
extern "C" const char overlap_recorder_end[];
#endif

namespace overlap::traces {

std::string_view recorder_library() {
#ifdef OVERLAP_RECORDER
  return {&overlap_recorder[0], &overlap_recorder_end[0]};
#else
  return {};
#endif
}

}  // namespace overlap::traces
