#include "machine/spawn.hpp"

#include <system_error>

#include <spawn.h>
#include <unistd.h>

namespace overlap::machine {
namespace {

std::vector<char*> pointers_to(const std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (const std::string& word : words) pointers.push_back(const_cast<char*>(word.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

std::vector<std::string> environment_with(const std::map<std::string, std::string>& variables) {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string text = *entry;
    if (!variables.contains(text.substr(0, text.find('=')))) entries.push_back(text);
  }
  for (const auto& [name, value] : variables) (entries.emplace_back(name) += '=') += value;
  return entries;
}

}  // namespace

pid_t spawn(const std::vector<std::string>& command, const ChildSetup& setup) {
  const std::vector<std::string> environment = environment_with(setup.variables);
  posix_spawn_file_actions_t actions{};
  posix_spawn_file_actions_init(&actions);
  for (const auto& [its, ours] : setup.descriptors)
    posix_spawn_file_actions_adddup2(&actions, ours, its);
  posix_spawnattr_t attributes{};
  posix_spawnattr_init(&attributes);
  if (setup.blocked_signals != nullptr) {
    posix_spawnattr_setsigmask(&attributes, setup.blocked_signals);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  }
  pid_t child = 0;
  const int error = posix_spawnp(&child, command.front().c_str(), &actions, &attributes,
                                 pointers_to(command).data(), pointers_to(environment).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error == 0) return child;
  throw std::system_error(error, std::generic_category(), "cannot run " + command.front());
}

}  // namespace overlap::machine
