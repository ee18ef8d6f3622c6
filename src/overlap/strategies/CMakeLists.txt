overlap_component(strategies SOURCES planner.cpp slots.cpp strategy.cpp USES plan)
