overlap_component(model
  SOURCES arrangement.cpp assumed.cpp bus.cpp classic.cpp concurrency.cpp curve.cpp floor.cpp
          host_thread.cpp interval.cpp network.cpp outline.cpp pacing.cpp phases.cpp
          profile.cpp ranking.cpp refresh.cpp rescale.cpp timeline.cpp
  USES plan strategies)
