overlap_component(analysis
  SOURCES changes.cpp comparison.cpp described_bus.cpp diagnosis.cpp fleet.cpp flips.cpp history.cpp
          interference.cpp ladder.cpp merging.cpp placement.cpp prediction.cpp profile_cache.cpp published.cpp
          run_summary.cpp run_verdict.cpp select.cpp task.cpp
  USES formats machine model plan strategies)

# What knows the suite's kernels by name.
overlap_component(suite_analysis PROGRAM SOURCES left_out.cpp suite_task.cpp USES analysis kernels)
