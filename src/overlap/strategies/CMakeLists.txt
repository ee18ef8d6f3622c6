overlap_component(strategies SOURCES planner.cpp strategy.cpp USES plan)
