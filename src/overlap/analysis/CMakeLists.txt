overlap_component(analysis
  SOURCES changes.cpp comparison.cpp diagnosis.cpp fleet.cpp history.cpp
          flips.cpp left_out.cpp merging.cpp placement.cpp select.cpp task.cpp
  USES kernels model records
  PRIVATE fmt::fmt Threads::Threads)
