#pragma once

namespace overlap::recorder {

/// CUPTI keeps the GPU's records until it is asked for them. This asks now and then, at exit, and
/// before a signal ends the process. After `_exit` or SIGKILL, those since the last time are lost.
void start_flushing();

}  // namespace overlap::recorder
