overlap_component(plan SOURCES region.cpp PRIVATE fmt::fmt)
