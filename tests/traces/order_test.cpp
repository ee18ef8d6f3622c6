// A fix keeps each order of the recorded program, unless one of its stated conditions waives that.
// The check here is the plain one: it works out every pair, and shares no code with `keep_order`.

#include <bitset>
#include <functional>
#include <random>

#include <gmock/gmock.h>

#include "support/pretend_program.hpp"
#include "traces/changes/fixer.hpp"

namespace overlap {
namespace {

using traces::ActivityKind;
using traces::CallKind;
using traces::Condition;
using traces::Index;

/// A loop of a few random lines, on up to three streams.
std::string random_trace(unsigned seed) {
  std::mt19937 random{seed};
  const auto below = [&](unsigned count) { return static_cast<unsigned>(random() % count); };
  test::PretendProgram program;
  program.names_streams = true;
  const unsigned streams = 1 + below(3);
  std::vector<std::function<void(unsigned)>> lines;
  for (unsigned line = 0, count = 3 + below(6); line < count; ++line) {
    const int stream = static_cast<int>(7 + below(streams));
    const test::PretendProgram::Copy first{.bytes = below(3) == 0 ? 4_KiB : 5_MB,
                                           .is_pinned = below(2) == 0,
                                           .address = (1ULL + below(4)) << 32U,
                                           .contents = static_cast<int>(line),
                                           .is_async = below(2) == 0,
                                           .stream = stream,
                                           .device_address = (9ULL + line) << 32U,
                                           .was_on_device = below(2) == 0};
    const auto copy_of = [first, walks = below(3) > 0](unsigned turn) {
      test::PretendProgram::Copy copy = first;
      if (!walks) return copy;
      copy.address += turn * copy.bytes.count();
      copy.device_address += turn * copy.bytes.count();
      copy.contents += static_cast<int>(100 * turn);
      return copy;
    };
    const auto reallocate = [&](unsigned) {
      program.release(50);
      program.allocate(50);
    };
    const std::vector<std::function<void(unsigned)>> kinds{
        [&, copy_of](unsigned turn) { program.h2d(copy_of(turn)); },
        [&, copy_of](unsigned turn) { program.d2h(copy_of(turn)); },
        [&, stream](unsigned) { program.launch(300, stream); },
        [&, stream](unsigned) { program.sync(stream); },
        [&](unsigned) { program.device_sync(); },
        [&](unsigned) { program.work(400); },
        reallocate};
    // A third of the loops begin as a pipeline's would.
    lines.push_back(
        kinds[seed % 3 == 0 && line < 3 ? std::array{0, 2, 1}[line] : below(kinds.size())]);
  }
  program.launch(10);
  for (unsigned turn = 0; turn < 9; ++turn) {
    for (std::size_t line = 0; line < lines.size(); ++line) {
      program.site = fmt::format("loop.cu:{}", line);
      lines[line](turn);
    }
  }
  program.site = "end.cu:1";
  program.d2h({.bytes = 4_B, .address = 1ULL << 40U});
  return program.text();
}

using Steps = std::bitset<1024>;

/// The steps that are sure to have ended before each step starts, and once each call has returned.
struct Finished {
  std::vector<Steps> before_step;
  std::vector<Steps> after_call;

  Finished(const traces::Program& program, const std::function<bool(Index)>& waits)
      : before_step(program.outline.steps.size()), after_call(program.calls.size()) {
    const model::Outline& outline = program.outline;
    for (bool has_grown = true; std::exchange(has_grown, false);) {
      const auto add = [&](Steps& set, const Steps& more) {
        has_grown |= (more & ~set).any();
        set |= more;
      };
      std::map<std::size_t, Index> ahead;
      for (Index id = 0; id < before_step.size(); ++id) {
        if (const std::size_t call = outline.enqueues[id].call; call > 0)
          add(before_step[id], after_call[call - 1]);
        if (ahead.contains(outline.steps[id].stream))
          add(before_step[id], with(ahead[outline.steps[id].stream]));
        ahead[outline.steps[id].stream] = id;
        for (const Index other : outline.steps[id].waits) add(before_step[id], with(other));
      }
      for (Index call = 1; call < after_call.size(); ++call) {
        add(after_call[call], after_call[call - 1]);
        for (const Index id : outline.calls[call].awaits)
          add(after_call[call], waits(call) ? with(id) : Steps{});
      }
    }
  }

  [[nodiscard]] Steps with(Index id) const { return Steps{before_step[id]}.set(id); }
};

struct Fixed {
  traces::Program recorded;
  traces::Program changed;
  traces::Fix fix;

  [[nodiscard]] bool assumes(Condition condition) const {
    return fix.conditions.contains(condition);
  }
  [[nodiscard]] bool is_gone(Index id) const {
    return changed.calls[changed.activities[id].call].kind == CallKind::Other;
  }

  /// Whether the host may touch a step's memory between its calls.
  [[nodiscard]] bool is_exposed(Index id) const {
    const traces::Activity& step = changed.activities[id];
    if (!step.crosses_bus()) return !assumes(Condition::NoMemoryIsShared);
    if (step.kind == ActivityKind::D2H) return true;
    return changed.outline.steps[id].memory == Memory::Pinned &&
           !assumes(Condition::SourcesAreLeftAlone);
  }

  /// A copy and the sync that follows it at once are one line, as in a framework.
  [[nodiscard]] bool is_part_of_next(Index call) const {
    return recorded.copy_of(call) && call + 1 < recorded.calls.size() &&
           recorded.calls[call + 1].kind == CallKind::StreamSync &&
           recorded.outline.calls[call + 1].work < std::chrono::microseconds{20} &&
           std::ranges::count(recorded.outline.calls[call + 1].awaits,
                              recorded.steps_of[call].front()) > 0;
  }

  /// Gives the first order that is lost, or nothing.
  [[nodiscard]] std::string lost_order() const {
    const Finished then{recorded, [&](Index call) {
                          const bool is_waived = recorded.calls[call].kind == CallKind::CopyAsync &&
                                                 assumes(Condition::AsyncCopiesAreLeftAlone);
                          return recorded.is_sure_to_wait(call) && !is_waived;
                        }};
    const Finished now{changed, [](Index) { return true; }};
    for (Index id = 0; id < recorded.recorded_steps(); ++id) {
      if (is_gone(id)) continue;
      for (Index later = 0; later < recorded.recorded_steps(); ++later) {
        if (!is_gone(later) && then.before_step[later][id] && !now.before_step[later][id])
          return fmt::format("step {} may pass step {}", later, id);
      }
      for (Index call = 0; call < recorded.calls.size(); ++call) {
        if (is_part_of_next(call)) continue;
        const bool matters = is_exposed(id) || call + 1 == recorded.calls.size();
        if (matters && then.after_call[call][id] && !now.after_call[call][id])
          return fmt::format("the host may pass step {} at call {}", id, call);
      }
    }
    return fix.chunks > 0 ? "" : race_on_spare_buffer(now);
  }

  /// A copy that was moved aside takes turns on its spare buffer with the step that it came from.
  [[nodiscard]] std::string race_on_spare_buffer(const Finished& now) const {
    std::map<std::size_t, Index> last_user;  // by stream
    for (Index id = recorded.recorded_steps(); id < changed.activities.size(); ++id) {
      const traces::Activity& moved = changed.activities[id];
      const Index own = recorded.steps_of[moved.call].front();
      const auto [writer, reader] =
          moved.kind == ActivityKind::H2D ? std::pair{id, own} : std::pair{own, id};
      const auto [last, is_first] = last_user.try_emplace(changed.outline.steps[id].stream, reader);
      if (!now.before_step[reader][writer] || (!is_first && !now.before_step[writer][last->second]))
        return fmt::format("step {} races on its spare buffer", id);
      last->second = reader;
      if (!now.after_call.back()[id]) return fmt::format("nothing waits for step {}", id);
    }
    return "";
  }
};

/// Visits each program with a few combinations of changes.
void for_each_fix(unsigned seeds, const std::function<void(Fixed&, unsigned)>& visit) {
  const model::Profile profile = test::PretendProgram::bus().profile;
  for (unsigned seed = 0; seed < seeds; ++seed) {
    const traces::Trace trace = test::read_text(random_trace(seed));
    const traces::Window window = traces::span_of(trace);
    traces::Program program = traces::program_of(traces::Excerpts{trace}, window, profile);
    // Those that were only inferred from the times promise nothing.
    for (Index id = 0; id < program.recorded_steps(); ++id)
      std::erase(program.outline.steps[id].waits, program.inferred_waits[id]);
    for (Index call = 0; call < program.calls.size(); ++call) {
      if (!program.is_sure_to_wait(call)) program.outline.calls[call].awaits.clear();
      if (const std::optional<Index> copy = program.copy_of(call))
        std::erase_if(program.outline.calls[call].awaits, [&](Index id) { return id != *copy; });
    }
    const traces::Loops loops = traces::find_loops(program);
    traces::Fixer fixer{trace, window, profile, false};
    std::mt19937 random{seed};
    for (const traces::Grade worst : {traces::Grade::Assumed, traces::Grade::Suspected}) {
      for (const traces::Changes changes :
           {traces::Changes(1U << random() % 6), traces::Changes(random()), traces::Changes(63)}) {
        Fixed fixed{program, program};
        fixed.fix = fixer.fix(fixed.changed, loops, {changes, worst});
        visit(fixed, seed);
      }
    }
  }
}

TEST(Order, EveryFixKeepsIt) {
  std::set<traces::Edit> made;
  for_each_fix(150, [&](const Fixed& fixed, unsigned seed) {
    std::string edits;
    for (const auto& edit : fixed.fix.edits) {
      made.insert(edit.first);
      edits += fmt::format(" {}", traces::edit_names[edit.first]);
    }
    EXPECT_EQ(fixed.lost_order(), "") << "seed " << seed << ':' << edits;
  });
  using enum traces::Edit;
  EXPECT_THAT(
      made, testing::IsSupersetOf({PinInputs, SendOnce, SendBeforeLoop, PoolDevice, Pipeline,
                                   Chunks, DropSync, WaitForStream, WaitForDevice, WaitForEvent}));
}

/// Returns the share of the fixes with an edit in which the check notices that it is undone. That
/// is not all of them, since `keep_order` also keeps orders that the trace only suggests.
double share_caught(traces::Edit edit, const std::function<void(Fixed&)>& undo) {
  double tried = 0;
  double caught = 0;
  for_each_fix(40, [&](Fixed& fixed, unsigned) {
    if (!fixed.fix.edits.contains(edit)) return;
    undo(fixed);
    ++tried;
    caught += fixed.lost_order().empty() ? 0 : 1;
  });
  return caught / tried;
}

TEST(Order, ASyncThatIsLeftOutIsCaught) {
  const auto without_added_syncs = [](Fixed& fixed) {
    for (Index call = 0; call < fixed.changed.calls.size(); ++call) {
      if (!fixed.changed.is_sure_to_wait(call) ||
          fixed.changed.calls[call].kind == CallKind::CopyAsync)
        fixed.changed.outline.calls[call].awaits.clear();
    }
  };
  EXPECT_GT(share_caught(traces::Edit::WaitForStream, without_added_syncs), 0.5);
  EXPECT_GT(share_caught(traces::Edit::WaitForDevice, without_added_syncs), 0.5);
}

TEST(Order, AnEventThatIsLeftOutIsCaught) {
  const auto without_added_events = [](Fixed& fixed) {
    const std::size_t own = fixed.recorded.recorded_steps();
    for (Index id = 0; id < own; ++id)
      std::erase_if(fixed.changed.outline.steps[id].waits,
                    [&](Index other) { return other < own; });
  };
  EXPECT_GT(share_caught(traces::Edit::WaitForEvent, without_added_events), 0.5);
}

TEST(Order, ACopyThatIsMovedWithNoEventIsCaught) {
  const auto without_its_events = [](Fixed& fixed) {
    std::vector<model::Step>& steps = fixed.changed.outline.steps;
    for (Index id = fixed.recorded.recorded_steps(); id < steps.size(); ++id)
      steps[id].waits.clear();
  };
  EXPECT_GT(share_caught(traces::Edit::Pipeline, without_its_events), 0.5);
}

}  // namespace
}  // namespace overlap
