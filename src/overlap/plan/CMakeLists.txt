overlap_component(plan
  SOURCES checker.cpp host_arrays.cpp plan.cpp region.cpp replay.cpp sketch.cpp
  PRIVATE fmt::fmt Threads::Threads)
