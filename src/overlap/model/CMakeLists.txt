overlap_component(model
  SOURCES arrangement.cpp assumed.cpp bus.cpp classic.cpp floor.cpp network.cpp outline.cpp pacing.cpp profile.cpp
          ranking.cpp statistics.cpp timeline.cpp
  USES plan strategies)
