overlap_component(analysis
  SOURCES changes.cpp comparison.cpp diagnosis.cpp fleet.cpp history.cpp
  USES kernels model records
  PRIVATE fmt::fmt)
