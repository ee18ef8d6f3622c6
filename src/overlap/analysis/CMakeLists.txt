overlap_component(analysis SOURCES comparison.cpp history.cpp USES kernels model records PRIVATE fmt::fmt)
