#pragma once

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>
#include <vector>

#include <gtest/gtest.h>
#include <unistd.h>

#include "cli/program.hpp"
#include "formats/json.hpp"

namespace overlap {

/// Runs commands in this process, on files in a folder that lasts as long as the test.
class CommandTest : public testing::Test {
 protected:
  struct Reply {
    int status;
    std::string out;
    std::string err;

    [[nodiscard]] formats::Json json() const { return formats::Json::parse(out); }
  };

  void SetUp() override {
    std::filesystem::create_directories(folder);
    setenv("XDG_CACHE_HOME", cache.c_str(), 1);
  }
  void TearDown() override {
    std::filesystem::remove_all(folder);
    std::filesystem::remove_all(cache);
  }

  static Reply run(const std::vector<std::string>& arguments) {
    std::ostringstream out;
    std::ostringstream err;
    const int status = cli::run_program(arguments, out, err);
    return {status, out.str(), err.str()};
  }

  /// Returns the file's path.
  std::string write(const std::filesystem::path& name, std::string_view text) {
    const std::filesystem::path path = folder / name;
    std::filesystem::create_directories(path.parent_path());
    std::ofstream{path} << text;
    return path;
  }

  const std::filesystem::path folder =
      testing::TempDir() + "overlap-command-" + std::to_string(getpid());
  const std::filesystem::path cache = folder.string() + "-cache";
};

}  // namespace overlap
