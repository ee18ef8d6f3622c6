overlap_test(doctor
  SOURCES diagnosis_test.cpp platform_test.cpp
  USES cli
  PRIVATE nlohmann_json::nlohmann_json)
