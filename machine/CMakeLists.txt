overlap_component(machine SOURCES machine.cpp rank.cpp system.cpp USES plan)
overlap_component(spawn PROGRAM SOURCES spawn.cpp)
